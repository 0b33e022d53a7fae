"""The first paper's k-NN classifier as a scikit-learn estimator."""

import numpy as np
from numpy.typing import ArrayLike
from sklearn.base import BaseEstimator, ClassifierMixin
from sklearn.utils.multiclass import check_classification_targets
from sklearn.utils.validation import check_is_fitted, validate_data

from afr.classifiers.neighbours import NeighbourIndex
from afr.classifiers.voting import distance_weights, vote


class KnnClassifier(ClassifierMixin, BaseEstimator):
    """Votes among the exact `n_neighbors` nearest points, in float32; a tie goes to the winner at a lower k.

    `weights` is "uniform" or "distance"; `device` is "cpu" or "cuda". `approximate` needs faiss-cpu, and misses some
    neighbours to save time.
    """

    def __init__(
        self, n_neighbors: int = 5, *, weights: str = "uniform", device: str = "cpu", approximate: bool = False
    ) -> None:
        self.n_neighbors = n_neighbors
        self.weights = weights
        self.device = device
        self.approximate = approximate

    def fit(self, X: ArrayLike, y: ArrayLike) -> "KnnClassifier":
        if self.weights not in ("uniform", "distance"):
            raise ValueError(f"weights must be 'uniform' or 'distance', not {self.weights!r}")
        points, labels = validate_data(self, X, y, dtype=np.float32, order="C")
        check_classification_targets(labels)
        self.classes_, self.labels_ = np.unique(labels, return_inverse=True)
        if self.approximate:
            from afr.classifiers.approximate import ApproximateIndex
        self.index_ = ApproximateIndex(points) if self.approximate else NeighbourIndex(points)
        return self

    def kneighbors(
        self, X: ArrayLike, n_neighbors: int | None = None, return_distance: bool = True
    ) -> tuple[np.ndarray, np.ndarray] | np.ndarray:
        """Return the distances and indices of each row's neighbours, nearest first."""
        check_is_fitted(self)
        queries = validate_data(self, X, dtype=np.float32, order="C", reset=False)
        k = self.n_neighbors if n_neighbors is None else n_neighbors
        if not 1 <= k <= len(self.labels_):
            raise ValueError(f"n_neighbors = {k} must lie between 1 and n_samples = {len(self.labels_)}")
        distances, indices = self.index_.search(queries, k, self.device)
        return (distances, indices) if return_distance else indices

    def predict_proba(self, X: ArrayLike) -> np.ndarray:
        """Return each class's share of the vote, in the order of `classes_`."""
        distances, indices = self.kneighbors(X)
        weights = distance_weights(distances) if self.weights == "distance" else None
        winners, shares = vote(self.labels_[indices], np.array([self.n_neighbors]), len(self.classes_), weights)
        winning = np.arange(len(shares)), winners[0]
        shares[winning] = np.nextafter(shares[winning], 1)  # so that argmax keeps the tie rule
        return shares

    def predict(self, X: ArrayLike) -> np.ndarray:
        best = self.predict_proba(X).argmax(axis=1)
        return self.classes_[best]
