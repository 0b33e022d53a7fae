"""Time-synchronous Viterbi search, which alignment, sub-lexical search, grammars, keywords and streams share.

It runs on either head of a network. A `UnitGraph` has three states a unit, each scored by the frame head. In a graph
with `Exits`, such as a `GrammarGraph`, it is the arcs that are scored, by staying in a unit or entering the next.
"""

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
_BINS = 256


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
    lag_cost: float = 0.0  # a frame, for a path that is behind the corridor


class Exits(NamedTuple):
    """Ways from the end of a word to a junction, in no time. The junctions are the graph's last states."""

    first_of_state: np.ndarray  # each state's exits run up to the next state's first
    junctions: np.ndarray
    costs: np.ndarray
    first_junction: int
    restarts: bool  # whether a new path leaves state 0 in every frame, with a score of 0, from which the beam counts


class Graph(NamedTuple):
    """Paths begin in state 0. `columns` are those of the scores: one for each state, or with `exits` for each arc."""

    first_arc: np.ndarray  # each state's arcs run up to the next state's first
    targets: np.ndarray
    costs: np.ndarray
    columns: np.ndarray
    exits: Exits | None = None


class Passages(NamedTuple):
    """Each exit that a path reached within the beam, in order of time, whether or not it won its junction."""

    exits: np.ndarray
    starts: np.ndarray  # the frame at which the path had left the junction before
    ends: np.ndarray
    scores: np.ndarray
    tops: np.ndarray  # the score of the best path of all at that time


class Path(NamedTuple):
    """`marks` are the states that a path entered, or in a graph with exits those that it took, and `frames` when."""

    marks: np.ndarray
    frames: np.ndarray
    state: int
    score: float


class Search:
    """The paths through a graph so far. Memory follows the live paths, however many frames there are.

    Any number of searches may share a graph. In a graph with exits, the beam narrows whenever it would keep more than
    `most_paths`.
    """

    def __init__(
        self,
        graph: Graph,
        beam: float = np.inf,
        shortcuts: Shortcuts | None = None,
        *,
        most_paths: int | None = None,
    ) -> None:
        self._graph, self._beam, self._shortcuts = graph, float(beam), shortcuts
        count = len(graph.first_arc) - 1
        self._most_paths = most_paths or count
        size = count + 1 + (len(shortcuts.state_of_junction) if shortcuts else 0)
        self._tokens = _Tokens(np.zeros(size, np.int32), np.zeros(size), np.zeros(size, np.int32))
        self._next = _Tokens(np.empty(count, np.int32), np.full(count, -np.inf), np.empty(count, np.int32))
        self._alive = 1
        self._records, self._recorded = np.zeros((_FIRST_RECORDS, 3), np.int32), 1
        self.frames = 0

    def advance(self, scores: np.ndarray) -> Passages:
        """Go on by the (frames, columns) scores of any number of frames."""
        passages = [np.empty((0, len(Passages._fields)))]
        for first in range(0, len(scores), _FRAMES_AT_A_TIME):  # The scores of a long recording may be float16.
            block = np.ascontiguousarray(scores[first : first + _FRAMES_AT_A_TIME], np.float32)
            paths = self._tokens, self._alive, self._next, self._records, self._recorded
            self._records, self._alive, self._recorded, passed = _advance(
                block, self.frames, *self._graph, self._beam, self._most_paths, self._shortcuts, *paths
            )
            self.frames += len(block)
            passages.append(passed)
        exits, starts, ends, totals, tops = np.concatenate(passages).T
        return Passages(exits.astype(int), starts.astype(int), ends.astype(int), totals, tops)

    def scores_in(self, states: np.ndarray) -> np.ndarray:
        """Return the score of the path that is now in each of these states, or -inf."""
        scores = self._next.scores.copy()
        scores[self._tokens.states[: self._alive]] = self._tokens.scores[: self._alive]
        return scores[states]

    def best_path(self, preferred: np.ndarray | None = None) -> Path:
        """Return the best path so far that is in a `preferred` state, or if there is none, the best of all."""
        states, scores = self._tokens.states[: self._alive], self._tokens.scores[: self._alive]
        best = int(np.argmax(scores if preferred is None else scores + 1e9 * preferred[states]))
        marks, frames, _ = self._records[_trace_back(self._records, self._tokens.records[best])].T
        return Path(marks, frames, int(states[best]), float(scores[best]))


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
        first_arc = np.searchsorted(sources[order], np.arange(len(self.columns) + 1))
        self.graph = Graph(first_arc, targets[order], costs[order], self.columns)
        self._final = np.zeros(len(self.columns), np.bool_)
        self._final[last_state(np.asarray(finals))] = True

    def best_states(
        self, scores: np.ndarray, beam: float = np.inf, shortcuts: Shortcuts | None = None
    ) -> tuple[np.ndarray, bool]:
        """Return each frame's state for (frames, columns) scores, and whether the path reaches a final node."""
        search = Search(self.graph, beam, shortcuts)
        search.advance(scores)
        path = search.best_path(self._final)
        return np.repeat(path.marks, np.diff(path.frames, append=len(scores))), bool(self._final[path.state])


