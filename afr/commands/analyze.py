"""afr analyze"""

import argparse
import importlib.util
from collections.abc import Iterator
from contextlib import nullcontext
from functools import cache, partial

import numpy as np

from afr.commands.archives import COLUMNS, Archives
from afr.commands.batch import Batch, Item, printable, say
from afr.commands.intervals import TextGrids, interval_rows
from afr.commands.matplotlib_folder import matplotlib_folder
from afr.commands.outputs import Origin, identify_places, identify_recording, results
from afr.errors import InputError
from afr.io.praat_clock import praat_offset, to_praat
from afr.io.text import format_row, write_lines
from afr.io.textgrid import Tier, find_tier, read_textgrid, write_textgrid
from afr.model import load_model
from afr.tasks.analysis import Analysis
from afr.tasks.arguments import AudioSources

_ROWS_AT_A_TIME = 10_000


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


def analyze_item(
    args: argparse.Namespace, grids: TextGrids | None, archives: Archives | None, item: Item
) -> tuple[tuple[str, list[str]], list[str]]:
    """Write a recording's results. Return its identity and its rows of intervals.csv, and the warnings."""
    grid = grids.find(item) if grids else None
    tiers = read_textgrid(grid) if grid else []
    chosen = find_tier(tiers, args.tier, grid) if grid else None
    analysis = load_model(args.model, language=args.language).analyze(item.audio, channel=args.channel)
    offset, recording, warnings = praat_offset(item.file), identify_recording(item), []
    rows = interval_rows(item, analysis, chosen, grid, offset) if chosen and grid else []
    with results(args.out, Origin("analyze", (recording,)), [grid]) as files:
        if "textgrid" in args.format:
            taken = {tier.name for tier in tiers}
            ours = [Tier(name + "_afr" * (name in taken), analysis.intervals(name)) for name in analysis.values]
            ours, end = to_praat(ours, analysis.duration, offset)
            write_textgrid(files.add(f"{item.stem}.TextGrid"), tiers + ours, end)
        if "csv" in args.format:
            suffix = ".frames.csv" if grid and str(item.stem).lower() == "intervals" else ".csv"
            write_lines(files.add(f"{item.stem}{suffix}"), csv_lines(analysis))
        if archives:
            archives.write(item, np.hstack(list(analysis.probabilities.values())), files)
        if "png" in args.format:
            from afr.commands.picture import RATE, SECONDS, draw_analysis

            _, load = AudioSources().open(item.audio, channel=args.channel)
            figure = draw_analysis(analysis, load(RATE), printable(item.stem.name))
            figure.savefig(files.add(f"{item.stem}.png"), dpi=100)
            if analysis.duration > SECONDS:
                warnings.append(f"the picture shows its first {SECONDS} s")
    return (recording, rows), warnings + files.warnings


def _write_shared(args: argparse.Namespace, name: str, origin: Origin, lines: list[str]) -> None:
    with results(args.out, origin) as files:
        write_lines(files.add(name), lines)
    for warning in files.warnings:
        say("warning", warning)


def run(args: argparse.Namespace) -> int:
    if "ark" in args.format and not importlib.util.find_spec("kaldiio"):
        raise InputError("--format ark needs kaldiio; install afr with the extra [recipes]")
    values = load_model(args.model, language=args.language).values()
    batch, columns = Batch(args.audio), value_columns(values)
    grids = TextGrids(args.intervals, batch.items) if args.intervals else None
    archives = Archives(args.out, batch.items, columns) if "ark" in args.format else None
    with matplotlib_folder() if "png" in args.format else nullcontext():
        done = [result for _, result in batch.run(partial(analyze_item, args, grids, archives), args.jobs)]
    if archives and done:
        _write_shared(args, COLUMNS, Origin("analyze"), columns)
    rows = [row for _, own in done for row in own]
    if grids and (rows or not batch.status):
        origin = Origin("analyze,--intervals", tuple(recording for recording, _ in done), identify_places(args.audio))
        header = format_row(["file", "tier", "start", "end", "label", *values, *columns], ",")
        _write_shared(args, "intervals.csv", origin, [header, *rows])
    return batch.status
