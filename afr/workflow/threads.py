"""How many threads a step or a job computes with."""

import os
import sys

_COUNT_VARIABLES = ("AFR_THREADS", "OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS", "MKL_NUM_THREADS", "RAYON_NUM_THREADS")
# By default an idle OpenMP thread spins for milliseconds, on the core that the thread it waits for needs
# whenever another program is running too.
_WAITING = {"GOMP_SPINCOUNT": "1000", "KMP_BLOCKTIME": "0", "OPENBLAS_THREAD_TIMEOUT": "16"}


def thread_variables(count: int) -> dict[str, str]:
    """Return the environment in which numerical libraries start `count` threads that soon sleep when idle."""
    waiting = {name: os.environ.get(name, value) for name, value in _WAITING.items()}
    return dict.fromkeys(_COUNT_VARIABLES, str(count)) | waiting


def limit_threads(count: int) -> None:
    """Hold this process to `count` threads, in the libraries that are loaded and in those that load later."""
    from threadpoolctl import threadpool_limits  # The commands import this module too, and should not wait for it.

    os.environ.update(thread_variables(count))
    threadpool_limits(count)
    if torch := sys.modules.get("torch"):
        torch.set_num_threads(count)
