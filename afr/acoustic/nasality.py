"""How nasal a vowel is, from a further head of a composed network and from a small network on the spectrum alone.

The head knows voices and vowels, but also hears a nasal consonant coming. The small network sees only 20 ms.
"""

import zlib
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

import numpy as np

from afr.acoustic.weights import HEADS, Weights, read_arrays
from afr.features.level import frame_energies

NASALITY = "nasality"  # the head, and the part of a model that holds all these weights
VELUM = "VEL"
_LAYERS = [f"{NASALITY}.spectrum.{number}" for number in range(3)]
_VOWELS = ("vowel", "schwa", "diphthong")  # values of manner
_DEPTH = 11.0  # natural log of power: bands further below the frame's energy are all alike
_HEAD_WEIGHT, _SPECTRUM_WEIGHT = 0.8, 0.5  # on their log odds, which overlap
_CHUNK = 4000  # frames; even


def _key(trunk: bytes) -> str:
    """A head suits only the trunk that it was fitted to, whatever that is called."""
    return f"{zlib.crc32(trunk):08x}"


def write_nasality(folder: Path, heads: Mapping[bytes, np.ndarray], layers: Sequence[np.ndarray]) -> None:
    """`heads` has each trunk's. A head and each row of a layer are weights, and then a bias."""
    arrays: dict[str, Any] = {_key(trunk): head for trunk, head in heads.items()} | dict(zip(_LAYERS, layers))
    np.savez(folder / HEADS, **arrays)


def with_nasality(weights: Weights, folder: Path) -> Weights:
    """Return the weights with those of a part's folder, or as they are if it was not fitted to them."""
    part = read_arrays(folder / HEADS)
    if (head := part.get(_key(weights.trunk))) is None:
        return weights
    own = {f"{NASALITY}.weight": head[None, :-1], f"{NASALITY}.bias": head[-1:]}
    return weights._replace(arrays=weights.arrays | own | {name: part[name] for name in _LAYERS})


def vowel_probability(manner: np.ndarray, values: Sequence[str]) -> np.ndarray:
    return manner[:, np.flatnonzero(np.isin(values, _VOWELS))].sum(axis=1)


def spectral_shape(filterbanks: np.ndarray) -> np.ndarray:
    """Return the small network's input, from -1.5 to 1.8, which does not depend on the level."""
    return (filterbanks - frame_energies(filterbanks)[:, None] + _DEPTH).clip(0) * 0.3 - 1.5


def _spectral_log_odds(layers: Sequence[np.ndarray], filterbanks: np.ndarray) -> np.ndarray:
    """Return a value for each frame, the same for the two of a step."""
    pairs = np.arange(len(filterbanks) + len(filterbanks) % 2).clip(0, len(filterbanks) - 1).reshape(-1, 2)
    values = spectral_shape(filterbanks[pairs, : layers[0].shape[1] - 1].mean(axis=1))
    for layer in layers[:-1]:
        values = np.maximum(values @ layer[:, :-1].T + layer[:, -1], 0)
    return (values @ layers[-1][0, :-1] + layers[-1][0, -1]).repeat(2)[: len(filterbanks)]


def heard_velum(weights: Weights, expected: np.ndarray, vowel: np.ndarray, filterbanks: np.ndarray) -> np.ndarray:
    """Return (frames, 3): closed, open and silence, given the network's own and each frame's probability of a vowel."""
    if _LAYERS[0] not in weights.arrays:
        return expected
    layers, rows = [weights.arrays[name] for name in _LAYERS], np.arange(len(expected)).clip(0, len(filterbanks) - 1)
    pieces = [_spectral_log_odds(layers, filterbanks[own]) for own in np.split(rows, range(_CHUNK, len(rows), _CHUNK))]
    log_odds = np.log((expected[:, 1] + 1e-9) / (expected[:, 0] + 1e-9))
    log_odds += vowel * (_SPECTRUM_WEIGHT * np.concatenate(pieces) - (1 - _HEAD_WEIGHT) * log_odds)
    speech, is_open = 1 - expected[:, 2], 1 / (1 + np.exp(-log_odds))
    return np.column_stack([speech * (1 - is_open), speech * is_open, expected[:, 2]])
