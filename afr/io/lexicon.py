"""Pronunciation lexicons (Kaldi's, CMUdict's, the Montreal Forced Aligner's and linguists') and word lists."""

import logging
import re
from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path

from afr.errors import InputError
from afr.io.ipa_lexicon import IpaLayout, Knows, Symbols
from afr.io.limits import MAX_WORDS
from afr.io.sheets import PHONE_HEADERS, SEPARATOR, WORD_HEADERS, content_lines, most, named_columns, sample
from afr.io.text import read_text, write_lines
from afr.io.word_list import list_entries
from afr.language.lexicon import CheckedLexicon
from afr.language.spelling import fold
from afr.language.transcription import alternatives, phones_in
from afr.phonology.table import IPA_STRESS
from afr.records import Lexicon

_MOST_NAMED = 10
_SAMPLED_LINES = 2000  # enough to tell a file's layout
_NUMBER = re.compile(r"(\d*\.?\d+|\d+\.)(e[-+]?\d+)?", re.IGNORECASE)
_HEADERS = {*WORD_HEADERS, *PHONE_HEADERS, "probability"}
_DECIMAL_COMMA = re.compile(r'(?<=[\s;"])(?<!^")(\d),(\d+)(?=[\s;"])')
_UNDECODED = re.compile("[\udc80-\udcff]")
_BOUNDARIES = {*IPA_STRESS, ".", "/", "‿"}  # may stand between phones, and are none


def read_lexicon(path: Path, *, knows: Knows | None = None) -> Lexicon:
    """Return each folded word's pronunciations, and log the entries that are left out."""
    lexicon = check_lexicon(path, knows=knows)
    for warning in lexicon.warnings:
        logging.getLogger("afr").warning("warning: %s", warning)
    return lexicon


def check_lexicon(path: Path, *, knows: Knows | None = None) -> CheckedLexicon:
    """Read a lexicon; `knows` vets each phone symbol. It is refused only if none of its entries can be used.

    A word is followed by white space, a comma or a semicolon, optional probabilities, and its phones.
    """
    text = read_text(path, errors="surrogateescape")
    if re.match(r"""\s*[\[{]\s*["'{\[]""", text):
        raise InputError(f"{path}: JSON is not read as a lexicon; write one word and its phones on each line")
    remedy = "write a word and its phones on each line, in UTF-8 and the model's phone set"
    has_undecoded = not text.isascii() and bool(_UNDECODED.search(text))
    return _checked(_entries(text, knows), str(path), knows, remedy, has_undecoded)


