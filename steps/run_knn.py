#!/usr/bin/env python3
"""Tune and run k-NN in one space. One search serves every task, every k and three voting rules.

The output holds the systems NAME, weighted_NAME and, where the features share a search, joint_NAME. k and the
dimension are chosen by cross-validation over train and dev, or on dev with --tuning-feats. Test frames are
classified against train and dev together.

example: steps/run_knn.py --transform pca --name knn_9_pca exp/stp/labels exp/stp/feats_9 exp/stp/knn/9_pca
"""

import json
from pathlib import Path

import numpy as np

from afr.errors import InputError
from afr.io.settings import load_settings
from afr.io.text import write_lines
from afr.workflow.frames import LabelledSet, read_frames, read_labelled_set, read_tasks, write_decisions
from afr.workflow.jobs import training_threads
from afr.workflow.step import Step


def fold_groups(sets: list[LabelledSet], folds: int) -> np.ndarray:
    """Return each frame's conversation or speaker, or its utterance where there are too few of those."""
    by_group = len({group for own in sets for group in own.groups}) >= folds
    numbers = np.unique([name for own in sets for name in (own.groups if by_group else own.keys)], return_inverse=True)[
        1
    ]
    firsts = np.cumsum([0, *(len(own.keys) for own in sets)])
    return np.concatenate([numbers[first + own.utterance_of_frame] for first, own in zip(firsts, sets)])


def run_knn(step: Step) -> None:
    from afr.classifiers import knn_tuning as knn

    args, settings = step.args, load_settings(knn.KnnSettings, step.args.config)
    if args.transform not in knn.TRANSFORMS:
        raise InputError(f"--transform is one of {', '.join(knn.TRANSFORMS)}")
    tasks = read_tasks(args.labels)
    names, sizes = list(tasks), [len(classes) for classes in tasks.values()]
    train, dev, test = (read_labelled_set(args.labels, name) for name in ("train", "dev", "test"))
    labels, split = np.concatenate([train.labels, dev.labels]), len(train.labels)
    frames = read_frames([*args.tuning_feats, *args.feats[len(args.tuning_feats) :]], [train, dev])
    if args.transform.endswith("posteriors") and frames.shape[1] < sum(sizes):
        raise InputError(f"{args.feats[0]}: holds no posteriors for these tasks; give train_mlp.py's final/")
    if args.tuning_feats:
        splits = [(np.arange(split), np.arange(split, len(labels)))]
    else:
        splits = knn.fold_splits(fold_groups([train, dev], settings.folds), settings)
    curves = knn.error_curves(args.transform, frames, labels, splits, sizes, settings, args.device)
    choices = knn.choose(curves)
    systems = {rule: args.name if rule == "individual" else f"{rule}_{args.name}" for rule, _ in choices}

    def classify(own: LabelledSet, reference: np.ndarray, queries: np.ndarray) -> None:
        known, rows = labels[: len(reference)], np.arange(len(reference))
        for space in knn.spaces(args.transform, reference, rows, known, sizes, settings):
            wanted = {key: k for key, (size, k) in choices.items() if key[1] in space.tasks and size == space.dimension}
            if wanted:
                ks = settings.ks[: max(wanted.values()) + 1]
                decisions = knn.decide(space, space.index(reference, rows), known, queries, ks, args.device)
                for (rule, task), k in wanted.items():
                    write_decisions(step, systems[rule], own, names[task], decisions[rule, task][k])

    classify(dev, frames[:split], frames[split:])
    if args.tuning_feats:
        del frames
        frames = read_frames(args.feats, [train, dev])
    classify(test, frames, read_frames(args.feats, [test]))
    for rule, system in systems.items():
        own = {task: choice for (other, task), choice in choices.items() if other == rule}
        description = {
            "choices": {
                names[task]: {"k": settings.ks[k]} | ({"most dimensions": size} if size else {})
                for task, (size, k) in own.items()
            },
            "ks": settings.ks,
            "curves": {names[task]: curves[rule, task][size].tolist() for task, (size, _) in own.items()},
        }
        write_lines(step.out / system / "system.json", [json.dumps(description)])


if __name__ == "__main__":
    step = Step(__doc__, parallel=True, device=True)
    step.add_config()
    step.add("--name", default="knn", help="the system's name")
    step.add(
        "--transform", default="raw", help="raw, pca, lda, joint-lda, posteriors, log-posteriors or own-posteriors"
    )
    step.add("--tuning-feats", type=Path, action="append", default=[], help="stands for the first feats while tuning")
    step.add("labels", type=Path, help="output of make_labels.py")
    step.add("feats", type=Path, nargs="+", help="feature directories, joined side by side; posteriors first")
    step.run(lambda step: step.parallel([step], run_knn, threads=training_threads()))
