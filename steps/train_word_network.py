#!/usr/bin/env python3
"""Train a sequence network on an alignment: landmark posteriors in every view, and unit states for every frame.

The output is a model for `afr analyze` and `afr align`; tune_decoder.py makes a recognizer of it.

example: steps/train_word_network.py --config conf/fast.yaml exp/open/fbank exp/open/alignment exp/open/networks/fast
"""

import json
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING

import numpy as np

from afr.features.spectral import FRAME_SHIFT
from afr.io.datadir import read_ctm
from afr.io.settings import load_settings
from afr.io.tables import read_feature_table
from afr.io.text import read_text
from afr.phonology.table import ARTICULATORY, LANDMARKS, SILENCE
from afr.records import Interval
from afr.workflow.jobs import training_threads
from afr.workflow.step import Step

if TYPE_CHECKING:
    from afr.workflow.network import Source


def label_frames(intervals: Sequence[Interval], number_of: dict[str, int], first_segment: int) -> np.ndarray:
    """Return (frames, 3): each frame's unit (-1 for noise), segment, and third of that segment."""
    from afr.search.graph import thirds

    lengths = np.array([round((end - start) / FRAME_SHIFT) for start, end, _ in intervals])
    segments = np.repeat(np.arange(len(lengths)), lengths)
    units = np.array([number_of.get(label, -1) for _, _, label in intervals])
    return np.stack([units[segments], first_segment + segments, thirds(lengths)], axis=1)


def word_spans(sources: Sequence["Source"], words: dict[str, tuple[Interval, ...]]) -> np.ndarray:
    """Return (words, 3): each word's first frame, its end, and how often it is said."""
    found, first = [], 0
    for source in sources:
        frames = np.array([word[:2] for word in words[source.key]]) / FRAME_SHIFT
        found.append(first + np.rint(frames).astype(int).clip(0, source.frames))
        first += source.frames
    labels = [word.label for source in sources for word in words[source.key]]
    _, kinds, counts = np.unique(labels, return_inverse=True, return_counts=True)
    spans = np.column_stack([np.concatenate(found), counts[kinds]])
    return spans[spans[:, 1] > spans[:, 0]]


def train(step: Step) -> None:
    from afr.acoustic.cards import PhoneSet
    from afr.acoustic.weights import FRAMES, Weights
    from afr.io.model import write_network
    from afr.training.calibration import CalibratedSettings, calibrate, class_log_odds
    from afr.training.excerpts import ExcerptSampler
    from afr.training.export import export_trunk
    from afr.training.landmark_training import AlignedFrames, LandmarkTargets, unit_tasks
    from afr.training.sequence import TrainingCorpus, spans, train_network
    from afr.workflow.network import FeatureFolder, head_arrays

    args, settings = step.args, load_settings(CalibratedSettings, step.args.config)
    table, folder = read_feature_table(args.alignment / "table.yaml"), FeatureFolder(args.feats)
    names = [SILENCE, *table.rows]
    english = table.rows.keys() | {"hv"} == read_feature_table(LANDMARKS).rows.keys()
    tasks = unit_tasks([read_feature_table(ARTICULATORY), table] if english else [table], names)
    log_odds = class_log_odds(tasks, settings)
    number_of = {name: number for number, name in enumerate(names)}
    intervals = read_ctm(args.alignment / args.set / "units.ctm")
    features, sources = folder.load({args.set: intervals.keys()})
    firsts = np.cumsum([0, *(len(intervals[source.key]) for source in sources)])
    aligned = AlignedFrames(
        *np.concatenate(
            [s.fit(label_frames(intervals[s.key], number_of, first)) for s, first in zip(sources, firsts)]
        ).T
    )
    sustained = np.isin(aligned.units, [number_of[name] for name in table.classes.get("VOWEL", ())])
    words = word_spans(sources, read_ctm(args.alignment / args.set / "words.ctm"))
    sampler = ExcerptSampler(spans([source.frames for source in sources]), words, sustained, settings.excerpts)
    targets = LandmarkTargets(
        aligned, table, sampler, {name for name, weight in settings.head_weights.items() if not weight}
    )
    corpus = TrainingCorpus(features, folder.spectral, sampler)
    trained = train_network(corpus, targets.heads, targets, settings, args.device, step.scratch / "checkpoint")
    arrays = calibrate(head_arrays(trained), settings.temperature, log_odds)
    arrays[f"{FRAMES}.log_priors"] = targets.frame_log_priors
    for name, view in targets.views.items():
        arrays |= {f"{name}.classes": view.classes.astype(np.int16), f"{name}.log_priors": view.log_priors}
    heard = [names[unit] for unit in np.unique(aligned.units) if unit >= 0]
    card = replace(
        folder.card(settings.network, tasks),
        phone_set=PhoneSet(heard, **json.loads(read_text(args.alignment / "rules.json"))),
    )
    write_network(
        step.out, card, Weights(export_trunk(trained.trunk, features.shape[1]), arrays), args.alignment / "table.yaml"
    )


if __name__ == "__main__":
    step = Step(__doc__, parallel=True, device=True)
    step.add_config()
    step.add("--set", default="train", help="the set to train on")
    step.add("feats", type=Path, help="filterbanks or encoder features")
    step.add("alignment", type=Path, help="output of align_flat_start.py")
    step.run(lambda step: step.parallel([step], train, threads=training_threads()))
