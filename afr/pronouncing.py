"""Finds pronunciations for typed text: in the user's lexicon, then in CMUdict, then by guessing."""

from collections.abc import Iterable, Sequence
from functools import cache, lru_cache
from itertools import chain, islice, product
from pathlib import Path

from afr.io.lexicon import Lexicon, look_up, read_lexicon
from afr.io.model import read_speller
from afr.loading import DEFAULT_MODEL, SHIPPED, PathLike, file_stamp
from afr.phonology.rules import Phonology
from afr.phonology.spoken import Reading, is_remark, lookup_candidates, readings, without_accents

_MOST_PRONUNCIATIONS = 24
_speller = cache(lambda: read_speller(SHIPPED / DEFAULT_MODEL / "speller"))


def user_lexicon(path: PathLike | None, phonology: Phonology) -> Lexicon:
    return {} if path is None else _user_lexicon(file_stamp(Path(path)), phonology)


@lru_cache(2)
def _user_lexicon(stamp: tuple[Path, int], phonology: Phonology) -> Lexicon:
    return read_lexicon(stamp[0], knows=phonology.readings)


class Pronouncer:
    """Knows the words of some texts. `guessed` collects those that no lexicon had."""

    def __init__(self, texts: Iterable[str], own: Lexicon, phonology: Phonology) -> None:
        candidates = lookup_candidates("\n".join(texts))
        self._own, self._phonology = own, phonology
        self._dictionary = look_up(candidates | {f"{letter}." for letter in "abcdefghijklmnopqrstuvwxyz"})
        self.guessed: Lexicon = {}

    def __contains__(self, word: object) -> bool:
        return word in self._own or word in self._dictionary

    def readings(self, text: str) -> list[list[Reading]]:
        return readings(text, self)

    def word(self, word: str) -> list[tuple[str, ...]]:
        """Return a word's pronunciations; none for a remark or for a word that cannot be guessed."""
        if word in self._own or is_remark(word):
            return self._own.get(word, [])
        plain = without_accents(word)
        known = self._dictionary.get(plain)
        found = known or _speller().guess(plain)
        if not known and plain.isascii() and plain.isalpha() and (len(plain) <= 3 or not set(plain) & set("aeiouy")):
            found = [*found, tuple(phone for letter in plain for phone in self._dictionary[f"{letter}."][0])]
        found = [one for one in found if all(map(self._phonology.readings, one))]
        if not (known and found):
            self.guessed[word] = found
        return found

    def phrase(self, words: Sequence[str]) -> list[tuple[str, ...]]:
        return _joined([self.word(word) for word in words])

    def text(self, text: str) -> list[tuple[str, ...]]:
        """Return the pronunciations of a whole entry of a word list."""
        return _joined(
            [[one for reading in token for one in self.phrase(reading)[:4]] for token in self.readings(text)]
        )

    def warnings(self) -> list[str]:
        return [
            f"'{word}' is not in the dictionary; "
            + (f"guessed {' '.join(own[0])}" if own else "give it with --lexicon")
            for word, own in self.guessed.items()
        ]


def _joined(parts: Sequence[Sequence[tuple[str, ...]]]) -> list[tuple[str, ...]]:
    return [tuple(chain(*choice)) for choice in islice(product(*parts), _MOST_PRONUNCIATIONS) if choice]
