"""A corpus's words and pauses, on disk, for cutting out words that sound as if said alone."""

from array import array
from bisect import bisect_right
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import NamedTuple

import numpy as np

from afr.training.corpus import Span
from afr.training.disk_array import DiskArray

PAUSE = 12  # frames
_LONG_PAUSE = 30


class Word(NamedTuple):
    """All in frames. Vowels are counted from the start of the utterance."""

    first: int
    end: int
    pause_before: int
    pause_after: int
    vowels_before: int
    vowels_to_end: int


class WordIndex:
    """`sustained(first, end)` marks the frames of vowels. `extent` is the first and last frame that a cut may reach."""

    def __init__(self, folder: Path, sustained: Callable[[int, int], np.ndarray], extent: Span) -> None:
        self.sustained, self.extent = sustained, extent
        self.pauses = DiskArray(folder, np.int64, 2)
        self._words, self._odds_to_word = DiskArray(folder, np.int64, len(Word._fields)), DiskArray(folder, np.float64)
        self._first_words, self._odds_to_utterance = array("q", [0]), array("d", [0])

    def __len__(self) -> int:
        return len(self._words)

    def add(self, utterance: Span, words: np.ndarray, counts: np.ndarray) -> None:
        """`words` is (words, 2) spans, from the utterance's first frame. The corpus has each word `counts` times."""
        start, length = utterance[0], utterance[1] - utterance[0]
        words = words.clip(0, length)
        is_heard = words[:, 1] > words[:, 0]
        if not is_heard.any():
            return
        (firsts, ends), counts = words[is_heard].T, counts[is_heard]
        before, after = firsts - np.append(0, ends[:-1]), np.append(firsts[1:], length) - ends
        vowels = np.append(0, np.cumsum(self.sustained(*utterance)))
        self._words.append(np.column_stack([start + firsts, start + ends, before, after, vowels[firsts], vowels[ends]]))
        self.pauses.append(start + np.column_stack([ends + 6, ends + after - 3])[after > _LONG_PAUSE])
        # Long words beside a pause are most like words said alone. Common ones would be learned by heart.
        likeness = np.clip(ends - firsts - 10, 1, 35) * np.where(after < PAUSE, 1, 4) * np.where(before < PAUSE, 1, 2.5)
        odds = self._odds_to_utterance[-1] + np.cumsum(likeness / counts**0.75)
        self._odds_to_word.append(odds)
        self._odds_to_utterance.append(odds[-1])
        self._first_words.append(len(self._words))

    def draw(self, random: np.random.Generator) -> Iterator[Word]:
        """Yield a word, drawn by its odds, and then the rest of its utterance."""
        odds = random.random() * self._odds_to_utterance[-1]
        utterance = bisect_right(self._odds_to_utterance, odds) - 1
        first, end = self._first_words[utterance : utterance + 2]
        chosen = first + int(self._odds_to_word.read(first, end)[:, 0].searchsorted(odds))
        return (Word(*row.tolist()) for row in self._words.read(chosen, end))
