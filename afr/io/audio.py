"""Any ordinary audio file as mono samples."""

import io
import re
import struct
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import partial
from pathlib import Path
from typing import BinaryIO, cast

import av
import numpy as np

from afr.errors import InputError, describe
from afr.io.folders import search_folder
from afr.io.headers import check_whole, wav_layout
from afr.io.limits import ANY_RECORDING, Limit
from afr.io.pipes import read_pipe
from afr.io.samples import (
    Channel,
    array_frames,
    chosen_channels,
    mix_and_resample,
    mixed_pieces,
    resample_channels,
    to_float,
)
from afr.io.timeline import Timeline, stated_seconds

MIN_SECONDS = 0.025
_HEADER = struct.Struct("<4sI8sIHHIIHH4sI")
_LONGEST_PLAIN_WAV = 1 << 30  # samples
_OPEN_OPTIONS = {"protocol_whitelist": "file", "max_size": "16384", "max_probe_packets": "1"}
# Bytes may come from a stranger, and FFmpeg would follow a playlist in them to the files that it names.
_BYTES_OPTIONS = _OPEN_OPTIONS | {"protocol_whitelist": "none"}
_SIGNATURE = re.compile(
    rb"RIF[FX]|RF64|riff|fLaC|OggS|ID3[\2-\4]|NIST_1A|FORM|caff|\.snd|#!AMR|\x1aE\xdf\xa3|(?s:....)ftyp"
)
_MPEG_FRAME = re.compile(rb"\xff[\xe2\xe3\xf0-\xf3\xf8-\xfb]")  # MP3 and AAC, or by chance a sample
_GAPLESS = ("wav", "w64", "aiff", "flac", "nistsphere", "mp3")
_PADDING_SECONDS = 1  # A stated length may count an encoder's padding.
_PIPE_SHORTFALL_SECONDS = 0.5


class _UnreadableError(InputError):
    """FFmpeg cannot make sense of a file."""


def find_audio(folder: Path) -> list[Path]:
    """Return the recordings below a folder, or raise if part of it cannot be searched."""
    recordings, problems = search_folder(folder)
    if problems:
        raise InputError("\n".join(problems))
    return recordings


def read_audio(path: Path, rate: int, limit: Limit = ANY_RECORDING, channel: Channel = None) -> np.ndarray:
    """Return a file's samples at `rate`: mono float32 with full scale 1, on the clock that a player shows."""
    if (plain := _read_if_plain(path, rate, limit)) is not None:
        return chosen_channels(plain[None], channel, str(path))[0]
    return _decode(path, rate, str(path), limit, partial(mix_and_resample, channel=channel))


def read_pieces(path: Path, rate: int, limit: Limit = ANY_RECORDING, channel: Channel = None) -> Iterator[np.ndarray]:
    """Yield the samples of `read_audio` in pieces. Only a format whose timestamps can leave gaps is held whole."""
    name, reopen = str(path), partial(open_container, path, str(path))
    with _opened(path) as stream:
        check_whole(stream, name)
    with reopen() as container:
        is_gapless, count = container.format.name in _GAPLESS, container.streams.audio[0].channels
        if is_gapless:
            _check_stated_length(container, reopen, name, limit)

    def frames() -> Iterator[av.AudioFrame]:
        with reopen() as container:
            yield from _frames(container, name)

    if not is_gapless:
        yield read_audio(path, rate, limit, channel)
        return
    pieces = mixed_pieces(frames, count, rate, name, limit, channel)
    yield _long_enough(next(pieces, np.zeros(0)), rate, name)
    yield from pieces


def read_channels(path: Path, rate: int, limit: Limit = ANY_RECORDING) -> np.ndarray:
    """Like `read_audio`, but return (channels, samples)."""
    plain = _read_if_plain(path, rate, limit)
    return _decode(path, rate, str(path), limit, resample_channels) if plain is None else plain[None]


