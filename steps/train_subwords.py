#!/usr/bin/env python3
"""Learn sub-word units over pronunciations with sentencepiece, and a bigram over them.

They learn from the lexicon and from train's transcripts, without the words of any other set.

example: steps/train_subwords.py --config conf/subwords.yaml data/open exp/open/subwords
"""

import io
from pathlib import Path

import numpy as np

from afr.io.datadir import read_data_dir
from afr.io.lexicon import read_lexicon
from afr.io.settings import load_settings
from afr.workflow.sets import find_sets
from afr.workflow.step import Step

FIRST_LETTER = 0x4E00  # Each phone is written as one character that sentencepiece leaves alone.


def train_subwords(step: Step) -> None:
    import sentencepiece

    from afr.io.stamps import write_stamped
    from afr.search.subwords import SubwordSettings
    from afr.training.ngrams import bigram_log_probabilities

    settings, lexicon = load_settings(SubwordSettings, step.args.config), read_lexicon(step.args.corpus / "lexicon.txt")
    texts = {
        name: [(u.text or "").split() for u in read_data_dir(path)]
        for name, path in find_sets(step.args.corpus).items()
    }
    unseen = {word for name, own in texts.items() if not name.startswith("train") for words in own for word in words}
    hidden = {one for word in unseen for one in lexicon.get(word, ())}  # Their homophones would give them away.
    phones = sorted({phone for own in lexicon.values() for one in own for phone in one})
    letter = {phone: chr(FIRST_LETTER + number) for number, phone in enumerate(phones)}
    spelled = {word: "".join(map(letter.__getitem__, own[0])) for word, own in lexicon.items() if own[0] not in hidden}
    lines = [
        *spelled.values(),
        *(" ".join(spelled[w] for w in words if w in spelled) for words in texts.get("train", ())),
    ]
    model = io.BytesIO()
    sentencepiece.SentencePieceTrainer.train(
        sentence_iterator=iter(lines),
        model_writer=model,
        model_type="bpe",
        vocab_size=max(settings.pieces, len(phones) + 2),
        hard_vocab_limit=False,
        character_coverage=1.0,
        add_dummy_prefix=False,
        normalization_rule_name="identity",
        bos_id=-1,
        eos_id=-1,
        minloglevel=2,
        num_threads=1,
    )
    splitter = sentencepiece.SentencePieceProcessor(model_proto=model.getvalue())
    # Number 0, sentencepiece's unknown piece, never occurs and so serves as the pause.
    pieces = [
        [phones[ord(c) - FIRST_LETTER] for c in splitter.id_to_piece(n) if ord(c) >= FIRST_LETTER]
        for n in range(len(splitter))
    ]
    split = dict(zip(spelled.values(), splitter.encode(list(spelled.values()))))
    sequences = [[piece for word in line.split() for piece in split[word]] for line in lines]
    np.savez(step.out / "bigram.npz", log_probabilities=bigram_log_probabilities(sequences, len(pieces)))
    (step.out / "sentencepiece.model").write_bytes(model.getvalue())
    write_stamped(step.out / "pieces.json", {"pieces": pieces})


if __name__ == "__main__":
    step = Step(__doc__, parallel=True)
    step.add_config()
    step.add("corpus", type=Path, help="output of local/prepare_words.py")
    step.run(lambda step: step.parallel([step], train_subwords))
