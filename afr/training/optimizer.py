"""Muon (Jordan et al., 2024): momentum with orthogonalized updates, which needs fewer epochs than Adam.

PyTorch's own always multiplies in bfloat16, which crawls on processors that lack it.
"""

from collections import defaultdict
from typing import Any

import torch

from afr.acoustic.precision import has_bfloat16
from afr.training.network import SequenceNetwork

_QUINTIC = (3.4445, -4.7750, 2.0315)
_MOMENTUM = 0.92


class Muon(torch.optim.Optimizer):
    def __init__(self, matrices: list[torch.nn.Parameter], rate: float, weight_decay: float) -> None:
        by_shape = defaultdict(list)
        for matrix in matrices:
            by_shape[matrix.shape].append(matrix)
        super().__init__([{"params": own} for own in by_shape.values()], {"lr": rate, "weight_decay": weight_decay})

    @torch.no_grad()
    def step(self, closure: Any = None) -> Any:
        for group in self.param_groups:
            matrices = group["params"]
            gradients = torch.stack([matrix.grad for matrix in matrices])
            momentum = self.state[matrices[0]].setdefault("momentum", torch.zeros_like(gradients))
            momentum.lerp_(gradients, 1 - _MOMENTUM)
            updates = _orthogonalize(gradients.lerp_(momentum, _MOMENTUM))
            size = 0.2 * max(matrices[0].shape) ** 0.5  # that of Adam's updates, so that both share one rate
            for matrix, update in zip(matrices, updates):
                matrix.mul_(1 - group["lr"] * group["weight_decay"]).add_(update, alpha=-group["lr"] * size)


def _orthogonalize(stack: torch.Tensor) -> torch.Tensor:
    if stack.shape[1] > stack.shape[2]:
        return _orthogonalize(stack.mT).mT
    x = stack / (stack.norm(dim=(1, 2), keepdim=True) + 1e-9)
    x = x.bfloat16() if has_bfloat16(x.device.type) else x
    linear, cubic, quintic = _QUINTIC
    for _ in range(4):
        gram = x @ x.mT
        x = torch.baddbmm(x, torch.baddbmm(gram, gram, gram, beta=cubic, alpha=quintic), x, beta=linear)
    return x


def optimizers(network: SequenceNetwork, rate: float, weight_decay: float) -> list[torch.optim.Optimizer]:
    """Return Muon for the trunk's matrices and AdamW for the rest."""
    matrices = [parameter for parameter in network.trunk.parameters() if parameter.ndim == 2]
    learned = [parameter for parameter in network.parameters() if parameter.requires_grad]
    rest = [parameter for parameter in learned if all(parameter is not matrix for matrix in matrices)]
    return [Muon(matrices, rate, weight_decay), torch.optim.AdamW(rest, rate, (0.9, 0.98), weight_decay=0.01)]
