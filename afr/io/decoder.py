"""Recogniser folders: tuned settings in decoder.json, beside a folder for each network."""

from collections.abc import Sequence
from dataclasses import asdict, dataclass
from functools import cached_property
from pathlib import Path
from typing import Any

from afr.errors import InputError
from afr.io.model import copy_network, is_pretrained, read_network, read_stamped, write_stamped
from afr.io.settings import convert
from afr.search.cascade import Decoder, DecoderSettings
from afr.search.listening import LandmarkModel
from afr.search.rejection import Rejection


@dataclass(frozen=True)
class Recogniser:
    settings: DecoderSettings
    models: dict[str, LandmarkModel]
    rejection: Rejection

    @property
    def rate(self) -> int:
        """The sample rate of the model that listens first."""
        return getattr(self.models[self.settings.scorers[self.settings.stages[0].scorers[0]].model], "rate", 8000)

    @cached_property
    def rivals(self) -> Decoder:
        return self.decoder({phones: [tuple(phones.split())] for phones in self.rejection.rivals})

    def decoder(self, lexicon: dict[str, list[tuple[str, ...]]]) -> Decoder:
        for name, scorer in self.settings.scorers.items():
            if scorer.model not in self.models and scorer.model not in self.settings.judges:
                raise InputError(f"the scorer '{name}' needs the model '{scorer.model}'; give a folder of that name")
        return Decoder(self.models, self.settings, lexicon)


def write_recogniser(folder: Path, settings: DecoderSettings, rejection: Rejection, models: Sequence[Path]) -> None:
    networks = [path for path in models if (path / "network.json").exists()]
    for path in networks:
        copy_network(path, folder / path.name)
    pretrained = settings.judges or any(map(is_pretrained, networks))
    content = {"can": ["analyze", "align", "recognize"] * bool(networks), "needs": "whisper" * bool(pretrained)}
    tuned = {"networks": [path.name for path in networks], "settings": asdict(settings), "rejection": asdict(rejection)}
    write_stamped(folder / "decoder.json", content | tuned)


def _with_named_weights(rejection: Any) -> Any:
    """Formats 1 and 2 have five weights in a row, and one threshold."""
    if not (isinstance(rejection, dict) and isinstance(rejection.get("weights"), list)):
        return rejection
    names = ("gap", "gap_a_phone", "log_phones", "audible", "bias")
    return {
        "calibrations": [{"quick": dict(zip(names, rejection["weights"])), "threshold": rejection.get("threshold")}]
    }


def read_recogniser(folder: Path) -> Recogniser:
    path = folder / "decoder.json"
    content = read_stamped(path)
    names = convert(tuple[str, ...], content.get("networks"), str(path))
    settings = convert(DecoderSettings, content.get("settings"), str(path))
    rejection = convert(Rejection, _with_named_weights(content.get("rejection")), str(path))
    return Recogniser(settings, {name: read_network(folder / Path(name).name) for name in names}, rejection)
