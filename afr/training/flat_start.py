"""Alignment from nothing but transcripts: Gaussians from an even split, then MLPs, each realigning for the next."""

from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, field
from typing import TypeVar

import numpy as np
from threadpoolctl import threadpool_limits
from tqdm import tqdm

from afr.classifiers.mlp import MlpClassifier
from afr.features.context import add_deltas, splice
from afr.features.spectral import lifter
from afr.phonology.rules import Phonology, Variant
from afr.search.alignment import Aligned, TranscriptGraph, with_noise
from afr.search.boundaries import sharpen
from afr.search.graph import STATES, thirds

T = TypeVar("T")
U = TypeVar("U")
Scorer = Callable[[np.ndarray], np.ndarray]
_BEAM = 60.0
_GAUSSIAN_SCALE = 0.3  # Frames are far from independent; this keeps costs and the beam in proportion.


@dataclass(frozen=True)
class FlatStartSettings:
    """`rules` names the table's phonological rules to use, or is `all`; a word takes at most `max_changes` of them.

    `allophones` are rules that always apply to the finished alignment's units, across the edges of words too.
    """

    rules: list[str] = field(default_factory=lambda: ["all"])
    max_changes: int = 3
    allophones: list[str] = field(default_factory=list)
    gaussian_passes: int = 12
    gaussian_frames: int = 300_000
    mlp_passes: int = 3
    mlp_frames: int = 600_000
    hidden_units: int = 512
    context: int = 2


@dataclass(frozen=True)
class Transcribed:
    """An utterance's MFCCs and the variants of its words."""

    mfccs: np.ndarray
    words: Sequence[Sequence[Variant]]


