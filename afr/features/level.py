"""Filterbanks relative to the loudest sound nearby, so that a recording's gain does not matter.

The mean is not removed: in a single word it is the vowel, not the channel.
"""

import math
from typing import Any

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

DECIBEL = math.log(10) / 10  # in the natural log of power
FLOOR = -13.5  # below the level, 59 dB: what is fainter is breath and hiss
_SCALE = 0.35
_REACH = 400  # frames on either side that set the level
_MOST_BOOST = 7.0  # 30 dB: a long pause is not raised to the level of speech
_FAINTEST = 9.0  # the level of a few bits of 16-bit noise


def frame_energies(filterbanks: np.ndarray) -> np.ndarray:
    return np.log(np.exp(filterbanks).sum(axis=-1))


def nearby_maximum(values: np.ndarray, reach: int = _REACH) -> np.ndarray:
    if len(values) <= reach:
        return np.full(len(values), values.max())
    return sliding_window_view(np.pad(values, reach, "edge"), 2 * reach + 1).max(axis=1)


def relative_to_level(filterbanks: np.ndarray) -> np.ndarray:
    energy = frame_energies(filterbanks)
    level = np.maximum(nearby_maximum(energy), energy.max() - _MOST_BOOST)
    return filterbanks - np.maximum(level, _FAINTEST)[:, None]


def network_input(relative: np.ndarray) -> np.ndarray:
    """Return values from 0, for digital silence, to about 5. Works on tensors too."""
    return (relative - FLOOR).clip(0) * _SCALE


def relative_from_input(inputs: Any) -> Any:
    """Undo `network_input`, for an array or a tensor."""
    return inputs / _SCALE + FLOOR


def decibels(inputs: np.ndarray) -> np.ndarray:
    """Return each frame's power relative to the level, given the network's input."""
    return frame_energies(relative_from_input(inputs)) / DECIBEL
