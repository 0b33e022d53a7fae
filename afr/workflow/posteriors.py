"""Lets frame classifiers supply a decoder's scores, from archives of their posteriors."""

from functools import cached_property
from pathlib import Path

import numpy as np

from afr.acoustic.recording import LandmarkModel, Recording
from afr.errors import InputError
from afr.io.archive import read_archive
from afr.io.model import read_network
from afr.io.tables import read_feature_table
from afr.phonology.rules import Phonology
from afr.phonology.views import View, unit_values
from afr.workflow.frames import read_tasks, task_columns
from afr.workflow.sets import find_sets

_FLOOR = 2e-3  # A k-NN vote can be zero, and one frame must not rule a word out.


class ArchivedPosteriors:
    """The output of make_decoder_posteriors.py. Each feature is a view that scores a crossing as the unit entered."""

    def __init__(self, folder: Path) -> None:
        self._folder, table, tasks = folder, read_feature_table(folder / "table.yaml"), read_tasks(folder)
        self.phonology = Phonology(table, (), 0)
        self._columns = task_columns(tasks)
        log_priors = np.log(dict(read_archive(folder / "priors.ark"))["priors"])
        self.views = {
            # Silence is a task's last class.
            name: View(np.tile((values - 1) % len(tasks[name]), (len(values) + 1, 1)), log_priors[self._columns[name]])
            for name, values in unit_values(table).items()
        }

    @cached_property
    def _posteriors(self) -> dict[str, np.ndarray]:
        sets = find_sets(self._folder, "feats.scp").items()
        return {f"{name}/{key}": matrix for name, path in sets for key, matrix in read_archive(path / "feats.scp")}

    def encode(self, recording: Recording) -> np.ndarray:
        if (key := recording.key) not in self._posteriors:
            raise InputError(f"{self._folder}: no posteriors for {key}; make them for that set too")
        return np.log(self._posteriors[key] + _FLOOR)

    def view_log_posteriors(self, hidden: np.ndarray, view: str) -> np.ndarray:
        return np.pad(hidden[:, self._columns[view]].T, ((0, 0), (0, 1)))


def read_landmark_model(folder: Path, language: str = "en") -> LandmarkModel:
    return ArchivedPosteriors(folder) if (folder / "priors.ark").exists() else read_network(folder, language)