def _read_if_plain(path: Path, rate: int, limit: Limit) -> np.ndarray | None:
    """Return the samples of a plain mono WAV file at `rate`. Any other file is only checked."""
    name = str(path)
    with _opened(path) as stream:
        header = stream.read(_HEADER.size)
        length = (stream.seek(0, io.SEEK_END) - len(header)) // 2
        # The recipes' own files need no decoder, which takes longer to open one than the MFCCs take to compute.
        if 0 < length < _LONGEST_PLAIN_WAV and header == _wav_header(length, rate):
            limit.check(length / rate, name)
            stream.seek(len(header))
            return _long_enough(to_float(np.frombuffer(stream.read(), "<i2", length)), rate, name)
        check_whole(stream, name)
    return None


@contextmanager
def _opened(path: Path) -> Iterator[BinaryIO]:
    try:
        with path.open("rb") as stream:
            yield stream
    except io.UnsupportedOperation:
        raise InputError(f"{path}: is a pipe, which cannot be read twice; save it as a file") from None
    except OSError as error:
        raise InputError(f"{describe(error)}; give a recording that can be read") from None


def read_piped_audio(source: str, rate: int, limit: Limit = ANY_RECORDING, channel: Channel = None) -> np.ndarray:
    """Like `read_audio`, for what a command writes."""
    return _decode(_piped(source, limit), rate, f"'{source}'", limit, partial(mix_and_resample, channel=channel))


def read_piped_channels(source: str, rate: int, limit: Limit = ANY_RECORDING) -> np.ndarray:
    """Like `read_channels`, for what a command writes."""
    return _decode(_piped(source, limit), rate, f"'{source}'", limit, resample_channels)


def _piped(source: str, limit: Limit) -> BinaryIO:
    """Return what a command writes.

    A program cannot go back in a pipe to correct its header. So, as in Kaldi, the sound may end before the header
    says: a little before, or any time before if it comes from an MP3, whose length sox can only guess.
    """
    name, guessed = f"'{source}'", "mp3" in source.lower()

    def check_header(head: bytes) -> None:
        if not guessed and (layout := wav_layout(io.BytesIO(head))):
            limit.check(layout.seconds - _PADDING_SECONDS, name)

    stream = io.BytesIO(read_pipe(source, check_header))
    check_whole(stream, name, shortfall=np.inf if guessed else _PIPE_SHORTFALL_SECONDS)
    return stream


def read_bytes(
    content: bytes, source_rate: int | None, rate: int, name: str, limit: Limit = ANY_RECORDING, channel: Channel = None
) -> np.ndarray:
    """Like `read_audio`, for a file's content. With `source_rate`, bytes without a header are 16-bit mono samples."""
    if (
        decoded := _decode_bytes(content, source_rate, rate, name, limit, partial(mix_and_resample, channel=channel))
    ) is not None:
        return decoded
    return convert_samples(np.frombuffer(content, "<i2"), source_rate or rate, rate, name, limit, channel)


def read_byte_channels(content: bytes, source_rate: int | None, rate: int, name: str) -> np.ndarray:
    """Like `read_bytes`, but return (channels, samples)."""
    decoded = _decode_bytes(content, source_rate, rate, name, ANY_RECORDING, resample_channels)
    return read_bytes(content, source_rate, rate, name)[None] if decoded is None else decoded


def _decode_bytes(
    content: bytes, source_rate: int | None, rate: int, name: str, limit: Limit, gather: Callable
) -> np.ndarray | None:
    """Return None for bare samples."""
    if not content:
        raise InputError(f"{name}: is empty; give a recording")
    if source_rate is None or has_signature(content) or _MPEG_FRAME.match(content):
        try:
            check_whole(stream := io.BytesIO(content), name)
            return _decode(stream, rate, name, limit, gather)
        except _UnreadableError:
            if has_signature(content):
                raise
    if source_rate is None:
        raise InputError(f"{name}: not readable as audio; if it is bare 16-bit samples, give sample_rate")
    if len(content) % 2:
        raise InputError(f"{name}: has no header, and ends inside a 16-bit sample; give whole samples")
    return None


def has_signature(head: bytes) -> bool:
    """Return whether bytes begin as an audio file does."""
    return bool(_SIGNATURE.match(head))


