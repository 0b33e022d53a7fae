"""The k-NN systems of a frame recipe: tuned on labelled sets, run on dev and test, and asked for their voters."""

import json
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import NamedTuple

import numpy as np

from afr.classifiers import knn_tuning as knn
from afr.errors import InputError
from afr.io.archive import read_archive
from afr.io.text import write_lines
from afr.workflow.frames import (
    LabelledSet,
    read_frame_centres,
    read_frames,
    read_labelled_set,
    read_tasks,
    write_decisions,
)
from afr.workflow.step import Step


@dataclass(frozen=True)
class KnnSearch:
    """One search in the space that `transform` makes of `feats`. While tuning, `tuning_feats` replace the first."""

    name: str
    transform: str
    feats: Sequence[Path]
    tuning_feats: Sequence[Path]
    settings: knn.KnnSettings
    device: str

    def __post_init__(self) -> None:
        if self.transform not in knn.TRANSFORMS:
            raise InputError(f"--transform is one of {', '.join(knn.TRANSFORMS)}")

    def system(self, rule: str) -> str:
        """Return the name of the system that votes by a rule."""
        return self.name if rule == "individual" else f"{rule}_{self.name}"


def _fold_groups(sets: list[LabelledSet], folds: int) -> np.ndarray:
    """Return each frame's conversation or speaker, or its utterance where there are too few of those."""
    by_group = len({group for own in sets for group in own.groups}) >= folds
    owners = [np.array(own.groups if by_group else own.keys) for own in sets]
    names = np.unique(np.concatenate(owners))
    return np.concatenate([np.searchsorted(names, owner)[own.utterance_of_frame] for owner, own in zip(owners, sets)])


def run_search(step: Step, search: KnnSearch, label_folder: Path) -> None:
    """Write each voting rule's system: its decisions on dev and test, and its tuned settings."""
    tasks, settings = read_tasks(label_folder), search.settings
    names, sizes = list(tasks), [len(classes) for classes in tasks.values()]
    train, dev, test = (read_labelled_set(label_folder, name) for name in ("train", "dev", "test"))
    labels, split = np.concatenate([train.labels, dev.labels]), len(train.labels)
    frames = read_frames([*search.tuning_feats, *search.feats[len(search.tuning_feats) :]], [train, dev])
    if search.transform.endswith("posteriors") and frames.shape[1] < sum(sizes):
        raise InputError(f"{search.feats[0]}: holds no posteriors for these tasks; give train_mlp.py's final/")
    if search.tuning_feats:
        splits = [(np.arange(split), np.arange(split, len(labels)))]
    else:
        splits = knn.fold_splits(_fold_groups([train, dev], settings.folds), settings)
    curves = knn.error_curves(search.transform, frames, labels, splits, sizes, settings, search.device)
    choices = knn.choose(curves)

    def classify(own: LabelledSet, reference: np.ndarray, queries: np.ndarray) -> None:
        known, rows = labels[: len(reference)], np.arange(len(reference))
        for space in knn.spaces(search.transform, reference, rows, known, sizes, settings):
            wanted = {key: k for key, (size, k) in choices.items() if key[1] in space.tasks and size == space.dimension}
            if wanted:
                ks = settings.ks[: max(wanted.values()) + 1]
                decisions = knn.decide(space, space.index(reference, rows), known, queries, ks, search.device)
                for (rule, task), k in wanted.items():
                    write_decisions(step, search.system(rule), own, names[task], decisions[rule, task][k])

    classify(dev, frames[:split], frames[split:])
    if search.tuning_feats:
        del frames
        frames = read_frames(search.feats, [train, dev])
    classify(test, frames, read_frames(search.feats, [test]))
    for rule in dict.fromkeys(rule for rule, _ in choices):
        own = {task: choice for (other, task), choice in choices.items() if other == rule}
        description = {
            "choices": {
                names[task]: {"k": settings.ks[k]} | ({"most dimensions": size} if size else {})
                for task, (size, k) in own.items()
            },
            "ks": settings.ks,
            "curves": {names[task]: curves[rule, task][size].tolist() for task, (size, _) in own.items()},
        }
        write_lines(step.out / search.system(rule) / "system.json", [json.dumps(description)])


class Voter(NamedTuple):
    utterance: str
    time: float
    distance: float
    values: list[str]


def find_voters(
    label_folder: Path,
    feats: Path,
    utterance: str,
    time: float,
    *,
    k: int,
    transform: str,
    dimension: int,
    task: str | None,
) -> list[Voter]:
    """Return the k known frames that are nearest to a frame of dev or test, in the space that serves `task`."""
    tasks = read_tasks(label_folder)
    train, dev, test = (read_labelled_set(label_folder, name) for name in ("train", "dev", "test"))
    if utterance not in dev.keys + test.keys:
        raise InputError(f"{label_folder}: '{utterance}' is in neither dev nor test; see their utt2spk")
    home, known = (dev, [train]) if utterance in dev.keys else (test, [train, dev])
    matrix = next(matrix for key, matrix in read_archive(feats / home.name / "feats.scp") if key == utterance)
    centres = read_frame_centres(label_folder, max(own.lengths.max() for own in (train, dev, test)))
    if not 0 <= time <= centres[len(matrix) - 1] + 0.02:
        raise InputError(f"{utterance} lasts {centres[len(matrix) - 1]:.2f} s; give a time inside it")
    query = matrix[None, np.abs(centres[: len(matrix)] - time).argmin()]
    frames, labels = read_frames([feats], known), np.concatenate([own.labels for own in known])
    settings = knn.KnnSettings(pca_dimensions=(dimension,), lda_dimensions=(dimension,))
    rows = np.arange(len(frames))
    spaces = knn.spaces(transform, frames, rows, labels, [len(values) for values in tasks.values()], settings)
    space = next((space for space in spaces if not task or list(tasks).index(task) in space.tasks), None)
    if not space:
        raise InputError(f"{transform} does not serve the task {task}")
    distances, found = space.index(frames, rows).search(space.project(query), min(k, len(frames)))
    origins = [
        (key, centres[frame])
        for own in known
        for key, mask in own.by_utterance(own.labelled)
        for frame in np.flatnonzero(mask)
    ]
    voters = []
    for distance, row in zip(distances[0], found[0]):
        key, centre = origins[row]
        voters.append(Voter(key, centre, distance, [own[label] for own, label in zip(tasks.values(), labels[row])]))
    return voters
