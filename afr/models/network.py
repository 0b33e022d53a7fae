"""The one sequence network: a step every 20 ms, residual convolutions in time, and a linear head for each task."""

from dataclasses import dataclass

import torch
from torch import nn
from torch.nn import functional


@dataclass(frozen=True)
class NetworkSettings:
    """`channels` > 0 starts with convolutions over time and frequency, on two filterbank frames a step."""

    width: int = 256
    dilations: tuple[int, ...] = (1, 2, 1, 3, 1, 4)
    channels: int = 24
    dropout: float = 0.0


class _Block(nn.Module):
    def __init__(self, width: int, dilation: int, dropout: float) -> None:
        super().__init__()
        self.dilation = dilation
        self.norm = nn.LayerNorm(width)
        self.mix = nn.Linear(3 * width, width)
        self.out = nn.Linear(width, width)
        self.dropout = nn.Dropout(dropout)

    def forward(self, x: torch.Tensor) -> torch.Tensor:
        # A convolution written as one matrix product, which runs faster and can be quantised.
        normed, reach = self.norm(x), self.dilation
        padded = functional.pad(normed, (0, 0, reach, reach))
        taps = torch.cat([padded[:, : -2 * reach], normed, padded[:, 2 * reach :]], dim=2)
        return x + self.out(self.dropout(self.mix(taps).relu()))


class Trunk(nn.Module):
    """Maps (batch, frames, inputs) to (batch, steps, width)."""

    def __init__(self, inputs: int, settings: NetworkSettings) -> None:
        super().__init__()
        width, channels = settings.width, settings.channels
        self.spectral = None
        if channels:
            first, second = nn.Conv2d(1, channels, (4, 5), 2, (1, 2)), nn.Conv2d(channels, channels, 3, (1, 2), 1)
            self.spectral = nn.Sequential(first, nn.ReLU(), second, nn.ReLU()).to(memory_format=torch.channels_last)  # type: ignore[call-overload]
            inputs = channels * -(-inputs // 4)
        self.project = nn.Linear(inputs, width)
        self.blocks = nn.Sequential(*(_Block(width, dilation, settings.dropout) for dilation in settings.dilations))
        self.dropout = nn.Dropout(settings.dropout)
        self.norm = nn.LayerNorm(width)

    def forward(self, x: torch.Tensor) -> torch.Tensor:
        if self.spectral is not None:
            x = self.spectral(x[:, None] - 2).permute(0, 2, 3, 1).flatten(2)
        x = self.blocks(self.project(x))
        return self.dropout(self.norm(x))


class SequenceNetwork(nn.Module):
    def __init__(self, inputs: int, heads: dict[str, int], settings: NetworkSettings) -> None:
        super().__init__()
        self.trunk = Trunk(inputs, settings)
        self.head_names = list(heads)
        self.heads = nn.ModuleList(nn.Linear(settings.width, size) for size in heads.values())

    def forward(self, x: torch.Tensor) -> dict[str, torch.Tensor]:
        """Return each head's logits, (batch, steps, size)."""
        hidden = self.trunk(x)
        return {name: head(hidden) for name, head in zip(self.head_names, self.heads)}
