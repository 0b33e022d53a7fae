"""What word lists and lexicons share: people type them, paste them, or export them from a spreadsheet."""

import csv
import re
from collections.abc import Collection, Sequence

from afr.io.text import numbered_lines

Lines = list[tuple[int, str]]  # each with its number
SEPARATOR = re.compile(r"[\t;]|(?<!\d),|,(?!\d{3}\b)")  # not the comma in 1,000
WORD_HEADERS = ("word", "words", "phrase", "phrases")
PHONE_HEADERS = ("pronunciation", "pronunciations", "phones", "phonemes", "ipa", "transcription")
_NOT_CONTENT = (";;;", "# ", "## ", "// ", "```", "---", "sep=")
_MOST_TITLE_LINES = 3


def content_lines(text: str) -> Lines:
    """Return the lines that are not blank, comments, rules or Excel's note of its separator."""
    return [(number, line) for number, line in numbered_lines(text) if not line.startswith(_NOT_CONTENT)]


def sample(lines: Lines, size: int) -> list[str]:
    """Return up to `size` lines from all over a file, from which to tell its layout."""
    return [line for _, line in lines[:: len(lines) // size + 1]]


def most(answers: Sequence[bool]) -> bool:
    return 2 * sum(answers) > len(answers)


def named_columns(lines: Lines, *columns: Collection[str]) -> list[tuple[int, list[str]]]:
    """Return (line number, cells) below a header that has one of the names of each column; nothing if none does."""
    for index, (_, line) in enumerate(lines[: _MOST_TITLE_LINES + 1]):
        if not (delimiter := next((mark for mark in "\t;," if mark in line), None)):
            continue
        header = [cell.lower() for cell in _cells(line, delimiter)]
        found = [[place for place, name in enumerate(header) if name in names] for names in columns]
        if not all(found):
            continue
        rows = [(number, _cells(line, delimiter)) for number, line in lines[index + 1 :]]
        if most([len(cells) == len(header) for _, cells in rows]):
            padded = ((number, cells + [""] * len(header)) for number, cells in rows if any(cells))
            return [(number, [cells[places[0]] for places in found]) for number, cells in padded]
    return []


def _cells(line: str, delimiter: str) -> list[str]:
    cells = next(csv.reader([line[: csv.field_size_limit()]], delimiter=delimiter, skipinitialspace=True))
    return [cell.strip() for cell in cells]
