"""Tells from the channels' levels which one is a speaker's own, and where it holds only crosstalk."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from afr.features.level import nearby_maximum
from afr.features.spectral import FRAME_SHIFT

Span = tuple[int, int]  # frames
_RANGE = 1e-5  # of power: what lies 50 dB below the loudest channel's mean is as good as silent
_CLEAR_LEAD, _ALIKE = 6.0, 2.0  # dB
_ABOVE_LEAK = 3.0  # times its power
_FAINT_EDGE = 8  # frames beside a speaker's own sound, which may hold a consonant below the crosstalk
_LEAST_FRAMES = 30
_OFF = 50  # frames by which a turn's times may be wrong


class Verdict(NamedTuple):
    """`channel` counts from 0, and is None for the mix. If the levels are not `sure`, the words may overrule it."""

    channel: int | None
    sure: bool


def frame_powers(channels: np.ndarray, rate: int) -> np.ndarray:
    """Return (channels, frames) for (channels, samples)."""
    size = round(FRAME_SHIFT * rate)
    frames = channels[:, : channels.shape[1] // size * size].reshape(len(channels), -1, size)
    powers = np.einsum("cfs,cfs->cf", frames, frames) / size - frames.mean(axis=2) ** 2
    return np.maximum(powers, _RANGE * powers.mean(axis=1).max() + 1e-20)


def marked(spans: Sequence[Span], frames: int) -> np.ndarray:
    """Return which frames lie in any of some spans."""
    inside = np.zeros(frames, np.bool_)
    for first, end in spans:
        inside[max(first, 0) : max(end, 0)] = True
    return inside


def own_channel(powers: np.ndarray, turns: Sequence[Span], others: Sequence[Span]) -> Verdict:
    """Choose the channel that rises most when a speaker talks alone, which does not depend on the channels' gains."""
    if _are_alike(powers):
        return Verdict(None, True)
    if not others:  # A lone tier may hold several people.
        return Verdict(None, False)
    for doubt in (_OFF, 0):  # First the frames that are the speaker's however wrong the times are.
        alone = marked(_widened(turns, -doubt), powers.shape[1]) & ~marked(_widened(others, doubt), powers.shape[1])
        at_rest = ~marked(_widened(turns, doubt), powers.shape[1])
        if min(alone.sum(), at_rest.sum()) < _LEAST_FRAMES:
            continue
        rises = 10 * np.log10(powers[:, alone].mean(axis=1) / powers[:, at_rest].mean(axis=1))
        best = int(rises.argmax())
        if rises[best] > 0 and np.ptp(rises) > _CLEAR_LEAD:
            return Verdict(best, sure=bool(doubt))
    return Verdict(None, False)


def _widened(spans: Sequence[Span], frames: int) -> list[Span]:
    return [(first - frames, end + frames) for first, end in spans]


def only_crosstalk(powers: np.ndarray, channel: int, turns: Sequence[Span]) -> np.ndarray:
    """Return the frames in and around which a channel holds only what leaks into it. `turns` are its speakers'."""
    own, at_rest = powers[channel], ~marked(turns, powers.shape[1])
    leak = np.zeros_like(own)
    for other in np.delete(powers, channel, axis=0):
        if (loud := at_rest & (other >= np.quantile(other, 0.8))).sum() >= _LEAST_FRAMES:
            leak += np.median(own[loud] / other[loud]) * nearby_maximum(other, 1)
    if at_rest.all() or np.median(leak[~at_rest] / own[~at_rest]) > 1 / _ABOVE_LEAK:  # too close to tell apart
        return np.zeros(len(own), np.bool_)
    return ~nearby_maximum(own > _ABOVE_LEAK * (leak + np.quantile(own, 0.05)), _FAINT_EDGE)


def _are_alike(powers: np.ndarray) -> bool:
    """Tell whether the channels' levels move together wherever there is sound."""
    loud = (powers >= np.quantile(powers, 0.7, axis=1, keepdims=True)).any(axis=0)
    levels = 10 * np.log10(powers[:, loud])
    return bool((levels - levels[0]).std(axis=1).max() < _ALIKE)
