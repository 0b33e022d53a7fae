"""Fits confidences and rejection on trials: dev words against random lists, with and without the word that was said."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import replace
from typing import NamedTuple

import numpy as np
from scipy.optimize import minimize

from afr.search.cascade import Decoder, DecoderSettings
from afr.search.listening import Recording
from afr.search.rejection import Calibration, Measures, Rejection, Verifier

SHORT_LISTS, LONG_LISTS = (2, 10, 30, 100), (600, 4000)
# Most of what users give is on their list: the probabilities assume four words in five.
_WEIGHTS = {"listed": 4, "other": 1, "noise": 4}
_LOST_SHARES = {SHORT_LISTS: 0.047, LONG_LISTS: 0.028}  # of right answers, which set the thresholds
_RHYME_SHARE = 0.2  # of short lists, which hold the words that sound most like the recording


class TrialSet(NamedTuple):
    """Recordings, each with its word or None for noise, and the sizes of list whose thresholds they decide.

    Lists are drawn from the decoder's words. Commands are easily confused, so up to ten are the set's `own` words.
    """

    decoder: Decoder
    examples: Iterable[tuple[Recording, int | None]]
    own: np.ndarray
    decides: Sequence[int]


class _Trial(NamedTuple):
    quick: Measures
    thorough: Measures
    kind: str
    right: bool
    size: int
    rhymes: bool
    decides: bool


def _trials(
    trial_set: TrialSet, settings: DecoderSettings, start: Rejection, rivals: Callable[[], Decoder]
) -> Iterator[_Trial]:
    decoder, own, random = trial_set.decoder, trial_set.own, np.random.default_rng(0)
    # A pretrained judge only reorders close calls, and would take a second over each trial.
    stages = [stage for stage in settings.stages if all(settings.scorers[name].internal for name in stage.scorers)]
    for recording, truth in trial_set.examples:
        for size in dict.fromkeys([*trial_set.decides, int(random.choice(SHORT_LISTS))]):
            if rhymes := size in SHORT_LISTS and random.random() < _RHYME_SHARE:
                close = random.permutation(decoder.search(settings.verifiers[0], recording, 6, 20).words)
            else:
                close = random.permutation(own)[: random.choice([0, 10, 10])]
            far = random.choice(len(decoder.words), min(size + 1, len(decoder.words)), replace=False)
            others = [word for word in dict.fromkeys([*close, *far]) if word != truth]
            for words in [others[:size]] if truth is None else [others[:size], [truth, *others[: size - 1]]]:
                narrow = decoder.among(np.array(words, int))
                if words and len((ranking := narrow.run(recording, stages).ranking).words):
                    verifier = Verifier(narrow, settings, start, rivals)
                    yield _Trial(
                        quick=verifier.quick_measures(recording, ranking),
                        thorough=verifier.thorough_measures(recording, ranking),
                        kind="noise" if truth is None else "listed" if words[0] == truth else "other",
                        right=ranking.words[0] == truth,
                        size=size,
                        rhymes=rhymes,
                        decides=size in trial_set.decides,
                    )


def _logistic(measures: Sequence[Measures], outcomes: Sequence[bool], shares: np.ndarray) -> Measures:
    signed = np.array([list(one.values()) for one in measures]) * np.where(outcomes, 1, -1)[:, None]

    def loss(weights: np.ndarray) -> tuple[float, np.ndarray]:
        losses = np.logaddexp(0, -signed @ weights)
        return shares @ losses + weights @ weights, 2 * weights + (shares * np.expm1(-losses)) @ signed

    fitted = minimize(loss, np.zeros(signed.shape[1]), jac=True, method="L-BFGS-B")
    return dict(zip(measures[0], fitted.x.round(4).tolist()))


def _calibrations(trials: Sequence[_Trial], sizes: tuple[int, ...]) -> Iterator[Calibration]:
    """Fit one set of weights to the trials, and a threshold for each size that they decide."""

    def odds_of_listed(chosen: Sequence[_Trial], measures: Iterable[Measures]) -> Measures:
        kinds = [trial.kind for trial in chosen]
        return _logistic([*measures], [kind == "listed" for kind in kinds], np.array([_WEIGHTS[k] for k in kinds]))

    ordinary, inside = [t for t in trials if not t.rhymes], [t for t in trials if t.kind == "listed"]
    fitted = Calibration(
        quick=odds_of_listed(trials, (trial.quick for trial in trials)),
        thorough=odds_of_listed(trials, (trial.thorough for trial in trials)),
        ordinary=odds_of_listed(ordinary, (trial.thorough for trial in ordinary)),
        best=_logistic([trial.quick for trial in inside], [trial.right for trial in inside], np.ones(len(inside))),
    )
    for size in sizes:
        right = [trial for trial in ordinary if trial.right and trial.decides and trial.size == size]
        if kept := [fitted.probabilities(trial.quick, trial.thorough.copy)[1] for trial in right]:
            yield replace(fitted, list_size=size, threshold=round(float(np.quantile(kept, _LOST_SHARES[sizes])), 4))


def tune_rejection(
    trial_sets: Sequence[TrialSet], settings: DecoderSettings, common: list[str], rivals: Callable[[], Decoder]
) -> Rejection:
    """`common` are the pronunciations that stand for speech outside a list, and `rivals` gives their decoder."""
    start = Rejection(rivals=common)
    trials = [trial for trial_set in trial_sets for trial in _trials(trial_set, settings, start, rivals)]
    calibrations: list[Calibration] = []
    for sizes in (SHORT_LISTS, LONG_LISTS):
        if any(trial.right and trial.size in sizes and not trial.rhymes for trial in trials):
            calibrations += _calibrations([trial for trial in trials if trial.size in sizes], sizes)
    return replace(start, calibrations=calibrations or start.calibrations)
