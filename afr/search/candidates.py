"""The cheap pass of keyword spotting: where a keyword fits nearly as well as any string of sounds."""

from typing import NamedTuple

import numpy as np

from afr.compiled import kernel
from afr.phonology.rules import Spellings
from afr.phonology.views import SEQUENCE, View
from afr.search.automaton import Automaton
from afr.search.grammar_graph import GrammarGraph
from afr.search.graph import Search
from afr.search.scorer import ViewCombination

RULE_COST = 1.0
# Any string of sounds pays more for each than a keyword does, which has made its choices already.
_FREE_COST, _KEYWORD_COST = 2.5, 1.0
_BEAM = 11.0
_FLOOR, _FLOOR_A_UNIT = 1.0, -0.75  # the least score of a candidate
_GAIN_A_STEP = 0.01  # A score stands still while the last sound lasts, and the keyword should last as long.
_LONGEST, _LONGEST_A_UNIT = 50, 15  # steps
_ENDS_AT_A_TIME = 200_000


class Candidate(NamedTuple):
    """A keyword's steps from `first` up to `end`, and its score against any string of sounds."""

    keyword: int
    first: int
    end: int
    score: float


def overlaps(earlier_end: int, first: int, end: int) -> bool:
    """Tell whether a stretch is the same speech as an earlier one. The words of "no no" may share a few steps."""
    return earlier_end - first > (end - first) / 3


def word_graph(automaton: Automaton, spellings: Spellings, view: View, *, anywhere: bool = False) -> GrammarGraph:
    """`view` has a class for staying in each unit, and then one for entering it."""
    combination = ViewCombination({SEQUENCE: view}, [SEQUENCE], [SEQUENCE])
    words = GrammarGraph(automaton, spellings, combination, RULE_COST, anywhere=anywhere)
    classes = np.zeros(combination.columns.max() + 1, int)  # The graph should read the view's own classes.
    unit_classes = combination.class_of_unit
    classes[combination.columns[-1, unit_classes]] = view.classes[-1]
    classes[combination.columns[0, unit_classes]] = view.classes[0]
    classes[combination.columns[[-1, 0], 0]] = view.classes[[-1, 0], 0]
    words.graph = words.graph._replace(columns=classes[words.graph.columns])
    return words


class KeywordTree:
    """All the keywords of a list, which any number of streams may search. `lengths` counts each one's units."""

    def __init__(self, spellings: Spellings, view: View) -> None:
        self.lengths = (spellings.units > 0).sum(axis=1)[np.unique(spellings.words, return_index=True)[1]]
        self.longest = _LONGEST + _LONGEST_A_UNIT * self.lengths
        self.floors = np.maximum(_FLOOR + _FLOOR_A_UNIT * self.lengths, -_BEAM)
        self.words = word_graph(Automaton.one_of(len(self.lengths)), spellings, view, anywhere=True)


class FreeLoop:
    """The best string of any `units` through one stream."""

    def __init__(self, units: np.ndarray) -> None:
        self._units, self._paths = units, np.zeros(len(units), np.float32)

    def relative(self, scores: np.ndarray) -> np.ndarray:
        """Return the next (steps, 2 x all units) scores, less what that string gains in each step."""
        relative = np.array(scores, np.float32, order="C")
        _subtract_gains(relative, self._units, self._paths)
        return relative


@kernel(nogil=True)
def _subtract_gains(scores: np.ndarray, units: np.ndarray, paths: np.ndarray) -> None:
    for heard in scores:
        gain = np.float32(-np.inf)
        for place, unit in enumerate(units):
            paths[place] = max(paths[place] + heard[unit], heard[len(heard) // 2 + unit] - _FREE_COST)
            gain = max(gain, paths[place])
        for place in range(len(paths)):
            paths[place] -= gain
        for column in range(len(heard)):
            heard[column] -= gain


class CandidateSearch:
    """Finds the candidates in one stream. Each is the best of those that overlap it, up to `wait` steps after it."""

    def __init__(self, tree: KeywordTree, wait: int) -> None:
        self._tree, self._wait, self._search = tree, wait, Search(tree.words.graph, _BEAM)
        self._steps_at_a_time = max(_ENDS_AT_A_TIME // len(tree.words.words), 1)
        self._open: dict[int, list[Candidate]] = {}
        self._last: dict[int, Candidate] = {}

    def advance(self, relative: np.ndarray) -> list[Candidate]:
        """Return those that the next steps of a `FreeLoop`'s scores settle, in order of their ends."""
        tree, settled = self._tree, []
        scores = relative.copy()
        scores[:, scores.shape[1] // 2 :] -= _KEYWORD_COST
        for first in range(0, len(scores), self._steps_at_a_time):
            exits, starts, ends, totals, _ = self._search.advance(scores[first : first + self._steps_at_a_time])
            keywords, totals = tree.words.words[exits], totals + _GAIN_A_STEP * (ends - starts)
            kept = (totals >= tree.floors[keywords]) & (ends - starts <= tree.longest[keywords])
            for found in map(Candidate, *(column[kept].tolist() for column in (keywords, starts, ends, totals))):
                settled += self._settle(found.keyword, found.end - 1)
                self._consider(found)
        return self._settle_all(self._search.frames, settled)

    def finish(self) -> list[Candidate]:
        return self._settle_all(self._search.frames + self._wait, [])

    def _consider(self, found: Candidate) -> None:
        earlier, last = self._open.get(found.keyword, []), self._last.get(found.keyword)
        rivals = [one for one in (*earlier, last) if one and overlaps(one.end, found.first, found.end)]
        if all(found.score > one.score for one in rivals):
            self._open[found.keyword] = [*(one for one in earlier if one not in rivals), found]

    def _settle(self, keyword: int, now: int) -> list[Candidate]:
        own, settled = self._open.get(keyword), []
        while own and own[0].end + self._wait <= now:
            settled.append(own.pop(0))
            self._last[keyword] = settled[-1]
        return settled

    def _settle_all(self, now: int, settled: list[Candidate]) -> list[Candidate]:
        settled += [one for keyword in self._open for one in self._settle(keyword, now)]
        self._open = {keyword: own for keyword, own in self._open.items() if own}
        return sorted(settled, key=lambda one: (one.end, one.keyword))
