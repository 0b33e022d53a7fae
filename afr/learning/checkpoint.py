"""A training run's progress, saved so that it can go on from any update."""

import pickle
import time
from collections.abc import Sequence
from dataclasses import dataclass, field
from pathlib import Path

import torch

from afr.errors import InputError
from afr.io.text import replacing
from afr.learning.curves import DevScore, Epoch

_SECONDS_BETWEEN_CHECKPOINTS = 120


@dataclass
class Progress:
    """The finished epochs, then the batches done of the next one and the sum of their losses."""

    curve: list[Epoch] = field(default_factory=list)
    batches: int = 0
    loss: float = 0.0


class Checkpoint:
    def __init__(self, path: Path, module: torch.nn.Module, optimizers: Sequence[torch.optim.Optimizer]) -> None:
        self._path, self._module, self._optimizers = path, module, optimizers
        self._saved = time.monotonic()

    @property
    def is_due(self) -> bool:
        return time.monotonic() - self._saved > _SECONDS_BETWEEN_CHECKPOINTS

    def save(self, progress: Progress) -> None:
        content = {
            "curve": [(loss, dev and tuple(dev)) for loss, dev in progress.curve],
            "batches": progress.batches,
            "loss": progress.loss,
            "weights": self._module.state_dict(),
            "optimizers": [optimizer.state_dict() for optimizer in self._optimizers],
        }
        with replacing(self._path) as temporary, temporary.open("wb") as stream:
            torch.save(content, stream)
        self._saved = time.monotonic()

    def restore(self) -> Progress:
        if not self._path.exists():
            return Progress()
        try:
            content = torch.load(self._path, "cpu", weights_only=True)  # tensors and plain values, never code
        except (pickle.UnpicklingError, RuntimeError, EOFError):
            raise InputError(f"{self._path}: not a checkpoint; delete it to train from the start") from None
        self._module.load_state_dict(content["weights"])
        for optimizer, state in zip(self._optimizers, content["optimizers"]):
            optimizer.load_state_dict(state)
        curve = [Epoch(loss, dev and DevScore(*dev)) for loss, dev in content["curve"]]
        return Progress(curve, content["batches"], content["loss"])
