"""Samples of any type, rate and number of channels, as float32 with full scale 1: mixed, or of one channel."""

from collections.abc import Callable, Iterable, Iterator
from fractions import Fraction
from itertools import chain
from typing import Literal, TypeGuard

import av
import numpy as np

from afr.errors import InputError
from afr.io.limits import Limit

Frames = Callable[[], Iterable[av.AudioFrame]]
Channel = int | Literal["mix"] | None  # Numbers count from 1. None leaves the choice to a data directory, or mixes.
MOST_CHANNELS = 64
LOWEST_RATE, HIGHEST_RATE = 1000, 768_000
_BLOCK = 1 << 18
_MOST_HELD = 120_000_000  # values: an hour of stereo at 16 kHz. More channels than that are decoded twice.
LOUDEST_FLOAT = 16  # Sums and filters overshoot 1, but not by this much.


def to_float(samples: np.ndarray, full_scale: float = 2**15) -> np.ndarray:
    converted = samples.astype(np.float32, order="C")
    converted *= 1 / full_scale
    if samples.dtype.kind == "u":
        converted -= 1
    return converted


def is_bytes(audio: object) -> TypeGuard[bytes]:
    """A view of wider numbers is an array."""
    return isinstance(audio, bytes | bytearray) or (isinstance(audio, memoryview) and audio.itemsize == 1)


def _full_scale(samples: np.ndarray, name: str) -> float:
    """Return the value that stands for 1. A wide type often holds narrower values: a list of 16-bit ones is int64."""
    own_scale = 2.0 ** (8 * samples.dtype.itemsize - 1)
    if samples.dtype.kind == "u":
        if np.abs(to_float(samples, own_scale)).mean() > 0.75:
            raise InputError(
                f"{name}: its {samples.dtype} values do not lie around {own_scale:.0f}, which stands for silence;"
                " give int16, or floats from -1 to 1"
            )
        return own_scale
    if samples.dtype.kind == "i" and samples.dtype.itemsize <= 2:
        return own_scale
    peak = max(float(samples.max()), -float(samples.min()))
    if samples.dtype.kind == "f" and (peak <= 1 or (peak <= LOUDEST_FLOAT and (samples % 1).any())):
        return 1
    if not np.isfinite(peak):
        raise _not_numbers(name)
    if peak <= 2**15:
        return 2**15
    # Readers of 16- and 24-bit files fill an int32 from the top, however quiet the sound is.
    depths = (16, 24, 32) if (samples % 256).any() else (32,)
    return next((2.0 ** (bits - 1) for bits in depths if peak <= 2 ** (bits + 1)), 2.0**63)


def chosen_channels(channels: np.ndarray, channel: Channel, name: str) -> np.ndarray:
    """Return the rows of (channels, samples) that are to be mixed: one, or all."""
    if not isinstance(channel, int):
        return channels
    if channel > len(channels):
        choice = f"give one from 1 to {len(channels)}, or mix" if len(channels) > 1 else "it is mono, so give 1 or mix"
        raise InputError(f"{name}: has no channel {channel}; {choice}")
    return channels[channel - 1 : channel]


def array_frames(samples: np.ndarray, rate: int, name: str, limit: Limit, channel: Channel = None) -> Frames:
    """Return an array shaped (samples,), (samples, channels) or (channels, samples) as mono frames."""
    if samples.ndim not in (1, 2) or samples.dtype.kind not in "fiu" or not samples.size or rate <= 0:
        raise InputError(f"{name}: expected numbers shaped (samples,) or (samples, channels), and a positive rate")
    channels = np.atleast_2d(samples.T if samples.shape[0] > samples.shape[-1] else samples)
    if len(channels) > MOST_CHANNELS:
        raise InputError(f"{name}: has {len(channels)} channels, and the limit is {MOST_CHANNELS}; give samples")
    limit.check(channels.shape[1] / rate, name)
    scale, starts = _full_scale(channels, name), range(0, channels.shape[1], _BLOCK)
    channels = chosen_channels(channels, channel, name)
    mono = _mix(lambda: (to_float(channels[:, start : start + _BLOCK], scale) for start in starts), name)

    def frames() -> Iterator[av.AudioFrame]:
        for start in starts:
            frame = av.AudioFrame.from_ndarray(mono[None, start : start + _BLOCK], format="flt", layout="mono")
            frame.sample_rate, frame.time_base = rate, Fraction(1, rate)
            yield frame

    return frames


