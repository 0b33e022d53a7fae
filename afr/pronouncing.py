"""Finds pronunciations for typed text: in the user's lexicon, then in CMUdict, then by guessing."""

import re
from collections import ChainMap
from collections.abc import Container, Iterable, Sequence
from functools import cache, cached_property, lru_cache
from itertools import zip_longest
from pathlib import Path
from typing import Any

from afr.io.lexicon import CheckedLexicon, Lexicon, check_lexicon, look_up, read_lexicon
from afr.io.model import read_speller
from afr.loading import DEFAULT_MODEL, SHIPPED, PathLike, file_stamp
from afr.phonology.rules import Phonology
from afr.phonology.spelling import fold, tidy, without_accents
from afr.phonology.spoken import LONGEST_ACRONYM, Reading, readings
from afr.phonology.table import DATA, SILENCE

Pronunciations = list[tuple[str, ...]]
_MOST_PRONUNCIATIONS = 24
_LONGEST_SPELLED = 3  # letters; a word this short may be an acronym even in lower case
_CAPITALS = re.compile(r"(?<![^\W\d_])[A-Z]{2,}(?=s?(?![^\W\d_]))")
_supplement = cache(lambda: read_lexicon(DATA / "supplement.dict"))
_speller = cache(lambda: read_speller(SHIPPED / DEFAULT_MODEL / "speller"))


def user_lexicon(path: PathLike | None, phonology: Phonology) -> CheckedLexicon:
    """Return the entries that the model can use. Its `warnings` name the others."""
    return CheckedLexicon() if path is None else _user_lexicon(file_stamp(path, "lexicon"), phonology)


@lru_cache(2)
def _user_lexicon(stamp: tuple[Path, int], phonology: Phonology) -> CheckedLexicon:
    return check_lexicon(stamp[0], knows=phonology.readings)


