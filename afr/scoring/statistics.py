"""Error rates with bootstrap intervals, paired tests, macro-F1 and calibration."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from rapidfuzz.distance import Levenshtein

_SAMPLES = 2000
_ENOUGH_SPEAKERS = 8


@dataclass(frozen=True)
class Estimate:
    """A percentage with its 95% interval."""

    value: float
    low: float
    high: float

    @staticmethod
    def of(samples: np.ndarray) -> "Estimate":
        """`samples[0]` is the value on the set itself, and the others are its resamples."""
        low, high = np.percentile(samples[1:], [2.5, 97.5])
        return Estimate(100 * float(samples[0]), 100 * float(low), 100 * float(high))

    def __str__(self) -> str:
        return f"{self.value:.1f} ({self.low:.1f} to {self.high:.1f})"


class Bootstrap:
    """Resamples the speakers of a set's items, or their utterances if there are only a few speakers.

    Every statistic comes back as an array whose first value is that of the set itself. All systems share the same
    resamples, so the difference of two such arrays is a paired comparison.
    """

    def __init__(self, speakers: Sequence[str], utterance_of_item: np.ndarray) -> None:
        self.unit = "speakers" if len(set(speakers)) >= _ENOUGH_SPEAKERS else "utterances"
        owners = np.array(speakers)[utterance_of_item] if self.unit == "speakers" else utterance_of_item
        self._owners = np.unique(owners, return_inverse=True)[1]
        count = self._owners.max() + 1
        drawn = np.random.default_rng(0).multinomial(count, np.full(count, 1 / count), _SAMPLES)
        self._weights = np.vstack([np.ones(count), drawn])

    def _counts(self, classes: np.ndarray, size: int, weights: np.ndarray | None = None) -> np.ndarray:
        """Return (samples, size) totals by class."""
        count = self._weights.shape[1]
        by_owner = np.bincount(self._owners * size + classes, weights, minlength=count * size).reshape(count, size)
        return self._weights @ by_owner

    def mean(self, values: np.ndarray) -> np.ndarray:
        together = np.zeros(len(values), int)
        return (self._counts(together, 1, values) / self._counts(together, 1))[:, 0]

    def macro_f1(self, truth: np.ndarray, decisions: np.ndarray) -> np.ndarray:
        """Return the mean F1 over the classes that occur in the truth."""
        size = max(truth.max(), decisions.max()) + 1
        present, decided = self._counts(truth, size), self._counts(decisions, size)
        right = self._counts(truth, size, truth == decisions)
        f1 = 2 * right / np.maximum(present + decided, 1)
        return f1.sum(axis=1) / (present > 0).sum(axis=1)


def paired_p(differences: np.ndarray) -> str:
    """Return the two-sided p of a bootstrapped difference, as text."""
    smaller = min((differences[1:] <= 0).sum(), (differences[1:] >= 0).sum())
    if not smaller:
        return f"< {2 / _SAMPLES}"
    return f"{min(1, 2 * smaller / _SAMPLES):.3f}"


def confusion_matrix(truth: np.ndarray, decisions: np.ndarray, size: int) -> np.ndarray:
    return np.bincount(truth * size + decisions, minlength=size * size).reshape(size, size)


def reliability(confidences: np.ndarray, right: np.ndarray, bins: int = 10) -> tuple[np.ndarray, np.ndarray, float]:
    """Return the mean confidence and the accuracy in bins of equal size, and the expected calibration error."""
    parts = np.array_split(np.argsort(confidences, kind="stable"), min(bins, len(right)))
    stated, observed = np.array([[confidences[part].mean(), right[part].mean()] for part in parts]).T
    return stated, observed, float(np.abs(stated - observed).mean())


def edit_counts(reference: Sequence[str], hypothesis: Sequence[str]) -> tuple[int, int, int]:
    """Return the insertions, deletions and substitutions of a cheapest alignment."""
    edits = Counter(edit.tag for edit in Levenshtein.editops(reference, hypothesis))
    return edits["insert"], edits["delete"], edits["replace"]


def wer_line(references: Sequence[Sequence[str]], hypotheses: Sequence[Sequence[str]]) -> str:
    """Return the line that Kaldi's compute-wer prints."""
    insertions, deletions, substitutions = np.sum(list(map(edit_counts, references, hypotheses)), axis=0)
    errors, words = insertions + deletions + substitutions, sum(map(len, references))
    kinds = f"{insertions} ins, {deletions} del, {substitutions} sub"
    return f"%WER {100 * errors / words:.2f} [ {errors} / {words}, {kinds} ]"
