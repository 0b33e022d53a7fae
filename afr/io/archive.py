"""Kaldi archives. This module alone calls kaldiio, and only on entries whose type and size it has checked."""

import io
import logging
import os
import re
import struct
import sys
from collections.abc import Iterable, Iterator
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import BinaryIO

import numpy as np
from kaldiio import matio

from afr.errors import InputError, describe
from afr.io.pipes import is_pipe, read_pipe
from afr.io.text import numbered_lines, read_lines, replacing, write_lines

MAX_COLUMNS = 100_000
_SIZED_INT = np.dtype([("size", "u1"), ("value", "<i4")])
_SIZED_PAIR = np.dtype([("size", "u1"), ("label", "<i4"), ("size2", "u1"), ("weight", "<f4")])
# tag: (layout of the header's dimensions, bytes a value, further bytes a column)
_LAYOUTS = {
    b"FM": ("<xixi", 4, 0),
    b"DM": ("<xixi", 8, 0),
    b"FV": ("<xi", 4, 0),
    b"DV": ("<xi", 8, 0),
    b"CM": ("<8xii", 1, 8),
    b"CM2": ("<8xii", 2, 0),
    b"CM3": ("<8xii", 1, 0),
}
_ROW_BY_ROW = (b"FM", b"DM", b"CM2", b"CM3")
# Kaldi's options for reading. Only p and np matter here: the others are promises about order, or hints for speed.
_READ_OPTIONS = ("p", "np", "s", "ns", "cs", "ncs", "o", "no", "b", "t", "bg")
_SCP_VALUE = re.compile(r"(?P<file>.*?)(?::(?P<offset>\d+))?(?:\[(?P<range>\d*:\d*(?:,\d*:\d*)?)\])?")


def read_archive(specifier: str | Path, *, posterior_classes: int = 0) -> Iterator[tuple[str, np.ndarray]]:
    """Yield (key, array) from an .ark or .scp file, or from a specifier such as `ark:command |`.

    With the option `p`, as in `scp,p:feats.scp`, a script's bad entries are skipped and an archive ends at its first.
    Kaldi's sparse posteriors look like int vectors; give `posterior_classes` to read them as (frames, classes).
    """
    match = re.fullmatch(r"((?:\w+,)*(ark|scp)(?:,\w+)*):(.*)", specifier) if isinstance(specifier, str) else None
    options, kind, source = match.groups() if match else ("", Path(specifier).suffix[1:], str(specifier))
    permissive = bool(match) and _is_permissive([option for option in options.split(",") if option != kind], source)
    if permissive and is_pipe(source):
        source = f"{source[:-1]} || true |"  # What a command wrote before it failed is still read.
    if kind == "scp":
        if match and (is_pipe(source) or source == "-"):
            lines = numbered_lines(os.fsdecode(_open(source).read()))
        else:
            lines = read_lines(Path(source))
        yield from _read_script(lines, source, posterior_classes, permissive)
        return
    with _open(source) if match else open(source, "rb") as stream, _forgiving(permissive, "the rest is skipped"):
        while key := _read_key(stream, source):
            yield key, _read_entry(stream, f"{source}: entry '{key}'", posterior_classes)


@dataclass(frozen=True, slots=True)
class StoredEntry:
    """A line of an .scp file: an entry that stays on disk, and can be read whole or a few rows at a time."""

    script: str
    number: int
    line: str

    def read(self) -> np.ndarray:
        [(_, array)] = _read_script([(self.number, self.line)], self.script, 0, permissive=False)
        return array

    def read_rows(self, first: int, end: int) -> np.ndarray:
        """Return `read()[first:end]`, decoding no other rows if the matrix is stored row by row."""
        match = _SCP_VALUE.fullmatch(self.line.split(None, 1)[-1])
        if match and match["offset"] and not match["range"]:
            with open(match["file"], "rb", buffering=0) as stream:
                stream.seek(int(match["offset"]))
                if piece := _rows_as_entry(stream, first, end):
                    return _read_entry(io.BytesIO(piece), f"{self.script}:{self.number}: the entry", 0)
        return self.read()[first:end]


