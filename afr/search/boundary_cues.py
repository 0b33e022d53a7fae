"""Signs that one sound gives way to the next, at each tick within reach of where the search put their boundary."""

from collections.abc import Callable, Iterator, Sequence
from functools import cache, cached_property, partial

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from afr.features.wideband import BANDS, PERIOD, TICKS_A_FRAME, Wideband, moving_mean
from afr.search.graph import STATES
from afr.search.segments import BREAK, Segment

REACH = 80  # ticks that a boundary may move
OFFSETS = np.arange(-REACH, REACH + 1, dtype=np.float32)
_FRAMES = np.arange(-REACH // TICKS_A_FRAME, REACH // TICKS_A_FRAME)
_BRIEF, _SHORT, _LONG = 3, 6, 14  # ticks on either side of a step
_MARGIN = REACH + 2 * _LONG
_TYPICAL = 50  # ticks beside a boundary that stand for a sound
_RANGE, _DIGITAL = 1e-7, 1e-7  # of the loudest power: a band's faintest that counts, and that of digital silence
_BACKGROUND_PERCENTILE = 3
_MUFFLED, _PERIODIC = 8, 0.8  # decibels from the formants up to the voice bar, and the strength of periodicity
_BLOCK = 4000  # ticks whose boundaries are measured together


def centres_of(segments: Sequence[Segment]) -> np.ndarray:
    """Return, for each boundary, the tick that OFFSETS count from. It is the edge of a frame."""
    return TICKS_A_FRAME * np.rint(np.array([one.first for one in segments[1:]]) / TICKS_A_FRAME).astype(int)


def cues_in_blocks(segments: Sequence[Segment], scores: np.ndarray, sound: Wideband) -> Iterator["Cues"]:
    """Yield the cues of all the boundaries between some segments, in order."""
    centres = centres_of(segments)
    firsts = np.flatnonzero(np.diff(centres // _BLOCK, prepend=-1)).tolist()
    for first, end in zip(firsts, [*firsts[1:], len(centres)]):
        yield Cues(segments[first : end + 1], scores, sound)


def _with_background(power: np.ndarray) -> np.ndarray:
    """Fill digital silence with the faintest sound that there is: where noise is switched on, no word starts."""
    smooth = _centred_mean(power, 2 * _SHORT + 1)
    total = smooth.sum(axis=0)
    is_silent = np.maximum(*_sides((total < _DIGITAL * total.max()).astype(np.float32), _LONG)) > 0
    if is_silent.any() and not is_silent.all():
        power[:, is_silent] = np.maximum(
            power[:, is_silent], np.percentile(smooth[:, ~is_silent], _BACKGROUND_PERCENTILE, axis=1, keepdims=True)
        )
    return power + (_RANGE * total.max() + 1e-20)


def _decibels(power: np.ndarray) -> np.ndarray:
    return 10 * np.log10(power)


def _centred_mean(values: np.ndarray, width: int) -> np.ndarray:
    """`width` is odd. The edges lie in the margin, and are left as they are."""
    smooth = values.copy()
    smooth[..., width // 2 : -(width // 2)] = moving_mean(values, width)
    return smooth


def _sides(values: np.ndarray, width: int) -> tuple[np.ndarray, np.ndarray]:
    """Return the means of the `width` values before each, and after it."""
    means, before, after = moving_mean(values, width), values.copy(), values.copy()
    before[..., width:], after[..., :-width] = means[..., :-1], means[..., 1:]
    return before, after


@cache
def _interpolation(at_edges: bool) -> np.ndarray:
    """Return (frames, OFFSETS), to spread the frames' values over the ticks, or their sum up to each frame's edge."""
    if at_edges:
        return np.clip(OFFSETS / TICKS_A_FRAME - _FRAMES[:, None], 0, 1).astype(np.float32)
    weights = np.maximum(1 - np.abs(OFFSETS / TICKS_A_FRAME - _FRAMES[:, None] - 0.5), 0)
    return (weights / weights.sum(axis=0)).astype(np.float32)


class Cues:
    """Each cue is (boundaries, OFFSETS). A difference of 1 in it is a clear sign."""

    def __init__(self, segments: Sequence[Segment], scores: np.ndarray, sound: Wideband) -> None:
        centres = centres_of(segments)
        self.count, start = len(centres), int(centres[0]) - _MARGIN
        self._segments, self._scores, self._sound = segments, scores, sound
        self._start, self._centres = start, centres - start
        self._frames = centres[:, None] // TICKS_A_FRAME + _FRAMES
        self._power = _with_background(sound.power(start, int(centres[-1]) + _MARGIN + 1))

    def _around(self, track: np.ndarray, reach: int = REACH) -> np.ndarray:
        return sliding_window_view(track, 2 * reach + 1, axis=-1)[..., self._centres - reach, :]

    def _band(self, name: str) -> np.ndarray:
        return self._power[BANDS[name]].sum(axis=0)

    @cached_property
    def _level(self) -> np.ndarray:
        return self._around(_decibels(_centred_mean(self._band("all"), PERIOD)))

    @cached_property
    def _strength(self) -> np.ndarray:
        return self._sound.periodicity.strength.take(self._frames, mode="clip")

    @cached_property
    def _states(self) -> np.ndarray:
        """Return (side, state, boundaries, frames): how likely each third of the two units is, against the best."""
        units = np.array([one.unit for one in self._segments])
        columns = STATES * np.stack([units[:-1], units[1:]])[:, None] + np.arange(STATES)[:, None]
        frames = self._frames.clip(0, len(self._scores) - 1)
        is_unit = np.array([one.manner != BREAK for one in self._segments])
        return (
            np.exp(self._scores[frames, columns[..., None]].astype(np.float32)) * (is_unit[:-1] & is_unit[1:])[:, None]
        )

    def network(self) -> np.ndarray:
        """The network's score for the first unit up to the tick, and for the second from there."""
        before, after = np.log(self._states.sum(axis=1) + 1e-4)
        return (before - after) @ _interpolation(True) / 5

    def thirds(self) -> np.ndarray:
        """The network hears the end of the first unit, or the start of the second."""
        near = self._states[0, -1] + self._states[1, 0]
        return np.log((near + 0.02) / (self._states.sum(axis=(0, 1)) + 0.02)) @ _interpolation(False)

    def change(self) -> np.ndarray:
        """The spectrum moves fast along the line from the first sound's typical one to the second's."""
        spectra = _decibels(_centred_mean(self._power, PERIOD))
        sums = np.cumsum(spectra, axis=1, dtype=np.float64)
        edges = np.array([self._segments[0].first, *(one.end for one in self._segments)]) - self._start
        at = edges[1:-1]

        def typical(first: np.ndarray, end: np.ndarray) -> np.ndarray:
            first, end = first + (end - first) // 4, end - (end - first) // 4
            end = np.maximum(end, first + 1)
            return ((sums[:, end] - sums[:, first]) / (end - first)).astype(np.float32)

        line = typical(at, np.minimum(edges[2:], at + _TYPICAL)) - typical(np.maximum(edges[:-2], at - _TYPICAL), at)
        direction = line / (np.linalg.norm(line, axis=0) + 3)  # Sounds that are alike have none.
        before, after = _sides(np.einsum("bnt,bn->nt", self._around(spectra, REACH + _SHORT), direction), _SHORT)
        return (after - before)[:, _SHORT:-_SHORT] / 30

    def rise(self, band: str) -> np.ndarray:
        """A band gets louder within a glottal period or two, against the loudest sound nearby."""
        before, after = _sides(self._band(band) ** 0.25, _SHORT)
        return 10 * self._around(after - before) / 10 ** (self._level.max(axis=1, keepdims=True) / 40)

    def swell(self, band: str) -> np.ndarray:
        """A band gains decibels more slowly, however faint it is."""
        before, after = _sides(self._band(band), _LONG)
        return self._around(np.log10(after / before))

    def click(self) -> np.ndarray:
        """All bands gain decibels at once."""
        before, after = _sides(self._power, _BRIEF)
        return 2 * self._around(np.log10(after / before).mean(axis=0))

    def abrupt(self) -> np.ndarray:
        """The bands change, each in either direction."""
        before, after = _sides(self._power, _LONG)
        return self._around(np.abs(np.log10(after / before)).mean(axis=0))

    def audible(self) -> np.ndarray:
        """The sound stands above the background up to the tick, and no longer from there."""
        background = moving_mean(self._level, 15).min(axis=1, keepdims=True)
        return _running_sum((self._level - background).clip(0, 15) - 8) / 100

    def loud(self) -> np.ndarray:
        """The sound is near the loudest up to the tick, and no longer from there."""
        return _running_sum((self._level - self._level.max(axis=1, keepdims=True) + 20).clip(-10, 10)) / 100

    def periodic(self) -> np.ndarray:
        """The sound is periodic up to the tick, and no longer from there."""
        return TICKS_A_FRAME * (self._strength.clip(0.55, 0.9) - 0.72) @ _interpolation(True)

    def voice_bar(self) -> np.ndarray:
        """The number of frames up to the tick that have a voice but no formants, as a voiced closure does."""
        low, formants = _centred_mean(np.stack([self._band("low"), self._band("middle") + self._band("upper")]), PERIOD)
        is_muffled = self._around(_decibels(low / formants) > _MUFFLED)
        is_periodic = self._strength @ _interpolation(False) > _PERIODIC
        return _running_sum((is_muffled & is_periodic).astype(np.float32)) / TICKS_A_FRAME

    def near(self) -> np.ndarray:
        return np.broadcast_to(-np.abs(OFFSETS) / 10, (self.count, len(OFFSETS)))

    def later(self) -> np.ndarray:
        return np.broadcast_to(OFFSETS / 10, (self.count, len(OFFSETS)))


def _running_sum(values: np.ndarray) -> np.ndarray:
    return np.cumsum(values, axis=1) - values / 2


CUES: dict[str, Callable[[Cues], np.ndarray]] = {
    "network": Cues.network,
    "thirds": Cues.thirds,
    "change": Cues.change,
    "near": Cues.near,
    "later": Cues.later,
    "abrupt": Cues.abrupt,
    "click": Cues.click,
    "audible": Cues.audible,
    "voice bar": Cues.voice_bar,
    "loud": Cues.loud,
    "periodic": Cues.periodic,
    **{f"{band} rise": partial(Cues.rise, band=band) for band in BANDS},
    **{f"{band} swell": partial(Cues.swell, band=band) for band in BANDS},
}
