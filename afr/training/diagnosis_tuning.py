"""Fits the diagnosis of phones on trials: dev recordings with their own pronunciations, and with a phone changed."""

from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from itertools import pairwise
from typing import NamedTuple

import numpy as np
from scipy.optimize import minimize
from scipy.special import logsumexp, softmax
from sklearn.linear_model import LogisticRegression

from afr.acoustic.network import PADDING_STEPS
from afr.decoding.diagnosis import Calibration, best_rivals
from afr.decoding.rivals import ADDED_AFTER, ADDED_BEFORE, NO_PHONE, Findings, Opinion, Rivals, phones_beside
from afr.errors import InputError
from afr.phonology.variation import EDGE, Phone, Phones
from afr.records import Pronunciations, phones_in
from afr.search.alignment import TranscriptGraph, by_phone
from afr.search.transcripts import frame_scores

RIGHT, UNNAMED = -10, -11  # said as written, and as a phone that is no candidate
_PHONES_A_CHANGE = 12  # in a sentence
_MISSING_SHARE, _ADDED_SHARE = 0.08, 0.05  # of changes: the text gains a phone that is not said, or loses one that is
_NEAR_SHARE = 0.5  # of the other changes, which favour a phone like the one that is said
_OTHER_KIND = 0.03  # the odds of a vowel for a consonant, or the reverse
_ENOUGH_PAIRS = 10  # of two phones in the language's words, for a changed word to have them freely
_MOST_FLAGGED = 0.09  # of the right words by many voices
_BEAM, _PRIOR_SCALE = 300.0, 0.5


class Example(NamedTuple):
    """What networks made of a recording, its words, and the counts of the phones of its language."""

    opinions: Sequence[Opinion]
    words: list[str]
    pronunciations: list[Pronunciations]
    language: Counter[str]


class Trial(NamedTuple):
    """`said` has the candidate that was said for each phone, or else RIGHT or UNNAMED."""

    findings: Findings
    said: np.ndarray


class _Change(NamedTuple):
    """A word's new `labels`, of which one is wrong. What is `said` there is a phone, or one of the last candidates."""

    labels: tuple[str, ...]
    position: int
    said: Phone | int


def phone_pairs(pronunciations: Iterable[Sequence[str]]) -> dict[str, int]:
    strings = ([EDGE, *(phone.rstrip("012") for phone in one), EDGE] for one in pronunciations)
    return dict(sorted(Counter(" ".join(pair) for string in strings for pair in pairwise(string)).items()))


def _aligned(example: Example, pairs: dict[str, int]) -> Rivals | None:
    """Align all the words, unless the recording is too short for them."""
    network, hidden = example.opinions[0]
    network = network.for_phones(phones_in(example.pronunciations))
    posteriors = network.frame_log_posteriors([hidden], 2 * (len(hidden) - 2 * PADDING_STEPS))
    variants = [network.phonology.variants(tuple(own)) for own in example.pronunciations]
    transcript = TranscriptGraph(variants, len(network.phonology.units))
    scores = frame_scores(posteriors, network.frame_log_priors, _PRIOR_SCALE)
    states, is_complete = transcript.graph.best_states(scores, _BEAM)
    if not is_complete:
        return None
    aligned = by_phone(transcript.read(states), example.pronunciations, network.phonology)
    return Rivals(network, aligned, example.words, example.pronunciations, pairs)


class _Changer:
    """Draws changes to the words of a language, which mostly give words that it could have."""

    def __init__(self, example: Example, pairs: dict[str, int], random: np.random.Generator) -> None:
        self._labels, self._pairs, self._random = list(example.language), pairs, random
        self._phones, _ = phones_beside(
            example.opinions[0].network, {*self._labels, *phones_in(example.pronunciations)}
        )
        self._numbers = [self._phones.number_of[label] for label in self._labels]
        self._is_vowel = np.array([self._phones.phones[number].is_vowel for number in self._numbers])
        self._odds = np.sqrt(list(example.language.values()))

    def _with_label(self, before: tuple[str, ...], after: tuple[str, ...], odds: np.ndarray) -> tuple[str, ...]:
        left, right = (side.rstrip("012") for side in ((EDGE, *before)[-1], (*after, EDGE)[0]))
        counts = [
            min(self._pairs.get(f"{left} {plain}", 0), self._pairs.get(f"{plain} {right}", 0), _ENOUGH_PAIRS)
            for plain in (label.rstrip("012") for label in self._labels)
        ]
        odds = odds * self._odds * (np.array(counts) + 0.01) + 1e-9
        return *before, self._labels[self._random.choice(len(odds), p=odds / odds.sum())], *after

    def change(self, labels: tuple[str, ...], may_shorten: bool) -> _Change:
        kind, at = self._random.random(), int(self._random.integers(len(labels)))
        if kind < _MISSING_SHARE:
            at = int(self._random.integers(len(labels) + 1))
            return _Change(self._with_label(labels[:at], labels[at:], ~self._is_vowel), at, NO_PHONE)
        if kind < _MISSING_SHARE + _ADDED_SHARE and may_shorten and len(labels) > 2:
            is_last = at == len(labels) - 1
            return _Change(labels[:at] + labels[at + 1 :], at - is_last, ADDED_AFTER if is_last else ADDED_BEFORE)
        said = self._phones.phones[number := self._phones.number_of[labels[at]]]
        odds = np.not_equal(self._numbers, number) * np.where(self._is_vowel == said.is_vowel, 1, _OTHER_KIND)
        if self._random.random() < _NEAR_SHARE:
            odds *= np.exp(-self._phones.distances(number)[self._numbers])
        return _Change(self._with_label(labels[:at], labels[at + 1 :], odds), at, said)


