#!/usr/bin/env python3
"""Train the network that tells speech from music, tones and noise.

example: steps/train_speech_detector.py --config conf/detector.yaml exp/open/speech_fbank exp/open/speech_labels \\
           exp/open/other_fbank exp/open/detector
"""

from pathlib import Path
from typing import TYPE_CHECKING

from afr.io.settings import load_settings
from afr.workflow.training_step import TrainingStep, read_weight

if TYPE_CHECKING:
    from afr.training.sequence import Run


def train(step: TrainingStep, run: "Run") -> None:
    from afr.features.speech import DETECTOR_INPUTS
    from afr.io.model import write_detector
    from afr.training.detector_training import train_detector
    from afr.training.saved_weights import save_float_weights
    from afr.training.sequence import SequenceSettings
    from afr.workflow.detector_corpus import read_mixers
    from afr.workflow.network import exported

    args, settings = step.args, load_settings(SequenceSettings, step.args.config)
    weights = {name: read_weight(weight, "--weight") for name, weight in args.weight}
    mixers = read_mixers(args.speech, args.labels, args.other, weights, settings, step.index_folder)
    network = train_detector(*mixers, settings, run)
    if run.processes.is_leader:
        write_detector(step.out, exported(network, DETECTOR_INPUTS), settings.network)
        save_float_weights(step.out, network)


if __name__ == "__main__":
    step = TrainingStep(__doc__, device=False)
    step.add(
        "--weight",
        nargs=2,
        action="append",
        default=[],
        metavar=("SET", "WEIGHT"),
        help="how often a set is drawn from, against 1 for each other set of its kind",
    )
    step.add("speech", type=Path, help="filterbanks of speech")
    step.add("labels", type=Path, help="output of label_speech.py")
    step.add("other", type=Path, help="filterbanks of other sounds")
    step.train(train)
