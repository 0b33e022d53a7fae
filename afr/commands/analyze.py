"""afr analyze"""

import argparse
import importlib.util
from collections.abc import Iterator
from functools import cache, partial
from pathlib import Path

import numpy as np

from afr.analysis import Analysis, analyze
from afr.commands.batch import Batch, Item
from afr.commands.outputs import output
from afr.errors import InputError
from afr.io.datadir import make_key
from afr.io.text import format_row, write_lines
from afr.io.textgrid import Tier, find_tier, read_textgrid, write_textgrid
from afr.loading import audio_source, load_networks

_ROWS_AT_A_TIME = 10_000
_TOLERATED_OVERRUN = 0.05


def value_columns(values: dict[str, list[str]]) -> list[str]:
    return [f"{feature}={value}" for feature, own in values.items() for value in own]


def csv_lines(analysis: Analysis) -> Iterator[str]:
    yield format_row(["time", *analysis.values, *value_columns(analysis.values)], ",")
    cells = {
        feature: np.array([format_row([value], ",") for value in own], object)
        for feature, own in analysis.values.items()
    }
    times = analysis.times
    for first in range(0, len(times), _ROWS_AT_A_TIME):
        chunk = [own[first : first + _ROWS_AT_A_TIME] for own in analysis.probabilities.values()]
        best = [names[own.argmax(axis=1)] for names, own in zip(cells.values(), chunk)]
        # An hour has 40 million numbers, so each is looked up, not formatted.
        numbers = _decimals()[np.rint(10_000 * np.hstack(chunk)).astype(int).clip(0, 10_000)]
        for time, row, *labels in zip(times[first:], numbers, *best):
            yield f"{time:.3f},{','.join(labels)}{row.tobytes().decode()}"


@cache
def _decimals() -> np.ndarray:
    return np.array([f",{number / 10_000:.4f}" for number in range(10_001)], "S7")


@cache
def _textgrids(folder: Path) -> dict[Path, Path]:
    return {
        path.relative_to(folder).with_suffix(""): path
        for path in folder.rglob("*")
        if path.suffix.lower() == ".textgrid"
    }


def find_textgrid(item: Item, source: Path, stems: list[str]) -> Path:
    """Find an item's TextGrid by its output's name, or by as much of its path as tells it from the other items."""
    if not source.is_dir():
        return source
    own = item.place.with_suffix("")
    tails = [Path(*own.parts[-depth:]) for depth in range(len(own.parts) - 1, stems.count(own.name) > 1, -1)]
    beside = [own.relative_to(source.absolute())] if own.is_relative_to(source.absolute()) else []
    for candidate in (*beside, item.stem, *tails):
        if candidate in _textgrids(source):
            return _textgrids(source)[candidate]
    raise InputError(f"{item.name}: no {item.stem}.TextGrid in {source}; add it")


def interval_rows(item: Item, analysis: Analysis, tier: Tier, grid: Path) -> list[str]:
    rows = []
    for start, end, label in tier.items:
        if end > analysis.duration + _TOLERATED_OVERRUN:
            raise InputError(
                f"{grid}: '{label}' ends at {end:g} s, after {item.name} does; check that they belong together"
            )
        means = analysis.mean(start, end)
        best = [analysis.values[feature][own.argmax()] for feature, own in means.items()]
        numbers = [f"{number:.4f}" for own in means.values() for number in own]
        rows.append(format_row([item.name, tier.name, start, end, label, *best, *numbers], ","))
    return rows


def analyze_item(args: argparse.Namespace, stems: list[str], item: Item) -> tuple[list[str], list[str]]:
    grid = find_textgrid(item, args.intervals, stems) if args.intervals else None
    tiers = read_textgrid(grid) if grid else []
    chosen = find_tier(tiers, args.tier, grid) if grid else None
    analysis = analyze(item.audio, model=args.model)
    rows = interval_rows(item, analysis, chosen, grid) if chosen and grid else []
    result = partial(output, args.out, item.stem, inputs=[grid])
    if "textgrid" in args.format:
        taken = {tier.name for tier in tiers}
        ours = [Tier(name + "_afr" * (name in taken), analysis.intervals(name)) for name in analysis.values]
        with result(".TextGrid") as path:
            write_textgrid(path, tiers + ours, analysis.duration)
    if "csv" in args.format:
        with result(".frames.csv" if grid and str(item.stem).lower() == "intervals" else ".csv") as path:
            write_lines(path, csv_lines(analysis))
    if "ark" in args.format:
        from afr.io.archive import write_entries

        with result(".ark") as path, path.open("wb") as stream:
            entry = make_key(item.stem.as_posix()), np.hstack(list(analysis.probabilities.values()))
            [(key, offset)] = write_entries(stream, [entry]).items()
        with result(".scp") as path:
            write_lines(path, [f"{key} {(args.out / item.stem).absolute()}.ark:{offset}"])
    if "png" in args.format:
        from afr.picture import RATE, SECONDS, draw_analysis

        with result(".png") as path:
            draw_analysis(analysis, audio_source(item.audio, None)[1](RATE), item.stem.name).savefig(path, dpi=100)
        if analysis.duration > SECONDS:
            return rows, [f"the picture shows its first {SECONDS} s"]
    return rows, []


def run(args: argparse.Namespace) -> int:
    if "ark" in args.format and not importlib.util.find_spec("kaldiio"):
        raise InputError("--format ark needs kaldiio; install afr with the extra [recipes]")
    values = {name: task.values for name, task in load_networks(args.model, "analyze")[0].card.tasks.items()}
    batch = Batch(args.audio)
    if args.intervals and not args.intervals.exists():
        raise InputError(f"{args.intervals}: does not exist; correct --intervals")
    # Names that recur in different folders: these need more than their name to find their TextGrid.
    stems = [place.name for place in {item.place.with_suffix("") for item in batch.items}] if args.intervals else []
    rows = [row for _, own in batch.run(partial(analyze_item, args, stems), args.jobs) for row in own]
    if args.intervals and (rows or not batch.status):
        header = format_row(["file", "tier", "start", "end", "label", *values, *value_columns(values)], ",")
        with output(args.out, Path("intervals"), ".csv") as path:
            write_lines(path, [header, *rows])
    if "ark" in args.format:
        with output(args.out, Path("columns"), ".txt") as path:
            write_lines(path, value_columns(values))
    return batch.status
