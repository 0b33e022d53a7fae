"""From text as people type it to the words that they say."""

import re
import unicodedata
from collections.abc import Container
from functools import cache
from typing import Any

Reading = tuple[str, ...]
_SYMBOLS = {"&": "and", "%": "percent", "+": "plus", "=": "equals", "@": "at", "°": "degrees"}
_CURRENCIES = {"$": ("dollar", "cent"), "£": ("pound", "penny"), "€": ("euro", "cent")}
_TOKEN = re.compile(
    r"""\[[^\[\]]*\] | <[^<>]*>                                    # a remark, such as [laughs]
    | [$£€]?(?:\d{1,3}(?:,\d{3})+|\d+)(?:[.:]\d+)?(?:(?:st|nd|rd|th|'?s)\b)?
    | (?:[^\W\d_]\.){2,}                                           # p.m.
    | '?[^\W\d_]+(?:['-][^\W\d_]+)*'?
    | [&%+=@°]""",
    re.VERBOSE,
)
_PUNCTUATION = '.,;:!?"“”()…'


def fold(word: str) -> str:
    """Return the form under which a word is looked up."""
    return word.lower() if word.isascii() else re.sub("[’‘ʼ]", "'", unicodedata.normalize("NFC", word)).lower()


def without_accents(word: str) -> str:
    return "".join(c for c in unicodedata.normalize("NFKD", word.casefold()) if not unicodedata.combining(c))


def is_remark(word: str) -> bool:
    return word[0] in "[<"


def lookup_candidates(text: str) -> set[str]:
    """Return every spelling that `readings` may ask about or return, so that a dictionary can load only those."""
    tokens = {token for token in _TOKEN.findall(fold(text))}
    spellings = {word for token in tokens for reading in _read(token, ()) for word in reading}
    spellings |= tokens | {token.strip("'") for token in tokens}
    return spellings | {without_accents(word) for word in spellings}


def readings(text: str, known: Container[str]) -> list[list[Reading]]:
    """Return, for each token, the ways to say it, likeliest first. Only numbers have more than one."""
    found: list[list[Reading]] = []
    for chunk in re.findall(r"\[[^\[\]]*\]|<[^<>]*>|[^\s\[<]+", fold(text)):
        if (whole := chunk.strip(_PUNCTUATION)) in known and not whole.isalpha() and "'" not in whole:
            found.append([(whole,)])  # A user's lexicon may spell a word with digits or signs.
            continue
        for token in _TOKEN.findall(chunk):
            own = _read(token, known)
            found += [own] if len(own) > 1 else [[(word,)] for word in own[0]]
    return found


def _read(token: str, known: Container[str]) -> list[Reading]:
    if is_remark(token) or token in known:
        return [(token,)]
    if token in _SYMBOLS:
        return [(_SYMBOLS[token],)]
    if token[0] in _CURRENCIES or token[0].isdecimal():
        return list(dict.fromkeys(tuple(re.findall("[a-z']+", words)) for words in _number(token)))
    if token.endswith("."):
        return [tuple(f"{letter}." for letter in token[::2])]
    return [(token.strip("'"),) if token.strip("'") in known else tuple(token.strip("'").split("-"))]


@cache
def _engine() -> Any:
    from unicode_rbnf import RbnfEngine

    return RbnfEngine.for_language("en")


def _spell(digits: str, style: str = "numbering") -> str:
    return _engine().format_number(int(digits), ruleset_names=[f"spellout-{style}"]).text


def _digit_by_digit(digits: str) -> list[str]:
    words = " ".join(map(_spell, digits))
    return [words, words.replace("zero", "oh")]


def _cardinal(digits: str) -> list[str]:
    if len(digits) > 15 or (len(digits) > 1 and int(digits[0]) == 0):
        return _digit_by_digit(digits)
    plain = _spell(digits)
    forms = [plain, re.sub(r"\b(hundred|thousand) (?!.*(?:hundred|thousand)\b)", r"\1 and ", plain)]
    forms += ["a" + form[3:] for form in forms if re.match("one (hundred|thousand|million)", form)]
    if len(digits) == 4:
        forms.insert(0 if 1100 <= int(digits) < 2100 else len(forms), _spell(digits, "numbering-year"))
    return forms + (_digit_by_digit(digits) if len(digits) != 2 else [])


def _number(token: str) -> list[str]:
    match = re.fullmatch(r"(\D?)([\d,]+)(?:([.:])(\d+))?'?(\D*)", token)
    assert match
    currency, whole, separator, part, suffix = match.groups()
    forms = _cardinal(whole.replace(",", ""))
    if currency:
        unit, coin = _CURRENCIES[currency]
        amounts = [f"{form} {unit}{'s' * (whole != '1')}" for form in forms[:3]]
        if not (part and int(part[:2])):
            return amounts
        cents = _spell(part[:2].ljust(2, "0"))
        coins = f"{cents} {'pence' if coin == 'penny' else coin + 's'}"
        return [f"{amounts[0]} {coins}", f"{amounts[0]} and {coins}", f"{amounts[0]} {cents}", f"{forms[0]} {cents}"]
    if separator == ":":
        endings = [" o'clock", ""] if not part.strip("0") else [" " + form for form in _cardinal(part)[::-1]]
        return [_cardinal(whole.lstrip("0") or "0")[0] + ending for ending in endings]
    if separator:
        return [f"{form} point {decimals}" for form in forms[:2] for decimals in _digit_by_digit(part)]
    if suffix == "s":
        return [re.sub("y$", "ie", forms[0]) + "s"]
    return [_spell(whole.replace(",", ""), "ordinal")] if suffix and len(whole) < 16 else forms
