"""Whisper's frozen encoder with small learned adapters, as the first layers of a network on our own filterbanks.

Hearing the same input as any other network, it learns from the same augmented excerpts. Needs the extra `whisper`.
"""

import math
from collections.abc import Mapping

import numpy as np
import torch
import transformers
from torch import nn
from torch.nn import functional
from transformers.audio_utils import hertz_to_mel, mel_to_hertz

from afr.acoustic.cards import ENCODER_REACH, AdapterSettings
from afr.acoustic.hub import WEIGHTS
from afr.acoustic.precision import has_bfloat16
from afr.acoustic.pretrained import load_part
from afr.errors import InputError
from afr.features.level import relative_from_input
from afr.features.spectral import SpectralSettings, mel, mel_edges

_ADAPTER_SCALE = 0.25  # slows the adapters, which share the learning rate of a network trained from nothing
_PEAK = 1.1  # Whisper's input for a loud vowel
_WINDOW = 128  # steps: as long as a training excerpt
_WINDOWS_AT_ONCE = 8


class _Adapted(nn.Module):
    """A frozen linear layer plus a learned one of low rank (Hu et al., 2021)."""

    def __init__(self, frozen: nn.Linear, rank: int) -> None:
        super().__init__()
        self.frozen = frozen
        self.down, self.up = nn.Linear(frozen.in_features, rank, False), nn.Linear(rank, frozen.out_features, False)
        nn.init.zeros_(self.up.weight)

    def forward(self, x: torch.Tensor) -> torch.Tensor:
        return self.frozen(x) + self.up(_ADAPTER_SCALE * self.down(x))


def _to_whisper_bins(spectral: SpectralSettings, bins: int) -> nn.Linear:
    """Return the map that interpolates our log filterbanks at Whisper's frequencies, in its units."""
    edges = mel_edges(spectral.rate, spectral.bins, spectral.band)
    theirs = mel_to_hertz(np.linspace(0, hertz_to_mel(8000, "slaney"), bins + 2)[1:-1], "slaney")
    weight = np.stack([np.interp(mel(theirs), edges[1:-1], row) for row in np.eye(spectral.bins)], axis=1)

    def log_gain(hertz: np.ndarray) -> np.ndarray:
        """Ours are pre-emphasized, and are sums over ever wider bands."""
        return np.log(np.abs(1 - 0.97 * np.exp(2j * np.pi * hertz / spectral.rate)) ** 2 * (700 + hertz))

    four_decades, layer = 4 * math.log(10), nn.Linear(spectral.bins, bins)
    bias = _PEAK + (log_gain(np.array(1000.0)) - log_gain(theirs)) / four_decades
    layer.load_state_dict({"weight": torch.tensor(weight / four_decades), "bias": torch.tensor(bias)})
    return layer.requires_grad_(False)


class AdaptedWhisper(nn.Module):
    """Maps the (batch, frames, bins) input of a network to (batch, steps, `width`)."""

    def __init__(self, settings: AdapterSettings, spectral: SpectralSettings) -> None:
        super().__init__()
        config = load_part(transformers.AutoConfig, settings.model, [])
        if (
            config.model_type != "whisper"
            or not 1 <= min(settings.layers) <= max(settings.layers) <= config.encoder_layers
        ):
            raise InputError(f"{settings.model}: is no Whisper with the layers {list(settings.layers)}")
        sizes = {"encoder_layers": max(settings.layers), "decoder_layers": 0}
        whole = load_part(
            transformers.WhisperModel,
            settings.model,
            [WEIGHTS],
            use_safetensors=True,
            attn_implementation="eager",
            **sizes,
        )
        self.whisper = whole.encoder.float().requires_grad_(False)
        self._layers, self.width = settings.layers, len(settings.layers) * config.d_model
        self.bins = _Adapted(_to_whisper_bins(spectral, config.num_mel_bins), settings.rank)
        for layer in self.whisper.layers:
            for owner, names in ((layer.self_attn, ("q_proj", "v_proj", "out_proj")), (layer, ("fc1", "fc2"))):
                for name in names:
                    setattr(owner, name, _Adapted(getattr(owner, name), settings.rank))

    def forward(self, inputs: torch.Tensor) -> torch.Tensor:
        mels = self.bins.frozen(relative_from_input(inputs)) + 0.05 * self.bins.up(self.bins.down(inputs))
        steps = functional.gelu(self.whisper.conv2(functional.gelu(self.whisper.conv1(mels.mT)))).mT
        outputs = [steps + self.whisper.embed_positions.weight[: steps.shape[1]]]
        for layer in self.whisper.layers:
            outputs.append(layer(outputs[-1], None))
        # A few channels are huge.
        kept = [functional.layer_norm(outputs[layer].asinh(), steps.shape[2:]) for layer in self._layers]
        return torch.cat(kept, dim=2)

    def adapters(self) -> dict[str, torch.Tensor]:
        return {name: values for name, values in self.named_parameters() if values.requires_grad}


class WhisperRunner:
    """Runs an adapted encoder on a recording of any length, in overlapping windows."""

    def __init__(
        self, settings: AdapterSettings, spectral: SpectralSettings, adapters: Mapping[str, np.ndarray]
    ) -> None:
        self._encoder = AdaptedWhisper(settings, spectral).eval()
        self._encoder.load_state_dict({name: torch.tensor(adapters[name]) for name in self._encoder.adapters()}, False)
        self._dtype = torch.bfloat16 if has_bfloat16("cpu") else torch.float32
        for owner in list(self._encoder.whisper.modules()):
            for name, layer in owner.named_children():
                if isinstance(layer, _Adapted):
                    layer.frozen.weight.data += _ADAPTER_SCALE * layer.up.weight.data @ layer.down.weight.data
                    setattr(owner, name, layer.frozen.to(self._dtype))

    @torch.inference_mode()
    def __call__(self, inputs: np.ndarray) -> np.ndarray:
        """Return (steps, width) for the (2 x steps, bins) input of a network."""
        steps = len(inputs) // 2
        size = min(steps, _WINDOW)
        firsts = [*range(0, steps - size, _WINDOW - 2 * ENCODER_REACH), steps - size]
        windows = torch.from_numpy(np.stack([inputs[2 * first : 2 * (first + size)] for first in firsts]))
        with torch.autocast("cpu", torch.bfloat16, enabled=self._dtype == torch.bfloat16):
            encoded = [row for batch in windows.split(_WINDOWS_AT_ONCE) for row in self._encoder(batch).float().numpy()]
        joined = np.empty((steps, self._encoder.width), np.float32)
        for first, window in zip(firsts, encoded):
            margin = ENCODER_REACH if first else 0
            joined[first + margin : first + size] = window[margin:]
        return joined
