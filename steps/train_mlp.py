#!/usr/bin/env python3
"""Train one MLP a task, as the first paper does, and write its decisions and posteriors.

Size and schedule are tuned on dev; the chosen ones then train on train and dev together. `tuning/` holds the first
networks' posteriors and `final/` the second's, for every set that has features, as feature directories.

example: steps/train_mlp.py --config conf/mlp.yaml exp/stp/feats_9 exp/stp/labels exp/stp/mlp_9
"""

import json
from functools import partial
from pathlib import Path

from afr.io.settings import load_settings
from afr.io.text import write_lines
from afr.workflow.frames import read_tasks
from afr.workflow.mlp import MlpSettings, collect_choices, collect_curves, join_posteriors, train_task
from afr.workflow.step import Step


def train_mlp(step: Step) -> None:
    settings, tasks = load_settings(MlpSettings, step.args.config), read_tasks(step.args.labels)
    # The phones go first: they take longest, and show whether anything can be learned.
    step.parallel(list(tasks)[::-1], partial(train_task, step, settings))
    join_posteriors(step, tasks)
    collect_curves(step, tasks)
    write_lines(step.out / "system.json", [json.dumps({"choices": collect_choices(step, tasks)})])


if __name__ == "__main__":
    step = Step(__doc__, parallel=True, device=True)
    step.add_config()
    step.add("feats", type=Path, help="features of train, dev and any other sets")
    step.add("labels", type=Path, help="output of make_labels.py")
    step.run(train_mlp)
