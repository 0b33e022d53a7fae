"""Turns the API's arguments into samples and models."""

import os
import reprlib
from collections.abc import Callable
from contextlib import suppress
from functools import lru_cache, partial
from pathlib import Path

import numpy as np

from afr.errors import InputError, describe
from afr.io.audio import convert_samples, read_audio
from afr.io.datadir import AudioLoader, Utterance
from afr.io.limits import ANY_RECORDING, Limit
from afr.io.model import read_network, read_stamped
from afr.models.runtime import Network

PathLike = str | os.PathLike[str]
Audio = PathLike | np.ndarray | Utterance
SHIPPED = Path(__file__).parent / "pretrained"
DEFAULT_MODEL = "english"
_LOWEST_RATE, _HIGHEST_RATE = 1000, 768_000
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
        return os.fsdecode(audio), partial(read_audio, as_path(audio, "audio"), limit=limit)
    return "array", partial(convert_samples, _as_array(audio), _as_rate(sample_rate), limit=limit)


def as_path(path: object, argument: str) -> Path:
    if not isinstance(path, str | os.PathLike) or "\0" in (text := os.fsdecode(path)) or not text:
        raise InputError(f"{argument}: expected a path, found {reprlib.repr(path)}")
    return Path(text)


def _as_array(audio: object) -> np.ndarray:
    with suppress(ValueError, TypeError, RuntimeError):  # from ragged lists, and from tensors that numpy cannot see
        if (samples := np.asarray(audio)).ndim:
            return samples
    raise InputError(f"audio: expected a path or an array of samples, found {type(audio).__name__}")


def _as_rate(sample_rate: object) -> int:
    if sample_rate is None:
        raise InputError("an array of samples needs sample_rate")
    rate = (
        sample_rate.item()
        if isinstance(sample_rate, np.ndarray | np.generic) and sample_rate.size == 1
        else sample_rate
    )
    if not isinstance(rate, int | float) or not _LOWEST_RATE <= rate <= _HIGHEST_RATE:
        raise InputError(
            f"sample_rate: expected a number of Hz from {_LOWEST_RATE} to {_HIGHEST_RATE}, found {reprlib.repr(rate)}"
        )
    return round(rate)


def file_stamp(path: PathLike, argument: str = "file") -> tuple[Path, int]:
    """Return a cache key that changes when the file or model does. `argument` is what the caller knows the file as."""
    file = as_path(path, argument)
    try:
        status = file.stat()
    except OSError as error:
        raise InputError(f"{describe(error)}; correct the path") from None
    if not os.access(file, os.R_OK):
        raise InputError(f"{file}: Permission denied; make it readable")
    if file.is_dir() and not _cards(file):
        raise InputError(f"{file}: is a folder; give a file")
    return file.absolute(), status.st_mtime_ns


def _cards(folder: Path) -> list[Path]:
    return [path for name in ("decoder.json", "ensemble.json", "network.json") if os.path.isfile(path := folder / name)]


def model_folder(model: PathLike, ability: str) -> Path:
    """Return the folder of a shipped or trained model, if it can do what is asked."""
    given = as_path(model, "model")
    shipped = [path.name for path in SHIPPED.iterdir() if (path / "decoder.json").exists()]
    folder = SHIPPED / model if model in shipped else given
    if not (cards := _cards(folder)):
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
