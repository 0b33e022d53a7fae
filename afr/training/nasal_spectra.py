"""Trains the small network that tells a nasal vowel from an oral one by 20 ms of its spectrum."""

from collections.abc import Iterator, Sequence
from itertools import groupby

import numpy as np
import torch
from torch import nn

from afr.acoustic.nasality import spectral_shape
from afr.features.level import frame_energies
from afr.features.spectral import SpectralSettings, mel, mel_edges
from afr.learning.loop import Objective, cosine_schedule, train
from afr.training.augment import Augmenter, AugmentSettings
from afr.training.nasal_vowels import Vowel, balanced_weights

_PLACES = np.array([0.15, 0.3, 0.5, 0.7])  # in a vowel
_HIGHEST = 3700  # Hz, so that it serves telephone speech
_WIDTH = 128
_ROWS = 32  # of a batch. Each is augmented in its own way, and has as many spectra.
_AUGMENT = AugmentSettings(warp=1.12, contrast=1.1, reverb_share=0, signal_to_noise_db=(18, 60), channel_db=2)


def _spectra(vowels: Sequence[Vowel]) -> Iterator[np.ndarray]:
    """Yield each vowel's (places, bins), each the mean of two frames, all at one level."""
    for entry, own in groupby(vowels, lambda vowel: vowel.utterance.filterbanks):
        filterbanks = entry.read()
        spans = np.array([vowel.span for vowel in own])
        frames = (spans[:, :1] + np.diff(spans) * _PLACES).astype(int)[..., None] + [0, 1]
        spectra = filterbanks[frames.clip(0, len(filterbanks) - 1)].mean(axis=2)
        yield from (spectra - frame_energies(spectra)[..., None]).astype(np.float16)


def train_layers(vowels: Sequence[Vowel], spectral: SpectralSettings, updates: int) -> list[np.ndarray]:
    """Return each layer as (outputs, inputs and the bias)."""
    spectra, rng = np.stack(list(_spectra(vowels))), np.random.default_rng(0)
    drawn = np.hstack([rng.choice(len(vowels), (updates, _ROWS**2 // 2), p=own) for own in balanced_weights(vowels)])
    is_nasal = torch.arange(_ROWS**2) < _ROWS**2 // 2
    bins = int((mel_edges(spectral.rate, spectral.bins, spectral.band)[1:-1] < mel(_HIGHEST)).sum())
    augment = Augmenter(spectral, _AUGMENT, "cpu")

    def loss(module: nn.Module, numbers: np.ndarray) -> torch.Tensor:
        chosen = torch.from_numpy(spectra[numbers, rng.integers(len(_PLACES), size=len(numbers))]).float()
        # Transposed, every row has nasal and oral vowels.
        rows = augment.recorded_elsewhere(chosen.view(_ROWS, _ROWS, -1).transpose(0, 1), torch.tensor(True))
        inputs = spectral_shape(rows.transpose(0, 1).flatten(0, 1)[:, :bins].numpy())
        return nn.functional.binary_cross_entropy_with_logits(module(torch.from_numpy(inputs))[:, 0], is_nasal.float())

    torch.manual_seed(0)
    layers = [nn.Linear(bins, _WIDTH), nn.Linear(_WIDTH, _WIDTH), nn.Linear(_WIDTH, 1)]
    network = nn.Sequential(layers[0], nn.ReLU(), layers[1], nn.ReLU(), layers[2])
    optimizer = torch.optim.AdamW(network.parameters(), 0.004, weight_decay=0.05, fused=True)
    train(network, [optimizer], Objective(updates, lambda _, own: drawn[list(own)], loss), cosine_schedule(1))
    return [torch.column_stack([layer.weight, layer.bias]).detach().numpy() for layer in layers]
