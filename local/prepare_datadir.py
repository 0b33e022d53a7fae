#!/usr/bin/env python3
"""Prepare Kaldi data directories for frame classification, from phones.ctm or else from text.

example: local/prepare_datadir.py my_data data/datadir
"""

from dataclasses import replace
from pathlib import Path

from afr.errors import InputError
from afr.io.tables import read_feature_table
from afr.phonology.table import ARTICULATORY
from afr.workflow.corpus import normalize_phones, read_user_sets, write_sets
from afr.workflow.step import Step

WORD_POSITIONS = ("_B", "_I", "_E", "_S")  # Kaldi's alignments mark them on every phone


def prepare(step: Step) -> None:
    root, table = step.args.corpus.resolve(), read_feature_table(step.args.table)
    sets = read_user_sets(root)
    labels = {phone.label for own in sets.values() for u in own for phone in u.phones or ()}
    ipa = table.is_ipa(labels) if step.args.alphabet == "auto" else step.args.alphabet == "ipa"
    needed = "phones.ctm" if labels else "text"
    if bare := [u.key for own in sets.values() for u in own if not (u.phones if labels else u.text)]:
        raise InputError(f"{root}: {needed} has nothing for {', '.join(bare[:20])}; add it or remove the recording")
    for utterances in sets.values():
        for index, utterance in enumerate(utterances):
            phones = [
                p._replace(label=p.label[:-2]) if p.label.endswith(WORD_POSITIONS) else p
                for p in utterance.phones or ()
            ]
            place = f"{root}: phones.ctm: {utterance.key}"
            utterances[index] = replace(utterance, phones=normalize_phones(phones, table, place, ipa=ipa))
    write_sets(step, sets, step.args.rate)


if __name__ == "__main__":
    step = Step(__doc__, parallel=True)
    step.add("--table", type=Path, default=ARTICULATORY, help="feature table that names the phones")
    step.add(
        "--alphabet", choices=("auto", "arpabet", "ipa"), default="auto", help="auto: IPA if any label is not ASCII"
    )
    step.add("--rate", type=int, default=16000, help="sample rate of the prepared audio")
    step.add("corpus", type=Path, help="one data directory, or a folder with train, test and perhaps dev")
    step.run(prepare)
