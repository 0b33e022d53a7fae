"""A training corpus on disk: its utterances end to end, so that one number names any 10 ms frame."""

from array import array
from bisect import bisect_right
from collections.abc import Sequence
from hashlib import sha256
from pathlib import Path
from typing import Any

import numpy as np

from afr.errors import InputError
from afr.features.level import relative_to_level
from afr.io.archive import StoredEntry
from afr.training.disk_array import DiskArray, gather

PADDING = -1.0  # the position of no frame
_DEV_SHARE, _MOST_DEV_FRAMES = 0.02, 60_000
Span = tuple[int, int]


class Corpus:
    """Features stay in their archives. Each frame's labels and level go to nameless files in `folder`.

    The features are filterbanks, or if `is_encoded` an encoder's 20 ms steps. `padding` is the labels of no frame.
    """

    def __init__(self, folder: Path, padding: Sequence[int], is_encoded: bool = False) -> None:
        self.folder, self.is_encoded, self.width = folder, is_encoded, 0
        self._padding = np.array(padding, np.int32)
        self._labels, self._levels = DiskArray(folder, np.int32, len(padding)), DiskArray(folder, np.float32)
        self._entries: list[StoredEntry] = []
        self._first_rows = array("q", [0])

    def add(self, entry: StoredEntry, labels: np.ndarray) -> Span:
        """Add an utterance, and return its frames. Front ends differ by a frame or two: the last label may repeat."""
        matrix, place = entry.read(), f"{entry.script}:{entry.number}"
        self.width = self.width or matrix.shape[-1]
        if matrix.shape[1:] != (self.width,) or not len(matrix) or not np.isfinite(matrix).all():
            raise InputError(f"{place}: is not rows of {self.width} finite values; make the features again")
        first, frames = len(self._labels), len(matrix) * (2 if self.is_encoded else 1)
        self._labels.append(labels[np.minimum(np.arange(frames), len(labels) - 1)])
        if not self.is_encoded:  # The level depends on seconds of sound, which an excerpt lacks.
            self._levels.append(matrix[:, 0] - relative_to_level(matrix)[:, 0])
        self._entries.append(entry)
        self._first_rows.append(self._first_rows[-1] + len(matrix))
        return first, first + frames

    def read_labels(self, first: int, end: int) -> np.ndarray:
        return self._labels.read(first, end)

    def labels_at(self, positions: np.ndarray) -> np.ndarray:
        """Return (*positions.shape, labels), for the nearest frames."""
        frames = np.rint(positions).astype(np.int64)
        needed, order = np.unique(frames.ravel().clip(0), return_inverse=True)
        labels = gather(needed, self._labels.read)[order.reshape(frames.shape)]
        labels[frames < 0] = self._padding
        return labels

    def features_at(self, rows: np.ndarray) -> np.ndarray:
        """Return (*rows.shape, width): filterbanks relative to their level, or an encoder's steps."""
        needed, order = np.unique(rows.ravel(), return_inverse=True)
        utterances = np.searchsorted(np.frombuffer(self._first_rows, np.int64), needed, side="right")
        return gather(needed, self._read_rows, utterances)[order.reshape(rows.shape)]

    def features_around(self, positions: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """Return the rows on both sides of some fractional positions, and the same positions among those rows."""
        positions = positions.clip(0, self._first_rows[-1] - 1)
        below = positions.astype(np.int64)
        needed = np.union1d(below, np.ceil(positions).astype(np.int64))
        return self.features_at(needed), np.searchsorted(needed, below) + (positions - below)

    def _read_rows(self, first: int, end: int) -> np.ndarray:
        utterance = bisect_right(self._first_rows, first) - 1
        start = self._first_rows[utterance]
        rows = self._entries[utterance].read_rows(first - start, end - start).astype(np.float32, copy=False)
        return rows if self.is_encoded else rows - self._levels.read(first, end)


class Spans:
    """Some of a corpus's utterances, given as rising (first frame, end)."""

    def __init__(self, spans: Sequence[Span]) -> None:
        self._firsts, self._ends = np.array(spans, np.int64).T.copy()
        self._frames_to_end = np.cumsum(self._ends - self._firsts)
        self.frames = int(self._frames_to_end[-1])

    def corpus_frames(self, own: Any) -> Any:
        """Return where in the corpus these utterances' frames lie, given their numbers from 0 to `frames`."""
        utterance = self._frames_to_end.searchsorted(own, side="right")
        return self._ends[utterance] - self._frames_to_end[utterance] + own

    def around(self, frame: int) -> Span:
        utterance = self._ends.searchsorted(frame, side="right")
        return self._firsts[utterance], self._ends[utterance]


def hold_out(utterances: dict[str, Span]) -> tuple[dict[str, Span], dict[str, Span]]:
    """Return train and dev. Dev gets up to a fiftieth, or ten minutes; if no utterance is that short, it is train."""
    room = min(_DEV_SHARE * sum(end - first for first, end in utterances.values()), _MOST_DEV_FRAMES)
    held = set()
    for key in sorted(utterances, key=lambda key: sha256(key.encode()).digest()):
        first, end = utterances[key]
        if end - first <= room:
            held.add(key)
            room -= end - first
    train = {key: span for key, span in utterances.items() if key not in held}
    return train, {key: span for key, span in utterances.items() if key in held} or train
