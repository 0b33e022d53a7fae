"""Checks the arguments of the Python calls, and turns them into samples and files."""

import inspect
import io
import os
import reprlib
import threading
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import replace
from functools import lru_cache, partial
from numbers import Integral
from pathlib import Path
from typing import Any, BinaryIO, NamedTuple

import numpy as np

from afr.errors import InputError, describe
from afr.io.audio import (
    convert_samples,
    read_audio,
    read_byte_channels,
    read_bytes,
    read_channels,
    read_pieces,
    read_piped_channels,
)
from afr.io.datadir import AudioLoader, Utterance
from afr.io.limits import ANY_RECORDING, MAX_WORDS, Limit
from afr.io.pipes import is_pipe
from afr.io.samples import HIGHEST_RATE, LOWEST_RATE, MOST_CHANNELS, Channel, is_bytes

PathLike = str | os.PathLike[str]
Audio = PathLike | np.ndarray | bytes | BinaryIO | Utterance
OwnLexicon = PathLike | Mapping[str, str | Sequence[str] | Sequence[Sequence[str]]]
TypedEntries = tuple[tuple[str, tuple[str | tuple[str, ...], ...]], ...]  # a dict's items, fit to be a cache key


class AudioSources(threading.local):
    """Opens audio of any kind. For each thread, it keeps a recording while its segments follow each other."""

    def __init__(self) -> None:
        self._loaders = lru_cache(2)(AudioLoader)

    def open(
        self, audio: Audio, sample_rate: int | None = None, limit: Limit = ANY_RECORDING, channel: Channel = None
    ) -> tuple[str, Callable[[int], np.ndarray]]:
        """Return a name for messages, and a function from a rate to mono samples."""
        channel = as_channel(channel)
        if isinstance(audio, Utterance):
            own = audio if channel is None else replace(audio, channel=None if channel == "mix" else channel)
            return audio.key, lambda rate: self._loaders(rate)(own, limit)
        if isinstance(audio, str | os.PathLike):
            return os.fsdecode(audio), partial(read_audio, as_path(audio, "audio"), limit=limit, channel=channel)
        if is_bytes(audio) or hasattr(audio, "read"):
            name, content = _named_content(audio)
            own_rate = None if sample_rate is None else as_rate(sample_rate)
            return name, partial(read_bytes, content, own_rate, name=name, limit=limit, channel=channel)
        return "array", partial(convert_samples, _as_array(audio), as_rate(sample_rate), limit=limit, channel=channel)

    def pieces(
        self, audio: Audio, sample_rate: int | None, rate: int, limit: Limit = ANY_RECORDING, channel: Channel = None
    ) -> tuple[str, Iterator[np.ndarray]]:
        """Return a name, and the mono samples at `rate` in pieces. A file is read as they are asked for."""
        if isinstance(audio, str | os.PathLike):
            return os.fsdecode(audio), read_pieces(as_path(audio, "audio"), rate, limit, as_channel(channel))
        name, load = self.open(audio, sample_rate, limit, channel)
        return name, iter([load(rate)])

    @staticmethod
    def channels(audio: Audio, sample_rate: int | None, rate: int) -> tuple[str, np.ndarray]:
        """Return a name, and (channels, samples) at `rate`. An utterance gives the whole of its recording."""
        if isinstance(audio, Utterance):
            source = audio.source
            return audio.key, read_piped_channels(source, rate) if is_pipe(source) else read_channels(
                Path(source), rate
            )
        if isinstance(audio, str | os.PathLike):
            return os.fsdecode(audio), read_channels(as_path(audio, "audio"), rate)
        if is_bytes(audio) or hasattr(audio, "read"):
            name, content = _named_content(audio)
            return name, read_byte_channels(content, None if sample_rate is None else as_rate(sample_rate), rate, name)
        samples, own_rate = _as_array(audio), as_rate(sample_rate)
        numbers = range(1, max(min(np.atleast_2d(samples).shape), 1) + 1)
        return "array", np.stack([convert_samples(samples, own_rate, rate, channel=number) for number in numbers])


