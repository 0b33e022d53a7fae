"""afr analyze --intervals: finds each recording's TextGrid, and averages over one of its tiers."""

from collections import Counter
from collections.abc import Sequence
from pathlib import Path

from afr.commands.batch import Item, printable
from afr.errors import InputError
from afr.io.praat_clock import from_praat
from afr.io.text import format_row
from afr.io.textgrid import Tier
from afr.records import Seconds
from afr.tasks.analysis import Analysis

_TOLERATED_OVERRUN = 0.05
_MP3_PADDING = 0.15  # Praat plays it, and a player does not.


class TextGrids:
    """The TextGrid, or the folder of them, that goes with a batch."""

    def __init__(self, source: Path, items: Sequence[Item]) -> None:
        if not source.exists():
            raise InputError(f"{source}: does not exist; correct --intervals")
        places = {item.place.with_suffix("") for item in items}
        if not source.is_dir() and len(items) > 1:
            raise InputError(
                f"{source}: one TextGrid holds the times of one recording, but there are {len(items)};"
                " give --intervals a folder with a TextGrid for each"
            )
        self._source = source
        self._namesakes = Counter(place.name for place in places)
        grids = (path for path in source.rglob("*") if path.suffix.lower() == ".textgrid") if source.is_dir() else ()
        self._grids = {path.relative_to(source).with_suffix(""): path for path in grids}

    def find(self, item: Item) -> Path:
        """Find a TextGrid by the item's output name, or by as much of its path as tells it from the other items."""
        source, own = self._source, item.place.with_suffix("")
        if not source.is_dir():
            return source
        shortest = 2 if self._namesakes[own.name] > 1 else 1
        tails = [Path(*own.parts[-depth:]) for depth in reversed(range(shortest, len(own.parts)))]
        beside = [own.relative_to(source.absolute())] if own.is_relative_to(source.absolute()) else []
        for candidate in (*beside, item.stem, *tails):
            if candidate in self._grids:
                return self._grids[candidate]
        raise InputError(f"{item.name}: no {item.stem}.TextGrid in {source}; add it")


def interval_rows(item: Item, analysis: Analysis, tier: Tier, grid: Path, praat_offset: Seconds) -> list[str]:
    rows = []
    latest = analysis.duration + _TOLERATED_OVERRUN + (_MP3_PADDING if praat_offset else 0)
    for start, end, label in from_praat(tier, praat_offset).items:
        if end > latest:
            raise InputError(
                f"{grid}: '{label}' ends at {end + praat_offset:g} s, after {item.name} does;"
                " check that they belong together"
            )
        means = analysis.mean(start, end)
        best = [analysis.values[feature][own.argmax()] for feature, own in means.items()]
        numbers = [f"{number:.4f}" for own in means.values() for number in own]
        rows.append(format_row([printable(item.name), tier.name, start, end, label, *best, *numbers], ","))
    return rows
