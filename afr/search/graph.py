"""Viterbi search through a graph of units, each of three states. Alignment and sub-lexical search both use it."""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import pairwise

import numba
import numpy as np

STATES = 3
START = -1
_SKIP_COST = 1.5  # of leaving out the middle state, which lets a unit last only two frames
_WINDOW, _KEPT = 4500, 3000  # frames searched at a time, and how many of them are then settled


@dataclass(frozen=True)
class Segment:
    """The frames from `first` up to `end` spent in one node."""

    node: int
    first: int
    end: int


class UnitGraph:
    """State s of a node with unit u is scored by column STATES x u + s."""

    def __init__(
        self, units: Sequence[int], edges: Sequence[tuple[int, int, float]] | np.ndarray, finals: Sequence[int]
    ) -> None:
        """`edges` are (from, to, cost), where `from` may be START."""
        first = 1 + STATES * np.arange(len(units))  # state 0 is the start
        links = np.asarray(edges, np.float64)
        moves = [(0, 0, 0), (1, 1, 0), (2, 2, 0), (0, 1, 0), (1, 2, 0), (0, 2, _SKIP_COST)]
        sources = np.concatenate([*(first + a for a, _, _ in moves), STATES * (links[:, 0] + 1)]).astype(np.int32)
        targets = np.concatenate([*(first + b for _, b, _ in moves), STATES * links[:, 1] + 1]).astype(np.int32)
        costs = np.concatenate([*(np.full(len(units), cost) for _, _, cost in moves), links[:, 2]]).astype(np.float32)
        order = np.argsort(sources, kind="stable")
        self.columns = np.append(0, STATES * np.repeat(units, STATES) + np.tile(np.arange(STATES), len(units)))
        self._arcs = np.searchsorted(sources[order], np.arange(len(self.columns) + 1)), targets[order], costs[order]
        self._final = np.zeros(len(self.columns), np.bool_)
        self._final[STATES * (np.asarray(finals) + 1)] = True

    def best_states(self, scores: np.ndarray, beam: float = np.inf) -> tuple[np.ndarray, bool]:
        """Return each frame's state for (frames, columns) scores, and whether the path reaches a final node.

        A long recording is settled window by window, so memory does not grow with it.
        """
        path, state = np.empty(len(scores), np.int32), 0
        for first in range(0, len(scores), _KEPT):
            last = first + _WINDOW >= len(scores)
            window = np.ascontiguousarray(scores[first : first + _WINDOW], np.float32)
            _viterbi(window, *self._arcs, self.columns, self._final & last, state, beam, path[first : first + _WINDOW])
            if last:
                break
            state = int(path[first + _KEPT - 1])
        return path, bool(self._final[path[-1]])


def thirds(lengths: np.ndarray) -> np.ndarray:
    """Return, for each frame of segments of these lengths, the third of its segment that it lies in."""
    inside = np.arange(lengths.sum()) - np.repeat(np.cumsum(lengths) - lengths, lengths) + 0.5
    return (STATES * inside / np.repeat(lengths, lengths)).astype(int)


def segments(states: np.ndarray) -> list[Segment]:
    nodes, positions = np.divmod(states - 1, STATES)
    edges = [0, *(np.flatnonzero((np.diff(nodes) != 0) | (np.diff(positions) < 0)) + 1).tolist(), len(states)]
    return [Segment(int(nodes[first]), first, end) for first, end in pairwise(edges)]


@numba.njit(cache=True, nogil=True)
def _viterbi(
    scores: np.ndarray,
    first_arc: np.ndarray,
    targets: np.ndarray,
    costs: np.ndarray,
    columns: np.ndarray,
    final: np.ndarray,
    start: int,
    beam: float,
    path: np.ndarray,
) -> None:
    """Pass tokens frame by frame. A token is a state and the token that it came from."""
    count = len(columns)
    best, origin = np.full(count, -np.inf), np.empty(count, np.int32)
    touched, alive = np.empty(count, np.int32), np.zeros(count)
    tokens = np.empty((1 << 16, 2), np.int32)
    tokens[0] = start, -1
    begin, end = 0, 1
    for frame in scores:
        reached = 0
        for token in range(begin, end):
            state = tokens[token, 0]
            for arc in range(first_arc[state], first_arc[state + 1]):
                target, total = targets[arc], alive[token - begin] - costs[arc]
                if total > best[target]:
                    if best[target] == -np.inf:
                        touched[reached] = target
                        reached += 1
                    best[target], origin[target] = total, token
        top = -np.inf
        for state in touched[:reached]:
            best[state] += frame[columns[state]]
            top = max(top, best[state])
        if end + reached > len(tokens):
            tokens = np.concatenate((tokens, np.empty((len(tokens) + reached, 2), np.int32)))
        begin = end
        for state in touched[:reached]:
            if best[state] >= top - beam:
                tokens[end, 0], tokens[end, 1], alive[end - begin] = state, origin[state], best[state]
                end += 1
            best[state] = -np.inf
    token = begin + int(np.argmax(alive[: end - begin] + 1e9 * final[tokens[begin:end, 0]]))
    for index in range(len(scores) - 1, -1, -1):
        path[index], token = tokens[token]
