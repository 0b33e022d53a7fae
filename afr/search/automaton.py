"""Which strings of words may be said, and at what cost: a weighted finite automaton over word numbers."""

from collections import deque
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

FINAL = 0  # the one state in which a sentence ends; no arc leaves it
Sentence = tuple[int, ...]
_KEYS_A_STATE = 1 << 32


def matches(left: np.ndarray, right: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Return the places in `left` and in `right` of every pair of equal keys."""
    order = np.argsort(right, kind="stable")
    firsts, ends = (np.searchsorted(right[order], left, side) for side in ("left", "right"))
    sizes = ends - firsts
    return np.repeat(np.arange(len(left)), sizes), order[
        np.repeat(ends - sizes.cumsum(), sizes) + np.arange(sizes.sum())
    ]


@dataclass(frozen=True)
class Automaton:
    """Arc i reads `words[i]` from state `sources[i]` to `targets[i]`. `starts` gives the first states, with costs.

    Costs are negative log probabilities. In a grammar, every state leads to FINAL and no sentence is empty.
    """

    sources: np.ndarray
    words: np.ndarray
    targets: np.ndarray
    costs: np.ndarray
    starts: dict[int, float]

    @staticmethod
    def of_arcs(arcs: Sequence[tuple[int, int, int, float]], starts: dict[int, float]) -> "Automaton":
        """Each arc is (source, word, target, cost)."""
        table = np.array(arcs, np.float64)
        sources, words, targets = table[:, :3].T.astype(int)
        return Automaton(sources, words, targets, table[:, 3], starts)

    @staticmethod
    def one_of(count: int) -> "Automaton":
        """Return the automaton of a list, in which each word is free."""
        return Automaton(np.ones(count, int), np.arange(count), np.full(count, FINAL), np.zeros(count), {1: 0.0})

    @staticmethod
    def of_sentences(sentences: Iterable[Sequence[int]]) -> "Automaton":
        """Return the automaton of these sentences, which are free. They share the states of what they begin with."""
        following: dict[tuple[int, int], int] = {}
        arcs = []
        for sentence in sentences:
            state = 1
            for word in sentence[:-1]:
                state = following.setdefault((state, word), len(following) + 2)
            arcs.append((state, sentence[-1], FINAL, 0.0))
        return Automaton.of_arcs([*arcs, *((*step, target, 0.0) for step, target in following.items())], {1: 0.0})

    @property
    def state_count(self) -> int:
        return int(max(self.sources.max(), self.targets.max())) + 1

    def weighed(self, weight: float, word_cost: float) -> "Automaton":
        """Return the automaton with its costs scaled, and a further cost for each word."""
        starts = {state: weight * cost for state, cost in self.starts.items()}
        return replace(self, costs=weight * self.costs + word_cost, starts=starts)

    @cached_property
    def _index(self) -> tuple[np.ndarray, np.ndarray]:
        """The arcs in the order of their sources and words, and a key for each that rises in that order."""
        keys = self.sources * _KEYS_A_STATE + self.words
        order = np.argsort(keys, kind="stable")
        return order, keys[order]

    def _arcs(self, state: int, first_word: int, end_word: int) -> Iterator[tuple[int, int, float]]:
        """Yield the word, target and cost of each arc from a state that reads one of a range of words."""
        order, keys = self._index
        first, end = keys.searchsorted([state * _KEYS_A_STATE + first_word, state * _KEYS_A_STATE + end_word])
        arcs = order[first:end]
        return zip(self.words[arcs].tolist(), self.targets[arcs].tolist(), self.costs[arcs].tolist())

    def states_after(self, sentence: Sequence[int]) -> dict[int, float]:
        """Return the states to which some words lead, each with its least cost."""
        reached = self.starts
        for word in sentence:
            earlier, reached = reached, {}
            for state, cost in earlier.items():
                for _, target, own_cost in self._arcs(state, word, word + 1):
                    reached[target] = min(reached.get(target, np.inf), cost + own_cost)
        return reached

    def completed(self, words: Sequence[int]) -> Sentence:
        """Return one of the shortest sentences that begin with these words."""
        came_by: dict[int, tuple[int, int] | None] = dict.fromkeys(self.states_after(words))
        waiting = deque(came_by)
        while FINAL not in came_by:
            for word, target, _ in self._arcs(state := waiting.popleft(), 0, _KEYS_A_STATE):
                if target not in came_by:
                    came_by[target] = state, word
                    waiting.append(target)
        backwards, step = [], came_by[FINAL]
        while step:
            backwards.append(step[1])
            step = came_by[step[0]]
        return (*words, *reversed(backwards))

    def cost(self, sentence: Sequence[int]) -> float:
        """Return a sentence's cost, which is infinite if it may not be said."""
        return self.states_after(sentence).get(FINAL, np.inf)
