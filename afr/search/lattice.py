"""N-best lists: the best distinct sentences in the lattice that a search's passages form, and their exact scores."""

from collections.abc import Sequence
from heapq import heappop, heappush

import numpy as np

from afr.phonology.rules import Spellings
from afr.search.automaton import FINAL, Automaton, Sentence
from afr.search.grammar_graph import PAUSE, GrammarGraph, Spoken
from afr.search.graph import Passages, Search
from afr.search.scorer import ViewCombination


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


class Rescoring:
    """The best path of each of a few sentences through (steps, columns) scores. One that the beam lost scores -inf."""

    def __init__(
        self,
        sentences: Sequence[Sentence],
        spellings: Spellings,
        combination: ViewCombination,
        rule_cost: float,
        scores: np.ndarray,
        beam: float = np.inf,
    ) -> None:
        state_of: dict[Sentence, int] = {(): 1}
        for sentence in sentences:
            for length in range(len(sentence)):
                state_of.setdefault(sentence[: length + 1], len(state_of) + 1)
        arcs = [(state_of[words[:-1]], words[-1], state, 0.0) for words, state in state_of.items() if words]
        self._graph = GrammarGraph(Automaton.of_arcs(arcs, {1: 0.0}), spellings, combination, rule_cost)
        self._search = Search(self._graph.graph, beam)
        self._search.advance(scores)
        self._ends = self._graph.pauses[[state_of[sentence] for sentence in sentences]]
        self.scores = self._search.scores_in(self._ends)

    def spoken(self, sentence: int) -> list[Spoken]:
        """Return the words of the sentence in this place, with their steps."""
        return self._graph.spoken(self._search.best_path(np.arange(len(self._graph.is_final)) == self._ends[sentence]))
