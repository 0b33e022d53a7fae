"""Shares a step's tasks among jobs started by a Kaldi-style launcher."""

import os
import shlex
import subprocess
import sys
from collections.abc import Callable, Sequence
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Generic, TypeVar

from afr.errors import InputError
from afr.watchdog import watchdog
from afr.workflow import worker
from afr.workflow.threads import limit_threads, thread_variables

T = TypeVar("T")
LOCAL = "run.py"
_MOST_THREADS = 8
_TORCHRUN = [
    "-m",
    "torch.distributed.run",
    "--rdzv-backend=c10d",
    "--rdzv-endpoint=127.0.0.1:0",
    "--local-addr=127.0.0.1",
]
_LOOPBACK = "lo0" if sys.platform == "darwin" else "lo"
# Kaldi's queue.pl and slurm.pl hand a job nothing but PATH. These hold no secret, such as HF_TOKEN, to be written down.
_PASSED_ON = (
    "AFR_START_DIR",
    "HF_HOME",
    "HF_HUB_",
    "KALDI_ROOT",
    "MALLOC_",
    "NUMBA_CACHE_DIR",
    "OPENBLAS_CORETYPE",
    "PYTHONUTF8",
)


@dataclass(frozen=True)
class Request:
    cmd: str
    jobs: int
    threads: int
    gpu: bool
    processes: int = 1  # in each job, with `threads` and a GPU each


class PerJob(Generic[T]):
    """Decorates a function whose result is too large to send, or cannot be sent: each job calls it for itself.

    The result is kept until the arguments change.
    """

    def __init__(self, make: Callable[..., T]) -> None:
        self._make = make
        self._kept: tuple[tuple, T] | None = None

    def __call__(self, *arguments: Any) -> T:
        if self._kept is None or self._kept[0] != arguments:
            self._kept = arguments, self._make(*arguments)
        return self._kept[1]

    def __reduce__(self) -> tuple:
        return PerJob, (self._make,)


def cores() -> int:
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1


def training_threads() -> int:
    """Return the threads for one large job: AFR_THREADS, or OMP_NUM_THREADS, or this machine's cores up to 8."""
    for name in ("AFR_THREADS", "OMP_NUM_THREADS"):
        if value := os.environ.get(name, "").partition(",")[0].strip():  # OpenMP allows a list, outermost first.
            if not value.isdecimal() or int(value) < 1:
                raise InputError(f"{name} is '{value}'; set it to a whole number from 1")
            return int(value)
    return min(cores(), _MOST_THREADS)


def is_local(cmd: str) -> bool:
    return Path((shlex.split(cmd) or [""])[0]).name == LOCAL


def run_tasks(tasks: Sequence[T], work: Callable[[T], None], request: Request, state: Path, log_stem: Path) -> None:
    """Do every task that has no mark of success in `state`."""
    state.mkdir(exist_ok=True)
    for leftover in [*state.glob("*.taken"), *state.glob("*.error"), *state.glob(worker.ORDERS)]:
        leftover.unlink()
    pending = len(tasks) - _count_done(state)
    if pending and len(tasks) == 1 and request.processes == 1 and is_local(request.cmd):
        threads_of_step = training_threads()
        limit_threads(request.threads)
        worker.work_through(tasks, work, state)  # Here its progress bar shows.
        limit_threads(threads_of_step)
    elif pending:
        import cloudpickle

        (state / worker.ORDERS).write_bytes(cloudpickle.dumps((tasks, work)))
        _launch(_launcher_call(min(request.jobs, pending), request, state, log_stem), len(tasks), state, log_stem)


def _count_done(state: Path) -> int:
    return len(list(state.glob("*.done")))


def _write_job_script(state: Path, request: Request) -> Path:
    """Paths travel in a script, so that no launcher rewrites or reinterprets them."""
    values = {name: value for name, value in os.environ.items() if name.startswith(_PASSED_ON) and name.isidentifier()}
    values |= thread_variables(request.threads) | {"PYTHONPATH": os.pathsep.join(sys.path)}
    if request.processes > 1:  # They share a machine. torchrun does not pass -P on.
        values |= {"GLOO_SOCKET_IFNAME": _LOOPBACK, "NCCL_SOCKET_IFNAME": _LOOPBACK, "PYTHONSAFEPATH": "1"}
    variables = " ".join(f"{name}={shlex.quote(value)}" for name, value in values.items())
    torchrun = [*_TORCHRUN, f"--nproc-per-node={request.processes}"] if request.processes > 1 else []
    command = shlex.join([sys.executable, "-P", *torchrun, "-m", worker.__name__, str(state)])
    script = state / "job.sh"
    script.write_text(f'cd {shlex.quote(os.getcwd())} && {variables} exec {command} "$1"\n', encoding="utf-8")
    return script


def _launcher_call(count: int, request: Request, state: Path, log_stem: Path) -> list[str]:
    launcher = shlex.split(request.cmd)
    if not launcher:
        raise InputError("--cmd is empty; give run.py, slurm.py or one of Kaldi's launchers")
    # A user's own step may lie anywhere, and then finds the launcher on PATH.
    ours = Path(sys.argv[0]).resolve().parents[1] / "utils" / launcher[0].removeprefix("utils/")
    if ours.suffix == ".py" and ours.is_file():
        launcher[:1] = [sys.executable, str(ours)]
    options = ["--num-threads", str(request.threads * request.processes)]
    options += ["--gpu", str(request.processes)] if request.gpu else []
    script = _write_job_script(state, request)
    return [*launcher, *options, f"JOB=1:{count}", _logs(log_stem), "bash", os.path.relpath(script), "JOB"]


def _logs(log_stem: Path) -> str:
    return os.path.relpath(f"{log_stem}.JOB.log")


def _launch(call: list[str], total: int, state: Path, log_stem: Path) -> None:
    from tqdm import tqdm

    with (
        (state / "launcher.out").open("w+", encoding="utf-8") as messages,
        watchdog("kill -s TERM 0") as group,  # A launcher must get the chance to cancel its jobs.
        tqdm(total=total, desc=log_stem.name, unit="task", disable=None, leave=False) as progress,
    ):
        launcher = subprocess.Popen(
            call, stdin=subprocess.DEVNULL, stderr=messages, close_fds=False, process_group=group
        )
        while launcher.poll() is None:
            with suppress(subprocess.TimeoutExpired):
                launcher.wait(0.2)
            progress.update(_count_done(state) - progress.n)
        if _count_done(state) == total:
            return
        for error in sorted(state.glob("*.error")):
            if reason := error.read_text(encoding="utf-8"):
                raise InputError(reason)
        messages.seek(0)
        verdict = " ".join(messages.read().split())
        verdict = verdict or f"the launcher ended with status {launcher.returncode}; see {_logs(log_stem)}"
        raise InputError(f"{verdict}; run again to redo only what failed")
