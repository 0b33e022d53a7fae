"""Places all of a path's boundaries together, each where it is most likely to be near a transcriber's.

Forced alignment lets a state learn the transition beside it, and knows no time finer than a frame. Here each
boundary's cues give a weight to each tick, and the forward-backward algorithm keeps the boundaries in order.
"""

from collections.abc import Collection, Sequence
from dataclasses import dataclass
from functools import cache, cached_property
from itertools import pairwise
from typing import NamedTuple

import numpy as np

from afr.compiled import kernel
from afr.features.wideband import Wideband
from afr.search.boundary_cues import CUES, OFFSETS, REACH, centres_of, cues_in_blocks
from afr.search.segments import BREAK, GLOTTAL, HISSES, PAUSE, RELEASES, SHORTEST, SONORANTS, Segment

Weights = dict[str, float]  # of some of the CUES
_LEAST = -40.0  # the log weight of a tick, below its boundary's best
# A segment's weight is its length to this power, so that two sounds that are hard to tell apart share their time.
_STIFFNESS = {"vowel": 2, "approximant": 2, BREAK: 2, "closure": 0, "burst": 0, PAUSE: 0}


class Kind(NamedTuple):
    """Boundaries with these manners `before` and `after` them, or any if none are given.

    `cues` are its own, each with the sign that phonetics expects of its weight.
    """

    before: Collection[str]
    after: Collection[str]
    cues: dict[str, int]


_STOPPED, _NARROW = {"closure", GLOTTAL}, {"nasal", "tap", "trill"}
_OPEN = SONORANTS - _NARROW
TWINS = "twins"  # two sounds that differ at most in voicing, as in "his son". The shared cues say nothing there.
_IN_IPA = " in IPA"  # Transcribers of field recordings follow a sound further into its decay than those of English do.
# A boundary is of the first kind that fits.
KINDS = {
    "burst": Kind((), RELEASES, {"click": 1, "all rise": 1}),
    "break ends": Kind({BREAK}, (), {"near": 1, "low rise": 1}),
    "voice breaks": Kind(SONORANTS, {BREAK}, {"near": 1, "middle swell": 1}),
    "voice starts": Kind({PAUSE}, {*SONORANTS, "closure"}, {"all swell": 1, "middle swell": 1}),
    "sound starts": Kind({PAUSE}, (), {"abrupt": 1, "all swell": 1}),
    "voice ends": Kind(SONORANTS, {PAUSE}, {"all swell": -1, "periodic": 1}),
    "closure ends": Kind(_STOPPED, {PAUSE}, {"audible": 1}),
    "sound ends": Kind((), {PAUSE}, {"high swell": -1, "abrupt": 1}),
    "hiss stops": Kind(HISSES, {BREAK, *_STOPPED}, {"high swell": -1, "low rise": 1}),
    "voice to closure": Kind(SONORANTS, _STOPPED, {"change": 1, "all rise": -1, "loud": 1}),
    "release to voice": Kind({"burst"}, SONORANTS, {"middle rise": 1, "low rise": 1, "periodic": -1, "loud": -1}),
    "hiss to voice": Kind(HISSES, SONORANTS, {"low rise": 1, "middle rise": 1}),
    "closure to voice": Kind(_STOPPED, SONORANTS, {"low rise": 1, "low swell": 1}),
    "closure to hiss": Kind(_STOPPED, HISSES, {"upper swell": 1, "click": 1}),
    "voice to hiss": Kind(SONORANTS, HISSES, {"low rise": -1, "change": 1, "near": 1}),
    "nasal to vowel": Kind(_NARROW, _OPEN, {"middle rise": 1, "upper rise": 1}),
    "vowel to nasal": Kind(_OPEN, _NARROW, {"middle rise": -1, "change": 1}),
    "approximant to vowel": Kind({"approximant"}, {"vowel"}, {"upper rise": 1, "thirds": 1}),
    "vowel to approximant": Kind({"vowel"}, {"approximant"}, {"upper swell": -1, "middle rise": -1}),
    "voice to voice": Kind(SONORANTS, SONORANTS, {"low swell": -1}),
    "other": Kind((), (), {"abrupt": 1, "change": -1}),
    "voice ends" + _IN_IPA: Kind((), (), {"low swell": -1, "audible": 1}),
    "closure ends" + _IN_IPA: Kind((), (), {"middle swell": -1}),
    "sound ends" + _IN_IPA: Kind((), (), {"audible": 1, "upper swell": -1}),
    TWINS: Kind((), (), {"abrupt": 1}),
}
# A network may take a prevoiced closure for the release. Together, these two charge for each such frame in a release.
_FIXED: dict[str, Weights] = {"burst": {"voice bar": 1.5}, "release to voice": {"voice bar": -1.5}}


@dataclass(frozen=True)
class BoundarySettings:
    """The weights of the cues that boundaries have in common, and of those that each of the KINDS adds."""

    shared: Weights
    kinds: dict[str, Weights]

    @cached_property
    def table(self) -> np.ndarray:
        """(KINDS, CUES)"""
        shared = np.outer([kind != TWINS for kind in KINDS], [self.shared.get(cue, 0) for cue in CUES])
        own = [_FIXED.get(kind, {}) | self.kinds.get(kind, {}) for kind in KINDS]
        return (shared + [[weights.get(cue, 0) for cue in CUES] for weights in own]).astype(np.float32)


