"""Cuts aligned speech into short clips, and finds the words in them that were not said as written."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np

from afr.adaptation.excerpts import Word
from afr.features.spectral import FRAME_SHIFT
from afr.records import Interval, Seconds

RATE = 16000
SAMPLES_A_FRAME = round(RATE * FRAME_SHIFT)
_MOST_WORDS = 6
_LONGEST_PAUSE = 30  # frames that a clip keeps at each end; twice as many between two words part them
_SHORTEST_WORD, _LONGEST_WORD = 3, 300  # frames
# On dev, a right word's loss is about 1 to 10, and another word's 6 to 30.
_FAR_WORSE = 8.0
_USUAL_PHONES = 5


class Clip(NamedTuple):
    """Words with nothing but pauses between them. It begins `start` into the recording of that name."""

    name: str
    start: Seconds
    samples: np.ndarray
    words: Sequence[Word]


def _frames(intervals: Sequence[Interval]) -> np.ndarray:
    return np.rint(np.reshape([interval[:2] for interval in intervals], (-1, 2)) / FRAME_SHIFT).astype(int)


def _with_pauses(words: Sequence[Interval], doubts: Sequence[Interval], frames: int) -> Iterator[Word]:
    """A pause ends at the next word, or at speech that the transcript lacks."""
    starts, ends = np.sort(np.vstack([_frames([*words, *doubts]), [(0, 0), (frames, frames)]]), axis=0).T
    for word, (first, end) in zip(words, _frames(words).clip(0, frames).tolist()):
        earliest, latest = ends[np.searchsorted(ends, first, "right") - 1], starts[np.searchsorted(starts, end)]
        if _SHORTEST_WORD <= end - first <= _LONGEST_WORD:
            yield Word(word.label, int(earliest), first, end, int(latest))


def runs(words: Sequence[Word]) -> list[list[Word]]:
    """Return groups of a few words, with only short pauses inside each."""
    groups: list[list[Word]] = []
    for before, word in zip([None, *words], words):
        follows = before and before.latest == word.first and word.first - before.end <= 2 * _LONGEST_PAUSE
        if not follows or len(groups[-1]) == _MOST_WORDS:
            groups.append([])
        groups[-1].append(word)
    return groups


def cut_clips(name: str, samples: np.ndarray, words: Sequence[Interval], doubts: Sequence[Interval]) -> Iterator[Clip]:
    """`samples` are a whole recording's, at RATE. `words` and `doubts` are those of its alignment."""
    for run in runs(list(_with_pauses(words, doubts, len(samples) // SAMPLES_A_FRAME))):
        first = max(run[0].first - _LONGEST_PAUSE, run[0].earliest)
        end = min(run[-1].end + _LONGEST_PAUSE, run[-1].latest)
        moved = [Word(word.text, *(np.clip(word[1:], first, end) - first).tolist()) for word in run]
        yield Clip(name, first * FRAME_SHIFT, samples[first * SAMPLES_A_FRAME : end * SAMPLES_A_FRAME].copy(), moved)


def misfits(losses: Sequence[float], phones: Sequence[int]) -> np.ndarray:
    """Return the losses of words with so many phones, as if none were longer than usual."""
    return np.array(losses) / np.sqrt(np.maximum(np.array(phones) / _USUAL_PHONES, 1))


def misread(words: Sequence[str], misfits: np.ndarray) -> np.ndarray:
    """Return which words fit far worse than is usual for the voice.

    A word that was said several times is judged by its other times, so a way of saying it that recurs is learned.
    """
    places, usual = defaultdict(list), np.full(len(words), 2 * np.median(misfits))
    for place, word in enumerate(words):
        places[word].append(place)
    for own in places.values():
        if len(own) > 2:
            usual[own] = np.median(misfits[own])
    return np.isinf(misfits) | (misfits > usual + _FAR_WORSE)
