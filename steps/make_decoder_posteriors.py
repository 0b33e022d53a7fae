#!/usr/bin/env python3
"""Turn the first paper's classifiers into a model for the word decoder: 20 ms posteriors, and priors.

The labels must have been made with --silence. With --neighbours, k-NN on the MLPs' posteriors does the classifying.

example: steps/make_decoder_posteriors.py --neighbours 200 exp/frames/labels exp/frames/mlp/final exp/frames/knn
"""

import json
import shutil
from pathlib import Path

import numpy as np

from afr.io.archive import read_archive
from afr.io.text import write_lines
from afr.workflow.frames import PHONE, read_frames, read_labelled_set, read_tasks
from afr.workflow.jobs import training_threads
from afr.workflow.sets import find_sets
from afr.workflow.step import Step


def convert(step: Step) -> None:
    from afr.classifiers.neighbours import NeighbourIndex
    from afr.classifiers.voting import vote

    args = step.args
    tasks = {task: values for task, values in read_tasks(args.labels).items() if task != PHONE}
    sizes, train = [len(values) for values in tasks.values()], read_labelled_set(args.labels, "train")
    k = min(args.neighbours, len(train.labels))
    index = NeighbourIndex(read_frames([args.posteriors], [train])[:, : sum(sizes)]) if k else None
    for name, folder in find_sets(args.posteriors, "feats.scp", args.sets.split()).items():
        frames = {key: matrix[:, : sum(sizes)] for key, matrix in read_archive(folder / "feats.scp")}
        steps = [
            np.add.reduceat(np.pad(m, ((0, len(m) % 2), (0, 0)), "edge"), np.arange(0, len(m), 2)) / 2
            for m in frames.values()
        ]
        joined = np.concatenate(steps)
        for chunk in np.array_split(joined, 1 + len(joined) // 30_000) if index else ():
            found = index.search(chunk, k, args.device)[1]  # type: ignore[union-attr]
            chunk[:] = np.hstack([vote(own[found], np.array([k]), size)[1] for own, size in zip(train.labels.T, sizes)])
        step.write_archive(
            Path(name.removeprefix("words_"), "feats"),
            zip(frames, np.split(joined, np.cumsum([len(own) for own in steps]))),
        )
    priors = np.concatenate(
        [(np.bincount(own, minlength=size) + 1) / len(own) for own, size in zip(train.labels.T, sizes)]
    )
    step.write_archive("priors", [("priors", priors.astype(np.float32))])
    write_lines(step.out / "tasks.json", [json.dumps(tasks)])
    shutil.copyfile(args.labels / "table.yaml", step.out / "table.yaml")


if __name__ == "__main__":
    step = Step(__doc__, parallel=True, device=True)
    step.add("--neighbours", type=int, default=0, help="k, or 0 to use the posteriors as they are")
    step.add("--sets", default="words_dev words_test words_rhyme", help="sets to convert; each loses its words_")
    step.add("labels", type=Path, help="output of make_labels.py --silence")
    step.add("posteriors", type=Path, help="train_mlp.py's final/")
    step.run(lambda step: step.parallel([step], convert, threads=training_threads()))
