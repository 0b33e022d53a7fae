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
_STEPS_AT_A_TIME = 50  # so that the passages of many long sentences, which are not needed, take little memory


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


class Rescoring(NamedTuple):
    """Finds the best paths of given sentences through (steps, columns) `scores`."""

    spellings: Spellings
    combination: ViewCombination
    rule_cost: float
    scores: np.ndarray

    def _graph(self, sentences: Sequence[Sentence]) -> tuple[GrammarGraph, np.ndarray]:
        """Return a tree of the sentences, and its state for the pause after each."""
        state_after: dict[tuple[int, int], int] = {}
        last_states = []
        for sentence in sentences:
            state = 1
            for word in sentence:
                state = state_after.setdefault((state, word), len(state_after) + 2)
            last_states.append(state)
        automaton = Automaton.of_arcs([(*step, target, 0.0) for step, target in state_after.items()], {1: 0.0})
        graph = GrammarGraph(automaton, self.spellings, self.combination, self.rule_cost)
        return graph, graph.pauses[last_states]

    def totals(self, sentences: Sequence[Sentence]) -> np.ndarray:
        """Return each sentence's score, which is -inf if it needs more steps than there are."""
        graph, last_pauses = self._graph(sentences)
        for beam in _RESCORING_BEAMS:
            search = Search(graph.graph, beam)
            for first in range(0, len(self.scores), _STEPS_AT_A_TIME):
                search.advance(self.scores[first : first + _STEPS_AT_A_TIME])
            if (totals := search.scores_in(last_pauses)).min() > -np.inf:
                break
        return totals

    def stretches(self, sentence: Sentence) -> Stretches | None:
        """Return a sentence's path, or None if it needs more steps than there are."""
        graph, [last_pause] = self._graph([sentence])
        search = Search(graph.graph)
        exits, _, ends, scores, _ = search.advance(self.scores)
        path = search.best_path(np.arange(len(graph.is_final)) == last_pause)
        if path.state != last_pause:
            return None
        firsts, lasts = (np.searchsorted(ends, path.frames, side) for side in ("left", "right"))
        totals = [scores[a:b][exits[a:b] == mark][0] for mark, a, b in zip(path.marks, firsts, lasts)]
        words = np.append(graph.words[path.marks], PAUSE)
        return Stretches(words, np.append(path.frames, len(self.scores)), np.append(totals, path.score))
