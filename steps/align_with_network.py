#!/usr/bin/env python3
"""Align training corpora in any languages with a trained model, for train_composed_network.py.

A data directory's utt2lang gives each utterance's language; without it, all are English. Each set gets phones.ctm,
units.ctm, words.ctm and utt2lang. The times are model-labelled, and what fits badly is left out or marked as noise.

example: steps/align_with_network.py exp/open/seed data/open/corpora exp/open/corpora_fbank exp/open/first_alignment
"""

import json
import shutil
from functools import partial
from pathlib import Path

from afr.errors import InputError
from afr.io.archive import index_script
from afr.io.datadir import read_map
from afr.io.settings import load_settings
from afr.io.text import write_lines
from afr.workflow.jobs import PerJob
from afr.workflow.sets import Part, find_sets, read_part_results, read_sets, split_into_parts, write_part_results
from afr.workflow.step import Step, log

FILES = ("units.ctm", "words.ctm", "phones.ctm", "utt2lang")


@PerJob
def open_set(data: Path, feats: Path, name: str) -> tuple[dict, dict[str, str]]:
    languages = find_sets(data)[name] / "utt2lang"
    return index_script(feats / name / "feats.scp"), read_map(languages) if languages.exists() else {}


def align_part(step: Step, part: Part) -> None:
    from afr.workflow.network_alignments import AlignSettings, align_utterances

    args = step.args
    entries, languages = open_set(args.data, args.feats, part.set_name)
    if lacking := [utterance.key for utterance in part.utterances if utterance.key not in entries]:
        raise InputError(f"{args.feats / part.set_name}: no features for '{lacking[0]}'; make them again")
    utterances = [(one, languages.get(one.key, "en"), entries[one.key]) for one in part.utterances]
    write_part_results(
        step.out, part, align_utterances(args.model, utterances, load_settings(AlignSettings, args.config))
    )


def align(step: Step) -> None:
    from afr.io.model import ModelFolder

    args, model = step.args, ModelFolder(step.args.model)
    card = model.manifest.networks.get(model.manifest.roles.align)
    if not card or model.network(model.manifest.roles.align).table.names_are_ipa:
        raise InputError(f"{args.model}: cannot align English; give the output of a step that trains a word network")
    sets = {name: [one for one in own if one.text] for name, own in read_sets(args.data, args.sets).items()}
    step.parallel(split_into_parts(sets, 300), partial(align_part, step))
    for name, utterances in sets.items():
        found = read_part_results(step.out, name)
        log.info("%s: %d of %d utterances fit their text", name or args.data, len(found), len(utterances))
        for file in FILES if found else ():
            write_lines(step.out / name / file, (line for own in found.values() for line in own[file]))
    shutil.rmtree(step.out / "results")
    for name, folder in find_sets(args.rest_from, "units.ctm").items() if args.rest_from else ():
        if name not in sets:
            shutil.copytree(folder, step.out / name, dirs_exist_ok=True)
    shutil.copyfile(model.part(card.folder) / card.table, step.out / "table.yaml")
    rules = {"rules": card.phone_set.rules, "max_changes": card.phone_set.max_changes}
    write_lines(step.out / "rules.json", [json.dumps(rules)])


if __name__ == "__main__":
    step = Step(__doc__, parallel=True)
    step.add_config()
    step.add("--sets", help="names of the sets to align (default: all)")
    step.add("--rest-from", type=Path, help="an earlier output, whose other sets are copied")
    step.add("model", type=Path, help="a model that aligns English, and that hears the features")
    step.add("data", type=Path, help="data directory with transcripts, or a folder of them")
    step.add("feats", type=Path, help="their filterbanks")
    step.run(align)
