"""Pronounces a language's words, numbers and signs as espeak-ng does."""

import re
import unicodedata
from collections import defaultdict
from collections.abc import Container, Iterable
from functools import cached_property
from typing import ClassVar

from afr.errors import InputError
from afr.language import tokens
from afr.language.espeak.phones import phones_in
from afr.language.espeak.program import Voice, transcribe, voice_of
from afr.language.own_words import around_own_spellings
from afr.language.pronouncer import Pronouncer, Reading
from afr.language.spelling import fold, tidy, with_apostrophes
from afr.language.tags import language_of
from afr.phonology.rules import Phonology
from afr.records import Lexicon, Pronunciations

_DOTLESS_I = {"az", "tr"}
# Spellings that espeak-ng misreads, and what it is given in their place.
_RESPELLINGS = {
    "cv": {"ă": "ӑ", "ĕ": "ӗ", "ç": "ҫ", "ÿ": "ӳ"},  # Latin letters for Cyrillic ones
    "fr": {r"(?<=\d)e$": "ème", "^1re$": "1ère", r"(?<=\d)h(?=\d|$)": " heures "},
    "he": {"[\u0591-\u05c7״]": ""},  # vowel points
    "hy": {"[՛՜՞]": ""},
}
_LIAISON = {"fr": re.compile("[dgnprstxz]$")}
_MISREAD_WORDS: dict[str, Lexicon] = {"ru": {"к": [("k",)], "ж": [("ʃ",)], "б": [("p",)]}, "uk": {"з": [("z",)]}}
_HUM = re.compile("(m+-?)?hm+|mmm+")  # espeak-ng would spell these fillers out.
_NEXT_NUMBER, _NEXT_LETTER = "1", "x"  # Every voice can read these, and French "un" begins with a vowel.
_MOST_KEPT = 200_000
_kept: dict[Voice, Lexicon] = defaultdict(dict)  # A folder's transcripts share most of their words.


class EspeakPronouncer(Pronouncer):
    """Each language's subclass sets `tag`. The program is run only for words that the user's lexicon lacks."""

    tag: ClassVar[str]

    def __init__(self, texts: Iterable[str], own: Lexicon, phonology: Phonology) -> None:
        super().__init__(texts, own, phonology)
        self._voice: Voice | None = None
        self._why_no_voice = ""
        try:
            self._voice = voice_of(self.tag)
        except InputError as error:
            if not own:
                raise
            self._why_no_voice = str(error)

    def readings(self, text: str) -> list[list[Reading]]:
        found: list[list[Reading]] = []
        for between, spellings in around_own_spellings(tidy(text), self.own_spellings):
            found += tokens.readings(between, self.own_spellings, self._lower)
            found += [[(spelling,) for spelling in spellings]] if spellings else []
        return found

    def warnings(self, about: Container[str] | None = None) -> list[str]:
        is_missed = self._why_no_voice and any(about is None or word in about for word in self.guessed)
        return [*([self._why_no_voice] if is_missed else []), *super().warnings(about)]

    def text(self, text: str) -> Pronunciations:
        if not (found := super().text(text)) and self._why_no_voice:
            raise InputError(f"'{text}' of the word list is not in the lexicon, and {self._why_no_voice}")
        return found

    def _lack(self, word: str) -> str:
        return f"cannot pronounce '{word}'; give it with --lexicon"

    def _lower(self, typed: str) -> str:
        usual = fold(typed)
        native = fold(typed.replace("I", "ı")) if language_of(self.tag) in _DOTLESS_I else usual
        return usual if usual in self._own and native not in self._own else native

    @cached_property
    def _words(self) -> list[str]:
        """The words of all the texts that the user's lexicon lacks."""
        words = (word for text in self._texts for token in self.readings(text) for one in token for word in one)
        return [word for word in dict.fromkeys(words) if word not in self._own]

    def _pronounce(self, word: str) -> tuple[Pronunciations, bool]:
        if _HUM.fullmatch(word):
            return [tuple(re.sub(r"(.)\1+", r"\1", word.replace("-", "")))], False
        if not self._voice:
            return [], False
        kept = _kept[self._voice]
        if (found := kept.get(word)) is None:  # Read once: another thread may clear it.
            if len(kept) > _MOST_KEPT + len(self._words):
                kept.clear()
            fresh = _pronunciations(self._voice, {word, *(other for other in self._words if other not in kept)})
            kept |= fresh
            found = fresh[word]
        return found, False


def _respelled(text: str, language: str) -> str:
    for pattern, replacement in _RESPELLINGS.get(language, {}).items():
        text = re.sub(pattern, replacement, text)
    return with_apostrophes(text)


def _in_context(word: str, language: str) -> str | None:
    """Return what to put after a word that espeak-ng says otherwise in a sentence than alone."""
    if word.endswith(".") and word[:-1].isdecimal():  # an ordinal
        return _NEXT_LETTER
    may_be_named = len(word) == 1 and word.lower() != word.upper()  # a letter, which may be a word too
    return _NEXT_NUMBER if may_be_named or (language in _LIAISON and _LIAISON[language].search(word)) else None


def _pronunciations(voice: Voice, words: Iterable[str]) -> Lexicon:
    language = voice.language
    contexts = {word: _in_context(word, language) for word in sorted(words)}
    texts = [*contexts, _NEXT_NUMBER, _NEXT_LETTER, *(f"{word} {after}" for word, after in contexts.items() if after)]
    spelled = [_respelled(text, language) for text in texts]
    printed = dict(zip(texts, transcribe(voice, spelled), strict=True))
    found = Lexicon()
    for word, after in contexts.items():
        ways = [] if _is_described(word, printed[word]) else [phones_in(printed[word], language)]
        if ways and after:
            both, last = phones_in(printed[f"{word} {after}"], language), phones_in(printed[after], language)
            # A word of one letter is likelier than the letter's name.
            ways.insert(len(word) > 1, both[: -len(last)] if both[-len(last) :] == last else ())
        found[word] = list(dict.fromkeys(filter(None, [*_MISREAD_WORDS.get(language, {}).get(word, []), *ways])))
    return found


def _is_described(word: str, printed: str) -> bool:
    """Tell whether espeak-ng has said in English what it cannot read, such as "Chinese letter"."""
    is_foreign = any(letter.isalpha() and "LATIN" not in unicodedata.name(letter, "") for letter in word)
    return is_foreign and "(en)" in printed
