"""The part of a model that weighs the cues to a boundary."""

from dataclasses import asdict
from pathlib import Path

from afr.errors import InputError
from afr.io.settings import convert
from afr.io.stamps import read_stamped, write_stamped
from afr.search.boundary_cues import CUES
from afr.search.boundary_times import KINDS, BoundarySettings

PART = "boundaries"
_FILE = "weights.json"


def read_boundary_settings(folder: Path) -> BoundarySettings:
    path = folder / _FILE
    settings = convert(BoundarySettings, read_stamped(path), str(path))
    cues = set(settings.shared).union(*settings.kinds.values())
    if unknown := sorted((cues - CUES.keys()) | (settings.kinds.keys() - KINDS.keys())):
        raise InputError(f"{path}: '{unknown[0]}' is no cue or kind of boundary; correct it")
    return settings


def write_boundary_settings(folder: Path, settings: BoundarySettings) -> None:
    write_stamped(folder / _FILE, asdict(settings))
