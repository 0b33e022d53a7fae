"""The part of a model that calibrates keyword spotting."""

from dataclasses import asdict
from pathlib import Path

from afr.decoding.spotter import SpotterCalibrations
from afr.io.settings import convert
from afr.io.stamps import read_stamped, write_stamped

PART = "spotter"
_FILE = "spotter.json"


def read_spotter(folder: Path) -> SpotterCalibrations:
    return convert(SpotterCalibrations, read_stamped(folder / _FILE), str(folder / _FILE))


def write_spotter(folder: Path, calibrations: SpotterCalibrations) -> None:
    write_stamped(folder / _FILE, asdict(calibrations))
