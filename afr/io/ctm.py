"""Reads a CTM file of any size, an utterance at a time."""

import math
from collections.abc import Iterator
from itertools import groupby
from pathlib import Path

from afr.errors import InputError
from afr.io.text import stated_encoding
from afr.records import Interval


def _parse_line(line: str, path: Path, number: int) -> tuple[str, Interval]:
    try:
        key, _, start, duration, label, *confidence = line.split()
        if len(confidence) > 1 or not (0 <= float(start) < math.inf and 0 <= float(duration) < math.inf):
            raise ValueError
    except ValueError:
        raise InputError(f"{path}:{number}: expected 'utterance channel start duration label'") from None
    return key, Interval(float(start), round(float(start) + float(duration), 6), label)


def stream_ctm(path: Path) -> Iterator[tuple[str, list[Interval]]]:
    """Yield each utterance's intervals in time order. Its lines must follow each other."""
    seen = set()
    for key, entries in groupby(ctm_entries(path), lambda entry: entry[0]):
        if key in seen:
            raise InputError(f"{path}: the lines of '{key}' are not together; sort the file by utterance")
        seen.add(key)
        yield key, sorted(interval for _, interval in entries)


def ctm_entries(path: Path) -> Iterator[tuple[str, Interval]]:
    with path.open("rb") as stream:
        encoding = stated_encoding(stream.read(4))
    try:
        with path.open(encoding=encoding) as lines:
            for number, line in enumerate(map(str.strip, lines), 1):
                if line and not line.startswith(";;"):
                    yield _parse_line(line, path, number)
    except UnicodeDecodeError as error:
        raise InputError(f"{path}: is not {error.encoding.upper()}; save the file as UTF-8 text") from None
