#!/usr/bin/env python3
"""Train one sequence network for all the frame tasks, calibrate it on dev, and classify dev and test.

It predicts each combination of feature values and phone that occurs in train, or silence; a task's posteriors are
sums of those. The output is a model for `afr analyze`, and `posteriors/` is a feature directory.

example: steps/train_frame_network.py --config conf/fast.yaml exp/stp/fbank exp/stp/labels exp/stp/fast
"""

import json
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING

from afr.io.settings import load_settings
from afr.io.tables import read_feature_table
from afr.io.text import write_lines
from afr.workflow.frames import read_labelled_set, read_tasks, write_posteriors
from afr.workflow.training_step import TrainingStep

if TYPE_CHECKING:
    from afr.training.sequence import Run


def train(step: TrainingStep, run: "Run") -> None:
    from afr.acoustic.network import Network
    from afr.io.model import write_network
    from afr.training.acoustic_training import train_network
    from afr.training.saved_weights import save_float_weights, start_from
    from afr.training.sequence import SequenceSettings
    from afr.workflow.frame_network import FrameTargets, calibrated_on_dev, read_frame_corpora, speech_posteriors
    from afr.workflow.network import exported, read_feature_folders, with_architecture_of

    args, table_path = step.args, step.args.labels / "table.yaml"
    settings = with_architecture_of(args.start_from, load_settings(SequenceSettings, args.config))
    corpora = step.corpora(args.feats, args.labels)
    features, targets = read_feature_folders([own.feats for own in corpora]), FrameTargets(corpora)
    data = read_frame_corpora(corpora, features, targets, step.index_folder)
    start = partial(start_from, source=args.start_from, tasks=targets.tasks) if args.start_from else None
    trained = train_network(data, targets, settings, run, start)
    if not run.processes.is_leader:
        return
    card, weights = features.card(settings.network, targets.tasks), exported(trained, data.corpus.width)
    network = calibrated_on_dev(Network(card, weights, read_feature_table(table_path)), corpora[0])
    write_network(step.out, network.card, weights, table_path)
    save_float_weights(step.out, trained)
    step.write_archive("posteriors/train/feats", speech_posteriors(network, corpora[0], "train"))
    for name in ("dev", "test"):
        posteriors = speech_posteriors(network, corpora[0], name)
        write_posteriors(step, read_labelled_set(args.labels, name), read_tasks(args.labels), posteriors)
    choices = {name: {"temperature": task.temperature} for name, task in network.card.tasks.items()}
    write_lines(step.out / "system.json", [json.dumps({"choices": choices, "pretrained": features.encoder.model})])


if __name__ == "__main__":
    step = TrainingStep(__doc__)
    step.add_corpus_options("LABELS")
    step.add("feats", type=Path, help="filterbanks or encoder features of train, dev and test")
    step.add("labels", type=Path, help="output of make_labels.py")
    step.train(train)
