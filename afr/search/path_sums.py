"""The forward algorithm on a graph of words: the summed odds of all its paths, where `graph.py` finds the best."""

from typing import NamedTuple

import numpy as np

from afr.compiled import kernel
from afr.search.graph import Graph


class Sums(NamedTuple):
    """`arriving` is (steps + 1, junctions): the paths that end a word there. `total` has all that last to the end."""

    arriving: np.ndarray
    total: float


class PathSums:
    """For a few seconds of a graph that has exits. Odds are not logarithms, so they must be scaled to about 1."""

    def __init__(self, graph: Graph) -> None:
        assert graph.exits
        exits = graph.exits
        self._arcs = graph.first_arc, graph.targets, np.exp(-graph.costs.astype(float)), graph.columns
        self._exits, self._exit_odds = (exits.first_of_state, exits.junctions), np.exp(-exits.costs.astype(float))
        self.junctions = len(graph.first_arc) - 1 - exits.first_junction

    def over(
        self, odds: np.ndarray, entering: np.ndarray, beam: float = np.inf, closed: np.ndarray | None = None
    ) -> Sums:
        """`odds` is (steps, columns). `entering` is shaped like `arriving`. No path takes a `closed` exit."""
        exit_odds = self._exit_odds.copy()
        if closed is not None:
            exit_odds[closed] = 0
        arriving = np.zeros_like(entering)
        total = _forward(odds, entering, *self._arcs, *self._exits, exit_odds, np.exp(-beam), arriving)
        return Sums(arriving, total)


@kernel(nogil=True)
def _forward(
    odds: np.ndarray,
    entering: np.ndarray,
    first_arc: np.ndarray,
    targets: np.ndarray,
    arc_odds: np.ndarray,
    columns: np.ndarray,
    first_exit: np.ndarray,
    junctions: np.ndarray,
    exit_odds: np.ndarray,
    least_share: float,
    arriving: np.ndarray,
) -> float:
    count = len(first_arc) - 1
    first_junction = count - entering.shape[1]
    states, sums, alive = np.empty(count, np.int32), np.empty(count), 0
    touched, following, total = np.empty(count, np.int32), np.zeros(count), 0.0
    for step in range(len(odds)):
        for junction in range(entering.shape[1]):
            states[alive], sums[alive] = first_junction + junction, entering[step, junction] + arriving[step, junction]
            alive += 1
        reached, top = 0, 0.0
        for token in range(alive):
            for arc in range(first_arc[states[token]], first_arc[states[token] + 1]):
                more = sums[token] * arc_odds[arc] * odds[step, columns[arc]]
                if more > top * least_share:
                    if following[targets[arc]] == 0:
                        touched[reached] = targets[arc]
                        reached += 1
                    following[targets[arc]] += more
                    top = max(top, more)
        alive, total = 0, 0.0
        for state in touched[:reached]:
            own, following[state] = following[state], 0
            if own > top * least_share:
                states[alive], sums[alive] = state, own
                alive, total = alive + 1, total + own
                for way in range(first_exit[state], first_exit[state + 1]):
                    arriving[step + 1, junctions[way] - first_junction] += own * exit_odds[way]
    return total
