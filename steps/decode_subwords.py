#!/usr/bin/env python3
"""Decode any speech into sub-word units with times (units.ctm), knowing no word list.

With --lexicon, each result then retrieves a cohort of words, and miss rates are measured. A set with phones.ctm gets
its phone error, over TIMIT's usual 39 phones without silence.

example: steps/decode_subwords.py --lexicon words.txt exp/open/networks/fast exp/open/subwords data/open/test exp/units
"""

from pathlib import Path

from afr.io.settings import load_settings
from afr.workflow.sets import read_sets
from afr.workflow.step import Step


def decode(step: Step) -> None:
    from afr.search.subwords import SubwordSettings
    from afr.workflow.subword_decoding import SubwordDecoding, decode_sets

    args, settings = step.args, load_settings(SubwordSettings, step.args.config)
    sets = read_sets(args.data, args.sets)
    if args.pool:
        sets = {args.pool: [utterance for own in sets.values() for utterance in own]}
    decode_sets(step, SubwordDecoding(args.network, args.subwords, args.lexicon, settings), sets)


if __name__ == "__main__":
    step = Step(__doc__, parallel=True)
    step.add_config()
    step.add("--lexicon", type=Path, help="words to retrieve, after decoding")
    step.add("--sets", help="names of the sets to decode (default: all)")
    step.add("--pool", help="treat all the sets as one of this name")
    step.add("network", type=Path, help="output of train_word_network.py")
    step.add("subwords", type=Path, help="output of train_subwords.py")
    step.add("data", type=Path, help="data directory, or a folder of them")
    step.run(decode)
