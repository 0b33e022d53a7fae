"""The sequence loss for rows in many languages, each of which competes only with paths of its own language."""

from collections import Counter

import numpy as np
import torch

from afr.acoustic.composition import entry_classes
from afr.training.landmark_training import IGNORED, UNIT, crossed_steps, step_places
from afr.training.moves import BigramMoves
from afr.training.multilingual import Inventory
from afr.training.path_loss import path_loss

IMPOSSIBLE = -1e4
_PRIOR_COUNT = 10  # pairs that the unigram is worth
_BACK_OFF = 0.2  # the share of a bigram that is left to the unigram, however many pairs there are


def _bigram(pairs: Counter[tuple[int, int]], units: np.ndarray) -> np.ndarray:
    counts = np.array([[pairs[left, right] for right in units] for left in units], float)
    unigram = (counts.sum(axis=0) + 1) / (counts.sum() + len(units))
    smoothed = (counts + _PRIOR_COUNT * unigram) / (counts.sum(axis=1, keepdims=True) + _PRIOR_COUNT)
    return (1 - _BACK_OFF) * smoothed + _BACK_OFF * unigram


class LanguagePaths:
    """Each language's units get small numbers of their own, so that the sum over all paths stays cheap."""

    def __init__(self, inventory: Inventory, device: str) -> None:
        members = [np.flatnonzero(np.append(1, counts[1:])) for counts in inventory.counts]  # Silence is always one.
        size, count = max(map(len, members)), len(inventory.units)
        self._classes = entry_classes(size)
        self._local = np.full((len(members), count + 1), IGNORED)  # The last is for IGNORED.
        columns, self._bigrams = np.zeros((len(members), 2, size), np.int64), np.zeros((len(members), size, size))
        for language, own in enumerate(members):
            self._local[language, own] = np.arange(len(own))
            columns[language, :, : len(own)] = own, count + own
            self._bigrams[language, : len(own), : len(own)] = _bigram(inventory.pairs[language], own)
        absent = np.arange(size) >= np.array([len(own) for own in members])[:, None]
        self._columns = torch.tensor(columns.reshape(len(members), -1), device=device)
        self._absent = torch.tensor(np.tile(absent, 2), device=device)
        self._bigram_tensor = torch.tensor(self._bigrams, dtype=torch.float32, device=device)

    def local_units(self, labels: np.ndarray, languages: np.ndarray) -> np.ndarray:
        """Return each frame's unit by its number in its row's language, or IGNORED if that lacks it."""
        return self._local[languages[:, None], labels[..., UNIT]]

    def loss(self, logits: torch.Tensor, labels: np.ndarray, languages: np.ndarray) -> torch.Tensor:
        local = labels.copy()
        local[..., UNIT] = self.local_units(labels, languages)
        left, right, known = step_places(local)
        crossed = crossed_steps(left, right)
        chosen = torch.tensor(languages, device=logits.device)
        own = logits.gather(2, self._columns[chosen, None].expand(-1, logits.shape[1], -1))
        own = own.masked_fill(self._absent[chosen, None], IMPOSSIBLE)
        moves = BigramMoves(self._bigram_tensor[chosen])
        loss = path_loss(own, self._classes, np.where(known, right, IGNORED), crossed, moves)
        # All the right paths have the same bigram probability, which changes no gradient.
        crossings = self._bigrams[languages[:, None], np.roll(right, 1, axis=1).clip(0), right.clip(0)][crossed]
        return loss - float(np.log(crossings).sum()) / right.size
