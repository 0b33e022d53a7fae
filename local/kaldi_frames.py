#!/usr/bin/env python3
"""Train one frame classifier a task with Kaldi's `nnet` programs, on our own archives and labels.

example: local/kaldi_frames.py --config conf/kaldi.yaml exp/stp/feats_9 exp/stp/labels exp/stp/kaldi_nnet
"""

from functools import partial
from pathlib import Path

import numpy as np

from afr.io.archive import read_archive, write_archive
from afr.io.settings import load_settings
from afr.io.text import write_lines
from afr.workflow.corpus import shuffled
from afr.workflow.frames import LabelledSet, read_frames, read_labelled_set, read_tasks, write_decisions
from afr.workflow.step import Step
from local.kaldi import nnet
from local.kaldi.programs import Kaldi, search_path


def train_task(step: Step, size: nnet.NnetSize, sets: dict[str, LabelledSet], task: str) -> None:
    args, tasks = step.args, read_tasks(step.args.labels)
    column = list(tasks).index(task)
    kaldi = Kaldi(step.scratch / task, 1, feats=args.feats)
    for name in ("train", "dev"):
        own = sets[name]
        # Only labelled frames are copied, in a shuffled order of utterances.
        matrices, masks = dict(read_archive(args.feats / name / "feats.scp")), dict(own.by_utterance(own.labelled))
        labels = dict(own.by_utterance(own.all_labels[:, column]))
        keys = [key for key in shuffled(set(own.keys)) if masks[key].any()]
        write_archive(kaldi.folder / f"{name}.ark", ((key, matrices[key][masks[key]]) for key in keys))
        write_lines(kaldi.folder / f"{name}.txt", (" ".join([k, *map(str, labels[k][masks[k]])]) for k in keys))
        kaldi.run(f"ali-to-post ark:{name}.txt ark:{name}.post")
    kaldi.run("compute-cmvn-stats ark:train.ark - | cmvn-to-nnet - input.nnet")
    nnet.initialize(kaldi, matrices[keys[0]].shape[1], len(tasks[task]), size)
    options = "--feature-transform=input.nnet"
    training, held_out = ([f"ark:{name}.ark", f"ark:{name}.post"] for name in ("train", "dev"))
    nnet.train(kaldi, size, training, held_out, f"{options} --randomizer-size=250000")
    for name in ("dev", "test"):
        kaldi.run(f"mkdir -p {name}; nnet-forward {options} final.nnet scp:feats/{name}/feats.scp ark:{name}/out.ark")
        posteriors = read_frames([kaldi.folder], [sets[name]], "out.ark")
        write_decisions(step, "", sets[name], task, np.argmax(posteriors, axis=1))
    kaldi.run("rm train.ark")


def run_classifiers(step: Step) -> None:
    size = load_settings(nnet.NnetSize, step.args.config)
    search_path()
    sets = {name: read_labelled_set(step.args.labels, name) for name in ("train", "dev", "test")}
    step.parallel(list(read_tasks(step.args.labels)), partial(train_task, step, size, sets))


if __name__ == "__main__":
    step = Step(__doc__, parallel=True)
    step.add_config()
    step.add("feats", type=Path, help="features of train, dev and test")
    step.add("labels", type=Path, help="output of make_labels.py")
    step.run(run_classifiers)