def check_entries(entries: Iterable[tuple[str, Sequence[str | Symbols]]], knows: Knows) -> CheckedLexicon:
    """Like `check_lexicon`, for a dict's items. A word has a list of phones, or a list of pronunciations."""
    rows: list[tuple[str, Symbols]] = []
    for word, parts in entries:
        spaced = [tuple(part.split()) if isinstance(part, str) else part for part in parts]
        bare = [part for part in parts if isinstance(part, str) and re.fullmatch(r"[^\s/\[]+", part)]
        are_phones = not parts or (len(bare) == len(parts) and any(map(_is_one_phone, bare)))
        rows += [(word, symbols) for symbols in ([sum(spaced, ())] if are_phones else spaced)]
    sampled = [["word", *symbols] for _, symbols in rows[:: len(rows) // _SAMPLED_LINES + 1]]
    ipa = IpaLayout([f"word\t{' '.join(row[1:])}" for row in sampled], sampled, True, knows)
    found = (
        (0, fold(" ".join(word.split())), ipa.phones(one)) for word, symbols in rows for one in alternatives(symbols)
    )
    return _checked(found, "lexicon", knows, "give each word its phones, in the model's phone set")


def _is_one_phone(typed: str) -> bool:
    """Tell ["K", "AE1", "T"] and ["k", "æ", "t"] from ["K AE1 T", "K AA1 T"] and ["kæt", "kat"]."""
    try:
        return bool(re.fullmatch(r"[A-Z]+\d?|[a-z]{1,2}\d?", typed)) or len(phones_in(typed)) <= 1
    except InputError:
        return True


def _checked(
    entries: Iterable[tuple[int, str, Symbols]],
    name: str,
    knows: Knows | None,
    remedy: str,
    has_undecoded: bool = False,
) -> CheckedLexicon:
    """`entries` are as from `_entries`, with the line number 0 if they come from no file."""
    lexicon, faults, vetted = CheckedLexicon(), list[str](), set[str]()
    for number, word, phones in entries:
        fault = "" if phones else "has no phones"
        if not vetted.issuperset(phones):
            phones, fault = _vet(phones, knows, vetted)
        if has_undecoded and _UNDECODED.search(word + "".join(phones)):
            word, fault = _UNDECODED.sub("\ufffd", word), "is not UTF-8"
        if fault:
            faults.append(f"line {number}, '{word}', {fault}" if number else f"'{word}' {fault}")
            lexicon.unusable.setdefault(word, f"{name}{f':{number}' if number else ''}: '{word}' {fault}")
        elif word not in lexicon:
            lexicon[word] = [phones]
            _check_size(name, len(lexicon))
        elif phones not in lexicon[word]:
            lexicon[word].append(phones)
    if not lexicon:
        cause = (
            next(iter(lexicon.unusable.values())) + ", and no entry is usable" if faults else f"{name}: holds no words"
        )
        raise InputError(f"{cause}; {remedy}")
    if faults:
        more = f"; and {len(faults) - _MOST_NAMED:,} more" if len(faults) > _MOST_NAMED else ""
        count = "1 entry is" if len(faults) == 1 else f"{len(faults):,} entries are"
        lexicon.warnings = [f"{name}: {count} left out: {'; '.join(faults[:_MOST_NAMED])}{more}"]
    return lexicon


def _vet(symbols: Symbols, knows: Knows | None, vetted: set[str]) -> tuple[Symbols, str]:
    """Return an entry's phones, and what is wrong with them if anything. The good ones join `vetted`."""
    phones = tuple(symbol for symbol in symbols if symbol not in _BOUNDARIES or (knows and knows(symbol)))
    if unknown := [phone for phone in phones if knows and not knows(phone)]:
        return phones, f"has the unknown phone '{unknown[0]}'"
    vetted.update(phones)
    return phones, "" if phones else "has no phones"


def _entries(text: str, knows: Knows | None) -> Iterator[tuple[int, str, Symbols]]:
    """Yield (line number, folded word, phones). The file as a whole shows which separators and columns it has."""
    lines = content_lines(text)
    if table := named_columns(lines, WORD_HEADERS, PHONE_HEADERS):
        lines = [(number, "\t".join(cells)) for number, cells in table]
    sampled = sample(lines, _SAMPLED_LINES)
    has_cells = most([bool(SEPARATOR.search(line.partition(" # ")[0])) for line in sampled])
    rows = [_fields(line, has_cells) for line in sampled]
    has_probabilities = most([len(row) > 2 and _is_probability(row[1]) for row in rows])
    ipa = IpaLayout(sampled, rows, has_cells, knows) if knows else None
    started = False
    for number, line in lines:
        if not (fields := _fields(ipa.tidy(line) if ipa else line, has_cells)):
            continue
        word, phones = _head_word(fields[0]), tuple(fields[1:])
        if not started and word in _HEADERS and phones and phones[0].lower() in _HEADERS:
            continue
        started = True
        if phones and phones[0][0] in "0123456789.":
            phones = _without_probabilities(phones, has_probabilities or bool(knows and not knows(phones[0])))
        for one in alternatives(phones) if phones and (phones[0][0] in "/[" or "~" in phones) else [phones]:
            yield number, word, ipa.phones(one) if ipa else one


def _head_word(field: str) -> str:
    return fold(re.sub(r"(?<=.)\(\d+\)$", "", field) if field[-1] == ")" else field)


def _fields(line: str, has_cells: bool) -> list[str]:
    """Return a line's word, then its other fields."""
    if "#" in line:
        line = re.split(r"\s#\s", line)[0]
    if not ("\t" in line or "," in line or ";" in line or '"' in line):
        return line.split()
    line = _DECIMAL_COMMA.sub(r"\1.\2", line)
    if quoted := re.fullmatch(r'"((?:[^"]|"")+)"[\s,;](.*)', line):
        word, rest = quoted[1].replace('""', '"'), quoted[2]
    elif marked := re.fullmatch(r'([,;"]?[^\s,;"]*[,;"]?)' + (r"\t(.*)" if has_cells else r"\s([^,;]*)"), line):
        word, rest = marked.groups()  # A mark at the word's edge is part of its spelling, as in ,COMMA.
    else:
        word, rest = (*SEPARATOR.split(line.lstrip(",;\t"), 1), "")[:2]
    words, others = word.split(), re.sub('[,;"]', " ", rest).split()
    # The first cell may be a phrase, unless the phones or probabilities have already begun in it.
    is_phrase = len(words) > 1 and others and not _is_probability(words[1])
    if is_phrase and (has_cells or quoted or any(len(later.rstrip("012")) > 2 for later in words[1:])):
        return [" ".join(words), *others]
    return [*words, *others]


def _is_probability(field: str) -> bool:
    return bool(_NUMBER.fullmatch(field)) and float(field) <= 1


def _without_probabilities(fields: tuple[str, ...], expected: bool) -> tuple[str, ...]:
    """Drop a probability, or that and three figures for silence.

    In SAMPA a digit is a phone, so a whole number is dropped only where a probability is `expected`.
    """
    count = next((index for index, field in enumerate(fields) if not _NUMBER.fullmatch(field)), len(fields))
    through_decimals = max((index + 1 for index in range(count) if not fields[index].isdigit()), default=0)
    if not through_decimals and not (expected and _is_probability(fields[0])):
        return fields
    return fields[max(through_decimals, 4 if count >= 4 and len(fields) > 4 else 1) :]


def _check_size(path: Path | str, words: int) -> None:
    if words > MAX_WORDS:
        raise InputError(f"{path}: more than the limit of {MAX_WORDS:,} words; shorten it")


def write_lexicon(path: Path, lexicon: Lexicon) -> None:
    write_lines(path, (f"{word} {' '.join(phones)}" for word in sorted(lexicon) for phones in lexicon[word]))


def read_word_list(path: Path, *, in_ipa: bool = False) -> list[str]:
    """Return the words or phrases of a list, as typed, each once."""
    entries: dict[str, str] = {}
    for cell in list_entries(path, in_ipa):
        if folded := fold(entry := " ".join(cell.split())).strip():
            entries.setdefault(folded, entry)
            _check_size(path, len(entries))
    if not entries:
        raise InputError(f"{path}: holds no words; write one word or phrase on each line")
    return list(entries.values())
