"""Any ordinary audio file as mono samples."""

import io
import re
import struct
from collections.abc import Iterable, Iterator
from fractions import Fraction
from itertools import chain
from pathlib import Path
from typing import BinaryIO, cast

import av
import numpy as np

from afr.errors import InputError
from afr.io.limits import ANY_RECORDING, Limit

MIN_SECONDS = 0.025
AUDIO_SUFFIXES = frozenset(
    (".wav", ".flac", ".mp3", ".ogg", ".oga", ".opus", ".m4a", ".mp4", ".aac", ".webm", ".aiff", ".aif", ".aifc")
    + (".sph", ".nist", ".au", ".caf", ".wma", ".amr", ".3gp", ".mka")
)
_BLOCK = 1 << 18
_HEADER = struct.Struct("<4sI8sIHHIIHH4sI")
# Programs that write WAV to a pipe cannot know its length, and give a figure near one of these instead.
_UNKNOWN_LENGTHS = (0x7FFFFFFF, 0xFFFFFFFF)
_OPEN_OPTIONS = {"protocol_whitelist": "file", "max_size": "16384", "max_probe_packets": "1"}


def find_audio(folder: Path) -> list[Path]:
    """Return the audio files below a folder, hidden ones aside."""
    return sorted(
        path
        for path in folder.rglob("*")
        if path.suffix.lower() in AUDIO_SUFFIXES
        and not path.is_dir()
        and not any(part.startswith(".") for part in path.relative_to(folder).parts)
    )


def read_audio(path: Path, rate: int, limit: Limit = ANY_RECORDING) -> np.ndarray:
    """Return a file's samples at `rate`: mono float32 with full scale 1."""
    with path.open("rb") as stream:
        header = stream.read(_HEADER.size)
        length = (stream.seek(0, io.SEEK_END) - len(header)) // 2
        # The recipes' own files need no decoder, which takes longer to open one than the MFCCs take to compute.
        if MIN_SECONDS * rate <= length < 1 << 30 and header == _wav_header(length, rate):
            limit.check(length / rate, str(path))
            stream.seek(len(header))
            return _to_float(np.frombuffer(stream.read(), "<i2", length))
        _check_declared_size(stream, str(path))
    return _decode(str(path.absolute()), rate, str(path), limit)


def decode_audio(content: bytes, rate: int, name: str, limit: Limit = ANY_RECORDING) -> np.ndarray:
    """Like `read_audio`, for a file's bytes."""
    stream = io.BytesIO(content)
    _check_declared_size(stream, name)
    stream.seek(0)
    return _decode(stream, rate, name, limit)


def convert_samples(
    samples: np.ndarray, source_rate: int, rate: int, name: str = "array", limit: Limit = ANY_RECORDING
) -> np.ndarray:
    """Like `read_audio`, for an array shaped (samples,), (samples, channels) or (channels, samples)."""
    if samples.ndim not in (1, 2) or samples.dtype.kind not in "fiu" or not samples.size or source_rate <= 0:
        raise InputError(f"{name}: expected numbers shaped (samples,) or (samples, channels), and a positive rate")
    channels = np.atleast_2d(samples.T if samples.shape[0] > samples.shape[-1] else samples)
    limit.check(channels.shape[1] / source_rate, name)
    mono = _mix([_to_float(channels)], name)
    frame = av.AudioFrame.from_ndarray(mono[None], format="fltp", layout="mono")
    frame.sample_rate, frame.time_base = source_rate, Fraction(1, source_rate)
    return _collect([frame], rate, name, limit)


def _to_float(samples: np.ndarray) -> np.ndarray:
    converted = samples.astype(np.float32)
    if samples.dtype.kind != "f":
        converted *= 2.0 ** (1 - 8 * samples.dtype.itemsize)
    if samples.dtype.kind == "u":
        converted -= 1
    return converted


def _end_of_wav_data(stream: BinaryIO) -> int:
    """Return where the header says that the samples end, or 0 if it does not say."""
    stream.seek(12)
    while len(chunk := stream.read(8)) == 8 and chunk[:4].decode("latin-1").isprintable():
        length = int.from_bytes(chunk[4:], "little")
        if chunk[:4] == b"data":
            return stream.tell() + length if all(abs(length - other) > 0x100000 for other in _UNKNOWN_LENGTHS) else 0
        stream.seek(length + length % 2, io.SEEK_CUR)
    return 0


