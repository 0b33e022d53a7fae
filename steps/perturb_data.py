#!/usr/bin/env python3
"""Copy a data directory as other voices on worse microphones, some with the silence cut off.

Weights tuned on one clean speaker suit only that speaker; tune on such a copy of dev as well.

example: steps/perturb_data.py data/open/dev exp/open/rough_dev
"""

import zlib
from dataclasses import replace
from pathlib import Path
from urllib.parse import quote

import numpy as np

from afr.io.datadir import AudioLoader, read_data_dir, write_data_dir
from afr.workflow.step import Step


def perturb_data(step: Step) -> None:
    from afr.io.audio import write_wav
    from afr.training.perturbation import perturb

    load, copies = AudioLoader(step.args.rate), []
    (step.out / "wav").mkdir(exist_ok=True)
    for utterance in read_data_dir(step.args.data):
        path = step.out / "wav" / f"{quote(utterance.key, safe='')}.wav"
        random = np.random.default_rng(zlib.crc32(utterance.key.encode()))
        write_wav(path, perturb(load(utterance), load.rate, random), load.rate)
        copies.append(
            replace(utterance, source=str(step.published(path)), recording=None, start=0, end=None, phones=None)
        )
    write_data_dir(step.out, copies)


if __name__ == "__main__":
    step = Step(__doc__)
    step.add("--rate", type=int, default=8000, help="sample rate of the copy")
    step.add("data", type=Path, help="data directory")
    step.run(perturb_data)
