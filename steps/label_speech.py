#!/usr/bin/env python3
"""Mark the frames of clean recordings in which a trained network hears speech, for train_speech_detector.py.

example: steps/label_speech.py exp/open/network exp/open/speech_fbank exp/open/speech_labels
"""

from functools import partial
from pathlib import Path

import numpy as np

from afr.io.archive import read_archive
from afr.workflow.sets import find_sets
from afr.workflow.step import Step

_SPREAD, _SHRINK = 10, 7  # frames: short pauses close, and the edges gain a margin


def label_set(step: Step, name: str) -> None:
    from afr.features.level import nearby_maximum
    from afr.io.model import read_network

    network = read_network(step.args.network)

    def labels(filterbanks: np.ndarray) -> np.ndarray:
        silence = network.classify(filterbanks, len(filterbanks))["phone"][:, -1]
        speech = (silence < 0.5).astype(np.int32)
        return -nearby_maximum(-nearby_maximum(speech, _SPREAD), _SHRINK)

    entries = read_archive(step.args.feats / name / "feats.scp")
    step.write_archive(Path(name, "labels"), ((key, labels(own)) for key, own in entries))


def label_speech(step: Step) -> None:
    step.parallel(list(find_sets(step.args.feats, "feats.scp")), partial(label_set, step))


if __name__ == "__main__":
    step = Step(__doc__, parallel=True)
    step.add("network", type=Path, help="output of train_word_network.py")
    step.add("feats", type=Path, help="filterbanks of the kind that it was trained on")
    step.run(label_speech)
