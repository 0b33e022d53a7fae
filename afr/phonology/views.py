"""Views: the classes into which phone landmarks fall when only some of their features are looked at."""

from dataclasses import dataclass

import numpy as np

from afr.phonology.table import FeatureTable

PHONE = "phone"
SEQUENCE = "sequence"  # the phone view's classes, trained on whole paths


@dataclass(frozen=True)
class View:
    """`classes` is (units + 1, units): [u, v] is the class of crossing from u to v, and [-1, v] of staying in v."""

    classes: np.ndarray
    log_priors: np.ndarray

    @staticmethod
    def from_counts(classes: np.ndarray, counts: np.ndarray) -> "View":
        """`counts` is shaped like `classes`."""
        totals = np.bincount(classes.ravel(), counts.ravel()) + 2
        return View(classes, np.log(totals / totals.sum()).astype(np.float32))

    @staticmethod
    def from_bigram(classes: np.ndarray, counts: np.ndarray) -> "View":
        """Priors for sequence-trained scores, which hold the odds of each next unit but not those of the unit left."""
        following = (counts[:-1] + 0.5) / (counts[:-1] + 0.5).sum(axis=1, keepdims=True)
        sums = np.bincount(classes.ravel(), np.vstack([following, np.ones(len(following))]).ravel())
        return View(classes, np.log(sums / np.bincount(classes.ravel())).astype(np.float32))


def unit_values(table: FeatureTable) -> dict[str, np.ndarray]:
    """Return, for each feature, every unit's value counted from 1. Silence is unit 0 and value 0."""
    rows = np.array([[-1] * len(table.features), *table.rows.values()]) + 1
    return dict(zip(table.features, rows.T))


def feature_classes(values: np.ndarray) -> np.ndarray:
    """Return n internal and n x n transition classes for a feature of n values, silence included."""
    count = values.max() + 1
    return np.vstack([count + count * values[:, None] + values, values])


def phone_classes(counts: np.ndarray, broad: np.ndarray, enough: int) -> np.ndarray:
    """Give each pair of units with `enough` crossings its own class, and tie the others.

    A rare pair keeps its second unit and the `broad` class of its first or, if that is still rare, only broad classes.
    """
    units = len(broad)
    left, right = np.indices((units, units))
    candidates = [left * units + right, broad[left] * units + right, broad[left] * units + broad[right]]
    keys = np.full((units, units), -1)
    for level, candidate in enumerate(candidates):
        totals = np.bincount(candidate.ravel(), (counts[:-1] * (keys < 0)).ravel())
        settled = (totals[candidate] >= enough) | (level == len(candidates) - 1)
        keys = np.where((keys < 0) & settled, level * units**2 + candidate, keys)
    return np.vstack([units + np.unique(keys, return_inverse=True)[1].reshape(units, units), np.arange(units)])


def landmark_labels(units: np.ndarray, segments: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Return, for each 20 ms step of (rows, frames), its place in a view's table: the unit left or -1, and the unit."""
    current, segment = units[:, 1::2], segments[:, 1::2]
    previous = np.hstack([current[:, :1], current[:, :-1]])
    crossed = (np.diff(segment, prepend=segment[:, :1]) != 0) & ((current != 0) | (previous != 0))
    return np.where(crossed, previous, -1), current
