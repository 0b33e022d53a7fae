#!/usr/bin/env python3
"""Train a network on speech in many languages, scoring each phone through its articulatory features.

The output is a model for `afr analyze` and `afr align`, in English and in any other language. tune_decoder.py makes a
recognizer of it.

example: steps/train_composed_network.py --config conf/network.yaml exp/corpora_fbank exp/alignment exp/network
"""

from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING

from afr.io.settings import load_settings
from afr.workflow.training_step import TrainingStep

if TYPE_CHECKING:
    from afr.training.sequence import Run


def train(step: TrainingStep, run: "Run") -> None:
    from afr.training.acoustic_training import train_network
    from afr.training.composed_training import ComposedSettings, ComposedTargets
    from afr.training.saved_weights import save_float_weights, start_from
    from afr.workflow.composed_model import write_composed_model
    from afr.workflow.multilingual_corpus import read_multilingual_corpus
    from afr.workflow.network import read_feature_folders, with_architecture_of

    args = step.args
    settings = with_architecture_of(args.start_from, load_settings(ComposedSettings, args.config))
    features = read_feature_folders([args.feats, *filter(None, [args.noises])])
    data, inventory = read_multilingual_corpus(
        args.feats, args.alignment, args.noises, features, settings.weights, step.index_folder
    )
    targets = ComposedTargets(inventory, settings, run.device)
    start = partial(start_from, source=args.start_from, descriptors=targets.descriptors) if args.start_from else None
    network = train_network(data, targets, settings, run, start)
    if run.processes.is_leader:
        write_composed_model(step.out, network, targets, settings, features, args.alignment)
        save_float_weights(step.out, network)


if __name__ == "__main__":
    step = TrainingStep(__doc__)
    step.add_start_option()
    step.add("--noises", type=Path, help="filterbanks of recordings without speech, to mix in")
    step.add("feats", type=Path, help="filterbanks, for each set")
    step.add("alignment", type=Path, help="output of align_with_network.py")
    step.train(train)
