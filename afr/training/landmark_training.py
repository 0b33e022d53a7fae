"""The targets of a word recognizer's network: landmark classes in each view, and each unit's three states."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass

import numpy as np
import torch

from afr.acoustic.cards import FrameTask
from afr.acoustic.weights import FRAMES
from afr.phonology.table import SILENCE, FeatureTable
from afr.phonology.views import PHONE, SEQUENCE, View, feature_classes, landmark_labels, phone_classes, unit_values
from afr.search.graph import STATES
from afr.training.excerpts import ExcerptSampler
from afr.training.path_loss import path_loss
from afr.training.sequence import class_loss, corpus_indices

IGNORED = -1
_COUNTED_FRAMES = 4_000_000
_ENOUGH_CROSSINGS = 60


@dataclass(frozen=True)
class AlignedFrames:
    """For each frame of a corpus: its unit or IGNORED, and which third of which segment it lies in."""

    units: np.ndarray
    segments: np.ndarray
    thirds: np.ndarray


class LandmarkTargets:
    """Ties and priors are counted on excerpts, so that they describe what the network is shown."""

    def __init__(
        self, aligned: AlignedFrames, table: FeatureTable, sampler: ExcerptSampler, left_out: Collection[str]
    ) -> None:
        # Index -1, for padding, is silence.
        self._units, self._segments = np.append(aligned.units, 0), np.append(aligned.segments, -1)
        states = STATES * self._units + np.where(self._units > 0, np.append(aligned.thirds, 0), 1)
        self._states = np.where(self._units == IGNORED, IGNORED, states)
        count = len(table.rows) + 1
        crossings, state_counts = np.zeros((count + 1, count)), np.ones(STATES * count)
        random = np.random.default_rng(0)
        for _ in range(1 + min(_COUNTED_FRAMES, 8 * len(states)) // 8192):
            indices = corpus_indices(sampler.draw(8192, random).positions)
            left, right, known = self._places(indices)
            np.add.at(crossings, (left[known], right[known]), 1)
            state_counts += np.bincount(self._states[indices].ravel() + 1, minlength=len(state_counts) + 1)[1:]
        values = unit_values(table)
        tables = {PHONE: phone_classes(crossings, next(iter(values.values())), _ENOUGH_CROSSINGS)}
        tables |= {name: feature_classes(own) for name, own in values.items()}
        views = {name: View.from_counts(classes, crossings) for name, classes in tables.items()}
        views[SEQUENCE] = View.from_bigram(tables[PHONE], crossings)
        self.views = {name: view for name, view in views.items() if name not in left_out}
        self.frame_log_priors = np.log(state_counts / state_counts.sum()).astype(np.float32)
        self.heads = {name: len(view.log_priors) for name, view in self.views.items()} | {FRAMES: 2 * STATES * count}

    def _places(self, indices: np.ndarray) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        units = self._units[indices]
        left, right = landmark_labels(units, self._segments[indices])
        known = (right != IGNORED) & (np.roll(right, 1, axis=1) != IGNORED)
        return left, right, known

    def __call__(self, logits: dict[str, torch.Tensor], indices: np.ndarray) -> dict[str, torch.Tensor]:
        left, right, known = self._places(indices)
        losses = {FRAMES: class_loss(logits[FRAMES], self._states[indices])}
        for name, view in self.views.items():
            if name == SEQUENCE:
                crossed = (left >= 0) | (np.diff(right, prepend=right[:, :1]) != 0)
                losses[name] = path_loss(logits[name], view.classes, np.where(known, right, IGNORED), crossed)
            else:
                losses[name] = class_loss(logits[name], np.where(known, view.classes[left, right], IGNORED))
        return losses


def unit_tasks(tables: Sequence[FeatureTable], units: Sequence[str]) -> dict[str, FrameTask]:
    """Return the tables' features, and the phones, as sums of the frame head's classes.

    A table that splits a unit, as the articulatory one does diphthongs, gives its last third to the second part.
    """
    states = [(unit, third) for unit in units for third in range(STATES)]
    tasks = {}
    for table in tables:
        rows = [
            table.rows.get(unit if unit in table.rows or unit == SILENCE else table.split[unit][third // 2])
            for unit, third in states
        ]
        for column, (name, values) in enumerate(table.features.items()):
            tasks[name] = FrameTask([*values, SILENCE], tuple(row[column] if row else len(values) for row in rows))
    phones = [*units[1:], SILENCE]
    return tasks | {PHONE: FrameTask(phones, tuple(phones.index(unit) for unit, _ in states))}
