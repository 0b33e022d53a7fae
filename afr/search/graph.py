"""Viterbi search through a graph of units, each of three states. Alignment and sub-lexical search both use it."""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import pairwise
from typing import NamedTuple

import numpy as np

from afr.compiled import kernel

STATES = 3
START = -1
_SKIP_COST = 1.5  # of leaving out the middle state, which lets a unit last only two frames
_FIRST_RECORDS = 1 << 16
_FRAMES_AT_A_TIME = 10_000


@dataclass(frozen=True)
class Segment:
    """The frames from `first` up to `end` spent in one node."""

    node: int
    first: int
    end: int


class Shortcuts(NamedTuple):
    """Ways to pass over parts of a left-to-right graph in no time, from one junction between words to a later one.

    A step goes from a junction to its `step_targets`. A leap goes any distance for one cost, but only to a landing.
    No path can go back, so one that is ahead in the graph may only seem better: the `near_beam` counts from the best
    path that is no further ahead.
    """

    junction_of_state: np.ndarray  # the first junction at or after each state
    at_junction: np.ndarray  # whether a path stands at that junction after the state
    state_of_junction: np.ndarray  # the state from which a path goes on
    step_targets: np.ndarray
    step_costs: np.ndarray
    landings: np.ndarray  # junctions, in order
    next_landing: np.ndarray  # for each junction, the index of the first landing beyond it
    leap_cost: float
    corridor: np.ndarray  # (frames + 1, 2): the first junction to leap from, and the last that a path may reach
    near_beam: float


def last_state(nodes: np.ndarray) -> np.ndarray:
    return STATES * (nodes + 1)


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
        self._final[last_state(np.asarray(finals))] = True

    def best_states(
        self, scores: np.ndarray, beam: float = np.inf, shortcuts: Shortcuts | None = None
    ) -> tuple[np.ndarray, bool]:
        """Return each frame's state for (frames, columns) scores, and whether the path reaches a final node."""
        size = len(self.columns) + (len(shortcuts.state_of_junction) if shortcuts else 0)
        tokens = _Tokens(np.zeros(size, np.int32), np.zeros(size), np.zeros(size, np.int32))
        records, alive, recorded = np.zeros((_FIRST_RECORDS, 3), np.int32), 1, 1
        for first in range(0, len(scores), _FRAMES_AT_A_TIME):  # The scores of a long recording may be float16.
            block = np.ascontiguousarray(scores[first : first + _FRAMES_AT_A_TIME], np.float32)
            records, alive, recorded = _advance(
                block, first, *self._arcs, self.columns, beam, shortcuts, tokens, alive, records, recorded
            )
        complete = self._final[tokens.states[:alive]]
        best = int(np.argmax(tokens.scores[:alive] + 1e9 * complete))
        return _trace_back(records, tokens.records[best], len(scores)), bool(complete[best])


def thirds(lengths: np.ndarray) -> np.ndarray:
    """Return, for each frame of segments of these lengths, the third of its segment that it lies in."""
    inside = np.arange(lengths.sum()) - np.repeat(np.cumsum(lengths) - lengths, lengths) + 0.5
    return (STATES * inside / np.repeat(lengths, lengths)).astype(int)


def segments(states: np.ndarray) -> list[Segment]:
    nodes, positions = np.divmod(states - 1, STATES)
    edges = [0, *(np.flatnonzero((np.diff(nodes) != 0) | (np.diff(positions) < 0)) + 1).tolist(), len(states)]
    return [Segment(int(nodes[first]), first, end) for first, end in pairwise(edges)]


class _Tokens(NamedTuple):
    """The paths that are alive. A record is a row (state, frame at which it was entered, record before it)."""

    states: np.ndarray
    scores: np.ndarray
    records: np.ndarray


@kernel(nogil=True)
def _advance(
    scores: np.ndarray,
    first_frame: int,
    first_arc: np.ndarray,
    targets: np.ndarray,
    costs: np.ndarray,
    columns: np.ndarray,
    beam: float,
    shortcuts: Shortcuts | None,
    tokens: _Tokens,
    alive: int,
    records: np.ndarray,
    recorded: int,
) -> tuple[np.ndarray, int, int]:
    """Pass the tokens through some frames, and return the records with the new numbers of tokens and records."""
    count = len(columns)
    best, origin, touched = np.full(count, -np.inf), np.empty(count, np.int32), np.empty(count, np.int32)
    state_limit = count
    if shortcuts is not None:
        places = len(shortcuts.state_of_junction)
        arrivals = _Tokens(np.empty(places, np.int32), np.full(places, -np.inf), np.empty(places, np.int32))
        leaps = _Tokens(np.empty(places, np.int32), np.full(places, -np.inf), np.empty(places, np.int32))
        tops = np.empty(places + 1)
        if first_frame == 0:
            alive = _take_shortcuts(shortcuts, 0, -beam, tokens, alive, arrivals, leaps)
    for frame in range(first_frame, first_frame + len(scores)):
        heard, reached = scores[frame - first_frame], 0
        if shortcuts is not None:
            state_limit = shortcuts.state_of_junction[shortcuts.corridor[frame, 1]] + STATES + 1
        for token in range(alive):
            state = tokens.states[token]
            for arc in range(first_arc[state], first_arc[state + 1]):
                target, total = targets[arc], tokens.scores[token] - costs[arc]
                if total > best[target] and target < state_limit:
                    if best[target] == -np.inf:
                        touched[reached] = target
                        reached += 1
                    best[target], origin[target] = total, tokens.records[token]
        top = -np.inf
        for state in touched[:reached]:
            best[state] += heard[columns[state]]
            top = max(top, best[state])
        alive = 0
        for state in touched[:reached]:
            if best[state] >= top - beam:
                tokens.states[alive], tokens.scores[alive], tokens.records[alive] = state, best[state], origin[state]
                alive += 1
            best[state] = -np.inf
        if shortcuts is not None:
            alive = _prune_from_behind(shortcuts, frame, tokens, alive, tops)
        if recorded + alive > len(records):
            records, recorded = _forget_dead_ends(records, recorded, tokens.records[:alive])
        for token in range(alive):
            if records[tokens.records[token], 0] != tokens.states[token]:
                records[recorded, 0], records[recorded, 1] = tokens.states[token], frame
                records[recorded, 2], tokens.records[token] = tokens.records[token], recorded
                recorded += 1
        if shortcuts is not None:
            alive = _take_shortcuts(shortcuts, frame + 1, top - beam, tokens, alive, arrivals, leaps)
    return records, alive, recorded


