#!/usr/bin/env python3
"""Prepare the English words of the games KLettres and KTuberling, as a test set of other accents.

A recording's word is the last part of its file's name. Those that CMUdict lacks are left out, as are letters and
sounds that are no words. Its group is the folder that it came from.

example: local/prepare_accents.py SOURCES/kde data/open/sets/vocabulary.txt data/open/accents
"""

from pathlib import Path

from afr.errors import InputError
from afr.io.audio import find_audio, read_audio
from afr.io.datadir import Utterance
from afr.language.english.dictionary import look_up
from afr.workflow.step import Step
from local.word_sets import RATE, with_clip, write_english_lists, write_word_sets

FOLDERS = {
    "KLettres-en": "usr/share/klettres/en/syllab",
    "KLettres-en_GB": "usr/share/klettres/en_GB/syllab",
    "KTuberling-en": "usr/share/ktuberling/sounds/en",
}
_SOUNDS = ("aw", "ch", "th")


def prepare(step: Step) -> None:
    utterances = []
    for voice, name in FOLDERS.items():
        if not (folder := Path(step.args.packages, name)).is_dir():
            raise InputError(f"{folder}: does not exist; unpack Debian's klettres-data and ktuberling-data there")
        for path in find_audio(folder):
            word = path.stem.rpartition("_")[2]
            if word not in _SOUNDS and look_up([word]):
                utterance = Utterance(f"{voice}-{path.stem}", voice, "", word, group=voice)
                utterances.append(with_clip(step, utterance, read_audio(path, RATE)))
    write_word_sets(step, {"test": utterances}, step.args.packages)
    write_english_lists(step.out, {"test": utterances}, step.args.vocabulary)


if __name__ == "__main__":
    step = Step(__doc__)
    step.add("packages", help="where `dpkg -x` unpacked klettres-data and ktuberling-data, or / if they are installed")
    step.add("vocabulary", type=Path, help="a lexicon of other words to choose among")
    step.run(prepare, also_reads=lambda args: [Path(args.packages, name) for name in FOLDERS.values()])
