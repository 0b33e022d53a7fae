"""One form for the many ways in which a word is typed."""

import re
import unicodedata

_INVISIBLE = (
    "\u00ad\u034f\u200b\u200c\u200d\u200e\u200f\u202a\u202b\u202c\u202d\u202e\u2060\u2066\u2067\u2068\u2069\ufe0f\ufeff"
)
_LIGATURES_AND_WIDE = (*range(0xFB00, 0xFB07), *range(0xFF01, 0xFF5F))
_TIDY = str.maketrans(
    {chr(code): unicodedata.normalize("NFKC", chr(code)) for code in _LIGATURES_AND_WIDE}
    | dict.fromkeys(_INVISIBLE, "")
    | dict.fromkeys("’‘ʼ‛", "'")
    | dict.fromkeys("\u2010\u2011", "-")
)
# A lexicon may use these as marks of their own, so a word is first looked up as it is typed.
_APOSTROPHE_KIN = "`´′‵ʹʻʽˊˋꞌ᾽᾿"
_TO_APOSTROPHE = str.maketrans(dict.fromkeys(_APOSTROPHE_KIN, "'"))
_IN_CONTRACTION = re.compile(rf"(?<=[a-z])[{_APOSTROPHE_KIN}](?=(?:s|t|d|m|ll|re|ve|clock)\b)", re.IGNORECASE)
_PLAIN_LETTERS = str.maketrans({"æ": "ae", "œ": "oe", "ø": "o", "ł": "l", "đ": "d", "ð": "th", "þ": "th", "ı": "i"})


def tidy(text: str) -> str:
    """Return text without invisible characters, and with plain letters, hyphens and apostrophes."""
    if text.isascii() and "`" not in text:
        return text
    return _IN_CONTRACTION.sub("'", unicodedata.normalize("NFC", text.translate(_TIDY)))


def without_invisibles(text: str) -> str:
    return re.sub(f"[{_INVISIBLE}]", "", text)


def fold(word: str) -> str:
    """Return the form under which a word is looked up."""
    return tidy(word).replace("İ", "i").lower()  # Lower case would give Turkish İ a second dot.


def with_apostrophes(text: str) -> str:
    """Return text with an apostrophe for each mark that people type in place of one."""
    return text.translate(_TO_APOSTROPHE)


def without_accents(word: str) -> str:
    if word.isascii():
        return word.lower()
    letters = unicodedata.normalize("NFKD", word.casefold())
    return "".join(letter for letter in letters if not unicodedata.combining(letter)).translate(_PLAIN_LETTERS)
