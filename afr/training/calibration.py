"""Corrects a trained frame head's probabilities.

With labelled dev frames, each task gets a fitted temperature. Without, the settings say how to correct the head for
speech unlike its training speech.
"""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace

import numpy as np

from afr.acoustic.cards import FrameTask
from afr.acoustic.network import tempered
from afr.acoustic.weights import FRAMES
from afr.errors import InputError
from afr.training.sequence import SequenceSettings

_TEMPERATURES = np.geomspace(0.5, 4, 43)


@dataclass(frozen=True)
class CalibratedSettings(SequenceSettings):
    """The frame head's logits are divided by `temperature`. Then `log_odds[feature][value]` is added to them."""

    temperature: float = 1.0
    log_odds: dict[str, dict[str, float]] = field(default_factory=dict)

    def __post_init__(self) -> None:
        super().__post_init__()
        if self.temperature <= 0:
            raise InputError("temperature must be above 0")

    def check_log_odds(self, features: Mapping[str, Sequence[str]]) -> None:
        for name, values in self.log_odds.items():
            if unknown := [value for value in values if value not in features.get(name, ())]:
                raise InputError(f"log_odds: the table has no feature '{name}' with the value '{unknown[0]}'")


def class_log_odds(tasks: dict[str, FrameTask], settings: CalibratedSettings) -> np.ndarray:
    """Return what to add to each of the frame head's classes."""
    settings.check_log_odds({name: task.values for name, task in tasks.items()})
    total = np.zeros(len(next(iter(tasks.values())).of_class), np.float32)
    for name, values in settings.log_odds.items():
        for value, amount in values.items():
            total[np.equal(tasks[name].of_class, tasks[name].values.index(value))] += amount
    return total


def calibrate(
    arrays: dict[str, np.ndarray], temperature: float, log_odds: np.ndarray, head: str = FRAMES
) -> dict[str, np.ndarray]:
    weight, bias = f"{head}.weight", f"{head}.bias"  # They give a step's two frames in turn.
    return arrays | {weight: arrays[weight] / temperature, bias: arrays[bias] / temperature + np.tile(log_odds, 2)}


def calibrate_own_heads(
    arrays: dict[str, np.ndarray], features: Mapping[str, Sequence[str]], settings: CalibratedSettings
) -> dict[str, np.ndarray]:
    """The same for a network in which each feature has a head, and `log_odds` changes only that."""
    arrays = calibrate(arrays, settings.temperature, np.zeros(len(arrays[f"{FRAMES}.bias"]) // 2, np.float32))
    for name, values in features.items():
        log_odds = np.array([settings.log_odds.get(name, {}).get(value, 0) for value in values], np.float32)
        arrays = calibrate(arrays, settings.temperature, log_odds, name)
    return arrays


def with_fitted_temperatures(
    tasks: dict[str, FrameTask], utterances: Iterable[tuple[Sequence[np.ndarray], np.ndarray]]
) -> dict[str, FrameTask]:
    """Give each task the temperature of its lowest cross-entropy.

    An utterance is each task's (frames, values) posteriors, and the (frames, tasks) labels.
    """
    losses = np.zeros((len(tasks), len(_TEMPERATURES)))
    for posteriors, labels in utterances:
        rows = np.arange(len(labels))
        for total, own, truth in zip(losses, posteriors, labels.T):
            total -= [np.log(tempered(own, temperature)[rows, truth] + 1e-9).sum() for temperature in _TEMPERATURES]
    best = _TEMPERATURES[losses.argmin(axis=1)].round(3).tolist()
    return {name: replace(task, temperature=value) for (name, task), value in zip(tasks.items(), best)}
