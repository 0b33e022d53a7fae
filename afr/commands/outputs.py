"""Writes results without ever replacing a file that afr did not write, or that was edited since."""

import hashlib
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from functools import cache
from pathlib import Path

from afr.errors import InputError
from afr.io.text import replacing

LEDGER = ".afr_written"


def _digest(path: Path) -> str:
    with path.open("rb") as stream:
        return hashlib.file_digest(stream, "sha256").hexdigest()[:24]


@cache
def _written_before(folder: Path) -> set[str]:
    return set((folder / LEDGER).read_text().split()) if (folder / LEDGER).exists() else set()


@contextmanager
def output(folder: Path, stem: Path, suffix: str, inputs: Iterable[Path | None] = ()) -> Iterator[Path]:
    """Yield a temporary name for a result. The folder's ledger holds the digest of everything that afr wrote there."""
    path = folder / f"{stem}{suffix}"
    if path.exists() and any(source and path.samefile(source) for source in inputs):
        raise InputError(f"{path}: is an input, and would be overwritten; choose another --out")
    with replacing(path) as temporary:
        yield temporary
        digest = _digest(temporary)
        if path.exists() and (old := _digest(path)) != digest and old not in _written_before(folder):
            raise InputError(f"{path}: exists, and is your own or was edited; move it, or choose another --out")
        if digest not in _written_before(folder):
            with (folder / LEDGER).open("a") as ledger:
                ledger.write(digest + "\n")
