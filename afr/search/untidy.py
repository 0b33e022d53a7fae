"""The search through a transcript that may hold words that were not said, and may lack some that were."""

from collections.abc import Sequence
from itertools import pairwise
from typing import NamedTuple

import numpy as np

from afr.features.speech import runs_of
from afr.phonology.rules import Phonology, Variant
from afr.search.alignment import GAP, PAUSE_COST, Aligned, WordGraph
from afr.search.anchors import find_anchors
from afr.search.graph import START, STATES, Shortcuts, last_state

_BEAM, _BEAM_IN_A_CORRIDOR, _NEAR_BEAM = 2000.0, 500.0, 110.0
_TIMED_NEAR_BEAM = 250.0  # A path that spent its words too early, on a neighbour's speech, leads for a while.
_UNWRITTEN_COST = 35.0  # of each stretch of speech that the transcript lacks
_NO_PAUSE_COST = 15.0  # at either end of one: this keeps a "the" with its own sentence
_ASIDE_COST = 22.0  # of taking an aside as spoken
_EVENT_COST = 4.0  # of hearing a noise where the transcript has one
_SKIP_COST, _SKIP_COST_A_UNIT = 5.0, 2.0  # of leaving out a word
_PASSAGE_COST = 40.0  # of leaving out any number
_LAG_COST = 3.0  # a frame, of not having passed a token whose time is over
_SHORT_TEXT = 100  # tokens that are searched without anchors
_SLACK_TOKENS, _SLACK_FRAMES = 10, 300  # by which the path may stray from the anchors
_LANDING_REACH = 50  # tokens from an anchor within which a leap may end


class Token(NamedTuple):
    """A word, or a number with the ways to read it: each reading lists its words' places among all the words.

    The tokens of one aside, such as a speaker's name or anything in brackets, share a number above 0. An
    event, such as a laugh, is an aside without a pronunciation. `window` holds the frames that a token may take.
    """

    readings: Sequence[Sequence[int]]
    aside: int = 0
    is_event: bool = False
    window: tuple[int, int] | None = None


