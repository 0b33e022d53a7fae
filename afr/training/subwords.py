"""Learns sub-word units over pronunciations with sentencepiece, and a bigram over them."""

import io
from collections.abc import Collection, Sequence
from typing import NamedTuple

import numpy as np
import sentencepiece

from afr.records import Lexicon
from afr.training.ngrams import bigram_log_probabilities

_FIRST_LETTER = 0x4E00  # Each phone is written as one character that sentencepiece leaves alone.


class Subwords(NamedTuple):
    """`pieces` holds each unit's phones. Number 0, sentencepiece's unknown piece, has none and serves as the pause."""

    pieces: list[list[str]]
    bigram: np.ndarray
    sentencepiece_model: bytes


def _train_sentencepiece(lines: Sequence[str], size: int) -> bytes:
    model = io.BytesIO()
    sentencepiece.SentencePieceTrainer.train(
        sentence_iterator=iter(lines),
        model_writer=model,
        model_type="bpe",
        vocab_size=size,
        hard_vocab_limit=False,
        character_coverage=1.0,
        add_dummy_prefix=False,
        normalization_rule_name="identity",
        bos_id=-1,
        eos_id=-1,
        minloglevel=2,
        num_threads=1,
    )
    return model.getvalue()


def learn_subwords(
    lexicon: Lexicon, transcripts: Sequence[Sequence[str]], held_out: Collection[str], size: int
) -> Subwords:
    """Learn up to `size` units from the lexicon and transcripts, without the `held_out` words or their homophones."""
    hidden = {pronunciation for word in held_out for pronunciation in lexicon.get(word, ())}
    phones = sorted({phone for own in lexicon.values() for pronunciation in own for phone in pronunciation})
    letter_of = {phone: chr(_FIRST_LETTER + number) for number, phone in enumerate(phones)}
    phone_of = {letter: phone for phone, letter in letter_of.items()}
    spelled = {
        word: "".join(letter_of[phone] for phone in own[0]) for word, own in lexicon.items() if own[0] not in hidden
    }
    sentences = [" ".join(spelled[word] for word in words if word in spelled) for words in transcripts]
    lines = [*spelled.values(), *sentences]
    model = _train_sentencepiece(lines, max(size, len(phones) + 2))
    splitter = sentencepiece.SentencePieceProcessor(model_proto=model)
    pieces = [
        [phone_of[letter] for letter in splitter.id_to_piece(number) if letter in phone_of]
        for number in range(len(splitter))
    ]
    split = dict(zip(spelled.values(), splitter.encode(list(spelled.values()))))
    sequences = [[piece for word in line.split() for piece in split[word]] for line in lines]
    return Subwords(pieces, bigram_log_probabilities(sequences, len(pieces)), model)
