"""N-best lists: the best distinct sentences in the lattice that a search's passages form, and their exact scores."""

from collections.abc import Sequence
from heapq import heappop, heappush
from typing import NamedTuple

import numpy as np

from afr.phonology.rules import Spellings
from afr.search.automaton import FINAL, Automaton, Sentence
from afr.search.grammar_graph import PAUSE, GrammarGraph
from afr.search.graph import Passages, Search
from afr.search.scorer import ViewCombination

_RESCORING_BEAMS = (80.0, 300.0, np.inf)  # The next is tried if one loses a sentence.


def best_sentences(graph: GrammarGraph, passages: Passages, steps: int, count: int) -> dict[Sentence, float]:
    """Return up to `count` sentences that fill all the steps, best first, with their scores.

    The best is exact. Another may score too low, since each end of a word remembers only the word's best start.
    """
    words, width = graph.words[passages.exits], graph.targets.max() + 1
    usable = np.flatnonzero((passages.ends < steps) | (words == PAUSE))  # A sentence ends by crossing into silence.
    nodes = passages.ends[usable] * width + graph.targets[passages.exits[usable]]
    by_node = np.lexsort((-passages.scores[usable], nodes))
    order, nodes = usable[by_node], nodes[by_node]
    scores, last = passages.scores[order], int(np.searchsorted(nodes, steps * width + FINAL))
    if last == len(nodes) or nodes[last] != steps * width + FINAL:
        return {}
    # Go back from the end. A path's loss grows only where it takes a worse passage into a node than the best.
    found: dict[Sentence, float] = {}
    visited: set[tuple[int, Sentence]] = set()
    waiting: list[tuple[float, int, Sentence]] = [(0.0, last, ())]
    while waiting and len(found) < count:
        loss, place, following = heappop(waiting)
        if place + 1 < len(nodes) and nodes[place + 1] == nodes[place]:
            heappush(waiting, (loss + scores[place] - scores[place + 1], place + 1, following))
        passage = order[place]
        word, source = int(words[passage]), graph.sources[passages.exits[passage]]
        sentence = following if word == PAUSE else (word, *following)
        if source < 0:
            found.setdefault(sentence, float(scores[last] - loss))
        elif (node := passages.starts[passage] * width + source, sentence) not in visited:
            visited.add((node, sentence))
            heappush(waiting, (loss, int(nodes.searchsorted(node)), sentence))
    return found


class Stretches(NamedTuple):
    """A path's words and pauses in order, each with the step at which it ends and the path's score by then."""

    words: np.ndarray
    ends: np.ndarray
    scores: np.ndarray


class Rescoring:
    """The best path of each of a few sentences through (steps, columns) scores. One that is too long scores -inf."""

    def __init__(
        self,
        sentences: Sequence[Sentence],
        spellings: Spellings,
        combination: ViewCombination,
        rule_cost: float,
        scores: np.ndarray,
    ) -> None:
        state_after: dict[tuple[int, int], int] = {}
        last_states = []
        for sentence in sentences:
            state = 1
            for word in sentence:
                state = state_after.setdefault((state, word), len(state_after) + 2)
            last_states.append(state)
        automaton = Automaton.of_arcs([(*step, target, 0.0) for step, target in state_after.items()], {1: 0.0})
        self._graph = GrammarGraph(automaton, spellings, combination, rule_cost)
        self._last_pauses = self._graph.pauses[last_states]
        for beam in _RESCORING_BEAMS:
            self._search = Search(self._graph.graph, beam)
            self._passages = self._search.advance(scores)
            self.scores = self._search.scores_in(self._last_pauses)
            if self.scores.min() > -np.inf:
                break

    def stretches(self, place: int) -> Stretches:
        """Return the path of the sentence in this place."""
        path = self._search.best_path(np.arange(len(self._graph.is_final)) == self._last_pauses[place])
        exits, _, ends, scores, _ = self._passages
        firsts, lasts = (np.searchsorted(ends, path.frames, side) for side in ("left", "right"))
        totals = [scores[a:b][exits[a:b] == mark][0] for mark, a, b in zip(path.marks, firsts, lasts)]
        return Stretches(
            np.append(self._graph.words[path.marks], PAUSE),
            np.append(path.frames, self._search.frames),
            np.append(totals, path.score),
        )
