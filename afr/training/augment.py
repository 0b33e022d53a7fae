"""Other voices, rooms, noises and microphones, imitated on log mel filterbanks as each batch is drawn."""

import math
from dataclasses import dataclass

import numpy as np
import torch

from afr.features.level import DECIBEL, network_input
from afr.features.spectral import SpectralSettings, compute_features, mel, mel_edges

NOTHING = -40.0


@dataclass(frozen=True)
class AugmentSettings:
    """The shares are of rows, and ratios are to the loudest frame.

    `warp` is the largest factor on all formant frequencies, and `uneven_warp` the spread of its logarithm from one
    formant to another. `contrast` is the largest factor on the depth of the valleys, in time and in frequency.
    Some rows are cut where they first and last come near their peak, some pass a noise gate, and some are scaled
    by their loudest sound so far, as live audio must be. `real_noise_share` needs recordings of noise.
    An encoder's features get only the masks in time, and other speech at up to `other_speech` times their strength.
    """

    warp: float = 1.2
    uneven_warp: float = 0.04
    contrast: float = 1.2
    reverb_share: float = 0.25
    signal_to_noise_db: tuple[float, float] = (22.0, 65.0)
    channel_db: float = 3.0
    band_limit_share: float = 0.4
    masked_bins: int = 6
    masked_frames: int = 6
    other_speech: float = 0.0
    real_noise_share: float = 0.0
    lost_edge_share: float = 0.0
    gate_share: float = 0.0
    running_level_share: float = 0.0


def _uniform(rows: torch.Tensor, low: float, high: float) -> torch.Tensor:
    """Return one value a row, shaped to broadcast."""
    return low + (high - low) * torch.rand(len(rows), 1, 1, device=rows.device)


def _peak(rows: torch.Tensor) -> torch.Tensor:
    return rows.logsumexp(dim=2, keepdim=True).amax(dim=1, keepdim=True)


def _nearby_maximum(values: torch.Tensor, reach: int) -> torch.Tensor:
    return torch.nn.functional.max_pool1d(values.mT, 2 * reach + 1, 1, reach).mT


def _running_level(rows: torch.Tensor, share: float) -> torch.Tensor:
    """Return each frame's level: the row's peak or, for a share of the rows, its peak up to 0.1 s ahead."""
    so_far = _nearby_maximum(rows.logsumexp(dim=2, keepdim=True), 10).cummax(dim=1).values
    peak = _peak(rows)
    return torch.where(
        _uniform(rows, 0, 1) < share, torch.maximum(so_far, peak - _uniform(rows, 0, 45) * DECIBEL), peak
    )


def mask(rows: torch.Tensor, dim: int, widest: int, count: int) -> torch.Tensor:
    """Replace `count` random stretches of each row, along time (1) or values (2), by the mean across them."""
    places = torch.arange(rows.shape[dim], device=rows.device).view((1, -1, 1) if dim == 1 else (1, 1, -1))
    hidden = torch.zeros((), dtype=torch.bool, device=rows.device)
    for _ in range(count):
        hidden = hidden | ((places - _uniform(rows, 0, rows.shape[dim])).abs() < _uniform(rows, 0, widest / 2))
    return torch.where(hidden, rows.mean(dim=dim, keepdim=True), rows)


