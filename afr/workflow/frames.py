"""Frame labels, features and decisions as the frame-classification steps exchange them.

A label directory has tasks.json and, for each set, utt2spk, utt2group and one archive of int vectors a task.
A system's directory has the same archives, holding its decisions. Unlabelled frames are -1 in both.
"""

import json
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

import numpy as np

from afr.errors import InputError
from afr.io.archive import read_archive
from afr.io.datadir import read_map
from afr.io.text import read_text
from afr.phonology.frames import UNLABELLED
from afr.workflow.sets import read_spectral_settings
from afr.workflow.step import Step

PHONE = "phone"


def read_tasks(labels: Path) -> dict[str, list[str]]:
    """Return each task's classes: the features, then the phones."""
    return json.loads(read_text(labels / "tasks.json"))


def read_frame_centres(labels: Path, frames: int) -> np.ndarray:
    return read_spectral_settings(labels).frame_centres(frames)


def task_columns(tasks: dict[str, list[str]]) -> dict[str, slice]:
    """Return where each task lies in a matrix of all the posteriors."""
    ends = np.cumsum([len(classes) for classes in tasks.values()])
    return {task: slice(end - len(tasks[task]), end) for task, end in zip(tasks, ends)}


@dataclass(frozen=True)
class LabelledSet:
    """`all_labels` is (frames, tasks) over all utterances in turn; most members concern the labelled frames alone."""

    name: str
    keys: list[str]
    lengths: np.ndarray
    all_labels: np.ndarray
    speakers: list[str]
    groups: list[str]

    @cached_property
    def labelled(self) -> np.ndarray:
        return self.all_labels[:, 0] != UNLABELLED

    @cached_property
    def labels(self) -> np.ndarray:
        return self.all_labels[self.labelled]

    @cached_property
    def utterance_of_frame(self) -> np.ndarray:
        return np.repeat(np.arange(len(self.keys)), self.lengths)[self.labelled]

    def by_utterance(self, values: np.ndarray) -> Iterator[tuple[str, np.ndarray]]:
        """Yield archive entries for values that cover all frames."""
        return zip(self.keys, np.split(values, np.cumsum(self.lengths)[:-1]))


def read_labelled_set(labels: Path, name: str) -> LabelledSet:
    columns = [dict(read_archive(labels / name / f"{task}.ark")) for task in read_tasks(labels)]
    keys = list(columns[0])
    speakers, groups = read_map(labels / name / "utt2spk"), read_map(labels / name / "utt2group")
    matrix = np.stack([np.concatenate([column[key] for key in keys]) for column in columns], axis=1)
    lengths = np.array([len(columns[0][key]) for key in keys])
    return LabelledSet(name, keys, lengths, matrix, [speakers[key] for key in keys], [groups[key] for key in keys])


def read_frames(folders: Sequence[Path], sets: Sequence[LabelledSet], archive: str = "feats.scp") -> np.ndarray:
    """Return the labelled frames of the sets in turn, with the folders' values side by side."""
    widths = [next(read_archive(folder / sets[0].name / archive))[1].shape[1] for folder in folders]
    frames = np.empty((sum(len(own.labels) for own in sets), sum(widths)), np.float32)
    for folder, end, width in zip(folders, np.cumsum(widths), widths):
        row = 0
        for own in sets:
            places = {}
            for key, mask in own.by_utterance(own.labelled):
                places[key], row = (row, mask), row + mask.sum()
            script = folder / own.name / archive
            for key, matrix in read_archive(script):
                if key in places:
                    first, mask = places.pop(key)
                    if matrix.shape != (len(mask), width) or not np.isfinite(matrix).all():
                        raise InputError(f"{script}: '{key}' is not {len(mask)} x {width} finite values; remake it")
                    frames[first : first + mask.sum(), end - width : end] = matrix[mask]
            if places:
                raise InputError(f"{script}: no entry for '{next(iter(places))}'; make the features again")
    return frames


def write_decisions(step: Step, system: str, own: LabelledSet, task: str, decisions: np.ndarray) -> None:
    """Write a system's decisions on the labelled frames of a set."""
    full = np.full(len(own.labelled), UNLABELLED, np.int32)
    full[own.labelled] = decisions
    step.write_archive(Path(system, own.name, task), own.by_utterance(full))


def write_posteriors(
    step: Step, own: LabelledSet, tasks: dict[str, list[str]], entries: Iterable[tuple[str, np.ndarray]]
) -> None:
    """Write a network's posteriors as a feature directory and, for dev and test, as a system with its decisions."""
    step.write_archive(Path("posteriors", own.name, "feats"), entries)
    if own.name != "train":
        step.write_archive(Path(own.name, "posteriors"), read_archive(step.out / "posteriors" / own.name / "feats.ark"))
        frames = read_frames([step.out / "posteriors"], [own], "feats.ark")
        for task, columns in task_columns(tasks).items():
            write_decisions(step, "", own, task, frames[:, columns].argmax(axis=1))


def read_decisions(system: Path, own: LabelledSet, task: str) -> np.ndarray | None:
    """Return what `write_decisions` wrote, or None if the system has nothing for this set and task."""
    path = system / own.name / f"{task}.ark"
    if not path.exists():
        return None
    found = dict(read_archive(path))
    if [len(found.get(key, ())) for key in own.keys] != list(own.lengths):
        raise InputError(f"{path}: does not fit the labels; run the system again")
    return np.concatenate([found[key] for key in own.keys])[own.labelled]
