"""Log mel filterbanks and MFCCs with the values that Kaldi computes when its dither is off."""

from collections.abc import Callable
from dataclasses import dataclass, replace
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
_WINDOWS: dict[str, Callable[[int], np.ndarray]] = {
    "povey": lambda length: np.hanning(length) ** 0.85,
    "hamming": np.hamming,
    "hanning": np.hanning,
    "blackman": np.blackman,
    "rectangular": np.ones,
}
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
    low_freq: float = 20.0
    high_freq: float = 0.0  # in Hz; if not positive, counted from half the rate
    window: Literal["povey", "hamming", "hanning", "blackman", "rectangular"] = "povey"
    energy_floor: float = 0.0

    def __post_init__(self) -> None:
        if self.rate < 4000 or self.rate % 100:
            raise InputError("rate (Kaldi's --sample-frequency) must be a multiple of 100 from 4000")
        if self.bins < 3 or (self.kind == "mfcc" and not 1 <= self.cepstra <= self.bins):
            raise InputError("bins (Kaldi's --num-mel-bins) must be at least 3, and cepstra (--num-ceps) 1 to bins")
        if not 0 <= self.band[0] < self.band[1] <= self.rate / 2:
            raise InputError("low_freq and high_freq (Kaldi's --low-freq, --high-freq) must lie below half the rate")

    @property
    def band(self) -> tuple[float, float]:
        """The filters' lowest and highest frequency, in Hz."""
        return self.low_freq, self.high_freq if self.high_freq > 0 else self.rate / 2 + self.high_freq

    def frame_centres(self, frames: int) -> np.ndarray:
        return FRAME_SHIFT * np.arange(frames) + (FRAME_LENGTH if self.snip_edges else FRAME_SHIFT) / 2


def mel(hertz: np.ndarray | float) -> np.ndarray:
    return 1127 * np.log1p(np.asarray(hertz) / 700)


def mel_edges(rate: int, bins: int, band: tuple[float, float] | None = None) -> np.ndarray:
    """Return bins + 2 points in mel; filter i rises from point i and peaks at point i + 1."""
    low, high = band or (SpectralSettings.low_freq, rate / 2)
    return np.linspace(mel(low), mel(high), bins + 2)


@cache
def _filters(settings: SpectralSettings, fft_size: int) -> np.ndarray:
    """Return (2 x spectrum bins, filters): each row twice, to weigh squared real and imaginary parts in one go."""
    rate, edges = settings.rate, mel_edges(settings.rate, settings.bins, settings.band)
    distance = np.abs(mel(np.fft.rfftfreq(fft_size, 1 / rate))[:, None] - edges[1:-1]) / (edges[1] - edges[0])
    return np.maximum(1 - distance, 0).repeat(2, axis=0).astype(np.float32)


@cache
def _window(name: str, length: int) -> np.ndarray:
    return (32768 * _WINDOWS[name](length)).astype(np.float32)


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
    shift, length = round(FRAME_SHIFT * settings.rate), int(FRAME_LENGTH * settings.rate)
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
        # The whole span is pre-emphasized at once. Only a frame's first sample differs: it is its own predecessor.
        emphasized = span.copy()
        emphasized[1:] -= _PREEMPHASIS * span[:-1]
        windowed = padded[:rows, :length]
        np.subtract(sliding_window_view(emphasized, length)[::shift], (1 - _PREEMPHASIS) * means, out=windowed)
        windowed[:, :1] = (1 - _PREEMPHASIS) * (frames[:, :1] - means)
        windowed *= _window(settings.window, length)
        # With a scale, numpy transforms float32 as it is; without one it converts to float64 first.
        spectrum = np.fft.rfft(padded[:rows], norm="forward").view(np.float32)
        spectrum *= spectrum
        values = np.log(np.maximum(fft_size**2 * (spectrum @ _filters(settings, fft_size)), _FLOOR))
        if settings.kind == "mfcc":
            values = values @ _cosines(settings.bins, settings.cepstra)
            if settings.use_energy:
                energy = 32768.0**2 * np.square(frames - means).sum(axis=1)
                values[:, 0] = np.log(np.maximum(energy, max(settings.energy_floor, float(_FLOOR))))
        result[first : first + rows] = values
    return result


class FeatureStream:
    """Gives the frames of `compute_features` for samples that arrive in pieces."""

    def __init__(self, settings: SpectralSettings) -> None:
        self._settings, self._snipped = settings, replace(settings, snip_edges=True)
        self._shift, self._length = round(FRAME_SHIFT * settings.rate), int(FRAME_LENGTH * settings.rate)
        self._origin = 0 if settings.snip_edges else self._shift // 2 - self._length // 2
        self._pieces = [np.zeros(0, np.float32)]
        self._received = self._dropped = self._frames = 0

    def add(self, samples: np.ndarray) -> None:
        if len(samples):
            self._pieces.append(samples)
            self._received += len(samples)

    def lacking(self, frames: int) -> int:
        """Return how many more samples the stream's first `frames` need."""
        return max(self._origin + (frames - 1) * self._shift + self._length - self._received, 0)

    def take(self, frames: int) -> np.ndarray:
        """Return those of the stream's first `frames` that were not taken before."""
        samples = np.concatenate(self._pieces) if len(self._pieces) > 1 else self._pieces[0]
        start, count = self._origin + self._frames * self._shift - self._dropped, frames - self._frames
        span = _span(samples, start, start + (count - 1) * self._shift + self._length) if count > 0 else samples[:0]
        used = max(start + count * self._shift - self._length, 0)  # A frame's length stays, to be mirrored at the end.
        self._pieces, self._dropped, self._frames = [samples[used:]], self._dropped + used, frames
        return compute_features(span, self._snipped)

    def take_rest(self) -> np.ndarray:
        if self._received < self._length:
            return self.take(0)
        if self._settings.snip_edges:
            return self.take(1 + (self._received - self._length) // self._shift)
        return self.take((self._received + self._shift // 2) // self._shift)
