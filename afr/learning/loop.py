"""The one training loop, and the schedules of its learning rate."""

import logging
import math
import time
from collections.abc import Callable, Iterator, Sequence
from copy import deepcopy
from pathlib import Path
from typing import Any

import torch
from tqdm import tqdm

from afr.io.text import replacing

log = logging.getLogger("afr")
_SECONDS_BETWEEN_CHECKPOINTS = 20
# From the errors after each finished epoch and the share of this one that is done, to a rate; None stops training.
Schedule = Callable[[Sequence[float], float], float | None]


def cosine_schedule(epochs: int, warm_up: float = 0.05) -> Schedule:
    def rate(errors: Sequence[float], share: float) -> float | None:
        progress = (len(errors) + share) / epochs
        return None if progress >= 1 else min(1, 0.02 + progress / warm_up) * (1 + math.cos(math.pi * progress)) / 2

    return rate


def fixed_schedule(rates: Sequence[float]) -> Schedule:
    return lambda errors, _: rates[len(errors)] if len(errors) < len(rates) else None


def halving_schedule(max_epochs: int) -> Schedule:
    """Keep the rate until the error has stalled twice, then halve it each epoch until it stalls after 3 halvings."""

    def rate(errors: Sequence[float], _: float) -> float | None:
        stalls = [epoch for epoch in range(1, len(errors)) if errors[epoch] > min(errors[:epoch]) - 0.001]
        halvings = max(len(errors) - min(stalls[1] if len(stalls) > 1 else max_epochs, max(max_epochs - 5, 0)), 0)
        finished = len(errors) >= max_epochs or (halvings > 3 and len(errors) - 1 in stalls)
        return None if finished else 0.5**halvings

    return rate


class _CrossEntropy(torch.autograd.Function):
    """Keeps the softmax as the gradient, in the logits' own precision: a third of the memory traffic of torch's."""

    @staticmethod
    def forward(context: Any, logits: torch.Tensor, classes: torch.Tensor) -> torch.Tensor:
        counted, wanted = (classes >= 0)[:, None], classes.clamp(min=0)[:, None]
        gradient = logits.softmax(dim=1)
        right = gradient.gather(1, wanted)
        context.save_for_backward(gradient.scatter_(1, wanted, right - 1), counted)
        return -(right.float().clamp(min=1e-30).log() * counted).mean()

    @staticmethod
    def backward(context: Any, *weights: torch.Tensor) -> tuple[torch.Tensor, None]:
        gradient, counted = context.saved_tensors
        return gradient.mul_((counted * weights[0] / len(counted)).to(gradient.dtype)), None


def cross_entropy(logits: torch.Tensor, classes: torch.Tensor) -> torch.Tensor:
    """Return the mean loss of (rows, classes) logits. A row whose class is negative adds nothing."""
    return _CrossEntropy.apply(logits, classes)


def train(
    module: torch.nn.Module,
    optimizers: Sequence[torch.optim.Optimizer],
    losses: Callable[[int], Iterator[torch.Tensor]],
    steps: int,
    schedule: Schedule,
    *,
    measure: Callable[[], float] | None = None,
    checkpoint: Path | None = None,
    seed: int = 0,
    title: str | None = None,
) -> list[float]:
    """Train on `losses(epoch)`, which yields `steps` losses, and return each epoch's error.

    With `measure`, the error is its value and the best epoch's weights are kept; without, it is the mean loss.
    A run that resumes from `checkpoint` ends with the weights of one that never stopped.
    """
    groups = [(group, group["lr"]) for optimizer in optimizers for group in optimizer.param_groups]
    errors: list[float] = []
    best = None
    if checkpoint and checkpoint.exists():
        errors, best, weights, states = torch.load(checkpoint, weights_only=True)
        module.load_state_dict(weights)
        for optimizer, state in zip(optimizers, states):
            optimizer.load_state_dict(state)
        groups = list(
            zip((g for optimizer in optimizers for g in optimizer.param_groups), (rate for _, rate in groups))
        )
    saved = time.monotonic()
    while schedule(errors, 0) is not None:
        torch.manual_seed(seed * 1000 + len(errors))
        module.train()
        total, started = torch.zeros(()), time.monotonic()
        label = f"{title}, epoch {len(errors) + 1}"
        for step, loss in enumerate(tqdm(losses(len(errors)), label, steps, False, disable=None if title else True)):
            for group, rate in groups:
                group["lr"] = rate * schedule(errors, step / steps)
            module.zero_grad()
            loss.backward()
            for optimizer in optimizers:
                optimizer.step()
            total = total + loss.detach()
        module.eval()
        errors.append(measure() if measure else float(total) / steps)
        if title:
            log.debug("%s: loss %.4f, %.0f s", label, float(total) / steps, time.monotonic() - started)
        if measure and errors[-1] <= min(errors):
            best = deepcopy(module.state_dict())
        if checkpoint and time.monotonic() - saved > _SECONDS_BETWEEN_CHECKPOINTS:
            with replacing(checkpoint) as temporary, temporary.open("wb") as stream:
                torch.save((errors, best, module.state_dict(), [o.state_dict() for o in optimizers]), stream)
            saved = time.monotonic()
    if best:
        module.load_state_dict(best)
    module.eval()
    return errors