def _heard_units(scores: np.ndarray, ignored: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Return the units that lead for two frames or more, and the first frame of each."""
    best = np.concatenate([block.astype(np.float32).argmax(axis=1) for block in np.array_split(scores, 100)]) // STATES
    firsts = runs_of((best[1:] == best[:-1]) & ~np.isin(best[1:], ignored))[:, 0]
    firsts = firsts[np.diff(best[firsts], prepend=-1) != 0]
    return best[firsts], firsts


class UntidyGraph(WordGraph):
    """Junction n lies before token n. There a path may pause, hear unwritten speech, or pass over tokens."""

    def __init__(self, tokens: Sequence[Token], words: Sequence[Sequence[Variant]], phonology: Phonology) -> None:
        super().__init__(len(phonology.units))
        self._tokens, self._variants, self._phonology = tokens, words, phonology
        self._exits: list[list[int]] = []  # the nodes before each junction; the last is its pause
        ends = [START]
        for position, token in enumerate(tokens):
            entries, unwritten = self._junction(ends, PAUSE_COST if position else 0)
            opens_aside = token.aside and (position == 0 or tokens[position - 1].aside != token.aside)
            cost = _EVENT_COST if token.is_event else _ASIDE_COST if opens_aside else 0
            ends = [end for reading in token.readings for end in self._reading(reading, entries, unwritten, cost)]
        entries, unwritten = self._junction(ends, 0)
        self._finish([*entries, unwritten])

    def _junction(self, ends: list[int], pause_cost: float) -> tuple[list[int], int]:
        """Return the nodes from which a word follows freely, and the node of unwritten speech."""
        pause = self._chain([0], GAP, ends, pause_cost)
        unwritten = self._chain([self._noise], GAP, [pause], _UNWRITTEN_COST)
        self._link(ends, unwritten, _UNWRITTEN_COST + _NO_PAUSE_COST * (ends != [START]))
        self._link([unwritten], pause, 0)
        self._exits.append([*ends, pause])
        return self._exits[-1], unwritten

    def _reading(self, words: Sequence[int], entries: list[int], unwritten: int, cost: float) -> list[int]:
        start = len(self._units)
        ends = self._word(self._variants[words[0]], words[0], entries, cost)
        for first in [start, *(end + 1 for end in ends[:-1])]:
            self._link([unwritten], first, cost + _NO_PAUSE_COST)
        for word in words[1:]:
            ends = self._word(self._variants[word], word, [*ends, self._chain([0], GAP, ends, PAUSE_COST)])
        return ends

    def _plain_units(self, token: Token) -> list[int]:
        """Return the token's likeliest units, less closures, which are often too short to be heard."""
        words = [self._variants[word][0].units for word in token.readings[0] if self._variants[word]]
        return [unit for units in words for unit in units if unit not in self._phonology.closures]

    def _anchors(self, scores: np.ndarray, spelled: Sequence[Sequence[int]]) -> tuple[np.ndarray, np.ndarray]:
        """Return frames, and the tokens that are spoken at them."""
        heard, frames = _heard_units(scores, np.array([0, self._noise, *self._phonology.closures]))
        written = np.array([unit for units in spelled for unit in units], np.int64)
        anchors = find_anchors(heard, written)
        return frames[anchors[:, 0]], np.repeat(np.arange(len(spelled)), list(map(len, spelled)))[anchors[:, 1]]

    def _corridor(self, scores: np.ndarray, spelled: Sequence[Sequence[int]]) -> tuple[np.ndarray, np.ndarray]:
        """Return the landings and the corridor. With anchors, the search's cost does not grow with the text."""
        last = len(spelled)
        if last <= _SHORT_TEXT:
            return np.arange(last + 1), np.tile([0, last], (len(scores) + 1, 1))
        frames, tokens = self._anchors(scores, spelled)
        tokens, times = np.concatenate([[0], tokens, [last]]), np.arange(len(scores) + 1)
        lowest = tokens[np.searchsorted(frames, times - _SLACK_FRAMES)] - _SLACK_TOKENS
        highest = tokens[np.searchsorted(frames, times + _SLACK_FRAMES) + 1] + _SLACK_TOKENS
        landings = np.unique((np.unique(tokens)[:, None] + np.arange(-_LANDING_REACH, _LANDING_REACH)).clip(0, last))
        return landings, np.stack([lowest, highest], axis=1).clip(0, last)

    def _windows(self, frames: int) -> np.ndarray | None:
        """Return the corridor that the tokens' windows leave, if they have any and it is narrow."""
        if not (windows := [token.window for token in self._tokens if token.window]):
            return None
        (firsts, ends), times = np.maximum.accumulate(windows).T, np.arange(frames + 1)
        corridor = np.stack([np.searchsorted(ends, times), np.searchsorted(firsts, times, side="right")], axis=1)
        return corridor if np.diff(corridor).max() <= _SHORT_TEXT else None

    def _steps(self, spelled: Sequence[Sequence[int]]) -> tuple[np.ndarray, np.ndarray]:
        """Return where a step from each junction leads, and its cost. A whole aside is one step, and is free."""
        asides = np.array([token.aside for token in self._tokens])
        targets = np.arange(1, len(asides) + 1)
        costs = _SKIP_COST + _SKIP_COST_A_UNIT * np.array(list(map(len, spelled)))
        changes = np.flatnonzero(np.diff(asides, prepend=-1, append=-1))
        for first, end in pairwise(changes):
            if asides[first]:
                targets[first], costs[first] = end, 0
        return targets, costs

    def search(self, scores: np.ndarray) -> tuple[list[Aligned], np.ndarray]:
        """Return the best path, and each frame's misfit on it."""
        at_junction = np.zeros(len(self.graph.columns), np.bool_)
        at_junction[last_state(np.array([node for nodes in self._exits for node in nodes]))] = True
        pauses = last_state(np.array([nodes[-1] for nodes in self._exits]))
        spelled = [self._plain_units(token) for token in self._tokens]
        timed = self._windows(len(scores))
        landings, corridor = self._corridor(scores, spelled) if timed is None else (np.arange(len(pauses)), timed)
        step_targets, step_costs = self._steps(spelled)
        shortcuts = Shortcuts(
            junction_of_state=np.searchsorted(pauses + STATES, np.arange(len(at_junction))),
            at_junction=at_junction,
            state_of_junction=pauses,
            step_targets=step_targets,
            step_costs=step_costs,
            landings=landings,
            next_landing=np.searchsorted(landings, np.arange(len(pauses)), side="right"),
            leap_cost=_PASSAGE_COST,
            corridor=corridor,
            near_beam=_NEAR_BEAM if timed is None else _TIMED_NEAR_BEAM,
            lag_cost=0.0 if timed is None else _LAG_COST,
        )
        beam = _BEAM if len(spelled) <= _SHORT_TEXT else _BEAM_IN_A_CORRIDOR
        states = self.graph.best_states(scores, beam, shortcuts)[0]
        return self.read(states), self.misfits(states, scores)
