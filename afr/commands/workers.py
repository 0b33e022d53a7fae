"""Does tasks in worker processes. A worker that dies costs one task, and none outlives its parent."""

import multiprocessing
import os
import signal
import sys
import threading
from collections import deque
from collections.abc import Callable, Generator, Sequence
from contextlib import suppress
from dataclasses import dataclass
from multiprocessing.connection import Connection, wait
from typing import Any, TypeVar

Task = TypeVar("Task")
Result = TypeVar("Result")
_SHARES_A_WORKER = 16  # Neighbouring tasks go to one worker, since they may be segments of one recording.


@dataclass(frozen=True)
class Died:
    """In place of a result. A negative status is the signal that ended the worker."""

    status: int


class _Worker:
    def __init__(self, work: Callable[[Task], Result], tasks: Sequence[Task]) -> None:
        # Forked workers inherit the loaded model; elsewhere they load their own.
        context: Any = multiprocessing.get_context("fork" if sys.platform == "linux" else None)
        self.connection, their_end = context.Pipe()
        self.process = context.Process(target=_serve, args=(work, tasks, their_end), daemon=True)
        self.process.start()
        their_end.close()
        self.pending = range(0)

    def assign(self, indices: range) -> None:
        self.pending = indices
        with suppress(OSError):  # If it has died, waiting for it will tell.
            self.connection.send(indices)

    def receive(self) -> tuple[int, Any]:
        """Return the next pending task's index, and its result."""
        index, self.pending = self.pending[0], self.pending[1:]
        try:
            return index, self.connection.recv()
        except (EOFError, OSError):
            self.process.join()
            return index, Died(self.process.exitcode)

    def stop(self) -> None:
        self.process.kill()
        self.process.join()
        self.connection.close()


def _serve(work: Callable[[Task], Result], tasks: Sequence[Task], connection: Connection) -> None:
    signal.signal(signal.SIGINT, signal.SIG_IGN)
    signal.signal(signal.SIGTERM, signal.SIG_DFL)
    threading.Thread(target=_exit_with_parent, daemon=True).start()
    with suppress(EOFError, ConnectionError):
        while True:
            for index in connection.recv():
                connection.send(work(tasks[index]))


def _exit_with_parent() -> None:
    if parent := multiprocessing.parent_process():
        parent.join()
        os._exit(1)


def in_workers(
    work: Callable[[Task], Result], tasks: Sequence[Task], jobs: int
) -> Generator[Result | Died, None, None]:
    """Yield each task's result, in order."""
    size = 1 + len(tasks) // (_SHARES_A_WORKER * jobs)
    shares = deque(range(len(tasks))[first : first + size] for first in range(0, len(tasks), size))
    workers: list[_Worker] = []
    results: dict[int, Result | Died] = {}

    def hand_out() -> None:
        while shares and sum(bool(worker.pending) for worker in workers) < jobs:
            if all(worker.pending for worker in workers):
                workers.append(_Worker(work, tasks))
            next(worker for worker in workers if not worker.pending).assign(shares.popleft())

    def collect() -> None:
        busy = {worker.connection: worker for worker in workers if worker.pending}
        for worker in map(busy.__getitem__, wait(list(busy))):
            index, result = worker.receive()
            results[index] = result
            if isinstance(result, Died):
                worker.stop()
                workers.remove(worker)
                if worker.pending:
                    shares.appendleft(worker.pending)

    try:
        for index in range(len(tasks)):
            while index not in results:
                hand_out()
                collect()
            yield results.pop(index)
    finally:
        for worker in workers:
            worker.stop()