def thirds(lengths: np.ndarray) -> np.ndarray:
    """Return, for each frame of segments of these lengths, the third of its segment that it lies in."""
    inside = np.arange(lengths.sum()) - np.repeat(np.cumsum(lengths) - lengths, lengths) + 0.5
    return (STATES * inside / np.repeat(lengths, lengths)).astype(int)


def segments(states: np.ndarray) -> list[Segment]:
    nodes, positions = np.divmod(states - 1, STATES)
    edges = [0, *(np.flatnonzero((np.diff(nodes) != 0) | (np.diff(positions) < 0)) + 1).tolist(), len(states)]
    return [Segment(int(nodes[first]), first, end) for first, end in pairwise(edges)]


class _Tokens(NamedTuple):
    """The paths that are alive. A record is a row (mark, frame, record before it), as in `Path`."""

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
    exits: Exits | None,
    beam: float,
    most_paths: int,
    shortcuts: Shortcuts | None,
    tokens: _Tokens,
    alive: int,
    space: _Tokens,
    records: np.ndarray,
    recorded: int,
) -> tuple[np.ndarray, int, int, np.ndarray]:
    """Pass the tokens through some frames. Return the records, the new numbers of tokens and records, and passages.

    `space` is working space by state, whose scores are left as they were found.
    """
    touched, best, origin = space
    state_limit, passages, passed = len(best), np.empty((0, 5)), 0
    if exits is not None and first_frame == 0:
        records, alive, recorded, passages, passed = _take_exits(
            exits, 0, 0.0, beam, tokens, alive, space, records, recorded, passages, passed
        )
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
                if exits is not None:
                    total += heard[columns[arc]]
                if total > best[target] and target < state_limit:
                    if best[target] == -np.inf:
                        touched[reached] = target
                        reached += 1
                    best[target], origin[target] = total, tokens.records[token]
        if shortcuts is not None and shortcuts.lag_cost:
            behind = shortcuts.state_of_junction[shortcuts.corridor[frame, 0]] - STATES
            for state in touched[:reached]:
                best[state] -= shortcuts.lag_cost * (state <= behind)
        top = -np.inf
        for state in touched[:reached]:
            if exits is None:
                best[state] += heard[columns[state]]
            top = max(top, best[state])
        if exits is not None:  # Paths that began at different times are no rivals, so none prunes another.
            top = 0.0 if exits.restarts else top
        alive, width = 0, beam
        if exits is not None and reached > most_paths:
            width = _narrowed_beam(best, touched[:reached], top, beam, most_paths)
        for state in touched[:reached]:
            if best[state] >= top - width:
                tokens.states[alive], tokens.scores[alive], tokens.records[alive] = state, best[state], origin[state]
                alive += 1
            best[state] = -np.inf
        if exits is not None:
            records, alive, recorded, passages, passed = _take_exits(
                exits, frame + 1, top, width, tokens, alive, space, records, recorded, passages, passed
            )
            continue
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
    return records, alive, recorded, passages[:passed]


