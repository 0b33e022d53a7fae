"""Writes a label directory's sets, from phones and their times."""

from collections import defaultdict
from collections.abc import Collection
from dataclasses import replace
from pathlib import Path

import numpy as np

from afr.errors import InputError
from afr.io.archive import read_archive
from afr.io.datadir import Utterance, read_data_dir
from afr.io.text import write_lines
from afr.phonology.frames import UNLABELLED, frame_labels, speakers_with_closures
from afr.phonology.table import SILENCE, FeatureTable
from afr.workflow.corpus import normalize_phones
from afr.workflow.frames import PHONE
from afr.workflow.sets import find_sets, read_spectral_settings
from afr.workflow.step import Step, log


def _read_timed_set(folder: Path, table: FeatureTable) -> list[Utterance]:
    return [
        replace(u, phones=normalize_phones(u.phones or (), table, f"{folder}/phones.ctm: {u.key}"))
        for u in read_data_dir(folder)
    ]


def _speakers_with_closures(sets: dict[str, list[Utterance]], table: FeatureTable) -> Collection[str]:
    by_speaker = defaultdict(list)
    for utterances in sets.values():
        for utterance in utterances:
            by_speaker[utterance.speaker].append(utterance.phones or ())
    if found := speakers_with_closures(table, by_speaker):
        log.info("%d of %d speakers have closure labels, so their stops stay whole", len(found), len(by_speaker))
    return found


def label_sets(step: Step, data: Path, feats: Path, table: FeatureTable, *, silence: bool) -> dict[str, list[str]]:
    """Label the frames of `feats`, and return each task's classes. With `silence`, that is the last of them."""
    settings = read_spectral_settings(feats)
    sets = {name: _read_timed_set(folder, table) for name, folder in find_sets(data, "phones.ctm").items()}
    with_closures = _speakers_with_closures(sets, table)
    tasks = {task: list(values) for task, values in {**table.features, PHONE: table.whole_phones}.items()}
    silence_classes = [len(values) for values in tasks.values()]
    for name, utterances in sets.items():
        by_key, labels = {utterance.key: utterance for utterance in utterances}, {}
        for key, features in read_archive(feats / name / "feats.scp"):
            if own := by_key.get(key):
                centres, closures = settings.frame_centres(len(features)), own.speaker in with_closures
                labels[key] = frame_labels(own.phones or (), centres, table, closures_labelled=closures)
        count = sum(int((matrix[:, 0] != UNLABELLED).sum()) for matrix in labels.values())
        if not count:
            raise InputError(f"{data / name}: no frame has both features and a phone; check phones.ctm")
        if silence:
            labels = {key: np.where(matrix == UNLABELLED, silence_classes, matrix) for key, matrix in labels.items()}
        for column, task in enumerate(tasks):
            step.write_archive(Path(name, task), ((key, matrix[:, column]) for key, matrix in labels.items()))
        write_lines(step.out / name / "utt2spk", (f"{u.key} {u.speaker}" for u in utterances))
        write_lines(step.out / name / "utt2group", (f"{u.key} {u.group or u.speaker}" for u in utterances))
        log.info("%s: %d labelled frames", name or data, count)
    return {task: [*values, SILENCE] for task, values in tasks.items()} if silence else tasks
