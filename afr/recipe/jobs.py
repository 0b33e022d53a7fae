"""Shares a step's tasks among jobs started by a Kaldi-style launcher."""

import os
import shlex
import subprocess
import sys
from collections.abc import Callable, Sequence
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from typing import TypeVar

from afr.errors import InputError, describe

T = TypeVar("T")
LOCAL = "run.py"
_JOB_VARIABLE = "AFR_JOB"
_THREAD_VARIABLES = ("OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS", "MKL_NUM_THREADS", "AFR_THREADS")
# Kaldi's queue.pl and slurm.pl hand a job nothing but PATH.
_PASSED_ON = ("AFR_START_DIR", "KALDI_ROOT", "PYTHONPATH", "PYTHONUTF8", "HF_HOME", "MALLOC_", "OPENBLAS_CORETYPE")


@dataclass(frozen=True)
class Request:
    cmd: str
    jobs: int
    threads: int
    gpu: bool


def cores() -> int:
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1


def training_threads() -> int:
    """Return the threads for one large job: AFR_THREADS, or this machine's cores up to 8."""
    return int(os.environ.get("AFR_THREADS") or min(cores(), 8))


def in_job() -> bool:
    return _JOB_VARIABLE in os.environ


def is_local(cmd: str) -> bool:
    return Path((shlex.split(cmd) or [""])[0]).name == LOCAL


def run_tasks(tasks: Sequence[T], work: Callable[[T], None], request: Request, state: Path, log_stem: Path) -> None:
    """Do every task that has no mark of success in `state`. A job takes whichever task is free, then exits."""
    if in_job():
        _work_through(tasks, work, state)
        sys.exit(0)
    state.mkdir(exist_ok=True)
    for leftover in [*state.glob("*.taken"), *state.glob("*.error")]:
        leftover.unlink()
    pending = len(tasks) - len(list(state.glob("*.done")))
    if pending and len(tasks) == 1 and is_local(request.cmd):
        _work_through(tasks, work, state)  # Here its progress bar shows.
    elif pending:
        _launch(min(request.jobs, pending), len(tasks), request, state, log_stem)


def _take(mark: Path) -> bool:
    """A job that Slurm preempted starts again from the top, and must get its own task back."""
    job = os.environ.get(_JOB_VARIABLE, "0")
    with suppress(FileExistsError), mark.open("x") as stream:
        stream.write(job)
    return mark.read_text() == job


def _work_through(tasks: Sequence[T], work: Callable[[T], None], state: Path) -> None:
    for index, task in enumerate(tasks):
        if (state / f"{index}.done").exists() or not _take(state / f"{index}.taken"):
            continue
        try:
            work(task)
        except (InputError, OSError) as error:
            with suppress(OSError):
                (state / f"{index}.error").write_text(describe(error), encoding="utf-8")
            raise
        (state / f"{index}.done").touch()


def _launch(count: int, total: int, request: Request, state: Path, log_stem: Path) -> None:
    from tqdm import tqdm

    # The arguments travel in a script, so that no launcher rewrites or reinterprets a user's path.
    script = state / "job.sh"
    values = {name: value for name, value in os.environ.items() if name.startswith(_PASSED_ON) and name.isidentifier()}
    values |= dict.fromkeys(_THREAD_VARIABLES, str(request.threads))
    variables = " ".join(f"{name}={shlex.quote(value)}" for name, value in values.items())
    command = shlex.join([sys.executable, os.path.abspath(sys.argv[0]), *sys.argv[1:]])
    script.write_text(f"cd {shlex.quote(os.getcwd())} && {variables} {_JOB_VARIABLE}=$1 exec {command}\n", "utf-8")
    launcher = shlex.split(request.cmd)
    if not launcher:
        raise InputError("--cmd is empty; give run.py, slurm.py or one of Kaldi's launchers")
    ours = Path(sys.argv[0]).resolve().parents[1] / "utils" / launcher[0].removeprefix("utils/")
    if ours.suffix == ".py" and ours.is_file():
        launcher[:1] = [sys.executable, str(ours)]
    options = ["--num-threads", str(request.threads), *(["--gpu", "1"] if request.gpu else [])]
    logs = os.path.relpath(f"{log_stem}.JOB.log")
    call = [*launcher, *options, f"JOB=1:{count}", logs, "bash", os.path.relpath(script), "JOB"]
    with (
        (state / "launcher.out").open("w+", encoding="utf-8") as messages,
        subprocess.Popen(call, stderr=messages, close_fds=False) as process,
        tqdm(total=total, desc=log_stem.name, unit="task", disable=None, leave=False) as progress,
    ):
        try:
            while process.poll() is None:
                with suppress(subprocess.TimeoutExpired):
                    process.wait(0.2)
                progress.update(len(list(state.glob("*.done"))) - progress.n)
        finally:
            process.terminate()
        messages.seek(0)
        verdict = " ".join(messages.read().split())
    if len(list(state.glob("*.done"))) < total:
        reasons = [error.read_text(encoding="utf-8") for error in sorted(state.glob("*.error"))]
        raise InputError(next(filter(None, reasons), f"{verdict or f'see {logs}'}; run again to redo only what failed"))
