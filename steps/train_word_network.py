#!/usr/bin/env python3
"""Train a sequence network on an alignment: landmark posteriors in every view, and unit states for every frame.

The output is a model for `afr analyze` and `afr align`; tune_decoder.py makes a recognizer of it.

example: steps/train_word_network.py --config conf/fast.yaml exp/open/fbank exp/open/alignment exp/open/networks/fast
"""

from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING

from afr.io.settings import load_settings
from afr.io.tables import read_feature_table
from afr.phonology.table import SILENCE
from afr.workflow.training_step import TrainingStep

if TYPE_CHECKING:
    from afr.training.sequence import Run


def train(step: TrainingStep, run: "Run") -> None:
    from afr.io.model import write_network
    from afr.training.acoustic_training import train_network
    from afr.training.calibration import CalibratedSettings, calibrate, class_log_odds
    from afr.training.excerpts import ExcerptSampler
    from afr.training.landmark_training import LandmarkTargets, unit_tasks
    from afr.training.saved_weights import save_float_weights, start_from
    from afr.workflow.network import exported, read_feature_folders, with_architecture_of
    from afr.workflow.word_corpus import read_word_corpora, reporting_tables

    args, table_path = step.args, step.args.alignment / "table.yaml"
    settings = with_architecture_of(args.start_from, load_settings(CalibratedSettings, args.config))
    corpora, table = step.corpora(args.feats, args.alignment), read_feature_table(table_path)
    features, units = read_feature_folders([own.feats for own in corpora]), [SILENCE, *table.rows]
    tasks = unit_tasks(reporting_tables(table, table_path), units)
    log_odds = class_log_odds(tasks, settings)
    data, phone_set = read_word_corpora(corpora, args.set, features, table, step.index_folder)
    left_out = {name for name, weight in settings.head_weights.items() if not weight}
    targets = LandmarkTargets(data.corpus, table, ExcerptSampler(data.train, settings.excerpts), left_out)
    start = partial(start_from, source=args.start_from, units=units, views=targets.views) if args.start_from else None
    network = train_network(data, targets, settings, run, start)
    if run.processes.is_leader:
        weights = exported(network, data.corpus.width)
        weights.arrays.update(calibrate(weights.arrays, settings.temperature, log_odds) | targets.arrays())
        write_network(
            step.out, replace(features.card(settings.network, tasks), phone_set=phone_set), weights, table_path
        )
        save_float_weights(step.out, network)


if __name__ == "__main__":
    step = TrainingStep(__doc__)
    step.add_corpus_options("ALIGNMENT")
    step.add("--set", default="train", help="the set to train on")
    step.add("feats", type=Path, help="filterbanks or encoder features")
    step.add("alignment", type=Path, help="output of align_flat_start.py")
    step.train(train)
