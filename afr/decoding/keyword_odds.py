"""The detailed pass of keyword spotting: the odds of a candidate against all else that may have been said.

Both hypotheses explain the candidate and the speech beside it, with common words, unknown words and pauses. So a
keyword loses if it leaves part of a word unexplained, as "cat" does in "category".
"""

from collections.abc import Mapping, Sequence
from functools import cache, cached_property

import numpy as np

from afr.acoustic.network import Network
from afr.decoding.priors import sounds_of
from afr.phonology.rules import END, Spellings
from afr.phonology.views import SEQUENCE
from afr.records import Pronunciations
from afr.search.automaton import FINAL, Automaton
from afr.search.candidates import word_graph
from afr.search.grammar_graph import PAUSE, GrammarGraph
from afr.search.path_sums import PathSums

CONTEXT = 15  # steps on either side of a candidate
_LEEWAY = 5  # steps by which a keyword may begin before or after its candidate, or end before it
_HEARD_AFTER = 3  # steps
_BETWEEN_WORDS, _IN_UNKNOWN_WORD = 1, 2  # states of the rivals' automaton, which number their junctions too
_FIRST_UNIT_COST, _NEXT_UNIT_COST = 8.0, 3.5  # in an unknown word
_RANK_OFFSET, _RARE_WORD_COST = 2.7, 11.0
_BEAM = 10.0
_LEAST = 1e-300


def free_units(network: Network) -> np.ndarray:
    """A network in IPA gains units with each list, but any string of sounds must mean the same for all."""
    units, core = network.phonology.units, network.card.phone_set.core
    return np.array([0, *map(units.index, core)] if core else range(len(units)))


def rival_costs(common: Sequence[str], rare: Sequence[str]) -> dict[str, float]:
    """Return what each word costs, given their phones. The `common` are in order, and follow Zipf's law."""
    frequencies = 1 / (np.arange(len(common)) + _RANK_OFFSET)
    return dict.fromkeys(rare, _RARE_WORD_COST) | dict(zip(common, np.log(frequencies.sum() / frequencies).tolist()))


class KeywordOdds:
    """For one network. `rivals` has the phones and the cost of each word that may be said in place of a keyword."""

    def __init__(self, network: Network, keywords: Sequence[Pronunciations], rivals: Mapping[str, float]) -> None:
        self.network, self._keywords, self._view = network, keywords, network.views[SEQUENCE]
        self._costs, self._own = rivals, cache(self._prepare)

    @cached_property
    def _rivals(self) -> list[tuple[str, ...]]:
        knows = cache(self.network.phonology.knows)
        return [phones for phones in (tuple(rival.split()) for rival in self._costs) if all(map(knows, phones))]

    @cached_property
    def _rival_sounds(self) -> dict[str, list[int]]:
        numbers: dict[str, list[int]] = {}
        for number, phones in enumerate(self._rivals):
            (sounds,) = sounds_of([phones])
            numbers.setdefault(sounds, []).append(number)
        return numbers

    @cached_property
    def _all_else(self) -> tuple[PathSums, GrammarGraph]:
        """Each unit is a word too, after the rivals."""
        count, units = len(self._rivals), free_units(self.network)[1:]
        words = self.network.phonology.spellings([[phones] for phones in self._rivals])
        singles = np.full((len(units), words.units.shape[1]), END, words.units.dtype)
        singles[:, 0], numbers, simple = units, count + np.arange(len(units)), words.changes <= 1
        spellings = Spellings(
            np.vstack([words.units[simple], singles]),
            np.append(words.words[simple], numbers),
            np.append(words.changes[simple], np.zeros_like(units)),
        )
        costs = (self._costs[" ".join(phones)] for phones in self._rivals)
        arcs = [(_BETWEEN_WORDS, word, _BETWEEN_WORDS, cost) for word, cost in enumerate(costs)]
        arcs += [
            (source, int(number), target, cost)
            for source, cost in ((_BETWEEN_WORDS, _FIRST_UNIT_COST), (_IN_UNKNOWN_WORD, _NEXT_UNIT_COST))
            for target in (_BETWEEN_WORDS, _IN_UNKNOWN_WORD)
            for number in numbers
        ]
        graph = word_graph(Automaton.of_arcs(arcs, {_BETWEEN_WORDS: 0.0}), spellings, self._view)
        return PathSums(graph.graph), graph

    def _prepare(self, keyword: int) -> tuple[PathSums, np.ndarray]:
        """Return a keyword's graph, and the exits that are closed to its rivals."""
        pronunciations = self._keywords[keyword]
        spellings = self.network.phonology.spellings([pronunciations])
        graph = word_graph(Automaton.one_of(1), spellings, self._view, anywhere=True).graph
        alike = [number for sounds in sounds_of(pronunciations) for number in self._rival_sounds.get(sounds, ())]
        exits = self._all_else[1]
        closed = np.isin(exits.words, alike) | ((exits.words == PAUSE) & (exits.targets == _IN_UNKNOWN_WORD))
        return PathSums(graph), np.flatnonzero(closed)

    def log_odds(self, keyword: int, relative: np.ndarray) -> float:
        """`relative` has a `FreeLoop`'s scores for a candidate and its CONTEXT. The keyword's prior is not counted."""
        (own, closed), all_else = self._own(keyword), self._all_else[0]
        odds, steps = np.exp(relative, dtype=float), len(relative)
        starts, first_end = slice(CONTEXT - _LEEWAY, CONTEXT + _LEEWAY), max(steps - CONTEXT - _LEEWAY, 0)
        entering = np.zeros((steps + 1, all_else.junctions))
        entering[0, [_BETWEEN_WORDS, _IN_UNKNOWN_WORD]] = 1
        without = all_else.over(odds, entering, _BEAM, closed)
        entering = np.zeros((steps + 1, own.junctions))
        entering[starts, -1] = without.arriving[starts, _BETWEEN_WORDS]
        ends = own.over(odds, entering).arriving[first_end:-_HEARD_AFTER, FINAL]
        entering = np.zeros((steps + 1 - first_end, all_else.junctions))
        entering[: len(ends), _BETWEEN_WORDS] = ends
        with_keyword = all_else.over(odds[first_end:], entering, _BEAM, closed)
        return float(np.log(with_keyword.total + _LEAST) - np.log(without.total + _LEAST))
