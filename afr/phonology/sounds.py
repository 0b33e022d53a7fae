"""A sound as a set of articulatory values, and what follows from them."""

from collections.abc import Iterable
from dataclasses import dataclass
from functools import cache, cached_property
from typing import Any

import yaml

from afr.phonology.table import DATA

Sound = frozenset[str]  # one value of each feature


@dataclass(frozen=True)
class Alphabet:
    """The content of sounds.yaml."""

    content: dict[str, Any]

    @cached_property
    def features(self) -> dict[str, list[str]]:
        return {name: values.split() for name, values in self.content["features"].items()}

    @cached_property
    def reported(self) -> dict[str, list[str]]:
        return {name: values.split() for name, values in self.content["reported"].items()}

    @cached_property
    def unmarked(self) -> Sound:
        return frozenset(values[0] for values in self.features.values())

    @cached_property
    def letters(self) -> dict[str, Sound]:
        rows = self.content["letters"].items()
        return {letter: self.changed(self.unmarked, row.split()) for letters, row in rows for letter in letters.split()}

    @cached_property
    def diacritics(self) -> dict[str, str]:
        return {mark: value for marks, value in self.content["diacritics"].items() for mark in marks.split()}

    @cached_property
    def _rivals(self) -> dict[str, list[str]]:
        return {value: values for values in self.features.values() for value in values}

    def changed(self, sound: Sound, values: Iterable[str]) -> Sound:
        for value in values:
            sound = sound.difference(self._rivals[value]) | {value}
        return sound

    def value(self, sound: Sound, feature: str) -> str:
        return next(value for value in self.features[feature] if value in sound)


@cache
def alphabet() -> Alphabet:
    loader = getattr(yaml, "CBaseLoader", yaml.BaseLoader)
    return Alphabet(yaml.load((DATA / "ipa" / "sounds.yaml").read_text("utf-8"), loader))


def _matches(names: frozenset[str], condition: str) -> bool:
    """A condition's words must all hold; `a|b` is either."""
    return all(not names.isdisjoint(word.split("|")) for word in condition.split())


@cache
def _with_classes(sound: Sound) -> frozenset[str]:
    return sound | {name for name, condition in alphabet().content["classes"].items() if _matches(sound, condition)}


@cache
def descriptors(sound: Sound) -> tuple[str, ...]:
    """Return what a sound's score is the sum of: its marked values and classes, then conjunctions, joined by `+`."""
    letters = alphabet()
    constriction = letters.value(sound, "constriction")
    single = _with_classes(sound) - letters.unmarked | {constriction}
    joint = [[letters.value(sound, name) for name in names.split()] for names in letters.content["conjunctions"]]
    return *sorted(single), *map("+".join, joint)


@cache
def reported_values(sound: Sound) -> dict[str, str]:
    """Return a sound's value for each feature that an analysis has."""
    values: dict[str, str] = {}
    for condition, changes in alphabet().content["reporting"].items():
        if _matches(_with_classes(sound), condition):
            values |= changes
    return values


# What a difference in a feature costs, and for the graded ones, each step along it.
_COSTS = {"constriction": 2.0, "place": 0.5, "voicing": 1.0, "rounding": 0.8, "airflow": 1.0, "glide": 1.2}
_STEP_COSTS = {"constriction": 0.4, "place": 0.3, "height": 0.45, "backness": 0.6}
_OTHER_COST = 0.3
_UNLIKE = 3  # steps between having a graded feature and lacking it


def distance(one: Sound, other: Sound) -> float:
    """Return how unlike two sounds are. It serves networks that cannot compose a sound, to find their nearest."""
    letters, total = alphabet(), 0.0
    for feature, values in letters.features.items():
        first, second = (values.index(letters.value(sound, feature)) for sound in (one, other))
        if first != second:
            is_lacking = feature != "constriction" and 0 in (first, second)
            steps = _UNLIKE if is_lacking else abs(first - second)
            total += _COSTS.get(feature, _OTHER_COST) + _STEP_COSTS.get(feature, 0) * steps
    return total
