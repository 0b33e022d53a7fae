"""Small records that cross the package's layers."""

from typing import NamedTuple

Seconds = float
Pronunciations = list[tuple[str, ...]]
Lexicon = dict[str, Pronunciations]


class Interval(NamedTuple):
    """A labelled stretch of time."""

    start: Seconds
    end: Seconds
    label: str
