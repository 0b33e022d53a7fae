"""Guesses a pronunciation from a spelling, with the sequence network run over letters."""

import json
from collections.abc import Sequence
from itertools import groupby
from pathlib import Path

import numpy as np

from afr.acoustic.weights import Runner, Weights, log_softmax, read_weights

CARD = "g2p.json"
LETTERS = " abcdefghijklmnopqrstuvwxyz'"
_LIKELY = np.log(0.2)  # how probable a second choice must be to give a second pronunciation


def one_hot(words: Sequence[str]) -> np.ndarray:
    """Return (words, letters + 2, alphabet) for words of one length; a space marks each edge."""
    return np.eye(len(LETTERS), dtype=np.float32)[[[LETTERS.index(letter) for letter in f" {word} "] for word in words]]


class G2p:
    """Each letter gives two outputs. As in CTC, output 0 is no phone and repeats merge."""

    def __init__(self, weights: Weights, phones: Sequence[str]) -> None:
        self._runner, self._phones = Runner(weights), phones

    def guess(self, word: str) -> list[tuple[str, ...]]:
        """Return the likeliest pronunciation and perhaps a second; none for a word without English letters."""
        letters = "".join(letter for letter in word if letter in LETTERS[1:])
        if not letters.strip("'"):
            return []
        scores = log_softmax(self._runner.frame_logits(self._runner.hidden(one_hot([letters])[0])))
        ranked = np.argsort(-scores, axis=1)
        best, seconds = ranked[:, 0], scores[np.arange(len(scores)), ranked[:, 1]]
        paths = [best, np.where((seconds == seconds.max()) & (seconds > _LIKELY), ranked[:, 1], best)]
        guesses = (tuple(self._phones[label - 1] for label, _ in groupby(path) if label) for path in paths)
        return [guess for guess in dict.fromkeys(guesses) if guess]


def read_g2p(folder: Path) -> G2p:
    return G2p(read_weights(folder), json.loads((folder / CARD).read_bytes())["phones"])
