"""The targets of a word recognizer's network: landmark classes in each view, and each unit's three states."""

from collections.abc import Collection, Sequence

import numpy as np
import torch

from afr.acoustic.cards import FrameTask
from afr.acoustic.weights import FRAMES
from afr.phonology.table import SILENCE, FeatureTable
from afr.phonology.views import PHONE, SEQUENCE, View, feature_classes, landmark_labels, phone_classes, unit_values
from afr.search.graph import STATES, thirds
from afr.training.acoustic_training import Targets
from afr.training.corpus import Corpus
from afr.training.excerpts import ExcerptSampler
from afr.training.path_loss import path_loss
from afr.training.sequence import class_loss

IGNORED = -1
_COUNTED_FRAMES = 4_000_000
_ENOUGH_CROSSINGS = 60
# A frame's labels: its unit or IGNORED, its state, and a number that tells its segment from any nearby in a row.
UNIT, STATE, SEGMENT = range(3)
PADDING_LABELS = (0, 1, -1)  # silence, which has only its middle state


def frame_labels(units: np.ndarray, lengths: np.ndarray, first_segment: int) -> np.ndarray:
    """Return (frames, 3) labels, given each segment's unit and frames."""
    segments = np.repeat(np.arange(len(lengths)), lengths)
    units = units[segments]
    states = np.where(units == IGNORED, IGNORED, STATES * units + np.where(units > 0, thirds(lengths), 1))
    return np.stack([units, states, first_segment + segments], axis=1)


class LandmarkTargets(Targets):
    """Ties and priors are counted on excerpts, so that they describe what the network is shown."""

    first_speech_class = STATES

    def __init__(self, corpus: Corpus, table: FeatureTable, sampler: ExcerptSampler, left_out: Collection[str]) -> None:
        count = len(table.rows) + 1
        crossings, state_counts = np.zeros((count + 1, count)), np.ones(STATES * count)
        random = np.random.default_rng(0)
        for _ in range(1 + min(_COUNTED_FRAMES, 8 * sampler.frames) // 8192):
            labels = corpus.labels_at(sampler.draw(8192, random).positions)
            left, right, known = step_places(labels)
            np.add.at(crossings, (left[known], right[known]), 1)
            state_counts += np.bincount(labels[..., STATE].ravel() + 1, minlength=len(state_counts) + 1)[1:]
        values = unit_values(table)
        tables = {PHONE: phone_classes(crossings, next(iter(values.values())), _ENOUGH_CROSSINGS)}
        tables |= {name: feature_classes(own) for name, own in values.items()}
        views = {name: View.from_counts(classes, crossings) for name, classes in tables.items()}
        views[SEQUENCE] = View.from_bigram(tables[PHONE], crossings)
        self.views = {name: view for name, view in views.items() if name not in left_out}
        self.frame_log_priors = np.log(state_counts / state_counts.sum()).astype(np.float32)
        sizes = {name: len(view.log_priors) for name, view in self.views.items()}
        self.heads = {**sizes, FRAMES: 2 * STATES * count}

    def arrays(self) -> dict[str, np.ndarray]:
        """Return what a model keeps beside its heads."""
        arrays = {f"{FRAMES}.log_priors": self.frame_log_priors}
        for name, view in self.views.items():
            narrowest = np.int16 if len(view.log_priors) <= np.iinfo(np.int16).max else np.int32
            arrays |= {f"{name}.classes": view.classes.astype(narrowest), f"{name}.log_priors": view.log_priors}
        return arrays

    def frame_classes(self, labels: np.ndarray) -> np.ndarray:
        return labels[..., STATE]

    def losses(self, logits: dict[str, torch.Tensor], labels: np.ndarray) -> dict[str, torch.Tensor]:
        left, right, known = step_places(labels)
        losses = {FRAMES: class_loss(logits[FRAMES], labels[..., STATE])}
        for name, view in self.views.items():
            if name == SEQUENCE:
                crossed = crossed_steps(left, right)
                losses[name] = path_loss(logits[name], view.classes, np.where(known, right, IGNORED), crossed)
            else:
                losses[name] = class_loss(logits[name], np.where(known, view.classes[left, right], IGNORED))
        return losses


def step_places(labels: np.ndarray) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Return each step's place in a view's table, and whether it is known."""
    left, right = landmark_labels(labels[..., UNIT], labels[..., SEGMENT])
    known = (right != IGNORED) & (np.roll(right, 1, axis=1) != IGNORED)
    return left, right, known


def crossed_steps(left: np.ndarray, right: np.ndarray) -> np.ndarray:
    """Return the steps at which a path enters another segment, given their places."""
    return (left >= 0) | (np.diff(right, prepend=right[:, :1]) != 0)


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
