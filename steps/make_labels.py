#!/usr/bin/env python3
"""Label each frame with its feature values and its phone, from phones.ctm and a feature table.

example: steps/make_labels.py data/stp exp/stp/mfcc exp/stp/labels
"""

import json
import shutil
from collections import defaultdict
from dataclasses import asdict
from pathlib import Path

import numpy as np

from afr.errors import InputError
from afr.io.archive import read_archive
from afr.io.datadir import read_data_dir
from afr.io.tables import read_feature_table
from afr.io.text import write_lines
from afr.phonology.frames import UNLABELLED, frame_labels, speakers_with_closures
from afr.phonology.table import ARTICULATORY, SILENCE
from afr.workflow.corpus import normalize_phones
from afr.workflow.frames import PHONE
from afr.workflow.sets import find_sets, read_spectral_settings
from afr.workflow.step import Step, log


def make_labels(step: Step) -> None:
    args, table = step.args, read_feature_table(step.args.table)
    settings = read_spectral_settings(args.feats)
    sets = {name: read_data_dir(path) for name, path in find_sets(args.data, "phones.ctm").items()}
    phones = {
        name: {u.key: normalize_phones(u.phones or (), table, f"{args.data / name}/phones.ctm: {u.key}") for u in own}
        for name, own in sets.items()
    }
    by_speaker = defaultdict(list)
    for name, utterances in sets.items():
        for utterance in utterances:
            by_speaker[utterance.speaker].append(phones[name][utterance.key])
    if with_closures := speakers_with_closures(table, by_speaker):
        log.info(
            "%d of %d speakers have closure labels, so their stops stay whole", len(with_closures), len(by_speaker)
        )
    tasks = {**table.features, PHONE: table.whole_phones}
    silence = [len(values) for values in tasks.values()]
    if args.silence:
        tasks = {task: [*values, SILENCE] for task, values in tasks.items()}
    for name, utterances in sets.items():
        closures = {u.key: u.speaker in with_closures for u in utterances}
        labels = {
            key: frame_labels(
                phones[name][key], settings.frame_centres(len(features)), table, closures_labelled=closures[key]
            )
            for key, features in read_archive(args.feats / name / "feats.scp")
            if key in phones[name]
        }
        count = sum(int((matrix[:, 0] != UNLABELLED).sum()) for matrix in labels.values())
        if not count:
            raise InputError(f"{args.data / name}: no frame has both features and a phone; check phones.ctm")
        if args.silence:
            labels = {key: np.where(matrix == UNLABELLED, silence, matrix) for key, matrix in labels.items()}
        for column, task in enumerate(tasks):
            step.write_archive(Path(name, task), ((key, matrix[:, column]) for key, matrix in labels.items()))
        write_lines(step.out / name / "utt2spk", (f"{u.key} {u.speaker}" for u in utterances))
        write_lines(step.out / name / "utt2group", (f"{u.key} {u.group or u.speaker}" for u in utterances))
        log.info("%s: %d labelled frames", name or args.data, count)
    write_lines(step.out / "tasks.json", [json.dumps(tasks)])
    write_lines(step.out / "features.json", [json.dumps(asdict(settings))])
    shutil.copyfile(args.table, step.out / "table.yaml")


if __name__ == "__main__":
    step = Step(__doc__)
    step.add("--table", type=Path, default=ARTICULATORY, help="feature table (default: the eight of the first paper)")
    step.add("--silence", action="store_true", help="make silence a last class of each task, instead of leaving it out")
    step.add("data", type=Path, help="data directory with phones.ctm, or a folder of them")
    step.add("feats", type=Path, help="their features, which set the frames")
    step.run(make_labels)
