"""Small records that cross the package's layers."""

from collections.abc import Iterable
from typing import NamedTuple

Seconds = float
Pronunciations = list[tuple[str, ...]]
Lexicon = dict[str, Pronunciations]


class Interval(NamedTuple):
    """A labelled stretch of time."""

    start: Seconds
    end: Seconds
    label: str


class Point(NamedTuple):
    """A labelled moment."""

    time: Seconds
    label: str


def phones_in(words: Iterable[Pronunciations]) -> set[str]:
    return {phone for pronunciations in words for one in pronunciations for phone in one}
