"""What a speech detector looks at, and the removal from filterbanks of what it finds not to be speech."""

from functools import cache

import numpy as np

from afr.features.level import DECIBEL, frame_energies, nearby_maximum
from afr.features.spectral import SpectralSettings, mel_edges

_BANDS = mel_edges(7600, 38)[1:-1]  # The telephone's, so that one detector serves every rate.
_DEPTH = 12.0  # natural log of power: bands further below the frame's energy are all alike
_LAGS = (-30, -12, -5, -2, -1, 1, 2, 5, 12, 30)  # frames with which each frame's energy is compared
DETECTOR_INPUTS = len(_BANDS) + len(_LAGS)
DETECTOR_INPUT_REACH = max(_LAGS)
DIGITAL_SILENCE = -16.0

_SURE, _POSSIBLE = 0.8, 0.15  # Speech starts from frames that are sure, and spreads through those that are possible.
_ONE_WORD, _DOUBTFUL = 250, 0.25  # frames, and a probability
_STEADY = 2  # frames on either side over which speech must hold a level; a click does not
_TOO_LOUD = 10 * DECIBEL  # above the speech nearby
_TREBLE = -15 * DECIBEL
_HARMLESS = -25 * DECIBEL
_MARGIN = 20  # frames beside speech, which may hold a faint consonant
_BRIEF = 8  # frames that are bridged


@cache
def _to_bands(settings: SpectralSettings) -> np.ndarray:
    """Return (bins, bands), which interpolates filterbanks at the detector's bands."""
    centres = mel_edges(settings.rate, settings.bins, settings.band)[1:-1]
    return np.array([np.interp(_BANDS, centres, one_bin) for one_bin in np.eye(settings.bins)], np.float32)


def detector_input(filterbanks: np.ndarray, settings: SpectralSettings) -> np.ndarray:
    """Return each frame's spectral shape and its changes of energy, neither of which depends on any level.

    `filterbanks` is (..., frames, bins), and the result (..., frames, DETECTOR_INPUTS), with values from 0 to 4.
    """
    bands = filterbanks @ _to_bands(settings)
    energy = frame_energies(bands)[..., None]
    shape = (bands - energy + _DEPTH).clip(0) * (4 / _DEPTH)
    frames = bands.shape[-2]
    others = energy[..., (np.arange(frames)[:, None] + _LAGS).clip(0, frames - 1), 0]
    return np.concatenate([shape, 2 + 2 * np.tanh((energy - others) / 4)], axis=-1)


def runs_of(marked: np.ndarray) -> np.ndarray:
    """Return (runs, 2): the first frame and the end of each run of true values."""
    return np.flatnonzero(np.diff(marked, prepend=False, append=False)).reshape(-1, 2)


def speech_frames(probabilities: np.ndarray, may_be_one_word: bool = False) -> np.ndarray:
    speech = np.zeros(len(probabilities), np.bool_)
    # A brief recording may be one word that is mostly hiss and bursts, with nothing surer to start from.
    is_one_doubtful_word = (may_be_one_word or len(probabilities) < _ONE_WORD) and probabilities.max(initial=0) <= _SURE
    for first, end in runs_of(probabilities > _POSSIBLE):
        speech[first:end] = probabilities[first:end].max() > (_DOUBTFUL if is_one_doubtful_word else _SURE)
    return speech


def loudness(filterbanks: np.ndarray, settings: SpectralSettings) -> np.ndarray:
    """Return each frame's energy with the treble turned down, since pre-emphasis makes an s louder than any vowel."""
    treble = mel_edges(settings.rate, settings.bins, settings.band)[1:-1] > _BANDS[-1]
    return frame_energies(filterbanks + np.float32(_TREBLE) * treble)


def other_sounds(energy: np.ndarray, speech: np.ndarray) -> list[tuple[int, int]]:
    """Return the stretches of bangs, music and loud noise, given each frame's loudness and whether it is speech.

    A network would hear phones in them, and they would set the level for the speech around. Quiet pauses do no harm.
    """
    if not speech.any():
        return [(0, len(energy))]
    steady = -nearby_maximum(-np.where(speech, energy, DIGITAL_SILENCE), _STEADY)
    above_speech, found = energy - nearby_maximum(steady), []
    for first, end in runs_of(~speech | (above_speech > _TOO_LOUD)).tolist():
        excess = above_speech[first:end]
        # What is louder than speech goes with all of its echo; anything else may be the speech's own edge.
        first += _MARGIN if first > 0 and excess[:_MARGIN].max() < 0 else 0
        end -= _MARGIN if end < len(energy) and excess[-_MARGIN:].max() < 0 else 0
        if first < end and excess.max() > _HARMLESS:
            found.append((first, end))
    return found


def silence(filterbanks: np.ndarray, stretches: list[tuple[int, int]]) -> None:
    """Erase stretches. A brief one may lie inside a word, where silence would pass for a stop, so it is bridged."""
    for first, end in stretches:
        if end - first <= _BRIEF and first > 0 and end < len(filterbanks):
            filterbanks[first:end] = np.linspace(filterbanks[first - 1], filterbanks[end], end - first + 2)[1:-1]
        else:
            filterbanks[first:end] = DIGITAL_SILENCE
