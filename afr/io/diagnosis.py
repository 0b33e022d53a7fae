"""The part of a model that calibrates its diagnosis of phones."""

from dataclasses import asdict
from pathlib import Path

from afr.decoding.diagnosis import Calibrations
from afr.io.settings import convert
from afr.io.stamps import read_stamped, write_stamped

PART = "diagnosis"
_FILE = "calibration.json"


def read_calibrations(folder: Path) -> Calibrations:
    return convert(Calibrations, read_stamped(folder / _FILE), str(folder / _FILE))


def write_calibrations(folder: Path, calibrations: Calibrations) -> None:
    write_stamped(folder / _FILE, asdict(calibrations))
