#!/usr/bin/env python3
"""Prepare running speech that training does not hold, to calibrate and measure keyword spotting on.

`learners` is speechocean762's test set, split as in prepare_children.py. `mboshi` is the Mboshi corpus's dev set,
without tone and with a lexicon in IPA: one speaker is dev, and the other two are test.

example: local/prepare_sentences.py SOURCES/speechocean762 SOURCES/mboshi data/open/sentences
"""

import argparse
import wave
from pathlib import Path

import numpy as np

from afr.io.datadir import Utterance, make_key
from afr.io.lexicon import write_lexicon
from afr.io.samples import to_float
from afr.workflow.step import Step
from local import mboshi
from local.prepare_children import read_sentences
from local.word_sets import with_clip, write_word_sets

_MBOSHI_SPEAKERS = {"dev": ["kouarata"], "test": ["abiayi", "martial"]}


def _mboshi_sentence(step: Step, speaker: str, path: Path) -> Utterance:
    """Some of the corpus's headers claim more sound than there is, so each file is written again."""
    with wave.open(str(path)) as file:
        samples, rate = to_float(np.frombuffer(file.readframes(file.getnframes()), "<i2")), file.getframerate()
    return with_clip(step, Utterance(make_key(path.stem), speaker, "", mboshi.transcript(path)), samples, rate)


def prepare(step: Step) -> None:
    learners, root = Path(step.args.speechocean762).absolute(), Path(step.args.mboshi).absolute()
    write_word_sets(step, {f"learners/{split}": own for split, own in read_sentences(learners).items()}, learners)
    for split, speakers in _MBOSHI_SPEAKERS.items():
        own = [_mboshi_sentence(step, one, path) for one in speakers for path in mboshi.recordings(root, one)]
        write_word_sets(step, {f"mboshi/{split}": own}, root)
    write_lexicon(step.out / "mboshi/lexicon.txt", mboshi.lexicon(root))


def _inputs(args: argparse.Namespace) -> list[Path]:
    return [Path(args.speechocean762, "test"), *mboshi.recordings(Path(args.mboshi), "*")]


if __name__ == "__main__":
    step = Step(__doc__)
    step.add("speechocean762", help="the folder that holds test and WAVE")
    step.add("mboshi", help="the folder that holds full_corpus_newsplit")
    step.run(prepare, also_reads=_inputs)
