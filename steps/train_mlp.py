#!/usr/bin/env python3
"""Train one MLP a task, as the first paper does, and write its decisions and posteriors.

Size and schedule are tuned on dev; the chosen ones then train on train and dev together. `tuning/` holds the first
networks' posteriors and `final/` the second's, for every set that has features, as feature directories.

example: steps/train_mlp.py --config conf/mlp.yaml exp/stp/feats_9 exp/stp/labels exp/stp/mlp_9
"""

import json
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import islice
from pathlib import Path
from typing import TYPE_CHECKING

import numpy as np

from afr.io.archive import read_archive
from afr.io.settings import load_settings
from afr.io.text import read_text, write_lines
from afr.workflow.frames import read_frames, read_labelled_set, read_tasks, task_columns, write_decisions
from afr.workflow.jobs import PerJob
from afr.workflow.sets import find_sets
from afr.workflow.step import Step

if TYPE_CHECKING:
    from afr.classifiers.mlp import MlpClassifier


@dataclass(frozen=True)
class MlpSettings:
    hidden_units: tuple[int, ...] = (128, 256, 512)
    learning_rate: float = 0.006
    batch_size: int = 512
    max_epochs: int = 16
    seed: int = 0


def posteriors(model: "MlpClassifier", classes: int, script: Path) -> Iterator[tuple[str, np.ndarray]]:
    entries = read_archive(script)
    while batch := dict(islice(entries, 100)):
        frames = np.concatenate(list(batch.values()))
        found = np.zeros((len(frames), classes), np.float32)
        found[:, model.classes_] = model.predict_proba(frames)
        yield from zip(batch, np.split(found, np.cumsum([len(matrix) for matrix in batch.values()])[:-1]))


def train_mlp(step: Step) -> None:
    args, settings = step.args, load_settings(MlpSettings, step.args.config)
    tasks, feature_sets = read_tasks(args.labels), find_sets(args.feats, "feats.scp")
    train, dev = (read_labelled_set(args.labels, name) for name in ("train", "dev"))
    outputs = {"tuning": ["train", "dev"], "final": list(feature_sets)}
    load_frames = PerJob(lambda: read_frames([args.feats], [train, dev]))

    def train_task(task: str) -> None:
        from afr.classifiers.mlp import MlpClassifier

        frames, split = load_frames(), len(train.labels)
        labels = np.concatenate([train.labels, dev.labels])[:, list(tasks).index(task)]
        shared = {"learning_rate": settings.learning_rate, "batch_size": settings.batch_size}
        options = {**shared, "max_epochs": settings.max_epochs, "random_state": settings.seed, "device": args.device}
        candidates = [
            MlpClassifier(size, **options).fit(frames[:split], labels[:split], frames[split:], labels[split:])  # type: ignore[arg-type]
            for size in settings.hidden_units
        ]
        tuned = min(candidates, key=lambda model: model.held_out_error_)
        final = MlpClassifier(**tuned.get_params() | {"rates": tuned.rates_}).fit(frames, labels)
        for stage, model in (("tuning", tuned), ("final", final)):
            for name in outputs[stage]:
                entries = posteriors(model, len(tasks[task]), feature_sets[name] / "feats.scp")
                step.write_archive(step.scratch / stage / name / task, entries)
        np.savez(
            step.out / f"{task}.npz", *final.weights_, mean=final.mean_, scale=final.scale_, classes=final.classes_
        )
        choice = {"hidden units": tuned.hidden_units, "epochs": len(tuned.rates_)}
        write_lines(step.scratch / f"{task}.json", [json.dumps(choice)])

    step.parallel(list(tasks)[::-1], train_task)
    for stage, names in outputs.items():
        for name in names:
            readers = [read_archive(step.scratch / stage / name / f"{task}.ark") for task in tasks]
            joined = ((entries[0][0], np.hstack([matrix for _, matrix in entries])) for entries in zip(*readers))
            step.write_archive(Path(stage, name, "feats"), joined)
    for name, stage in (("dev", "tuning"), ("test", "final")):
        if (args.labels / name).exists():
            own = read_labelled_set(args.labels, name)
            found = read_frames([step.out / stage], [own], "feats.ark")
            step.write_archive(Path(name, "posteriors"), read_archive(step.out / stage / name / "feats.ark"))
            for task, columns in task_columns(tasks).items():
                write_decisions(step, "", own, task, found[:, columns].argmax(axis=1))
    choices = {task: json.loads(read_text(step.scratch / f"{task}.json")) for task in tasks}
    write_lines(step.out / "system.json", [json.dumps({"choices": choices})])


if __name__ == "__main__":
    step = Step(__doc__, parallel=True, device=True)
    step.add_config()
    step.add("feats", type=Path, help="features of train, dev and any other sets")
    step.add("labels", type=Path, help="output of make_labels.py")
    step.run(train_mlp)
