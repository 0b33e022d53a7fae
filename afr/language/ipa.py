"""Reads text that is written in IPA."""

import re
import unicodedata
from collections.abc import Iterable

from afr.errors import InputError
from afr.language.pronouncer import Pronouncer, Reading
from afr.language.spelling import without_invisibles
from afr.phonology.ipa import phones_of
from afr.phonology.rules import Phonology
from afr.records import Lexicon, Pronunciations

_BETWEEN_WORDS = re.compile(r'[\s/\[\]⟦⟧⫽|‖,;?"“”«»…–—↗↘]+|\.\.+')
_STAND_INS = str.maketrans({"g": "ɡ", ":": "ː", "'": "ˈ", "’": "ʼ"} | dict.fromkeys("()-‿=#", "."))


def phones_in(word: str) -> tuple[str, ...]:
    """Return the phones of a word in IPA, which may have ASCII stand-ins, and marks between its morphemes."""
    return tuple(phones_of(word.translate(_STAND_INS)))


class _Transcriptions:
    """Holds every text in IPA, so that neither [kæt] nor ka: is taken for an aside."""

    def __contains__(self, text: object) -> bool:
        return True


class IpaPronouncer(Pronouncer):
    """A word is what stands between spaces, and keeps its spelling."""

    def __init__(self, texts: Iterable[str], own: Lexicon, phonology: Phonology) -> None:
        super().__init__(texts, own, phonology)
        self.own_spellings = _Transcriptions()
        self._faults: dict[str, str] = {}

    def readings(self, text: str) -> list[list[Reading]]:
        words = (word.strip(".!") for word in _BETWEEN_WORDS.split(without_invisibles(text)))
        return [[(word,)] for word in words if any(unicodedata.category(one) in ("Ll", "Lo", "Lu") for one in word)]

    def _pronounce(self, word: str) -> tuple[Pronunciations, bool]:
        try:
            return [phones] if (phones := phones_in(word)) else [], False
        except InputError as error:
            self._faults[word] = str(error)
            return [], False

    def _lack(self, word: str) -> str:
        return self._faults.get(word) or f"the model lacks a phone of '{word}'; respell it"
