#!/usr/bin/env python3
"""Compute MFCCs or log mel filterbanks, with Kaldi's values, for a data directory or a folder of them.

--config takes YAML, or Kaldi's mfcc.conf or fbank.conf, which brings Kaldi's defaults with it. There is no dither.

example: steps/make_feats.py --config conf/mfcc.yaml data/stp exp/stp/mfcc
"""

import json
from dataclasses import asdict
from functools import partial
from pathlib import Path

from afr.features.spectral import compute_features
from afr.io.feature_config import read_feature_config
from afr.io.text import write_lines
from afr.workflow.sets import extract_features, read_sets
from afr.workflow.step import Step


def make_feats(step: Step) -> None:
    settings = read_feature_config(step.args.config, step.args.kind, step.args.rate)
    sets = read_sets(step.args.data, step.args.sets)
    extract_features(step, sets, settings.rate, partial(compute_features, settings=settings))
    write_lines(step.out / "features.json", [json.dumps(asdict(settings))])


if __name__ == "__main__":
    step = Step(__doc__, parallel=True)
    step.add_config()
    step.add("--kind", choices=("mfcc", "fbank"), help="in place of what the settings, or a Kaldi file's name, say")
    step.add("--rate", type=int, help="sample rate to work at, in place of the settings' own")
    step.add("--sets", help="names of the sets to use (default: all)")
    step.add("data", type=Path, help="data directory, or a folder of them")
    step.run(make_feats)
