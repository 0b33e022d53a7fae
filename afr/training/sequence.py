"""Trains the sequence network on a labelled corpus held in memory."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, field
from pathlib import Path

import numpy as np
import torch

from afr.acoustic.cards import Architecture
from afr.acoustic.precision import mixed_precision
from afr.errors import InputError
from afr.features.spectral import SpectralSettings
from afr.learning.loop import cosine_schedule, cross_entropy, train
from afr.training.augment import Augmenter, AugmentSettings, augment_encoded
from afr.training.excerpts import PADDING, ExcerptSampler, ExcerptSettings
from afr.training.network import SequenceNetwork
from afr.training.optimizer import optimizers

# From each head's logits and the (rows, frames) corpus indices, -1 for padding, to each head's loss.
HeadLosses = Callable[[dict[str, torch.Tensor], np.ndarray], dict[str, torch.Tensor]]


@dataclass(frozen=True)
class SequenceSettings:
    """An epoch draws as many frames as the corpus has. `head_weights` weigh the heads' losses: 1 unless given,
    and a view with 0 is left out.
    """

    epochs: int = 20
    batch_frames: int = 8192
    learning_rate: float = 0.003
    weight_decay: float = 0.05
    seed: int = 0
    head_weights: dict[str, float] = field(default_factory=dict)
    network: Architecture = field(default_factory=Architecture)
    excerpts: ExcerptSettings = field(default_factory=ExcerptSettings)
    augment: AugmentSettings = field(default_factory=AugmentSettings)

    def __post_init__(self) -> None:
        if min(self.epochs, self.batch_frames, self.learning_rate, self.network.width) <= 0:
            raise InputError("epochs, batch_frames, learning_rate and width must be above 0")


@dataclass(frozen=True)
class TrainingCorpus:
    """All utterances end to end, as float16: filterbanks relative to their level, or an encoder's 20 ms steps.

    `spectral` describes filterbanks, and is None for an encoder. The sampler counts 10 ms frames either way.
    """

    features: np.ndarray
    spectral: SpectralSettings | None
    sampler: ExcerptSampler

    @property
    def frames(self) -> int:
        return len(self.features) * (1 if self.spectral else 2)


def corpus_indices(positions: np.ndarray) -> np.ndarray:
    return np.rint(positions).astype(np.int64)


def class_loss(logits: torch.Tensor, classes: np.ndarray) -> torch.Tensor:
    """Return the cross-entropy of a head that gives one class a step, or one a frame. Negative classes are ignored."""
    wanted = torch.from_numpy(classes.ravel().astype(np.int64)).to(logits.device)
    return cross_entropy(logits.reshape(len(wanted), -1), wanted)


def spans(lengths: Sequence[int]) -> np.ndarray:
    ends = np.cumsum(lengths)
    return np.stack([ends - lengths, ends], axis=1)


def train_network(
    corpus: TrainingCorpus,
    heads: dict[str, int],
    head_losses: HeadLosses,
    settings: SequenceSettings,
    device: str = "cpu",
    checkpoint: Path | None = None,
) -> SequenceNetwork:
    if bool(settings.network.channels) != bool(corpus.spectral):
        raise InputError("network: channels must be above 0 for filterbanks, and 0 for an encoder's features")
    torch.manual_seed(settings.seed)
    network = SequenceNetwork(corpus.features.shape[1], heads, settings.network).to(device)
    features = torch.from_numpy(corpus.features).to(device)
    augment = Augmenter(corpus.spectral, settings.augment, device) if corpus.spectral else None
    steps = max(corpus.frames // settings.batch_frames, 1)

    def interpolate(positions: np.ndarray) -> torch.Tensor:
        at = torch.from_numpy(positions.clip(0, len(features) - 1)).to(device)
        return torch.lerp(features[at.long()].float(), features[at.ceil().long()].float(), at.frac()[..., None].float())

    def losses(epoch: int) -> Iterator[torch.Tensor]:
        random = np.random.default_rng([settings.seed, epoch])
        for _ in range(steps):
            drawn = corpus.sampler.draw(settings.batch_frames, random)
            spoken, recorded, log_gains = (
                torch.from_numpy(values).to(device)[..., None]
                for values in (drawn.positions != PADDING, drawn.recorded, drawn.log_gains)
            )
            if augment:
                inputs = augment(interpolate(drawn.positions) + log_gains, spoken, recorded)
            else:
                inputs = interpolate(drawn.positions[:, ::2] / 2) * spoken[:, ::2]
                inputs = augment_encoded(inputs, settings.augment, settings.network.dropout)
            with mixed_precision(device):
                logits = network(inputs)
            by_head = head_losses(logits, corpus_indices(drawn.positions))
            yield torch.stack([settings.head_weights.get(name, 1.0) * loss for name, loss in by_head.items()]).sum()

    schedule = cosine_schedule(settings.epochs)
    own = optimizers(network, settings.learning_rate, settings.weight_decay)
    train(network, own, losses, steps, schedule, checkpoint=checkpoint, seed=settings.seed, title="training")
    return network.cpu()
