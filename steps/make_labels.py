#!/usr/bin/env python3
"""Label each frame with its feature values and its phone, from phones.ctm and a feature table.

example: steps/make_labels.py data/stp exp/stp/mfcc exp/stp/labels
"""

import json
import shutil
from dataclasses import asdict
from pathlib import Path

from afr.io.tables import read_feature_table
from afr.io.text import write_lines
from afr.phonology.table import ARTICULATORY
from afr.workflow.labelling import label_sets
from afr.workflow.sets import read_spectral_settings
from afr.workflow.step import Step


def make_labels(step: Step) -> None:
    args = step.args
    tasks = label_sets(step, args.data, args.feats, read_feature_table(args.table), silence=args.silence)
    write_lines(step.out / "tasks.json", [json.dumps(tasks)])
    write_lines(step.out / "features.json", [json.dumps(asdict(read_spectral_settings(args.feats)))])
    shutil.copyfile(args.table, step.out / "table.yaml")


if __name__ == "__main__":
    step = Step(__doc__)
    step.add("--table", type=Path, default=ARTICULATORY, help="feature table (default: the eight of the first paper)")
    step.add("--silence", action="store_true", help="make silence a last class of each task, instead of leaving it out")
    step.add("data", type=Path, help="data directory with phones.ctm, or a folder of them")
    step.add("feats", type=Path, help="their features, which set the frames")
    step.run(make_labels)
