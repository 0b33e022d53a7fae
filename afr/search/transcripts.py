"""Aligns words with a trained network, and says where the transcript does not fit."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass

import numpy as np

from afr.features.spectral import FRAME_SHIFT
from afr.models.runtime import FRAMES, Network, without_padding
from afr.phonology.rules import FIRST_CODE, Phonology
from afr.records import Interval
from afr.search.alignment import (
    GAP,
    Aligned,
    TranscriptGraph,
    by_word,
    changes_to_reach,
    phone_intervals,
    with_noise,
    word_intervals,
)
from afr.search.graph import STATES
from afr.search.word_edges import as_transcribed

_PRIOR_SCALE = 0.25
_LOWEST = -12.0  # no one frame can rule a path out
_BEAM = 300.0
_POOR_FIT = 3.2  # a frame, below the best unit
_POOR_FIT_IN_ALL = 30.0


@dataclass(frozen=True)
class WordTimes:
    """`doubts` are stretches labelled with what is wrong there."""

    words: list[Interval]
    phones: list[Interval]
    doubts: list[Interval]


def frame_scores(network: Network, hidden: Iterable[np.ndarray], frames: int) -> np.ndarray:
    """Return (frames, columns) for a UnitGraph, noise included, relative to each frame's best."""
    priors, pieces = network.arrays[f"{FRAMES}.log_priors"], []
    for chunk in hidden:
        scores = np.maximum(network.frame_log_posteriors(chunk), _LOWEST) - _PRIOR_SCALE * np.maximum(priors, -8)
        scores[:, :STATES] = scores[:, 1:2]  # Silence has no thirds.
        pieces.append(with_noise(scores - scores.max(axis=1, keepdims=True)).astype(np.float16))
    return without_padding(np.concatenate(pieces), frames)


Pronunciations = Sequence[tuple[str, ...]]


def _search(
    phonology: Phonology, scores: np.ndarray, pronunciations: Sequence[Pronunciations], tolerant: bool
) -> tuple[TranscriptGraph, np.ndarray]:
    variants = [phonology.variants(tuple(own)) for own in pronunciations]
    transcript = TranscriptGraph(variants, len(phonology.units), tolerant=tolerant)
    return transcript, transcript.graph.best_states(scores, _BEAM)[0]


def choose_readings(phonology: Phonology, scores: np.ndarray, tokens: Sequence[Sequence[Pronunciations]]) -> list[int]:
    """Return which reading of each token was said, given each reading's pronunciations."""
    choices = [0] * len(tokens)
    if any(len(token) > 1 for token in tokens):
        transcript, states = _search(
            phonology, scores, [[one for reading in token for one in reading] for token in tokens], True
        )
        for position, own in by_word(transcript.read(states)).items():
            heard = "".join(chr(FIRST_CODE + one.unit) for one in own)
            changes = [changes_to_reach(heard, tuple(reading), phonology) for reading in tokens[position]]
            choices[position] = int(np.argmin(changes))
    return choices


def align_words(
    phonology: Phonology,
    scores: np.ndarray,
    words: Sequence[str],
    pronunciations: Sequence[Pronunciations],
    *,
    tolerant: bool = False,
    spectra: np.ndarray | None = None,
) -> WordTimes:
    """With `spectra`, one row a frame, the boundaries move to where the sound changes."""
    transcript, states = _search(phonology, scores, pronunciations, tolerant)
    path = transcript.read(states)
    misfits = -scores[np.arange(len(states)), transcript.graph.columns[states]].astype(np.float32)
    doubts = _doubts(path, words, pronunciations, misfits, len(phonology.units)) if tolerant else []
    if spectra is not None:
        path = as_transcribed(path, spectra, phonology)
    return WordTimes(word_intervals(path, words), phone_intervals(path, pronunciations, phonology), doubts)


def _doubts(
    path: Sequence[Aligned],
    words: Sequence[str],
    pronunciations: Sequence[Pronunciations],
    misfits: np.ndarray,
    noise: int,
) -> list[Interval]:
    found = [
        (one.first, one.end, "speech that is not in the transcript")
        for one in path
        if (one.word, one.unit) == (GAP, noise)
    ]
    heard, end = by_word(path), 0
    for position, word in enumerate(words):
        if position not in heard:
            found.append((end, end, f"'{word}' was not heard, and is left out"))
        if position not in heard or not pronunciations[position]:
            continue
        first, end = heard[position][0].first, heard[position][-1].end
        misfit = misfits[first:end]
        if heard[position][0].unit == noise or (misfit.mean() > _POOR_FIT and misfit.sum() > _POOR_FIT_IN_ALL):
            found.append((first, end, f"'{word}' fits badly"))
    return sorted(Interval(round(a * FRAME_SHIFT, 2), round(b * FRAME_SHIFT, 2), text) for a, b, text in found)
