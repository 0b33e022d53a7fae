"""A frame network's corpus and its output. Its classes are the combinations of labels that occur in train."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from pathlib import Path

import numpy as np
import torch

from afr.acoustic.cards import FrameTask
from afr.acoustic.network import Network, tempered
from afr.acoustic.weights import FRAMES
from afr.errors import InputError
from afr.io.archive import index_script, read_archive
from afr.phonology.frames import UNLABELLED
from afr.phonology.table import SILENCE
from afr.training.acoustic_training import Targets, TrainingData
from afr.training.calibration import with_fitted_temperatures
from afr.training.corpus import Corpus, Spans
from afr.training.excerpts import Source
from afr.training.sequence import class_loss
from afr.workflow.frames import read_tasks, task_columns
from afr.workflow.network import FeatureFolder, add_utterances
from afr.workflow.training_step import MixedCorpus

_SILENT, _UNSEEN = 0, -1  # the classes of unlabelled frames, and of combinations that only dev has


def stream_labels(labels: Path, set_name: str) -> Iterator[tuple[str, np.ndarray]]:
    """Yield each utterance's (frames, tasks)."""
    for entries in zip(*(read_archive(labels / set_name / f"{task}.scp") for task in read_tasks(labels))):
        if len({(key, len(column)) for key, column in entries}) > 1:
            raise InputError(f"{labels / set_name}: the tasks' archives differ at '{entries[0][0]}'; make them again")
        yield entries[0][0], np.column_stack([column for _, column in entries])


class FrameTargets(Targets):
    first_speech_class = _SILENT + 1

    def __init__(self, corpora: Sequence[MixedCorpus]) -> None:
        tasks = read_tasks(corpora[0].labels)
        found = {(UNLABELLED,) * len(tasks)}
        for own in corpora:
            if list(read_tasks(own.labels).items()) != list(tasks.items()):
                raise InputError(f"{own.labels}: has other classes than {corpora[0].labels}; label both with one table")
            for _, labels in stream_labels(own.labels, "train"):
                found.update(_runs(labels)[0])
        self._class_of = {combination: number for number, combination in enumerate(sorted(found))}
        self.heads = {FRAMES: 2 * len(found)}
        self.tasks = {
            task: FrameTask([*values, SILENCE], tuple(len(values) if v == UNLABELLED else v for v in column))
            for (task, values), column in zip(tasks.items(), zip(*self._class_of))
        }

    def classes(self, labels: np.ndarray) -> np.ndarray:
        combinations, lengths = _runs(labels)
        return np.repeat([self._class_of.get(combination, _UNSEEN) for combination in combinations], lengths)

    def losses(self, logits: dict[str, torch.Tensor], labels: np.ndarray) -> dict[str, torch.Tensor]:
        return {FRAMES: class_loss(logits[FRAMES], labels)}

    def frame_classes(self, labels: np.ndarray) -> np.ndarray:
        return labels


def _runs(labels: np.ndarray) -> tuple[list[tuple[int, ...]], np.ndarray]:
    """Return the labels and the length of each run of equal frames."""
    firsts = np.flatnonzero(np.diff(labels, axis=0, prepend=labels[:1] - 1).any(axis=1))
    return [tuple(row) for row in labels[firsts].tolist()], np.diff(firsts, append=len(labels))


def read_frame_corpora(
    corpora: Sequence[MixedCorpus], features: FeatureFolder, targets: FrameTargets, folder: Path
) -> TrainingData:
    """Return every corpus's train, and the first one's dev."""
    corpus = Corpus(folder, [_SILENT], is_encoded=not features.spectral)

    def add(own: MixedCorpus, set_name: str) -> Source:
        classes = ((key, targets.classes(labels)) for key, labels in stream_labels(own.labels, set_name))
        spans = add_utterances(corpus, own.feats / set_name / "feats.scp", classes)
        return Source(Spans(list(spans.values())), weight=own.weight)

    return TrainingData(corpus, features.spectral, [add(own, "train") for own in corpora], [add(corpora[0], "dev")])


def speech_posteriors(network: Network, own: MixedCorpus, set_name: str) -> Iterator[tuple[str, np.ndarray]]:
    """Yield each labelled utterance's posteriors in all tasks, given that a frame is not silence."""
    entries = index_script(own.feats / set_name / "feats.scp")
    for key, labels in stream_labels(own.labels, set_name):
        if key in entries:
            by_task = network.classify(entries[key].read(), len(labels)).values()
            yield key, np.hstack([tempered(posteriors[:, :-1], 1) for posteriors in by_task])


def _labelled_dev(network: Network, own: MixedCorpus) -> Iterator[tuple[list[np.ndarray], np.ndarray]]:
    """Yield each task's posteriors and the labels, for each utterance's labelled frames."""
    columns, truths = task_columns(read_tasks(own.labels)), stream_labels(own.labels, "dev")
    for key, posteriors in speech_posteriors(network, own, "dev"):
        labels = next(labels for found, labels in truths if found == key)
        labelled = labels[:, 0] != UNLABELLED
        yield [posteriors[labelled, task] for task in columns.values()], labels[labelled]


def calibrated_on_dev(network: Network, own: MixedCorpus) -> Network:
    tasks = with_fitted_temperatures(network.card.tasks, _labelled_dev(network, own))
    return Network(replace(network.card, tasks=tasks), network.weights, network.table)
