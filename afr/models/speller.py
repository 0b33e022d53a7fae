"""Guesses a pronunciation from a spelling, with the sequence network run over letters."""

from collections.abc import Sequence
from itertools import groupby

import numpy as np

from afr.models.runtime import FRAMES, log_softmax, open_session

LETTERS = " abcdefghijklmnopqrstuvwxyz'"
_LIKELY = np.log(0.2)  # how probable a second choice must be to give a second pronunciation


def one_hot(words: Sequence[str]) -> np.ndarray:
    """Return (words, letters + 2, alphabet) for words of one length; a space marks each edge."""
    return np.eye(len(LETTERS), dtype=np.float32)[[[LETTERS.index(letter) for letter in f" {word} "] for word in words]]


class Speller:
    """Each letter gives two outputs. As in CTC, output 0 is no phone and repeats merge."""

    def __init__(self, trunk: bytes, arrays: dict[str, np.ndarray], phones: Sequence[str]) -> None:
        self._session, self._phones = open_session(trunk), phones
        self._weight, self._bias = arrays[f"{FRAMES}.weight"], arrays[f"{FRAMES}.bias"]

    def guess(self, word: str) -> list[tuple[str, ...]]:
        """Return the likeliest pronunciation and perhaps a second; none for a word without English letters."""
        letters = "".join(letter for letter in word if letter in LETTERS[1:])
        if not letters.strip("'"):
            return []
        hidden = self._session.run(None, {"frames": one_hot([letters])})[0][0]
        scores = log_softmax((hidden @ self._weight.T + self._bias).reshape(2 * len(hidden), -1))
        ranked = np.argsort(-scores, axis=1)
        best, seconds = ranked[:, 0], scores[np.arange(len(scores)), ranked[:, 1]]
        paths = [best, np.where((seconds == seconds.max()) & (seconds > _LIKELY), ranked[:, 1], best)]
        guesses = (tuple(self._phones[label - 1] for label, _ in groupby(path) if label) for path in paths)
        return [guess for guess in dict.fromkeys(guesses) if guess]