def _candidate(said: Phone | int, phones: Phones) -> int:
    if isinstance(said, int):
        return phones.nothing + said - NO_PHONE
    same = (n for n, other in enumerate(phones.phones) if (other.sound, other.values) == (said.sound, said.values))
    return next(same, UNNAMED)


def _measured(rivals: Rivals, said: np.ndarray, opinions: Sequence[Opinion]) -> Iterator[Trial]:
    """A change to an accepted variant is no error."""
    for findings in rivals.findings(opinions):
        own, said = np.split(said, [len(findings.is_rival)])
        is_accepted = (own >= 0) & ~findings.is_rival[np.arange(len(own)), own.clip(0)]
        yield Trial(findings, np.where(is_accepted, RIGHT, own))


def trials_of(example: Example, pairs: dict[str, int], random: np.random.Generator) -> Iterator[Trial]:
    """Yield a recording with its own text, and with a changed one."""
    if not (right := _aligned(example, pairs)):
        return
    yield from _measured(right, np.full(len(right.places), RIGHT), example.opinions)
    changer = _Changer(example, pairs, random)
    chosen = random.permutation(len(right.words))[: -(-len(right.places) // _PHONES_A_CHANGE)]
    changes = {word: changer.change(right.words[word].labels, len(right.words) == 1) for word in chosen}
    changed = [[changes[word].labels] if word in changes else own for word, own in enumerate(example.pronunciations)]
    wrong = _aligned(example._replace(pronunciations=changed), pairs)
    if wrong and all(wrong.words[word].labels == change.labels for word, change in changes.items()):
        said, starts = np.full(len(wrong.places), RIGHT), np.cumsum([0, *(len(word.labels) for word in wrong.words)])
        for word, change in changes.items():
            said[starts[word] + change.position] = _candidate(change.said, wrong.phones)
        yield from _measured(wrong, said, example.opinions)


def _fit_which(trials: Sequence[Trial]) -> dict[str, float]:
    changed = [(trial, at) for trial in trials for at in np.flatnonzero(trial.said >= 0)]
    if not changed:
        raise InputError("no recording could be aligned with a changed text; give more, each with its words")
    names, widest = list(trials[0].findings.of_rivals), max(trial.findings.is_rival.shape[1] for trial in trials)
    measures, barred = np.zeros((len(changed), widest, len(names))), np.full((len(changed), widest), -np.inf)
    for row, (trial, at) in enumerate(changed):
        is_rival = trial.findings.is_rival[at]
        measures[row, : len(is_rival)] = np.transpose([trial.findings.of_rivals[name][at] for name in names])
        barred[row, np.flatnonzero(is_rival)] = 0
    of_said = measures[np.arange(len(changed)), [trial.said[at] for trial, at in changed]].sum(axis=0)

    def loss(weights: np.ndarray) -> tuple[float, np.ndarray]:
        scores = measures @ weights + barred
        slopes = np.tensordot(softmax(scores, axis=1), measures) - of_said + weights
        return logsumexp(scores, axis=1).sum() - of_said @ weights + weights @ weights / 2, slopes

    return dict(zip(names, minimize(loss, np.zeros(len(names)), jac=True, method="L-BFGS-B").x.round(4).tolist()))


def fit_calibration(trials: Sequence[Trial], voices: Sequence[Trial], pairs: dict[str, int]) -> Calibration:
    """The trials of many `voices` count like the others, and their right words also set the threshold."""
    which = _fit_which(every := [*trials, *voices])
    measures = [best_rivals(trial.findings, which)[1] for trial in every]
    model = LogisticRegression(max_iter=1000, fit_intercept=False).fit(
        np.vstack([np.column_stack(list(own.values())) for own in measures]),
        np.concatenate([trial.said != RIGHT for trial in every]),
    )
    fitted = Calibration(which, dict(zip(measures[0], model.coef_[0].round(4).tolist())), pairs=pairs)
    worst = [fitted.judge(trial.findings)[0].min() for trial in voices if (trial.said == RIGHT).all()]
    return replace(fitted, threshold=round(float(np.quantile(worst, _MOST_FLAGGED)), 2)) if worst else fitted
