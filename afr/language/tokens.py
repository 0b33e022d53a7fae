"""Cuts text in any script into words, numbers and signs."""

import re
import unicodedata
from collections.abc import Callable, Container, Iterator

from afr.language.english.numbers import from_roman
from afr.language.own_words import SPOKEN_MARKS
from afr.language.pronouncer import Reading
from afr.language.spelling import with_apostrophes

_HAN = re.compile("[\u3005-\u3007\u3400-\u9fff\uf900-\ufaff\U00020000-\U000323af]")
_UNSPACED = re.compile("[\u0e00-\u0eff\u1000-\u109f\u1780-\u17ff\u3040-\u30ff]")  # Thai, Lao, Burmese, Khmer and kana
_LONGEST_UNSPACED_WORD = 24
_WITHIN_WORDS = "׳״՛՜՞"  # Hebrew's and Armenian's, which are punctuation to Unicode
_SPOKEN_SIGNS = SPOKEN_MARKS + "+=×÷±°"
# These patterns run over the kinds of a text's characters, as `_kind` gives them.
_TOKEN = re.compile(
    r"""(?P<unspaced>[HU][HUM]*)
    | (?P<price>\$[ _]?9+(?:[_.,]9+)*)
    | (?P<thousands>9{1,3}(?:[ ]999(?!9))+(?:[.,]9+)?)
    | (?P<number>(?:(?<![^ ])-)?9+(?:_999(?!9)|[.,:]9+)*(?:'?L[LM]*9*)?)(?P<stop>\.(?=[ ]+L))?
    | (?P<word>(?:(?<![^ ])(?:'(?=L{1,2}(?![LM']))|L'[ ](?=L)))?    # Dutch 't, and French l' before a space
      L[LM]*(?:['·-]L[LM]*)*9*)
    | [$+]""",
    re.VERBOSE,
)
_ROMAN = re.compile(r"([IVX]{2,}|[IVX](?=e|er|ème))(e|er|ème)?")


def _kind(character: str) -> str:
    """Return L for a letter, H for Han, U for other unspaced letters, M for a mark, 9, $, + for a sign, and so on."""
    category = unicodedata.category(character)
    if category[0] == "L" or _HAN.match(character):
        return "H" if _HAN.match(character) else "U" if _UNSPACED.match(character) else "L"
    if character in _WITHIN_WORDS:
        return "M"
    if (mark := with_apostrophes(character)) in "'-.,:·":
        return mark
    if character in "\u00a0\u2009\u202f":  # between thousands
        return "_"
    kinds = {"Mn": "M", "Mc": "M", "Nd": "9", "Sc": "$", "No": "+"}
    return kinds.get(category) or ("+" if character in _SPOKEN_SIGNS else " " if character.isspace() else "?")


def readings(text: str, own: Container[str], lower: Callable[[str], str]) -> Iterator[list[Reading]]:
    """Yield the ways to say each token of tidy text. `own` holds the user's words, and `lower` folds a word."""
    kinds = "".join(map(_kind, text))
    for token in _TOKEN.finditer(kinds):
        typed = text[token.start() : token.end()]
        if token["unspaced"]:
            yield from map(_as_it_is, _unspaced_words(typed, own))
        elif token["price"]:
            sign, amount = typed[0], "".join(typed[1:].split())
            yield [(amount, sign), (sign, amount)]
        elif token["thousands"]:
            yield [("".join(typed.split()),), tuple(typed.split())]
        elif token["number"]:
            number = lower("".join(typed.rstrip(".").split()))
            yield [(number,), (number + ".",)] if token["stop"] and number.isdecimal() else [(number,)]
        elif (roman := _ROMAN.fullmatch(typed)) and (value := from_roman(roman[1])):
            yield [(f"{value}{roman[2] or ''}",), (lower(typed),)]
        else:
            yield from map(_as_it_is, _own_parts(lower("".join(typed.split())), own))


def _as_it_is(word: str) -> list[Reading]:
    return [(word,)]


def _own_parts(word: str, own: Container[str]) -> list[str]:
    """Return a word, or its parts if the user's lexicon has only those, as it may have l' and eau."""
    if word in own:
        return [word]
    for cut in re.finditer("['-]", word):
        heads = [head for head in (word[: cut.end()], word[: cut.start()]) if head in own]
        tail = next((tail for tail in (word[cut.end() :], word[cut.start() :]) if tail in own), word[cut.end() :])
        if heads and word.count("-") + word.count("'") < 8 and all(part in own for part in _own_parts(tail, own)):
            return [heads[0], *_own_parts(tail, own)]
    return [word]


def _unspaced_words(run: str, own: Container[str]) -> Iterator[str]:
    """Yield the longest words of the user's lexicon, and between them each Han character and each run of others."""
    start = position = 0
    while position < len(run):
        ends = range(min(len(run), position + _LONGEST_UNSPACED_WORD), position, -1)
        whole = (end for end in ends if run[position:end] in own and _kind(run[end : end + 1] or " ") != "M")
        if end := next(whole, position + 1 if _HAN.match(run[position]) else 0):
            yield from filter(None, (run[start:position], run[position:end]))
            start = end
        position = end or position + 1
    if start < len(run):
        yield run[start:]
