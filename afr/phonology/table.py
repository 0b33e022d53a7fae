"""A feature system: the value of each feature for each phone, and how labels are spelled."""

import re
import unicodedata
from collections.abc import Iterable
from dataclasses import dataclass, field
from functools import cached_property
from itertools import combinations
from pathlib import Path

from afr.errors import InputError

DATA = Path(__file__).parent / "data"
ARTICULATORY = DATA / "articulatory.yaml"
LANDMARKS = DATA / "landmarks.yaml"
UNIVERSAL = DATA / "ipa" / "table.yaml"
SILENCE = "sil"

IPA_STRESS = "ˈˌ"
_NO_STRESS = str.maketrans("", "", IPA_STRESS)
_NO_TIES = str.maketrans("", "", "\u0361\u035c")
# Marks that count only where the table lists a symbol with them, the least telling first.
_IPA_OPTIONAL = IPA_STRESS + ".\u0361\u035c\u032f\u031aˑːʰʲʷ"
_MOST_MARKS = 8
_IPA_DIACRITICS = {"\u0303": "n", "\u0325": "vl", "\u030a": "vl", "\u032c": "vd", "\u0330": "cr"}
Words = tuple[str, ...]


@dataclass(frozen=True)
class FeatureTable:
    """The content of one YAML file; docs/tables.md describes each part."""

    features: dict[str, Words]
    phones: dict[str, Words]
    split: dict[str, Words] = field(default_factory=dict)
    silence: Words = (SILENCE,)
    diacritics: dict[str, dict[str, str]] = field(default_factory=dict)
    ipa: dict[str, Words] = field(default_factory=dict)
    dictionary: dict[str, Words] = field(default_factory=dict)
    classes: dict[str, Words] = field(default_factory=dict)
    rules: dict[str, list[str]] = field(default_factory=dict)
    reported_in: list[str] = field(default_factory=list)
    names_are_ipa: bool = False

    def __post_init__(self) -> None:
        for name in self.features:
            if not re.fullmatch(r"\w[\w-]*", name) or name in ("phone", "sequence", "frames", "mean"):
                raise InputError(f"'{name}' cannot name a feature; use letters, digits, - and _")
        if not self.rows or not self.features:
            raise InputError("a table needs features and phones")
        for phone, parts in self.split.items():
            if len(parts) != 2 or not set(parts) <= self.rows.keys():
                raise InputError(f"split: '{phone}' needs two parts that are listed under phones")
        for changes in self.diacritics.values():
            for feature, value in changes.items():
                self._index(feature, value, "diacritics")

    def _index(self, feature: str, value: str, place: str) -> int:
        values = [known.lower() for known in self.features.get(feature, ())]
        if value.lower() not in values:
            raise InputError(f"{place}: '{value}' is not a value of the feature {feature}")
        return values.index(value.lower())

    @cached_property
    def rows(self) -> dict[str, tuple[int, ...]]:
        """Each phone or part of a phone, with the index of its value for each feature."""
        rows = {}
        for names, values in self.phones.items():
            if len(values) != len(self.features):
                raise InputError(f"phones: '{names}' has {len(values)} values for {len(self.features)} features")
            for name in unicodedata.normalize("NFC", names).replace(",", " ").split():
                if name in rows:
                    raise InputError(f"phones: '{name}' is listed twice")
                rows[name] = tuple(self._index(*pair, f"phones: {names}") for pair in zip(self.features, values))
        return rows

    @cached_property
    def whole_phones(self) -> list[str]:
        """The labels that a transcription may use, diacritics and silence aside."""
        return list(dict.fromkeys([*(name for name in self.rows if not re.search(r"\.[12]$", name)), *self.split]))

    @cached_property
    def _spellings(self) -> dict[str, str]:
        names = {name: name for name in self.whole_phones} | dict.fromkeys([*self.silence, SILENCE, ""], SILENCE)
        return {spelling.lower(): name for spelling, name in names.items()} | names

    @cached_property
    def _changes(self) -> dict[str, dict[str, str]]:
        return {mark: changes for marks, changes in self.diacritics.items() for mark in marks.split()}

    def without_position(self, label: str) -> str:
        """Return a label without Kaldi's suffix for its place in the word: _B, _I, _E or _S."""
        stem, _, suffix = label.rpartition("_")
        is_position = suffix.upper() in ("B", "I", "E", "S") and suffix not in self._changes
        return stem if stem and is_position and label not in self._spellings else label

    def plain_symbol(self, symbol: str) -> str:
        """Return a symbol without word position or IPA stress, unless the table lists it with them."""
        symbol = self.without_position(unicodedata.normalize("NFC", symbol))
        return symbol if symbol in self._spellings else symbol.translate(_NO_STRESS) or symbol

    def find_phone(self, symbol: str) -> str | None:
        """Return the table's name for a phone that may differ in letter case, or be marked for stress or position."""
        symbol = self.plain_symbol(symbol)
        spellings = (symbol, symbol.lower(), re.sub(r"(?<=\D)[012]$", "", symbol.lower()))
        return next((self._spellings[s] for s in spellings if s in self._spellings), None)

    def is_ipa(self, labels: Iterable[str]) -> bool:
        """Tell whether labels are IPA, which they must be if the table's own names lack their non-ASCII letters."""
        return bool(self.ipa) and any(not label.isascii() and not self.find_phone(label) for label in labels)

    def normalize(self, label: str, *, ipa: bool = False) -> str:
        """Return a label as `phone` or `phone_mark_mark` in the table's spelling, or as SILENCE."""
        if (whole := self.find_phone(label)) == SILENCE or (whole and not ipa):
            return whole
        bare = self.without_position(label)
        symbol, *marks = self._from_ipa(bare) if ipa else bare.split("_")
        phone = self.find_phone(symbol) if symbol else None
        marks = [mark.lower() for mark in marks]
        if phone is None or (phone != SILENCE and not set(marks) <= self._changes.keys()):
            kind = "IPA symbol" if ipa else "phone" if phone is None else "diacritic in"
            raise InputError(f"unknown {kind} '{label}'; correct it, or add it to the feature table")
        return phone if phone == SILENCE else "_".join([phone, *marks])

    def listed_for_ipa(self, symbol: str) -> str | None:
        """Return the phone that `ipa` lists for a symbol, if that drops no mark that changes its features."""
        phone, *left_over = self._from_ipa(symbol)
        return phone if phone and not left_over else None

    @cached_property
    def _ipa_phones(self) -> dict[str, str]:
        """The phone of each IPA symbol. A phone that `ipa` leaves out, or that has an IPA name, spells itself."""
        symbols = {name: name for name in self.whole_phones if name not in self.ipa or not name.isascii()}
        symbols |= {symbol: phone for phone, own in self.ipa.items() for symbol in own}
        listed = {unicodedata.normalize("NFD", symbol): phone for symbol, phone in symbols.items()}
        return {symbol.translate(_NO_TIES): phone for symbol, phone in listed.items()} | listed

    def _from_ipa(self, label: str) -> list[str]:
        """Return the listed phone that keeps most of a label's marks, then the diacritics that are left over."""
        symbol = unicodedata.normalize("NFD", label)
        marks = [mark for mark in (*_IPA_OPTIONAL, *_IPA_DIACRITICS) if mark in symbol][:_MOST_MARKS]
        for count in range(len(marks) + 1):
            for dropped in combinations(marks, count):
                if phone := self._ipa_phones.get("".join(letter for letter in symbol if letter not in dropped)):
                    left_over = (letter for letter in symbol if letter in dropped and letter in _IPA_DIACRITICS)
                    return [phone, *(_IPA_DIACRITICS[letter] for letter in left_over)]
        return [""]

    def values(self, part: str, marks: Iterable[str] = ()) -> tuple[int, ...]:
        """Return the value index of each feature for a row of the table, changed by diacritics."""
        values = dict(zip(self.features, self.rows[part]))
        for mark in marks:
            values |= {name: self._index(name, value, "diacritics") for name, value in self._changes[mark].items()}
        return tuple(values.values())
