"""The moments at which the mouth closes and opens and the voice starts and stops, and the stops' voice onset times.

All times here are whole milliseconds.
"""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from afr.features.periodicity import Periodicity
from afr.features.spectral import FRAME_SHIFT
from afr.features.speech import runs_of
from afr.features.voicing import heard_voicing
from afr.search.alignment import GAP
from afr.search.segments import BREAK, GLOTTAL, PAUSE, RELEASES, SONORANTS, Segment, pause_before

CLOSURE, BURST, VOICING_ON, VOICING_OFF = "closure", "burst", "voicing on", "voicing off"
_FRAME = round(1000 * FRAME_SHIFT)
_SHORTEST_RUN = 20  # of voice, or without it
_LEAST_LEAD, _LONGEST_LEAD = 25, 250  # of voice before a burst
_BLUR = 15  # before a burst, in which a vowel that follows at once is already seen
_FADING = 50  # before a burst, in which a voice that started in the closure may die away
_MASKED = 15  # for which a burst may hide a voice that runs on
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
    heard = _heard_voice(segments, edges, closed_from, periodicity)
    voiced = _without_flickers(heard)
    vots = {}
    for place, start in closed_from.items():
        burst, onset = edges[place], _voice_after(segments, edges, place)
        if lead := _lead(voiced, heard, start, burst, onset):
            vots[place] = -lead
        elif onset is not None and voiced[max(onset - _WHISPER_REACH, 0) : onset + _WHISPER_REACH].any():
            vots[place] = onset - burst
            _start_voice_at(onset, voiced, max(burst - _BLUR, start))
        if (pause := pause_before(segments, place)) is not None:  # It has no voice but the stop's.
            voiced[start : min(edges[pause + 1], burst - lead)] = False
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
    if (pause := pause_before(segments, release)) is None:
        return edges[release - 1]
    return max(edges[pause], min(edges[pause + 1], edges[release] - _LONGEST_LEAD))


def _voice_after(segments: Sequence[Segment], edges: Sequence[int], release: int) -> int | None:
    """Return the start of the sonorant into which a stop is released."""
    place = release + 1 + (segments[release + 1].manner == BREAK)
    return edges[place] if segments[place].manner in SONORANTS else None


def _heard_voice(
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
    probabilities = heard_voicing(np.stack([voice, speech - voice, ~speech], axis=1), periodicity)
    return is_own & (np.interp(np.arange(edges[-1]), centres, probabilities[:, 0]) > 0.5)


def _without_flickers(heard: np.ndarray) -> np.ndarray:
    voiced = heard.copy()
    for value in (False, True):
        runs = runs_of(voiced == value)
        for first, end in runs[runs[:, 1] - runs[:, 0] < _SHORTEST_RUN].tolist():
            voiced[first:end] = not value
    return voiced


def _lead(voiced: np.ndarray, heard: np.ndarray, closed_from: int, burst: int, onset: int | None) -> int:
    """Return how long before a burst its prevoicing starts, or 0. `heard` is `voiced` with its flickers."""
    closure = voiced[closed_from : max(burst - _BLUR, closed_from)]
    if not closure.any():
        return 0
    start, end = (closed_from + runs_of(closure)[-1]).tolist()
    if start > closed_from or not voiced[max(closed_from - 1, 0)]:
        lasts = burst - end <= _FADING
    else:
        # Voice or its echo lingers from the sound before into most closures, but not through a voiceless release.
        lasts = np.sum(~heard[end : max(onset or 0, burst + _BLUR)]) <= _MASKED
    return burst - start if lasts and end - start + _BLUR >= _LEAST_LEAD else 0


def _start_voice_at(onset: int, voiced: np.ndarray, voiceless_from: int) -> None:
    """Make `voiced` agree with a release's end: its frames are too coarse to show that."""
    voiced[voiceless_from:onset] = False
    if (ahead := voiced[onset : onset + 2 * _SHORTEST_RUN]).any():
        ahead[: ahead.argmax()] = True