def index_script(script: Path) -> dict[str, StoredEntry]:
    """Return an .scp file's entries by key, without reading any."""
    name = str(script)
    return {line.split()[0]: StoredEntry(name, number, line) for number, line in read_lines(script)}


def _rows_as_entry(stream: BinaryIO, first: int, end: int) -> bytes | None:
    """Return some rows of the matrix ahead, under a header of their own, or None if it is not stored row by row."""
    start, head = stream.tell(), bytearray(stream.read(32).ljust(32))
    tag = bytes(head[2:].split(b" ")[0])
    if not head.startswith(b"\0B") or tag not in _ROW_BY_ROW:
        return None
    layout, value_bytes, _ = _LAYOUTS[tag]
    dimensions = 3 + len(tag)
    rows, columns = struct.unpack_from(layout, head, dimensions)
    if not (0 <= first < end <= rows and 0 < columns <= MAX_COLUMNS):
        return None
    before_rows, header_size = struct.calcsize(layout.partition("i")[0]), dimensions + struct.calcsize(layout)
    struct.pack_into("<i", head, dimensions + before_rows, end - first)
    stream.seek(start + header_size + first * columns * value_bytes)
    return bytes(head[:header_size]) + stream.read((end - first) * columns * value_bytes)


def _is_permissive(options: list[str], source: str) -> bool:
    if unknown := [option for option in options if option not in _READ_OPTIONS]:
        raise InputError(f"{source}: '{unknown[0]}' is no option for reading; use {', '.join(_READ_OPTIONS)}")
    return next((option == "p" for option in reversed(options) if option in ("p", "np")), False)


@contextmanager
def _forgiving(permissive: bool, consequence: str) -> Iterator[None]:
    """If `permissive`, turn bad input into a warning."""
    try:
        yield
    except (InputError, OSError) as error:
        if not permissive:
            raise
        logging.getLogger("afr").warning("warning: %s (%s)", describe(error), consequence)


def _open(source: str) -> BinaryIO:
    if source == "-":
        return io.BytesIO(sys.stdin.buffer.read())
    return io.BytesIO(read_pipe(source)) if is_pipe(source) else open(source, "rb")


def _read_script(
    lines: Iterable[tuple[int, str]], path: str, posterior_classes: int, permissive: bool
) -> Iterator[tuple[str, np.ndarray]]:
    with ExitStack() as files:
        opened = None
        for number, line in lines:
            key, value = (line.split(None, 1) + [""])[:2]
            with _forgiving(permissive, f"'{key}' is skipped"):
                match = _SCP_VALUE.fullmatch(value)
                if not match or not value:
                    raise InputError(f"{path}:{number}: expected a key and 'file.ark:offset'")
                if match["file"] != opened or not match["offset"]:
                    files.close()
                    opened = None
                    stream = files.enter_context(_open(match["file"]))
                    opened = match["file"]
                stream.seek(int(match["offset"] or 0))
                array = _read_entry(stream, f"{opened}: entry '{key}'", posterior_classes)
                yield key, _cut(array, match["range"], f"{path}:{number}") if match["range"] else array


def _cut(array: np.ndarray, ranges: str, place: str) -> np.ndarray:
    slices = []
    for text, size, allowed_overrun in zip(ranges.split(","), array.shape, (3, 0)):
        first, last = (int(bound or default) for bound, default in zip(text.split(":"), (0, size - 1)))
        if not first <= last < size + allowed_overrun or first >= size:
            raise InputError(f"{place}: the range [{ranges}] lies outside an entry shaped {array.shape}")
        slices.append(slice(first, last + 1))
    return array[tuple(slices)]


def _read_key(stream: BinaryIO, source: str) -> str:
    start = stream.tell()
    head = stream.read(4096)
    if not head.strip():
        return ""
    match = re.match(rb"\s*([^\s\0]+)[ \t]?", head)
    if not match or match.end() == len(head):
        raise InputError(f"{source}: no entry at byte {start}; the file is cut short or not a Kaldi archive")
    stream.seek(start + match.end())
    return match[1].decode(errors="replace")