def _check_declared_size(stream: BinaryIO, name: str) -> None:
    """Refuse WAV and SPHERE files that were cut short, which the decoder would pass off as whole."""
    stream.seek(0)
    head = stream.read(4096)
    size = stream.seek(0, io.SEEK_END)
    declared = 0
    if head.startswith(b"RIFF"):
        declared = _end_of_wav_data(stream)
    elif head.startswith(b"NIST_1A"):
        if b"ulaw,embedded-shorten" in head:
            raise InputError(f"{name}: mu-law SPHERE compressed with shorten is not supported; unpack it with sph2pipe")
        fields = re.findall(rb"^(?:sample_count|sample_n_bytes|channel_count) -i (\d+)", head[:1024], re.MULTILINE)
        if b"embedded-" not in head and len(fields) == 3:
            declared = 1024 + int(fields[0]) * int(fields[1]) * int(fields[2])
    if declared > size + 1:
        raise InputError(f"{name}: its header declares {declared} bytes but it has {size}; copy or export it again")


def _decode(source: str | BinaryIO, rate: int, name: str, limit: Limit) -> np.ndarray:
    try:
        with av.open(source, container_options=_OPEN_OPTIONS, metadata_errors="replace") as container:
            if not container.streams.audio:
                raise InputError(f"{name}: has no sound track")
            limit.check((container.duration or 0) / av.time_base if container.format.name != "wav" else 0, name)
            return _collect(_frames(container, name), rate, name, limit)
    except av.FFmpegError as error:
        raise InputError(f"{name}: not readable as audio ({error.strerror}); export it again as WAV") from None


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


def _collect(frames: Iterable[av.AudioFrame], rate: int, name: str, limit: Limit) -> np.ndarray:
    resampler = av.AudioResampler("fltp", rate=rate, frame_size=_BLOCK)
    blocks, length = [], 0
    for frame in chain(frames, [None]):
        for converted in resampler.resample(frame):
            blocks.append(converted.to_ndarray())
            length += converted.samples
            limit.check(length / rate, name)
    if length < MIN_SECONDS * rate:
        raise InputError(f"{name}: holds {1000 * length / rate:.0f} ms of sound; at least 25 ms are needed")
    return _mix(blocks, name)


def _mix(blocks: list[np.ndarray], name: str) -> np.ndarray:
    """Average (channels, samples) blocks, leaving out dead channels and flipping those in opposite phase."""
    if not all(np.isfinite(block).all() for block in blocks):
        raise InputError(f"{name}: holds samples that are not numbers (NaN or infinity); export it again")
    weights = np.ones(1, np.float32)
    if len(blocks[0]) > 1:
        covariance = np.sum([np.cov(block, bias=True) * block.shape[1] for block in blocks], axis=0)
        power = covariance.diagonal()
        alive = power >= 1e-4 * power.max()
        weights = (np.where(covariance[power.argmax()] < 0, -1, 1) * alive / alive.sum()).astype(np.float32)
    mono = np.empty(sum(block.shape[1] for block in blocks), np.float32)
    end = len(mono)
    while blocks:  # Each block is freed once copied, so that a long recording is not held twice.
        block = blocks.pop()
        mono[end - block.shape[1] : end] = weights @ block if len(block) > 1 else block[0]
        end -= block.shape[1]
    return mono


def _wav_header(length: int, rate: int) -> bytes:
    """Return the plain header of mono 16-bit PCM."""
    return _HEADER.pack(b"RIFF", 36 + 2 * length, b"WAVEfmt ", 16, 1, 1, rate, 2 * rate, 2, 16, b"data", 2 * length)


def write_wav(path: Path, samples: np.ndarray, rate: int) -> None:
    pcm = np.clip(np.rint(samples * 32768), -32768, 32767).astype("<i2")
    path.write_bytes(_wav_header(len(pcm), rate) + pcm.tobytes())
