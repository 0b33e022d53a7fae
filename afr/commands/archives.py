"""afr analyze --format ark: the archives of one folder have distinct keys, and share their columns."""

import os
from collections.abc import Sequence
from itertools import count
from pathlib import Path

import numpy as np

from afr.commands.batch import Item, printable
from afr.commands.outputs import Results
from afr.errors import InputError
from afr.io.datadir import make_key
from afr.io.text import read_text

COLUMNS = "columns.txt"


class Archives:
    """Gives each recording of a batch its key: its stem without blanks, numbered if another recording has that."""

    def __init__(self, folder: Path, items: Sequence[Item], columns: Sequence[str]) -> None:
        self._folder = folder
        earlier = _earlier_keys(folder)
        others = earlier.keys() - {item.stem for item in items}
        if others and (folder / COLUMNS).is_file() and read_text(folder / COLUMNS).splitlines() != list(columns):
            raise InputError(
                f"{folder / COLUMNS}: describes {min(others)}.ark, whose columns are not this model's;"
                " choose another --out"
            )
        taken = {earlier[stem] for stem in others}
        self._keys: dict[Path, str] = {}
        # A recording keeps the key that it has, and otherwise a name without blanks comes first.
        for stem in sorted((item.stem for item in items), key=lambda stem: (stem not in earlier, _has_blanks(stem))):
            plain = make_key(printable(stem.as_posix()))
            kept = earlier.get(stem, plain)
            numbered = (f"{plain}-{number}" for number in count(2))
            self._keys[stem] = kept if kept not in taken else next(key for key in numbered if key not in taken)
            taken.add(self._keys[stem])

    def write(self, item: Item, matrix: np.ndarray, files: Results) -> None:
        from afr.io.archive import write_entries

        with files.add(f"{item.stem}.ark").open("wb") as stream:
            [(key, offset)] = write_entries(stream, [(self._keys[item.stem], matrix)]).items()
        place = os.fsencode((self._folder / item.stem).absolute())
        files.add(f"{item.stem}.scp").write_bytes(b"%s %s.ark:%d\n" % (key.encode(), place, offset))


def _has_blanks(stem: Path) -> bool:
    return make_key(str(stem)) != str(stem)


def _earlier_keys(folder: Path) -> dict[Path, str]:
    """Return the first key of each archive below the folder, by its stem."""
    keys = {}
    for archive in folder.rglob("*.ark"):
        if archive.is_file() and not archive.name.startswith("."):
            with archive.open("rb") as stream:
                key = stream.read(4096).partition(b" ")[0]
            keys[archive.relative_to(folder).with_suffix("")] = key.decode(errors="replace")
    return keys
