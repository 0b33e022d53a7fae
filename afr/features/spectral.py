"""Log mel filterbanks and MFCCs with the values that Kaldi computes when its dither is off."""

from dataclasses import dataclass
from functools import cache
from typing import Literal

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from afr.errors import InputError

FRAME_SHIFT = 0.01
FRAME_LENGTH = 0.025
_PREEMPHASIS = 0.97
_LIFTER = 22
_FLOOR = np.finfo(np.float32).eps
_BLOCK = 512  # frames at a time: small enough to stay in the processor's cache


@dataclass(frozen=True)
class SpectralSettings:
    """With `snip_edges` false, frame i is centred at 5 ms + 10 ms x i; with true, at 12.5 ms + 10 ms x i."""

    kind: Literal["mfcc", "fbank"] = "mfcc"
    rate: int = 8000
    bins: int = 23
    cepstra: int = 13
    use_energy: bool = False
    snip_edges: bool = False

    def __post_init__(self) -> None:
        if self.rate < 4000 or self.rate % 200 or self.bins < 3 or (self.kind == "mfcc" and self.cepstra > self.bins):
            raise InputError("rate must be a multiple of 200 from 4000, and bins at least 3 and at least cepstra")

    def frame_centres(self, frames: int) -> np.ndarray:
        return FRAME_SHIFT * np.arange(frames) + (FRAME_LENGTH if self.snip_edges else FRAME_SHIFT) / 2


def mel(hertz: np.ndarray | float) -> np.ndarray:
    return 1127 * np.log1p(np.asarray(hertz) / 700)


def mel_edges(rate: int, bins: int) -> np.ndarray:
    """Return bins + 2 points in mel; filter i rises from point i and peaks at point i + 1."""
    return np.linspace(mel(20), mel(rate / 2), bins + 2)


@cache
def _filters(rate: int, bins: int, fft_size: int) -> np.ndarray:
    """Return (2 x spectrum bins, filters): each row twice, to weigh squared real and imaginary parts in one go."""
    edges = mel_edges(rate, bins)
    distance = np.abs(mel(np.fft.rfftfreq(fft_size, 1 / rate))[:, None] - edges[1:-1]) / (edges[1] - edges[0])
    return np.maximum(1 - distance, 0).repeat(2, axis=0).astype(np.float32)


@cache
def _window(length: int) -> np.ndarray:
    return (32768 * np.hanning(length) ** 0.85).astype(np.float32)


def lifter(cepstra: int) -> np.ndarray:
    """Return the factor by which each MFCC is scaled."""
    return (1 + _LIFTER / 2 * np.sin(np.pi * np.arange(cepstra) / _LIFTER)).astype(np.float32)


@cache
def _cosines(bins: int, cepstra: int) -> np.ndarray:
    order = np.arange(cepstra)
    basis = np.cos(np.pi / bins * (np.arange(bins)[:, None] + 0.5) * order) * np.sqrt(np.where(order, 2, 1) / bins)
    return (basis * lifter(cepstra)).astype(np.float32)


def _span(samples: np.ndarray, start: int, end: int) -> np.ndarray:
    """Return samples[start:end], mirrored beyond the recording's edges."""
    before, after = max(-start, 0), max(end - len(samples), 0)
    inside = samples[start + before : end - after]
    return np.concatenate([samples[:before][::-1], inside, samples[len(samples) - after :][::-1]])


def compute_features(samples: np.ndarray, settings: SpectralSettings) -> np.ndarray:
    """Return (frames, cepstra or bins) for at least 25 ms of mono float32 samples with full scale 1."""
    shift, length = round(FRAME_SHIFT * settings.rate), round(FRAME_LENGTH * settings.rate)
    fft_size = 1 << (length - 1).bit_length()
    if settings.snip_edges:
        count, origin = max(1 + (len(samples) - length) // shift, 0), 0
    else:
        count, origin = (len(samples) + shift // 2) // shift, shift // 2 - length // 2
    result = np.empty((count, settings.cepstra if settings.kind == "mfcc" else settings.bins), np.float32)
    padded = np.zeros((min(count, _BLOCK), fft_size), np.float32)
    for first in range(0, count, _BLOCK):
        rows = min(_BLOCK, count - first)
        span = _span(samples, origin + first * shift, origin + (first + rows - 1) * shift + length)
        frames = sliding_window_view(span, length)[::shift]
        means = np.einsum("ij->i", frames)[:, None] / length
        # The window is zero at a frame's first sample, so the whole span can be pre-emphasised at once.
        emphasised = span.copy()
        emphasised[1:] -= _PREEMPHASIS * span[:-1]
        windowed = padded[:rows, :length]
        np.subtract(sliding_window_view(emphasised, length)[::shift], (1 - _PREEMPHASIS) * means, out=windowed)
        windowed *= _window(length)
        # With a scale, numpy transforms float32 as it is; without one it converts to float64 first.
        spectrum = np.fft.rfft(padded[:rows], norm="forward").view(np.float32)
        spectrum *= spectrum
        values = np.log(np.maximum(fft_size**2 * (spectrum @ _filters(settings.rate, settings.bins, fft_size)), _FLOOR))
        if settings.kind == "mfcc":
            values = values @ _cosines(settings.bins, settings.cepstra)
            if settings.use_energy:
                values[:, 0] = np.log(np.maximum(32768.0**2 * np.square(frames - means).sum(axis=1), _FLOOR))
        result[first : first + rows] = values
    return result
