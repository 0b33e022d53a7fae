"""Turns the API's arguments into samples and models."""

import os
from collections.abc import Callable
from functools import lru_cache, partial
from pathlib import Path

import numpy as np

from afr.errors import InputError
from afr.io.audio import convert_samples, read_audio
from afr.io.datadir import AudioLoader, Utterance
from afr.io.limits import ANY_RECORDING, Limit
from afr.io.model import read_network, read_stamped
from afr.models.runtime import Network

PathLike = str | os.PathLike[str]
Audio = PathLike | np.ndarray | Utterance
SHIPPED = Path(__file__).parent / "pretrained"
DEFAULT_MODEL = "english"
_loader = lru_cache(2)(AudioLoader)  # keeps a recording while its segments follow each other


def audio_source(
    audio: Audio, sample_rate: int | None, *, max_seconds: float | None = None
) -> tuple[str, Callable[[int], np.ndarray]]:
    """Return a name for messages, and a function from a rate to mono samples.

    `max_seconds` is the recogniser's limit. A file that states a greater length is refused before it is decoded.
    """
    limit = ANY_RECORDING if max_seconds is None else Limit(max_seconds, "give one word or phrase a recording")
    if isinstance(audio, Utterance):
        return audio.key, lambda rate: _loader(rate)(audio, limit)
    if isinstance(audio, str | os.PathLike):
        return str(audio), partial(read_audio, Path(audio), limit=limit)
    if sample_rate is None:
        raise InputError("an array of samples needs sample_rate")
    return "array", partial(convert_samples, np.asarray(audio), int(sample_rate), limit=limit)


def file_stamp(path: Path) -> tuple[Path, int]:
    """Return a cache key that changes when the file or folder does."""
    return path.absolute(), path.stat().st_mtime_ns


def model_folder(model: PathLike, ability: str) -> Path:
    """Return the folder of a shipped or trained model, if it can do what is asked."""
    shipped = [path.name for path in SHIPPED.iterdir() if (path / "decoder.json").exists()]
    folder = SHIPPED / model if model in shipped else Path(model)
    cards = [path for name in ("decoder.json", "ensemble.json", "network.json") if (path := folder / name).is_file()]
    if not cards:
        raise InputError(f"{model}: not a model; give {' or '.join(shipped)}, or a folder such as exp/demo/fast")
    if ability not in (abilities := _abilities(file_stamp(cards[0]))):
        raise InputError(
            f"{model}: this model cannot {ability}; it can {' and '.join(abilities) or 'only run in its recipe'}"
        )
    return folder


@lru_cache(8)
def _abilities(card: tuple[Path, int]) -> list[str]:
    return read_stamped(card[0]).get("can", [])


def load_networks(model: PathLike, ability: str) -> list[Network]:
    """Return the model's network, all of an ensemble's, or the last of a recogniser's."""
    return _networks(file_stamp(model_folder(model, ability)))


@lru_cache(4)
def _networks(stamp: tuple[Path, int]) -> list[Network]:
    folder = stamp[0]
    for card, first in ((folder / "decoder.json", -1), (folder / "ensemble.json", 0)):
        if card.exists():
            return [read_network(folder / Path(name).name) for name in read_stamped(card)["networks"][first:]]
    return [read_network(folder)]
