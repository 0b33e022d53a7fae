"""Deltas, mean and variance normalization, and splicing, as Kaldi defines them."""

import numpy as np

_DELTA = np.arange(-2, 3) / 10


def _neighbours(features: np.ndarray, context: int) -> np.ndarray:
    """Return (frames, 2 x context + 1, values), repeating the edge frames."""
    rows = np.arange(len(features))[:, None] + np.arange(-context, context + 1)
    return features[np.clip(rows, 0, len(features) - 1)]


def splice(features: np.ndarray, context: int) -> np.ndarray:
    """Join each frame with `context` frames on either side, oldest first."""
    return _neighbours(features, context).reshape(len(features), (2 * context + 1) * features.shape[1])


def add_deltas(features: np.ndarray) -> np.ndarray:
    """Append first and second differences: (frames, 3 x values)."""
    kernels = np.array([np.eye(9)[4], np.pad(_DELTA, 2), np.convolve(_DELTA, _DELTA)], np.float32)
    return (kernels @ _neighbours(features, 4)).reshape(len(features), 3 * features.shape[1])


def cmvn_statistics(features: np.ndarray) -> np.ndarray:
    """Return Kaldi's (2, values + 1) matrix: sums and the count, then sums of squares. Statistics add up."""
    wide = features.astype(np.float64)
    return np.array([np.append(wide.sum(axis=0), len(wide)), np.append(np.square(wide).sum(axis=0), 0)])


def apply_cmvn(features: np.ndarray, statistics: np.ndarray, *, variance: bool = False) -> np.ndarray:
    mean, square = statistics[:, :-1] / statistics[0, -1]
    scale = np.maximum(square - mean**2, 1e-10) ** -0.5 if variance else 1
    return ((features - mean) * scale).astype(np.float32)
