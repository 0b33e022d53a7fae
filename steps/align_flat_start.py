#!/usr/bin/env python3
"""Align transcripts from a flat start. Models learn from the first of --sets and align them all.

Each set becomes a data directory with phones.ctm (the lexicon's phones), units.ctm (closures, releases and
allophones) and words.ctm. These times are model-labelled. A word that the lexicon lacks is aligned as noise.

example: steps/align_flat_start.py --config conf/align.yaml --lexicon lexicon.txt data/open exp/mfcc exp/alignment
"""

import json
import shutil
from pathlib import Path

from afr.io.lexicon import read_lexicon
from afr.io.settings import load_settings
from afr.io.tables import read_feature_table
from afr.io.text import write_lines
from afr.language.english.dictionary import CMUDICT
from afr.phonology.rules import Phonology
from afr.phonology.table import LANDMARKS
from afr.workflow.one_job import as_one_job
from afr.workflow.sets import find_sets
from afr.workflow.step import Step


def align(step: Step) -> None:
    from afr.training.flat_start import FlatStartSettings
    from afr.workflow.alignments import align_sets, read_transcribed_set, report_missing_words

    args, settings = step.args, load_settings(FlatStartSettings, step.args.config)
    table = read_feature_table(args.table)
    rules = list(table.rules) if settings.rules == ["all"] else settings.rules
    phonology = Phonology(table, rules, settings.max_changes)
    lexicon = read_lexicon(args.lexicon, knows=table.find_phone)
    folders = find_sets(args.data, only=args.sets.split())
    in_given_order = dict.fromkeys([*args.sets.split(), *folders])
    sets = [read_transcribed_set(name, folders[name], lexicon) for name in in_given_order if name in folders]
    report_missing_words(sets, lexicon, args.lexicon)
    align_sets(sets, args.feats, step.out, lexicon, phonology, settings, args.device)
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
    step.run(as_one_job(align))
