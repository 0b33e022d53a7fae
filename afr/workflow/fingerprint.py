"""Content digests of a step's inputs, outputs and source."""

import hashlib
import os
import re
import shlex
from collections.abc import Callable, Iterator
from contextlib import suppress
from pathlib import Path

from afr.errors import InputError
from afr.io.pipes import is_pipe, locate
from afr.io.text import read_lines
from afr.workflow.source import without_prose

_WORK_FOLDERS = ("log", "__pycache__")


class Digests:
    """Digests files, rereading only those whose size or times differ from the remembered ones."""

    def __init__(self, remembered: dict[str, list]) -> None:
        self._remembered = remembered
        self.seen: dict[str, list] = {}

    @staticmethod
    def of_name(path: str | Path) -> str:
        """Digest a path itself, so that records hold none of the user's."""
        return hashlib.sha256(os.fsencode(path)).hexdigest()[:16]

    def of_file(self, path: str | Path) -> str:
        return self._of(path, self.of_name(os.path.abspath(path)), _digest_content)

    def of_source(self, path: Path) -> str:
        return self._of(path, self.of_name(f"code of {path}"), _digest_code)

    def _of(self, path: str | Path, name: str, digest: Callable[[str | Path], str]) -> str:
        try:
            status = os.stat(path)
        except OSError:
            return "missing"
        stamp = [status.st_size, status.st_mtime_ns, status.st_ctime_ns]
        entry = self.seen.get(name) or self._remembered.get(name)
        if not entry or entry[:3] != stamp:
            entry = [*stamp, digest(path)[:24]]
        self.seen[name] = entry
        return entry[3]

    def of_tree(self, path: Path, *, follow_scripts: bool = True) -> str:
        """Digest a file or folder, and the audio and archives that its scp files point to."""
        digest = hashlib.sha256()
        for file in _files(str(path)):
            digest.update(os.fsencode(file[len(str(path)) :]) + self.of_file(file).encode())
            if follow_scripts and file.endswith(".scp"):
                for target in _targets(Path(file)):
                    digest.update(self.of_file(target).encode())
        return digest.hexdigest()[:24]


def _digest_content(path: str | Path) -> str:
    with open(path, "rb") as stream:
        return hashlib.file_digest(stream, "sha256").hexdigest()


def _digest_code(path: str | Path) -> str:
    return hashlib.sha256(without_prose(Path(path).read_bytes()).encode()).hexdigest()


def _files(path: str) -> Iterator[str]:
    if os.path.isfile(path):
        yield path
    for folder, subfolders, names in os.walk(path, followlinks=True):
        here = os.path.realpath(folder)
        subfolders[:] = sorted(
            name
            for name in subfolders
            if not (name.startswith(".") or name.endswith(".partial") or name in _WORK_FOLDERS)
            and not (here + os.sep).startswith(os.path.realpath(os.path.join(folder, name)) + os.sep)
        )
        yield from (os.path.join(folder, name) for name in sorted(names) if not name.startswith("."))


def _targets(script: Path) -> list[Path]:
    names: set[str] = set()
    with suppress(InputError):  # The step's own reader reports a bad file.
        for _, line in read_lines(script):
            value = line.split(None, 1)[-1]
            with suppress(ValueError):
                names.update(shlex.split(value) if is_pipe(value) else [re.sub(r":\d+(\[.*\])?$", "", value)])
    return [found for name in sorted(names) if (found := locate(name, script.parent))]
