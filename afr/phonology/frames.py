"""From timed phones to a label for every frame."""

from collections.abc import Sequence

import numpy as np

from afr.phonology.table import SILENCE, FeatureTable
from afr.records import Interval

UNLABELLED = -1
FIRST_PART = 2 / 3


def labels_closures(table: FeatureTable, labels: set[str]) -> bool:
    """Tell whether a transcription marks the first parts of two-part phones itself, as TIMIT does for closures."""
    return any(
        first in labels and first != phone and _is_closure(table, phone) for phone, (first, _) in table.split.items()
    )


def _is_closure(table: FeatureTable, phone: str) -> bool:
    """A phone that names its own second part is a release, so its first part is a closure."""
    return table.split[phone][1] == phone


def frame_labels(
    phones: Sequence[Interval], centres: np.ndarray, table: FeatureTable, *, closures_labelled: bool = False
) -> np.ndarray:
    """Return (frames, features + 1): each feature's value, then the index in `table.whole_phones`.

    The labels must be normalised. A frame takes the part that holds its centre; silence is UNLABELLED.
    """
    labels = np.full((len(centres), len(table.features) + 1), UNLABELLED, np.int32)
    for start, end, label in phones:
        phone, *marks = [label] if label in table.whole_phones else label.split("_")
        if phone == SILENCE:
            continue
        parts = [(start, end, phone)]
        if phone in table.split and not (closures_labelled and _is_closure(table, phone)):
            middle = start + FIRST_PART * (end - start)
            parts = list(zip((start, middle), (middle, end), table.split[phone]))
        for first, last, part in parts:
            rows = slice(*np.searchsorted(centres, [first - 1e-9, last - 1e-9]))
            labels[rows] = (*table.values(part, marks), table.whole_phones.index(phone))
    return labels
