"""Trains the speech detector on speech mixed with other sounds, anew in each batch."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import torch

from afr.acoustic.weights import FRAMES
from afr.features.level import DECIBEL
from afr.features.spectral import SpectralSettings
from afr.features.speech import DETECTOR_INPUTS, detector_input
from afr.learning.loop import cosine_schedule, train
from afr.training.augment import NOTHING, Augmenter
from afr.training.network import SequenceNetwork
from afr.training.optimizer import optimizers
from afr.training.sequence import SequenceSettings

_LENGTH = 200  # frames in a row
_TIME = np.arange(_LENGTH)
_BATCHES = 250  # in an epoch
_AUDIBLE, _DROWNED = -8 * DECIBEL, 4 * DECIBEL  # another sound against the speech's peak; between them, no label


@dataclass(frozen=True)
class Sounds:
    """Recordings end to end: filterbanks relative to their level, and which frames are speech."""

    filterbanks: np.ndarray
    speech: np.ndarray


def _window(random: np.random.Generator, shortest: int, longest: int) -> np.ndarray:
    """Return a mask of some frames in a row."""
    length = int(shortest * (longest / shortest) ** random.random())
    first = random.integers(-length // 2, _LENGTH - length // 2)
    return (first <= _TIME) & (first + length > _TIME)


def _excerpt(sets: Sequence[Sounds], random: np.random.Generator, held: bool = False) -> tuple[np.ndarray, np.ndarray]:
    """Return a row from one of the sets, at another tempo. A `held` row sustains its loudest sound."""
    sounds = sets[int(random.integers(len(sets)))]
    times = random.integers(len(sounds.speech)) + _TIME * random.uniform(0.6, 1.25)
    if held:
        indices = times.astype(int) % len(sounds.speech)
        loudest = times[np.argmax(sounds.filterbanks[indices].max(axis=1) + 100 * sounds.speech[indices])]
        first, end = random.integers(-20, 60), random.integers(120, 220)
        wobble = np.interp(_TIME, _TIME[::3], random.normal(0, 1.2, len(_TIME[::3])))
        times = loudest + wobble + _TIME - _TIME.clip(first, end)
    indices = np.rint(times).astype(int) % len(sounds.speech)
    return sounds.filterbanks[indices], sounds.speech[indices]


def _spoken(row: np.ndarray, random: np.random.Generator) -> np.ndarray:
    """Return which frames of a row of speech to keep: none, its loudest syllable, or a longer stretch."""
    if (kind := random.random()) < 0.25:
        return np.zeros(_LENGTH, np.bool_)
    if kind < 0.37:
        from_loudest = _TIME - row[:, : row.shape[1] // 2].max(axis=1).argmax()
        return (from_loudest >= -random.integers(4, 15)) & (from_loudest < random.integers(8, 25))
    return _window(random, 60, 3000)


class Mixer:
    """Draws rows that hold any of speech, a lasting sound and a bang."""

    def __init__(
        self, speech: Sequence[Sounds], others: Sequence[Sounds], spectral: SpectralSettings, augmenter: Augmenter
    ) -> None:
        self._speech, self._others, self._spectral, self._augmenter = speech, others, spectral, augmenter

    def _roughened(self, rows: Sequence[np.ndarray], heard: np.ndarray) -> np.ndarray:
        stacked = torch.from_numpy(np.array(rows, np.float32))
        return self._augmenter.recorded_elsewhere(stacked, torch.from_numpy(heard)[..., None]).numpy()

    def _other_sounds(self, count: int, random: np.random.Generator) -> np.ndarray:
        """Return (rows, frames, bins) of power, relative to speech."""
        rows = [_excerpt(self._others, random)[0] for _ in range(2 * count)]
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

    def draw(self, count: int, random: np.random.Generator) -> tuple[np.ndarray, np.ndarray]:
        """Return the detector's input and (rows, frames) labels: 1 for speech, 0 for anything else, -1 for none."""
        rows, labels = zip(*(_excerpt(self._speech, random, random.random() < 0.06) for _ in range(count)))
        spoken = np.array([_spoken(row, random) for row in rows])
        speech, other = np.exp(self._roughened(rows, spoken)), self._other_sounds(count, random)
        recorded = np.array([_window(random, 22, 150) | (random.random() < 0.7) for _ in rows])
        is_speech = np.array(labels) & spoken & recorded
        peaks = (speech.sum(axis=2) * np.array(labels)).max(axis=1, keepdims=True)
        excess = np.log(other.sum(axis=2) + 1e-20) - np.log(peaks + 1e-20)
        targets = np.select([~is_speech | (excess > _DROWNED), excess < _AUDIBLE], [0, 1], -1)
        mixed = np.log((speech + other) * recorded[..., None] + np.float32(np.exp(NOTHING)))
        return detector_input(mixed, self._spectral), targets


def train_detector(
    speech: Sequence[Sounds],
    others: Sequence[Sounds],
    spectral: SpectralSettings,
    settings: SequenceSettings,
    checkpoint: Path | None = None,
) -> SequenceNetwork:
    """Each set of speech is drawn equally often, and so is each set of other sounds."""
    torch.manual_seed(settings.seed)
    network = SequenceNetwork(DETECTOR_INPUTS, {FRAMES: 2}, settings.network)
    mixer = Mixer(speech, others, spectral, Augmenter(spectral, settings.augment, "cpu"))

    def losses(epoch: int) -> Iterator[torch.Tensor]:
        random = np.random.default_rng([settings.seed, epoch])
        for _ in range(_BATCHES):
            inputs, targets = map(torch.from_numpy, mixer.draw(max(settings.batch_frames // _LENGTH, 1), random))
            logits = network(inputs)[FRAMES].flatten(1)
            yield torch.nn.functional.binary_cross_entropy_with_logits(logits, targets.float(), (targets >= 0).float())

    own = optimizers(network, settings.learning_rate, settings.weight_decay)
    schedule = cosine_schedule(settings.epochs)
    train(network, own, losses, _BATCHES, schedule, checkpoint=checkpoint, seed=settings.seed, title="detector")
    return network
