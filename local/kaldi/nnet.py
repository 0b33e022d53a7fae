"""Frame-level training with Kaldi's `nnet` programs."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import pairwise

from afr.io.text import write_lines
from local.kaldi.programs import Kaldi


@dataclass(frozen=True)
class NnetSize:
    """`rate` is Kaldi's: it multiplies the gradient summed over a minibatch of 256."""

    hidden: tuple[int, ...] = (512,)
    activation: str = "Sigmoid"
    rate: float = 0.008
    epochs: int = 12


def initialize(kaldi: Kaldi, inputs: int, outputs: int, size: NnetSize) -> None:
    """Write final.nnet with random weights."""
    widths, layers = [inputs, *size.hidden, outputs], []
    for number, (before, after) in enumerate(pairwise(widths), 1):
        hidden = number <= len(size.hidden)
        gain = 2 if hidden else 1
        bias = -2 if hidden and size.activation == "Sigmoid" else 0
        layers += [
            f"<AffineTransform> <InputDim> {before} <OutputDim> {after} <BiasMean> {bias} <BiasRange> 0"
            f" <ParamStddev> {(gain / before) ** 0.5:.5f}",
            f"<{size.activation if hidden else 'Softmax'}> <InputDim> {after} <OutputDim> {after}",
        ]
    write_lines(kaldi.folder / "proto", ["<NnetProto>", *layers, "</NnetProto>"])
    kaldi.run("nnet-initialize --seed=1 proto final.nnet")


def train(kaldi: Kaldi, size: NnetSize, training: Sequence[str], held_out: Sequence[str], options: str = "") -> None:
    """Improve final.nnet on (features, targets), halving the rate once the held-out loss stalls or time runs short."""
    program = f"nnet-train-frmshuff --use-gpu=no {options}"

    def loss(model: str) -> float:
        messages = kaldi.run(f"{program} --cross-validate=true --randomize=false {' '.join(held_out)} {model}")
        return float(re.findall(r"AvgLoss: (\S+)", messages)[-1])

    best, rate, halving = loss("final.nnet"), size.rate, False
    for epoch in range(size.epochs):
        kaldi.run(f"{program} --learn-rate={rate} --randomizer-seed={epoch} {' '.join(training)} final.nnet next.nnet")
        gain = 1 - loss("next.nnet") / best
        if gain > 0:
            best *= 1 - gain
            kaldi.run("mv next.nnet final.nnet")
        if halving and gain < 0.001:
            break
        halving = halving or gain < 0.01 or epoch >= size.epochs - 5
        rate /= 2 if halving else 1
