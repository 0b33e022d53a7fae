"""Pronounces English: from CMUdict, as an acronym or a plural, or else by the letter-to-sound model."""

import re
from functools import cache, cached_property

from afr.language.english.dictionary import DATA, listed, whole_dictionary
from afr.language.english.spoken import LONGEST_ACRONYM, readings
from afr.language.g2p import G2p, read_g2p
from afr.language.pronouncer import Pronouncer, Reading
from afr.language.spelling import tidy, without_accents
from afr.records import Lexicon, Pronunciations

_LONGEST_SPELLED = 3  # letters; a word this short may be an acronym even in lower case
_CAPITALS = re.compile(r"(?<![^\W\d_])[A-Z]{2,}(?=s?(?![^\W\d_]))")


@cache
def _g2p() -> G2p:
    return read_g2p(DATA / "g2p")


class EnglishPronouncer(Pronouncer):
    """The capitals in its texts tell it the acronyms."""

    @staticmethod
    def dictionary() -> Lexicon:
        return whole_dictionary()

    @cached_property
    def _capitals(self) -> set[str]:
        return {word.lower() for word in _CAPITALS.findall(tidy("\n".join(self._texts)))}

    def _is_listed(self, word: str) -> bool:
        return bool(listed(word))

    def readings(self, text: str) -> list[list[Reading]]:
        return readings(text, self, self.own_spellings)

    def _pronounce(self, word: str) -> tuple[Pronunciations, bool]:
        plain = without_accents(word)
        if found := listed(plain):
            return found, False
        if re.fullmatch(r"([a-z]\.)+", plain):
            return _spelled(plain[::2]), False
        stem = re.sub("'?s$", "", word)
        if stem != word and (stem in self._capitals or stem.endswith(".") or (word.endswith("'s") and stem in self)):
            return [_with_s(one) for one in self.word(stem)], False
        if stem.endswith("th") and (found := listed(stem)):  # twelfths
            return [_with_s(one) for one in found], False
        for held in (r"\1\1", r"\1") if re.search(r"(.)\1\1", plain) and word not in self._capitals else ():
            if set(plain) != {plain[0]} and (found := listed(re.sub(r"(.)\1{2,}", held, plain))):  # sooo
                return found, False
        if not (plain.isascii() and plain.isalpha()):
            return _g2p().guess(plain), True
        has_vowel = bool(set(plain) & set("aeiouy"))
        if not has_vowel and word in self._capitals:
            return _spelled(plain), False
        guesses = _g2p().guess(plain)
        if not has_vowel or (word in self._capitals and len(plain) <= _LONGEST_SPELLED):
            return _spelled(plain) + guesses, True
        may_be_spelled = len(plain) <= (LONGEST_ACRONYM if word in self._capitals else _LONGEST_SPELLED)
        return guesses + (_spelled(plain) if may_be_spelled else []), True


def _spelled(letters: str) -> Pronunciations:
    return [tuple(phone for letter in letters for phone in listed(f"{letter}.")[0])]


def _with_s(phones: tuple[str, ...]) -> tuple[str, ...]:
    """Return a plural or possessive."""
    last = phones[-1].upper()
    if last in ("S", "Z", "SH", "ZH", "CH", "JH"):
        return (*phones, "IH0", "Z")
    return (*phones, "S" if last in ("P", "T", "K", "F", "TH") else "Z")
