"""How nearly the low frequencies of a signal repeat, as they do while the vocal folds vibrate."""

from functools import cache
from typing import NamedTuple

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from afr.features.spectral import FRAME_SHIFT

_RATE = 2000  # Hz. Voicing is strongest in the first harmonics, and frication is weakest there.
_LOWEST, _HIGHEST = 55, 800  # Hz, the band that is kept
_SHORTEST_LAG, _LONGEST_LAG = 4, 34  # samples: 500 to 59 Hz. A higher voice also repeats after two periods.
_SPARE_LAGS = 4  # on either side, for interpolation
_FINER = 3  # lags to a sample
_WINDOW = 20  # samples
_MARGIN = 10  # frames of signal on either side of a block, for the filters and the longest lag
_BLOCK = 2000  # frames at a time


class Periodicity(NamedTuple):
    """`strength` runs from about 0.5 in noise to 1. `decibels` is the power below 800 Hz, with 0 for full scale."""

    strength: np.ndarray
    decibels: np.ndarray


def periodicity(samples: np.ndarray, rate: int, shift: float = FRAME_SHIFT) -> Periodicity:
    """Measure mono samples, at a rate that is a multiple of 100, in frames centred at (i + 0.5) x shift seconds.

    `shift` is 1, 2, 5 or 10 ms. A frame depends on no sample that is more than 60 ms from it.
    """
    hop, size = round(shift * _RATE), rate // 100
    frames = int(len(samples) / rate / shift + 0.5)
    pieces = [np.zeros((2, 0), np.float32)]
    for start in range(0, len(samples), _BLOCK * size):
        low = _low_band(_padded(samples, start - _MARGIN * size, start + (_BLOCK + _MARGIN) * size, size), rate)
        pieces.append(_measure(low, hop))
    return Periodicity(*np.concatenate(pieces, axis=1)[:, :frames])


def _padded(samples: np.ndarray, start: int, end: int, size: int) -> np.ndarray:
    """Return samples[start:end] in rows of `size`. The edges are held, so that an offset makes no step."""
    end = min(end, (-(-len(samples) // size) + _MARGIN) * size)
    padding = max(-start, 0), max(end - len(samples), 0)
    return np.pad(samples[max(start, 0) : end].astype(np.float32, copy=False), padding, "edge").reshape(-1, size)


def _low_band(rows: np.ndarray, rate: int) -> np.ndarray:
    low = _low_passed(rows, _low_pass(rate, _HIGHEST, 1))
    return (low - _low_passed(low, _low_pass(_RATE, _LOWEST, 3))).ravel()


@cache
def _low_pass(rate: int, cutoff: float, reach: int) -> np.ndarray:
    """Return a windowed sinc as (rows from -reach to reach, samples in a row of 10 ms, results at _RATE)."""
    size = rate // 100
    inputs, results = np.arange(-reach * size, (reach + 1) * size) + 0.5, np.arange(_RATE // 100) + 0.5
    seconds = inputs[:, None] / rate - results / _RATE
    window = np.cos(np.pi / 2 * np.clip(seconds / (reach * FRAME_SHIFT), -1, 1)) ** 2
    taps = np.sinc(2 * cutoff * seconds) * window
    return (taps / taps.sum(axis=0)).reshape(2 * reach + 1, size, -1).astype(np.float32)


def _low_passed(rows: np.ndarray, taps: np.ndarray) -> np.ndarray:
    reach, count = len(taps) // 2, len(rows) - len(taps) + 1
    inner = sum(rows[place : place + count] @ own for place, own in enumerate(taps))
    return np.pad(inner, ((reach, reach), (0, 0)))


@cache
def _interpolation() -> np.ndarray:
    """Return (finer lags, whole lags)."""
    finer = np.arange(_FINER * _SHORTEST_LAG - 1, _FINER * _LONGEST_LAG + 2) / _FINER
    distance = finer[:, None] - np.arange(_LONGEST_LAG + _SPARE_LAGS + 1)
    taps = np.sinc(distance) * np.cos(np.pi / 2 * np.clip(distance / (_SPARE_LAGS + 1), -1, 1))
    return (taps / taps.sum(axis=1, keepdims=True)).astype(np.float32)


def _measure(low: np.ndarray, hop: int) -> np.ndarray:
    """Return the highest peak of the normalized cross-correlation, and the power, for the frames inside the margins."""
    margin = _MARGIN * _RATE // 100
    count, first = (len(low) - 2 * margin) // hop, margin + (hop - _WINDOW) // 2
    windows = sliding_window_view(low, _WINDOW)
    energies = np.einsum("ij,ij->i", windows, windows) + 1e-11
    scales = energies**-0.5
    correlations = np.empty((_interpolation().shape[1], count), np.float32)
    for lag, row in enumerate(correlations):
        # The two windows lie on either side of the frame's centre, so that onsets and offsets are treated alike.
        early, late = (slice(start, start + count * hop, hop) for start in (first - lag // 2, first - lag // 2 + lag))
        row[:] = np.einsum("ij,ij->i", windows[early], windows[late]) * scales[early] * scales[late]
    finer = _interpolation() @ correlations
    is_peak = (finer[1:-1] > finer[:-2]) & (finer[1:-1] >= finer[2:])
    strength = (finer[1:-1] * is_peak).max(axis=0).clip(0, 1)
    return np.stack([strength, 10 * np.log10(energies[first::hop][:count] / _WINDOW)])
