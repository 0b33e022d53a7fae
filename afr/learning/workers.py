"""Makes batches in worker processes, ahead of the training loop."""

import os
import threading
import time
from collections.abc import Callable, Iterator, Sequence
from functools import partial
from typing import Generic, TypeVar

from torch.utils.data import DataLoader, Dataset

from afr.errors import InputError, describe

Batch = TypeVar("Batch")


class _Batches(Dataset, Generic[Batch]):
    def __init__(self, make: Callable[[int], Batch]) -> None:
        self._make = make

    def __getitem__(self, number: int) -> Batch | InputError:
        try:
            return self._make(number)
        except (InputError, OSError) as error:  # Raised here, it would arrive wrapped in a traceback.
            return InputError(describe(error))


def _end_with_parent(parent: int, _: int) -> None:
    """A worker shares its step's lock, and PyTorch lets it outlive a killed parent by seconds."""

    def watch() -> None:
        while os.getppid() == parent:
            time.sleep(0.1)
        os._exit(1)

    threading.Thread(target=watch, daemon=True).start()


def made_by_workers(make: Callable[[int], Batch], numbers: Sequence[int], workers: int) -> Iterator[Batch]:
    """Yield `make(number)` in order, with its arrays as tensors. With no workers, this process makes them."""
    loader = DataLoader(
        _Batches(make),
        batch_size=None,
        sampler=numbers,
        num_workers=workers,
        multiprocessing_context="fork" if workers else None,  # They inherit the index and its open files.
        worker_init_fn=partial(_end_with_parent, os.getpid()),
    )
    for batch in loader:
        if isinstance(batch, InputError):
            raise batch
        yield batch
