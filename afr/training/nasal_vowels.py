"""Teaches a head to hear nasality in a vowel itself.

Few languages mark nasal vowels, but all nasalize a vowel before a nasal that ends its syllable. A network would only
listen for that consonant, so each such vowel, and as many oral ones, are moved between other vowels' neighbours.
"""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np
import torch
from tqdm import tqdm

from afr.acoustic.network import Network
from afr.errors import InputError
from afr.features.level import frame_energies
from afr.io.archive import StoredEntry
from afr.phonology.sounds import Sound
from afr.training.augment import NOTHING, Augmenter, AugmentSettings

_SHORTEST, _LONGEST = 6, 24  # frames of a vowel
_BEFORE, _ROW = 12, 48  # frames: before the vowel, and in all
_ROWS_AT_ONCE = 125
_MIDDLE = 0.15, 0.88  # the part of a vowel that is moved; its edges tell of its own neighbours
_STRETCH = 0.9, 2.0
_PAUSE_SHARE = 0.25  # of the vowels, that end their word
_AUGMENT = AugmentSettings(warp=1.12, reverb_share=0.15, channel_db=2, masked_bins=0, masked_frames=0)
# With fewer nasal steps than this, the covariance is mostly spherical. Unshrunk, a head learns the marks of splicing.
_SHRINKAGE_STEPS = 12_500
_PRIOR_LOG_ODDS = -0.8  # Most vowels are oral.


class Utterance(NamedTuple):
    """`vowels` is (vowels, 2), each one's first frame and its end."""

    filterbanks: StoredEntry
    vowels: np.ndarray


class Vowel(NamedTuple):
    """`nasality` is 0 if it is oral, and otherwise how much it counts. Those of one `kind` are otherwise alike."""

    utterance: Utterance
    number: int
    nasality: float
    kind: str

    @property
    def span(self) -> np.ndarray:
        return self.utterance.vowels[self.number]


def nasality_of(sounds: Sequence[Sound]) -> float | None:
    """Judge the middle one of five sounds. Return None for a vowel that may be nasal or oral."""
    is_nasal = [not sound.isdisjoint(("nasal", "nasalized")) for sound in sounds]
    if is_nasal[2]:
        return 8
    if "nasal" in sounds[3] and is_nasal[1]:
        return 3
    if "nasal" in sounds[3] and "vowel" not in sounds[4]:
        return 1
    return None if any(is_nasal) else 0


def balanced_weights(vowels: Sequence[Vowel]) -> tuple[np.ndarray, np.ndarray]:
    """Return the chance of drawing each as nasal, and as oral. They are alike for each kind, so that tells nothing."""
    lengths = np.diff([vowel.span for vowel in vowels]).ravel()
    nasality = np.array([vowel.nasality for vowel in vowels])
    kinds = np.unique([vowel.kind for vowel in vowels], return_inverse=True)[1]
    worth = (lengths >= _SHORTEST) * np.sqrt(np.minimum(lengths, _LONGEST))
    nasal, oral = worth * nasality, worth * (nasality == 0)
    if not (nasal.any() and oral.any()):
        raise InputError("the alignment needs vowels before a nasal and vowels far from one; give more speech")
    oral *= ((np.bincount(kinds, nasal) + 3) / (np.bincount(kinds, oral) + 10))[kinds]
    return nasal / nasal.sum(), oral / oral.sum()


def _moved(vowel: Vowel, rng: np.random.Generator) -> tuple[np.ndarray, int]:
    """Return a row of filterbanks with the vowel after one neighbour and before another, and its length there."""
    filterbanks, spans = vowel.utterance.filterbanks.read(), vowel.utterance.vowels
    first, end = vowel.span
    others = np.delete(spans, vowel.number, axis=0) if len(spans) > 1 else spans
    left, right = rng.choice(others[:, 0]), rng.choice(others[:, 1])
    length = int(np.clip((end - first) * rng.uniform(*_STRETCH), _SHORTEST, _LONGEST))
    own = (first + (end - first) * np.linspace(*_MIDDLE, length)).astype(int)
    frames = np.r_[left + 1 - _BEFORE : left + 1, own, right - 1 : right + _ROW][:_ROW]
    row, after = filterbanks[frames.clip(0, len(filterbanks) - 1)], _BEFORE + length
    if rng.random() < _PAUSE_SHARE:
        fading = row[after - 1] - rng.uniform(0.5, 2) * np.arange(1, _ROW - after + 1)[:, None]
        row[after:] = np.logaddexp(fading, filterbanks[frame_energies(filterbanks).argmin()])
    for joint in (_BEFORE - 1, after - 1):
        row[joint : joint + 2] = np.linspace(row[joint - 1], row[joint + 2], 4)[1:-1]
    return np.maximum(row, NOTHING), length


def _heard(network: Network, vowels: Sequence[Vowel], rng: np.random.Generator) -> Iterator[np.ndarray]:
    """Yield the hidden steps in the first half of each vowel, once it is moved.

    Every vowel before a nasal ends nasal, but only one that is strongly nasalized begins so.
    """
    augment = Augmenter(network.front_end.spectral, _AUGMENT, "cpu")
    for first in tqdm(range(0, len(vowels), _ROWS_AT_ONCE), disable=None, leave=False):
        rows, lengths = zip(*(_moved(vowel, rng) for vowel in vowels[first : first + _ROWS_AT_ONCE]))
        everywhere = torch.ones(len(rows), _ROW, 1, dtype=torch.bool)
        inputs = augment(torch.from_numpy(np.stack(rows)), everywhere, everywhere).flatten(0, 1).numpy()
        hidden = network.hidden_of_inputs(inputs).reshape(len(rows), _ROW // 2, -1)
        for steps, length in zip(hidden, lengths):
            yield steps[_BEFORE // 2 :][: length // 4].copy()


def discriminant(nasal: np.ndarray, oral: np.ndarray) -> np.ndarray:
    """Return the weights and then the bias that give the log odds of nasality, for two sets of (steps, width)."""
    difference, within = nasal.mean(axis=0) - oral.mean(axis=0), (np.cov(nasal.T) + np.cov(oral.T)) / 2
    ridge = _SHRINKAGE_STEPS / len(nasal) * within.diagonal().mean()
    weights = np.linalg.solve(within + ridge * np.eye(len(within)), difference)
    weights *= weights @ difference / (weights @ within @ weights)
    bias = _PRIOR_LOG_ODDS - weights @ (nasal.mean(axis=0) + oral.mean(axis=0)) / 2
    return np.append(weights, bias).astype(np.float32)


def train_head(network: Network, vowels: Sequence[Vowel], count: int) -> np.ndarray:
    """Return the `discriminant` of a network's steps in `count` of the vowels."""
    rng = np.random.default_rng(0)
    torch.manual_seed(0)
    in_turn = np.column_stack([rng.choice(len(vowels), count // 2, p=own) for own in balanced_weights(vowels)]).ravel()
    steps = list(_heard(network, [vowels[number] for number in in_turn.tolist()], rng))
    return discriminant(np.concatenate(steps[::2]), np.concatenate(steps[1::2]))
