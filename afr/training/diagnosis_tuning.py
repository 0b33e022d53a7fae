"""Fits the diagnosis of phones on trials: dev recordings with their own pronunciations, and with one phone changed."""

from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from itertools import pairwise
from typing import NamedTuple

import numpy as np
from scipy.optimize import minimize
from scipy.special import logsumexp, softmax
from sklearn.linear_model import LogisticRegression

from afr.acoustic.network import Network
from afr.decoding.diagnosis import EDGE, Calibration, Findings, Listener, phones_beside
from afr.phonology.variation import Phone, Phones
from afr.records import Pronunciations, phones_in
from afr.search.alignment import TranscriptGraph, by_phone
from afr.search.transcripts import frame_scores

_PHONES_A_CHANGE = 12  # in a sentence
_ADDED_SHARE = 0.08  # of changes, which write a phone that was not said
_NEAR_SHARE = 0.5  # of the others, which favour a phone that is like the one said
_OTHER_KIND = 0.03  # the odds of a vowel for a consonant, or the reverse
_ENOUGH_PAIRS = 10
RIGHT, UNNAMED = -1, -2  # said as written, and as a phone that is no candidate
_BEAM, _PRIOR_SCALE = 300.0, 0.5


class Example(NamedTuple):
    """A recording's hidden steps, its words, and the phones of its language as often as they occur."""

    hidden: np.ndarray
    words: list[str]
    pronunciations: list[Pronunciations]
    language: Sequence[str]


class Trial(NamedTuple):
    """`said` has the number of each phone's rival that was said, or else RIGHT or UNNAMED."""

    findings: Findings
    said: np.ndarray


def phone_pairs(pronunciations: Iterable[Sequence[str]]) -> dict[str, int]:
    strings = ([EDGE, *(phone.rstrip("012") for phone in one), EDGE] for one in pronunciations)
    return dict(sorted(Counter(" ".join(pair) for string in strings for pair in pairwise(string)).items()))


def listen(network: Network, example: Example) -> Listener | None:
    """Align all the words, unless the recording is too short for them."""
    network = network.for_phones(phones_in(example.pronunciations))
    phonology, hidden = network.phonology, example.hidden.astype(np.float32)
    scores = frame_scores(
        network.frame_log_posteriors([hidden], 2 * len(hidden) - 20), network.frame_log_priors, _PRIOR_SCALE
    )
    graph = TranscriptGraph([phonology.variants(tuple(own)) for own in example.pronunciations], len(phonology.units))
    states, is_complete = graph.graph.best_states(scores, _BEAM)
    if not is_complete:
        return None
    aligned = by_phone(graph.read(states), example.pronunciations, phonology)
    return Listener(network, aligned, example.words, example.pronunciations)


def _other_label(said: str | None, language: Counter[str], phones: Phones, random: np.random.Generator) -> np.ndarray:
    """Return the odds of writing each of a language's labels for a phone that was said, or for none."""
    numbers = np.array([phones.number_of[label] for label in language])
    is_vowel, odds = np.array([phones.phones[number].is_vowel for number in numbers]), np.sqrt([*language.values()])
    if said is None:
        return odds * ~is_vowel
    number = phones.number_of[said]
    if random.random() < _NEAR_SHARE:
        odds *= np.exp(-phones.distances(number)[numbers])
    return odds * (numbers != number) * np.where(is_vowel == phones.phones[number].is_vowel, 1, _OTHER_KIND)


def _changed(
    labels: tuple[str, ...], language: Counter[str], phones: Phones, pairs: dict[str, int], random: np.random.Generator
) -> tuple[tuple[str, ...], int, str | None]:
    """Return a pronunciation with one phone replaced or added, that phone's position, and what is said there."""
    is_added = random.random() < _ADDED_SHARE
    at = int(random.integers(len(labels) + is_added))
    said, before, after = None if is_added else labels[at], labels[:at], labels[at + (not is_added) :]
    odds = _other_label(said, language, phones, random) + 1e-9
    if pairs:  # The written word should be one that the language could have.
        left, right = (side.rstrip("012") for side in ((EDGE, *before)[-1], (*after, EDGE)[0]))
        plain = [label.rstrip("012") for label in language]
        odds *= [
            min(pairs.get(f"{left} {one}", 0), pairs.get(f"{one} {right}", 0), _ENOUGH_PAIRS) + 0.01 for one in plain
        ]
    return (*before, list(language)[random.choice(len(odds), p=odds / odds.sum())], *after), at, said


def _number_among(phone: Phone, phones: Phones) -> int:
    same = (n for n, other in enumerate(phones.phones) if (other.sound, other.values) == (phone.sound, phone.values))
    return next(same, UNNAMED)


def listeners(
    network: Network, example: Example, pairs: dict[str, int], random: np.random.Generator
) -> Iterator[tuple[Listener, np.ndarray]]:
    """Yield a recording with its own text and with a changed one, each with what was said at every phone."""
    if not (right := listen(network, example)):
        return
    yield right, np.full(len(right.places), RIGHT)
    language = Counter(example.language)
    _, phones = phones_beside(network, {*language, *phones_in(example.pronunciations)})
    pronunciations, changes = list(example.pronunciations), []
    for word in random.permutation(len(right.words))[: -(-len(right.places) // _PHONES_A_CHANGE)]:
        labels, at, label = _changed(right.words[word].labels, language, phones, pairs, random)
        pronunciations[word] = [labels]
        changes.append((word, at, label))
    wrong = listen(network, example._replace(pronunciations=pronunciations))
    if wrong and all(wrong.words[word].labels == pronunciations[word][0] for word, _, _ in changes):
        said, starts = np.full(len(wrong.places), RIGHT), np.cumsum([0, *(len(word.labels) for word in wrong.words)])
        for word, at, label in changes:
            phone = phones.phones[phones.number_of[label]] if label else None
            said[starts[word] + at] = _number_among(phone, wrong.phones) if phone else wrong.phones.nothing
        yield wrong, said


def trials(listener: Listener, said: np.ndarray, hidden: np.ndarray, pairs: dict[str, int]) -> Iterator[Trial]:
    """A change to an accepted variant is no error."""
    for findings in listener.findings(hidden, pairs):
        own, said = np.split(said, [len(findings.is_rival)])
        is_accepted = (own >= 0) & ~findings.is_rival[np.arange(len(own)), own.clip(0)]
        yield Trial(findings, np.where(is_accepted, RIGHT, own))


def _fit_which(trials: Sequence[Trial]) -> dict[str, float]:
    names = list(trials[0].findings.of_rivals)
    changed = [(trial, at) for trial in trials for at in np.flatnonzero(trial.said >= 0)]
    widest = max(trial.findings.is_rival.shape[1] for trial in trials)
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


def fit_calibration(trials: Sequence[Trial], pairs: dict[str, int]) -> Calibration:
    which = _fit_which(trials)
    summaries = [trial.findings.summary(which)[1] for trial in trials]
    measures = np.vstack([np.column_stack(list(summary.values())) for summary in summaries])
    model = LogisticRegression(max_iter=1000, fit_intercept=False)
    model.fit(measures, np.concatenate([trial.said != RIGHT for trial in trials]))
    return Calibration(which, dict(zip(summaries[0], model.coef_[0].round(4).tolist())), pairs)
