"""Gathers a conversation's turns into passages, each searched as one text, and deals the results back to them."""

from bisect import bisect_right
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import accumulate, groupby, pairwise
from typing import NamedTuple, TypeVar

from afr.features.channels import Span
from afr.features.spectral import FRAME_SHIFT
from afr.language.script import Script, joined
from afr.records import Interval, Point, Seconds
from afr.search.alignment import GAP, Aligned, by_word
from afr.search.fit import misfit
from afr.search.passages import MARGIN
from afr.tasks.alignment import Alignment
from afr.tasks.evidence import Evidence

T = TypeVar("T")
_LONGEST_QUOTE = 60  # letters


class Line(NamedTuple):
    """The turn with this `number`, and the frames that it is said to take. Those of one `lane` never overlap."""

    number: int
    lane: str | int
    hint: Span
    script: Script


@dataclass(frozen=True, eq=False)
class Passage:
    """Lines of one lane that lie too close together to be searched apart, in the frames from `first` to `end`."""

    lines: list[Line]
    first: int
    end: int

    @cached_property
    def hints(self) -> list[Span]:
        """Each line's frames, counted from the passage's first."""
        return [(line.hint[0] - self.first, line.hint[1] - self.first) for line in self.lines]

    @cached_property
    def script(self) -> Script:
        scripts = []
        for line, (first, end) in zip(self.lines, self.hints):
            tokens = [token._replace(window=(first - MARGIN, end + MARGIN)) for token in line.script.tokens]
            scripts.append(replace(line.script, tokens=tokens))
        return joined(scripts)


def overlapping(items: Iterable[T], spans: Iterable[Span]) -> Iterator[tuple[list[T], int, int]]:
    """Yield the groups of items whose spans hang together, each with its first frame and its end."""
    group: list[T] = []
    start = reach = 0
    for item, (first, end) in sorted(zip(items, spans), key=lambda pair: pair[1][0]):
        if group and first >= reach:
            yield group, start, reach
            group = []
        start, reach = (start, max(reach, end)) if group else (first, end)
        group.append(item)
    yield from [(group, start, reach)] if group else []


def passages_of(lines: Iterable[Line], frames: int) -> Iterator[Passage]:
    lanes: dict[str | int, list[Line]] = {}
    for line in lines:
        lanes.setdefault(line.lane, []).append(line)
    for own in lanes.values():
        for group, first, end in overlapping(own, ((one.hint[0] - MARGIN, one.hint[1] + MARGIN) for one in own)):
            yield Passage(group, max(first, 0) // 2 * 2, min(end, frames))  # The network steps by two frames.


def shortened(text: str, letters: int = _LONGEST_QUOTE) -> str:
    line = " ".join(text.split())
    return line if len(line) <= letters else f"{line[:letters]}..."


def unheard_doubt(words: Iterable[str], start: Seconds, end: Seconds, why: str = "was not heard") -> Interval:
    return Interval(start, end, f"'{shortened(' '.join(words))}' {why}, and is left out")


def _dealt(items: Iterable[T], times: Iterable[float], spans: Sequence[tuple[float, float]]) -> list[list[T]]:
    """Give each item to the span that is nearest to its time."""
    cuts = list(accumulate(((before[1] + after[0]) / 2 for before, after in pairwise(spans)), max))
    shares: list[list[T]] = [[] for _ in spans]
    for item, time in zip(items, times):
        shares[bisect_right(cuts, time)].append(item)
    return shares


def _middles(intervals: Iterable[Interval]) -> list[Seconds]:
    return [(start + end) / 2 for start, end, _ in intervals]


def _left_out(script: Script, heard: dict[int, Interval], hint: tuple[Seconds, Seconds]) -> Iterator[Interval]:
    """Yield a doubt for each run of words that was not heard: where it belongs, or over the whole of a lost turn."""
    missed = set(script.unheard(heard))
    place = (next(iter(heard.values())).start,) * 2 if heard else hint
    for is_missed, run in groupby(sorted([*missed, *heard]), missed.__contains__):
        if is_missed:
            yield unheard_doubt((script.words[word] for word in run), *place)
        else:
            place = (heard[max(run)].end,) * 2


def by_line(passage: Passage, evidence: Evidence, found: Alignment, path: list[Aligned]) -> Iterator[Alignment]:
    """Yield each line's share of a passage's alignment, on the passage's clock."""
    firsts = [0, *accumulate(len(line.script.words) for line in passage.lines)]
    heard: list[dict[int, Interval]] = [{} for _ in passage.lines]
    units: list[list[Aligned]] = [[] for _ in passage.lines]
    for (word, own), interval in zip(by_word(path).items(), found.words, strict=True):
        line = bisect_right(firsts, word) - 1
        heard[line][word - firsts[line]] = interval
        units[line] += own
    hints = [(FRAME_SHIFT * first, FRAME_SHIFT * end) for first, end in passage.hints]
    said = {line: (own[min(own)].start, own[max(own)].end) for line, own in enumerate(heard) if own}
    phones = dict(zip(said, _dealt(range(len(found.phones)), _middles(found.phones), [*said.values()])))
    landmarks = dict(zip(said, _dealt(found.landmarks, (one.time for one in found.landmarks), [*said.values()])))
    spans = [said.get(line, hint) for line, hint in enumerate(hints)] if len(set(hints)) < len(hints) else hints
    gaps = [one for one in path if one.word == GAP]
    gaps_of = _dealt(gaps, (FRAME_SHIFT * (one.first + one.end) / 2 for one in gaps), spans)
    stretches = [doubt for doubt in found.doubts if doubt.end > doubt.start]  # The others name words left out.
    doubts = _dealt(stretches, _middles(stretches), spans)
    for line, script in enumerate(one.script for one in passage.lines):
        unheard = [script.pronunciations[word] for word in script.unheard(heard[line])]
        yield replace(
            found,
            words=list(heard[line].values()),
            phones=[found.phones[phone] for phone in phones.get(line, ())],
            details=[found.details[phone] for phone in phones.get(line, ()) if found.details],
            landmarks=landmarks.get(line, []),
            doubts=sorted([*doubts[line], *_left_out(script, heard[line], hints[line])]),
            misfit=misfit(units[line] + gaps_of[line], evidence.scores, unheard) if unheard or heard[line] else 0.0,
        )


def shifted(found: Alignment, offset: Seconds, duration: Seconds) -> Alignment:
    """Return an excerpt's alignment on the clock of a recording that lasts `duration`."""

    def moved(time: Seconds) -> Seconds:
        return min(max(round(time + offset, 6), 0.0), duration)

    def all_moved(intervals: list[Interval]) -> list[Interval]:
        return [Interval(moved(start), moved(end), label) for start, end, label in intervals]

    return replace(
        found,
        duration=duration,
        warnings=[],
        guessed={},
        words=all_moved(found.words),
        phones=all_moved(found.phones),
        doubts=all_moved(found.doubts),
        landmarks=[Point(moved(time), label) for time, label in found.landmarks],
    )
