"""Trains the sequence network on excerpts of labelled speech, which workers read from disk."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import NamedTuple, Protocol

import numpy as np
import torch

from afr.acoustic.precision import mixed_precision
from afr.acoustic.weights import FRAMES
from afr.errors import InputError
from afr.features.level import network_input
from afr.features.spectral import SpectralSettings
from afr.learning.curves import DevScore
from afr.learning.loop import Objective
from afr.learning.workers import made_by_workers
from afr.training.augment import Augmenter, augment_encoded
from afr.training.corpus import PADDING, Corpus
from afr.training.excerpts import Excerpts, ExcerptSampler, ExcerptSettings, Source
from afr.training.network import SequenceNetwork
from afr.training.sequence import Run, SequenceSettings, dev_score, fit

_DEV_EXCERPTS = ExcerptSettings(lengths=(256,), stretch=(1, 1))
_MOST_DEV_FRAMES = 65_536
_MOST_DEV_SHARE = 0.05  # of an epoch's frames


class Targets(Protocol):
    """What the heads learn from (rows, frames, labels) of a corpus."""

    heads: Mapping[str, int | torch.nn.Linear]
    first_speech_class: int  # of the frame head; those before it are silence

    def losses(self, logits: dict[str, torch.Tensor], labels: np.ndarray) -> dict[str, torch.Tensor]: ...

    def frame_classes(self, labels: np.ndarray) -> np.ndarray:
        """Return the frame head's right classes, negative where unknown."""

    def frame_logits(self, logits: dict[str, torch.Tensor], labels: np.ndarray) -> torch.Tensor:
        return logits[FRAMES]


@dataclass(frozen=True)
class TrainingData:
    """`spectral` describes filterbanks, and is None for an encoder's features. `noises` are real ones' filterbanks."""

    corpus: Corpus
    spectral: SpectralSettings | None
    train: list[Source]
    dev: list[Source]
    noises: np.ndarray | None = None


class Batch(NamedTuple):
    """`positions` lie between the rows of `features`, which are few to send. The rest is (rows, frames, ...)."""

    features: torch.Tensor
    positions: torch.Tensor
    log_gains: torch.Tensor
    spoken: torch.Tensor
    recorded: torch.Tensor
    labels: torch.Tensor


def read_batch(corpus: Corpus, drawn: Excerpts) -> Batch:
    features, positions = corpus.features_around(drawn.positions[:, ::2] / 2 if corpus.is_encoded else drawn.positions)
    columns = [values[..., None] for values in (drawn.log_gains, drawn.positions != PADDING, drawn.recorded)]
    return Batch(*map(torch.from_numpy, (features, positions, *columns, corpus.labels_at(drawn.positions))))


def _interpolate(batch: Batch, device: str) -> torch.Tensor:
    features, at = batch.features.to(device), batch.positions.to(device)
    return torch.lerp(features[at.long()], features[at.ceil().long()], at.frac()[..., None].float())


def train_network(
    data: TrainingData,
    targets: Targets,
    settings: SequenceSettings,
    run: Run,
    initialize: Callable[[SequenceNetwork], None] | None = None,
) -> SequenceNetwork:
    """Dev is the same excerpts after each epoch, as they were recorded.

    Its accuracy is among the classes of speech: silence can be learned even from the wrong labels.
    """
    encoder = None
    if settings.network.encoder.model and data.spectral and not settings.network.channels:
        from afr.acoustic.adapted_whisper import AdaptedWhisper

        torch.manual_seed(settings.seed)
        encoder = AdaptedWhisper(settings.network.encoder, data.spectral)
    elif settings.network.encoder.model:
        raise InputError("network: an encoder needs filterbanks, and channels: 0")
    elif bool(settings.network.channels) != bool(data.spectral):
        raise InputError("network: channels must be above 0 for filterbanks, and 0 for an encoder's features")
    torch.manual_seed(settings.seed)
    network, device = SequenceNetwork(data.corpus.width, targets.heads, settings.network, encoder), run.device
    if initialize:
        initialize(network)
    augment = Augmenter(data.spectral, settings.augment, device, data.noises) if data.spectral else None
    sampler, dev_sampler = ExcerptSampler(data.train, settings.excerpts), ExcerptSampler(data.dev, _DEV_EXCERPTS)

    def draw(own: ExcerptSampler, *seed: int) -> Batch:
        return read_batch(data.corpus, own.draw(settings.batch_frames, np.random.default_rng(seed)))

    def batches(epoch: int, numbers: Sequence[int]) -> Iterator[Batch]:
        return made_by_workers(lambda number: draw(sampler, settings.seed, epoch, number), numbers, run.workers)

    def weighted_loss(logits: dict[str, torch.Tensor], batch: Batch) -> torch.Tensor:
        by_head = targets.losses(logits, batch.labels.numpy())
        return torch.stack([settings.head_weights.get(name, 1.0) * loss for name, loss in by_head.items()]).sum()

    def loss(module: torch.nn.Module, batch: Batch) -> torch.Tensor:
        rows, spoken = _interpolate(batch, device), batch.spoken.to(device)
        if augment:
            inputs = augment(rows + batch.log_gains.to(device), spoken, batch.recorded.to(device))
        else:
            inputs = augment_encoded(rows * spoken[:, ::2], settings.augment, settings.network.dropout)
        with mixed_precision(device):
            logits = module(inputs)
        return weighted_loss(logits, batch)

    epoch_frames = settings.epoch_frames or sampler.frames

    def measure() -> DevScore:
        losses, decisions, classes = [], [], []
        frames = min(dev_sampler.frames, _MOST_DEV_FRAMES, int(_MOST_DEV_SHARE * epoch_frames))
        for number in range(1 + frames // settings.batch_frames):
            batch = draw(dev_sampler, number)
            rows, spoken = _interpolate(batch, device), batch.spoken.to(device)
            with mixed_precision(device):
                logits = network(network_input(rows) * spoken if augment else rows * spoken[:, ::2])  # type: ignore[arg-type]
            classes.append(targets.frame_classes(batch.labels.numpy()).ravel() - targets.first_speech_class)
            frame_logits = targets.frame_logits(logits, batch.labels.numpy())
            of_speech = frame_logits.reshape(len(classes[-1]), -1)[:, targets.first_speech_class :]
            decisions.append(of_speech.argmax(dim=1).cpu().numpy())
            losses.append(float(weighted_loss(logits, batch)))
        score = dev_score(float(np.mean(losses)), np.concatenate(decisions), np.concatenate(classes))
        return (
            score if settings.head_weights.get(FRAMES, 1) else score._replace(labels=0)
        )  # An idle head tells nothing.

    count = max(epoch_frames // settings.batch_frames, 1)
    return fit(network, Objective(count, batches, loss, measure), settings, run, "network")
