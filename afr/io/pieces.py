"""Live audio, in pieces of any size and type, as mono float32 at one rate."""

import struct
from fractions import Fraction

import av
import numpy as np

from afr.errors import InputError
from afr.io.audio import has_signature
from afr.io.samples import (
    HIGHEST_RATE,
    LOUDEST_FLOAT,
    LOWEST_RATE,
    MOST_CHANNELS,
    Channel,
    channel_weights,
    chosen_channels,
    finite,
    is_bytes,
    to_float,
)

Piece = np.ndarray | bytes
_GROUP_SECONDS = 0.01  # Samples are mixed and resampled in groups at fixed places, whatever the pieces.
_MEMORY = 0.998  # how much of the channels' covariance a group leaves: it fades in five seconds
_SIGNATURE_BYTES, _LONGEST_HEADER = 12, 1 << 20
_PCM, _EXTENSIBLE = 1, 0xFFFE
_CONVERT = "convert it first, as in: ffmpeg -i INPUT -f s16le -ac 1 -ar 16000 -"


class PieceReader:
    """Takes arrays shaped (samples,) or (samples, channels), or bytes of 16-bit samples, which may be cut anywhere.

    A piece may be too quiet to show its scale, so its type alone sets that.
    """

    def __init__(self, source_rate: int, rate: int, channels: int = 1, channel: Channel = None) -> None:
        self._source_rate, self._channels, self._channel = source_rate, channels, channel
        self._held = chosen_channels(np.zeros((channels, 0), np.float32), channel, "the stream")
        self._odd_bytes = b""
        self._covariance = np.zeros((channels, channels))
        self._resampler = None if source_rate == rate else av.AudioResampler("flt", rate=rate)
        self._group = round(_GROUP_SECONDS * source_rate) if self._resampler or len(self._held) > 1 else 1

    def feed(self, piece: Piece) -> np.ndarray:
        samples = np.hstack([self._held, chosen_channels(self._as_channels(piece), self._channel, "the stream")])
        if self._group == 1:
            return samples[0]
        whole = samples.shape[1] - samples.shape[1] % self._group
        self._held = samples[:, whole:].copy()
        return _joined([self._convert(samples[:, at : at + self._group]) for at in range(0, whole, self._group)])

    def finish(self) -> np.ndarray:
        return _joined([self._convert(self._held) if self._held.size else _joined([]), self._resample(None)])

    def _as_channels(self, piece: Piece) -> np.ndarray:
        if is_bytes(piece):
            content = self._odd_bytes + bytes(piece)
            whole = len(content) - len(content) % (2 * self._channels)
            self._odd_bytes = content[whole:]
            return to_float(np.frombuffer(content, "<i2", whole // 2)).reshape(-1, self._channels).T
        samples = _as_floats(piece)
        if samples.shape[1:] == (self._channels,) or (samples.ndim == 1 and (self._channels == 1 or not samples.size)):
            return samples.reshape(-1, self._channels).T
        raise InputError(
            f"samples: expected the shape (samples, {self._channels}), found {samples.shape};"
            " give the stream its number of channels"
        )

    def _convert(self, group: np.ndarray) -> np.ndarray:
        if len(group) > 1:
            centred = group - group.mean(axis=1, keepdims=True)
            self._covariance = _MEMORY * self._covariance + np.einsum("is,js->ij", centred, centred)
            group = (channel_weights(self._covariance)[:, None] * group).sum(axis=0, keepdims=True)
        if not self._resampler:
            return group[0]
        frame = av.AudioFrame.from_ndarray(np.ascontiguousarray(group), format="flt", layout="mono")
        frame.sample_rate, frame.time_base = self._source_rate, Fraction(1, self._source_rate)
        return self._resample(frame)

    def _resample(self, frame: av.AudioFrame | None) -> np.ndarray:
        return _joined([done.to_ndarray()[0] for done in self._resampler.resample(frame)] if self._resampler else [])


class LiveInput:
    """A `PieceReader` whose bytes may begin with a WAV header, which then sets the rate and the channels."""

    def __init__(self, source_rate: int, rate: int, channels: int, channel: Channel) -> None:
        self._form, self._rate, self._channel = (source_rate, channels), rate, channel
        self._head = bytearray()
        self._reader: PieceReader | None = None

    def feed(self, piece: Piece) -> np.ndarray:
        if self._reader:
            return self._reader.feed(piece)
        if not is_bytes(piece):
            return _joined([self._begin(*self._form, 0), self.feed(piece)])
        self._head += bytes(piece)
        if len(self._head) < _SIGNATURE_BYTES:
            return _joined([])
        if not has_signature(bytes(self._head[:_SIGNATURE_BYTES])):
            return self._begin(*self._form, 0)
        return self._begin(*header) if (header := _wav_header(self._head)) else _joined([])

    def finish(self) -> np.ndarray:
        if not self._reader and len(self._head) >= _SIGNATURE_BYTES:
            raise InputError("the stream: ends inside its WAV header; give the whole recording")
        return self._reader.finish() if self._reader else _joined([])

    def _begin(self, source_rate: int, channels: int, start: int) -> np.ndarray:
        self._reader = PieceReader(source_rate, self._rate, channels, self._channel)
        samples, self._head = bytes(self._head[start:]), bytearray()
        return self._reader.feed(samples)


def _wav_header(head: bytearray) -> tuple[int, int, int] | None:
    """Return the rate, the channels and where the samples start, or None if more of the header is to come."""
    if head[:4] not in (b"RIFF", b"RF64") or head[8:12] != b"WAVE":
        raise InputError(f"the stream: is an audio file, and neither WAV nor bare samples; {_CONVERT}")
    start, form = _SIGNATURE_BYTES, b""
    while start + 8 <= len(head):
        name, length = struct.unpack_from("<4sI", head, start)
        if name == b"data":
            coding, channels, rate, _, _, bits = struct.unpack_from("<HHIIHH", form.ljust(16, b"\0"))
            if coding not in (_PCM, _EXTENSIBLE) or bits != 16:
                raise InputError(f"the stream: its WAV header announces other than 16-bit samples; {_CONVERT}")
            if not (1 <= channels <= MOST_CHANNELS and LOWEST_RATE <= rate <= HIGHEST_RATE):
                raise InputError(f"the stream: its WAV header announces {channels} channels at {rate} Hz; {_CONVERT}")
            return rate, channels, start + 8
        form = bytes(head[start + 8 : start + 24]) if name == b"fmt " else form
        if (start := start + 8 + length + length % 2) > _LONGEST_HEADER:
            raise InputError(f"the stream: has no samples in its first megabyte; {_CONVERT}")
    return None


def _joined(pieces: list[np.ndarray]) -> np.ndarray:
    return np.concatenate(pieces) if pieces else np.zeros(0, np.float32)


def _as_floats(piece: object) -> np.ndarray:
    try:
        samples = np.asarray(piece)
    except (ValueError, TypeError, RuntimeError):  # from ragged lists, and from tensors that numpy cannot see
        samples = np.asarray(None)
    kind, bits = samples.dtype.kind, 8 * samples.dtype.itemsize
    if not samples.ndim or kind not in "fiu":
        raise InputError(f"samples: expected an array of numbers or bytes, found {type(piece).__name__}")
    if kind != "f" and bits < 64:
        return to_float(samples, 2.0 ** (bits - 1))
    converted = finite(to_float(samples, 1 if kind == "f" else 2**15), "samples")  # A list of 16-bit values is int64.
    if np.abs(converted).max(initial=0) > LOUDEST_FLOAT:
        raise InputError("samples: lie far beyond full scale; give int16, or floats from -1 to 1")
    return converted