class FileStamp(NamedTuple):
    """A cache key that changes when the file does."""

    path: Path
    modified: int


def as_path(path: object, argument: str) -> Path:
    if not isinstance(path, str | os.PathLike) or "\0" in (text := os.fsdecode(path)) or not text:
        raise InputError(f"{argument}: expected a path, found {reprlib.repr(path)}")
    return Path(text)


def as_channel(channel: object) -> Channel:
    if channel is None:
        return None
    if isinstance(channel, str) and channel == "mix":
        return "mix"
    return as_channel_count(channel, "channel: expected 'mix' or")


def as_channel_count(count: object, complaint: str = "channels: expected") -> int:
    if isinstance(count, bool) or not isinstance(count, Integral) or not 1 <= int(count) <= MOST_CHANNELS:
        raise InputError(f"{complaint} a number from 1 to {MOST_CHANNELS}, found {reprlib.repr(count)}")
    return int(count)


def _named_content(audio: Any) -> tuple[str, bytes]:
    """Return a name for messages, and the bytes themselves or the rest of a file object."""
    if is_bytes(audio):
        return "bytes", bytes(audio)
    name = audio.name if isinstance(getattr(audio, "name", None), str) else "file object"
    try:
        content = None if isinstance(audio, io.TextIOBase) else audio.read()
        if content == b"" and hasattr(audio, "seekable") and audio.seekable():  # just written, or read by another call
            audio.seek(0)
            content = audio.read()
    except (OSError, ValueError) as error:
        raise InputError(f"{name}: cannot be read ({error}); open it with the mode 'rb'") from None
    if inspect.iscoroutine(content):
        content.close()
        raise InputError(f"{name}: reads asynchronously; give the result of 'await file.read()'")
    if not is_bytes(content):
        raise InputError(f"{name}: does not give bytes; open it with the mode 'rb'")
    return name, bytes(content)


def _as_array(audio: object) -> np.ndarray:
    with suppress(ValueError, TypeError, RuntimeError):  # from ragged lists, and from tensors that numpy cannot see
        if (samples := np.asarray(audio)).ndim:
            return samples
    raise InputError(
        f"audio: expected a path, an array of samples, bytes or a file object, found {type(audio).__name__}"
    )


def as_rate(sample_rate: object) -> int:
    if sample_rate is None:
        raise InputError("an array of samples needs sample_rate")
    rate = (
        sample_rate.item()
        if isinstance(sample_rate, np.ndarray | np.generic) and sample_rate.size == 1
        else sample_rate
    )
    if not isinstance(rate, int | float) or not LOWEST_RATE <= rate <= HIGHEST_RATE:
        raise InputError(
            f"sample_rate: expected a number of Hz from {LOWEST_RATE} to {HIGHEST_RATE}, found {reprlib.repr(rate)}"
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


def lexicon_key(lexicon: OwnLexicon | None) -> FileStamp | TypedEntries | None:
    """Return a lexicon's file, or else a copy of its entries."""
    if lexicon is None:
        return None
    if not isinstance(lexicon, Mapping):
        return file_stamp(lexicon, "lexicon")
    if len(lexicon) > MAX_WORDS:
        raise InputError(f"lexicon: more than the limit of {MAX_WORDS:,} words; shorten it")
    return tuple((word, _typed_pronunciations(word, typed)) for word, typed in lexicon.items()) or None


def _typed_pronunciations(word: object, typed: Any) -> tuple[str | tuple[str, ...], ...]:
    def is_strings(parts: object) -> bool:
        return isinstance(parts, list | tuple) and all(isinstance(part, str) for part in parts)

    parts = [typed] if isinstance(typed, str) else typed
    is_entry = isinstance(word, str) and isinstance(parts, list | tuple)
    if is_entry and all(isinstance(part, str) or is_strings(part) for part in parts):
        return tuple(part if isinstance(part, str) else tuple(part) for part in parts)
    raise InputError(
        f"lexicon: expected words and their phones, as in {{'afr': 'AE F ER'}}, found {reprlib.repr({word: typed})}"
    )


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
