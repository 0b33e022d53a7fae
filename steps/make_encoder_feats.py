#!/usr/bin/env python3
"""Write the layer outputs of a pretrained Whisper encoder, every 20 ms, as compressed archives.

With `speeds`, the set train also gets copies at other speeds, named as in Kaldi: sp0.9-KEY.

example: steps/make_encoder_feats.py --config conf/encoder.yaml data/stp exp/stp/encoder
"""

import json
from collections.abc import Iterator
from dataclasses import asdict, dataclass
from pathlib import Path

import numpy as np

from afr.features.encoder import EncoderSettings, load_encoder
from afr.io.datadir import Utterance, read_data_dir
from afr.io.settings import load_settings
from afr.io.text import write_lines
from afr.recipe.sets import extract_features, find_sets
from afr.recipe.step import Step

RATE = 16000


@dataclass(frozen=True)
class Settings:
    encoder: EncoderSettings
    speeds: tuple[float, ...] = ()


def make_encoder_feats(step: Step) -> None:
    from afr.io.audio import convert_samples

    args, settings = step.args, load_settings(Settings, step.args.config)
    sets = find_sets(args.data, only=args.sets and args.sets.split())
    training = {utterance.source for utterance in read_data_dir(sets["train"])} if "train" in sets else set()

    def extract(utterance: Utterance, samples: np.ndarray) -> Iterator[tuple[str, np.ndarray]]:
        encoder = load_encoder(settings.encoder.model, args.device)
        yield utterance.key, encoder.features(samples, settings.encoder)
        for speed in settings.speeds if utterance.source in training and len(samples) > RATE / 10 else ():
            copy = convert_samples(samples, round(RATE * speed), RATE)
            yield f"sp{speed}-{utterance.key}", encoder.features(copy, settings.encoder)

    extract_features(step, sets, RATE, extract, compress=True)
    write_lines(step.out / "encoder.json", [json.dumps(asdict(settings.encoder))])


if __name__ == "__main__":
    step = Step(__doc__, parallel=True, device=True)
    step.add_config()
    step.add("--sets", help="names of the sets to use (default: all)")
    step.add("data", type=Path, help="data directory, or a folder of them")
    step.run(make_encoder_feats)
