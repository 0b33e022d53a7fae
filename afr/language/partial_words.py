"""Pronounces words that were broken off, as in s- and wa[ter]-, or begun late, as in -[be]cause."""

import math
import re
from collections.abc import Iterable

from afr.language.pronouncer import Pronouncer
from afr.records import Pronunciations

_PARTS = re.compile(r"-?(?:[\[(](?P<before>.+)[\])])?(?P<said>[^\[\]()-]+)(?:[\[(](?P<after>.+)[\])])?-?")
_CONSONANTS = re.compile("[bcdfghj-np-tv-z]+")
_CARRIER = "ama"  # three phones in nearly any language, before which consonants have their usual sounds
_LEEWAY = 0.6  # phones


def pronounce_partial(typed: str, following: Iterable[str], pronouncer: Pronouncer) -> Pronunciations:
    """Return the ways to say a folded fragment, which may be the start of one of the `following` words."""
    if not (parts := _PARTS.fullmatch(typed)):
        return []
    before, said, after = parts.groups("")
    if before or after:
        return _pieces(before + said + after, len(before), len(before + said), pronouncer)
    restarts = [word for word in following if word.startswith(said) and not word.endswith("-")]
    found = _pieces(restarts[0], 0, len(said), pronouncer) if restarts else []
    if _CONSONANTS.fullmatch(said):
        found += [one[: -len(_CARRIER)] for one in pronouncer.unreported(said + _CARRIER)[:1]]
    return list(dict.fromkeys(filter(None, [*found, *pronouncer.unreported(said)])))


def _pieces(word: str, start: int, end: int, pronouncer: Pronouncer) -> Pronunciations:
    """Return the phones that some of a word's letters may stand for."""

    def cuts(letter: int, phones: int) -> list[int]:
        if letter in (0, len(word)):
            return [phones if letter else 0]
        even = phones * letter / len(word)
        near = range(max(math.floor(even - _LEEWAY), 0), math.ceil(even + _LEEWAY) + 1)
        return sorted(near, key=lambda cut: abs(cut - even))

    wholes = pronouncer.unreported(word)[:2]
    found = (one[first:last] for one in wholes for first in cuts(start, len(one)) for last in cuts(end, len(one)))
    return list(dict.fromkeys(filter(None, found)))
