"""The work of train_mlp.py: a job tunes and trains each task's MLP, and the step joins what they leave in scratch."""

import json
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from itertools import islice
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np

from afr.io.archive import read_archive
from afr.io.text import read_text, write_lines
from afr.learning.curves import DevScore, Epoch, check_above_chance, check_finite, write_curves
from afr.workflow.frames import PHONE, read_frames, read_labelled_set, read_tasks, task_columns, write_decisions
from afr.workflow.jobs import PerJob
from afr.workflow.sets import find_sets
from afr.workflow.step import Step, log

if TYPE_CHECKING:
    from afr.classifiers.mlp import MlpClassifier


@dataclass(frozen=True)
class MlpSettings:
    hidden_units: tuple[int, ...] = (128, 256, 512)
    learning_rate: float = 0.006
    batch_size: int = 512
    max_epochs: int = 16
    seed: int = 0


@PerJob
def _read_train_and_dev(feats: Path, labels: Path) -> tuple[np.ndarray, np.ndarray, int]:
    """Return the labelled frames, their (frames, tasks) labels, and where dev starts."""
    train, dev = (read_labelled_set(labels, name) for name in ("train", "dev"))
    return read_frames([feats], [train, dev]), np.concatenate([train.labels, dev.labels]), len(train.labels)


def _outputs(feats: Path) -> dict[str, list[str]]:
    return {"tuning": ["train", "dev"], "final": list(find_sets(feats, "feats.scp"))}


def _posteriors(model: "MlpClassifier", classes: int, script: Path) -> Iterator[tuple[str, np.ndarray]]:
    entries = read_archive(script)
    while batch := dict(islice(entries, 100)):
        frames = np.concatenate(list(batch.values()))
        found = np.zeros((len(frames), classes), np.float32)
        found[:, model.classes_] = model.predict_proba(frames)
        yield from zip(batch, np.split(found, np.cumsum([len(matrix) for matrix in batch.values()])[:-1]))


def train_task(step: Step, settings: MlpSettings, task: str) -> None:
    from afr.classifiers.mlp import MlpClassifier

    args, tasks = step.args, read_tasks(step.args.labels)
    frames, all_labels, split = _read_train_and_dev(args.feats, args.labels)
    labels, candidates = all_labels[:, list(tasks).index(task)], {}
    for size in settings.hidden_units:
        name = f"{task} {size}"
        model = candidates[name] = MlpClassifier(
            size,
            learning_rate=settings.learning_rate,
            batch_size=settings.batch_size,
            max_epochs=settings.max_epochs,
            random_state=settings.seed,
            device=args.device,
        ).fit(frames[:split], labels[:split], frames[split:], labels[split:])
        for number, epoch in enumerate(model.curve_, 1):
            log.debug("%s, epoch %d: loss %.4f; %s", name, number, epoch.train_loss, epoch.dev)
            check_finite(name, epoch.train_loss)
        if task == PHONE and model.curve_:  # A sound network may not beat the commonest value of a lopsided feature.
            check_above_chance(name, model.curve_)
    tuned = min(candidates.values(), key=lambda model: model.held_out_error_)
    final = MlpClassifier(**tuned.get_params() | {"rates": tuned.rates_}).fit(frames, labels)
    for (stage, names), model in zip(_outputs(args.feats).items(), (tuned, final)):
        for name in names:
            entries = _posteriors(model, len(tasks[task]), args.feats / name / "feats.scp")
            step.write_archive(step.scratch / stage / name / task, entries)
    np.savez(step.out / f"{task}.npz", *final.weights_, mean=final.mean_, scale=final.scale_, classes=final.classes_)
    summary = {
        "choice": {"hidden units": tuned.hidden_units, "epochs": len(tuned.rates_)},
        "curves": {name: model.curve_ for name, model in candidates.items()},
    }
    write_lines(step.scratch / f"{task}.json", [json.dumps(summary)])


def join_posteriors(step: Step, tasks: dict[str, list[str]]) -> None:
    """Write the tasks' posteriors side by side, and the decisions on dev and test."""
    for stage, names in _outputs(step.args.feats).items():
        for name in names:
            readers = [read_archive(step.scratch / stage / name / f"{task}.ark") for task in tasks]
            joined = ((entries[0][0], np.hstack([matrix for _, matrix in entries])) for entries in zip(*readers))
            step.write_archive(Path(stage, name, "feats"), joined)
    for name, stage in (("dev", "tuning"), ("test", "final")):
        if (step.args.labels / name).exists():
            own = read_labelled_set(step.args.labels, name)
            found = read_frames([step.out / stage], [own], "feats.ark")
            step.write_archive(Path(name, "posteriors"), read_archive(step.out / stage / name / "feats.ark"))
            for task, columns in task_columns(tasks).items():
                write_decisions(step, "", own, task, found[:, columns].argmax(axis=1))


def _summary(step: Step, task: str) -> dict[str, Any]:
    return json.loads(read_text(step.scratch / f"{task}.json"))


def collect_choices(step: Step, tasks: Iterable[str]) -> dict[str, dict[str, int]]:
    return {task: _summary(step, task)["choice"] for task in tasks}


def collect_curves(step: Step, tasks: Iterable[str]) -> None:
    curves = {name: curve for task in tasks for name, curve in _summary(step, task)["curves"].items()}
    write_curves(step.out, {name: [Epoch(loss, DevScore(*dev)) for loss, dev in own] for name, own in curves.items()})
