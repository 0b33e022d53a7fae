"""Landmarks at the peaks of spectral change."""

from itertools import pairwise

import numpy as np

_LONGEST_GAP = 3  # steps: a steady sound still gets internal landmarks


def spectral_change_steps(filterbanks: np.ndarray) -> np.ndarray:
    """Return the 20 ms steps at which the spectrum changes fastest, and the one after the last frame."""
    frames = np.pad(np.maximum(filterbanks, filterbanks.max() - 12), ((2, 1), (0, 0)), "edge")
    change = np.square(frames[3:] + frames[2:-1] - frames[1:-2] - frames[:-3]).sum(axis=1)
    peaks = 1 + np.flatnonzero((change[1:-1] > change[:-2]) & (change[1:-1] >= change[2:]))
    last = (len(filterbanks) + 1) // 2
    steps = np.unique([0, *(peaks // 2), last])
    fillers = [np.linspace(a, b, -(-(b - a) // _LONGEST_GAP) + 1) for a, b in pairwise(steps) if b - a > _LONGEST_GAP]
    return np.unique(np.concatenate([steps, *fillers]).astype(int))
