"""Aligns words with a trained network, and says where the transcript does not fit."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from itertools import groupby

import numpy as np

from afr.features.spectral import FRAME_SHIFT
from afr.features.speech import runs_of
from afr.phonology.rules import Phonology
from afr.records import Interval, Pronunciations
from afr.search.alignment import Aligned, TranscriptGraph, by_word, phone_intervals, word_intervals
from afr.search.graph import STATES
from afr.search.mismatches import Review
from afr.search.untidy import Token

PRIOR_SCALE = 0.25
_LOWEST = -12.0  # no one frame can rule a path out
_BEAM = 300.0
_ANY_SPEECH = -2.3  # Right words score about -0.2 to -2 a frame, and wrong ones -3 to -5.
_ANY_PAUSE = -0.05
_LONGEST_CLOSURE, _IN_SILENCE = 12, -6.0  # frames, and the best score of a sound in a longer silence
_POOR_FIT, _POOR_FIT_IN_ALL = 1.6, 30.0
_QUOTED = 4  # words at each end of a passage


@dataclass(frozen=True)
class WordTimes:
    words: list[Interval]
    phones: list[Interval]


def frame_scores(
    log_posteriors: Iterable[np.ndarray], log_priors: np.ndarray, prior_scale: float = PRIOR_SCALE
) -> np.ndarray:
    """Return (frames, columns) for a UnitGraph, relative to each frame's best. The last unit is any speech at all."""
    pieces = []
    for piece in log_posteriors:
        scores = np.maximum(piece, _LOWEST) - prior_scale * np.maximum(log_priors, -8)
        scores[:, :STATES] = scores[:, 1:2]  # Silence has no thirds.
        pieces.append(with_any_speech(scores - scores.max(axis=1, keepdims=True)).astype(np.float16))
    return np.concatenate(pieces)


def keep_to_sound(scores: np.ndarray, spectra: np.ndarray) -> None:
    """Make long digital silence a pause. A network that allows for a cut-off sound would hear one there."""
    for first, end in runs_of(spectra.max(axis=1) == 0):
        if end - first > _LONGEST_CLOSURE:
            scores[first:end, :STATES] = 0
            scores[first:end, STATES:-STATES] = np.minimum(scores[first:end, STATES:-STATES], _IN_SILENCE)


def with_any_speech(scores: np.ndarray) -> np.ndarray:
    anything = np.maximum(scores[:, STATES:].max(axis=1) + _ANY_SPEECH, scores[:, 0] + _ANY_PAUSE)
    return np.column_stack([scores, *[anything] * STATES])


def align_words(
    phonology: Phonology, scores: np.ndarray, words: Sequence[str], pronunciations: Sequence[Pronunciations]
) -> WordTimes:
    """Align words that are known to be all that was said."""
    transcript = TranscriptGraph([phonology.variants(tuple(own)) for own in pronunciations], len(phonology.units))
    path = transcript.read(transcript.graph.best_states(scores, _BEAM)[0])
    return WordTimes(word_intervals(path, words), phone_intervals(path, pronunciations, phonology))


def align_transcript(
    phonology: Phonology,
    scores: np.ndarray,
    tokens: Sequence[Token],
    words: Sequence[str],
    pronunciations: Sequence[Pronunciations],
) -> tuple[list[Aligned], list[Interval]]:
    """Return the path through what was said of a transcript, and stretches labelled with what is wrong there."""
    variants = [phonology.variants(tuple(own)) for own in pronunciations]
    review = Review(tokens, variants, phonology, scores)
    review.drop_unspoken_asides()
    review.drop_chance_matches()
    review.rejoin_strays()
    review.restore_words()
    doubts = [
        Interval(round(first * FRAME_SHIFT, 2), round(end * FRAME_SHIFT, 2), text)
        for first, end, text in sorted([*_passages(review, tokens, words), *_poor_words(review, words)])
    ]
    return review.path, doubts


def _quote(words: Sequence[str]) -> str:
    if len(words) <= 2 * _QUOTED + 1:
        return f"'{' '.join(words)}'"
    return f"'{' '.join(words[:_QUOTED])} ... {' '.join(words[-_QUOTED:])}' ({len(words):,} words)"


def _passages(review: Review, tokens: Sequence[Token], words: Sequence[str]) -> Iterator[tuple[int, int, str]]:
    """Yield what only the text has, and what only the sound has."""
    end = 0
    for gap, units in review.stretches():
        if unheard := [words[word] for token in gap.unheard for word in tokens[token].readings[0]]:
            yield end, end, f"{_quote(unheard)} was not heard, and is left out"
        if unwritten := [one for one in gap.units if one.unit == review.noise]:
            yield unwritten[0].first, unwritten[-1].end, "speech that is not in the transcript"
        end = units[-1].end if units else end


def _poor_words(review: Review, words: Sequence[str]) -> Iterator[tuple[int, int, str]]:
    def fits_badly(units: Sequence[Aligned]) -> bool:
        first, end = units[0].first, units[-1].end
        misfit = review.misfits[first:end]
        if units[0].word in review.forced and misfit.mean() > _POOR_FIT:
            return True
        suspect = units[0].unit != review.noise and misfit.sum() > _POOR_FIT_IN_ALL and misfit.mean() > _POOR_FIT
        return suspect and misfit.mean() > _POOR_FIT + 0.4 + 1.5 * review.usual_misfit(first, end)

    for bad, group in groupby(by_word(review.path).values(), fits_badly):
        if bad and (run := list(group)):
            yield run[0][0].first, run[-1][-1].end, f"{_quote([words[units[0].word] for units in run])} fits badly"
