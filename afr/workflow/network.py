"""What the steps that train a sequence network on speech share: their features, and what they start from."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from pathlib import Path
from typing import NamedTuple, TypeVar

import numpy as np

from afr.acoustic.cards import Architecture, FrameTask, FrontEnd, NetworkCard
from afr.acoustic.composed_network import ENCODER
from afr.acoustic.encoder import EncoderSettings
from afr.acoustic.weights import Weights
from afr.errors import InputError
from afr.features.spectral import SpectralSettings
from afr.io.archive import index_script
from afr.io.settings import load_settings
from afr.training.corpus import Corpus, Span
from afr.training.export import export_trunk
from afr.training.network import SequenceNetwork
from afr.training.saved_weights import architecture_of
from afr.training.sequence import SequenceSettings
from afr.workflow.sets import read_spectral_settings

Settings = TypeVar("Settings", bound=SequenceSettings)


class FeatureFolder(NamedTuple):
    """Filterbanks from make_feats.py or, if `spectral` is None, the output of make_encoder_feats.py."""

    spectral: SpectralSettings | None
    encoder: EncoderSettings

    def card(self, settings: Architecture, tasks: dict[str, FrameTask]) -> NetworkCard:
        return NetworkCard(settings.reach, tasks, FrontEnd(self.spectral or SpectralSettings(), self.encoder), settings)


def read_feature_folders(folders: Sequence[Path]) -> FeatureFolder:
    """Return how some folders' features were made, which must be alike."""
    found = list(_describe(folders))
    for folder, own in zip(folders, found):
        if own != found[0]:
            raise InputError(f"{folder}: was made with other settings than {folders[0]}; make both alike")
    return found[0]


def _describe(folders: Sequence[Path]) -> Iterator[FeatureFolder]:
    for folder in folders:
        if (folder / "encoder.json").exists():
            yield FeatureFolder(None, load_settings(EncoderSettings, [folder / "encoder.json"]))
            continue
        spectral = read_spectral_settings(folder)
        if spectral.kind != "fbank" or spectral.snip_edges:
            raise InputError(f"{folder}: the network needs make_feats.py's kind fbank with snip_edges false")
        yield FeatureFolder(spectral, EncoderSettings())


def add_utterances(corpus: Corpus, script: Path, labels: Iterable[tuple[str, np.ndarray]]) -> dict[str, Span]:
    """Add the labelled utterances that have features, and return their frames by key."""
    entries = index_script(script)
    spans = {key: corpus.add(entries[key], own) for key, own in labels if key in entries and len(own)}
    if not spans:
        raise InputError(f"{script}: has features for none of the labelled utterances")
    return spans


def with_architecture_of(source: str | None, settings: Settings) -> Settings:
    """A network that starts from another has its shape, and its own dropout."""
    if not source:
        return settings
    return replace(settings, network=replace(architecture_of(source), dropout=settings.network.dropout))


def exported(network: SequenceNetwork, inputs: int) -> Weights:
    """Return the weights that a model runs with."""
    heads = {
        f"{name}.{part}": values.detach().numpy()
        for name, head in zip(network.head_names, network.heads)
        for part, values in head.named_parameters()
    }
    if network.encoder:
        heads |= {ENCODER + name: values.detach().numpy() for name, values in network.encoder.adapters().items()}
    return Weights(export_trunk(network.trunk, inputs), heads)
