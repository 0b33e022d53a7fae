"""A measure plans its questions, and makes figures with intervals from a system's answers."""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any, NamedTuple, TypeVar

import numpy as np

from afr.io.datadir import Utterance, read_data_dir
from afr.scoring.statistics import Bootstrap, Estimate
from local.evaluation.systems import Answer, System

T = TypeVar("T")
ALL = "all"
COLUMNS = ("system", "set", "task", "group", "metric", "value", "ci_low", "ci_high", "n")
_GOLDEN = (5**0.5 - 1) / 2


def spread(items: Sequence[T], most: int | None) -> list[T]:
    """Return at most so many items, in order. They are evenly spread but keep no period, and more include fewer."""
    return [items[place] for place in sorted(np.argsort(np.arange(len(items)) * _GOLDEN % 1)[:most])]


@dataclass(frozen=True)
class Inputs:
    """`data` holds the prepared sets. `most` caps a measure's recordings."""

    corpora: Path
    data: Path
    split: str
    most: int | None

    def read(self, folder: str) -> list[Utterance]:
        return read_data_dir(self.data / folder.format(split=self.split))


class Question(NamedTuple):
    """`facts` are what scoring needs beside the utterance."""

    utterance: Utterance
    ask: Callable[[System], Answer]
    facts: Any = None


def question(call: str, utterance: Utterance, facts: Any = None, **options: Any) -> Question:
    return Question(utterance, lambda system: system.ask(call, utterance.source, **options), facts)


class Figure(NamedTuple):
    group: str
    metric: str
    estimate: Estimate
    n: int


Answered = Sequence[tuple[Question, Answer]]


class Measure(NamedTuple):
    """`folders` are those of the prepared data that it reads, and `level` is what it asks of a system."""

    plan: Callable[[Inputs], Iterable[Question]]
    score: Callable[[Answered], Iterable[Figure]]
    folders: Sequence[str]
    level: int
    has_dev: bool = True


def bootstrap_of(answered: Answered) -> Bootstrap:
    return Bootstrap([asked.utterance.speaker for asked, _ in answered], np.arange(len(answered)))


def quotient(above: np.ndarray, below: np.ndarray) -> Estimate:
    """Divide two bootstrapped statistics, without the resamples that have nothing to count."""
    return Estimate.of(above[below > 0] / below[below > 0])


def ratio(
    group: str, metric: str, answered: Answered, counts: Callable[[Question, Answer], tuple[float, float]]
) -> list[Figure]:
    """Return the sum of the answers' first counts over that of their second, unless that is zero."""
    above, below = np.array([counts(*pair) for pair in answered], float).reshape(-1, 2).T
    if not below.any():
        return []
    bootstrap = bootstrap_of(answered)
    return [Figure(group, metric, quotient(bootstrap.mean(above), bootstrap.mean(below)), round(below.sum()))]


def by_group(answered: Answered, groups_of: Callable[[Question], Iterable[str]]) -> dict[str, Answered]:
    groups: dict[str, list] = {}
    for pair in answered:
        for name in groups_of(pair[0]):
            groups.setdefault(name, []).append(pair)
    return dict(sorted(groups.items()))