class Pronouncer:
    """Pronounces the words of some texts, whose capitals tell it the acronyms. `guessed` collects unknown words."""

    def __init__(self, texts: Iterable[str], own: Lexicon, phonology: Phonology) -> None:
        self._own = own if isinstance(own, CheckedLexicon) else CheckedLexicon(own)
        self._own_spellings = ChainMap[str, Any](self._own, self._own.unusable)
        self._phonology = phonology
        self._texts = list(texts)
        self._found: Lexicon = {}
        self._replaced: dict[str, str] = {}
        self.guessed: Lexicon = {}

    @cached_property
    def _capitals(self) -> set[str]:
        return {word.lower() for word in _CAPITALS.findall(tidy("\n".join(self._texts)))}

    def __contains__(self, word: object) -> bool:
        return word in self._own or (isinstance(word, str) and bool(_listed(word)))

    def readings(self, text: str) -> list[list[Reading]]:
        """Return, for each token of a text, the ways to say it, likeliest first."""
        return readings(text, self, self._own_spellings)

    def word(self, word: str) -> Pronunciations:
        """Return a folded word's pronunciations; none if it cannot be guessed."""
        if word in self._own:
            return self._own[word]
        if word not in self._found:
            found, is_guess = self._pronounce(word)
            found = self._found[word] = [one for one in found if all(map(self._phonology.readings, one))]
            if word in self._own.unusable:
                remedy = f"it is pronounced {' '.join(found[0])} instead" if found else "it has no other pronunciation"
                self._replaced[word] = f"{self._own.unusable[word]}, so {remedy}; correct the entry"
            elif is_guess or not found:
                self.guessed[word] = found
        return self._found[word]

    def _pronounce(self, word: str) -> tuple[Pronunciations, bool]:
        """Return the pronunciations of a word that the user's lexicon lacks, and whether they are guesses."""
        plain = without_accents(word)
        if found := _listed(plain):
            return found, False
        if re.fullmatch(r"([a-z]\.)+", plain):
            return _spelled(plain[::2]), False
        stem = re.sub("'?s$", "", word)
        if stem != word and (stem in self._capitals or stem.endswith(".") or (word.endswith("'s") and stem in self)):
            return [_with_s(one) for one in self.word(stem)], False
        if stem.endswith("th") and (found := _listed(stem)):  # twelfths
            return [_with_s(one) for one in found], False
        for held in (r"\1\1", r"\1") if re.search(r"(.)\1\1", plain) and word not in self._capitals else ():
            if set(plain) != {plain[0]} and (found := _listed(re.sub(r"(.)\1{2,}", held, plain))):  # sooo
                return found, False
        if not (plain.isascii() and plain.isalpha()):
            return _speller().guess(plain), True
        has_vowel = bool(set(plain) & set("aeiouy"))
        if not has_vowel and word in self._capitals:
            return _spelled(plain), False
        guesses = _speller().guess(plain)
        if not has_vowel or (word in self._capitals and len(plain) <= _LONGEST_SPELLED):
            return _spelled(plain) + guesses, True
        may_be_spelled = len(plain) <= (LONGEST_ACRONYM if word in self._capitals else _LONGEST_SPELLED)
        return guesses + (_spelled(plain) if may_be_spelled else []), True

    def phrase(self, words: Sequence[str]) -> Pronunciations:
        """Return the pronunciations of words in a row, with SILENCE between them."""
        return _joined([self.word(word) for word in words])

    def text(self, text: str) -> Pronunciations:
        """Return the pronunciations of a whole entry of a word list: run together, then with room for pauses."""
        if (whole := fold(text)) in self._own:
            return self._own[whole]
        if whole in self._own.unusable and " " in whole:
            self._replaced[whole] = f"{self._own.unusable[whole]}, so it is read word by word; correct the entry"
        tokens = self.readings(text)
        found = self._likeliest(tokens)
        if any(len(token) > 1 for token in tokens):
            # "-5" may be said as "five", but not on a list that also has "5".
            others = _joined([_in_turn([self.phrase(reading) for reading in token]) for token in tokens])
            found = [*found, *(one for one in others if one not in self._taken)]
        run_together = [tuple(phone for phone in one if phone != SILENCE) or one for one in found]
        return list(dict.fromkeys([*run_together, *found]))

    def _likeliest(self, tokens: list[list[Reading]]) -> Pronunciations:
        return self.phrase([word for token in tokens for word in token[0]])

    @cached_property
    def _taken(self) -> set[tuple[str, ...]]:
        """The pronunciations of each text's likeliest reading."""
        return {
            one for text in self._texts for one in self._own.get(fold(text)) or self._likeliest(self.readings(text))
        }

    def warnings(self, about: Container[str] | None = None) -> list[str]:
        """Name the lexicon's unusable entries, the words needed from among them, and the guesses, or those `about`."""
        guesses = [
            f"'{word}' is not in the dictionary; "
            + (f"guessed {' '.join(own[0])}" if own else "give it with --lexicon")
            for word, own in self.guessed.items()
            if about is None or word in about
        ]
        return [*self._own.warnings, *self._replaced.values(), *guesses]


@lru_cache(50_000)
def _listed(word: str) -> Pronunciations:
    """Return a word's pronunciations in CMUdict and its supplement."""
    found = look_up([word]).get(word, [])
    return found + [one for one in _supplement().get(word.replace("-", ""), ()) if one not in found]


def _spelled(letters: str) -> Pronunciations:
    return [tuple(phone for letter in letters for phone in _listed(f"{letter}.")[0])]


def _with_s(phones: tuple[str, ...]) -> tuple[str, ...]:
    """Return a plural or possessive."""
    last = phones[-1].upper()
    if last in ("S", "Z", "SH", "ZH", "CH", "JH"):
        return (*phones, "IH0", "Z")
    return (*phones, "S" if last in ("P", "T", "K", "F", "TH") else "Z")


def _in_turn(choices: Sequence[Pronunciations]) -> Pronunciations:
    """Return each choice's first pronunciation, then each one's second, and so on."""
    return list(dict.fromkeys(one for rank in zip_longest(*choices) for one in rank if one))


def _joined(parts: Sequence[Pronunciations]) -> Pronunciations:
    """Return the likeliest ways to say the parts in a row: those that stray least from each part's first."""
    if len(parts) < 2:
        return parts[0][:_MOST_PRONUNCIATIONS] if parts else []
    best = list(enumerate(parts[0]))
    for part in parts[1:]:
        longer = [(strayed + rank, (*start, SILENCE, *one)) for strayed, start in best for rank, one in enumerate(part)]
        best = sorted(longer, key=lambda pair: pair[0])[:_MOST_PRONUNCIATIONS]
    return [phones for _, phones in best]