def _read_entry(stream: BinaryIO, place: str, posterior_classes: int) -> np.ndarray:
    start = stream.tell()
    head = stream.read(32)
    remaining = stream.seek(0, io.SEEK_END) - start
    stream.seek(start)
    try:
        if not head.startswith(b"\0B"):
            return _read_text_entry(stream, posterior_classes)
        if head[2] == 4:
            count = struct.unpack_from("<i", head, 3)[0]
            if not 0 <= 5 * count <= remaining - 7:
                raise ValueError
            stream.seek(start + 7)
            if posterior_classes:
                return _dense([_read_pairs(stream, remaining) for _ in range(count)], posterior_classes)
            elements = np.frombuffer(stream.read(5 * count), _SIZED_INT)
            if (elements["size"] != 4).any():
                raise ValueError
            return elements["value"].copy()
        tag = head[2:].split(b" ")[0]
        layout, value_bytes, column_bytes = _LAYOUTS[tag]
        rows, columns = (struct.unpack_from(layout, head, 3 + len(tag)) + (1,))[:2]
        needed = 3 + len(tag) + struct.calcsize(layout) + (rows * value_bytes + column_bytes) * columns
        if rows < 0 or columns < 0 or needed > remaining:
            raise ValueError
        if columns <= MAX_COLUMNS:
            return matio.read_matrix_or_vector(stream)
    except (ValueError, KeyError, IndexError, OverflowError, struct.error):
        raise InputError(f"{place} is cut short or is not a Kaldi matrix or vector; write the archive again") from None
    raise InputError(f"{place} has {columns} columns; the limit is {MAX_COLUMNS}")


def _read_pairs(stream: BinaryIO, remaining: int) -> list[tuple[int, float]]:
    count = struct.unpack("<xi", stream.read(5))[0]
    if not 0 <= 10 * count <= remaining:
        raise ValueError
    pairs = np.frombuffer(stream.read(10 * count), _SIZED_PAIR, count)
    return list(zip(pairs["label"], pairs["weight"]))


def _dense(frames: list[list[tuple[int, float]]], classes: int) -> np.ndarray:
    matrix = np.zeros((len(frames), classes), np.float32)
    for row, pairs in zip(matrix, frames):
        for label, weight in pairs:
            row[label] += weight
    return matrix


def _read_text_entry(stream: BinaryIO, posterior_classes: int) -> np.ndarray:
    first = stream.readline()
    if posterior_classes:
        frames = [frame.split() for frame in re.findall(rb"\[(.*?)\]", first)]
        return _dense([list(zip(map(int, f[::2]), map(float, f[1::2]))) for f in frames], posterior_classes)
    if not first:
        raise ValueError
    if not first.lstrip().startswith(b"["):
        return np.array(first.split(), np.int32)
    lines = [first]
    while b"]" not in lines[-1]:
        lines.append(stream.readline())
        if not lines[-1]:
            raise ValueError
    rows = [row for line in lines if (row := line.strip().strip(b"[]").split())]
    matrix = np.array(rows, np.float32)
    return matrix.reshape(-1) if len(lines) == 1 else matrix


def write_entries(
    stream: BinaryIO, entries: Iterable[tuple[str, np.ndarray]], compress: bool = False
) -> dict[str, int]:
    """Write binary entries and return the offset of each. Integer arrays become int vectors."""
    offsets = {}
    for key, array in entries:
        stream.write(key.encode() + b" ")
        offsets[key] = stream.tell()
        if array.dtype.kind in "iu":
            elements = np.empty(len(array) + 1, _SIZED_INT)
            elements["size"], elements["value"] = 4, np.concatenate([[len(array)], array])
            stream.write(b"\0B" + elements.tobytes())
        else:
            matio.write_array(stream, np.ascontiguousarray(array), compression_method=3 if compress else None)
    return offsets


def write_archive(
    path: Path, entries: Iterable[tuple[str, np.ndarray]], *, final_path: Path | None = None, compress: bool = False
) -> None:
    """Write an .ark file and the .scp beside it. `final_path` is where the archive will lie when it is read."""
    with replacing(path) as temporary, temporary.open("wb") as stream:
        offsets = write_entries(stream, entries, compress)
    location = (final_path or path).absolute()
    write_lines(path.with_suffix(".scp"), (f"{key} {location}:{offsets[key]}" for key in sorted(offsets)))
