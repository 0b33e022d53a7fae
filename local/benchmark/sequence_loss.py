"""Times the sequence loss, and a whole training step, against the number of units.

python -m local.benchmark.sequence_loss [--device cuda] [--units 50 200 1000]
"""

import argparse
import statistics
import time
from collections.abc import Callable, Iterator
from pathlib import Path

import numpy as np
import torch

from afr.acoustic.cards import Architecture
from afr.acoustic.precision import mixed_precision
from afr.io.settings import convert
from afr.io.text import read_yaml
from afr.phonology.views import SEQUENCE, phone_classes
from afr.training.network import SequenceNetwork
from afr.training.optimizer import optimizers
from afr.training.path_loss import path_loss

SETTINGS = Path(__file__).resolve().parents[2] / "egs/pretrained/conf/seed.yaml"
ROWS, STEPS, BINS = 64, 64, 52  # a batch of 8,192 frames
CROSSINGS, ENOUGH_CROSSINGS, MANNERS = 400_000, 60, 9  # about what the recipe counts, to tie rare pairs


def tied_classes(units: int, random: np.random.Generator) -> np.ndarray:
    """Return the table of a pretended corpus whose units follow Zipf's law."""
    shares = 1 / np.arange(1, units + 1)
    shares /= shares.sum()
    counts = random.poisson(CROSSINGS * np.outer(np.append(shares, 0), shares))
    return phone_classes(counts, random.integers(MANNERS, size=units), ENOUGH_CROSSINGS)


def milliseconds(work: Callable[[], object], device: str, repeats: int) -> float:
    """Return the median, after a call that warms up."""
    times = []
    for _ in range(repeats + 1):
        started = time.perf_counter()
        work()
        if device == "cuda":
            torch.cuda.synchronize()
        times.append(time.perf_counter() - started)
    return 1000 * statistics.median(times[1:])


def measure(units: int, device: str, repeats: int) -> Iterator[float]:
    """Yield the classes, the milliseconds of the loss with its gradient, and those of the whole step."""
    random = np.random.default_rng(0)
    classes = tied_classes(units, random)
    crossed = random.random((ROWS, STEPS)) < 0.25
    crossed[:, 0] = False
    spoken = np.take_along_axis(random.integers(units, size=(ROWS, STEPS)), crossed.cumsum(axis=1), axis=1)
    architecture = convert(Architecture, read_yaml(SETTINGS)["network"], str(SETTINGS))
    network = SequenceNetwork(BINS, {SEQUENCE: classes.max() + 1}, architecture).to(device)
    own_optimizers = optimizers(network, 1e-4, 0.1)
    frames = 4 * torch.rand(ROWS, 2 * STEPS, BINS, device=device)

    def forward() -> torch.Tensor:
        with mixed_precision(device):
            return network(frames)[SEQUENCE]

    def step() -> None:
        network.zero_grad()
        path_loss(forward(), classes, spoken, crossed).backward()
        for optimizer in own_optimizers:
            optimizer.step()

    logits = forward().detach().requires_grad_()
    yield logits.shape[2]
    yield milliseconds(
        lambda: torch.autograd.grad(path_loss(logits, classes, spoken, crossed), logits), device, repeats
    )
    yield milliseconds(step, device, repeats)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--device", choices=("cpu", "cuda"), default="cpu")
    parser.add_argument("--units", type=int, nargs="+", default=[50, 200, 1000])
    parser.add_argument("--repeats", type=int, default=5)
    args = parser.parse_args()
    print("units\tclasses\tloss_ms\tstep_ms")
    for units in args.units:
        print(units, *(f"{value:.0f}" for value in measure(units, args.device, args.repeats)), sep="\t", flush=True)


if __name__ == "__main__":
    main()