def convert_samples(
    samples: np.ndarray,
    source_rate: int,
    rate: int,
    name: str = "array",
    limit: Limit = ANY_RECORDING,
    channel: Channel = None,
) -> np.ndarray:
    """Like `read_audio`, for an array shaped (samples,), (samples, channels) or (channels, samples)."""
    frames = array_frames(samples, source_rate, name, limit, channel)
    return _long_enough(mix_and_resample(frames, rate, name, limit), rate, name)


@contextmanager
def open_container(source: Path | BinaryIO, name: str) -> Iterator[av.container.InputContainer]:
    """Open a file that has a sound track. Whatever FFmpeg cannot read in it becomes an InputError."""
    if not isinstance(source, Path):
        source.seek(0)
    file, options = (str(source.absolute()), _OPEN_OPTIONS) if isinstance(source, Path) else (source, _BYTES_OPTIONS)
    try:
        with av.open(file, container_options=options, metadata_errors="replace") as container:
            if not container.streams.audio:
                raise _UnreadableError(f"{name}: has no sound track")
            yield container
    except MemoryError:
        raise
    except av.FFmpegError as error:
        raise _UnreadableError(f"{name}: not readable as audio ({error.strerror}); export it again as WAV") from None


def _decode(source: Path | BinaryIO, rate: int, name: str, limit: Limit, gather: Callable) -> np.ndarray:
    """`gather` makes (samples,) or (channels, samples) of the frames."""
    reopen, timeline = partial(open_container, source, name), Timeline()

    def frames() -> Iterator[av.AudioFrame]:
        with reopen() as container:
            _check_stated_length(container, reopen, name, limit)
            yield from timeline.record(container, _frames(container, name))

    samples = _long_enough(gather(frames, rate, name, limit), rate, name)
    if samples.ndim == 1:
        return timeline.place(samples, rate, name, limit)
    return np.stack([timeline.place(channel, rate, name, limit) for channel in samples])


def _check_stated_length(container: av.container.InputContainer, reopen: Callable, name: str, limit: Limit) -> None:
    seconds = stated_seconds(container) - _PADDING_SECONDS
    if seconds > limit.seconds and container.format.name in ("mp3", "aac") and not container.start_time:
        # Without a header, FFmpeg judges the length by the first bit rate. Counting packets is slower, but exact.
        with reopen() as again:
            for packet in again.demux(audio=0):
                limit.check((packet.pts or 0) * float(packet.time_base) - _PADDING_SECONDS, name)
    else:
        limit.check(seconds, name)


def _frames(container: av.container.InputContainer, name: str) -> Iterator[av.AudioFrame]:
    damage, first_form = None, None
    for packet in container.demux(audio=0):
        try:
            frames = cast(list[av.AudioFrame], packet.decode())
        except av.InvalidDataError as error:
            if container.format.name != "mp3":
                raise
            frames, damage = [], error  # Tags and padding may follow an MP3's sound, but may not interrupt it.
        for frame in frames:
            if damage:
                raise damage
            form = frame.sample_rate, frame.layout.nb_channels
            if form != (first_form := first_form or form):
                raise InputError(f"{name}: its rate or channels change part-way; export it again as WAV")
            yield frame


def _long_enough(samples: np.ndarray, rate: int, name: str) -> np.ndarray:
    if (length := samples.shape[-1]) < MIN_SECONDS * rate:
        raise InputError(f"{name}: holds {1000 * length / rate:.0f} ms of sound; at least 25 ms are needed")
    return samples


def _wav_header(length: int, rate: int) -> bytes:
    """Return the plain header of mono 16-bit PCM."""
    return _HEADER.pack(b"RIFF", 36 + 2 * length, b"WAVEfmt ", 16, 1, 1, rate, 2 * rate, 2, 16, b"data", 2 * length)


def write_wav(path: Path, samples: np.ndarray, rate: int) -> None:
    pcm = np.clip(np.rint(samples * 32768), -32768, 32767).astype("<i2")
    path.write_bytes(_wav_header(len(pcm), rate) + pcm.tobytes())
