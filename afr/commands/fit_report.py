"""afr align: fit.csv, guessed.dict and the summary.

Several runs may share an output folder. Each replaces the rows of its own recordings, and keeps the others.
"""

import csv
import io
import re
from collections.abc import Container, Iterable, Sequence
from dataclasses import dataclass, field
from itertools import count
from pathlib import Path
from typing import NamedTuple

from afr.commands.batch import Item, printable, say
from afr.commands.outputs import Origin, results, taking_turns, written_by
from afr.io.annotation import Turn
from afr.io.sheets import content_lines
from afr.io.text import format_row, read_text, write_lines
from afr.records import Lexicon
from afr.search.fit import WORST
from afr.tasks.conversation import Conversation
from afr.tasks.passages import shortened

FIT, GUESSED = "fit.csv", "guessed.dict"
_MOST_WARNINGS = 8  # of each kind
_LONGEST_CELL = 500


class Row(NamedTuple):
    """An utterance. `output` is the stem of its recording's results."""

    file: str
    utterance: str
    speaker: str
    start: str
    end: str
    misfit: str
    text: str
    doubts: str
    guessed: str
    output: str


@dataclass(frozen=True)
class Report:
    """What became of a recording. `doubts` are warnings, each after its utterance's misfit; `notes` are the others."""

    name: str
    rows: list[Row]
    errors: list[str]
    words: int = 0
    guessed: Lexicon = field(default_factory=dict)
    doubts: list[tuple[float, str]] = field(default_factory=list)
    notes: list[str] = field(default_factory=list)
    passed_over: Sequence[str] = ()  # tiers


def _row(item: Item, number: int, turn: Turn, misfit: float, doubts: Iterable[str], guessed: Iterable[str]) -> Row:
    start, end = ("" if time is None else f"{max(time, 0):.3f}" for time in (turn.start, turn.end))
    text, doubted = (shortened(cell, _LONGEST_CELL) for cell in (turn.text, "; ".join(doubts)))
    name, stem = printable(item.name), printable(item.stem.as_posix())
    key = turn.key or (str(number) if isinstance(item.audio, Path) or item.segments else name)
    return Row(name, key, turn.speaker, start, end, f"{misfit:.3f}", text, doubted, " ".join(guessed), stem)


def report_of(item: Item, found: Conversation, errors: list[str], passed_over: Sequence[str]) -> Report:
    rows, doubts = [], []
    for number, one in enumerate(found.turns, 1):
        own, turn = one.alignment, one.timed_turn
        rows.append(
            _row(item, number, turn, own.misfit, dict.fromkeys(doubt.label for doubt in own.doubts), own.guessed)
        )
        doubts += [(own.misfit, warning) for warning in own.warnings[len(own.warnings) - len(own.doubts) :]]
    notes = found.warnings[: len(found.warnings) - len(doubts)]
    return Report(
        item.name,
        rows,
        errors,
        sum(len(one.alignment.words) for one in found.turns),
        found.guessed,
        doubts,
        notes,
        passed_over,
    )


def report_of_failure(item: Item, turns: Sequence[Turn], error: str) -> Report:
    """A transcript of which nothing was heard is the worst fit of all."""
    rows = [_row(item, number, turn, WORST, ["nothing was heard"], ()) for number, turn in enumerate(turns, 1)]
    return Report(item.name, rows, [error])


def has_entries(lexicon: Path) -> bool:
    """Tell whether a lexicon is anything but a list of no guesses, which may be given back like any other."""
    is_ours = re.fullmatch(r"guessed(\.\d+)?\.dict", lexicon.name) and lexicon.is_file()
    return not is_ours or bool(content_lines(read_text(lexicon, errors="replace")))


def _own_file(folder: Path, name: str, lexicon: Path | None) -> Path:
    """Return where a shared file goes. Once the user has edited it or given it back, it is theirs.

    The analysis of a recording named "fit" has the table's name too.
    """
    usual = folder / name
    paths = (usual.with_suffix(f".{number}{usual.suffix}") if number > 1 else usual for number in count(1))
    for path in paths:
        if not path.exists() or ("align" in written_by(folder, path) and not (lexicon and path.samefile(lexicon))):
            break
    return path


