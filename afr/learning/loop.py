"""The one training loop, and the schedules of its learning rate."""

import logging
import math
import time
import warnings
from collections.abc import Callable, Iterable, Sequence
from contextlib import nullcontext
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Generic, TypeVar

import numpy as np
import torch
from torch.nn.parallel import DistributedDataParallel
from tqdm import tqdm

from afr.learning.checkpoint import Checkpoint, Progress
from afr.learning.curves import DevScore, Epoch
from afr.learning.processes import ALONE, Processes

Batch = TypeVar("Batch")
log = logging.getLogger("afr")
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


@dataclass(frozen=True)
class Objective(Generic[Batch]):
    """An epoch has `count` batches, and `batches(epoch, numbers)` gives some of them in order.

    `loss(module, batch)` must call the module that it is given. `measure()` scores the module on dev.
    """

    count: int
    batches: Callable[[int, Sequence[int]], Iterable[Batch]]
    loss: Callable[[torch.nn.Module, Batch], torch.Tensor]
    measure: Callable[[], DevScore] | None = None


def seed_torch(seed: int, device: torch.device) -> None:
    """Seed one device's generator. `torch.manual_seed` seeds every kind, too slowly to do for each batch."""
    torch.default_generator.manual_seed(seed)
    if device.type == "cuda":
        torch.cuda.manual_seed(seed)


def train(
    module: torch.nn.Module,
    optimizers: Sequence[torch.optim.Optimizer],
    objective: Objective,
    schedule: Schedule,
    *,
    batches_per_update: int = 1,
    processes: Processes = ALONE,
    after_epoch: Callable[[list[Epoch]], None] = lambda _: None,
    checkpoint: Path | None = None,
    seed: int = 0,
    title: str | None = None,
) -> list[Epoch]:
    """Train until the schedule ends, and return the learning curve.

    The processes share each update's batches, whose number must be a multiple of theirs. A batch's random numbers
    depend only on the seed, its epoch and its number. So the number of processes changes nothing but the order of a
    sum, and a run that resumes from `checkpoint` ends with the weights of one that never stopped.
    """
    full_rates = [group["lr"] for optimizer in optimizers for group in optimizer.param_groups]
    saver = Checkpoint(checkpoint, module, optimizers) if checkpoint else None
    progress = saver.restore() if saver else Progress()
    groups = [group for optimizer in optimizers for group in optimizer.param_groups]
    device = next(module.parameters()).device
    shared = DistributedDataParallel(module) if processes.count > 1 else None
    if shared:  # It finds fault with the strides of dimensions of size 1.
        warnings.filterwarnings("ignore", "Grad strides do not match bucket view strides")
    updates, own_batches = max(objective.count // batches_per_update, 1), batches_per_update // processes.count

    def add_gradient(batch: Any, is_last: bool) -> torch.Tensor:
        with shared.no_sync() if shared and not is_last else nullcontext():
            loss = objective.loss(shared or module, batch)
            (loss / own_batches if own_batches > 1 else loss).backward()
        return loss.detach()

    def run_epoch(errors: Sequence[float], label: str) -> float:
        """Return this process's mean loss."""
        epoch, done = len(errors), progress.batches // batches_per_update
        seeds = np.random.default_rng([seed, epoch]).integers(1 << 32, size=updates * batches_per_update).tolist()
        numbers = range(done * batches_per_update + processes.rank, len(seeds), processes.count)
        torch.manual_seed(seed * 1000 + epoch)
        total = torch.tensor(progress.loss / processes.count, device=device)
        hidden = None if title and processes.is_leader else True
        batches = tqdm(objective.batches(epoch, numbers), label, len(numbers), leave=False, disable=hidden)
        module.zero_grad()
        for batch, number in zip(batches, numbers):
            update, place = divmod(number, batches_per_update)
            is_last = place + processes.count >= batches_per_update
            seed_torch(seeds[number], device)
            total += add_gradient(batch, is_last)
            if not is_last:
                continue
            for group, rate in zip(groups, full_rates):
                group["lr"] = rate * schedule(errors, update / updates)
            for optimizer in optimizers:
                optimizer.step()
            module.zero_grad()
            if saver and processes.is_leader and saver.is_due:  # The leader's loss stands for the others'.
                saver.save(Progress(progress.curve, (update + 1) * batches_per_update, float(total) * processes.count))
        return float(total) / (updates * own_batches)

    while schedule(errors := [epoch.error for epoch in progress.curve], 0) is not None:
        label, started = f"{title}, epoch {len(errors) + 1}", time.monotonic()
        module.train()
        (loss,) = processes.mean([run_epoch(errors, label)])
        module.eval()
        with torch.no_grad():
            dev = objective.measure() if objective.measure else None
        if dev:  # GPUs may round differently, and all the processes must decide alike.
            dev_loss, accuracy = processes.mean([dev.loss, dev.accuracy])
            dev = dev._replace(loss=dev_loss, accuracy=accuracy)
        progress = Progress([*progress.curve, Epoch(loss, dev)])
        if title:
            log.debug("%s: loss %.4f, %.0f s; %s", label, loss, time.monotonic() - started, dev or "no dev set")
        after_epoch(progress.curve)
    module.eval()
    return progress.curve
