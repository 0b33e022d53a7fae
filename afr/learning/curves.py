"""Learning curves, and what they say about a network that does not learn."""

import math
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import NamedTuple

from afr.errors import InputError
from afr.io.text import format_row, write_lines

CURVES = "curves.tsv"
_ENOUGH_LABELS = 500
_BETTER_THAN_CHANCE = 0.02  # the share of chance's errors that a network must avoid


class DevScore(NamedTuple):
    """`accuracy` is a share of `labels`. `chance` is the accuracy of always giving the commonest answer."""

    loss: float
    accuracy: float
    chance: float
    labels: int

    def __str__(self) -> str:
        return f"dev loss {self.loss:.4f}, dev accuracy {self.accuracy:.1%}"


class Epoch(NamedTuple):
    train_loss: float
    dev: DevScore | None

    @property
    def error(self) -> float:
        """What a schedule watches."""
        return 1 - self.dev.accuracy if self.dev else self.train_loss


def write_curves(folder: Path, curves: Mapping[str, Sequence[Epoch]]) -> None:
    rows = [("name", "epoch", "train_loss", "dev_loss", "dev_accuracy")]
    rows += [
        (name, str(number), f"{loss:.4f}", f"{dev.loss:.4f}", f"{100 * dev.accuracy:.2f}")
        for name, curve in curves.items()
        for number, (loss, dev) in enumerate(curve, 1)
        if dev
    ]
    write_lines(folder / CURVES, map(format_row, rows))


def check_finite(name: str, loss: float) -> None:
    if not math.isfinite(loss):
        raise InputError(f"{name}: the loss is no longer a number; lower learning_rate")


def check_above_chance(name: str, curve: Sequence[Epoch], inputs: str = "features") -> None:
    """Stop if no epoch so far has beaten chance on dev. A dev set too small to tell passes."""
    scores = [epoch.dev for epoch in curve if epoch.dev]
    last = scores[-1]
    enough = last.chance + _BETTER_THAN_CHANCE * (1 - last.chance)
    if last.labels < _ENOUGH_LABELS or any(score.accuracy >= enough for score in scores):
        return
    losses = [epoch.train_loss for epoch in curve]
    if losses[-1] > 1.1 * min(losses):
        cause = "the training loss rises, so learning_rate is probably too high; lower it"
    elif last.loss > 1.3 * losses[-1]:
        cause = f"it learns its training data alone; check that dev's {inputs} and labels are made like those of train"
    else:
        cause = f"the labels probably do not belong to the {inputs}; make both again, and check learning_rate"
    figures = f"{last.accuracy:.1%} right, and {last.chance:.1%} by always giving the commonest answer"
    raise InputError(f"{name}: still at chance on dev after epoch {len(curve)} ({figures}): {cause}")
