"""A network's internal language model: how much its training speech favours a word.

A network that hears a whole word learns which strings of phones are common, and leans towards them. Its scores are
divided by the odds of each pair of phones; this is what triples add to that, so that all words can start level.
"""

import math
from collections import Counter
from collections.abc import Mapping, Sequence

_EDGE = "#"
_PRIOR_COUNT = 20  # how many phones a shorter context is worth


def triples_of(phones: Sequence[str]) -> list[tuple[str, str, str]]:
    padded = [_EDGE, _EDGE, *(phone.lower().rstrip("012") or phone for phone in phones), _EDGE]
    return list(zip(padded, padded[1:], padded[2:]))


class InternalLm:
    def __init__(self, triples: Mapping[str, int]) -> None:
        self._counts, self._contexts = Counter[tuple[str, ...]](), Counter[tuple[str, ...]]()
        for names, count in triples.items():
            triple = tuple(names.split())
            for phones in (triple, triple[1:], triple[2:]):
                self._counts[phones] += count
                self._contexts[phones[:-1]] += count
        self._flat = 1 / max(sum(len(phones) == 1 for phones in self._counts), 1)

    def _probability(self, phones: tuple[str, ...]) -> float:
        shorter = self._probability(phones[1:]) if len(phones) > 1 else self._flat
        return (self._counts[phones] + _PRIOR_COUNT * shorter) / (self._contexts[phones[:-1]] + _PRIOR_COUNT)

    def __call__(self, phones: Sequence[str]) -> float:
        """Return the log of a pronunciation's trigram probability over its bigram probability."""
        return sum(math.log(self._probability(own) / self._probability(own[1:])) for own in triples_of(phones))
