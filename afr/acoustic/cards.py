"""The records that describe a network in model.json."""

from dataclasses import dataclass, field

import numpy as np

from afr.acoustic.encoder import EncoderSettings, load_pretrained
from afr.features.spectral import SpectralSettings, compute_features

TYPICAL_INPUT = 2  # subtracted from the filterbanks, to centre them
GATE_REACH = 3
ENCODER_REACH = 24  # steps of context that an adapted encoder needs


@dataclass(frozen=True)
class FrontEnd:
    """A pretrained encoder if one is named, and otherwise filterbanks."""

    spectral: SpectralSettings = field(default_factory=SpectralSettings)
    encoder: EncoderSettings = field(default_factory=EncoderSettings)

    @property
    def is_encoder(self) -> bool:
        return bool(self.encoder.model)

    @property
    def rate(self) -> int:
        return 16000 if self.is_encoder else self.spectral.rate

    def features(self, samples: np.ndarray) -> np.ndarray:
        if self.is_encoder:
            return load_pretrained(self.encoder.model).features(samples, self.encoder)
        return compute_features(samples, self.spectral)


@dataclass(frozen=True)
class AdapterSettings:
    """A Whisper's name or folder, the layers whose outputs stand side by side, and the rank of its adapters."""

    model: str = ""
    layers: tuple[int, ...] = (4, 8)
    rank: int = 16


@dataclass(frozen=True)
class Architecture:
    """`channels` > 0 starts with convolutions over time and frequency, on two filterbank frames a step.

    Two of those shrink the picture, and `spectral_blocks` more follow. Then come a block for each of the `dilations`,
    and the `gated_blocks`. An `encoder` takes the place of the convolutions.
    """

    width: int = 256
    dilations: tuple[int, ...] = (1, 2, 1, 3, 1, 4)
    channels: int = 24
    spectral_blocks: int = 0
    gated_blocks: int = 0
    dropout: float = 0.0
    encoder: AdapterSettings = field(default_factory=AdapterSettings)

    @property
    def reach(self) -> int:
        """The steps on either side that can affect a step."""
        first = ENCODER_REACH if self.encoder.model else 3 + self.spectral_blocks
        return first + sum(self.dilations) + GATE_REACH * self.gated_blocks


@dataclass(frozen=True)
class PhoneSet:
    """The units of the network's table that it learned, and the phonological rules that it learned them under.

    A `composed` network can score any other unit too. If its table is IPA, `units` are those that it analyzes with,
    and `core` those that compete with a text's own.
    """

    units: list[str] = field(default_factory=list)
    rules: list[str] = field(default_factory=list)
    max_changes: int = 0
    composed: bool = False
    core: list[str] = field(default_factory=list)


@dataclass(frozen=True)
class FrameTask:
    """How a task's values follow from the frame head's classes. The last value is silence.

    A task without `of_class` has a head of its own, under its name.
    """

    values: list[str]
    of_class: tuple[int, ...] = ()
    temperature: float = 1.0


@dataclass(frozen=True)
class NetworkCard:
    """A network with units in its `phone_set` has landmark views, and three frame classes for each unit.

    `folder` holds its weights and `table`, below the model's. Formats 1 and 2 recorded a `reach` but no `architecture`.
    """

    reach: int
    tasks: dict[str, FrameTask]
    front_end: FrontEnd
    architecture: Architecture | None = None
    phone_set: PhoneSet = field(default_factory=PhoneSet)
    folder: str = "."
    table: str = "table.yaml"

    @property
    def has_adapted_encoder(self) -> bool:
        return bool(self.architecture and self.architecture.encoder.model)
