"""Finds the words of the user's lexicon that reading a text would otherwise cut up, such as C++ and rock'n'roll."""

import re
import unicodedata
from collections.abc import Container, Iterator

from afr.language.spelling import with_apostrophes

DASHES = "-–‒−"
SPOKEN_MARKS = "#%&@‰§"  # punctuation to Unicode
_INNER_BREAKS = (re.compile(r"(--+|[–—―…]|\.{3}|(?<!\d),|,(?!\d))"), re.compile(r"([-/])"))
_MOST_EDGE_MARKS = 6


def around_own_spellings(text: str, own: Container[str]) -> Iterator[tuple[str, list[str]]]:
    """Yield each stretch of other text, and the spellings of the user's word with marks, digits or signs after it."""
    position = 0
    for chunk in re.finditer(r"\S+", text) if own else ():
        for start, end, spellings in _own_within(chunk[0], chunk.start(), own, 0):
            yield text[position:start], spellings
            position = end
    yield text[position:], []


def _own_within(chunk: str, offset: int, own: Container[str], depth: int) -> Iterator[tuple[int, int, list[str]]]:
    if not chunk or chunk.isalpha():
        return
    if found := _own_inside_punctuation(chunk, own):
        if not found[2][-1].isalpha():  # A plain word needs no protection, and gives the next its context.
            yield offset + found[0], offset + found[1], found[2]
    elif depth < len(_INNER_BREAKS):
        for index, part in enumerate(_INNER_BREAKS[depth].split(chunk)):
            # The digits of 555-1234 or 2/3 are no words of their own.
            if index % 2 == 0 and not (depth and re.fullmatch(r"\W*[\d.,]+\W*", part)):
                yield from _own_within(part, offset, own, depth + 1)
            offset += len(part)


def _own_inside_punctuation(chunk: str, own: Container[str]) -> tuple[int, int, list[str]] | None:
    """Return the longest spelling that is left when punctuation is taken off a chunk's ends."""
    before, after = _edge_marks(chunk), _edge_marks(chunk[::-1])
    if before and chunk[before - 1] in DASHES + "." and chunk[before : before + 1].isdecimal():
        before -= 1  # -5 and .5 are not 5.
    spans = [(start, len(chunk) - cut) for start in range(before + 1) for cut in range(after + 1)]
    for start, end in sorted(spans, key=lambda span: span[0] - span[1]):
        typed = chunk[start:end].lower()
        is_quoted = typed.endswith("'") and "'" in chunk[:start] and "'" not in chunk[end:]
        if is_quoted or (typed != chunk.lower() and not any(map(str.isalnum, typed))):
            continue
        for spelling in (typed, with_apostrophes(typed)):
            if spelling in own:
                # A full stop may end the sentence or belong to the word, as in CMUdict's "in.".
                return (
                    start,
                    end,
                    [spelling[:-1], spelling] if typed[-1] == "." and spelling[:-1] in own else [spelling],
                )
    return None


def _edge_marks(chunk: str) -> int:
    """Count the punctuation marks with which a chunk starts."""
    for count, mark in enumerate(with_apostrophes(chunk[:_MOST_EDGE_MARKS])):
        if mark in SPOKEN_MARKS or not (unicodedata.category(mark)[0] == "P" or mark in "<>|"):
            return count
    return min(len(chunk), _MOST_EDGE_MARKS)
