"""How well `afr.recognize` keeps what is on a short list, rejects the rest, and knows how sure it is."""

from collections.abc import Iterator, Sequence
from itertools import groupby
from typing import NamedTuple

import numpy as np

import afr
from afr.io.datadir import Utterance

_SHARING_A_LIST = 20  # recordings of one word
_BINS = 10


class Trial(NamedTuple):
    """`kind` is listed, other or noise. `right` tells whether the best word, rejected or not, was the one said."""

    form: str
    kind: str
    right: bool
    accepted: bool
    confidence: float


def trials(utterances: Sequence[Utterance], vocabulary: Sequence[str], size: int, model: str) -> Iterator[Trial]:
    """Try each recording on a list with its word and on one without. Up to ten words of a list are the set's own."""
    random, own = np.random.default_rng(size), sorted({utterance.text for utterance in utterances if utterance.text})
    for word, group in groupby(sorted(utterances, key=lambda u: u.text or ""), lambda u: u.text):
        recordings = list(group)
        for first in range(0, len(recordings), _SHARING_A_LIST):
            drawn = [*random.permutation(own)[:10], *random.choice(vocabulary, size + 2, replace=False)]
            others = [str(other) for other in dict.fromkeys(drawn) if other != word]
            lists = (
                {"listed": [word, *others[: size - 1]], "other": others[:size]} if word else {"noise": others[:size]}
            )
            for kind, words in lists.items():
                for utterance in recordings[first : first + _SHARING_A_LIST]:
                    found = afr.recognize(utterance.source, sorted(words), model=model)
                    best = found.hypotheses[0]
                    yield Trial(utterance.group or "", kind, best.word == word, bool(found.word), best.confidence)


def calibration_error(found: Sequence[Trial]) -> float:
    """Return the mean gap between confidence and accuracy, in ten bins, where four words in five are on the list."""
    weights = np.array([4 if trial.kind == "listed" else 1 for trial in found])
    confidences, right = np.array([(trial.confidence, trial.right) for trial in found]).T
    gaps = np.bincount((confidences * _BINS).astype(int).clip(max=_BINS - 1), weights * (confidences - right))
    return float(np.abs(gaps).sum() / weights.sum())


def summary(found: Sequence[Trial]) -> list[str]:
    """Return, in percent: wrong words, right answers lost, other words and noises rejected, and calibration error."""
    shares = (
        [not trial.right for trial in found if trial.kind == "listed"],
        [not trial.accepted for trial in found if trial.right],
        [not trial.accepted for trial in found if trial.kind == "other"],
        [not trial.accepted for trial in found if trial.kind == "noise"],
    )
    cells = [f"{100 * np.mean(own):.1f} of {len(own):,}" if own else "" for own in shares]
    return [*cells, f"{100 * calibration_error([trial for trial in found if trial.kind != 'noise']):.1f}"]


def beside_rhymes(utterances: Sequence[Utterance], model: str) -> np.ndarray:
    """Return the best confidence for each recording, on a list of the other words of its group."""
    confidences = []
    for _, group in groupby(sorted(utterances, key=lambda u: (u.group or "", u.text or "")), lambda u: u.group):
        recordings = list(group)
        for utterance in recordings:
            rhymes = sorted({other.text or "" for other in recordings if other.text != utterance.text})
            confidences.append(afr.recognize(utterance.source, rhymes, model=model).hypotheses[0].confidence)
    return np.array(confidences)
