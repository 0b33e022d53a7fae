"""Finds, roughly and in about linear time, where a long transcript lies in its recording.

The phones that were heard and those of the text are compared as DNA is: short exact matches are the seeds, and the
best chain of them may leap over a passage of any length on either side.
"""

import numpy as np

from afr.compiled import kernel

_SEED = 4  # phones
_MOST_MATCHES = 24  # of one seed: those nearest to where an even pace would put it
_DRIFT = 6  # phones that one side may gain on the other from one seed to the next
_DRIFT_COST = 0.15  # in seeds, like the next two
_DISTANCE_COST = 0.02
_LEAP_COST = 3.5


def _seeds(phones: np.ndarray, base: int) -> np.ndarray:
    """Return a number for the phones that start at each place."""
    count = max(len(phones) - _SEED + 1, 0)
    return np.sum([phones[offset : offset + count].astype(np.int64) * base**offset for offset in range(_SEED)], axis=0)


def _matches(heard: np.ndarray, written: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Return the places of equal seeds on both sides, in the order of the heard and then against the written."""
    order = np.argsort(written, kind="stable")
    keys = written[order] * len(written) + order
    first, end = (np.searchsorted(keys, (heard + step) * len(written)) for step in (0, 1))
    expected = np.searchsorted(keys, heard * len(written) + np.arange(len(heard)) * len(written) // len(heard))
    counts = np.minimum(end - first, _MOST_MATCHES)
    last = (expected + _MOST_MATCHES // 2).clip(first + counts, end) - 1
    ranks = np.arange(counts.sum()) - np.repeat(counts.cumsum() - counts, counts)
    return np.repeat(np.arange(len(heard)), counts), order[np.repeat(last, counts) - ranks]


def find_anchors(heard: np.ndarray, written: np.ndarray) -> np.ndarray:
    """Return (anchors, 2): places in the two strings of phones that belong together, rising on both sides."""
    if min(len(heard), len(written)) < _SEED:
        return np.zeros((0, 2), np.int64)
    base = int(max(heard.max(), written.max())) + 1
    places = _matches(_seeds(heard, base), _seeds(written, base))
    return np.stack(places, axis=1)[_best_chain(*places, len(heard), len(written))]


@kernel(nogil=True)
def _best_chain(heard: np.ndarray, written: np.ndarray, heard_length: int, written_length: int) -> np.ndarray:
    """Return which matches are in the best chain. Each is worth 1, and a chain pays for each leap, its start too."""
    count = len(heard)
    scores, previous = np.zeros(count + 1), np.full(count + 1, count)  # The last entry stands for no match.
    on_diagonal = np.full(heard_length + written_length + 2 * _DRIFT + 1, count)
    best_before = np.full(written_length + 1, count)  # a Fenwick tree of the best match before each written place
    best = count
    for match in range(count):
        source, node = count, written[match]
        while node > 0:
            if scores[best_before[node]] > scores[source]:
                source = best_before[node]
            node -= node & -node
        score = scores[source] - _LEAP_COST
        diagonal = written[match] - heard[match] + heard_length + _DRIFT
        for drift in range(-_DRIFT, _DRIFT + 1):
            other = on_diagonal[diagonal + drift]
            if other < count and written[other] < written[match]:
                near = scores[other] - _DRIFT_COST * abs(drift) - _DISTANCE_COST * (heard[match] - heard[other])
                if near > score:
                    score, source = near, other
        scores[match], previous[match], on_diagonal[diagonal] = score + 1, source, match
        node = written[match] + 1
        while node <= written_length:
            if scores[match] > scores[best_before[node]]:
                best_before[node] = match
            node += node & -node
        if scores[match] > scores[best]:
            best = match
    chosen = np.zeros(count, np.bool_)
    while best < count:
        chosen[best], best = True, previous[best]
    return chosen
