"""PCA and LDA from one pass over the frames."""

import numpy as np

_CHUNK = 16384


class Scatter:
    """The mean and covariance of (frames, values), from which each transform follows. Best axes come first."""

    def __init__(self, frames: np.ndarray) -> None:
        self._frames = frames
        self.mean = frames.mean(axis=0, dtype=np.float64).astype(np.float32)
        self._covariance = np.zeros((frames.shape[1],) * 2)
        for first in range(0, len(frames), _CHUNK):
            centred = frames[first : first + _CHUNK] - self.mean
            self._covariance += centred.T @ centred / len(frames)

    def pca(self) -> np.ndarray:
        """Return (values, values) orthonormal axes."""
        return np.linalg.eigh(self._covariance)[1][:, ::-1].astype(np.float32)

    def lda(self, labels: np.ndarray) -> np.ndarray:
        """Return (values, classes - 1) axes, along which the variance within classes is 1."""
        classes, counts = np.unique(labels, return_counts=True)
        means = (
            np.array([self._frames[labels == label].mean(axis=0, dtype=np.float64) for label in classes]) - self.mean
        )
        between = (means.T * counts / len(labels)) @ means
        variances, axes = np.linalg.eigh(self._covariance - between)
        whiten = axes / np.sqrt(np.maximum(variances, 1e-7 * variances.max()))
        directions = np.linalg.eigh(whiten.T @ between @ whiten)[1][:, ::-1]
        return (whiten @ directions[:, : max(len(classes) - 1, 1)]).astype(np.float32)
