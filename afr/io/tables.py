"""Feature tables from YAML files."""

from pathlib import Path

from afr.io.settings import load_settings
from afr.phonology.table import FeatureTable


def read_feature_table(path: Path) -> FeatureTable:
    return load_settings(FeatureTable, [path])
