"""Runs of words cut from transcribed speech, each time at other places and as if said again."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from afr.acoustic.network import PADDING_STEPS
from afr.features.level import DECIBEL, network_input, relative_to_level

_MARGIN = 10  # frames
_RIPPLES = 6  # cosines that make up a smooth curve over the bins


class Word(NamedTuple):
    """It lasts from the frame `first` up to `end`. The pauses beside it reach back to `earliest` and on to `latest`."""

    text: str
    earliest: int
    first: int
    end: int
    latest: int

    def with_margins(self) -> slice:
        """Return its frames, with a little of the pauses."""
        return slice(max(self.first - _MARGIN, self.earliest), min(self.end + _MARGIN, self.latest))


class Phrase(NamedTuple):
    """Words with nothing but pauses between them, and the filterbanks in which they lie."""

    filterbanks: np.ndarray
    words: Sequence[Word]


class Excerpt(NamedTuple):
    inputs: np.ndarray
    words: Sequence[Word]


@dataclass(frozen=True)
class Variation:
    """Lengths are in frames. `tempo` and `warp` are the largest factors on time, and on a bin's number."""

    most_words: int = 3
    longest_pause: int = 20
    tempo: float = 1.2
    warp: float = 1.04
    channel_db: float = 1.5
    masked_bins: int = 8
    masked_frames: int = 6


def draw_excerpts(phrase: Phrase, variation: Variation, random: np.random.Generator) -> Iterator[Excerpt]:
    """Yield excerpts that hold each of a phrase's words once."""
    words = phrase.words
    while words:
        count = int(random.integers(variation.most_words)) + 1
        taken, words = words[:count], words[count:]
        before, after = random.integers(variation.longest_pause + 1, size=2)
        first, end = max(taken[0].first - before, taken[0].earliest), min(taken[-1].end + after, taken[-1].latest)
        yield Excerpt(_varied(phrase.filterbanks[first:end], variation, random), taken)


def single_words(phrase: Phrase) -> Iterator[Excerpt]:
    """Yield each word as it was said."""
    for word in phrase.words:
        yield Excerpt(network_input(relative_to_level(phrase.filterbanks[word.with_margins()])), [word])


def _stretched(rows: np.ndarray, factor: float, count: int) -> np.ndarray:
    places = np.minimum(np.arange(count) / factor, len(rows) - 1)
    below, share = places.astype(int), (places % 1)[:, None]
    return rows[below] * (1 - share) + rows[np.minimum(below + 1, len(rows) - 1)] * share


def _varied(filterbanks: np.ndarray, variation: Variation, random: np.random.Generator) -> np.ndarray:
    tempo, warp = np.array([variation.tempo, variation.warp]) ** random.uniform(-1, 1, 2)
    frames, bins = round(len(filterbanks) * tempo), filterbanks.shape[1]
    stretched = _stretched(_stretched(filterbanks, tempo, frames).T, warp, bins).T
    orders = np.arange(1, _RIPPLES + 1)[:, None]
    channel = random.normal(size=_RIPPLES) @ (np.cos(np.pi * orders * np.linspace(0, 1, bins)) / orders**0.7)
    inputs = network_input(relative_to_level(stretched + channel * variation.channel_db * DECIBEL))
    for rows, widest in [(inputs, variation.masked_frames), *[(inputs.T, variation.masked_bins)] * 2]:
        first = random.integers(len(rows))
        rows[first : first + random.integers(widest + 1)] = rows.mean(axis=0)
    return inputs


def batches(excerpts: Sequence[Excerpt], frames: int, random: np.random.Generator) -> list[list[Excerpt]]:
    """Return groups of like length with about so many frames each, in random order."""
    groups: list[list[Excerpt]] = [[]]
    for excerpt in sorted(excerpts, key=lambda one: -len(one.inputs)):
        if groups[-1] and len(groups[-1]) * (len(groups[-1][0].inputs) + 4 * PADDING_STEPS) >= frames:
            groups.append([])
        groups[-1].append(excerpt)
    return [groups[number] for number in random.permutation(len(groups))]


def stacked(excerpts: Sequence[Excerpt]) -> np.ndarray:
    """Return (rows, frames, bins), with the digital silence at each end that a recording gets."""
    steps = -(-max(len(one.inputs) for one in excerpts) // 2) + 2 * PADDING_STEPS
    rows = np.zeros((len(excerpts), 2 * steps, excerpts[0].inputs.shape[1]), np.float32)
    for row, excerpt in zip(rows, excerpts):
        row[2 * PADDING_STEPS :][: len(excerpt.inputs)] = excerpt.inputs
    return rows
