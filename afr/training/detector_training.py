"""Trains the speech detector on speech mixed with other sounds, anew in each batch."""

from collections.abc import Iterator, Sequence

import numpy as np
import torch

from afr.acoustic.weights import FRAMES
from afr.features.level import DECIBEL
from afr.features.spectral import SpectralSettings
from afr.features.speech import DETECTOR_INPUTS, detector_input
from afr.learning.curves import DevScore
from afr.learning.loop import Objective, seed_torch
from afr.learning.workers import made_by_workers
from afr.training.augment import NOTHING, Augmenter
from afr.training.corpus import Corpus
from afr.training.excerpts import Source
from afr.training.network import SequenceNetwork
from afr.training.sequence import Run, SequenceSettings, dev_score, fit

_LENGTH = 200  # frames in a row
_TIME = np.arange(_LENGTH)
_BATCHES, _DEV_BATCHES = 250, 8  # in an epoch
_AUDIBLE, _DROWNED = -8 * DECIBEL, 4 * DECIBEL  # another sound against the speech's peak; between them, no label
Batch = tuple[torch.Tensor, torch.Tensor]


def _window(random: np.random.Generator, shortest: int, longest: int) -> np.ndarray:
    """Return a mask of some frames in a row."""
    length = int(shortest * (longest / shortest) ** random.random())
    first = random.integers(-length // 2, _LENGTH - length // 2)
    return (first <= _TIME) & (first + length > _TIME)


def _excerpts(
    corpus: Corpus, sets: Sequence[Source], count: int, random: np.random.Generator, held_share: float = 0
) -> np.ndarray:
    """Return the corpus's frames for rows from the sets, at other tempos. A held row sustains its loudest sound."""
    weights, rows = np.array([own.weight for own in sets]), []
    for number in random.choice(len(sets), count, p=weights / weights.sum()):
        sounds = sets[number].utterances
        times = random.integers(sounds.frames) + _TIME * random.uniform(0.6, 1.25)
        if random.random() < held_share:
            frames = sounds.corpus_frames(times.astype(int) % sounds.frames)
            loudest = times[np.argmax(corpus.features_at(frames).max(axis=1) + 100 * corpus.labels_at(frames)[:, 0])]
            first, end = random.integers(-20, 60), random.integers(120, 220)
            wobble = np.interp(_TIME, _TIME[::3], random.normal(0, 1.2, len(_TIME[::3])))
            times = loudest + wobble + _TIME - _TIME.clip(first, end)
        rows.append(sounds.corpus_frames(np.rint(times).astype(int) % sounds.frames))
    return np.array(rows)


def _spoken(row: np.ndarray, random: np.random.Generator) -> np.ndarray:
    """Return which frames of a row of speech to keep: none, its loudest syllable, or a longer stretch."""
    if (kind := random.random()) < 0.25:
        return np.zeros(_LENGTH, np.bool_)
    if kind < 0.37:
        from_loudest = _TIME - row[:, : row.shape[1] // 2].max(axis=1).argmax()
        return (from_loudest >= -random.integers(4, 15)) & (from_loudest < random.integers(8, 25))
    return _window(random, 60, 3000)


class Mixer:
    """Draws rows that hold any of speech, a lasting sound and a bang. The corpus's label is 1 for speech."""

    def __init__(
        self,
        corpus: Corpus,
        speech: Sequence[Source],
        others: Sequence[Source],
        spectral: SpectralSettings,
        settings: SequenceSettings,
    ) -> None:
        self._corpus, self._speech, self._others, self._spectral = corpus, speech, others, spectral
        self._augmenter = Augmenter(spectral, settings.augment, "cpu")
        self._rows = max(settings.batch_frames // _LENGTH, 1)

    def batch(self, *seed: int) -> Batch:
        """Return the same batch in any process."""
        random, threads = np.random.default_rng(seed), torch.get_num_threads()
        seed_torch(int(random.integers(1 << 32)), torch.device("cpu"))
        torch.set_num_threads(1)  # as in a worker: more threads round differently
        inputs, targets = self._draw(self._rows, random)
        torch.set_num_threads(threads)
        return torch.from_numpy(inputs), torch.from_numpy(targets)

    def _roughened(self, rows: np.ndarray, heard: np.ndarray) -> np.ndarray:
        return self._augmenter.recorded_elsewhere(torch.from_numpy(rows), torch.from_numpy(heard)[..., None]).numpy()

    def _other_sounds(self, count: int, random: np.random.Generator) -> np.ndarray:
        """Return (rows, frames, bins) of power, relative to speech."""
        rows = self._corpus.features_at(_excerpts(self._corpus, self._others, 2 * count, random))
        power = np.exp(self._roughened(rows, np.ones((2 * count, _LENGTH), np.bool_)))
        for lasting, bang in zip(power[:count], power[count:]):
            heard = _window(random, 30, 1500) * (random.random() < 0.65)
            lasting += bang * random.choice([0, 0, 0.5])
            lasting *= (heard * 10 ** random.uniform(-3.5, 1.5) / lasting.sum(axis=1).max())[:, None]
            heard = _window(random, 2, 60)
            decay = np.exp(-(_TIME - heard.argmax()).clip(0) * random.uniform(0, 12) / heard.sum())
            bang *= (heard * decay)[:, None]
            bang *= 10 ** random.uniform(0, 4.5) / (bang.sum(axis=1).max() + 1e-20) * (random.random() < 0.35)
        return power[:count] + power[count:]

    def _draw(self, count: int, random: np.random.Generator) -> tuple[np.ndarray, np.ndarray]:
        """Return the detector's input and (rows, frames) labels: 1 for speech, 0 for anything else, -1 for none."""
        frames = _excerpts(self._corpus, self._speech, count, random, held_share=0.06)
        rows, labels = self._corpus.features_at(frames), self._corpus.labels_at(frames)[..., 0] > 0
        spoken = np.array([_spoken(row, random) for row in rows])
        speech, other = np.exp(self._roughened(rows, spoken)), self._other_sounds(count, random)
        recorded = np.array([_window(random, 22, 150) | (random.random() < 0.7) for _ in rows])
        is_speech = labels & spoken & recorded
        peaks = (speech.sum(axis=2) * labels).max(axis=1, keepdims=True)
        excess = np.log(other.sum(axis=2) + 1e-20) - np.log(peaks + 1e-20)
        targets = np.select([~is_speech | (excess > _DROWNED), excess < _AUDIBLE], [0, 1], -1)
        mixed = np.log((speech + other) * recorded[..., None] + np.float32(np.exp(NOTHING)))
        return detector_input(mixed, self._spectral), targets


def _loss(logits: torch.Tensor, targets: torch.Tensor) -> torch.Tensor:
    return torch.nn.functional.binary_cross_entropy_with_logits(logits, targets.float(), (targets >= 0).float())


def train_detector(train: Mixer, dev: Mixer, settings: SequenceSettings, run: Run) -> SequenceNetwork:
    torch.manual_seed(settings.seed)
    network = SequenceNetwork(DETECTOR_INPUTS, {FRAMES: 2}, settings.network)
    dev_batches = [dev.batch(number) for number in range(_DEV_BATCHES)]

    def measure() -> DevScore:
        logits = torch.cat([network(inputs)[FRAMES].flatten(1) for inputs, _ in dev_batches])
        targets = torch.cat([targets for _, targets in dev_batches])
        return dev_score(float(_loss(logits, targets)), (logits > 0).numpy(), targets.numpy())

    def batches(epoch: int, numbers: Sequence[int]) -> Iterator[Batch]:
        return made_by_workers(lambda number: train.batch(settings.seed, epoch, number, 1), numbers, run.workers)

    def loss(module: torch.nn.Module, batch: Batch) -> torch.Tensor:
        inputs, targets = batch
        return _loss(module(inputs)[FRAMES].flatten(1), targets)

    return fit(network, Objective(_BATCHES, batches, loss, measure), settings, run, "detector")
