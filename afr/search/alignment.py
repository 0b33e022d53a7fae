"""Forced alignment of a transcript's words, with optional pauses."""

from array import array
from collections.abc import Sequence
from dataclasses import dataclass
from difflib import SequenceMatcher
from functools import cache, partial
from itertools import groupby

import numpy as np

from afr.features.spectral import FRAME_SHIFT
from afr.phonology.rules import Phonology, Units, Variant
from afr.records import Interval
from afr.search.graph import START, STATES, UnitGraph, segments

NOISE = "spn"
GAP = -1
_RULE_COST = 0.7
PAUSE_COST = 2.0
_NOISE_COST = 3.0  # a frame, below the best unit


@dataclass(frozen=True, slots=True)
class Aligned:
    """A unit's frames. `word` is a position in the transcript, or GAP; the unit after the last is noise."""

    word: int
    unit: int
    first: int
    end: int

    @property
    def length(self) -> int:
        return self.end - self.first


def with_noise(scores: np.ndarray) -> np.ndarray:
    """Append the columns of the noise unit, which fits any speech a little worse than the right unit does."""
    noise = scores[:, STATES:].max(axis=1, keepdims=True) - np.float32(_NOISE_COST)
    return np.hstack([scores, *[noise] * STATES])


class WordGraph:
    """Builds a graph of units in the order of a text, and reads paths through it."""

    def __init__(self, unit_count: int) -> None:
        self._noise = unit_count
        self._units, self._words, self._edges = array("i"), array("i"), array("d")

    def _link(self, sources: Sequence[int], target: int, cost: float) -> None:
        for source in sources:
            self._edges.extend((source, target, cost))

    def _chain(self, units: Sequence[int], word: int, sources: Sequence[int], cost: float) -> int:
        """Add nodes in a row, entered from `sources`, and return the last."""
        for unit in units:
            self._link(sources, len(self._units), cost)
            sources, cost = [len(self._units)], 0
            self._units.append(unit)
            self._words.append(word)
        return len(self._units) - 1

    def _word(self, variants: Sequence[Variant], word: int, sources: Sequence[int], cost: float = 0) -> list[int]:
        """Add a word, as noise if it has no variants, and return the nodes in which it can end."""
        return [self._chain(units, word, sources, cost + _RULE_COST * changes) for units, changes in variants] or [
            self._chain([self._noise], word, sources, cost)
        ]

    def _finish(self, finals: Sequence[int]) -> None:
        edges = np.reshape(self._edges, (-1, 3))
        self.graph = UnitGraph(self._units, edges, [node for node in finals if node != START])

    def read(self, states: np.ndarray) -> list[Aligned]:
        return [Aligned(self._words[s.node], self._units[s.node], s.first, s.end) for s in segments(states)]

    def misfits(self, states: np.ndarray, scores: np.ndarray) -> np.ndarray:
        """Return each frame's cost on a path."""
        return -scores[np.arange(len(states)), self.graph.columns[states]].astype(np.float32)


class TranscriptGraph(WordGraph):
    """The paths through all of a transcript, given each word's variants, with optional pauses."""

    def __init__(self, words: Sequence[Sequence[Variant]], unit_count: int) -> None:
        super().__init__(unit_count)
        ends = [START, self._chain([0], GAP, [START], 0)]
        for position, variants in enumerate(words):
            ends = self._word(variants, position, ends)
            ends.append(self._chain([0], GAP, ends, PAUSE_COST if position + 1 < len(words) else 0))
        self._finish(ends)


def _interval(first: Aligned, last: Aligned, label: str) -> Interval:
    return Interval(round(first.first * FRAME_SHIFT, 2), round(last.end * FRAME_SHIFT, 2), label)


def unit_intervals(path: Sequence[Aligned], phonology: Phonology) -> list[Interval]:
    names = [*phonology.units, NOISE]
    return [_interval(one, one, names[one.unit]) for one in path]


def by_word(path: Sequence[Aligned]) -> dict[int, list[Aligned]]:
    """Return the units of each word that was found."""
    return {word: list(own) for word, own in groupby(path, lambda one: one.word) if word != GAP}


def word_intervals(path: Sequence[Aligned], words: Sequence[str]) -> list[Interval]:
    return [_interval(own[0], own[-1], words[word]) for word, own in by_word(path).items()]


def by_phone(
    path: Sequence[Aligned], pronunciations: Sequence[Sequence[tuple[str, ...]]], phonology: Phonology
) -> list[tuple[str, list[Aligned]]]:
    """Return the dictionary's own phones with their units: a closure joins its release, and an allophone its phone."""
    found, owners_of = [], cache(partial(_phone_of_each_unit, phonology=phonology))
    for word, own in by_word(path).items():
        if own[0].unit == len(phonology.units):
            found.append((NOISE, own))
            continue
        phones, owners = owners_of(tuple(one.unit for one in own), tuple(pronunciations[word]))
        for owner, pairs in groupby(zip(owners, own), lambda pair: pair[0]):
            found.append((phones[owner], [one for _, one in pairs]))
    return found


def phone_intervals(
    path: Sequence[Aligned], pronunciations: Sequence[Sequence[tuple[str, ...]]], phonology: Phonology
) -> list[Interval]:
    return [_interval(own[0], own[-1], phone) for phone, own in by_phone(path, pronunciations, phonology)]


def _phone_of_each_unit(
    heard: Units, pronunciations: tuple[tuple[str, ...], ...], phonology: Phonology
) -> tuple[tuple[str, ...], list[int]]:
    """Return the pronunciation that the heard units come from, and the index in it of each."""
    phones = min(pronunciations, key=lambda one: _changes_to_reach(heard, (one,), phonology))
    plain = phonology.variants((phones,))[0].units
    sources = [index for index, phone in enumerate(phones) for _ in phonology.readings(phone)[0]]
    owners = []
    for _, first, end, heard_first, heard_end in SequenceMatcher(None, plain, heard, autojunk=False).get_opcodes():
        count = heard_end - heard_first
        # Units share the changed stretch evenly; one that a rule inserted joins the phone before it.
        places = [
            first + (2 * i + 1) * (end - first) // (2 * count) if end > first else first - 1 for i in range(count)
        ]
        owners += [sources[max(place, 0)] for place in places]
    return phones, owners


def _changes_to_reach(heard: Units, pronunciations: tuple[tuple[str, ...], ...], phonology: Phonology) -> float:
    """Return the fewest rules that turn one of the pronunciations into the heard units."""
    return min((v.changes for v in phonology.variants(pronunciations) if v.units == heard), default=np.inf)