@kernel(nogil=True)
def _narrowed_beam(scores: np.ndarray, states: np.ndarray, top: float, beam: float, most_paths: int) -> float:
    """Return a beam that keeps about `most_paths` of the states, by a histogram of their scores."""
    widest = 1.0
    for state in states:
        widest = max(widest, min(top - scores[state], beam))
    counts, kept = np.zeros(_BINS + 1, np.int32), 0
    for state in states:
        counts[int(min((top - scores[state]) / widest, 1.0) * _BINS)] += 1
    for place in range(_BINS):
        kept += counts[place]
        if kept > most_paths:
            return widest * max(place, 1) / _BINS
    return beam


@kernel(nogil=True)
def _take_exits(
    exits: Exits,
    frame: int,
    top: float,
    beam: float,
    tokens: _Tokens,
    alive: int,
    space: _Tokens,
    records: np.ndarray,
    recorded: int,
    passages: np.ndarray,
    passed: int,
) -> tuple[np.ndarray, int, int, np.ndarray, int]:
    """Add a token, with a record, at each junction that is reached within the beam, and note every passage."""
    taken, best, origin = space
    if exits.restarts and frame:
        tokens.states[alive], tokens.scores[alive], tokens.records[alive] = 0, 0.0, 0
        alive += 1
    inside = alive
    for token in range(inside):
        state, record = tokens.states[token], tokens.records[token]
        restarted = exits.restarts and state == 0
        for way in range(exits.first_of_state[state], exits.first_of_state[state + 1]):
            junction, score = exits.junctions[way], tokens.scores[token] - exits.costs[way]
            if score < top - beam and not restarted:
                continue
            if score > best[junction]:
                if best[junction] == -np.inf:
                    tokens.states[alive] = junction
                    alive += 1
                taken[junction], best[junction], origin[junction] = way, score, record
            if passed == len(passages):
                passages = _with_room(passages, passed + 256)
            passages[passed, 0], passages[passed, 1], passages[passed, 2] = way, records[record, 1], frame
            passages[passed, 3], passages[passed, 4] = score, top
            passed += not restarted
    for token in range(inside, alive):
        junction = tokens.states[token]
        tokens.scores[token], tokens.records[token], best[junction] = best[junction], origin[junction], -np.inf
    if recorded + alive - inside > len(records):
        records, recorded = _forget_dead_ends(records, recorded, tokens.records[:alive])
    for token in range(inside, alive):
        records[recorded, 0], records[recorded, 1] = taken[tokens.states[token]], frame
        records[recorded, 2], tokens.records[token] = tokens.records[token], recorded
        recorded += 1
    return records, alive, recorded, passages, passed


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
        records = _with_room(records, 3 * (kept + len(latest)))
    return records, kept


@kernel(nogil=True)
def _with_room(table: np.ndarray, more: int) -> np.ndarray:
    """Return the table with further rows. numba takes seconds to compile np.concatenate."""
    larger = np.empty((len(table) + more, table.shape[1]), table.dtype)
    for row in range(len(table)):
        for column in range(table.shape[1]):
            larger[row, column] = table[row, column]
    return larger


@kernel(nogil=True)
def _trace_back(records: np.ndarray, last: int) -> np.ndarray:
    """Return the records of a path, from its first."""
    count, record = 0, last
    while record:
        count, record = count + 1, records[record, 2]
    chain = np.empty(count, np.int32)
    for place in range(count - 1, -1, -1):
        chain[place], last = last, records[last, 2]
    return chain
