"""Draws training excerpts from labelled speech: running speech at another tempo, or words cut out and slowed down."""

from dataclasses import dataclass

import numpy as np

PADDING = -1.0
_PAUSE = 12  # frames
# Where a word borders on other speech, it is cut off bluntly, keeps that speech, or else fades into a pause.
_BLUNT_SHARE, _KEPT_SHARE = 0.4, 0.3


@dataclass(frozen=True)
class ExcerptSettings:
    """Lengths are in 10 ms frames, and a stretch multiplies durations."""

    lengths: tuple[int, ...] = (128, 256)
    stretch: tuple[float, float] = (0.85, 1.2)
    cut_share: float = 0.0
    cut_lengths: tuple[int, ...] = (64, 80, 96, 128)
    cut_stretch: tuple[float, float] = (0.9, 1.6)


@dataclass(frozen=True)
class Excerpts:
    """Each (rows, frames). `positions` index the corpus, or are PADDING; `recorded` is false for digital silence."""

    positions: np.ndarray
    log_gains: np.ndarray
    recorded: np.ndarray


class ExcerptSampler:
    """`utterances` are (count, 2) spans of a corpus's frames; `sustained` marks the frames of vowels.

    `words` is (count, 3): each word's span, and how often the corpus has that word.
    """

    def __init__(
        self, utterances: np.ndarray, words: np.ndarray, sustained: np.ndarray, settings: ExcerptSettings
    ) -> None:
        self._utterances, self._words, self._sustained, self._settings = utterances, words, sustained, settings
        self._vowels_before = np.append(0, np.cumsum(sustained))
        first, end = utterances[np.searchsorted(utterances[:, 1], words[:, 0], side="right")].T
        self._pause_before = words[:, 0] - np.maximum(first, np.append(0, words[:-1, 1]))
        self._pause_after = np.minimum(end, np.append(words[1:, 0], utterances[-1, 1])) - words[:, 1]
        self._joins_next = (words[:, 1] + self._pause_after < end) & (self._pause_after < _PAUSE)
        self._pauses = np.stack([words[:, 1] + 6, words[:, 1] + self._pause_after - 3], axis=1)[self._pause_after > 30]
        # Long words beside a pause are most like words said alone. Common ones would be learnt by heart.
        likeness = np.clip(words[:, 1] - words[:, 0] - 10, 1, 35) * np.where(self._pause_after < _PAUSE, 1, 4)
        self._word_odds = np.cumsum(likeness * np.where(self._pause_before < _PAUSE, 1, 2.5) / words[:, 2] ** 0.75)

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

    def _choose_words(self, random: np.random.Generator, stretches: np.ndarray, room: int) -> tuple[int, int]:
        """Return the first and last of some words in a row that fill the room well, given (other, vowel) stretches."""

        def frames(first: int, last: int) -> float:
            start, end = self._words[first, 0], self._words[last, 1]
            vowels = self._vowels_before[end] - self._vowels_before[start]
            return stretches[0] * (end - start - vowels + 5) + stretches[1] * vowels

        for _ in range(10):
            first = last = int(np.searchsorted(self._word_odds, random.uniform(0, self._word_odds[-1])))
            while self._joins_next[last] and frames(first, last + 1) < room:
                last += 1
            if 0.65 * room < frames(first, last) < 1.1 * room:
                break
        return first, last

    def _cut_words(
        self, random: np.random.Generator, positions: np.ndarray, log_gains: np.ndarray, recorded: np.ndarray
    ) -> None:
        length = len(positions)
        if random.random() < 0.01:  # noise alone
            recorded[:] = True
            return
        stretches = _log_uniform(random, self._settings.cut_stretch) * np.array([1, random.uniform(1, 1.4)])
        first_word, last_word = self._choose_words(random, stretches, room := length - 18)
        first, end = self._words[first_word, 0], self._words[last_word, 1]
        durations = stretches[self._sustained[first:end].astype(int)]
        knots = np.arange(0, len(durations) + 8, 8)
        durations *= np.exp(np.interp(np.arange(len(durations)), knots, random.normal(0, 0.2, len(knots))))
        durations[-random.integers(6, 18) :] *= random.uniform(1, 1.9)  # A word's last sounds are drawn out.
        edges = np.append(0, np.cumsum(durations * min(1, room / durations.sum())))
        count = max(int(edges[-1]), 1)
        start = random.integers(3, (length - count) // 2 + 1)
        time, spoken = np.arange(count), slice(start, start + count)
        positions[spoken] = np.interp(time + 0.5, edges, np.arange(first, end + 1) - 0.5).clip(first, end - 1)
        recorded[spoken] = True
        # Each side, seen from the word outwards: its rows, its direction, the frame beyond it, and the pause there.
        sides = (
            (np.arange(start)[::-1], -1, first - 1, self._pause_before[first_word]),
            (np.arange(start + count, length), 1, end, self._pause_after[last_word]),
        )
        for rows, direction, beyond, pause in sides:
            edge = random.random() if pause < _PAUSE else 1
            rows = rows[: 0 if edge < _BLUNT_SHARE or random.random() < 0.2 else random.integers(60)]
            recorded[rows] = True
            if edge < _BLUNT_SHARE + _KEPT_SHARE:
                further = direction * np.arange(len(rows)) / stretches.mean()
                positions[rows] = np.clip(beyond + further, 0, len(self._sustained) - 1)
                continue
            if pause < _PAUSE:  # The pause is a real one, with its breaths.
                fade = random.uniform(1, 12) if direction > 0 else random.uniform(0.5, 4)
                log_gains[spoken] -= 2.5 * (1 - time[::-direction] / fade).clip(0)
                if not len(self._pauses):
                    continue
                beyond, last = self._pauses[random.integers(len(self._pauses))][::direction]
                pause = abs(last - beyond)
            positions[rows] = beyond + direction * np.minimum(np.arange(len(rows)), pause - 1)
            log_gains[rows] = random.uniform(-1, 2.5) * np.minimum(np.arange(len(rows)) / 5, 1)


def _log_uniform(random: np.random.Generator, bounds: tuple[float, float]) -> float:
    return bounds[0] * (bounds[1] / bounds[0]) ** random.random()
