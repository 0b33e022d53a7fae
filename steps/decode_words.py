#!/usr/bin/env python3
"""Recognize isolated words with some of a tuned decoder's systems.

Each OUT/SYSTEM/TASK/SET gets text, nbest.tsv, cohort (every word that the last stage kept), the best word's
alignment in words.ctm and phones.ctm, and costs.json. Times run from the audio to the words, on one thread.

example: steps/decode_words.py --task large --systems "phone three_stage" exp/open/paper data/open exp/open/decode/paper
"""

from pathlib import Path

from afr.workflow.sets import read_sets
from afr.workflow.step import Step


def decode(step: Step) -> None:
    from afr.workflow.word_decoding import WordDecoding, decode_sets

    args = step.args
    decoding = WordDecoding(args.decoder, tuple(args.posteriors), tuple(args.systems.split()), args.corpus, args.task)
    decode_sets(step, decoding, read_sets(args.corpus, args.sets))


if __name__ == "__main__":
    step = Step(__doc__, parallel=True)
    step.add(
        "--task",
        choices=("small", "large", "all"),
        default="large",
        help="a set's own words, vocabulary.txt or lexicon.txt",
    )
    step.add("--systems", required=True, help="names of the systems to run")
    step.add("--sets", default="dev test rhyme", help="sets to decode")
    step.add("--posteriors", type=Path, action="append", default=[], help="output of make_decoder_posteriors.py")
    step.add("decoder", type=Path, help="output of tune_decoder.py")
    step.add("corpus", type=Path, help="output of local/prepare_words.py")
    step.run(decode)