class _Alignable:
    """An utterance with its deltas and graph. These take ten times the memory, so a whole corpus never has them."""

    def __init__(self, utterance: Transcribed, phonology: Phonology) -> None:
        mfccs, words, unit_count = utterance.mfccs, utterance.words, len(phonology.units)
        self._spectra = mfccs / lifter(mfccs.shape[1])
        self._closures = phonology.closures
        self.loudness = mfccs[:, 0]
        self.features = add_deltas(mfccs)
        self.words = words
        self.transcript = TranscriptGraph(words, unit_count)
        self._unit_count = unit_count

    def even_split(self, random: np.random.Generator) -> np.ndarray:
        """Give quiet frames to silence and share the others evenly among the states of random variants."""
        chosen = [own[int(random.integers(len(own)))].units if own else (self._unit_count,) * 6 for own in self.words]
        units = np.concatenate(chosen)
        states = (STATES * units[:, None] + np.arange(STATES)).ravel()
        low, high = np.percentile(self.loudness, [3, 95])
        above_floor = self.loudness > low + 0.25 * (high - low)
        loud = np.convolve(above_floor, np.ones(9))[4:-4] > 0  # The four frames on either side count as loud too.
        columns = random.integers(STATES, size=len(loud))
        columns[loud] = states[np.arange(loud.sum()) * len(states) // max(loud.sum(), 1)]
        return columns

    def _best_states(self, scorer: Scorer) -> np.ndarray | None:
        scores = with_noise(scorer(self.features))
        for beam in (_BEAM, 20 * _BEAM):
            states, complete = self.transcript.graph.best_states(scores, beam)
            if complete:
                return states
        return None

    def align(self, scorer: Scorer) -> list[Aligned] | None:
        """Return the units with sharpened boundaries, or None if the recording is too short for its words."""
        states = self._best_states(scorer)
        return None if states is None else sharpen(self.transcript.read(states), self._spectra, self._closures)

    def columns(self, scorer: Scorer) -> np.ndarray | None:
        states = self._best_states(scorer)
        return None if states is None else self.transcript.graph.columns[states]

    def sharp_columns(self, scorer: Scorer) -> np.ndarray | None:
        """Return each frame's column, giving each state a third of its sharpened unit."""
        if not (path := self.align(scorer)):
            return None
        lengths = np.array([one.end - one.first for one in path])
        return STATES * np.repeat([one.unit for one in path], lengths) + thirds(lengths)


def _fit_gaussians(frames: np.ndarray, columns: np.ndarray, count: int) -> Scorer:
    powers = np.hstack([frames, frames**2])
    sums = np.stack([np.bincount(columns, weights, count) for weights in powers.T], axis=1)
    prior_frames = 5  # A state with few frames stays near the overall Gaussian.
    frame_counts = np.bincount(columns, minlength=count)[:, None]
    moments = (sums + prior_frames * powers.mean(axis=0)) / (frame_counts + prior_frames)
    mean, square = np.split(moments, 2, axis=1)
    variance = np.maximum(square - mean**2, 0.02 * frames.var(axis=0) + 1e-6)
    weights = (_GAUSSIAN_SCALE * np.hstack([mean / variance, -0.5 / variance]).T).astype(np.float32)
    offsets = (-0.5 * _GAUSSIAN_SCALE * (mean**2 / variance + np.log(variance)).sum(axis=1)).astype(np.float32)
    return lambda features: np.hstack([features, features**2]) @ weights + offsets


def _fit_mlp(frames: np.ndarray, columns: np.ndarray, count: int, settings: FlatStartSettings, device: str) -> Scorer:
    model = MlpClassifier(settings.hidden_units, learning_rate=0.004, rates=[1, 0.25], device=device).fit(
        frames, columns
    )
    priors = np.bincount(columns)[model.classes_] / len(columns)

    def score(features: np.ndarray) -> np.ndarray:
        scores = np.full((len(features), count), -20, np.float32)
        scores[:, model.classes_] = np.log(
            np.maximum(model.predict_proba(splice(features, settings.context)), 1e-9) / priors**0.7
        )
        return scores

    return score


def flat_start(
    training: Sequence[Transcribed],
    others: Sequence[Transcribed],
    phonology: Phonology,
    settings: FlatStartSettings,
    threads: int,
    device: str,
) -> list[list[Aligned] | None]:
    """Learn from `training`, and return the alignment of each of its utterances and then of the others."""
    random, count = np.random.default_rng(0), STATES * len(phonology.units)

    def within(utterances: Sequence[Transcribed], frames: int) -> list[_Alignable]:
        last = int(np.searchsorted(np.cumsum([len(u.mfccs) for u in utterances]), frames))
        return [_Alignable(utterance, phonology) for utterance in utterances[: last + 1]]

    def each(method: Callable[[U, Scorer], T], utterances: Sequence[U]) -> list[T | None]:
        with threadpool_limits(1), ThreadPoolExecutor(threads) as pool:
            return list(pool.map(lambda utterance: method(utterance, scorer) if scorer else None, utterances))

    def examples(
        utterances: Sequence[_Alignable], found: list[np.ndarray | None], context: int
    ) -> tuple[np.ndarray, np.ndarray]:
        labelled = [(u, u.even_split(random) if columns is None else columns) for u, columns in zip(utterances, found)]
        frames = np.concatenate([splice(u.features, context)[columns < count] for u, columns in labelled])
        return frames, np.concatenate([columns[columns < count] for _, columns in labelled])

    scorer: Scorer | None = None
    shortest = within(sorted(training, key=lambda utterance: len(utterance.mfccs)), settings.gaussian_frames)
    passes = max(settings.gaussian_passes, 1)
    for number in tqdm(range(passes + settings.mlp_passes), "flat start", unit="pass", disable=None, leave=False):
        if number < passes:
            scorer = _fit_gaussians(*examples(shortest, each(_Alignable.columns, shortest), 0), count)
        else:
            sample = within([training[index] for index in random.permutation(len(training))], settings.mlp_frames)
            scorer = _fit_mlp(
                *examples(sample, each(_Alignable.sharp_columns, sample), settings.context), count, settings, device
            )
    return each(lambda utterance, final: _Alignable(utterance, phonology).align(final), [*training, *others])
