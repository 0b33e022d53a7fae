"""The sequence loss: the paths that spell a transcript, at any times, against all strings of units."""

from collections.abc import Iterable, Sequence
from itertools import pairwise
from typing import NamedTuple

import numpy as np

from afr.compiled import kernel
from afr.phonology.rules import Variant
from afr.phonology.views import View

Spelling = Sequence[Sequence[Variant]]  # the variants of each word in a row
_SILENCE = 0
_RULE_ODDS = np.exp(-1)
_LEAST_LOG_ODDS = -30  # keeps every path within reach of float64
_PRIOR_COUNT = 10  # pairs that the unigram is worth


class Paths(NamedTuple):
    """Arcs that each take one step, scored by a class. Paths lead from state 0 to `final`."""

    sources: np.ndarray
    targets: np.ndarray
    classes: np.ndarray
    odds: np.ndarray
    final: int


def bigram(transcripts: Iterable[Spelling], units: int, flat_share: float) -> np.ndarray:
    """Return the probability of each unit after each other in some transcripts, mixed with equal probabilities."""
    counts = np.zeros((units, units))
    for words in transcripts:
        for pair in pairwise([_SILENCE, *(unit for variants in words for unit in variants[0].units), _SILENCE]):
            counts[pair] += 1
    unigram = (counts.sum(axis=0) + 1 / units) / (counts.sum() + 1)
    own = (counts + _PRIOR_COUNT * unigram) / (counts.sum(axis=1, keepdims=True) + _PRIOR_COUNT)
    return (1 - flat_share) * own + flat_share / units


class SequenceLoss:
    """The `bigram` explains what the transcripts favour, so a network gains little by favouring the same sounds."""

    def __init__(self, view: View, bigram: np.ndarray) -> None:
        self._view, self._bigram = view, bigram
        pairs = [(source, target, 1.0) for source, target in np.ndindex(bigram.shape) if source or target]
        self._any_string = self._paths(range(len(bigram)), pairs, _SILENCE)

    def __call__(self, logits: np.ndarray, words: Spelling) -> tuple[float, np.ndarray]:
        """Return the loss for (steps, classes) logits, and its gradient. It is infinite if the words cannot fit."""
        right, right_shares = self.shares(logits, words)
        if right == -np.inf:
            return np.inf, np.zeros_like(logits)
        every, all_shares = self.shares(logits, None)
        return every - right, (all_shares - right_shares).astype(np.float32)

    def shares(self, logits: np.ndarray, words: Spelling | None) -> tuple[float, np.ndarray]:
        """Return the log total of the paths that spell some words, or else of all, and each class's share of it."""
        scores = logits.astype(np.float64) - self._view.log_priors
        odds = np.exp(np.maximum(scores - scores.max(axis=1, keepdims=True), _LEAST_LOG_ODDS))
        paths, shares = self._any_string if words is None else self._spelling(words), np.zeros(odds.shape)
        return _forward_backward(odds, *paths, shares), shares

    def _spelling(self, words: Spelling) -> Paths:
        """A pause may follow each word, and must follow the last."""
        units, crossings, ends = [_SILENCE], [], [0]
        for variants in words:
            word_ends = []
            for variant in variants:
                states = range(len(units), len(units) + len(variant.units))
                units += variant.units
                crossings += [(end, states[0], _RULE_ODDS**variant.changes) for end in ends]
                crossings += [(source, target, 1.0) for source, target in pairwise(states)]
                word_ends.append(states[-1])
            crossings += [(end, len(units), 1.0) for end in word_ends]
            ends = [*word_ends, len(units)]
            units.append(_SILENCE)
        return self._paths(units, crossings, len(units) - 1)

    def _paths(self, units: Sequence[int], crossings: Sequence[tuple[int, int, float]], final: int) -> Paths:
        """Each state is a unit, in which a path may stay."""
        sources, targets, odds = map(np.array, zip(*crossings))
        states, unit_of, classes = np.arange(len(units)), np.array(units), self._view.classes
        left, right = unit_of[sources], unit_of[targets]
        return Paths(
            np.append(states, sources).astype(np.uint32),
            np.append(states, targets).astype(np.uint32),
            np.append(classes[-1, unit_of], classes[left, right]).astype(np.uint32),
            np.append(np.ones(len(states)), odds * self._bigram[left, right]),
            final,
        )


@kernel(nogil=True)
def _forward_backward(
    heard: np.ndarray,
    sources: np.ndarray,
    targets: np.ndarray,
    classes: np.ndarray,
    odds: np.ndarray,
    final: int,
    shares: np.ndarray,
) -> float:
    """Return the log total of all paths through (steps, classes) odds, and add each class's share of it to `shares`."""
    steps, states = len(heard), 0
    for state in sources:
        states = max(states, int(state) + 1)
    forward, scales, log_total = np.zeros((steps + 1, states)), np.zeros(steps), 0.0
    forward[0, 0] = 1
    for step in range(steps):
        before, after, now = forward[step], forward[step + 1], heard[step]
        for arc in range(len(sources)):
            after[targets[arc]] += before[sources[arc]] * odds[arc] * now[classes[arc]]
        for state in range(states):
            scales[step] += after[state]
        for state in range(states):
            after[state] /= scales[step]
        log_total += np.log(scales[step])
    if forward[steps, final] < 1e-200:
        return -np.inf
    backward = np.zeros((steps + 1, states))
    backward[steps, final] = 1 / forward[steps, final]
    for step in range(steps - 1, -1, -1):
        before, now, share, scale = forward[step], heard[step], shares[step], 1 / scales[step]
        earlier, later = backward[step], backward[step + 1]
        for arc in range(len(sources)):
            onward = later[targets[arc]] * odds[arc] * now[classes[arc]] * scale
            earlier[sources[arc]] += onward
            share[classes[arc]] += before[sources[arc]] * onward
    return log_total + np.log(forward[steps, final])
