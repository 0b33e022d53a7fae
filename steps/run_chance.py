#!/usr/bin/env python3
"""Give every frame the value that is commonest in train and dev.

example: steps/run_chance.py exp/stp/labels exp/stp/chance
"""

from pathlib import Path

import numpy as np

from afr.workflow.frames import read_labelled_set, read_tasks, write_decisions
from afr.workflow.step import Step


def run_chance(step: Step) -> None:
    train, dev, test = (read_labelled_set(step.args.labels, name) for name in ("train", "dev", "test"))
    for column, task in enumerate(read_tasks(step.args.labels)):
        for target, sources in ((dev, [train]), (test, [train, dev])):
            commonest = np.bincount(np.concatenate([own.labels[:, column] for own in sources])).argmax()
            write_decisions(step, "", target, task, np.full(len(target.labels), commonest))


if __name__ == "__main__":
    step = Step(__doc__)
    step.add("labels", type=Path, help="output of make_labels.py")
    step.run(run_chance)
