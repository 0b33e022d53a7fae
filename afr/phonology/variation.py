"""The phones that may be heard in a written phone's place: which of them are errors, and how they differ from it."""

import re
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from difflib import SequenceMatcher
from functools import cache, cached_property, lru_cache
from typing import Any, NamedTuple

import numpy as np
import yaml

from afr.phonology import ipa
from afr.phonology.inventory import ipa_of
from afr.phonology.rules import Phonology, Units
from afr.phonology.sounds import Sound, alphabet, distance, reported_values
from afr.phonology.table import DATA, IPA_STRESS

EDGE, PAUSE = "#", "pause"
_SILENT = frozenset([EDGE, PAUSE])
_MAIN_FEATURES = ("voicing", "place", "manner", "rounding", "aspiration", "length")
_VOWEL_FEATURES = ("TB-LOC", "TB-OPEN", "VEL")
_WEAK_VOWELS = ("ə", "ɚ", "ᵻ", "ɨ")  # unstressed even where a lexicon marks no stress
Condition = tuple[frozenset[str], ...]
_NOTHING: Condition = (frozenset("0"),)


class _Rule(NamedTuple):
    written: Condition
    heard: Condition
    left: Condition
    right: Condition


def _holds(condition: Condition, names: frozenset[str]) -> bool:
    return not any(map(names.isdisjoint, condition))


@lru_cache(4096)
def _with(names: frozenset[str], *more: str) -> frozenset[str]:
    """Equal sets are shared: one for each phone of an hour would outweigh the alignment."""
    return names.union(more)


@cache
def _content() -> dict[str, Any]:
    return yaml.load((DATA / "variation.yaml").read_text("utf-8"), getattr(yaml, "CBaseLoader", yaml.BaseLoader))


def english_phones() -> list[str]:
    return _content()["english_phones"].split()


@cache
def _rules(section: str) -> list[_Rule]:
    parts = (re.split("->|/|_", rule) for rule in _content()[section])
    return [_Rule(*(tuple(frozenset(word.split("|")) for word in part.split()) for part in own)) for own in parts]


@cache
def _weak_words() -> frozenset[str]:
    return frozenset(_content()["weak_words"].split())


@dataclass(frozen=True)
class Phone:
    """`name` is in the alphabet of the model's table or dictionary. `sound` is that of its main unit."""

    name: str
    in_ipa: str
    readings: tuple[Units, ...]
    sound: Sound
    values: dict[str, str]

    @cached_property
    def names(self) -> frozenset[str]:
        return self.sound | {self.name, "speech"}

    @property
    def is_vowel(self) -> bool:
        return "vowel" in self.sound


class Place(NamedTuple):
    """A written phone's number, and the names that rules may use for it and for its neighbours.

    `listed` has the numbers of what the word's other pronunciations have there.
    """

    phone: int
    own: frozenset[str]
    left: frozenset[str]
    right: frozenset[str]
    listed: tuple[int, ...]


class WrittenWord(NamedTuple):
    """The `labels` of the pronunciation that was aligned, among all the word's."""

    text: str
    labels: tuple[str, ...]
    pronunciations: tuple[tuple[str, ...], ...]
    after_pause: bool


_distance = lru_cache(50_000)(distance)


