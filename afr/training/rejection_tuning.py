"""Fits confidences and rejection on trials: dev words against random lists, with and without the word that was said."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import replace
from typing import NamedTuple

import numpy as np
from scipy.optimize import minimize

from afr.acoustic.recording import Recording
from afr.decoding.cascade import Decoder, DecoderSettings
from afr.decoding.rejection import Calibration, Measures, Rejection, Verifier

SHORT_LISTS, LONG_LISTS = (2, 10, 30, 100), (600, 4000)
# Most of what users give is on their list: the probabilities assume four words in five. Dev has few noises.
_WEIGHTS = {"listed": 4, "other": 1, "noise": 16, "more": 1}
_MOST_LOST = 0.047  # of the right answers
_MOST_LOST_OF_DEV = 0.028  # on a long list, where dev sets the threshold and must leave room for harder voices
_ENOUGH_REJECTED = {SHORT_LISTS: 0.85, LONG_LISTS: 1.0}  # the share of other words at which a threshold stops rising
_LEAST = 0.45  # the threshold, if enough other words are rejected below it
_JOINED_SHARE = 0.06  # of lists, which are also tried on two words in a row
_RHYME_SHARE = 0.2  # of short lists, which hold the words that sound most like the recording


class TrialSet(NamedTuple):
    """Recordings, each with its word or None for noise, the sizes of list to try, and whether they set thresholds.

    Lists are drawn from the decoder's words. Commands are easily confused, so up to ten are the set's `own` words.
    """

    decoder: Decoder
    examples: Iterable[tuple[Recording, int | None]]
    own: np.ndarray
    sizes: Sequence[int]
    decides: bool = True


class _Trial(NamedTuple):
    quick: Measures
    thorough: Measures
    kind: str
    right: bool
    size: int
    rhymes: bool
    decides: bool


def _lists(
    trial_set: TrialSet, scorer: str, recording: Recording, truth: int | None, size: int, random: np.random.Generator
) -> tuple[list[int], bool]:
    """Return the words of a list, without the one that was said, and whether they were chosen to sound like it."""
    decoder = trial_set.decoder
    if rhymes := size in SHORT_LISTS and random.random() < _RHYME_SHARE:
        close = random.permutation(decoder.search(scorer, recording, 6, 20).words)
    else:
        close = random.permutation(trial_set.own)[: random.choice([0, 10, 10])]
    far = random.choice(len(decoder.words), min(size + 1, len(decoder.words)), replace=False)
    return [word for word in dict.fromkeys([*close, *far]) if word != truth][:size], rhymes


def _trials(
    trial_set: TrialSet, settings: DecoderSettings, start: Rejection, rivals: Callable[[], Decoder]
) -> Iterator[_Trial]:
    random, previous = np.random.default_rng(0), None
    # A pretrained rescorer only reorders close calls, and would take a second over each trial.
    stages = [stage for stage in settings.stages if all(settings.scorers[name].internal for name in stage.scorers)]
    for recording, truth in trial_set.examples:
        for size in dict.fromkeys([*trial_set.sizes, int(random.choice(SHORT_LISTS))]):
            others, rhymes = _lists(trial_set, settings.verifiers[0], recording, truth, size, random)
            cases = [("noise" if truth is None else "other", recording, others)]
            if truth is not None:
                cases.append(("listed", recording, [truth, *others[: size - 1]]))
                if previous and not rhymes and random.random() < _JOINED_SHARE:
                    joined = (
                        recording.followed_by(previous) if random.random() < 0.5 else previous.followed_by(recording)
                    )
                    cases.append(("more", joined, cases[-1][2]))
            for kind, heard, words in cases:
                narrow = trial_set.decoder.among(np.array(words, int))
                if words and len((ranking := narrow.run(heard, stages)).words):
                    verifier = Verifier(narrow, settings, start, rivals)
                    measures = verifier.quick_measures(heard, ranking), verifier.thorough_measures(heard, ranking)
                    right = kind == "listed" and ranking.words[0] == truth
                    yield _Trial(*measures, kind, right, size, rhymes, trial_set.decides and size in trial_set.sizes)
        previous = previous if truth is None else recording


def logistic(measures: Sequence[Measures], outcomes: Sequence[bool], shares: np.ndarray) -> Measures:
    signed = np.array([list(one.values()) for one in measures]) * np.where(outcomes, 1, -1)[:, None]

    def loss(weights: np.ndarray) -> tuple[float, np.ndarray]:
        losses = np.logaddexp(0, -signed @ weights)
        return shares @ losses + weights @ weights, 2 * weights + (shares * np.expm1(-losses)) @ signed

    fitted = minimize(loss, np.zeros(signed.shape[1]), jac=True, method="L-BFGS-B")
    return dict(zip(measures[0], fitted.x.round(4).tolist()))


def _against_each(trials: Sequence[_Trial], measures: Callable[[_Trial], Measures]) -> dict[str, Measures]:
    """Fit speech on the list against each alternative that the trials have."""
    fitted = {}
    for alternative in sorted({trial.kind for trial in trials} - {"listed"}):
        both = [trial for trial in trials if trial.kind in ("listed", alternative)]
        shares = np.array([_WEIGHTS[trial.kind] for trial in both])
        fitted[alternative] = logistic([*map(measures, both)], [trial.kind == "listed" for trial in both], shares)
    return fitted


def _calibrations(trials: Sequence[_Trial], sizes: tuple[int, ...], most_lost: float) -> Iterator[Calibration]:
    """Fit one set of weights to the trials, and a threshold for each size that they decide."""
    ordinary, inside = [t for t in trials if not t.rhymes], [t for t in trials if t.kind == "listed"]
    fitted = Calibration(
        quick=_against_each(trials, lambda trial: trial.quick),
        thorough=_against_each(trials, lambda trial: trial.thorough),
        ordinary=_against_each(ordinary, lambda trial: trial.thorough),
        best=logistic([trial.quick for trial in inside], [trial.right for trial in inside], np.ones(len(inside))),
    )
    for size in sizes:
        deciding = [trial for trial in ordinary if trial.decides and trial.size == size]
        scored = [(trial, fitted.probabilities(trial.quick, trial.thorough.copy)[1]) for trial in deciding]
        right = [probability for trial, probability in scored if trial.right]
        other = [probability for trial, probability in scored if trial.kind == "other"]
        if right and other:
            threshold = min(np.quantile(right, most_lost), max(np.quantile(other, _ENOUGH_REJECTED[sizes]), _LEAST))
            yield replace(fitted, list_size=size, threshold=round(float(threshold), 4))


def tune_rejection(
    trial_sets: Sequence[TrialSet], settings: DecoderSettings, common: list[str], rivals: Callable[[], Decoder]
) -> Rejection:
    """`common` are the pronunciations that stand for speech outside a list, and `rivals` gives their decoder."""
    start = Rejection(rivals=common)
    trials = [trial for trial_set in trial_sets for trial in _trials(trial_set, settings, start, rivals)]
    calibrations: list[Calibration] = []
    for sizes in (SHORT_LISTS, LONG_LISTS):
        if any(trial.right and trial.size in sizes and not trial.rhymes for trial in trials):
            most_lost = _MOST_LOST_OF_DEV if sizes == LONG_LISTS and trial_sets[0].decides else _MOST_LOST
            calibrations += _calibrations([trial for trial in trials if trial.size in sizes], sizes, most_lost)
    return replace(start, calibrations=calibrations or start.calibrations)
