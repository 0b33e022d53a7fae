"""Draws training excerpts from labelled speech: running speech at another tempo, or words cut out and slowed down."""

from dataclasses import dataclass

import numpy as np

PADDING = -1.0


@dataclass(frozen=True)
class ExcerptSettings:
    """Lengths are in 10 ms frames, and a stretch multiplies durations."""

    lengths: tuple[int, ...] = (128, 256)
    stretch: tuple[float, float] = (0.85, 1.2)
    cut_share: float = 0.0
    cut_lengths: tuple[int, ...] = (64, 80, 96, 128, 160)
    cut_stretch: tuple[float, float] = (0.9, 1.6)


@dataclass(frozen=True)
class Excerpts:
    """Each (rows, frames). `positions` index the corpus, or are PADDING; `recorded` is false for digital silence."""

    positions: np.ndarray
    log_gains: np.ndarray
    recorded: np.ndarray


class ExcerptSampler:
    """`utterances` and `words` are (count, 2) spans of a corpus's frames; `sustained` marks the frames of vowels."""

    def __init__(
        self, utterances: np.ndarray, words: np.ndarray, sustained: np.ndarray, settings: ExcerptSettings
    ) -> None:
        self._utterances, self._words, self._sustained, self._settings = utterances, words, sustained, settings
        # Short words in running speech are reduced, unlike any word said alone.
        self._word_odds = np.cumsum(np.clip(words[:, 1] - words[:, 0] - 10, 1, 35))
        self._utterance_of_word = np.searchsorted(utterances[:, 1], words[:, 0], side="right")

    def draw(self, frames: int, random: np.random.Generator) -> Excerpts:
        """Return rows of one length that hold about `frames` in all."""
        cut = len(self._words) > 0 and random.random() < self._settings.cut_share
        length = 2 * (random.choice(self._settings.cut_lengths if cut else self._settings.lengths) // 2)
        shape = max(1, frames // length), length
        excerpts = Excerpts(np.full(shape, PADDING), np.zeros(shape, np.float32), np.zeros(shape, np.bool_))
        for row in zip(excerpts.positions, excerpts.log_gains, excerpts.recorded):
            (self._cut_words if cut else self._crop)(random, *row)
        return excerpts

    def _crop(self, random: np.random.Generator, positions: np.ndarray, _: np.ndarray, recorded: np.ndarray) -> None:
        chosen = random.integers(self._utterances[-1, 1])
        first, end = self._utterances[np.searchsorted(self._utterances[:, 1], chosen, side="right")]
        wanted = (np.arange(len(positions)) - len(positions) / 2) / _log_uniform(random, self._settings.stretch)
        low, high = sorted((first - 10 - wanted[0], end + 10 - wanted[-1]))
        wanted += np.clip(chosen, low, high)
        recorded[:] = (wanted >= first) & (wanted <= end - 1)
        positions[recorded] = wanted[recorded]

    def _cut_words(
        self, random: np.random.Generator, positions: np.ndarray, log_gains: np.ndarray, recorded: np.ndarray
    ) -> None:
        length = len(positions)
        if random.random() < 0.01:  # noise alone
            recorded[:] = True
            return
        stretch, vowel_stretch = _log_uniform(random, self._settings.cut_stretch), random.uniform(1, 1.4)
        room = length - 14
        for _ in range(6):  # Prefer a word that suits the row.
            word = np.searchsorted(self._word_odds, random.integers(self._word_odds[-1]), side="right")
            first, end = self._words[word]
            if (end - first) * stretch * 1.3 < room:
                break
        while (
            word + 1 < len(self._words)
            and self._utterance_of_word[word + 1] == self._utterance_of_word[word]
            and (self._words[word + 1, 1] - first) * stretch * 1.3 < room
        ):
            word += 1
            end = self._words[word, 1]
        durations = np.where(self._sustained[first:end], stretch * vowel_stretch, stretch)
        durations[-15:] *= random.uniform(1, 1.5)  # A last syllable is drawn out.
        edges = np.append(0, np.cumsum(durations * min(1, room / durations.sum())))
        count = max(int(edges[-1]), 1)
        start = random.integers(6, length - count - 5)
        spoken = slice(start, start + count)
        positions[spoken] = np.interp(np.arange(count) + 0.5, edges, np.arange(first, end + 1) - 0.5).clip(
            first, end - 1
        )
        rise, fall = random.uniform(0.5, 4), random.uniform(1, 14)
        time = np.arange(count)
        log_gains[spoken] = -3 * ((1 - time / rise).clip(0) + (1 - time[::-1] / fall).clip(0))
        before, after = np.where(random.random(2) < 0.35, 0, random.integers(0, 40, 2))
        recorded[max(start - before, 0) : start + count + after] = True


def _log_uniform(random: np.random.Generator, bounds: tuple[float, float]) -> float:
    return bounds[0] * (bounds[1] / bounds[0]) ** random.random()
