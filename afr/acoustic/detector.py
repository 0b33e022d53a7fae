"""Tells speech from music, tones and noise, with a small sequence network."""

from typing import NamedTuple

import numpy as np

from afr.acoustic.cards import FrontEnd
from afr.acoustic.weights import Runner, Weights
from afr.features.spectral import FRAME_SHIFT, SpectralSettings, compute_features
from afr.features.speech import (
    DETECTOR_INPUT_REACH,
    DIGITAL_SILENCE,
    detector_input,
    loudness,
    other_sounds,
    silence,
    speech_frames,
)

_CHUNK = 6000  # frames
_PADDING = 20  # frames of digital silence at each end, as in training
_FOR_ENCODERS = SpectralSettings("fbank", 16000, 52)


class Heard(NamedTuple):
    """A network's features of a recording's speech alone, and each 10 ms frame's probability of being speech."""

    features: np.ndarray
    speech: np.ndarray


class SpeechDetector:
    """`reach` counts the steps on either side that can affect a step, and `context` the frames."""

    def __init__(self, weights: Weights, reach: int) -> None:
        self._runner, self.context = Runner(weights), 2 * reach + DETECTOR_INPUT_REACH

    def probabilities(self, filterbanks: np.ndarray, settings: SpectralSettings, goes_on: bool = False) -> np.ndarray:
        """Return, for each frame, the probability that it is speech and is not drowned by another sound.

        If the sound `goes_on`, no silence is put after it.
        """
        frames, pieces = len(filterbanks), []
        for first in range(0, frames, _CHUNK):
            start = max(first - self.context, 0)
            piece = filterbanks[start : first + _CHUNK + self.context]
            after = len(piece) % 2 + (0 if goes_on else _PADDING)
            padded = np.full((_PADDING + len(piece) + after, settings.bins), DIGITAL_SILENCE, np.float32)
            padded[_PADDING : _PADDING + len(piece)] = piece
            logits = self._runner.frame_logits(self._runner.hidden(detector_input(padded, settings)))[:, 0]
            pieces.append(logits[_PADDING + first - start :][: min(_CHUNK, frames - first)])
        return 1 / (1 + np.exp(-np.concatenate(pieces).clip(-30, 30)))

    def hear(self, front_end: FrontEnd, samples: np.ndarray, *, assume_speech: bool = False) -> Heard:
        """Silence all other sounds. With `assume_speech`, a recording in which none is found stays as it is."""
        settings = _FOR_ENCODERS if front_end.is_encoder else front_end.spectral
        filterbanks = compute_features(samples, settings)
        probabilities = self.probabilities(filterbanks, settings)
        speech = speech_frames(probabilities)
        stretches = other_sounds(loudness(filterbanks, settings), speech) if speech.any() or not assume_speech else []
        if not front_end.is_encoder:
            silence(filterbanks, stretches)
            return Heard(filterbanks, probabilities)
        samples, shift = samples.copy(), round(FRAME_SHIFT * front_end.rate)
        for first, end in stretches:
            samples[first * shift : end * shift] = 0
        return Heard(front_end.features(samples), probabilities)


class RecentSound:
    """A stream's frames from `start` to `end`: their `filterbanks`, `loudness` and probability of being `speech`."""

    def __init__(self, detector: SpeechDetector | None, settings: SpectralSettings) -> None:
        self._detector, self._settings = detector, settings
        self.start, self.filterbanks = 0, np.zeros((0, settings.bins), np.float32)
        self.loudness = self.speech = np.zeros(0, np.float32)

    @property
    def end(self) -> int:
        return self.start + len(self.filterbanks)

    def add(self, filterbanks: np.ndarray, settled: int, goes_on: bool) -> None:
        """Add frames, and judge again all from the frame `settled` on, now that more is known of what follows them."""
        self.filterbanks = np.concatenate([self.filterbanks, filterbanks])
        self.loudness = np.concatenate([self.loudness, loudness(filterbanks, self._settings)])
        if self._detector is None:
            self.speech = np.ones(len(self.filterbanks), np.float32)
            return
        kept = max(settled - self.start, 0)
        first = max(kept - self._detector.context, 0)
        found = self._detector.probabilities(self.filterbanks[first:], self._settings, goes_on)
        self.speech = np.concatenate([self.speech[:kept], found[kept - first :]])

    def forget_before(self, frame: int) -> None:
        count = max(frame - self.start, 0)
        self.start += count
        self.filterbanks, self.loudness, self.speech = (
            self.filterbanks[count:],
            self.loudness[count:],
            self.speech[count:],
        )
