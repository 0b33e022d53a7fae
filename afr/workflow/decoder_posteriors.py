"""Turns frame classifiers' posteriors into the archives that `ArchivedPosteriors` reads."""

from collections.abc import Sequence
from pathlib import Path

import numpy as np

from afr.classifiers.neighbours import NeighbourIndex
from afr.classifiers.voting import vote
from afr.io.archive import read_archive
from afr.workflow.frames import LabelledSet, read_frames
from afr.workflow.step import Step

_STEPS_IN_A_SEARCH = 30_000


def _in_20_ms_steps(frames: np.ndarray) -> np.ndarray:
    """Return the mean of each two frames. An odd last one stands alone."""
    even = np.pad(frames, ((0, len(frames) % 2), (0, 0)), "edge")
    return (even[0::2] + even[1::2]) / 2


def _vote_shares(neighbours: np.ndarray, labels: np.ndarray, sizes: Sequence[int]) -> np.ndarray:
    """Return (steps, all tasks' classes), given the (steps, k) rows of `labels` that vote."""
    ks = np.array([neighbours.shape[1]])
    return np.hstack([vote(own[neighbours], ks, size)[1] for own, size in zip(labels.T, sizes)])


def class_priors(train: LabelledSet, sizes: Sequence[int]) -> np.ndarray:
    shares = [(np.bincount(own, minlength=size) + 1) / len(own) for own, size in zip(train.labels.T, sizes)]
    return np.concatenate(shares).astype(np.float32)


def write_step_posteriors(
    step: Step, posteriors: Path, sets: dict[str, Path], train: LabelledSet, sizes: Sequence[int], k: int, device: str
) -> None:
    """Write each set's posteriors for the first tasks, of `sizes` classes, or else the votes of their k neighbours."""
    k, width = min(k, len(train.labels)), sum(sizes)
    index = NeighbourIndex(read_frames([posteriors], [train])[:, :width]) if k else None
    for name, folder in sets.items():
        steps = {key: _in_20_ms_steps(matrix[:, :width]) for key, matrix in read_archive(folder / "feats.scp")}
        joined = np.concatenate(list(steps.values()))
        if index is not None:
            for chunk in np.array_split(joined, 1 + len(joined) // _STEPS_IN_A_SEARCH):
                _, neighbours = index.search(chunk, k, device)
                chunk[:] = _vote_shares(neighbours, train.labels, sizes)
        ends = np.cumsum([len(own) for own in steps.values()])
        step.write_archive(Path(name, "feats"), zip(steps, np.split(joined, ends)))
