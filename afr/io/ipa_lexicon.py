"""What lexicons in IPA add: phones without spaces, tones apart from them, variants in one cell, and glosses."""

import re
from collections.abc import Callable, Sequence
from functools import cache

from afr.errors import InputError
from afr.io.sheets import SEPARATOR, most
from afr.language.transcription import alternatives, phones_in

Knows = Callable[[str], object]  # true for a phone symbol that can be used
Symbols = tuple[str, ...]
_NOT_SPEECH = {"sil", "spn", "nsn"}
_FIGURES = re.compile(r"[-+.,e\d]*\d\.?")


def _cells(line: str) -> list[str]:
    return line.split("\t") if "\t" in line else SEPARATOR.split(line)


class IpaLayout:
    """Tells from a sample of lines, and their fields, whether a lexicon is in IPA and how that is written."""

    def __init__(self, lines: Sequence[str], rows: Sequence[Sequence[str]], has_cells: bool, knows: Knows) -> None:
        self._knows, self._cut = cache(knows), cache(self._phones_of)
        self._has_glosses = most([self._gloss_start(line) is not None for line in lines])
        if self._has_glosses:
            rows = [_cells(line)[: self._gloss_start(line)][-1].split() for line in lines]
        else:
            rows = [[field for field in row[1:] if not _FIGURES.fullmatch(field)] for row in rows]
        fields = {field for row in rows for field in row}
        is_arpabet = most(["".join(row).isupper() for row in rows])
        is_marked = not is_arpabet and any(not field.isascii() or field[0] in "/[" for field in fields)
        # Plain letters, as in "casa<TAB>kasa", are IPA only if they are no other alphabet's phones.
        are_runs = most([self._is_run(alternatives(tuple(row))[0], is_marked) for row in rows if row])
        self._is_ipa = is_marked or (has_cells and are_runs)
        self._are_runs = self._is_ipa and are_runs

    def _is_run(self, symbols: Symbols, is_marked: bool) -> bool:
        is_cut = any(not self._knows(symbol) and len(self._cut(symbol) or ()) > 1 for symbol in symbols)
        return is_cut or (is_marked and len(symbols) == 1 and len(self._cut(symbols[0]) or ()) > 1)

    def _gloss_start(self, line: str) -> int | None:
        """Return the index of the cell after a line's pronunciation, unless each of its cells is one phone."""
        cells = _cells(line)
        filled = [index for index, cell in enumerate(cells) if index and cell.strip() and not _FIGURES.fullmatch(cell)]
        is_spread = all(self._knows(cells[index].strip()) for index in filled)
        return None if len(filled) < 2 or is_spread else filled[1]

    def _phones_of(self, symbol: str) -> Symbols | None:
        """Return the phones of a run of IPA, or None if it is not that."""
        try:
            phones = phones_in(symbol)
        except InputError:
            return None
        return phones if symbol not in _NOT_SPEECH and all(map(self._knows, phones)) else None

    def tidy(self, line: str) -> str:
        """Return a line without its gloss, and with ~ between its variants."""
        if not self._is_ipa:
            return line
        gloss = self._gloss_start(line) if self._has_glosses else None
        word, *cells = _cells(line)[:gloss] if gloss else line.split("\t")
        return "\t".join([word, *(re.sub("[,;] ", " ~ ", cell) if self._are_runs else cell for cell in cells)])

    def phones(self, symbols: Symbols) -> Symbols:
        """Return an entry's phones as they were typed. What is neither a phone nor IPA stays, to be reported."""
        if not self._are_runs and all(map(self._knows, symbols)):
            return symbols
        phones: list[str] = []
        for symbol in symbols:
            if self._knows(symbol) and not self._are_runs:
                phones.append(symbol)
            elif (self._is_ipa or not symbol.isascii()) and (cut := self._cut(symbol)) is not None:
                phones += cut
            elif phones and not symbol.isascii() and self._knows(joined := phones[-1] + symbol.strip("⁽⁾")):
                phones[-1] = joined  # a mark that strayed from its letter
            else:
                phones.append(symbol)
        return tuple(phones)
