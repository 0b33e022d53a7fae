"""Checks the arguments of the Python calls, and turns them into samples and files."""

import os
import reprlib
from collections.abc import Callable, Iterable
from contextlib import suppress
from functools import lru_cache, partial
from pathlib import Path
from typing import NamedTuple

import numpy as np

from afr.errors import InputError, describe
from afr.io.audio import convert_samples, read_audio
from afr.io.datadir import AudioLoader, Utterance
from afr.io.limits import ANY_RECORDING, MAX_WORDS, Limit

PathLike = str | os.PathLike[str]
Audio = PathLike | np.ndarray | Utterance
_LOWEST_RATE, _HIGHEST_RATE = 1000, 768_000


class AudioSources:
    """Opens audio of any kind, and keeps a recording while its segments follow each other."""

    def __init__(self) -> None:
        self._loaders = lru_cache(2)(AudioLoader)

    def open(
        self, audio: Audio, sample_rate: int | None = None, limit: Limit = ANY_RECORDING
    ) -> tuple[str, Callable[[int], np.ndarray]]:
        """Return a name for messages, and a function from a rate to mono samples."""
        if isinstance(audio, Utterance):
            return audio.key, lambda rate: self._loaders(rate)(audio, limit)
        if isinstance(audio, str | os.PathLike):
            return os.fsdecode(audio), partial(read_audio, as_path(audio, "audio"), limit=limit)
        return "array", partial(convert_samples, _as_array(audio), _as_rate(sample_rate), limit=limit)


class FileStamp(NamedTuple):
    """A cache key that changes when the file does."""

    path: Path
    modified: int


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


def file_stamp(path: PathLike, argument: str = "file") -> FileStamp:
    """`argument` is what the caller knows the file as."""
    file = as_path(path, argument)
    try:
        status = file.stat()
    except OSError as error:
        raise InputError(f"{describe(error)}; correct the path") from None
    if not os.access(file, os.R_OK):
        raise InputError(f"{file}: Permission denied; make it readable")
    if file.is_dir():
        raise InputError(f"{file}: is a folder; give a file")
    return FileStamp(file.absolute(), status.st_mtime_ns)


def list_key(words: Iterable[str] | PathLike | None) -> FileStamp | tuple[str, ...] | None:
    """Return a word list's file, or else the words themselves."""
    if words is None:
        return None
    if isinstance(words, str | os.PathLike):
        return file_stamp(words, "words")
    listed = tuple(words) if isinstance(words, Iterable) else (words,)
    if not all(isinstance(word, str) for word in listed):
        raise InputError(f"words: expected a path or a list of strings, found {reprlib.repr(words)}")
    if not listed:
        raise InputError("the word list is empty")
    if len(listed) > MAX_WORDS:
        raise InputError(f"words: more than the limit of {MAX_WORDS:,} words; shorten the list")
    return listed
