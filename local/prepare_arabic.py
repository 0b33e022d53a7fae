#!/usr/bin/env python3
"""Prepare the Arabic commands of the speakers that training leaves out, as a test set for rejection.

lexicon.txt holds these words in IPA, and the vocabulary's.

example: local/prepare_arabic.py SOURCES/arabic data/open/languages/lexicon.txt data/open/arabic
"""

import re
from pathlib import Path

from afr.io.audio import read_audio
from afr.io.datadir import Utterance, make_key
from afr.io.lexicon import read_lexicon, write_lexicon
from afr.phonology.ipa import phones_of
from afr.records import Lexicon
from afr.workflow.step import Step
from local.corpora.readers import read_arabic_commands
from local.word_sets import RATE, with_clip, write_word_sets


def prepare(step: Step) -> None:
    utterances, commands = [], Lexicon()
    for clip in read_arabic_commands(step.args.corpus, "held_out"):
        word = re.sub(r"\W", "", clip.audio.parent.name)
        commands[word] = [tuple(phones_of(clip.text or ""))]
        utterance = Utterance(make_key(f"{clip.speaker}-{clip.name}"), clip.speaker, "", word)
        utterances.append(with_clip(step, utterance, read_audio(clip.audio, RATE)))
    write_word_sets(step, {"test": utterances}, step.args.corpus)
    others = {word: own for word, own in read_lexicon(step.args.vocabulary).items() if own not in commands.values()}
    write_lexicon(step.out / "lexicon.txt", others | commands)


if __name__ == "__main__":
    step = Step(__doc__)
    step.add("corpus", type=Path, help="the folder that holds dataset")
    step.add("vocabulary", type=Path, help="an IPA lexicon of other words to fill lists with")
    step.run(prepare)