def augment_encoded(rows: torch.Tensor, settings: AugmentSettings, dropout: float) -> torch.Tensor:
    """Return (rows, steps, values) of an encoder with stretches and values hidden, and another row added faintly."""
    rows = mask(rows, 1, settings.masked_frames // 2, 1 + rows.shape[1] // 50)
    rows = torch.nn.functional.dropout1d(rows.mT, dropout).mT
    return rows.addcmul(_uniform(rows, 0, settings.other_speech), rows.roll(1, 0))


class Augmenter:
    def __init__(
        self, spectral: SpectralSettings, settings: AugmentSettings, device: str, noises: np.ndarray | None = None
    ) -> None:
        self._settings, self._nyquist = settings, spectral.rate / 2
        edges = mel_edges(spectral.rate, spectral.bins, spectral.band)
        self._first_mel, self._mel_step = float(edges[1]), float(edges[1] - edges[0])
        self._mels = torch.tensor(edges[1:-1], dtype=torch.float32, device=device)
        self._hertz = 700 * torch.expm1(self._mels / 1127)
        white = np.random.default_rng(0).normal(0, 0.1, 30 * spectral.rate).astype(np.float32)
        self._white = torch.from_numpy(compute_features(white, spectral)).to(device)
        self._real = None if noises is None else torch.from_numpy(noises).to(device)
        orders = torch.arange(1, 9, device=device)[:, None]
        self._ripples = torch.cos(math.pi * orders * torch.linspace(0, 1, spectral.bins, device=device)) / orders**0.7

    def __call__(self, speech: torch.Tensor, spoken: torch.Tensor, recorded: torch.Tensor) -> torch.Tensor:
        """Return the network's input for (rows, frames, bins); the masks are (rows, frames, 1)."""
        settings = self._settings
        rows = self.recorded_elsewhere(speech, spoken).masked_fill(~recorded, NOTHING)
        if settings.lost_edge_share or settings.gate_share:
            rows = rows.masked_fill(self._too_faint(rows), NOTHING)
        level = _running_level(rows, settings.running_level_share) if settings.running_level_share else _peak(rows)
        # Most rows are a word alone; the others may lie beside louder speech.
        rows = rows - level.clamp(min=-20) + _uniform(rows, -8, 20).clamp(max=0) * DECIBEL
        inputs: torch.Tensor = network_input(rows)  # type: ignore[arg-type,assignment]
        return mask(mask(inputs, 2, settings.masked_bins, 2), 1, settings.masked_frames, 1 + rows.shape[1] // 100)

    def recorded_elsewhere(self, speech: torch.Tensor, spoken: torch.Tensor) -> torch.Tensor:
        """Return the filterbanks in another voice, room, noise and channel, with their peak near 0."""
        rows = self._vary_contrast(self._warp(speech)).masked_fill(~spoken, NOTHING)
        rows = self._reverberate(rows - _peak(rows).clamp(min=-20))
        return (
            torch.logaddexp(rows, self._noise(rows)) + self._curve(rows, self._settings.channel_db) + self._band(rows)
        )

    def _too_faint(self, rows: torch.Tensor) -> torch.Tensor:
        """Return the frames that an editor or a gate takes for silence. Both go by the waveform's own power."""
        power = (rows - torch.log(self._hertz**2 + 200**2)).logsumexp(dim=2, keepdim=True)
        decibels = (power - power.amax(dim=1, keepdim=True)) / DECIBEL
        loud = (decibels > _uniform(rows, -42, -16)).int()
        outside = (loud.cumsum(1) == 0) | (loud.flip(1).cumsum(1).flip(1) == 0)
        is_open = _nearby_maximum(decibels, 2) > _uniform(rows, -50, -28)
        cut, gated = (
            _uniform(rows, 0, 1) < share for share in (self._settings.lost_edge_share, self._settings.gate_share)
        )
        return cut & outside | gated & ~is_open

    def _warp(self, rows: torch.Tensor) -> torch.Tensor:
        uneven = torch.randn(len(rows), 1, 3, device=rows.device) @ self._ripples[:3] * self._settings.uneven_warp
        factor = self._settings.warp ** _uniform(rows, -1, 1) * uneven.exp()
        source = (1127 * torch.log1p(self._hertz / factor / 700) - self._first_mel) / self._mel_step
        bins = torch.arange(rows.shape[2], device=rows.device)[:, None]
        return rows @ (1 - (source.clamp(0, rows.shape[2] - 1) - bins).abs()).clamp(min=0)

    def _vary_contrast(self, rows: torch.Tensor) -> torch.Tensor:
        level = rows.mean(dim=2, keepdim=True)
        in_time, in_frequency = (self._settings.contrast ** _uniform(rows, -1, 1) for _ in range(2))
        return level * in_time + (rows - level) * in_frequency

    def _reverberate(self, rows: torch.Tensor) -> torch.Tensor:
        time = torch.arange(rows.shape[1], device=rows.device)
        lag = time[:, None] - time
        decay = 60 * DECIBEL / _uniform(rows, 15, 70)  # 60 dB in 0.15 to 0.7 s
        strength = torch.exp(_uniform(rows, -18, 0) * DECIBEL) * (_uniform(rows, 0, 1) < self._settings.reverb_share)
        echoes = torch.exp(-(decay * lag.clamp(min=0)).clamp(max=30)) * (lag > 1) * decay * strength
        power = rows.clamp(min=NOTHING).exp()
        return (power + echoes @ power).log()

    def _curve(self, rows: torch.Tensor, decibels: float) -> torch.Tensor:
        return torch.randn(len(rows), 1, len(self._ripples), device=rows.device) @ self._ripples * decibels * DECIBEL

    def _noise(self, rows: torch.Tensor) -> torch.Tensor:
        frames = _uniform(rows, 0, len(self._white))[:, 0].long() + torch.arange(rows.shape[1], device=rows.device)
        slope = _uniform(rows, -2.2, 0) * self._hertz.log()  # from white to brown
        noise = self._white[frames % len(self._white)] + slope + self._curve(rows, 4)
        swell = torch.sin(_uniform(rows, 0.02, 0.3) * frames[..., None])  # Real noise comes and goes.
        noise = noise + swell * _uniform(rows, -6, 6).clamp(min=0) * DECIBEL
        if self._real is not None:
            times = _uniform(rows, 0, len(self._real))[:, 0].long() + torch.arange(rows.shape[1], device=rows.device)
            real = self._real[times % len(self._real)] + self._curve(rows, 4)
            both = torch.logaddexp(real - _peak(real), noise - _peak(noise) - 15 * DECIBEL)
            noise = torch.where(_uniform(rows, 0, 1) < self._settings.real_noise_share, both, noise)
        return noise - _peak(noise) - _uniform(rows, *self._settings.signal_to_noise_db) * DECIBEL

    def _band(self, rows: torch.Tensor) -> torch.Tensor:
        """Return the log gain of a random high-pass and a random low-pass filter."""
        share = self._settings.band_limit_share
        high_pass = -torch.log1p((_uniform(rows, 60, 350) / self._hertz) ** _uniform(rows, 3, 9))
        telephone = _uniform(rows, 0, 1) < (0.75 if self._nyquist > 4000 else 1)
        narrow, wide = (_uniform(rows, *mel(np.array(hertz)).tolist()) for hertz in ((3200, 4050), (4000, 8000)))
        edge = torch.where(telephone, narrow, wide)
        low_pass = -(self._mels - edge).clamp(min=0) / _uniform(rows, 3, 25)
        return high_pass * (_uniform(rows, 0, 1) < share) + low_pass * (_uniform(rows, 0, 1) < share)