class Phones:
    """Numbers a language's `common` phones, and a text's `labels`. The number after the last stands for nothing.

    `readings` lists each phone's strings of units, and `owners` says whose each is.
    """

    def __init__(
        self, phonology: Phonology, trained: Sequence[str], common: Sequence[str], labels: Iterable[str]
    ) -> None:
        self._phonology, self.is_english = phonology, list(common) == english_phones()
        self.phones: list[Phone] = []
        self._numbers: dict[Units, int] = {}
        for name in common:
            self._add(name)
        self.number_of = {label: self._add(label) for label in sorted(labels)}
        for label, number in self.number_of.items():
            if not self._is_own(label):
                self.phones[number] = replace(self.phones[number], in_ipa="".join(ipa.phones_of(label)))
        self.nothing = len(self.phones)
        ways = [(number, *way) for number, phone in enumerate(self.phones) for way in self._ways(phone, trained)]
        self.readings = [units for _, units, _ in ways]
        self.owners = np.array([number for number, _, _ in ways])
        self._lacks = np.array([lacks for _, _, lacks in ways])
        self._rules = [*_rules("any_language"), *(_rules("english") if self.is_english else ())]
        self.distances, self._rules_for = cache(self._distances), cache(self._rules_of)
        self._matching, self._shades = cache(self._phones_matching), cache(self._shades_of)
        self._listed = lru_cache(20_000)(self._in_other_pronunciations)

    def _is_own(self, label: str) -> bool:
        """Tell whether a label is in the table's or CMUdict's alphabet, and not in IPA."""
        table = self._phonology.table
        if table.names_are_ipa:
            return label.isascii() and label.isupper()
        return bool(table.find_phone(label)) or table.plain_symbol(label).lower() in table.dictionary

    def _add(self, label: str) -> int:
        """Return the number of the phone that sounds as a label does, which is new if there is none."""
        readings = self._phonology.readings(label)
        if readings[0] not in self._numbers:
            self._numbers |= {reading: len(self.phones) for reading in readings if reading not in self._numbers}
            self.phones.append(self._described(label, tuple(readings)))
        return self._numbers[readings[0]]

    def _described(self, name: str, readings: tuple[Units, ...]) -> Phone:
        table = self._phonology.table
        units = [unit for unit in readings[0] if unit not in self._phonology.closures] or readings[0]
        vowels = [unit for unit in units if unit in self._phonology.vowels]
        main = self._phonology.units[vowels[0] if vowels else units[-1]]
        symbol = ipa_of(table, main)
        unknown = alphabet().changed(alphabet().unmarked, [] if vowels else ["approximant"])
        sound = ipa.sounds_of(symbol)[0] if symbol else unknown
        values = dict(reported_values(sound)) if symbol else {}
        values |= {feature: own[value] for (feature, own), value in zip(table.features.items(), table.rows[main])}
        if vowels and len(units) > 1:
            values["manner"] = "diphthong"
        if any("ː" in self._phonology.units[unit] for unit in readings[0]):
            values["length"] = "long"
        in_ipa = "".join(ipa_of(table, self._phonology.units[unit]) for unit in units).replace(ipa.TIE, "")
        return Phone(name, in_ipa or name, readings, sound, values)

    def _ways(self, phone: Phone, trained: Sequence[str]) -> list[tuple[Units, tuple[bool, bool]]]:
        """Return a phone's readings, each with whether it lacks a closure, and a release."""
        ways, closures = [(units, (False, False)) for units in phone.readings], self._phonology.closures
        if len(units := phone.readings[0]) == 2 and units[0] in closures:
            ways.append((units[1:], (True, False)))
            if units[1] in self._phonology.releases:
                ways.append((units[:1], (False, True)))
        for name in _content()["allophones"].get(phone.name, "").split():
            if name in trained and name in self._phonology.units:
                ways.append(((self._phonology.units.index(name),), (False, name == "q")))
        return ways

    def places(self, words: Sequence[WrittenWord]) -> list[Place]:
        """Return the place of each phone of some words in a row."""
        numbers = [self.number_of[label] for word in words for label in word.labels]
        names, edges, listed = [], [], []
        for word, following in zip(words, [*words[1:], None]):
            is_joined = not word.after_pause or (following is not None and not following.after_pause)
            is_weak = self.is_english and is_joined and word.text in _weak_words()
            names += [self._names(label, is_weak) for label in word.labels]
            edges += [PAUSE if word.after_pause else EDGE, *["inner"] * (len(word.labels) - 1)]
            listed += self._listed(word.labels, word.pronunciations)
        edges = [PAUSE, *edges[1:], PAUSE]

        def neighbour(own: int, other: int, edge: str) -> frozenset[str]:
            if edge == PAUSE:
                return _SILENT
            return _with(names[other], edge, "same" if numbers[other] == numbers[own] else "")

        return [
            Place(number, names[at], neighbour(at, at - 1, edges[at]), neighbour(at, at + 1, edges[at + 1]), listed[at])
            for at, number in enumerate(numbers)
        ]

    def _names(self, label: str, is_weak: bool) -> frozenset[str]:
        phone = self.phones[self.number_of[label]]
        is_unstressed = is_weak or label.endswith("0") or label in _WEAK_VOWELS
        return _with(phone.names, "unstressed") if phone.is_vowel and is_unstressed else phone.names

    def possible_readings(self, places: Sequence[Place]) -> np.ndarray:
        """Return (places, readings). A stop may share its closure or its release with a neighbour."""
        closed_before = np.array([not place.left.isdisjoint((EDGE, "burst")) for place in places])
        closed_after = np.array([not place.right.isdisjoint((EDGE, "burst", "affricate", "nasal")) for place in places])
        return (closed_before[:, None] | ~self._lacks[:, 0]) & (closed_after[:, None] | ~self._lacks[:, 1])

    def accepted(self, places: Sequence[Place]) -> np.ndarray:
        """Return (places, phones and nothing): what is no error."""
        accepted = np.zeros((len(places), self.nothing + 1), bool)
        for row, place in zip(accepted, places):
            row[[*self._shades(place.phone), *place.listed, *self._allowed(place.own, place.left, place.right)]] = True
        return accepted

    def wrongly_added(self, places: Sequence[Place], added: np.ndarray) -> np.ndarray:
        """Tell whether it is an error to add a phone before each place, and after the last."""
        sides = [*((place.left, place.own) for place in places), (places[-1].own, places[-1].right)]
        return np.array(
            [
                self.phones[number].name not in left | right and number not in self._allowed(_NOTHING[0], left, right)
                for number, (left, right) in zip(added, sides)
            ]
        )

    def _rules_of(self, written: frozenset[str]) -> list[_Rule]:
        return [rule for rule in self._rules if _holds(rule.written, written)]

    def _allowed(self, written: frozenset[str], left: frozenset[str], right: frozenset[str]) -> list[int]:
        rules = [rule for rule in self._rules_for(written) if _holds(rule.left, left) and _holds(rule.right, right)]
        alike = right.intersection(alphabet().features["place"])
        conditions = [tuple(alike if "alike" in word else word for word in rule.heard) for rule in rules]
        return [number for condition in conditions for number in self._matching(condition)]

    def _phones_matching(self, condition: Condition) -> list[int]:
        found = [number for number, phone in enumerate(self.phones) if _holds(condition, phone.names)]
        return [self.nothing] if condition == _NOTHING else found

    def _shades_of(self, written: int) -> list[int]:
        """Sounds of the IPA that no reported feature tells apart are allophones in most languages."""
        if not self._phonology.table.names_are_ipa:
            return [written]
        return [number for number, phone in enumerate(self.phones) if phone.values == self.phones[written].values]

    def _in_other_pronunciations(
        self, labels: tuple[str, ...], pronunciations: tuple[tuple[str, ...], ...]
    ) -> list[tuple[int, ...]]:
        written, listed = [self.number_of[label] for label in labels], [tuple[int, ...]()] * len(labels)
        for pronunciation in set(pronunciations) - {labels}:
            other = [self.number_of[label] for label in pronunciation if label in self.number_of]
            for _, first, end, other_first, other_end in SequenceMatcher(None, written, other, False).get_opcodes():
                instead = other[other_first:other_end]
                for at in range(first, end):
                    listed[at] += (instead[at - first],) if len(instead) == end - first else (*instead, self.nothing)
        return listed

    def _distances(self, written: int) -> np.ndarray:
        """Return how unlike one phone each is."""
        return np.array([_distance(self.phones[written].sound, phone.sound) for phone in self.phones])

    def differences(self, written: int, heard: int) -> tuple[str, ...]:
        """Name the features in which two phones differ. Articulators are named for vowels, or if nothing else is."""
        one, other = self.phones[written], self.phones[heard]
        differing = [name for name, value in one.values.items() if other.values.get(name, value) != value]
        named = (*_MAIN_FEATURES, *(_VOWEL_FEATURES if one.is_vowel and other.is_vowel else ()))
        if {one.values.get("manner"), other.values.get("manner")} == {"vowel", "schwa"}:  # AH may be either.
            named = tuple(name for name in named if name != "manner")
        return tuple([name for name in named if name in differing] or differing or ["phone"])

    def spelled(self, heard: int, word: Sequence[str], replaced: str = "") -> str:
        """Spell a phone as a word's labels are spelled. It takes the stress of the label that it `replaced`."""
        phone = self.phones[heard]
        if not all(map(self._is_own, word)):
            return "".join(mark for mark in replaced[:1] if mark in IPA_STRESS) + phone.in_ipa
        name = phone.name.upper() if word[0].isupper() else phone.name.lower()
        if self.is_english and phone.is_vowel and re.search("[012]", "".join(word)):
            return name.rstrip("012") + re.findall("[012]", replaced + "0")[0]
        return name
