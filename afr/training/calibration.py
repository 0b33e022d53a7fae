"""Corrects a trained frame head's probabilities for speech unlike its training speech."""

from dataclasses import dataclass, field

import numpy as np

from afr.acoustic.cards import FrameTask
from afr.acoustic.weights import FRAMES
from afr.errors import InputError
from afr.training.sequence import SequenceSettings


@dataclass(frozen=True)
class CalibratedSettings(SequenceSettings):
    """The frame head's logits are divided by `temperature`. Then `log_odds[feature][value]` is added to them."""

    temperature: float = 1.0
    log_odds: dict[str, dict[str, float]] = field(default_factory=dict)

    def __post_init__(self) -> None:
        super().__post_init__()
        if self.temperature <= 0:
            raise InputError("temperature must be above 0")


def class_log_odds(tasks: dict[str, FrameTask], settings: CalibratedSettings) -> np.ndarray:
    """Return what to add to each of the frame head's classes."""
    total = np.zeros(len(next(iter(tasks.values())).of_class), np.float32)
    for name, values in settings.log_odds.items():
        for value, amount in values.items():
            if name not in tasks or value not in tasks[name].values:
                raise InputError(f"log_odds: the table has no feature '{name}' with the value '{value}'")
            total[np.equal(tasks[name].of_class, tasks[name].values.index(value))] += amount
    return total


def calibrate(arrays: dict[str, np.ndarray], temperature: float, log_odds: np.ndarray) -> dict[str, np.ndarray]:
    weight, bias = f"{FRAMES}.weight", f"{FRAMES}.bias"  # They give a step's two frames in turn.
    return arrays | {weight: arrays[weight] / temperature, bias: arrays[bias] / temperature + np.tile(log_odds, 2)}
