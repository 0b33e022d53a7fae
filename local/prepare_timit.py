#!/usr/bin/env python3
"""Prepare TIMIT without its sa sentences: the full corpus with its usual dev and core test sets, or a sample.

example: local/prepare_timit.py /corpora/TIMIT data/timit
"""

import re
from pathlib import Path

from afr.errors import InputError
from afr.io.datadir import Utterance
from afr.io.tables import read_feature_table
from afr.io.text import read_lines
from afr.phonology.table import ARTICULATORY, FeatureTable
from afr.records import Interval
from afr.workflow.corpus import SET_NAMES, Sets, hold_out, normalize_phones, write_sets
from afr.workflow.step import Step

RATE = 16000
CORE_TEST = """mdab0 mwbt0 felc0 mtas1 mwew0 fpas0 mjmp0 mlnt0 fpkt0 mlll0 mtls0 fjlm0 mbpm0 mklt0 fnlp0 mcmj0 mjdh0
    fmgd0 mgrt0 mnjm0 fdhc0 mjln0 mpam0 fmld0"""
DEV = """faks0 fdac1 fjem0 mgwt0 mjar0 mmdb1 mmdm2 mpdf0 fcmh0 fkms0 mbdg0 mbwm0 mcsh0 fadg0 fdms0 fedw0 mgjf0 mglb0
    mrtk0 mtaa0 mtdt0 mthc0 mwjg0 fnmr0 frew0 fsem0 mbns0 mmjr0 mdls0 mdlf0 mdvc0 mers0 fmah0 fdrw0 mrcs0 mrjm4 fcal1
    mmwh0 fjsj0 majc0 mjsw0 mreb0 fgjd0 fjmg0 mroa0 mteb0 mjfc0 mrjr0 fmml0 mrws1"""
SET_OF_SPEAKER = dict.fromkeys(CORE_TEST.split(), "test") | dict.fromkeys(DEV.split(), "dev")


def read_times(path: Path) -> list[Interval]:
    """Read a .phn or .wrd file, whose times are in samples."""
    intervals = []
    for number, line in read_lines(path):
        match = re.fullmatch(r"(\d+)\s+(\d+)\s+(\S+)", line)
        if not match or int(match[1]) > int(match[2]):
            raise InputError(f"{path}:{number}: expected 'START END LABEL' in samples, found '{line}'; correct it")
        intervals.append(Interval(int(match[1]) / RATE, int(match[2]) / RATE, match[3]))
    if not intervals:
        raise InputError(f"{path}: holds no labels; restore the file")
    return intervals


def find_utterances(root: Path, table: FeatureTable) -> dict[Path, Utterance]:
    """Return each utterance under the path of its .phn file."""
    files = {str(path).lower(): path for path in sorted(root.rglob("*"))}
    utterances = {}
    for name, path in files.items():
        if not re.fullmatch(r"s[ix]\d+\.(phn|wav|sph)", path.name.lower()):
            continue
        stem = name[:-4]
        audio = next((files[stem + end] for end in (".wav", ".sph", ".wav.wav") if stem + end in files), None)
        if not audio or f"{stem}.phn" not in files:
            raise InputError(f"{path}: its {'.phn' if audio else 'audio'} file is missing; restore it")
        if name.endswith(".phn"):
            speaker, words = path.parent.name.lower().split("-")[-1], files.get(f"{stem}.wrd")
            utterances[path] = Utterance(
                key=f"{speaker}_{path.stem.lower()}",
                speaker=speaker,
                source=str(audio),
                text=" ".join(word.label for word in read_times(words)) if words else None,
                phones=normalize_phones(read_times(path), table, path),
            )
    if not utterances:
        raise InputError(f"{root}: no files such as SX65.PHN below it; give TIMIT's top folder")
    return utterances


def prepare(step: Step) -> None:
    root = step.args.corpus.resolve()
    utterances = find_utterances(root, read_feature_table(step.args.table))
    sets: Sets = {name: [] for name in (*SET_NAMES, "unused")}
    for path, utterance in utterances.items():
        in_train = "train" in (part.lower() for part in path.relative_to(root).parts)
        sets["train" if in_train else SET_OF_SPEAKER.get(utterance.speaker, "unused")].append(utterance)
    unused = sets.pop("unused")
    if not sets["train"]:
        sets = hold_out(list(utterances.values()), ("dev", "test"), root)
    elif not (sets["dev"] and sets["test"]):  # A part of the corpus, without the usual speakers.
        tested = sets["test"] + sets["dev"] + unused
        sets = hold_out(sets["train"], ("dev",) if tested else ("dev", "test"), root) | (
            {"test": tested} if tested else {}
        )
    write_sets(step, sets, step.args.rate)


if __name__ == "__main__":
    step = Step(__doc__, parallel=True)
    step.add("--table", type=Path, default=ARTICULATORY, help="feature table that names the phones")
    step.add("--rate", type=int, default=RATE, help="sample rate of the prepared audio")
    step.add("corpus", type=Path, help="the folder that holds TRAIN and TEST, or the speakers' folders")
    step.run(prepare)
