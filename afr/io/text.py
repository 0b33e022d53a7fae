"""Text files as people save them: lines, delimited tables and YAML."""

import codecs
import csv
import gzip
import io
import os
import zlib
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import yaml

from afr.errors import InputError

# UTF-32's little-endian mark starts with UTF-16's, so it comes first.
_MARKED_ENCODINGS = {
    codecs.BOM_UTF32_LE: "utf-32",
    codecs.BOM_UTF32_BE: "utf-32",
    codecs.BOM_UTF16_LE: "utf-16",
    codecs.BOM_UTF16_BE: "utf-16",
}


def stated_encoding(content: bytes) -> str:
    """Return the encoding that a byte-order mark states, or else UTF-8."""
    return next((name for mark, name in _MARKED_ENCODINGS.items() if content.startswith(mark)), "utf-8-sig")


def read_text(path: Path, *, errors: str = "strict") -> str:
    """Return a file's text without its byte-order mark, with LF line ends. `errors` is as for `open`."""
    try:
        content = gzip.decompress(path.read_bytes()) if path.suffix == ".gz" else path.read_bytes()
        text = io.TextIOWrapper(io.BytesIO(content), stated_encoding(content), errors).read()
    except (gzip.BadGzipFile, EOFError, zlib.error):
        raise InputError(f"{path}: not a whole gzip file; copy it again") from None
    except UnicodeDecodeError as error:
        encoding = error.encoding.upper()
        raise InputError(f"{path}: byte {error.start} is not {encoding}; save the file as UTF-8 text") from None
    if "\0" in text:
        raise InputError(f"{path}: holds zero bytes, so it is not UTF-8; save the file as UTF-8 text")
    return text


def read_lines(path: Path) -> Iterator[tuple[int, str]]:
    return numbered_lines(read_text(path))


def numbered_lines(text: str) -> Iterator[tuple[int, str]]:
    """Yield (line number, stripped line), skipping blank lines."""
    for number, line in enumerate(text.split("\n"), 1):
        if stripped := line.strip():
            yield number, stripped


def read_table(path: Path, columns: Sequence[str]) -> list[tuple[int, dict[str, str]]]:
    """Return (line number, row) for a table whose header names `columns`, in any order and letter case."""
    lines = list(io.StringIO(read_text(path)))
    for first, line in enumerate(lines):
        for delimiter in "\t,;| ":
            dialect: dict[str, Any] = {"delimiter": delimiter, "skipinitialspace": True}
            header = [cell.strip().lower() for cell in next(csv.reader([line], **dialect), [])]
            if set(columns) <= set(header):
                return _rows(path, csv.reader(lines[first + 1 :], **dialect), first + 2, header, columns)
    raise InputError(f"{path}: no header line names the columns {', '.join(columns)}; add one")


def _rows(
    path: Path, reader: Iterable[list[str]], first_number: int, header: list[str], columns: Sequence[str]
) -> list[tuple[int, dict[str, str]]]:
    rows = []
    for number, cells in enumerate(reader, first_number):
        cells = [cell.strip() for cell in cells]
        if not any(cells) or [cell.lower() for cell in cells] == header:
            continue
        if any(cells[len(header) :]):
            raise InputError(f"{path}:{number}: more cells than the header has; quote a cell that holds the separator")
        row = {name: cell for name, cell in zip(header, cells) if name}
        if missing := [column for column in columns if not row.get(column)]:
            raise InputError(f"{path}:{number}: no value for {', '.join(missing)}; fill it in or remove the line")
        rows.append((number, row))
    return rows


class _TextLoader(getattr(yaml, "CBaseLoader", yaml.BaseLoader)):  # type: ignore[misc]
    """Keeps every scalar as text, so that the phones `no`, `on` and `1` stay phones, and refuses repeated keys."""

    def construct_mapping(self, node: yaml.MappingNode, deep: bool = False) -> dict[str, Any]:
        seen = set()
        for key, _ in node.value:
            if str(key.value) in seen:
                raise yaml.MarkedYAMLError(problem=f"'{key.value}' is given twice", problem_mark=key.start_mark)
            seen.add(str(key.value))
        return super().construct_mapping(node, deep)


def read_yaml(path: Path) -> dict[str, Any]:
    """Return a YAML mapping whose scalars are all strings."""
    try:
        content = yaml.load(read_text(path), _TextLoader) or {}
    except yaml.YAMLError as error:
        mark = getattr(error, "problem_mark", None)
        place = f"{path}:{mark.line + 1}" if mark else path
        raise InputError(f"{place}: {getattr(error, 'problem', 'unreadable')}; correct the YAML") from None
    if not isinstance(content, dict):
        raise InputError(f"{path}: expected lines of the form 'name: value'")
    return content


@contextmanager
def replacing(path: Path) -> Iterator[Path]:
    """Yield a temporary name that becomes `path` only if the block succeeds."""
    path.parent.mkdir(parents=True, exist_ok=True)
    temporary = path.with_name(f".{os.getpid()}.{path.name}")
    try:
        yield temporary
        temporary.replace(path)
    finally:
        temporary.unlink(missing_ok=True)


def write_lines(path: Path, lines: Iterable[str]) -> None:
    with replacing(path) as temporary, temporary.open("w", encoding="utf-8", newline="\n") as stream:
        stream.writelines(line + "\n" for line in lines)


def format_row(cells: Iterable[object], delimiter: str = "\t") -> str:
    """Return one table row. Text that a spreadsheet would run as a formula gets a leading apostrophe."""
    line = io.StringIO()
    csv.writer(line, delimiter=delimiter).writerow(
        "'" + cell if isinstance(cell, str) and cell.lstrip().startswith(("=", "+", "-", "@")) else cell
        for cell in cells
    )
    return line.getvalue().removesuffix("\r\n")
