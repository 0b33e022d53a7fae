"""Turns dictionary pronunciations into strings of units, with the variants that phonological rules allow.

A unit is its number in `Phonology.units`. Inside this module a pronunciation is text with one character a unit, so that
one regular expression can rewrite a whole lexicon at once.
"""

import re
from collections.abc import Callable, Sequence
from functools import lru_cache
from itertools import islice, product
from typing import NamedTuple

import numpy as np

from afr.errors import InputError
from afr.phonology.inventory import ipa_units, nearest_unit, own_phones, unit_name
from afr.phonology.ipa import sounds_of
from afr.phonology.table import SILENCE, FeatureTable

_FIRST_CODE = 0x100  # the character of unit 0; no character from here on is special in a regular expression
MAX_READINGS = 8
END = -1  # pads a row of units
Units = tuple[int, ...]


class Variant(NamedTuple):
    """`changes` counts the rules that made it."""

    units: Units
    changes: int


class Spellings(NamedTuple):
    """A lexicon's variants as arrays: rows of units padded with END, each with its word and its number of rules."""

    units: np.ndarray
    words: np.ndarray
    changes: np.ndarray


def _units_of(text: str) -> Units:
    return tuple(ord(code) - _FIRST_CODE for code in text)


def _rewrite(text: str, rewrites: Sequence[tuple[re.Pattern[str], str]]) -> str:
    for pattern, replacement in rewrites:
        text = pattern.sub(replacement, text)
    return text


