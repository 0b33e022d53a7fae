#!/usr/bin/env python3
"""Write the layer outputs of a pretrained Whisper or wav2vec 2.0 encoder, every 20 ms, as compressed archives.

Unless the settings name a model, it downloads Whisper small (1 GB) once, and takes layers 6, 8 and 10.

example: steps/make_encoder_feats.py --config conf/encoder.yaml data/stp exp/stp/encoder
"""

import json
from dataclasses import asdict, replace
from functools import partial
from pathlib import Path

import numpy as np

from afr.acoustic.encoder import EncoderSettings, load_pretrained
from afr.io.settings import load_settings
from afr.io.text import write_lines
from afr.workflow.sets import extract_features, read_sets
from afr.workflow.step import Step

RATE = 16000
DEFAULT_MODEL, DEFAULT_LAYERS = "openai/whisper-small", (6, 8, 10)


def encode(settings: EncoderSettings, device: str, samples: np.ndarray) -> np.ndarray:
    return load_pretrained(settings.model, device).features(samples, settings)


def make_encoder_feats(step: Step) -> None:
    args, settings = step.args, load_settings(EncoderSettings, step.args.config)
    if not settings.model:
        settings = replace(settings, model=DEFAULT_MODEL, layers=settings.layers or DEFAULT_LAYERS)
    extract = partial(encode, settings, args.device)
    extract_features(step, read_sets(args.data, args.sets), RATE, extract, compress=True)
    write_lines(step.out / "encoder.json", [json.dumps(asdict(settings))])


if __name__ == "__main__":
    step = Step(__doc__, parallel=True, device=True)
    step.add_config()
    step.add("--sets", help="names of the sets to use (default: all)")
    step.add("data", type=Path, help="data directory, or a folder of them")
    step.run(make_encoder_feats)
