"""What every trainer of the sequence network shares: its settings, its optimizers and its watch on dev."""

import logging
from dataclasses import dataclass, field
from pathlib import Path

import numpy as np
import torch

from afr.acoustic.cards import Architecture
from afr.errors import InputError
from afr.learning.curves import DevScore, Epoch, check_above_chance, check_finite, write_curves
from afr.learning.loop import Objective, cosine_schedule, cross_entropy, train
from afr.learning.processes import ALONE, Processes
from afr.training.augment import AugmentSettings
from afr.training.excerpts import ExcerptSettings
from afr.training.network import SequenceNetwork
from afr.training.optimizer import optimizers

_UPDATES_TO_BEAT_CHANCE = 100


@dataclass(frozen=True)
class SequenceSettings:
    """An epoch draws `epoch_frames`, or else as many as the corpus has. `head_weights` weigh the heads' losses: 1
    unless given, and a view with 0 is left out. `batches_per_update` is rounded up to a multiple of the processes.
    """

    epochs: int = 20
    epoch_frames: int | None = None
    batch_frames: int = 8192
    batches_per_update: int = 1
    learning_rate: float = 0.003
    weight_decay: float = 0.05
    seed: int = 0
    head_weights: dict[str, float] = field(default_factory=dict)
    network: Architecture = field(default_factory=Architecture)
    excerpts: ExcerptSettings = field(default_factory=ExcerptSettings)
    augment: AugmentSettings = field(default_factory=AugmentSettings)

    def __post_init__(self) -> None:
        if min(self.epochs, self.batch_frames, self.batches_per_update, self.learning_rate, self.network.width) <= 0:
            raise InputError("epochs, batch_frames, batches_per_update, learning_rate and width must be above 0")


@dataclass(frozen=True)
class Run:
    """Where and how a network trains. `out` receives the learning curve after each epoch."""

    device: str = "cpu"
    workers: int = 0
    processes: Processes = ALONE
    checkpoint: Path | None = None
    out: Path | None = None


def class_loss(logits: torch.Tensor, classes: np.ndarray) -> torch.Tensor:
    """Return the cross-entropy of a head that gives one class a step, or one a frame. Negative classes are ignored."""
    wanted = torch.from_numpy(classes.ravel().astype(np.int64)).to(logits.device)
    return cross_entropy(logits.reshape(len(wanted), -1), wanted)


def dev_score(loss: float, decisions: np.ndarray, classes: np.ndarray) -> DevScore:
    """Score the decisions whose right class is not negative."""
    known = classes >= 0
    count = max(int(known.sum()), 1)
    commonest = np.bincount(classes[known], minlength=1).max()
    return DevScore(loss, float((decisions == classes)[known].sum() / count), float(commonest / count), count)


def fit(
    network: SequenceNetwork,
    objective: Objective,
    settings: SequenceSettings,
    run: Run,
    name: str,
    inputs: str = "features",
) -> SequenceNetwork:
    """Train on the run's device, and return the network on the CPU. Messages call it `name`, and its input `inputs`."""
    per_update = -(-settings.batches_per_update // run.processes.count) * run.processes.count
    if per_update != settings.batches_per_update:
        logging.getLogger("afr").info("batches_per_update is %d, for %d processes", per_update, run.processes.count)

    def after_epoch(curve: list[Epoch]) -> None:
        if run.out and run.processes.is_leader:
            write_curves(run.out, {name: curve})
        check_finite(name, curve[-1].train_loss)
        if len(curve) * (objective.count // per_update) >= _UPDATES_TO_BEAT_CHANCE:
            check_above_chance(name, curve, inputs)

    train(
        network.to(run.device),
        optimizers(network, settings.learning_rate, settings.weight_decay),
        objective,
        cosine_schedule(settings.epochs),
        batches_per_update=per_update,
        processes=run.processes,
        after_epoch=after_epoch,
        checkpoint=run.checkpoint,
        seed=settings.seed,
        title=name,
    )
    return network.cpu()
