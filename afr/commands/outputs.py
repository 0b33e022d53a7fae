"""Writes results. One replaces another only if that is unedited, and from the same command and recording.

The output folder's ledger has a line for each file that afr wrote: its digest, the command, and the recordings that
it came from, as digests too. A line with a digest alone is from a release that recorded no more.
"""

import hashlib
import os
from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from contextlib import ExitStack, contextmanager, suppress
from functools import cache
from itertools import count
from pathlib import Path
from typing import NamedTuple

from afr.commands.batch import Item
from afr.errors import InputError
from afr.io.datadir import Utterance
from afr.io.text import replacing
from afr.io.textgrid import read_textgrid

LEDGER = ".afr_written"
_DIGITS = 24


class Origin(NamedTuple):
    """Where a result came from. Each recording is `PLACE:CONTENT`: it stays the same one if it is moved or edited."""

    command: str
    recordings: tuple[str, ...] = ()
    call: str = "-"  # for a result of a whole batch: the AUDIO arguments, whose folders may gain and lose recordings

    def covers(self, earlier: "Origin") -> bool:
        marks = {mark for recording in self.recordings for mark in recording.split(":")}
        return self.call == earlier.call != "-" or all(marks & set(one.split(":")) for one in earlier.recordings)


def _file_digest(path: Path) -> str:
    with path.open("rb") as stream:
        return hashlib.file_digest(stream, "sha256").hexdigest()[:_DIGITS]


def _text_digest(text: str) -> str:
    return hashlib.sha256(os.fsencode(text)).hexdigest()[:_DIGITS]


def identify_places(paths: Sequence[Path]) -> str:
    return _text_digest("\0".join(sorted({os.path.realpath(path) for path in paths})))


def identify_recording(item: Item) -> str:
    if isinstance(audio := item.audio, Utterance) and not item.file:
        content = _text_digest(f"{audio.source} {audio.start} {audio.end}")
    else:
        content = _file_digest(item.file or item.place)
    return f"{identify_places([item.place])}:{content}"


@cache
def _ledger(folder: Path) -> Mapping[str, list[Origin]]:
    origins = defaultdict[str, list[Origin]](list)
    lines = (folder / LEDGER).read_text("latin-1").splitlines() if (folder / LEDGER).exists() else []
    for digest, *fields in filter(None, map(str.split, lines)):
        origins[digest] += [Origin(fields[0], tuple(fields[2:]), fields[1])] if len(fields) > 1 else []
    return dict(origins)


def written_by(folder: Path, path: Path) -> set[str]:
    """Return the commands that wrote a file, just as it is now, into this output folder."""
    origins = _ledger(folder).get(_file_digest(path)) if _ledger(folder) and path.is_file() else None
    if origins is None:
        return set()
    return {origin.command for origin in origins} or {_command_by_tiers(path) or "analyze"}


@contextmanager
def taking_turns(folder: Path) -> Iterator[None]:
    """Keep other runs waiting while this one brings the folder's shared files up to date."""
    with (folder / LEDGER).open("ab") as ledger:
        with suppress(ImportError, OSError):  # Windows and some network drives have no such lock.
            import fcntl

            fcntl.flock(ledger, fcntl.LOCK_EX)
        _ledger.cache_clear()
        yield


class Results:
    """The files of one origin. Either all of them are written, or none."""

    def __init__(self, folder: Path, origin: Origin, inputs: Sequence[Path | None], stack: ExitStack) -> None:
        self._folder, self._origin, self._stack = folder, origin, stack
        self._inputs = [path for path in inputs if path]
        self._temporaries: dict[Path, Path] = {}
        self.warnings: list[str] = []

    def add(self, name: str) -> Path:
        """Return a temporary file, which will get this name below the output folder."""
        path = self._folder / name
        if path.exists() and any(map(path.samefile, self._inputs)):
            raise InputError(f"{path}: is an input, and would be overwritten; choose another --out")
        self._temporaries[path] = self._stack.enter_context(replacing(path))
        return self._temporaries[path]

    def record(self) -> None:
        """Refuse to replace other work, set aside what might be, and enter the new files in the ledger."""
        digests = {path: _file_digest(temporary) for path, temporary in self._temporaries.items()}
        doubtful = [path for path, digest in digests.items() if path.exists() and not self._may_go(path, digest)]
        for path in doubtful:
            names = (path.with_name(f"{path.name}.old{number or ''}") for number in count())
            kept = path.rename(next(name for name in names if not os.path.lexists(name)))
            self.warnings.append(f"an earlier release wrote {path}, perhaps from another recording; kept it as {kept}")
        origin = self._origin
        lines = [
            " ".join([digest, origin.command, origin.call, *origin.recordings]) + "\n"
            for digest in digests.values()
            if origin not in _ledger(self._folder).get(digest, [])
        ]
        if lines:
            with (self._folder / LEDGER).open("ab", buffering=0) as ledger:  # in one write, since workers share it
                ledger.write("".join(lines).encode())

    def _may_go(self, path: Path, new_digest: str) -> bool:
        """Return whether an existing file is superseded, or False if that is not known. Raise if it is not."""
        digest = _file_digest(path)
        if digest == new_digest:
            return True
        origins = _ledger(self._folder).get(digest)
        if origins is None:
            raise InputError(f"{path}: exists, and is your own or was edited; move it, or choose another --out")
        commands = {origin.command for origin in origins} or {_command_by_tiers(path) or self._origin.command}
        if self._origin.command not in commands:
            other = min(commands).replace(",", " ")
            raise InputError(f"{path}: holds the result of afr {other}; move it, or choose another --out")
        if origins and not any(map(self._origin.covers, origins)):
            raise InputError(
                f"{path}: holds the result of another recording; give all the recordings in one call,"
                " or choose another --out"
            )
        return bool(origins)


def _command_by_tiers(path: Path) -> str | None:
    if path.suffix != ".TextGrid":
        return None
    return "align" if [tier.name for tier in read_textgrid(path)[:2]] == ["words", "phones"] else "analyze"


@contextmanager
def results(folder: Path, origin: Origin, inputs: Sequence[Path | None] = ()) -> Iterator[Results]:
    with ExitStack() as stack:
        yield (files := Results(folder, origin, inputs, stack))
        files.record()
