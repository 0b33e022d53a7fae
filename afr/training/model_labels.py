"""Prepares recordings for a recognizer that labels them, and judges what it writes."""

import re

import numpy as np

_FRAME = 320  # samples at 16 kHz
_MARGIN = 12  # frames, which may hold a faint consonant
_CLICK = 5  # frames
_QUIET = 10**-2.5  # of the speech's power
_PLAIN_ENGLISH = re.compile(r"""[A-Za-z0-9 .,;:!?'"-]*[A-Za-z][A-Za-z0-9 .,;:!?'"-]*""")
_REPETITION = re.compile(r" ((?:\S+ ){3,})\1| ((?:\S+ ){1,2})\2\2")


def without_silent_ends(samples: np.ndarray) -> np.ndarray:
    frames = len(samples) // _FRAME
    if frames < _CLICK:
        return samples
    power = np.square(samples[: frames * _FRAME]).reshape(frames, _FRAME).mean(axis=1)
    loud = np.flatnonzero(power >= _QUIET * np.sort(power)[-_CLICK])
    return samples[_FRAME * max(0, loud[0] - _MARGIN) : _FRAME * (loud[-1] + 1 + _MARGIN)]


def is_credible(text: str) -> bool:
    """Tell whether a transcript is plain English that does not repeat itself, with no remark such as [music]."""
    words = "".join(f"{word} " for word in re.findall(r"[\w']+", text.lower()))
    return bool(_PLAIN_ENGLISH.fullmatch(text)) and not _REPETITION.search(f" {words}")
