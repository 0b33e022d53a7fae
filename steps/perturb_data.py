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


def perturb(samples: np.ndarray, rate: int, random: np.random.Generator) -> np.ndarray:
    from afr.io.audio import convert_samples

    samples = convert_samples(np.pad(samples, rate // 40), round(rate * random.choice([0.8, 0.85, 0.9, 1.1])), rate)
    power = np.convolve(samples**2, np.hanning(rate // 50), "same")
    if random.random() < 0.5:
        loud = np.flatnonzero(power >= power.max() / 1000)
        samples = samples[loud[0] : max(loud[-1], loud[0] + rate // 10)]
    hertz = np.fft.rfftfreq(len(samples), 1 / rate) + 1
    response = np.exp(np.interp(np.log(hertz), np.linspace(4, np.log(rate / 2), 9), random.normal(0, 0.45, 9)))
    response /= np.sqrt(1 + (random.uniform(80, 350) / hertz) ** 6)
    if random.random() < 0.5:
        response /= np.sqrt(1 + (hertz / random.uniform(3400, 4000)) ** 40)
    speech = np.fft.irfft(np.fft.rfft(samples) * response, len(samples))
    noise = np.fft.irfft(np.fft.rfft(random.normal(size=len(samples))) * hertz ** -random.uniform(0, 0.6), len(samples))
    mixed = speech + noise * speech.std() / noise.std() * 10 ** (-random.uniform(15, 40) / 20)
    return 0.5 * mixed / max(np.abs(mixed).max(), 1e-6)


def perturb_data(step: Step) -> None:
    from afr.io.audio import write_wav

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
