"""The moments at which the mouth closes and opens and the voice starts and stops, and the stops' voice onset times.

All times here are whole milliseconds.
"""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from afr.acoustic.voicing import heard_voicing
from afr.features.periodicity import Periodicity
from afr.features.spectral import FRAME_SHIFT
from afr.features.speech import runs_of
from afr.search.alignment import GAP
from afr.search.segments import BREAK, GLOTTAL, PAUSE, RELEASES, SONORANTS, Segment

CLOSURE, BURST, VOICING_ON, VOICING_OFF = "closure", "burst", "voicing on", "voicing off"
_FRAME = round(1000 * FRAME_SHIFT)
_SHORTEST_RUN = 20  # of voice, or without it
_LEAST_LEAD, _LONGEST_LEAD = 25, 250  # of voice before a burst
_BLUR = 15  # before a burst, in which a vowel that follows at once is already seen
_FADING = 50  # before a burst, in which a voice that started in the closure may die away
_WHISPER_REACH = 300  # on either side of a vowel without any voice
# The probability of voice before periodicity counts. An obstruent's letter has no say, but hum and echo repeat too.
_IN_A_SONORANT, _ABOVE_BACKGROUND, _NEAR_BACKGROUND = 0.9, 0.8, 0.2
_BACKGROUND_PERCENTILE, _CLEARANCE = 5, 12  # the second in decibels


class Landmarks(NamedTuple):
    """`points` are times with labels, in order. `vots` has the voice onset times by the place of the release."""

    points: list[tuple[int, str]]
    vots: dict[int, int]


def find_landmarks(segments: Sequence[Segment], edges: Sequence[int], periodicity: Periodicity) -> Landmarks:
    """Segment i lasts from edges[i] to edges[i + 1]."""
    releases = [place for place, one in enumerate(segments) if one.manner in RELEASES]
    closed_from = {place: _closed_from(segments, edges, place) for place in releases}
    voiced = _voiced(segments, edges, closed_from, periodicity)
    vots = {}
    for place in releases:
        vot = _settle_voice(voiced, closed_from[place], edges[place], _voice_after(segments, edges, place))
        if vot is not None and segments[place].manner == "burst":
            vots[place] = vot
    for place in releases:  # A pause has no voice but a stop's.
        if segments[place - 1].manner == PAUSE:
            voiced[closed_from[place] : edges[place] + min(vots.get(place, 0), 0)] = False
    points = [(edges[place], BURST) for place in releases]
    points += [
        (edges[place], CLOSURE)
        for place in range(1, len(segments))
        if segments[place].manner in ("closure", GLOTTAL)
        and segments[place - 1].manner not in ("closure", GLOTTAL, PAUSE)
    ]
    points += [point for on, off in runs_of(voiced).tolist() for point in ((on, VOICING_ON), (off, VOICING_OFF))]
    return Landmarks(sorted(points, key=lambda point: point[0]), vots)


def _closed_from(segments: Sequence[Segment], edges: Sequence[int], release: int) -> int:
    """Return the earliest time at which the mouth may have closed for a release."""
    place = release - 1
    if segments[place].manner != PAUSE and segments[place - 1].manner == PAUSE:
        place -= 1
    return max(edges[place], min(edges[place + 1], edges[release] - _LONGEST_LEAD))


def _voice_after(segments: Sequence[Segment], edges: Sequence[int], release: int) -> int | None:
    """Return the start of the sonorant into which a stop is released."""
    place = release + 1 + (segments[release + 1].manner == BREAK)
    return edges[place] if segments[place].manner in SONORANTS else None


def _voiced(
    segments: Sequence[Segment], edges: Sequence[int], closed_from: dict[int, int], periodicity: Periodicity
) -> np.ndarray:
    """Return whether the speaker's vocal folds vibrate in each millisecond."""
    is_own = np.repeat([one.word != GAP for one in segments], np.diff(edges))
    for release, start in closed_from.items():
        is_own[start : edges[release]] = True
    centres = _FRAME * np.arange(len(periodicity.strength)) + _FRAME // 2
    is_sonorant = np.array([one.manner in SONORANTS for one in segments])[np.searchsorted(edges[1:-1], centres)]
    is_clear = periodicity.decibels > np.percentile(periodicity.decibels, _BACKGROUND_PERCENTILE) + _CLEARANCE
    speech = is_own.take(centres, mode="clip")
    voice = speech * np.select([is_sonorant, is_clear], [_IN_A_SONORANT, _ABOVE_BACKGROUND], _NEAR_BACKGROUND)
    heard = heard_voicing(np.stack([voice, speech - voice, ~speech], axis=1), periodicity)
    voiced = np.interp(np.arange(edges[-1]), centres, heard[:, 0]) > 0.5
    for value in (False, True):
        voiced &= is_own
        runs = runs_of(voiced == value)
        for first, end in runs[runs[:, 1] - runs[:, 0] < _SHORTEST_RUN].tolist():
            voiced[first:end] = not value
    return voiced


def _lead(voiced: np.ndarray, closed_from: int, burst: int) -> int:
    """Return how long before a burst its prevoicing starts, or 0. What lingers from the sound before is none."""
    closure = voiced[closed_from : max(burst - _BLUR, closed_from)]
    if not closure.any():
        return 0
    start, end = (closed_from + runs_of(closure)[-1]).tolist()
    is_fresh = start > closed_from or not voiced[max(closed_from - 1, 0)]
    is_late_enough = burst - end <= (_FADING if is_fresh else _BLUR)
    return burst - start if is_late_enough and end - start + _BLUR >= _LEAST_LEAD else 0


def _settle_voice(voiced: np.ndarray, closed_from: int, burst: int, onset: int | None) -> int | None:
    """Return a release's voice onset time, and make `voiced` agree with it: frames are too coarse for a burst."""
    if lead := _lead(voiced, closed_from, burst):
        return -lead
    if onset is None or not voiced[max(onset - _WHISPER_REACH, 0) : onset + _WHISPER_REACH].any():
        return None
    voiced[max(burst - _BLUR, closed_from) : onset] = False
    if (ahead := voiced[onset : onset + 2 * _SHORTEST_RUN]).any():
        ahead[: ahead.argmax()] = True
    return onset - burst