@kernel(nogil=True)
def _prune_from_behind(shortcuts: Shortcuts, frame: int, tokens: _Tokens, alive: int, tops: np.ndarray) -> int:
    """Apply the near beam, and return the new number of tokens. `tops` is working space, by landing."""
    lowest, highest = shortcuts.corridor[frame]
    first, last = shortcuts.next_landing[lowest], shortcuts.next_landing[highest]
    tops[first : last + 1] = -np.inf
    for token in range(alive):
        landing = max(shortcuts.next_landing[shortcuts.junction_of_state[tokens.states[token]]], first)
        tops[landing] = max(tops[landing], tokens.scores[token])
    for landing in range(first, last):
        tops[landing + 1] = max(tops[landing + 1], tops[landing])
    kept = 0
    for token in range(alive):
        landing = max(shortcuts.next_landing[shortcuts.junction_of_state[tokens.states[token]]], first)
        if tokens.scores[token] >= tops[landing] - shortcuts.near_beam:
            tokens.states[kept], tokens.scores[kept] = tokens.states[token], tokens.scores[token]
            tokens.records[kept] = tokens.records[token]
            kept += 1
    return kept


@kernel(nogil=True)
def _take_shortcuts(
    shortcuts: Shortcuts, frame: int, floor: float, tokens: _Tokens, alive: int, arrivals: _Tokens, leaps: _Tokens
) -> int:
    """Add a token at each junction that a shortcut reaches above `floor`, and return the new number of tokens.

    `arrivals` and `leaps` are working space, by junction and by landing.
    """
    lowest, highest = shortcuts.corridor[frame]
    first_landing, arrived = shortcuts.next_landing[lowest], 0

    def arrive(junction: int, score: float, record: int) -> bool:
        nonlocal arrived
        if score < floor or score <= arrivals.scores[junction]:
            return False
        if arrivals.scores[junction] == -np.inf:
            arrivals.states[arrived] = junction
            arrived += 1
        arrivals.scores[junction], arrivals.records[junction] = score, record
        return True

    for token in range(alive):
        junction, score = shortcuts.junction_of_state[tokens.states[token]], tokens.scores[token]
        if junction >= highest or not shortcuts.at_junction[tokens.states[token]]:
            continue
        landing = max(shortcuts.next_landing[junction], first_landing)
        if score > leaps.scores[landing] and shortcuts.landings[landing] <= highest:
            leaps.scores[landing], leaps.records[landing] = score, tokens.records[token]
        cost = 0.0
        while junction < highest:
            cost, junction = cost + shortcuts.step_costs[junction], shortcuts.step_targets[junction]
            if (
                junction > highest
                or cost > shortcuts.leap_cost
                or not arrive(junction, score - cost, tokens.records[token])
            ):
                break
    score, record = -np.inf, 0
    for landing in range(first_landing, shortcuts.next_landing[highest]):
        if leaps.scores[landing] > score:
            score, record = leaps.scores[landing], leaps.records[landing]
        leaps.scores[landing] = -np.inf
        arrive(shortcuts.landings[landing], score - shortcuts.leap_cost, record)
    for junction in arrivals.states[:arrived]:
        tokens.states[alive], tokens.scores[alive] = shortcuts.state_of_junction[junction], arrivals.scores[junction]
        tokens.records[alive], arrivals.scores[junction] = arrivals.records[junction], -np.inf
        alive += 1
    return alive


@kernel(nogil=True)
def _forget_dead_ends(records: np.ndarray, recorded: int, latest: np.ndarray) -> tuple[np.ndarray, int]:
    """Keep only the records that lead to the `latest`, which are renumbered, so that memory follows the live paths."""
    number = np.zeros(recorded, np.int32)
    for record in latest:
        while record and not number[record]:
            number[record], record = 1, records[record, 2]
    kept = 1
    for record in range(1, recorded):
        if number[record]:
            records[kept, 0], records[kept, 1] = records[record, 0], records[record, 1]
            records[kept, 2], number[record] = number[records[record, 2]], kept
            kept += 1
    for token in range(len(latest)):
        latest[token] = number[latest[token]]
    if 3 * (kept + len(latest)) > len(records):
        records = np.concatenate((records, np.empty((3 * (kept + len(latest)), 3), np.int32)))
    return records, kept


@kernel(nogil=True)
def _trace_back(records: np.ndarray, record: int, frames: int) -> np.ndarray:
    path = np.empty(frames, np.int32)
    for frame in range(frames - 1, -1, -1):
        path[frame] = records[record, 0]
        if records[record, 1] == frame:
            record = records[record, 2]
    return path
