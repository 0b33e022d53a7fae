"""Any ordinary audio file as mono samples."""

import io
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
from afr.io.samples import array_frames, mix_and_resample, to_float
from afr.io.timeline import Timeline, stated_seconds

MIN_SECONDS = 0.025
_HEADER = struct.Struct("<4sI8sIHHIIHH4sI")
_LONGEST_PLAIN_WAV = 1 << 30  # samples
_OPEN_OPTIONS = {"protocol_whitelist": "file", "max_size": "16384", "max_probe_packets": "1"}
_PADDING_SECONDS = 1  # A stated length may count an encoder's padding.
_PIPE_SHORTFALL_SECONDS = 0.5


def find_audio(folder: Path) -> list[Path]:
    """Return the recordings below a folder, or raise if part of it cannot be searched."""
    recordings, problems = search_folder(folder)
    if problems:
        raise InputError("\n".join(problems))
    return recordings


def read_audio(path: Path, rate: int, limit: Limit = ANY_RECORDING) -> np.ndarray:
    """Return a file's samples at `rate`: mono float32 with full scale 1, on the clock that a player shows."""
    name = str(path)
    try:
        with path.open("rb") as stream:
            header = stream.read(_HEADER.size)
            length = (stream.seek(0, io.SEEK_END) - len(header)) // 2
            # The recipes' own files need no decoder, which takes longer to open one than the MFCCs take to compute.
            if 0 < length < _LONGEST_PLAIN_WAV and header == _wav_header(length, rate):
                limit.check(length / rate, name)
                stream.seek(len(header))
                return _long_enough(to_float(np.frombuffer(stream.read(), "<i2", length)), rate, name)
            check_whole(stream, name)
    except io.UnsupportedOperation:
        raise InputError(f"{name}: is a pipe, which cannot be read twice; save it as a file") from None
    except OSError as error:
        raise InputError(f"{describe(error)}; give a recording that can be read") from None
    return _decode(path, rate, name, limit)


def read_piped_audio(source: str, rate: int, limit: Limit = ANY_RECORDING) -> np.ndarray:
    """Like `read_audio`, for what a command writes.

    A program cannot go back in a pipe to correct its header. So, as in Kaldi, the sound may end before the header
    says: a little before, or any time before if it comes from an MP3, whose length sox can only guess.
    """
    name, guessed = f"'{source}'", "mp3" in source.lower()

    def check_header(head: bytes) -> None:
        if not guessed and (layout := wav_layout(io.BytesIO(head))):
            limit.check(layout.seconds - _PADDING_SECONDS, name)

    stream = io.BytesIO(read_pipe(source, check_header))
    check_whole(stream, name, shortfall=np.inf if guessed else _PIPE_SHORTFALL_SECONDS)
    return _decode(stream, rate, name, limit)


def convert_samples(
    samples: np.ndarray, source_rate: int, rate: int, name: str = "array", limit: Limit = ANY_RECORDING
) -> np.ndarray:
    """Like `read_audio`, for an array shaped (samples,), (samples, channels) or (channels, samples)."""
    frames = array_frames(samples, source_rate, name, limit)
    return _long_enough(mix_and_resample(frames, rate, name, limit), rate, name)


@contextmanager
def open_container(source: Path | BinaryIO, name: str) -> Iterator[av.container.InputContainer]:
    """Open a file that has a sound track. Whatever FFmpeg cannot read in it becomes an InputError."""
    if not isinstance(source, Path):
        source.seek(0)
    file = str(source.absolute()) if isinstance(source, Path) else source
    try:
        with av.open(file, container_options=_OPEN_OPTIONS, metadata_errors="replace") as container:
            if not container.streams.audio:
                raise InputError(f"{name}: has no sound track")
            yield container
    except MemoryError:
        raise
    except av.FFmpegError as error:
        raise InputError(f"{name}: not readable as audio ({error.strerror}); export it again as WAV") from None


def _decode(source: Path | BinaryIO, rate: int, name: str, limit: Limit) -> np.ndarray:
    reopen, timeline = partial(open_container, source, name), Timeline()

    def frames() -> Iterator[av.AudioFrame]:
        with reopen() as container:
            _check_stated_length(container, reopen, name, limit)
            yield from timeline.record(container, _frames(container, name))

    samples = _long_enough(mix_and_resample(frames, rate, name, limit), rate, name)
    return timeline.place(samples, rate, name, limit)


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
    if len(samples) < MIN_SECONDS * rate:
        raise InputError(f"{name}: holds {1000 * len(samples) / rate:.0f} ms of sound; at least 25 ms are needed")
    return samples


def _wav_header(length: int, rate: int) -> bytes:
    """Return the plain header of mono 16-bit PCM."""
    return _HEADER.pack(b"RIFF", 36 + 2 * length, b"WAVEfmt ", 16, 1, 1, rate, 2 * rate, 2, 16, b"data", 2 * length)


def write_wav(path: Path, samples: np.ndarray, rate: int) -> None:
    pcm = np.clip(np.rint(samples * 32768), -32768, 32767).astype("<i2")
    path.write_bytes(_wav_header(len(pcm), rate) + pcm.tobytes())
