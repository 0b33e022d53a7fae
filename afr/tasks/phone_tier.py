"""Cuts speech into phones of IPA, among which many sound nearly alike.

The likeliest phone wavers between such neighbours within one sound. So each stretch takes the phone that shares most
features with what may have been said there, and a cut is made only where that gains enough.
"""

from functools import lru_cache

import numpy as np

from afr.phonology import ipa

_SHARPNESS = 2  # the power of the share of features that two phones have in common
_LEAST_GAIN = 0.8  # of a cut, summed over frames


@lru_cache(4)
def _likeness(phones: tuple[str, ...]) -> np.ndarray:
    sounds = [ipa.sounds_of(phone)[0] for phone in phones]
    return np.array([[len(one & other) / len(one | other) for other in sounds] for one in sounds]) ** _SHARPNESS


def phone_labels(probabilities: np.ndarray, phones: tuple[str, ...]) -> np.ndarray:
    """Return each frame's phone, given the (frames, phones) of speech without a pause."""
    fits = probabilities / probabilities.sum(axis=1, keepdims=True).clip(1e-9) @ _likeness(phones)
    firsts = np.flatnonzero(np.diff(fits.argmax(axis=1), prepend=-1))
    while True:
        totals = np.add.reduceat(fits, firsts)
        best = totals.max(axis=1)
        gains = np.pad(best[:-1] + best[1:] - (totals[:-1] + totals[1:]).max(axis=1), 1, constant_values=np.inf)
        # Of neighbouring cuts the weakest goes first, since the others may then gain more.
        is_needless = (gains[1:-1] <= np.minimum(gains[:-2], _LEAST_GAIN)) & (gains[1:-1] < gains[2:])
        if not is_needless.any():
            return np.repeat(totals.argmax(axis=1), np.diff(firsts, append=len(fits)))
        firsts = firsts[np.append(True, ~is_needless)]
