#!/usr/bin/env python3
"""Learn sub-word units over pronunciations with sentencepiece, and a bigram over them.

They learn from the lexicon and from train's transcripts, without the words of any other set.

example: steps/train_subwords.py --config conf/subwords.yaml data/open exp/open/subwords
"""

from pathlib import Path

import numpy as np

from afr.io.lexicon import read_lexicon
from afr.io.settings import load_settings
from afr.io.stamps import write_stamped
from afr.workflow.one_job import as_one_job
from afr.workflow.sets import read_sets
from afr.workflow.step import Step


def train_subwords(step: Step) -> None:
    from afr.search.subwords import SubwordSettings
    from afr.training.subwords import learn_subwords

    settings, lexicon = load_settings(SubwordSettings, step.args.config), read_lexicon(step.args.corpus / "lexicon.txt")
    texts = {name: [(u.text or "").split() for u in own] for name, own in read_sets(step.args.corpus).items()}
    held_out = {word for name, own in texts.items() if not name.startswith("train") for words in own for word in words}
    subwords = learn_subwords(lexicon, texts.get("train", []), held_out, settings.pieces)
    np.savez(step.out / "bigram.npz", log_probabilities=subwords.bigram)
    (step.out / "sentencepiece.model").write_bytes(subwords.sentencepiece_model)
    write_stamped(step.out / "pieces.json", {"pieces": subwords.pieces})


if __name__ == "__main__":
    step = Step(__doc__, parallel=True)
    step.add_config()
    step.add("corpus", type=Path, help="output of local/prepare_words.py")
    step.run(as_one_job(train_subwords, threaded=False))
