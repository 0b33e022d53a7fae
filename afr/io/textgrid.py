"""Praat TextGrids.

praatio writes them. Reading is ours, because its parser drops minus signs, leaves quotes doubled in point labels
and accepts a file that is cut short.
"""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import accumulate
from pathlib import Path

from praatio.utilities import textgrid_io

from afr.errors import InputError
from afr.io.text import stated_encoding, write_lines
from afr.records import Interval, Seconds

# Long and short files hold the same strings and free-standing numbers; everything else is comment.
_TOKEN = re.compile(r'"(?:[^"]|"")*"|![^\n]*|(?<![^\s=])[-+]?\.?\d[\d.,eE+-]*(?!\S)')
_POINT_GAP, _ROUNDING = 0.0001, 0.0002  # seconds


@dataclass(frozen=True)
class Tier:
    """A named tier, without its unlabelled intervals. On a point tier each item starts and ends at its point."""

    name: str
    items: Sequence[Interval]
    points: bool = False


def read_textgrid(path: Path) -> list[Tier]:
    content = path.read_bytes()
    if content.startswith(b"ooBinaryFile"):
        raise InputError(f"{path}: a binary TextGrid; open it in Praat and use 'Save as text file'")
    try:
        # Praat saves UTF-16, UTF-8 or Latin-1, as its settings say, and marks only the first.
        text = content.decode(stated_encoding(content))
    except UnicodeError:
        text = content.decode("latin-1")
    if text.startswith('"Praat chronological'):
        raise InputError(f"{path}: a chronological TextGrid; open it in Praat and use 'Save as text file'")
    try:
        return _parse(token for token in _TOKEN.findall(re.sub(r"\r\n?", "\n", text)) if token[0] != "!")
    except (ValueError, StopIteration):
        raise InputError(f"{path}: not a whole TextGrid; open it in Praat and save it again") from None


def _parse(tokens: Iterator[str]) -> list[Tier]:
    def string() -> str:
        token = next(tokens)
        if token[0] != '"':
            raise ValueError
        return token[1:-1].replace('""', '"')

    def numbers(count: int) -> list[float]:
        return [float(next(tokens)) for _ in range(count)]

    if not string().startswith("ooTextFile") or string() != "TextGrid":
        raise ValueError
    tiers = []
    for _ in range(int(numbers(3)[2])):
        points, name = string() == "TextTier", string()
        items = []
        for _ in range(int(numbers(3)[2])):
            times, label = numbers(1 if points else 2), string()
            if times[0] > times[-1]:
                raise ValueError
            if points or label.strip():
                items.append(Interval(times[0], times[-1], label))
        tiers.append(Tier(name, items, points))
    return tiers


def find_tier(tiers: Sequence[Tier], name: str, path: Path) -> Tier:
    """Return the one interval tier of that name, in any letter case."""
    intervals = [tier for tier in tiers if not tier.points]
    found = [t for t in intervals if t.name == name] or [t for t in intervals if t.name.strip().lower() == name.lower()]
    if len(found) != 1:
        names = ", ".join(f"'{tier.name}'" for tier in intervals)
        raise InputError(f"{path}: {len(found)} interval tiers are named '{name}'; choose one of {names} with --tier")
    return found[0]


def without_overlaps(tier: Tier) -> list[Tier]:
    """Return a tier as Praat and ELAN can hold it: intervals that overlap others go to `NAME (2)` and so on."""
    if tier.points:
        times = accumulate(
            (item.end for item in sorted(tier.items)), lambda last, time: max(time, round(last + _POINT_GAP, 9))
        )
        points = [Interval(time, time, item.label) for time, item in zip(times, sorted(tier.items))]
        return [replace(tier, items=points)]
    layers: list[list[Interval]] = [[]]
    for start, end, label in sorted(tier.items, key=lambda item: item.start):
        if all(layer and layer[-1].end > start + _ROUNDING for layer in layers):
            layers.append([])
        layer = next(layer for layer in layers if not layer or layer[-1].end <= start + _ROUNDING)
        start = max(start, layer[-1].end) if layer else start
        layer.append(Interval(start, end if end > start else start + _POINT_GAP, label))
    return [Tier(f"{tier.name} ({n})" if n > 1 else tier.name, layer) for n, layer in enumerate(layers, 1)]


def write_textgrid(path: Path, tiers: Sequence[Tier], duration: Seconds) -> None:
    """Write Praat's long form in UTF-8. The time range grows to hold every item."""
    start = min([0.0, *(item.start for tier in tiers for item in tier.items)])
    end = max([duration, *(item.end for tier in tiers for item in tier.items)])
    extent = {"xmin": float(start), "xmax": float(end)}  # praatio would write a numpy number with its type's name.
    content = [
        {
            "class": "TextTier" if tier.points else "IntervalTier",
            "name": tier.name,
            "entries": [(*map(float, item[1:2] if tier.points else item[:2]), item.label) for item in tier.items],
            **extent,
        }
        for tier in tiers
    ]
    write_lines(path, [textgrid_io.getTextgridAsStr({"tiers": content, **extent}, "long_textgrid", True).rstrip()])
