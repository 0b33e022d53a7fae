"""Draws training excerpts from labelled speech: running speech at another tempo, or words cut out and slowed down."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from afr.training.corpus import PADDING, Spans
from afr.training.word_index import PAUSE, Word, WordIndex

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


@dataclass(frozen=True)
class Source:
    """One of the corpora that are mixed. It gives rows in proportion to its weight, whatever its size."""

    utterances: Spans
    words: WordIndex | None = None
    weight: float = 1.0


class ExcerptSampler:
    def __init__(self, sources: Sequence[Source], settings: ExcerptSettings) -> None:
        self._sources, self._settings = sources, settings
        self.frames = sum(source.utterances.frames for source in sources)
        weights = np.array([source.weight for source in sources])
        self._shares = weights / weights.sum()

    def draw(self, frames: int, random: np.random.Generator) -> Excerpts:
        """Return rows of one length that hold about `frames` in all."""
        cut = any(source.words for source in self._sources) and random.random() < self._settings.cut_share
        length = 2 * (random.choice(self._settings.cut_lengths if cut else self._settings.lengths) // 2)
        shape = max(1, frames // length), length
        excerpts = Excerpts(np.full(shape, PADDING), np.zeros(shape, np.float32), np.zeros(shape, np.bool_))
        chosen = random.choice(len(self._sources), shape[0], p=self._shares)
        for number, positions, log_gains, recorded in zip(
            chosen, excerpts.positions, excerpts.log_gains, excerpts.recorded
        ):
            source = self._sources[number]
            if cut and source.words:
                self._cut_words(source.words, random, positions, log_gains, recorded)
            else:
                self._crop(source.utterances, random, positions, recorded)
        return excerpts

    def _crop(
        self, utterances: Spans, random: np.random.Generator, positions: np.ndarray, recorded: np.ndarray
    ) -> None:
        chosen = utterances.corpus_frames(random.integers(utterances.frames))
        first, end = utterances.around(chosen)
        wanted = (np.arange(len(positions)) - len(positions) / 2) / _log_uniform(random, self._settings.stretch)
        low, high = sorted((first - 10 - wanted[0], end + 10 - wanted[-1]))
        wanted += np.clip(chosen, low, high)
        recorded[:] = (wanted >= first) & (wanted <= end - 1)
        positions[recorded] = wanted[recorded]

    def _cut_words(
        self,
        index: WordIndex,
        random: np.random.Generator,
        positions: np.ndarray,
        log_gains: np.ndarray,
        recorded: np.ndarray,
    ) -> None:
        length = len(positions)
        if random.random() < 0.01:  # noise alone
            recorded[:] = True
            return
        stretches = _log_uniform(random, self._settings.cut_stretch) * np.array([1, random.uniform(1, 1.4)])
        first_word, last_word = _choose_words(index, random, stretches, room := length - 18)
        first, end = first_word.first, last_word.end
        durations = stretches[index.sustained(first, end).astype(int)]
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
            (np.arange(start)[::-1], -1, first - 1, first_word.pause_before),
            (np.arange(start + count, length), 1, end, last_word.pause_after),
        )
        for rows, direction, beyond, pause in sides:
            edge = random.random() if pause < PAUSE else 1
            rows = rows[: 0 if edge < _BLUNT_SHARE or random.random() < 0.2 else random.integers(60)]
            recorded[rows] = True
            if edge < _BLUNT_SHARE + _KEPT_SHARE:
                further = direction * np.arange(len(rows)) / stretches.mean()
                positions[rows] = np.clip(beyond + further, *index.extent)
                continue
            if pause < PAUSE:  # The pause is a real one, with its breaths.
                fade = random.uniform(1, 12) if direction > 0 else random.uniform(0.5, 4)
                log_gains[spoken] -= 2.5 * (1 - time[::-direction] / fade).clip(0)
                if not len(index.pauses):
                    continue
                beyond, last = index.pauses[int(random.integers(len(index.pauses)))][::direction]
                pause = abs(last - beyond)
            positions[rows] = beyond + direction * np.minimum(np.arange(len(rows)), pause - 1)
            log_gains[rows] = random.uniform(-1, 2.5) * np.minimum(np.arange(len(rows)) / 5, 1)


def _choose_words(index: WordIndex, random: np.random.Generator, stretches: np.ndarray, room: int) -> tuple[Word, Word]:
    """Return the first and last of some words in a row that fill the room well, given (other, vowel) stretches."""
    other_stretch, vowel_stretch = stretches.tolist()

    def frames(first: Word, last: Word) -> float:
        vowels = last.vowels_to_end - first.vowels_before
        return other_stretch * (last.end - first.first - vowels + 5) + vowel_stretch * vowels

    for _ in range(10):
        following = index.draw(random)
        first = last = next(following)
        for word in following:
            if last.pause_after >= PAUSE or frames(first, word) >= room:
                break
            last = word
        if 0.65 * room < frames(first, last) < 1.1 * room:
            break
    return first, last


def _log_uniform(random: np.random.Generator, bounds: tuple[float, float]) -> float:
    return bounds[0] * (bounds[1] / bounds[0]) ** random.random()
