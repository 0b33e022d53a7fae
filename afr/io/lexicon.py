"""Pronunciation lexicons (Kaldi's, CMUdict's and the Montreal Forced Aligner's) and word lists."""

import re
from collections.abc import Callable, Collection, Iterable
from functools import cache
from pathlib import Path

from afr.errors import InputError
from afr.io.text import read_lines, read_text, write_lines
from afr.phonology.spoken import fold
from afr.phonology.table import CMUDICT

Lexicon = dict[str, list[tuple[str, ...]]]
MAX_WORDS = 1_000_000
_NUMBER = re.compile(r"(\d*\.?\d+|\d+\.)(e-?\d+)?", re.IGNORECASE)
_HEADERS = {"word", "words", "pronunciation", "pronunciations", "phones", "phonemes"}


def read_lexicon(path: Path, *, knows: Callable[[str], object] | None = None) -> Lexicon:
    """Return each folded word's pronunciations; `knows` vets each phone symbol.

    A word is followed by white space, a comma or a semicolon, optional probabilities, and its phones.
    """
    if not (lexicon := _collect(path, read_lines(path), knows)):
        raise InputError(f"{path}: holds no words; write one word and its phones on each line")
    return lexicon


def look_up(words: Collection[str]) -> Lexicon:
    """Return CMUdict's entries for folded words, ten times faster than reading them all."""
    entries, heads = _cmudict_entries(), (word + mark for word in words for mark in ("", "(2)", "(3)", "(4)"))
    return _collect(CMUDICT, ((0, f"{head} {entries[head]}") for head in heads if head in entries), None)


@cache
def _cmudict_entries() -> dict[str, str]:
    return dict(line.split(" ", 1) for line in read_text(CMUDICT).splitlines())


def _collect(path: Path, lines: Iterable[tuple[int, str]], knows: Callable[[str], object] | None) -> Lexicon:
    lexicon: Lexicon = {}
    vetted: set[str] = set()
    for number, line in lines:
        word, phones = _parse(line)
        if not word or (not lexicon and word in _HEADERS and phones and phones[0].lower() in _HEADERS):
            continue
        if not phones:
            raise InputError(f"{path}:{number}: '{word}' has no phones; write them after the word")
        if knows and not vetted.issuperset(phones):
            if unknown := [phone for phone in phones if not knows(phone)]:
                raise InputError(
                    f"{path}:{number}: unknown phone '{unknown[0]}' in '{word}'; use the model's phone set"
                )
            vetted.update(phones)
        own = lexicon.setdefault(word, [])
        if phones not in own:
            own.append(phones)
        _check_size(path, len(lexicon))
    return lexicon


def _parse(line: str) -> tuple[str, tuple[str, ...]]:
    if line.startswith((";;;", "# ")):
        return "", ()
    line = line.partition(" # ")[0]
    if "\t" in line or "," in line or ";" in line or '"' in line:
        # A spreadsheet's first cell is the word even if it holds a space, unless phones already follow in that cell.
        cells = re.fullmatch(r"""["]?([^\t,;"]+?(?: [a-z']{3,})*)["]?\s*[\t,;]+(.*)""", line)
        line = re.sub('[,;"]', " ", cells[2] if cells else line)
        first = cells[1] if cells else ""
        fields = [*([first] if re.fullmatch(r"\S+( [a-z']{3,})*", first) else first.split()), *line.split()]
    else:
        fields = line.split()
    if not fields:
        return "", ()
    word, *phones = fields
    while phones and phones[0][0] in "0123456789." and _NUMBER.fullmatch(phones[0]):
        del phones[0]
    return fold(re.sub(r"(?<=.)\(\d+\)$", "", word) if word[-1] == ")" else word), tuple(phones)


def _check_size(path: Path, words: int) -> None:
    if words > MAX_WORDS:
        raise InputError(f"{path}: more than the limit of {MAX_WORDS:,} words; shorten it")


def without_stress(lexicon: Lexicon) -> Lexicon:
    return {
        word: list(dict.fromkeys(tuple(phone.rstrip("012") for phone in one) for one in pronunciations))
        for word, pronunciations in lexicon.items()
    }


def write_lexicon(path: Path, lexicon: Lexicon) -> None:
    write_lines(path, (f"{word} {' '.join(phones)}" for word in sorted(lexicon) for phones in lexicon[word]))


def read_word_list(path: Path) -> list[str]:
    """Return the words or phrases of a list, as typed. Line ends, tabs, commas and semicolons all separate them."""
    entries: dict[str, str] = {}
    for _, line in read_lines(path):
        for cell in re.split(r"[\t;]|(?<!\d),|,(?!\d{3}\b)", "" if line.startswith("# ") else line):
            if entry := " ".join(cell.replace('"', " ").split()):
                entries.setdefault(fold(entry), entry)
        _check_size(path, len(entries))
    if not entries:
        raise InputError(f"{path}: holds no words; write one word or phrase on each line")
    return list(entries.values())
