"""From the labels of neighbours to a decision."""

import numpy as np

from afr.compiled import kernel


def distance_weights(distances: np.ndarray) -> np.ndarray:
    """Return inverse distances. An exact match outweighs any number of other neighbours."""
    return 1 / np.maximum(distances, 1e-12, dtype=np.float64)


@kernel()
def _vote(labels: np.ndarray, weights: np.ndarray, ks: np.ndarray, classes: int) -> tuple[np.ndarray, np.ndarray]:
    winners, totals = np.empty((len(ks), len(labels)), np.int32), np.zeros((len(labels), classes))
    for query in range(len(labels)):
        most, winner, column = 0.0, -1, 0
        for rank in range(ks[-1]):
            label = labels[query, rank]
            totals[query, label] += weights[query, rank]
            if totals[query, label] > most:  # Drawing level changes nothing: the winner at a lower k stays.
                most, winner = totals[query, label], label
            if rank + 1 == ks[column]:
                winners[column, query] = winner
                column += 1
    return winners, totals


def vote(
    labels: np.ndarray, ks: np.ndarray, classes: int, weights: np.ndarray | None = None
) -> tuple[np.ndarray, np.ndarray]:
    """Return the winner at each of the rising `ks`, (ks, queries), and the shares at the last, (queries, classes).

    `labels` is (queries, neighbours), nearest first. As in the first paper, a tie goes to the winner at a lower k.
    """
    weights = np.broadcast_to(1.0, labels.shape) if weights is None else weights
    winners, totals = _vote(labels, weights, np.asarray(ks), classes)
    return winners, totals / totals.sum(axis=1, keepdims=True)