def _cells(lines: str) -> list[Row]:
    return [Row(*cells) for cells in csv.reader(io.StringIO(lines))]


def _dictionary_lines(guessed: Lexicon) -> dict[str, list[str]]:
    """A word without a guess is a comment, for the user to complete."""
    return {word: [f"{word}\t{' '.join(one)}" for one in own] or [f"# {word}"] for word, own in guessed.items()}


def _write_tables(reports: Sequence[Report], folder: Path, lexicon: Path | None) -> tuple[Path, Path]:
    table, dictionary = (_own_file(folder, name, lexicon) for name in (FIT, GUESSED))
    rows = _cells("\n".join(format_row(row, ",") for report in reports for row in report.rows))
    outputs = {row.output for row in rows}
    kept = [row for row in _cells(table.read_text("utf-8"))[1:] if row.output not in outputs] if table.exists() else []
    still_guessed = {word for row in kept for word in row.guessed.split()}
    entries: dict[str, list[str]] = {}
    for line in read_text(dictionary).splitlines() if dictionary.exists() else ():
        if (word := line.removeprefix("# ").partition("\t")[0]) in still_guessed:
            entries.setdefault(word, []).append(line)
    for report in reports:
        entries |= _dictionary_lines(report.guessed)
    ranked = sorted(kept + rows, key=lambda row: (-float(row.misfit), row.output))
    with results(folder, Origin("align")) as files:
        write_lines(files.add(table.name), (format_row(row, ",") for row in [Row._fields, *ranked]))
        if entries or dictionary.name == GUESSED or dictionary.exists():
            write_lines(files.add(dictionary.name), (line for word in sorted(entries) for line in entries[word]))
    return table, dictionary


def _counted(number: int, noun: str) -> str:
    return f"{number:,} {noun}{'s' * (number != 1)}"


def _warn(warnings: Sequence[str], kind: str, listed_in: Path) -> None:
    for warning in warnings[:_MOST_WARNINGS]:
        say("warning", warning)
    if len(warnings) > _MOST_WARNINGS:
        say("warning", f"and {_counted(len(warnings) - _MOST_WARNINGS, f'more {kind}')}; see {listed_in}")


def summarize(reports: Sequence[Report], folder: Path, lexicon: Path | None, said_already: Container[str]) -> None:
    """Write the run's two files, and print its worst doubts, its first guesses and its totals."""
    folder.mkdir(parents=True, exist_ok=True)
    with taking_turns(folder):
        table, dictionary = _write_tables(reports, folder, lexicon)
    notes: dict[str, str] = {}
    for report in reports:
        for note in report.notes:
            notes.setdefault(note, f"{report.name}: {note}")
    _warn([line for note, line in notes.items() if note not in said_already], "word", dictionary)
    doubts = [(misfit, f"{report.name}: {doubt}") for report in reports for misfit, doubt in report.doubts]
    _warn([line for _, line in sorted(doubts, key=lambda doubt: -doubt[0])], "doubt", table)
    done = [report for report in reports if report.words]
    rows, guessed = [row for report in done for row in report.rows], {word for one in done for word in one.guessed}
    doubted = sum(bool(row.doubts) for report in reports for row in report.rows)
    summary = [
        f"Aligned {_counted(sum(report.words for report in done), 'word')} in {_counted(len(rows), 'utterance')}"
        f" of {_counted(len(done), 'recording')}.",
        f"{_counted(doubted, 'utterance')} with doubts; worst first in {table}.",
        *([f"{_counted(len(guessed), 'word')} without a known pronunciation, in {dictionary}."] if guessed else []),
    ]
    if tiers := ", ".join(dict.fromkeys(name for report in reports for name in report.passed_over)):
        summary.append(f"Tiers that were not taken for speakers: {shortened(tiers, 200)}. --tier chooses others.")
    print(printable("\n".join(summary)))
