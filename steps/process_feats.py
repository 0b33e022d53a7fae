#!/usr/bin/env python3
"""Apply CMVN, add deltas and splice frames, in that order. The CMVN statistics are written too.

example: steps/process_feats.py --cmvn speaker --deltas --splice 4 data/stp exp/stp/mfcc exp/stp/feats_9
"""

import shutil
from pathlib import Path

import numpy as np

from afr.errors import InputError
from afr.features.context import add_deltas, apply_cmvn, cmvn_statistics, splice
from afr.io.archive import read_archive
from afr.io.datadir import read_data_dir
from afr.workflow.sets import find_sets
from afr.workflow.step import Step


def process_set(step: Step, name: str, script: Path) -> None:
    args = step.args
    owners = {u.key: u.speaker if args.cmvn == "speaker" else u.key for u in read_data_dir(args.data / name)}
    statistics: dict[str, np.ndarray] = {}
    for key, features in read_archive(script):
        if key not in owners:
            raise InputError(f"{script}: '{key}' is not in {args.data / name}; give the features' own data directory")
        statistics[owners[key]] = statistics.get(owners[key], 0) + cmvn_statistics(features)

    def process(key: str, features: np.ndarray) -> np.ndarray:
        if args.cmvn != "none":
            features = apply_cmvn(features, statistics[owners[key]], variance=args.variance)
        return splice(add_deltas(features) if args.deltas else features, args.splice)

    step.write_archive(Path(name, "cmvn"), sorted(statistics.items()))
    step.write_archive(Path(name, "feats"), ((key, process(key, features)) for key, features in read_archive(script)))


def process_feats(step: Step) -> None:
    for name, folder in find_sets(step.args.feats, "feats.scp").items():
        process_set(step, name, folder / "feats.scp")
    if (step.args.feats / "features.json").exists():
        shutil.copy(step.args.feats / "features.json", step.out)


if __name__ == "__main__":
    step = Step(__doc__)
    step.add("--cmvn", choices=("speaker", "utterance", "none"), default="speaker", help="whose mean to remove")
    step.add("--variance", action="store_true", help="normalize the variance too")
    step.add("--deltas", action="store_true", help="append first and second differences")
    step.add("--splice", type=int, choices=range(51), metavar="N", default=0, help="frames to join on either side")
    step.add("data", type=Path, help="data directory, or a folder of them")
    step.add("feats", type=Path, help="their features")
    step.run(process_feats)
