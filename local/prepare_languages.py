#!/usr/bin/env python3
"""Prepare VoxAngeles' words, for tuning and measuring in other languages.

The languages go to dev and test in turn, in the order of their codes. A language is both speaker and group.
lexicon.txt has each distinct pronunciation as the phoneticians wrote it, under a made-up name, and phones.ctm has
their times. With --noises, the set `voices` holds dev's words and those noises.

example: local/prepare_languages.py --noises data/open/commands/dev DATA/languages data/open/languages
"""

from pathlib import Path

from afr.errors import InputError
from afr.io.audio import find_audio, read_audio
from afr.io.datadir import Utterance, make_key, read_data_dir
from afr.io.lexicon import write_lexicon
from afr.io.textgrid import find_tier, read_textgrid
from afr.records import Interval
from afr.workflow.step import Step
from local.word_sets import RATE, with_clip, write_word_sets

_AS_LETTERS = str.maketrans("0123456789", "abcdefghij")  # A language's text reader would say digits aloud.


def read_phones(path: Path) -> tuple[Interval, ...]:
    tiers = read_textgrid(path)
    tier = find_tier(tiers, "phone" if any(tier.name == "phone" for tier in tiers) else "phones", path)
    if not (phones := tuple(item._replace(label=item.label.strip()) for item in tier.items if item.label.strip())):
        raise InputError(f"{path}: has no phones; restore it, or remove its recording")
    return phones


def prepare(step: Step) -> None:
    paths = find_audio(step.args.corpus)
    languages = sorted({path.parent.name for path in paths})
    sets: dict[str, list[Utterance]] = {"dev": [], "test": []}
    names: dict[tuple[str, ...], str] = {}
    for path in paths:
        language, phones = make_key(path.parent.name), read_phones(path.with_suffix(".TextGrid"))
        name = names.setdefault(tuple(phone.label for phone in phones), f"w{len(names):04}".translate(_AS_LETTERS))
        utterance = Utterance(make_key(path.stem), language, "", name, phones=phones, group=language)
        half = "test" if languages.index(path.parent.name) % 2 else "dev"
        sets[half].append(with_clip(step, utterance, read_audio(path, RATE)))
    if step.args.noises:
        sets["voices"] = [*sets["dev"], *(noise for noise in read_data_dir(step.args.noises) if not noise.text)]
    write_word_sets(step, sets, step.args.corpus)
    write_lexicon(step.out / "lexicon.txt", {name: [phones] for phones, name in names.items()})


if __name__ == "__main__":
    step = Step(__doc__)
    step.add("--noises", type=Path, help="a data directory whose recordings without a transcript are noises")
    step.add("corpus", type=Path, help="a folder for each language, with recordings and their TextGrids")
    step.run(prepare)
