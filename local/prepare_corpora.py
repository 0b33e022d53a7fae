#!/usr/bin/env python3
"""Write a data directory OUT/NAME, with utt2lang, for each corpus of a list. The audio stays where it is.

An entry names a `reader` and a `folder`, below SOURCES or absolute. It may name a `part` of the corpus, and a
`language` where the layout tells none: a voice of espeak-ng. A recording that is missing is skipped.

example: local/prepare_corpora.py conf/corpora.yaml DATA/sources data/corpora
"""

import argparse
import re
from pathlib import Path

from afr.errors import InputError
from afr.io.datadir import Utterance, make_key, write_data_dir
from afr.io.settings import convert
from afr.io.text import read_yaml, write_lines
from afr.workflow.step import Step, log
from local.corpora.entry import Entry
from local.corpora.readers import READERS


def read_entries(args: argparse.Namespace) -> dict[str, Entry]:
    entries: dict[str, Entry] = convert(dict[str, Entry], read_yaml(args.corpora), str(args.corpora))
    if not entries:
        raise InputError(f"{args.corpora}: lists no corpus; add a line such as 'an4: {{reader: an4, folder: an4}}'")
    for name, entry in entries.items():
        place = f"{args.corpora}: {name}"
        if not re.fullmatch(r"\w+", name):
            raise InputError(f"{place}: rename it with only letters, digits and underscores")
        if entry.reader not in READERS:
            raise InputError(f"{place}: unknown reader '{entry.reader}'; the readers are {', '.join(READERS)}")
        if entry.part not in (None, *(parts := READERS[entry.reader].parts)):
            raise InputError(f"{place}: unknown part '{entry.part}'; the parts are {', '.join(parts)}")
        if not (folder := Path(args.sources, entry.folder)).is_dir():
            raise InputError(f"{place}: {folder} is not a folder; unpack the corpus there, or remove the entry")
    return entries


def folders(args: argparse.Namespace) -> list[Path]:
    return [Path(args.sources, entry.folder) for entry in read_entries(args).values()]


def write_corpus(out: Path, entry: Entry, folder: Path, place: str) -> None:
    reader, utterances, languages = READERS[entry.reader], {}, {}
    for clip in reader.read(folder, entry.part or reader.parts[0]):
        if not clip.audio.is_file():
            continue
        speaker = make_key(f"{out.name}-{clip.speaker}")
        key = make_key(f"{speaker}-{clip.name}") if clip.name else speaker
        utterances[key] = Utterance(key, speaker, str(clip.audio), clip.text and " ".join(clip.text.split()))
        if language := entry.language or clip.language:
            languages[key] = language
        elif clip.text:
            raise InputError(f"{place}: the layout tells no language; add one, such as 'language: ru'")
    if not utterances:
        raise InputError(f"{place}: the reader {entry.reader} found no recording to use in {folder}; correct the entry")
    write_data_dir(out, list(utterances.values()))
    if languages:
        write_lines(out / "utt2lang", (f"{key} {language}" for key, language in sorted(languages.items())))
    log.info("%s: %d utterances", out.name, len(utterances))


def prepare(step: Step) -> None:
    for name, entry in read_entries(step.args).items():
        folder = Path(step.args.sources, entry.folder).absolute()
        write_corpus(step.out / name, entry, folder, f"{step.args.corpora}: {name}")


if __name__ == "__main__":
    step = Step(__doc__)
    step.add("corpora", type=Path, help="the list of corpora, in YAML")
    step.add("sources", help="the folder that holds them")  # not a Path: only the listed folders are inputs
    step.run(prepare, also_reads=folders)
