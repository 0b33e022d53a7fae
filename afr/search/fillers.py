"""Finds the sound of a drawn-out "uh", which a network that learned from read speech takes for a hum in a pause."""

import re
from collections.abc import Sequence

import numpy as np

from afr.features.level import nearby_maximum
from afr.features.speech import runs_of
from afr.features.wideband import TICKS_A_FRAME, Wideband
from afr.phonology.rules import Phonology
from afr.records import Pronunciations
from afr.search.graph import STATES

_FILLER = re.compile("(u+h+|u+h*m+|e+r+m?|[aäeö]+h+m*|euh+m?|h?m{2,}|hm|э+м?)")
_VOWEL_BANDS = slice(0, 4)  # up to 1,400 Hz, where a breath is weak
_BELOW_SPEECH, _ABOVE_NOISE = 10**-2.5, 10.0  # ratios of power
_HELD = 8, 200  # frames
_PAUSE_COST = 0.6  # a frame, of passing over such a sound
_OWN_SHARE = 0.03  # of its cost that each of a filler's sounds keeps, so that "um" still changes where it sounds to


def with_held_fillers(
    scores: np.ndarray,
    sound: Wideband,
    words: Sequence[str],
    pronunciations: Sequence[Pronunciations],
    phonology: Phonology,
) -> np.ndarray:
    """Return scores in which a text's fillers fit any vowel-like sound that was taken for silence."""
    fillers = {tuple(own) for word, own in zip(words, pronunciations) if _FILLER.fullmatch(word)}
    units = {unit for own in fillers for variant in phonology.variants(own)[:1] for unit in variant.units}
    if not units:
        return scores
    ticks = sound.loudness[_VOWEL_BANDS, : TICKS_A_FRAME * len(scores)].astype(np.float32)
    power = (ticks**4).sum(axis=0).reshape(-1, TICKS_A_FRAME).mean(axis=1)
    least = np.maximum(_BELOW_SPEECH * nearby_maximum(power), _ABOVE_NOISE * np.quantile(power, 0.05))
    # Where another speaker talks, a pause is free too, but not because silence leads.
    is_missed = (scores[: len(power), 0] == 0) & (scores[: len(power), -1] > -0.1)
    columns = (STATES * np.array(sorted(units))[:, None] + np.arange(STATES)).ravel()
    own = scores.copy()
    for first, end in runs_of((power > least) & is_missed):
        if _HELD[0] <= end - first <= _HELD[1]:
            own[first:end, columns] *= _OWN_SHARE
            own[first:end, :STATES] -= _PAUSE_COST
            own[first:end, -STATES:] -= _PAUSE_COST
    return own
