"""What the two steps that train a sequence network share: loading its corpus, and saving it."""

from collections.abc import Collection
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from afr.acoustic.cards import Architecture, FrameTask, FrontEnd, NetworkCard
from afr.acoustic.encoder import EncoderSettings
from afr.errors import InputError
from afr.features.level import relative_to_level
from afr.features.spectral import SpectralSettings
from afr.io.archive import read_archive
from afr.io.settings import load_settings
from afr.training.network import SequenceNetwork
from afr.workflow.sets import read_spectral_settings


@dataclass(frozen=True)
class Source:
    """An utterance in the corpus: `frames` of 10 ms."""

    key: str
    frames: int

    def fit(self, labels: np.ndarray) -> np.ndarray:
        """Return a label for each frame; front ends differ by a frame or two at the end."""
        return labels[np.minimum(np.arange(self.frames), len(labels) - 1)]


class FeatureFolder:
    """Filterbanks from make_feats.py, or the output of make_encoder_feats.py."""

    def __init__(self, folder: Path) -> None:
        self.folder = folder
        encoded = (folder / "encoder.json").exists()
        self.encoder = load_settings(EncoderSettings, [folder / "encoder.json"] if encoded else [])
        self.spectral = None if encoded else read_spectral_settings(folder)
        if self.spectral and (self.spectral.kind != "fbank" or self.spectral.snip_edges):
            raise InputError(f"{folder}: the network needs make_feats.py's kind fbank with snip_edges false")

    def load(self, sets: dict[str, Collection[str]]) -> tuple[np.ndarray, list[Source]]:
        """Return the features of the named utterances end to end as float16, and where each came from."""
        content, sources, width = bytearray(), [], 0  # It grows in place; a list would hold the corpus twice.
        for name, keys in sets.items():
            for key, matrix in read_archive(self.folder / name / "feats.scp"):
                if key in keys:
                    width = width or matrix.shape[1]
                    if matrix.shape[1] != width:
                        raise InputError(f"{self.folder}: '{key}' differs in width; make the features again")
                    content += (relative_to_level(matrix) if self.spectral else matrix).astype(np.float16).tobytes()
                    sources.append(Source(key, len(matrix) * (1 if self.spectral else 2)))
        if not sources:
            raise InputError(f"{self.folder}: has features for none of the labelled utterances")
        return np.frombuffer(content, np.float16).reshape(-1, width), sources

    def card(self, settings: Architecture, tasks: dict[str, FrameTask]) -> NetworkCard:
        return NetworkCard(settings.reach, tasks, FrontEnd(self.spectral or SpectralSettings(), self.encoder), settings)


def head_arrays(network: SequenceNetwork) -> dict[str, np.ndarray]:
    return {
        f"{name}.{part}": values.detach().numpy()
        for name, head in zip(network.head_names, network.heads)
        for part, values in head.named_parameters()
    }
