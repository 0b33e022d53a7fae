"""The report's section on how each network learned."""

import math
from collections import defaultdict
from collections.abc import Sequence
from pathlib import Path

from afr.errors import InputError
from afr.io.text import read_table
from afr.scoring import plots
from afr.scoring.report import Report
from local.reports.results import name_folders

_MEASURES = {"dev_loss": "Dev loss", "dev_accuracy": "Dev accuracy (%)"}


def read_curves(path: Path) -> dict[str, plots.Curves]:
    """Return each measure's (epochs, values) for each network of one training step."""
    points: dict[str, dict[str, dict[int, float]]] = defaultdict(lambda: defaultdict(dict))
    for number, row in read_table(path, ("name", "epoch", *_MEASURES)):
        for column, label in _MEASURES.items():
            try:
                epoch, value = int(row["epoch"]), float(row[column])
            except ValueError:
                raise InputError(f"{path}:{number}: expected numbers as epoch and {column}; train again") from None
            if math.isfinite(value):
                points[label][row["name"]][epoch] = value
    return {
        label: {name: (list(by_epoch), list(by_epoch.values())) for name, by_epoch in networks.items()}
        for label, networks in points.items()
    }


def add_training_curves(report: Report, files: Sequence[Path]) -> None:
    """Add a figure for each file that a training step wrote."""
    by_folder = {path.parent: path for path in files}
    trainers = {name: read_curves(by_folder[folder]) for name, folder in name_folders(by_folder).items()}
    trainers = {name: measures for name, measures in trainers.items() if measures}
    if trainers:
        report.section("Training", detail=True)
        report.text("Loss and accuracy on dev after each epoch, for the networks behind the systems above.")
    for name, measures in trainers.items():
        report.figure(plots.learning_curves(name, measures), f"Dev loss and accuracy of {name} by epoch")
