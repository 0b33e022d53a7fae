#!/usr/bin/env python3
"""Align transcripts from a flat start. Models learn from the first of --sets and align them all.

Each set becomes a data directory with phones.ctm (the lexicon's phones), units.ctm (closures, releases and
allophones) and words.ctm. These times are model-labelled. A word that the lexicon lacks is aligned as noise.

example: steps/align_flat_start.py --config conf/align.yaml --lexicon lexicon.txt data/open exp/mfcc exp/alignment
"""

import json
import shutil
from dataclasses import replace
from pathlib import Path

from afr.errors import InputError
from afr.io.archive import read_archive
from afr.io.datadir import format_ctm, read_data_dir, write_data_dir
from afr.io.lexicon import read_lexicon
from afr.io.settings import load_settings
from afr.io.tables import read_feature_table
from afr.io.text import write_lines
from afr.language.english.dictionary import CMUDICT
from afr.language.spelling import fold
from afr.phonology.rules import Phonology
from afr.phonology.table import LANDMARKS
from afr.workflow.jobs import training_threads
from afr.workflow.sets import find_sets
from afr.workflow.step import Step, log

PUNCTUATION = '.,;:!?"()'


def align(step: Step) -> None:
    from afr.search.alignment import phone_intervals, unit_intervals, word_intervals
    from afr.training.flat_start import FlatStartSettings, Transcribed, flat_start

    args, settings = step.args, load_settings(FlatStartSettings, step.args.config)
    table = read_feature_table(args.table)
    rules = list(table.rules) if settings.rules == ["all"] else settings.rules
    phonology = Phonology(table, rules, settings.max_changes)
    rename = phonology.renamer(settings.allophones)
    found = find_sets(args.data, only=args.sets.split())
    sets = {name: read_data_dir(found[name]) for name in [*args.sets.split(), ""] if name in found}
    lexicon = read_lexicon(args.lexicon, knows=table.find_phone)
    transcripts = {}
    for name, utterances in sets.items():
        for utterance in utterances:
            words = [w if w in lexicon else w.strip(PUNCTUATION) for w in fold(utterance.text or "").split()]
            transcripts[name, utterance.key] = [word for word in words if word]
            if not any(words):
                raise InputError(f"{found[name] / 'text'}: no transcript for '{utterance.key}'; add it")
    spoken = sorted({word for words in transcripts.values() for word in words})
    if missing := [word for word in spoken if word not in lexicon]:
        if len(missing) == len(spoken):
            raise InputError(f"{args.lexicon}: has none of the transcripts' words, such as '{missing[0]}'")
        log.warning("warning: %d words are not in the lexicon, such as %s", len(missing), ", ".join(missing[:8]))
    variants = {word: phonology.variants(tuple(lexicon.get(word, ()))) for word in spoken}
    prepared = []
    for name, utterances in sets.items():
        mfccs = dict(read_archive(args.feats / name / "feats.scp"))
        if lacking := [u.key for u in utterances if u.key not in mfccs]:
            raise InputError(f"{args.feats / name / 'feats.scp'}: no entry for '{lacking[0]}'; make the features again")
        prepared.append(
            [Transcribed(mfccs[u.key], [variants[w] for w in transcripts[name, u.key]]) for u in utterances]
        )
    others = [utterance for own in prepared[1:] for utterance in own]
    paths = iter(flat_start(prepared[0], others, phonology, settings, training_threads(), args.device))
    for name, utterances in sets.items():
        aligned, unit_lines, word_lines = [], list[str](), list[str]()
        for utterance, path in zip(utterances, paths):
            if path is None:
                log.warning("warning: %s is too short for its transcript; left out", utterance.key)
                continue
            words = transcripts[name, utterance.key]
            phones = phone_intervals(path, [lexicon.get(word, []) for word in words], phonology)
            aligned.append(replace(utterance, phones=tuple(phones)))
            renamed = [replace(one, unit=unit) for one, unit in zip(path, rename([one.unit for one in path]))]
            unit_lines += format_ctm(utterance.key, unit_intervals(renamed, phonology))
            word_lines += format_ctm(utterance.key, word_intervals(path, words))
        write_data_dir(step.out / name, aligned)
        write_lines(step.out / name / "units.ctm", unit_lines)
        write_lines(step.out / name / "words.ctm", word_lines)
    shutil.copyfile(args.table, step.out / "table.yaml")
    write_lines(step.out / "rules.json", [json.dumps({"rules": rules, "max_changes": settings.max_changes})])


if __name__ == "__main__":
    step = Step(__doc__, parallel=True, device=True)
    step.add_config()
    step.add("--table", type=Path, default=LANDMARKS, help="feature table with the units and rules")
    step.add("--lexicon", type=Path, default=CMUDICT, help="pronunciations (default: CMUdict)")
    step.add("--sets", default="train", help="sets to align, in a folder of data directories")
    step.add("data", type=Path, help="data directory with transcripts, or a folder of them")
    step.add("feats", type=Path, help="their MFCCs, with the mean removed and no deltas")
    step.run(lambda step: step.parallel([step], align, threads=training_threads()))