def _resampled(frames: Frames, rate: int, name: str, limit: Limit, channel: Channel = None) -> Iterator[np.ndarray]:
    """Yield (channels, samples) blocks."""
    # Interleaved, because PyAV before 18.1.1 crashes on eight planes.
    resampler, length = av.AudioResampler("flt", rate=rate, frame_size=_BLOCK), 0
    for frame in chain(frames(), [None]):
        for converted in resampler.resample(frame):
            length += converted.samples
            limit.check(length / rate, name)
            yield chosen_channels(converted.to_ndarray().reshape(converted.samples, -1).T, channel, name).copy()


def mix_and_resample(frames: Frames, rate: int, name: str, limit: Limit, channel: Channel = None) -> np.ndarray:
    """Return the frames as one mono array at `rate`. `frames` is called again if its channels are too much to hold."""
    return _mix(lambda: _resampled(frames, rate, name, limit, channel), name)


def mixed_pieces(
    frames: Frames, channels: int, rate: int, name: str, limit: Limit, channel: Channel
) -> Iterator[np.ndarray]:
    """Yield `mix_and_resample` in pieces. Channels that are to be mixed are decoded twice."""

    def blocks() -> Iterator[np.ndarray]:
        return (finite(block, name) for block in _resampled(frames, rate, name, limit, channel))

    if channels == 1 or isinstance(channel, int):
        yield from (block[0] for block in blocks())
    elif covariances := [_covariance(block) for block in blocks()]:
        weights = channel_weights(np.sum(covariances, axis=0))
        yield from (weights @ block for block in blocks())


def mix(channels: np.ndarray) -> np.ndarray:
    """Return the mix of (channels, samples) floats."""
    return _mix(lambda: (channels[:, start : start + _BLOCK] for start in range(0, channels.shape[1], _BLOCK)), "array")


def resample_channels(frames: Frames, rate: int, name: str, limit: Limit) -> np.ndarray:
    """Return the frames as (channels, samples) at `rate`."""
    blocks = [finite(block, name) for block in _resampled(frames, rate, name, limit)]
    return np.hstack(blocks or [np.zeros((1, 0), np.float32)])


def finite(samples: np.ndarray, name: str) -> np.ndarray:
    if not np.isfinite(samples).all():
        raise _not_numbers(name)
    return samples


def _mix(blocks: Callable[[], Iterable[np.ndarray]], name: str) -> np.ndarray:
    """Average (channels, samples) blocks, leaving out dead channels and flipping those in opposite phase."""
    held, length, covariances = [], 0, []
    for block in blocks():
        held.append(finite(block, name))
        length += block.shape[1]
        if len(block) > 1:
            covariances.append(_covariance(block))
            if len(block) * length > _MOST_HELD:
                held.clear()
    weights = channel_weights(np.sum(covariances, axis=0)) if covariances else None
    mono = np.empty(length, np.float32)

    def put(block: np.ndarray, start: int) -> None:
        mono[start : start + block.shape[1]] = block[0] if weights is None else weights @ block

    if held:
        while held:  # Each block is freed once copied, so that a long recording is not held twice.
            length -= held[-1].shape[1]
            put(held.pop(), length)
    elif length:
        start = 0
        for block in blocks():
            put(block, start)
            start += block.shape[1]
    return mono


def _covariance(block: np.ndarray) -> np.ndarray:
    return np.cov(block, bias=True) * block.shape[1]


def channel_weights(covariance: np.ndarray) -> np.ndarray:
    power = covariance.diagonal()
    alive = power >= 1e-4 * power.max()
    return (np.where(covariance[power.argmax()] < 0, -1, 1) * alive / alive.sum()).astype(np.float32)


def _not_numbers(name: str) -> InputError:
    return InputError(f"{name}: holds samples that are not numbers (NaN or infinity); export it again")