class Phonology:
    """The units of a table, silence first, and its rules."""

    def __init__(
        self, table: FeatureTable, rules: Sequence[str], max_changes: int, trained: Sequence[str] | None = None
    ) -> None:
        """`trained` lists the units that a model knows; variants with other units are left out."""
        self.table = table
        self.units = [SILENCE, *table.rows]
        self._codes = {unit: chr(_FIRST_CODE + index) for index, unit in enumerate(self.units)}
        stops = [parts for phone, parts in table.split.items() if parts[1] == phone]
        self.closures = {self.units.index(closure) for closure, _ in stops}
        self.releases = {self.units.index(release) for _, release in stops}
        self.closures |= {self.units.index(unit) for unit in table.classes.get("CLOSURE", ()) if unit in table.rows}
        self.releases |= {self.units.index(unit) for unit in table.classes.get("RELEASE", ()) if unit in table.rows}
        # After a pause, a closure in English is silent. In many languages a voiced one has a voice bar.
        self.silent_closures = {
            unit for unit in self.closures if not table.names_are_ipa or "voiceless" in sounds_of(self.units[unit])[0]
        }
        self.vowels = {number for number, unit in enumerate(self.units) if unit in table.classes.get("VOWEL", ())}
        self._trained = trained
        self._max_changes = max_changes
        if unknown := [name for name in rules if name not in table.rules]:
            raise InputError(f"the table has no rule '{unknown[0]}'; its rules are {', '.join(table.rules)}")
        self._rules = [
            [rewrite for text in texts if (rewrite := self._compile(text))]
            for name, texts in table.rules.items()
            if name in rules
        ]
        self._readings: dict[str, list[str]] = {}
        self.variants = lru_cache(50_000)(self._variants)
        self.identity = (
            repr(table),
            tuple(rules),
            max_changes,
            trained and frozenset(trained),
        )  # equal if variants are

    def _pattern(self, tokens: str, rule: str) -> str:
        codes = self._codes | {"#": "\n" + self._codes[SILENCE]}  # A word ends at a pause too.
        try:
            return "".join(
                "["
                + "".join(codes[u] for name in token.split("|") for u in self.table.classes.get(name, (name,)))
                + "]"
                for token in tokens.split()
                if token != "0"
            )
        except KeyError as error:
            raise InputError(f"the rule '{rule}' uses {error}, which is no phone or class of the table") from None

    def _compile(self, rule: str) -> tuple[re.Pattern[str], str] | None:
        match = re.fullmatch(r"(.+)->(.+)/(.*)_(.*)", rule)
        outputs = [unit for unit in match[2].split() if unit != "0"] if match else []
        if not match or not set(outputs) <= self._codes.keys():
            raise InputError(f"the rule '{rule}' is not of the form 'A -> B / LEFT _ RIGHT' with phones of the table")
        if self._trained is not None and not set(outputs) <= set(self._trained):
            return None
        target, left, right = (self._pattern(match[group], rule) for group in (1, 3, 4))
        # Matching the target first lets the engine skip ahead to it.
        return re.compile(f"{target}(?<={left}{target})(?={right})"), "".join(self._codes[unit] for unit in outputs)

    def renamer(self, rules: Sequence[str]) -> Callable[[Sequence[int]], list[int]]:
        """Return a function that applies rules to a whole utterance's units, across the edges of its words."""
        rewrites = [rewrite for rule in rules if (rewrite := self._compile(rule))]
        if uneven := [rule for rule in rules if not re.match(r"\s*(?!0 )\S+\s*->\s*(?!0 )\S+\s*/", rule)]:
            raise InputError(f"the rule '{uneven[0]}' must put one phone in place of one")

        def rename(units: Sequence[int]) -> list[int]:
            text = _rewrite("".join(chr(_FIRST_CODE + unit) for unit in units), rewrites)
            return list(_units_of(text))

        return rename

    def knows(self, symbol: str) -> bool:
        return bool(self._texts_of(symbol))

    def readings(self, symbol: str) -> list[Units]:
        """Return the units that a dictionary's phone symbol can stand for; none if the table lacks it."""
        return [_units_of(text) for text in self._texts_of(symbol)]

    def _texts_of(self, symbol: str) -> list[str]:
        if symbol not in self._readings:
            phones = own_phones(self.table, symbol)
            known = [] if self._trained is None else [phone for phone in phones if phone in self._trained]
            usable = [self.table.split.get(phone, (phone,)) for phone in known or phones[:1]] or self._from_ipa(symbol)
            self._readings[symbol] = ["".join(self._codes[part] for part in parts) for parts in usable]
        return self._readings[symbol]

    def _from_ipa(self, symbol: str) -> list[tuple[str, ...]]:
        """A unit that the table has not been extended by is read as the nearest that it has."""
        units = ipa_units(self.table, symbol)
        among = tuple(unit for unit in self.table.rows if self._trained is None or unit in self._trained)
        names = [unit_name(self.table, unit) for unit in units]
        found = [name if name in among else nearest_unit(self.table, unit, among) for unit, name in zip(units, names)]
        return [tuple(found)] if found else []

    def _spell(self, pronunciation: Sequence[str]) -> list[str]:
        """Return a pronunciation's texts before any rule."""
        choices = [self._readings.get(symbol) or self._texts_of(symbol) for symbol in pronunciation]
        return ["".join(parts) for parts in islice(product(*choices), MAX_READINGS)]

    def _variants(self, pronunciations: tuple[tuple[str, ...], ...]) -> list[Variant]:
        """The first is the first pronunciation, unchanged."""
        return [Variant(_units_of(text), count) for (_, text), count in self._expand([pronunciations]).items()]

    def spellings(self, pronunciations: Sequence[Sequence[Sequence[str]]]) -> Spellings:
        """Return the variants of many words at once, given each word's pronunciations."""
        changes = self._expand(pronunciations)
        texts = [text for _, text in changes]
        lengths = np.fromiter(map(len, texts), int)
        units = np.full((len(texts), lengths.max()), END, np.int16)
        codes = np.frombuffer("".join(texts).encode("utf-16-le"), "<u2")
        units[np.arange(units.shape[1]) < lengths[:, None]] = codes - _FIRST_CODE
        words = np.array([word for word, _ in changes], np.int32)
        return Spellings(units, words, np.fromiter(changes.values(), np.int32))

    def _expand(self, pronunciations: Sequence[Sequence[Sequence[str]]]) -> dict[tuple[int, str], int]:
        """Given each word's pronunciations, return the number of rules in every (word, units) that they allow.

        A rule applies at all its sites in a word or at none, and to the variants that earlier rules made.
        """
        changes = {
            (word, units): 0 for word, own in enumerate(pronunciations) for one in own for units in self._spell(one)
        }
        for rewrites in self._rules:
            open_to_change = [key for key, count in changes.items() if count < self._max_changes]
            text = _rewrite("\n" + "\n".join([units for _, units in open_to_change]) + "\n", rewrites)
            for key, rewritten in zip(open_to_change, text.split("\n")[1:]):
                if rewritten and rewritten != key[1]:
                    changes.setdefault((key[0], rewritten), changes[key] + 1)
        return changes
