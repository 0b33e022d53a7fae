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
_LEAST_FRAMES, _LONG_TURN = 30, 150
_AGREEMENT, _MOST_DISSENT = 0.6, 0.1  # shares of a speaker's time


class Verdict(NamedTuple):
    """`channel` counts from 0, and is None for the mix. If the levels are not `sure`, only the words can tell."""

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
    talking, alone = marked(turns, powers.shape[1]), ~marked(others, powers.shape[1])
    if not talking.any() or _are_alike(powers[:, talking]):
        return Verdict(None, True)
    if (~talking).sum() < _LEAST_FRAMES or (talking & alone).sum() < _LEAST_FRAMES:
        return Verdict(None, False)
    at_rest, (votes, long_votes) = powers[:, ~talking].mean(axis=1), np.zeros((2, len(powers)))
    for first, end in np.clip(turns, 0, None):
        if (solo := powers[:, first:end][:, alone[first:end]]).size:
            rises = 10 * np.log10(solo.mean(axis=1) / at_rest)
            if np.ptp(rises) > _CLEAR_LEAD and rises.max() > 0:
                votes[rises.argmax()] += solo.shape[1]
                long_votes[rises.argmax()] += solo.shape[1] * (solo.shape[1] >= _LONG_TURN)
    best, time = int(votes.argmax()), (talking & alone).sum()
    if long_votes.sum() - long_votes[best] > _MOST_DISSENT * time:  # One tier holds several people.
        return Verdict(None, True)
    return Verdict(best, True) if votes[best] > _AGREEMENT * time else Verdict(None, False)


def only_crosstalk(powers: np.ndarray, channel: int, turns: Sequence[Span]) -> np.ndarray:
    """Return the frames in and around which a channel holds only what leaks into it. `turns` are its speakers'."""
    own, at_rest = powers[channel], ~marked(turns, powers.shape[1])
    leak = np.zeros_like(own)
    for other in np.delete(powers, channel, axis=0):
        if (loud := at_rest & (other >= np.quantile(other, 0.8))).sum() >= _LEAST_FRAMES:
            leak += np.median(own[loud] / other[loud]) * nearby_maximum(other, 1)
    if np.median(leak[~at_rest] / own[~at_rest]) > 1 / _ABOVE_LEAK:  # The channels are not far enough apart to tell.
        return np.zeros(len(own), np.bool_)
    return ~nearby_maximum(own > _ABOVE_LEAK * (leak + np.quantile(own, 0.05)), _FAINT_EDGE)


def _are_alike(powers: np.ndarray) -> bool:
    """Tell whether the channels' levels move together wherever there is sound."""
    total = powers.sum(axis=0)
    levels = 10 * np.log10(powers[:, total >= np.median(total)])
    return bool((levels - levels[0]).std(axis=1).max() < _ALIKE)
