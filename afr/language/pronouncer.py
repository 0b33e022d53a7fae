"""Finds pronunciations for typed text: in the user's lexicon, or else as its language has them."""

from abc import ABC, abstractmethod
from collections import ChainMap
from collections.abc import Container, Iterable, Sequence
from functools import cached_property
from itertools import zip_longest
from typing import Any

from afr.errors import InputError
from afr.language.lexicon import CheckedLexicon
from afr.language.spelling import fold
from afr.phonology.rules import Phonology
from afr.phonology.table import SILENCE
from afr.records import Lexicon, Pronunciations

Reading = tuple[str, ...]  # the words in which a token is said
_MOST_PRONUNCIATIONS = 24


class Pronouncer(ABC):
    """Pronounces the words of some texts. Each language has a subclass. `guessed` collects unknown words."""

    def __init__(self, texts: Iterable[str], own: Lexicon, phonology: Phonology) -> None:
        self._own = own if isinstance(own, CheckedLexicon) else CheckedLexicon(own)
        self.own_spellings: Container[str] = ChainMap[str, Any](self._own, self._own.unusable)
        self._phonology = phonology
        self._texts = list(texts)
        self._found: Lexicon = {}
        self._replaced: dict[str, str] = {}
        self.guessed: Lexicon = {}

    @staticmethod
    def dictionary() -> Lexicon:
        """Return all the language's words, the commonest first."""
        raise InputError("only English has a dictionary to choose from; give --words or --lexicon")

    @abstractmethod
    def readings(self, text: str) -> list[list[Reading]]:
        """Return, for each token of a text, the ways to say it, likeliest first."""

    def _is_listed(self, word: str) -> bool:
        """Tell whether the dictionary has a folded word."""
        return False

    def _lack(self, word: str) -> str:
        """Say why a word has no pronunciation, and what to do."""
        return f"'{word}' is not in the dictionary; give it with --lexicon"

    @abstractmethod
    def _pronounce(self, word: str) -> tuple[Pronunciations, bool]:
        """Return the pronunciations of a word that the user's lexicon lacks, and whether they are guesses."""

    def __contains__(self, word: object) -> bool:
        return word in self._own or (isinstance(word, str) and self._is_listed(word))

    def word(self, word: str) -> Pronunciations:
        """Return a folded word's pronunciations; none if it cannot be guessed."""
        if word in self._own:
            return self._own[word]
        if word not in self._found:
            found, is_guess = self._pronounce(word)
            found = self._found[word] = [one for one in found if all(map(self._phonology.knows, one))]
            if word in self._own.unusable:
                remedy = f"it is pronounced {' '.join(found[0])} instead" if found else "it has no other pronunciation"
                self._replaced[word] = f"{self._own.unusable[word]}, so {remedy}; correct the entry"
            elif is_guess or not found:
                self.guessed[word] = found
        return self._found[word]

    def unreported(self, word: str) -> Pronunciations:
        """Like `word`, for one that is not in the text, so that a guess is no news to the user."""
        return self._own.get(word) or [one for one in self._pronounce(word)[0] if all(map(self._phonology.knows, one))]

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
            f"'{word}' is not in the dictionary; guessed {' '.join(own[0])}" if own else self._lack(word)
            for word, own in self.guessed.items()
            if about is None or word in about
        ]
        return [*self._own.warnings, *self._replaced.values(), *guesses]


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
