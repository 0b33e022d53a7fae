"""A step's input is one set (a data, feature or label directory), or a folder of sets such as train, dev and test."""

import json
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np

from afr.errors import InputError
from afr.features.spectral import SpectralSettings
from afr.io.datadir import AudioLoader, Utterance, read_data_dir
from afr.io.settings import load_settings
from afr.io.text import read_lines, read_text, write_lines
from afr.workflow.step import Step

_UTTERANCES_IN_A_PART = 100


def find_sets(path: Path, marker: str = "wav.scp", only: Sequence[str] | None = None) -> dict[str, Path]:
    """Return the folders that hold the file `marker`, by name. `path` itself is named by the empty string."""
    if (path / marker).is_file():
        return {"": path}
    found = {file.parent.name: file.parent for file in sorted(path.glob(f"*/{marker}"))}
    found = {name: folder for name, folder in found.items() if only is None or name in only}
    if not found:
        raise InputError(f"{path}: no {marker} in it or in its {' or '.join(only or ['subfolders'])}; check the path")
    return found


def read_sets(path: Path, names: str | None = None) -> dict[str, list[Utterance]]:
    """Read the data directories that `find_sets` finds: all, or those that an option such as "dev test" names."""
    return {
        name: read_data_dir(folder) for name, folder in find_sets(path, only=names.split() if names else None).items()
    }


@dataclass(frozen=True)
class Part:
    """Consecutive utterances of one set: a job's unit of work. Parts do not depend on the number of jobs."""

    set_name: str
    number: int
    utterances: Sequence[Utterance]


def split_into_parts(sets: dict[str, list[Utterance]], size: int = _UTTERANCES_IN_A_PART) -> list[Part]:
    return [
        Part(name, first // size + 1, utterances[first : first + size])
        for name, utterances in sets.items()
        for first in range(0, len(utterances), size)
    ]


def write_part_results(folder: Path, part: Part, results: dict[str, Any]) -> None:
    """Leave what a job found for each utterance, for `read_part_results`."""
    write_lines(folder / "results" / part.set_name / f"{part.number}.json", [json.dumps(results)])


def read_part_results(folder: Path, set_name: str) -> dict[str, Any]:
    """Return the results of all a set's utterances, in the order of their keys."""
    parts = (json.loads(read_text(path)) for path in (folder / "results" / set_name).glob("*.json"))
    return dict(sorted(item for part in parts for item in part.items()))


def _extract_part(
    step: Step, load: AudioLoader, extract: Callable[[np.ndarray], np.ndarray], compress: bool, part: Part
) -> None:
    entries = ((utterance.key, extract(load(utterance))) for utterance in part.utterances)
    step.write_archive(Path(part.set_name, f"feats.{part.number}"), entries, compress)


def extract_features(
    step: Step,
    sets: dict[str, list[Utterance]],
    rate: int,
    extract: Callable[[np.ndarray], np.ndarray],
    *,
    compress: bool = False,
) -> None:
    """Write each set's feats.scp and archives, in parallel, from `extract(samples)`."""
    step.parallel(split_into_parts(sets), partial(_extract_part, step, AudioLoader(rate), extract, compress))
    for name in sets:
        pieces = list((step.out / name).glob("feats.*.scp"))
        lines = [line for piece in pieces for _, line in read_lines(piece)]
        write_lines(step.out / name / "feats.scp", sorted(lines, key=lambda line: line.split()[0]))
        for piece in pieces:
            piece.unlink()


def read_spectral_settings(feats: Path) -> SpectralSettings:
    """Return how a feature directory was made. One that Kaldi wrote is taken to have Kaldi's default frames."""
    path = feats / "features.json"
    return load_settings(SpectralSettings, [path]) if path.exists() else SpectralSettings(snip_edges=True)
