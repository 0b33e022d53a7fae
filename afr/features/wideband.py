"""What a phonetician sees in a wideband spectrogram: the loudness of a few bands every 2 ms, and voicing."""

from dataclasses import dataclass
from functools import cache

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from afr.features.periodicity import Periodicity, periodicity
from afr.features.spectral import FRAME_SHIFT

TICK = 0.002  # seconds
TICKS_A_FRAME = round(FRAME_SHIFT / TICK)
PERIOD = 5  # ticks, an odd number: a mean over so many evens out the pulses of a low voice
_WINDOW = 0.008  # seconds
_EDGES = np.array([60, 400, 700, 1000, 1400, 1900, 2500, 3200, 4000, 5000, 6300, 8000])  # Hz
_EMPHASIS = np.array([0, 0, 0, 0, 2, 4, 6, 8, 8, 8, 8])  # decibels, against the slope of a voice's spectrum
# The voice bar, the first two formants, the higher ones, and frication.
BANDS = {"low": slice(0, 1), "middle": slice(1, 5), "upper": slice(5, 8), "high": slice(6, None), "all": slice(None)}
_BLOCK = 1024  # ticks at a time: small enough to stay in the processor's cache


@dataclass(frozen=True)
class Wideband:
    """`loudness` is (bands, ticks), the fourth root of power. Tick i is centred at i x TICK seconds."""

    loudness: np.ndarray
    periodicity: Periodicity  # of each 10 ms frame

    def excerpt(self, first: int, end: int) -> "Wideband":
        """Return the frames from `first` up to `end`."""
        ticks = slice(TICKS_A_FRAME * first, TICKS_A_FRAME * end)
        return Wideband(self.loudness[:, ticks], Periodicity(*(own[first:end] for own in self.periodicity)))

    def power(self, first: int, end: int) -> np.ndarray:
        """Return (bands, ticks). Beyond the recording's edges, the sound stays as it was."""
        held = self.loudness.take(np.arange(first, end), axis=1, mode="clip").astype(np.float32)
        return np.square(np.square(held))


def wideband(samples: np.ndarray, rate: int) -> Wideband:
    """Measure mono samples with full scale 1. A band above half the rate is silent."""
    voice, length = periodicity(samples, rate), round(_WINDOW * rate)
    window, weights = _analysis(rate, length)
    loudness = np.empty((len(_EMPHASIS), TICKS_A_FRAME * len(voice.strength)), np.float16)
    frames = sliding_window_view(samples, length)
    for first in range(0, loudness.shape[1], _BLOCK):
        ticks = np.arange(first, min(first + _BLOCK, loudness.shape[1]))
        starts = (np.rint(ticks * (TICK * rate)).astype(int) - length // 2).clip(0, len(frames) - 1)
        windowed = frames[starts].astype(np.float32, copy=False)
        windowed -= windowed @ (window / window.sum())[:, None]  # An offset would pass for a voice bar.
        windowed *= window
        # With a scale, numpy transforms float32 as it is; without one it converts to float64 first.
        spectrum = np.fft.rfft(windowed, norm="forward").view(np.float32)
        spectrum *= spectrum
        loudness[:, ticks[0] : ticks[-1] + 1] = np.sqrt(np.sqrt(spectrum @ weights)).T
    return Wideband(loudness, voice)


@cache
def _analysis(rate: int, length: int) -> tuple[np.ndarray, np.ndarray]:
    """Return the window, and (2 x spectrum bins, bands) to weigh squared real and imaginary parts in one go."""
    hertz = np.fft.rfftfreq(length, 1 / rate)[:, None]
    weights = ((hertz >= _EDGES[:-1]) & (hertz < _EDGES[1:])) * 10 ** (_EMPHASIS / 10)
    return np.hanning(length + 2)[1:-1].astype(np.float32), weights.repeat(2, axis=0).astype(np.float32)


def moving_mean(values: np.ndarray, width: int) -> np.ndarray:
    """Return the mean of each `width` values in a row along the last axis, which gets shorter by `width` - 1.

    A difference of running sums would lose faint sounds after loud ones.
    """
    count = values.shape[-1] - width + 1
    total = values[..., :count].copy()
    for place in range(1, width):
        total += values[..., place : place + count]
    return total / width
