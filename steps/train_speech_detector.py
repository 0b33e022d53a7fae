#!/usr/bin/env python3
"""Train the network that tells speech from music, tones and noise.

example: steps/train_speech_detector.py --config conf/detector.yaml exp/open/speech_fbank exp/open/speech_labels \\
           exp/open/other_fbank exp/open/detector
"""

from pathlib import Path

import numpy as np

from afr.features.level import relative_to_level
from afr.io.archive import read_archive
from afr.io.settings import load_settings
from afr.workflow.jobs import training_threads
from afr.workflow.sets import find_sets, read_spectral_settings
from afr.workflow.step import Step


def read_sets(feats: Path) -> dict[str, np.ndarray]:
    return {
        name: np.concatenate(
            [relative_to_level(own).astype(np.float16) for _, own in read_archive(folder / "feats.scp")]
        )
        for name, folder in find_sets(feats, "feats.scp").items()
    }


def train(step: Step) -> None:
    from afr.acoustic.weights import Weights
    from afr.features.speech import DETECTOR_INPUTS
    from afr.io.model import write_detector
    from afr.training.detector_training import Sounds, train_detector
    from afr.training.export import export_trunk
    from afr.training.sequence import SequenceSettings
    from afr.workflow.network import head_arrays

    args, settings = step.args, load_settings(SequenceSettings, step.args.config)
    speech = [
        Sounds(filterbanks, np.concatenate([own for _, own in read_archive(args.labels / name / "labels.scp")]) > 0)
        for name, filterbanks in read_sets(args.speech).items()
    ]
    others = [Sounds(own, np.zeros(len(own), np.bool_)) for own in read_sets(args.other).values()]
    trained = train_detector(speech, others, read_spectral_settings(args.speech), settings, step.scratch / "checkpoint")
    write_detector(
        step.out, Weights(export_trunk(trained.trunk, DETECTOR_INPUTS), head_arrays(trained)), settings.network
    )


if __name__ == "__main__":
    step = Step(__doc__, parallel=True)
    step.add_config()
    step.add("speech", type=Path, help="filterbanks of speech")
    step.add("labels", type=Path, help="output of label_speech.py")
    step.add("other", type=Path, help="filterbanks of other sounds")
    step.run(lambda step: step.parallel([step], train, threads=training_threads()))
