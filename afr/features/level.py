"""Filterbanks relative to the loudest sound nearby, so that a recording's gain does not matter.

The mean is not removed: in a single word it is the vowel, not the channel.
"""

import math
from typing import Any

import numpy as np

DECIBEL = math.log(10) / 10  # in the natural log of power
FLOOR = -13.5  # below the level, 59 dB: what is fainter is breath and hiss
_SCALE = 0.35
LEVEL_REACH = 400  # frames on either side that set the level
_MOST_BOOST = 7.0  # 30 dB: a long pause is not raised to the level of speech
_FAINTEST = 9.0  # the level of a few bits of 16-bit noise


def frame_energies(filterbanks: np.ndarray) -> np.ndarray:
    return np.log(np.exp(filterbanks).sum(axis=-1))


def nearby_maximum(values: np.ndarray, reach: int = LEVEL_REACH) -> np.ndarray:
    if len(values) <= reach:
        return np.full(len(values), values.max())
    # The maxima of windows of 2, 4, 8... values, and then of two such windows that overlap.
    maxima, width, wanted = (
        np.concatenate([values[:1].repeat(reach), values, values[-1:].repeat(reach)]),
        1,
        2 * reach + 1,
    )
    while width < wanted:
        step = min(width, wanted - width)
        maxima, width = np.maximum(maxima[:-step], maxima[step:]), width + step
    return maxima


def levels(energy: np.ndarray, loudest: float) -> np.ndarray:
    """Return each frame's level, given the energies and the greatest of the whole recording."""
    return np.maximum(nearby_maximum(energy), max(loudest - _MOST_BOOST, _FAINTEST))


def relative_to_level(filterbanks: np.ndarray) -> np.ndarray:
    energy = frame_energies(filterbanks)
    return filterbanks - levels(energy, energy.max())[:, None]


def network_input(relative: np.ndarray) -> np.ndarray:
    """Return values from 0, for digital silence, to about 5. Works on tensors too."""
    return (relative - FLOOR).clip(0) * _SCALE


def relative_from_input(inputs: Any) -> Any:
    """Undo `network_input`, for an array or a tensor."""
    return inputs / _SCALE + FLOOR
