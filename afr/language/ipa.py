"""Reads text that is written in IPA."""

import re
import unicodedata
from collections.abc import Iterable

from afr.errors import InputError
from afr.language.pronouncer import Pronouncer, Reading
from afr.language.spelling import without_invisibles
from afr.language.transcription import phones_in
from afr.phonology.rules import Phonology
from afr.records import Lexicon, Pronunciations

_BETWEEN_WORDS = re.compile(r'[\s/\[\]⟦⟧⫽|‖,;?"“”«»…–—↗↘]+|\.\.+')


class _Transcriptions:
    """Holds any text with letters, so that neither [kæt] nor ka: is taken for an aside."""

    def __contains__(self, text: object) -> bool:
        return isinstance(text, str) and _has_letters(text)


def _has_letters(text: str) -> bool:
    return any(unicodedata.category(character) in ("Ll", "Lo", "Lu") for character in text)


class IpaPronouncer(Pronouncer):
    """A word is what stands between spaces, and keeps its spelling."""

    def __init__(self, texts: Iterable[str], own: Lexicon, phonology: Phonology) -> None:
        super().__init__(texts, own, phonology)
        self.own_spellings = _Transcriptions()
        self._faults: dict[str, str] = {}

    def readings(self, text: str) -> list[list[Reading]]:
        words = (word.strip(".!") for word in _BETWEEN_WORDS.split(without_invisibles(text)))
        return [[(word,)] for word in words if _has_letters(word)]

    def text(self, text: str) -> Pronunciations:
        if not (found := super().text(text)) and self._faults:
            raise InputError(f"in the word list, {next(iter(self._faults.values()))}")
        return found

    def _pronounce(self, word: str) -> tuple[Pronunciations, bool]:
        try:
            return [phones] if (phones := phones_in(word)) else [], False
        except InputError as error:
            self._faults[word] = str(error)
            return [], False

    def _lack(self, word: str) -> str:
        return self._faults.get(word) or f"the model lacks a phone of '{word}'; use the model universal"
