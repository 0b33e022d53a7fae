"""Forced alignment of a transcript's words, with optional pauses and, if asked, room for its mistakes."""

from collections.abc import Sequence
from dataclasses import dataclass
from difflib import SequenceMatcher
from functools import lru_cache
from itertools import groupby

import numpy as np

from afr.features.spectral import FRAME_SHIFT
from afr.phonology.rules import FIRST_CODE, Phonology, Variant
from afr.records import Interval
from afr.search.graph import START, STATES, UnitGraph, segments

NOISE = "spn"
GAP = -1
_RULE_COST = 0.7
_PAUSE_COST = 2.0
_NOISE_COST = 3.0  # a frame, below the best unit
_MISTAKE_COST = 25.0
_PASSING_COST = 35.0  # A short word can all but vanish in quick speech, and still belongs in the tier.


@dataclass(frozen=True)
class Aligned:
    """A unit's frames. `word` is a position in the transcript, or GAP; the unit after the last is noise."""

    word: int
    unit: int
    first: int
    end: int


def with_noise(scores: np.ndarray) -> np.ndarray:
    """Append the columns of the noise unit, which fits any speech a little worse than the right unit does."""
    noise = scores[:, STATES:].max(axis=1, keepdims=True) - np.float32(_NOISE_COST)
    return np.hstack([scores, *[noise] * STATES])


class TranscriptGraph:
    """The paths through a transcript, given each word's variants. A word with none is noise.

    A `tolerant` graph can also, at a cost, pass over a word, hear it as noise, or hear noise between words.
    """

    def __init__(self, words: Sequence[Sequence[Variant]], unit_count: int, *, tolerant: bool = False) -> None:
        self._units: list[int] = []
        self._words: list[int] = []
        self._edges: list[tuple[int, int, float]] = []
        ends, passed = [START], list[int]()
        for position in range(len(words) + 1):
            pause = self._chain([0], GAP, ends, _PAUSE_COST if 0 < position < len(words) else 0)
            entries = [*ends, pause]
            if tolerant:
                noise = self._chain([unit_count], GAP, entries, _MISTAKE_COST)
                self._edges += [(noise, pause, 0), *((node, pause, _PASSING_COST) for node in passed)]
                entries.append(noise)
            if position == len(words):
                break
            choices = [([ord(code) - FIRST_CODE for code in v.units], _RULE_COST * v.changes) for v in words[position]]
            if tolerant or not choices:
                choices.append(([unit_count], _MISTAKE_COST if choices else 0))
            ends = []
            for units, cost in choices:
                self._edges += [(node, len(self._units), cost + _PASSING_COST) for node in passed]
                ends.append(self._chain(units, position, entries, cost))
            passed = entries if tolerant else []
        self.graph = UnitGraph(self._units, self._edges, [node for node in entries if node != START])

    def _chain(self, units: list[int], word: int, sources: list[int], cost: float) -> int:
        """Add nodes in a row, entered from `sources`, and return the last."""
        first, end = len(self._units), len(self._units) + len(units)
        self._units += units
        self._words += [word] * len(units)
        self._edges += [(source, first, cost) for source in sources]
        self._edges += [(node, node + 1, 0) for node in range(first, end - 1)]
        return end - 1

    def read(self, states: np.ndarray) -> list[Aligned]:
        return [Aligned(self._words[s.node], self._units[s.node], s.first, s.end) for s in segments(states)]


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


def phone_intervals(
    path: Sequence[Aligned], pronunciations: Sequence[Sequence[tuple[str, ...]]], phonology: Phonology
) -> list[Interval]:
    """Return the dictionary's own phones: a closure joins its release, and an allophone takes its phone's name."""
    intervals = []
    for word, own in by_word(path).items():
        if own[0].unit == len(phonology.units):
            intervals.append(_interval(own[0], own[-1], NOISE))
            continue
        heard = "".join(chr(FIRST_CODE + one.unit) for one in own)
        phones, owners = _phone_of_each_unit(heard, tuple(pronunciations[word]), phonology)
        for owner, pairs in groupby(zip(owners, own), lambda pair: pair[0]):
            members = [one for _, one in pairs]
            intervals.append(_interval(members[0], members[-1], phones[owner]))
    return intervals


@lru_cache(maxsize=50_000)
def _phone_of_each_unit(
    heard: str, pronunciations: tuple[tuple[str, ...], ...], phonology: Phonology
) -> tuple[tuple[str, ...], list[int]]:
    """Return the pronunciation that the heard units come from, and the index in it of each."""
    phones = min(pronunciations, key=lambda one: changes_to_reach(heard, (one,), phonology))
    plain = phonology.spell(phones)[0]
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


def changes_to_reach(heard: str, pronunciations: tuple[tuple[str, ...], ...], phonology: Phonology) -> float:
    """Return the fewest rules that turn one of the pronunciations into the heard units."""
    return min((v.changes for v in phonology.variants(pronunciations) if v.units == heard), default=np.inf)
