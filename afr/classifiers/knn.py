"""The first paper's k-NN classifier as a scikit-learn estimator."""

from typing import TYPE_CHECKING

import numpy as np
from numpy.typing import ArrayLike
from sklearn.base import BaseEstimator, ClassifierMixin
from sklearn.utils.multiclass import check_classification_targets
from sklearn.utils.validation import check_is_fitted, validate_data

from afr.classifiers.neighbours import NeighbourIndex
from afr.classifiers.voting import distance_weights, vote

if TYPE_CHECKING:
    from afr.classifiers.approximate import ApproximateIndex


class KnnClassifier(ClassifierMixin, BaseEstimator):
    """Votes among the exact nearest points by Euclidean distance, in float32. A tie goes to the winner at a lower k.

    Args:
        n_neighbors: How many training points vote.
        weights: "uniform" gives each of them one vote, and "distance" the inverse of its distance.
        device: Where the exact search runs: "cpu", or "cuda" for a GPU.
        approximate: Search only the nearest clusters, on the CPU. This needs faiss-cpu and misses some neighbours,
            but is faster with millions of points.

    Attributes:
        classes_: The labels that `fit` saw, sorted.

    Example:
        >>> knn = afr.KnnClassifier(n_neighbors=3).fit([[0], [1], [2], [9]], ["stop", "stop", "nasal", "nasal"])
        >>> knn.predict([[0.5], [8]]).tolist()
        ['stop', 'nasal']
        >>> knn.classes_.tolist(), knn.predict_proba([[8]]).round(2).tolist()
        (['nasal', 'stop'], [[0.67, 0.33]])
        >>> distances, indices = knn.kneighbors([[8]], n_neighbors=2)
        >>> distances.tolist(), indices.tolist()
        ([[1.0, 6.0]], [[3, 2]])
    """

    def __init__(
        self, n_neighbors: int = 5, *, weights: str = "uniform", device: str = "cpu", approximate: bool = False
    ) -> None:
        self.n_neighbors = n_neighbors
        self.weights = weights
        self.device = device
        self.approximate = approximate

    def fit(self, X: ArrayLike, y: ArrayLike) -> "KnnClassifier":
        """Index the training points, and return the classifier.

        Args:
            X: The points, (points, values). They are copied.
            y: Each point's label, a number or a string.
        """
        if self.weights not in ("uniform", "distance"):
            raise ValueError(f"weights must be 'uniform' or 'distance', not {self.weights!r}")
        points, labels = validate_data(self, X, y, dtype=np.float32, order="C")
        check_classification_targets(labels)
        self.classes_, self.labels_ = np.unique(labels, return_inverse=True)
        self.index_: NeighbourIndex | ApproximateIndex
        if self.approximate:
            from afr.classifiers import approximate  # FAISS is optional.

            self.index_ = approximate.ApproximateIndex(points)
        else:
            self.index_ = NeighbourIndex(points)
        return self

    def kneighbors(
        self, X: ArrayLike, n_neighbors: int | None = None, return_distance: bool = True
    ) -> tuple[np.ndarray, np.ndarray] | np.ndarray:
        """Return the distances and indices of each row's neighbours, both (rows, neighbours) and nearest first.

        Args:
            X: The queries, (rows, values).
            n_neighbors: How many to find; by default, as many as vote.
            return_distance: If false, return the indices alone. They count the points given to `fit`.
        """
        check_is_fitted(self)
        queries = validate_data(self, X, dtype=np.float32, order="C", reset=False)
        k = self.n_neighbors if n_neighbors is None else n_neighbors
        if not 1 <= k <= len(self.labels_):
            raise ValueError(f"n_neighbors = {k} must lie between 1 and n_samples = {len(self.labels_)}")
        distances, indices = self.index_.search(queries, k, self.device)
        return (distances, indices) if return_distance else indices

    def predict_proba(self, X: ArrayLike) -> np.ndarray:
        """Return each class's share of the vote on each row of X (rows, values), in the order of `classes_`."""
        distances, indices = self.kneighbors(X)
        weights = distance_weights(distances) if self.weights == "distance" else None
        winners, shares = vote(self.labels_[indices], np.array([self.n_neighbors]), len(self.classes_), weights)
        winning = np.arange(len(shares)), winners[0]
        shares[winning] = np.nextafter(shares[winning], 1)  # so that argmax keeps the tie rule
        return shares

    def predict(self, X: ArrayLike) -> np.ndarray:
        """Return the winning label for each row of X (rows, values)."""
        best = self.predict_proba(X).argmax(axis=1)
        return self.classes_[best]
