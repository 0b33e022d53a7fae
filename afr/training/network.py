"""The one sequence network: a step every 20 ms, residual convolutions in time, and a linear head for each task."""

import math
from collections.abc import Mapping
from typing import TYPE_CHECKING

import torch
from torch import nn
from torch.nn import functional

from afr.acoustic.cards import GATE_REACH, TYPICAL_INPUT, Architecture

if TYPE_CHECKING:
    from afr.acoustic.adapted_whisper import AdaptedWhisper


class _SpectralBlock(nn.Module):
    def __init__(self, channels: int) -> None:
        super().__init__()
        self.mix = nn.Conv2d(channels, channels, 3, padding=1)

    def forward(self, x: torch.Tensor) -> torch.Tensor:
        return x + self.mix(x).relu()


class _DilatedBlock(nn.Module):
    def __init__(self, width: int, dilation: int, dropout: float) -> None:
        super().__init__()
        self.dilation = dilation
        self.norm = nn.LayerNorm(width)
        self.mix = nn.Linear(3 * width, width)
        self.out = nn.Linear(width, width)
        self.dropout = nn.Dropout(dropout)

    def forward(self, x: torch.Tensor) -> torch.Tensor:
        # A convolution written as one matrix product, which runs faster and can be quantized.
        normed, reach = self.norm(x), self.dilation
        padded = functional.pad(normed, (0, 0, reach, reach))
        taps = torch.cat([padded[:, : -2 * reach], normed, padded[:, 2 * reach :]], dim=2)
        return x + self.out(self.dropout(self.mix(taps).relu()))


class _GatedBlock(nn.Module):
    """Each value is let through by a gate of its own, which looks at the steps around it."""

    def __init__(self, width: int, dropout: float) -> None:
        super().__init__()
        self.norm = nn.LayerNorm(width)
        self.gates, self.values, self.out = (nn.Linear(width, width) for _ in range(3))
        self.along_time = nn.Conv2d(width, width, (2 * GATE_REACH + 1, 1), padding=(GATE_REACH, 0), groups=width)
        self.dropout = nn.Dropout(dropout)

    def forward(self, x: torch.Tensor) -> torch.Tensor:
        normed = self.norm(x)
        # As a picture of (batch, width, steps, 1), the gates stay channels-last in memory, and nothing is copied.
        picture = self.gates(normed).unsqueeze(2).permute(0, 3, 1, 2)
        gates = self.along_time(picture).permute(0, 2, 3, 1).squeeze(2)
        passed = functional.silu(gates) * self.values(normed)
        if self.training:  # One mask serves a whole row: drawing one for each step would take a third of the time.
            passed = passed * self.dropout(torch.ones_like(passed[:, :1]))
        return x + self.out(passed)


class Trunk(nn.Module):
    """Maps (batch, frames, inputs) to (batch, steps, width)."""

    def __init__(self, inputs: int, settings: Architecture) -> None:
        super().__init__()
        self.inputs, self.architecture = inputs, settings
        width, channels = settings.width, settings.channels
        self.spectral = None
        if channels:
            first = nn.Conv2d(1, channels, kernel_size=(4, 5), stride=2, padding=(1, 2))
            second = nn.Conv2d(channels, channels, kernel_size=3, stride=(1, 2), padding=1)
            further = [_SpectralBlock(channels) for _ in range(settings.spectral_blocks)]
            self.spectral = nn.Sequential(first, nn.ReLU(), second, nn.ReLU(), *further)
            self.spectral.to(memory_format=torch.channels_last)  # type: ignore[call-overload]
            inputs = channels * math.ceil(inputs / 4)  # Both convolutions halve the bins.
        self.project = nn.Linear(inputs, width)
        self.blocks = nn.Sequential(
            *(_DilatedBlock(width, dilation, settings.dropout) for dilation in settings.dilations),
            *(_GatedBlock(width, settings.dropout) for _ in range(settings.gated_blocks)),
        )
        self.dropout = nn.Dropout(settings.dropout if settings.dilations else 0)
        self.norm = nn.LayerNorm(width)

    def forward(self, x: torch.Tensor) -> torch.Tensor:
        if self.spectral is not None:
            pictures = self.spectral(x[:, None] - TYPICAL_INPUT)  # (batch, channels, steps, bins)
            x = pictures.permute(0, 2, 3, 1).flatten(2)
        x = self.blocks(self.project(x))
        return self.dropout(self.norm(x))


class SequenceNetwork(nn.Module):
    """A trunk, after an `encoder` if there is one, and `heads` that are given as linear layers or as their sizes."""

    def __init__(
        self,
        inputs: int,
        heads: Mapping[str, int | nn.Linear],
        settings: Architecture,
        encoder: "AdaptedWhisper | None" = None,
    ) -> None:
        super().__init__()
        self.encoder = encoder
        self.trunk = Trunk(encoder.width if encoder else inputs, settings)
        self.head_names = list(heads)
        self.heads = nn.ModuleList(
            nn.Linear(settings.width, own) if isinstance(own, int) else own for own in heads.values()
        )

    def forward(self, x: torch.Tensor) -> dict[str, torch.Tensor]:
        """Return each head's logits, (batch, steps, size)."""
        hidden = self.trunk(self.encoder(x) if self.encoder else x)
        return {name: head(hidden) for name, head in zip(self.head_names, self.heads)}
