#!/usr/bin/env python3
"""Gather the sets on which the first paper's classifiers are tried as a word recognizer's acoustic model.

`train` and `dev` are parts of the aligned training speech. The corpus's word sets follow as words_dev and so on.

example: local/frame_sets.py --utterances 400 exp/open/alignment/train data/open exp/open/frames/sets
"""

from pathlib import Path

from afr.io.datadir import read_data_dir, write_data_dir
from afr.workflow.corpus import hold_out, shuffled
from afr.workflow.sets import find_sets
from afr.workflow.step import Step


def gather(step: Step) -> None:
    aligned = read_data_dir(step.args.aligned)
    chosen = set(shuffled({utterance.key for utterance in aligned})[: step.args.utterances])
    sets = hold_out([utterance for utterance in aligned if utterance.key in chosen], ["dev"], step.args.aligned)
    for name, folder in find_sets(step.args.corpus, only=("dev", "test", "rhyme")).items():
        sets[f"words_{name}"] = read_data_dir(folder)
    for name, utterances in sets.items():
        write_data_dir(step.out / name, utterances)


if __name__ == "__main__":
    step = Step(__doc__)
    step.add("--utterances", type=int, default=400, help="how many training utterances to use")
    step.add("aligned", type=Path, help="a data directory with phones.ctm")
    step.add("corpus", type=Path, help="output of prepare_words.py")
    step.run(gather)
