"""Counts and probabilities of short sequences."""

from collections import Counter
from collections.abc import Iterable, Sequence

import numpy as np

from afr.decoding.internal_lm import triples_of
from afr.decoding.priors import sounds_of
from afr.search.subwords import PAUSE

_DISCOUNT = 0.75
_FEWEST = 3  # times that a word is heard, for it to be more than chance


def count_triples(spoken: Iterable[Sequence[str]]) -> dict[str, int]:
    """Count the triples of phones in the pronunciations of running words."""
    return dict(sorted(Counter(" ".join(triple) for phones in spoken for triple in triples_of(phones)).items()))


def count_per_million(spoken: Sequence[Sequence[str]]) -> dict[str, int]:
    """Return how often each of the commoner pronunciations of running words comes, the commonest first."""
    counts = Counter(sounds for phones in spoken if phones for sounds in sounds_of([phones]))
    return {sounds: round(1e6 * count / len(spoken)) for sounds, count in counts.most_common() if count >= _FEWEST}


def bigram_log_probabilities(sequences: Sequence[Sequence[int]], size: int) -> np.ndarray:
    """Return (size, size) interpolated Kneser-Ney estimates. Every sequence starts and ends with PAUSE."""
    tokens = np.array([PAUSE, *(token for sequence in sequences for token in (*sequence, PAUSE))])
    counts = np.bincount(tokens[:-1] * size + tokens[1:], minlength=size * size).reshape(size, size)
    contexts = (counts > 0).sum(axis=0) + 1
    kept = np.maximum(counts - _DISCOUNT, 0) / np.maximum(counts.sum(axis=1, keepdims=True), 1)
    return np.log(kept + (1 - kept.sum(axis=1, keepdims=True)) * contexts / contexts.sum()).astype(np.float32)
