"""The targets of a composed network: units in many languages, scored through their descriptors, and each feature."""

from collections import Counter
from dataclasses import dataclass

import numpy as np
import torch
from torch import nn
from torch.nn import functional

from afr.acoustic.composition import (
    DESCRIPTORS,
    PARTS,
    UNITS,
    articulatory_descriptors,
    composition,
    qualified,
)
from afr.acoustic.weights import FRAMES
from afr.phonology.sounds import alphabet
from afr.phonology.views import SEQUENCE
from afr.search.graph import STATES
from afr.training.acoustic_training import Targets
from afr.training.calibration import CalibratedSettings
from afr.training.landmark_training import IGNORED, STATE, UNIT
from afr.training.language_paths import IMPOSSIBLE, LanguagePaths
from afr.training.multilingual import CONTEXT, LANGUAGE, Inventory, feature_labels
from afr.training.sequence import class_loss

FEATURES = "features"  # the name of the mean loss of the features' own heads
_ENOUGH = 150  # units that must have a descriptor, for it to be learned


@dataclass(frozen=True)
class ComposedSettings(CalibratedSettings):
    """`weights` says how often each set is drawn from; by default, in proportion to its hours.

    Without `compose`, each unit has weights of its own, as in a plain softmax. In each batch the share
    `conjunction_dropout` of the conjunctions is left out, as it will be for a sound that training never held.
    """

    weights: dict[str, float] | None = None
    compose: bool = True
    conjunction_dropout: float = 0.2

    def __post_init__(self) -> None:
        super().__post_init__()
        self.check_log_odds(alphabet().reported)


class ComposedHead(nn.Linear):
    """Its rows are (outer parts, descriptors, inner parts), and its classes have units in place of descriptors."""

    def __init__(self, width: int, parts: tuple[int, int], matrix: np.ndarray, dropout: np.ndarray) -> None:
        super().__init__(width, parts[0] * matrix.shape[1] * parts[1])
        self._outer = parts[0]
        self.matrix = nn.Buffer(torch.tensor(matrix), persistent=False)
        self.dropout = nn.Buffer(torch.tensor(dropout), persistent=False)

    def reset_parameters(self) -> None:
        nn.init.zeros_(self.weight)
        nn.init.zeros_(self.bias)

    def forward(self, hidden: torch.Tensor) -> torch.Tensor:
        matrix = self.matrix * (torch.rand_like(self.dropout) >= self.dropout) if self.training else self.matrix
        with torch.autocast(hidden.device.type, enabled=False):
            weight = matrix @ self.weight.view(self._outer, matrix.shape[1], -1)
            bias = matrix @ self.bias.view(self._outer, matrix.shape[1], -1)
        return functional.linear(hidden, weight.view(-1, self.in_features), bias.flatten())


def _descriptor_names(inventory: Inventory, compose: bool) -> list[str]:
    counts, own = Counter[str](), []
    for (table, unit), count in zip(inventory.units, inventory.counts.sum(axis=0)):
        counts.update(dict.fromkeys(articulatory_descriptors(table, unit) if compose else (), count))
        if not (compose and table.names_are_ipa and articulatory_descriptors(table, unit)):
            own.append(qualified(table, unit))
    enough = min(_ENOUGH, inventory.counts.sum() // 1000)
    return [*own, *sorted(name for name, count in counts.items() if count >= enough)]


class ComposedTargets(Targets):
    """The scores are likelihood ratios: training supplies each language's bigram, and each alphabet's priors.

    So the network gains nothing by guessing the language, or by learning what sounds follow each other in it.
    """

    first_speech_class = STATES

    def __init__(self, inventory: Inventory, settings: ComposedSettings, device: str) -> None:
        self.inventory, self._device = inventory, device
        self.descriptors = names = _descriptor_names(inventory, settings.compose)
        matrix = np.concatenate([composition(table, [unit], names) for table, unit in inventory.units])
        dropout = np.array([settings.conjunction_dropout * ("+" in name) for name in names], np.float32)
        composed = {name: ComposedHead(settings.network.width, parts, matrix, dropout) for name, parts in PARTS.items()}
        self.heads = {**composed, **{name: 2 * len(values) for name, values in alphabet().reported.items()}}
        self._feature_labels = feature_labels(inventory)

        self._log_priors = _state_log_priors(inventory)
        in_alphabet = [
            [table is own or not number for number, (table, _) in enumerate(inventory.units)]
            for own in inventory.tables
        ]
        priors = np.where(np.repeat(in_alphabet, STATES, axis=1), self._log_priors, IMPOSSIBLE)
        self._priors_by_language = torch.tensor(priors, dtype=torch.float32, device=device)
        self._paths = LanguagePaths(inventory, device)

    def arrays(self) -> dict[str, np.ndarray]:
        """Return what a model keeps beside its heads."""
        units = [qualified(table, unit) for table, unit in self.inventory.units]
        return {
            DESCRIPTORS: np.array(self.descriptors),
            UNITS: np.array(units),
            f"{FRAMES}.log_priors": self._log_priors,
        }

    def frame_classes(self, labels: np.ndarray) -> np.ndarray:
        """A row can run on into an utterance in another language, whose units are then ignored."""
        known = self._paths.local_units(labels, _languages(labels)) != IGNORED
        return np.where(known, labels[..., STATE], IGNORED)

    def frame_logits(self, logits: dict[str, torch.Tensor], labels: np.ndarray) -> torch.Tensor:
        priors = self._priors_by_language[torch.tensor(_languages(labels), device=self._device)]
        return logits[FRAMES].view(*labels.shape[:2], -1) + priors[:, None].to(logits[FRAMES].dtype)

    def losses(self, logits: dict[str, torch.Tensor], labels: np.ndarray) -> dict[str, torch.Tensor]:
        states = self.frame_classes(labels)
        losses = {SEQUENCE: self._paths.loss(logits[SEQUENCE], labels, _languages(labels))}
        losses[FRAMES] = class_loss(self.frame_logits(logits, labels), states)
        rows = labels[..., CONTEXT] * self._feature_labels.shape[2] + states.clip(0)  # Silence has no features.
        by_feature = [
            class_loss(logits[name], values.ravel()[rows])
            for name, values in zip(alphabet().reported, self._feature_labels)
        ]
        return losses | {FEATURES: torch.stack(by_feature).mean()}


def _languages(labels: np.ndarray) -> np.ndarray:
    """Return each row's language: that of the speech a third of the way in, where a cut word lies, or the nearest."""
    frames = np.arange(labels.shape[1])
    distances = np.where(labels[..., UNIT] > 0, np.abs(frames - len(frames) // 3), len(frames))
    return labels[np.arange(len(labels)), distances.argmin(axis=1), LANGUAGE]


def _state_log_priors(inventory: Inventory) -> np.ndarray:
    """Return each state's share of the frames of its own alphabet, of which silence has a third."""
    frames = inventory.frames + 1.0
    is_ipa = np.array([table.names_are_ipa for table, _ in inventory.units])
    totals = np.bincount(is_ipa[1:], frames[1:], 2)
    shares = np.repeat(frames / np.maximum(totals[is_ipa.astype(int)], 1) * 2 / 3 / STATES, STATES)
    shares[:STATES] = 1e-8, 1 / 3, 1e-8  # Silence has only its middle state.
    return np.log(shares).astype(np.float32)
