#!/usr/bin/env python3
"""Turn the first paper's classifiers into a model for the word decoder: 20 ms posteriors, and priors.

The labels must have been made with --silence. With --neighbours, k-NN on the MLPs' posteriors does the classifying.

example: steps/make_decoder_posteriors.py --neighbours 200 exp/frames/labels exp/frames/mlp/final exp/frames/knn
"""

import json
import shutil
from pathlib import Path

from afr.io.text import write_lines
from afr.workflow.frames import PHONE, read_labelled_set, read_tasks
from afr.workflow.one_job import as_one_job
from afr.workflow.sets import find_sets
from afr.workflow.step import Step


def convert(step: Step) -> None:
    from afr.workflow.decoder_posteriors import class_priors, write_step_posteriors

    args = step.args
    tasks = {task: values for task, values in read_tasks(args.labels).items() if task != PHONE}
    sizes, train = [len(values) for values in tasks.values()], read_labelled_set(args.labels, "train")
    found = find_sets(args.posteriors, "feats.scp", args.sets.split())
    sets = {name.removeprefix("words_"): folder for name, folder in found.items()}
    write_step_posteriors(step, args.posteriors, sets, train, sizes, args.neighbours, args.device)
    step.write_archive("priors", [("priors", class_priors(train, sizes))])
    write_lines(step.out / "tasks.json", [json.dumps(tasks)])
    shutil.copyfile(args.labels / "table.yaml", step.out / "table.yaml")


if __name__ == "__main__":
    step = Step(__doc__, parallel=True, device=True)
    step.add("--neighbours", type=int, default=0, help="k, or 0 to use the posteriors as they are")
    step.add("--sets", default="words_dev words_test words_rhyme", help="sets to convert; each loses its words_")
    step.add("labels", type=Path, help="output of make_labels.py --silence")
    step.add("posteriors", type=Path, help="train_mlp.py's final/")
    step.run(as_one_job(convert))