def _kind(before: Segment, after: Segment, in_ipa: bool) -> int:
    if before.manner == after.manner and before.articulation == after.articulation:
        return list(KINDS).index(TWINS)
    return _kind_of_manners(before.manner, after.manner, in_ipa)


@cache
def _kind_of_manners(before: str, after: str, in_ipa: bool) -> int:
    name = next(
        name
        for name, kind in KINDS.items()
        if all(not side or manner in side for side, manner in ((kind.before, before), (kind.after, after)))
    )
    return list(KINDS).index(name + _IN_IPA if in_ipa and name + _IN_IPA in KINDS else name)


class Chain:
    """The boundaries between some segments. Arrays are (boundaries, OFFSETS)."""

    def __init__(self, segments: Sequence[Segment], in_ipa: bool) -> None:
        self.centres, self._end = centres_of(segments), segments[-1].end
        self.kinds = np.array([_kind(one, following, in_ipa) for one, following in pairwise(segments)])
        self._stiffness = np.array([_STIFFNESS.get(one.manner, 1) for one in segments[1:-1]], np.int64)

    def posteriors(self, evidence: np.ndarray) -> np.ndarray:
        """Return each tick's probability, given its log weight."""
        weights = np.exp(np.maximum(evidence - evidence.max(axis=1, keepdims=True), _LEAST))
        weights *= (-self.centres[:, None] <= OFFSETS) & (self._end - self.centres[:, None] >= OFFSETS)
        return _forward_backward(weights, np.diff(self.centres), self._stiffness)

    def best_ticks(self, posteriors: np.ndarray) -> np.ndarray:
        """Return each boundary's time, in ticks and their fractions."""
        gains = posteriors @ _nearness()
        best = gains.argmax(axis=1)
        before, peak, after = np.take_along_axis(gains, (best[:, None] + [-1, 0, 1]).clip(0, 2 * REACH), axis=1).T
        ticks = self.centres + OFFSETS[best] + (after - before) / (2 * (2 * peak - before - after) + 1e-9)
        # Two boundaries that each prefer another reading of the sound may cross. They meet halfway.
        room = min(SHORTEST / 2, self._end / len(ticks)) * np.arange(len(ticks))
        free = ticks - room
        ordered = (np.maximum.accumulate(free) + np.minimum.accumulate(free[::-1])[::-1]) / 2
        return ordered.clip(0, self._end - room[-1]) + room


@cache
def _nearness() -> np.ndarray:
    """Return (OFFSETS, OFFSETS): the worth of one time if the other is the true one. Most is lost beyond 20 ms."""
    distances = np.abs(OFFSETS[:, None] - OFFSETS)
    return 0.8 / (1 + (distances / 10) ** 6) + 0.2 * np.exp(-((distances / 4) ** 2)) - distances / 60


def boundary_ticks(
    segments: Sequence[Segment], scores: np.ndarray, sound: Wideband, settings: BoundarySettings, in_ipa: bool
) -> np.ndarray:
    """Return the time between each two segments."""
    chain, first = Chain(segments, in_ipa), 0
    evidence = np.zeros((len(chain.kinds), len(OFFSETS)), np.float32)
    for cues in cues_in_blocks(segments, scores, sound):
        block = slice(first, first := first + cues.count)
        for weights, measure in zip(settings.table[chain.kinds[block]].T, CUES.values()):
            if weights.any():
                evidence[block] += weights[:, None] * measure(cues)
    return chain.best_ticks(chain.posteriors(evidence))


@kernel(nogil=True)
def _forward_backward(weights: np.ndarray, distances: np.ndarray, stiffness: np.ndarray) -> np.ndarray:
    """Return the posteriors. The segment between two boundaries lies `distances` ticks between their centres."""
    count, width = weights.shape
    posteriors, message = weights.astype(np.float64), np.empty(width)
    sums = np.empty(2 * width)
    for backward in range(2):
        message[:] = 1
        for step in range(count - 1):
            segment = count - 2 - step if backward else step
            source, target = segment + backward, segment + 1 - backward
            # Seen from the far boundary, a window that lies wholly behind it may as well lie just behind it.
            shift = min(distances[segment] - SHORTEST, width)
            total = 0.0
            for tick in range(width):
                place = width - 1 - tick if backward else tick
                total += message[tick] * weights[source, place]
                sums[tick] = total
            sums[width:] = total
            for _ in range(stiffness[segment]):  # A running sum weighs each length by one more power of itself.
                for tick in range(1, 2 * width):
                    sums[tick] += sums[tick - 1]
            for tick in range(width):
                share = sums[tick + shift] / sums[width - 1 + shift] if tick + shift >= 0 else 0.0
                message[tick] = share + 1e-30
                posteriors[target, width - 1 - tick if backward else tick] *= message[tick]
    for row in posteriors:
        row /= row.sum()
    return posteriors.astype(np.float32)
