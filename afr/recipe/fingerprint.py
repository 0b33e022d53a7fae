"""Content digests of a step's inputs, outputs and source."""

import hashlib
import os
import re
import shlex
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path

from afr.errors import InputError
from afr.io.pipes import is_pipe, locate
from afr.io.text import read_lines

PACKAGE = Path(__file__).resolve().parents[1]
_IMPORT = re.compile(r"^\s*from ((?:afr|local)[\w.]*) import \(?([\w\s,]+?)\)?$", re.MULTILINE)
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
        try:
            status = os.stat(path)
        except OSError:
            return "missing"
        stamp = [status.st_size, status.st_mtime_ns, status.st_ctime_ns]
        name = self.of_name(os.path.abspath(path))
        entry = self.seen.get(name) or self._remembered.get(name)
        if not entry or entry[:3] != stamp:
            with open(path, "rb") as stream:
                entry = [*stamp, hashlib.file_digest(stream, "sha256").hexdigest()[:24]]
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


def source_files(script: Path) -> list[Path]:
    """Return a script and the project's modules that it imports, directly or not."""
    roots = {"afr": PACKAGE.parent, "local": script.resolve().parents[1]}
    found, waiting = {script}, [script]
    while waiting:
        for module, names in _IMPORT.findall(waiting.pop().read_text(encoding="utf-8")):
            base = roots[module.split(".")[0]].joinpath(*module.split("."))
            candidates = {base.with_suffix(".py"), *(base / f"{name}.py" for name in re.findall(r"\w+", names))}
            fresh = [path for path in candidates - found if path.is_file()]
            found.update(fresh)
            waiting += fresh
    return [script, *sorted(found - {script})]
