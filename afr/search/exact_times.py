"""From a path in frames to its words, phones and landmarks in milliseconds."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import groupby
from operator import attrgetter

import numpy as np

from afr.features.wideband import TICK, Wideband
from afr.phonology.rules import Phonology
from afr.records import Interval, Point, Pronunciations, Seconds
from afr.search.alignment import GAP, Aligned, by_phone
from afr.search.boundary_times import BoundarySettings, boundary_ticks
from afr.search.landmarks import find_landmarks
from afr.search.segments import RELEASES, Segment, is_stop, pause_before, segments_of

# The milliseconds of closure that a stop after a pause is given, since its own start cannot be heard.
_ENGLISH_CLOSURE, _IPA_CLOSURE = 10, 20
_SHORTEST_GAP = 15  # milliseconds


@dataclass(frozen=True)
class ExactTimes:
    """`vots` has an entry for each of the `phones`."""

    words: list[Interval]
    phones: list[Interval]
    landmarks: list[Point]
    vots: list[Seconds | None]


def spans(segments: Sequence[Segment], owner: str) -> Iterator[tuple[int, int, int]]:
    """Yield each "word" or "phone": its position, the place of its first segment, and the place after its last."""
    first = 0
    for position, own in groupby(segments, attrgetter(owner)):
        end = first + len(list(own))
        if position != GAP:
            yield position, first, end
        first = end


class TimedPath:
    """A path through a recording's frame `scores`, as the `segments` whose boundaries are to be placed.

    `units` are the path itself, and `phones` has the label and the units of each phone.
    """

    def __init__(
        self,
        path: list[Aligned],
        words: Sequence[str],
        pronunciations: Sequence[Pronunciations],
        phonology: Phonology,
        scores: np.ndarray,
        sound: Wideband,
        duration: Seconds,
    ) -> None:
        phones = by_phone(path, pronunciations, phonology)
        self._words, self._labels = words, [label for label, _ in phones]
        self._stops = {label for label in set(self._labels) if is_stop(label, phonology)}
        self.units, self.phones, self.in_ipa = path, phones, phonology.table.names_are_ipa
        self.scores, self.sound = scores, sound
        self.segments = segments_of(path, [units for _, units in phones], phonology, sound, int(duration / TICK))

    def times(self, settings: BoundarySettings) -> ExactTimes:
        segments = self.segments
        ticks = boundary_ticks(segments, self.scores, self.sound, settings, self.in_ipa)
        edges = np.rint(1000 * TICK * np.array([0, *ticks, segments[-1].end])).astype(int).tolist()
        points, vots = find_landmarks(segments, edges, self.sound.periodicity)
        self._settle_pauses(edges, vots)

        def intervals(owner: str, labels: Sequence[str]) -> list[Interval]:
            return [Interval(edges[a] / 1000, edges[b] / 1000, labels[n]) for n, a, b in spans(segments, owner)]

        of_phone = {segments[place].phone: vot / 1000 for place, vot in vots.items()}
        return ExactTimes(
            intervals("word", self._words),
            intervals("phone", self._labels),
            [Point(time / 1000, label) for time, label in points],
            [of_phone.get(phone) if label in self._stops else None for phone, label in enumerate(self._labels)],
        )

    def _settle_pauses(self, edges: list[int], vots: dict[int, int]) -> None:
        """Start a stop after a pause with its prevoicing or a token closure, and close any sliver of a gap."""
        segments, token = self.segments, _IPA_CLOSURE if self.in_ipa else _ENGLISH_CLOSURE
        for place, one in enumerate(segments):
            if one.manner in RELEASES and (pause := pause_before(segments, place)) is not None:
                start = edges[place] - max(token, -vots.get(place, 0))
                edges[pause + 1] = max(min(edges[pause + 1], start), edges[pause])
        for place in range(1, len(segments) - 1):
            if segments[place].word == GAP and edges[place + 1] - edges[place] < _SHORTEST_GAP:
                edges[place] = edges[place + 1]
