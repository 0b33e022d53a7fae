"""Tables as long as a corpus, kept out of memory."""

import os
import tempfile
import weakref
from collections.abc import Callable
from pathlib import Path

import numpy as np
from numpy.typing import ArrayLike, DTypeLike

_WORTH_SKIPPING = 32  # rows


class DiskArray:
    """A growing (rows, columns) array in a nameless file, which forked processes can read too.

    A memory map would be simpler, but every page that it has touched counts towards the process's memory.
    """

    def __init__(self, folder: Path, dtype: DTypeLike, columns: int = 1) -> None:
        self._file = tempfile.TemporaryFile(dir=folder)  # noqa: SIM115
        weakref.finalize(self, self._file.close)
        self._dtype, self._columns, self._rows = np.dtype(dtype), columns, 0

    def __len__(self) -> int:
        return self._rows

    def append(self, values: ArrayLike) -> None:
        rows = np.asarray(values, self._dtype).reshape(-1, self._columns)
        self._file.write(rows.tobytes())
        self._file.flush()
        self._rows += len(rows)

    def read(self, first: int, end: int) -> np.ndarray:
        size = self._columns * self._dtype.itemsize
        content = os.pread(self._file.fileno(), (end - first) * size, first * size)
        return np.frombuffer(content, self._dtype).reshape(-1, self._columns)

    def __getitem__(self, row: int) -> np.ndarray:
        return self.read(row, row + 1)[0]


def gather(rows: np.ndarray, read: Callable[[int, int], np.ndarray], groups: np.ndarray | None = None) -> np.ndarray:
    """Return the values of rising `rows`, with one `read(first, end)` for each run of them that lies in one group."""
    apart = np.diff(rows) > _WORTH_SKIPPING
    if groups is not None:
        apart |= np.diff(groups) != 0
    runs = np.split(rows, np.flatnonzero(apart) + 1)
    return np.concatenate([read(int(run[0]), int(run[-1]) + 1)[run - run[0]] for run in runs])
