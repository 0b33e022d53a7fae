"""PCA and LDA of some rows of a matrix, which is read in chunks and never copied whole."""

from collections.abc import Iterator

import numpy as np
from scipy.sparse import csr_array

_CHUNK = 16384


def chunks(frames: np.ndarray, rows: np.ndarray) -> Iterator[tuple[slice, np.ndarray]]:
    """Yield `frames[rows]` in pieces, each with its place."""
    for first in range(0, len(rows), _CHUNK):
        yield slice(first, first + _CHUNK), frames[rows[first : first + _CHUNK]]


def principal_axes(covariance: np.ndarray) -> np.ndarray:
    """Return the eigenvectors as columns, that of the largest variance first."""
    return np.linalg.eigh(covariance).eigenvectors[:, ::-1]


class Scatter:
    """The mean and covariance of `frames[rows]`, from which each transform follows. Best axes come first."""

    def __init__(self, frames: np.ndarray, rows: np.ndarray) -> None:
        self._frames, self._rows = frames, rows
        sums = [chunk.sum(axis=0, dtype=np.float64) for _, chunk in chunks(frames, rows)]
        self.mean = (np.sum(sums, axis=0) / len(rows)).astype(np.float32)
        self._covariance = np.zeros((frames.shape[1],) * 2)
        for _, chunk in chunks(frames, rows):
            chunk -= self.mean
            self._covariance += chunk.T @ chunk / len(rows)

    def pca(self) -> np.ndarray:
        """Return (values, values) orthonormal axes."""
        return principal_axes(self._covariance).astype(np.float32)

    def lda(self, labels: np.ndarray) -> np.ndarray:
        """Return (values, classes - 1) axes, along which the variance within classes is 1. Each row has a label."""
        _, classes, counts = np.unique(labels, return_inverse=True, return_counts=True)
        members = csr_array((np.ones(len(labels), np.float32), (np.arange(len(labels)), classes)))
        means = np.zeros((len(counts), len(self.mean)))
        for place, chunk in chunks(self._frames, self._rows):
            means += members[place].T @ (chunk - self.mean) / counts[:, None]
        between = (means.T * counts / len(labels)) @ means
        variances, axes = np.linalg.eigh(self._covariance - between)
        whiten = axes / np.sqrt(np.maximum(variances, 1e-7 * variances.max()))
        directions = principal_axes(whiten.T @ between @ whiten)
        return (whiten @ directions[:, : max(len(counts) - 1, 1)]).astype(np.float32)
