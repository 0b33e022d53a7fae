#!/usr/bin/env python3
"""Average the posteriors of frame networks that were trained on the same labels, and classify dev and test.

The output is a model for `afr analyze`, and `posteriors/` is a feature directory.

example: steps/average_frame_networks.py exp/stp/labels exp/stp/networks/{whisper,wav2vec} exp/stp/accurate
"""

import json
from pathlib import Path

import numpy as np

from afr.errors import InputError
from afr.io.archive import read_archive
from afr.io.text import write_lines
from afr.workflow.frames import read_labelled_set, read_tasks, write_posteriors
from afr.workflow.step import Step


def average(step: Step) -> None:
    from afr.io.model import Roles, combine_models, read_network

    args, tasks = step.args, read_tasks(step.args.labels)
    cards = [read_network(path).card for path in args.networks]
    for path, card in zip(args.networks, cards):
        if {name: task.values[:-1] for name, task in card.tasks.items()} != tasks:
            raise InputError(f"{path}: was not trained on {args.labels}; train it again")
    for name in ("train", "dev", "test"):
        archives = [read_archive(path / "posteriors" / name / "feats.scp") for path in args.networks]
        means = ((own[0][0], np.mean([matrix for _, matrix in own], axis=0)) for own in zip(*archives))
        write_posteriors(step, read_labelled_set(args.labels, name), tasks, means)
    networks = {f"network_{number}": path for number, path in enumerate(args.networks, 1)}
    combine_models(step.out, networks, Roles(analyze=list(networks)))
    pretrained = ", ".join(card.front_end.encoder.model for card in cards if card.front_end.is_encoder)
    write_lines(step.out / "system.json", [json.dumps({"pretrained": pretrained})])


if __name__ == "__main__":
    step = Step(__doc__)
    step.add("labels", type=Path, help="output of make_labels.py")
    step.add("networks", type=Path, nargs="+", help="outputs of train_frame_network.py")
    step.run(average)
