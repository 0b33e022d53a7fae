"""The data that a step turns out to read beside its arguments, such as a feature table or the dictionary."""

import json
import os
import sys
from pathlib import Path

from afr.workflow.fingerprint import Digests
from afr.workflow.source import PACKAGE


class Reads:
    """Notes, in `folder`, each data file of afr or of the recipe's `local` that a step or one of its jobs opens.

    Code that reads elsewhere, or not through Python, names its file or folder with `sys.audit("afr.depends_on", path)`.
    """

    def __init__(self, folder: Path, recipe: Path) -> None:
        self._folder = folder
        self._roots = {"<afr>": f"{PACKAGE}{os.sep}", "<local>": f"{recipe / 'local'}{os.sep}"}
        self._watching = False
        self._seen: set[str] = set()

    def __getstate__(self) -> dict[str, object]:
        return vars(self) | {"_watching": False}  # A job must watch for itself.

    def watch(self) -> None:
        if not self._watching:
            self._watching = True
            sys.addaudithook(self._on_event)

    def noted(self) -> dict[str, str]:
        """Return the digest that each file had when it was read."""
        return dict(sorted(json.loads(path.read_bytes()) for path in self._folder.glob("*.json")))

    def are_unchanged(self, noted: dict[str, str], digests: Digests) -> bool:
        return all(digests.of_tree(self._path(name)) == digest for name, digest in noted.items())

    def _path(self, name: str) -> Path:
        label, _, rest = name.partition(os.sep)
        return Path(self._roots[label], rest) if label in self._roots else Path(name)

    def _on_event(self, event: str, arguments: tuple) -> None:
        if event == "afr.depends_on":
            self._note(os.fspath(arguments[0]))
        elif event == "open" and isinstance(arguments[0], str | Path):
            path, _, flags = arguments
            if flags & os.O_ACCMODE == os.O_RDONLY and (name := self._name_of_data_file(os.fspath(path))):
                self._note(name)

    def _name_of_data_file(self, path: str) -> str | None:
        """Return a name that holds none of the user's folders."""
        if path.endswith(".py") or "__pycache__" in path:
            return None
        folder, name = os.path.split(path)
        path = os.path.join(os.path.realpath(folder), name)
        for label, root in self._roots.items():
            if path.startswith(root) and not os.path.isdir(path):
                return os.path.join(label, path.removeprefix(root))
        return None

    def _note(self, name: str) -> None:
        if name in self._seen or not self._folder.parent.is_dir():  # or the step has finished
            return
        self._seen.add(name)
        self._folder.mkdir(exist_ok=True)
        note = self._folder / f"{Digests.of_name(name)}.json"
        draft = note.with_suffix(f".{os.uname().nodename}.{os.getpid()}")
        draft.write_text(json.dumps([name, Digests({}).of_tree(self._path(name))]), encoding="utf-8")
        draft.replace(note)
