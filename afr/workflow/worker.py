"""A job, which does whichever of a step's tasks are free: `python -m afr.workflow.worker STATE NUMBER`."""

import logging
import os
import pickle
import sys
from collections.abc import Callable, Sequence
from contextlib import suppress
from pathlib import Path
from typing import TypeVar

from afr.errors import InputError, describe, run_command

T = TypeVar("T")
ORDERS = "orders.pickle"


def torchrun_rank() -> int | None:
    """Return this process's number, if torchrun started it."""
    return int(os.environ["RANK"]) if "TORCHELASTIC_RUN_ID" in os.environ else None


def work_through(tasks: Sequence[T], work: Callable[[T], None], state: Path, job: str = "0") -> None:
    """Do the tasks that no other job has taken, and leave a mark of each one's outcome in `state`."""
    is_helping = bool(torchrun_rank())  # Of a job's several processes, the first takes and finishes its tasks.
    for index, task in enumerate(tasks):
        if (state / f"{index}.done").exists() or not (is_helping or _take(state / f"{index}.taken", job)):
            continue
        try:
            work(task)
        except (InputError, OSError) as error:
            with suppress(OSError):
                (state / f"{index}.error").write_text(describe(error), encoding="utf-8")
            raise
        if not is_helping:
            (state / f"{index}.done").touch()


def _take(mark: Path, job: str) -> bool:
    """A job that Slurm preempted starts again from the top, and must get its own task back."""
    with suppress(FileExistsError), mark.open("x") as stream:
        stream.write(job)
    return mark.read_text() == job


def main() -> None:
    state, job = Path(sys.argv[1]), sys.argv[2]
    logging.basicConfig(format="%(message)s")  # A job's console is its log.
    logging.getLogger("afr").setLevel(logging.DEBUG)
    # The step wrote this file just before it launched us. One that was there already is never read.
    tasks, work = pickle.loads((state / ORDERS).read_bytes())
    work_through(tasks, work, state, job)


if __name__ == "__main__":
    run_command(main)
