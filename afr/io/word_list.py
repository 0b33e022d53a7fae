"""The shapes in which people bring a list of words, and the files that they bring by mistake."""

import json
import re
from collections.abc import Iterable
from contextlib import suppress
from pathlib import Path

import yaml

from afr.errors import InputError
from afr.io.sheets import PHONE_HEADERS, SEPARATOR, WORD_HEADERS, content_lines, most, named_columns, sample
from afr.io.text import read_text

_REMEDY = "write one word or phrase on each line"
_SAMPLED_LINES = 200
_OTHER_FORMATS = {
    "a JSGF grammar": r"#JSGF",
    "a TextGrid": r'File type = "oo',
    "an RTF document": r"\{\\rtf",
    "XML or HTML": r"<[?!]|<\w+[^<>]*>[\s\S]*</\w+>",
    "a JSON object": r"""\{\s*["'}]|\{\s*\w+\s*:""",
}
_BULLET = re.compile(r"(?:[-*•]|\d+[.)])\s+")
_NUMBER = re.compile(r"\d*[.,]?\d+")
_ARPABET = "a[aehowyx]|e[hry]|i[hyx]|o[wy]|u[hw]|[cdhjstz]h|ng|sil|spn|nsn"
_IPA_LETTER = re.compile("[\u0250-\u02b8\u02c8\u02cc\u02d0θŋ]")
_PHONE = re.compile(rf"(?:{_ARPABET}|[^\W\d_]|[a-z]:|@)[012]?(?:_[bies])?|.{{0,2}}{_IPA_LETTER.pattern}.{{0,2}}", re.I)


def list_entries(path: Path, in_ipa: bool = False) -> Iterable[str]:
    """Return the entries of a plain list, a JSON array, a list with bullets, a table or Kaldi's words.txt."""
    numbered = content_lines(read_text(path))
    lines = [line for _, line in numbered]
    content = "\n".join(lines)
    for name, start in _OTHER_FORMATS.items():
        if re.match(start, content):
            raise InputError(f"{path}: {name}, not a word list; {_REMEDY}")
    if re.match(r'\[\s*"' if in_ipa else r"""\[\s*(?:["'\[\]{]|[^\[\]]*,)""", content):
        return _array(path, content)
    if not lines:
        return []
    if named_columns(numbered, WORD_HEADERS, PHONE_HEADERS):
        raise _lexicon_error(path, lines[-1])
    if rows := named_columns(numbered, WORD_HEADERS):
        return [word for _, (word,) in rows]
    if path.suffix.lower() in (".csv", ".tsv") and lines[0].strip('"').lower() in WORD_HEADERS:
        lines = lines[1:]
    elif items := _bulleted(lines):
        lines = items
    elif _is_symbol_table(lines):
        return [word for line in lines if not re.fullmatch(r"<.*>|#\d+|!SIL", word := line.split()[0], re.I)]
    elif not in_ipa:  # where a phrase looks like a word and its phones
        _refuse_other_tables(path, sample(numbered, _SAMPLED_LINES))
    return (cell.replace('"', " ") for line in lines for cell in SEPARATOR.split(line))


def _array(path: Path, text: str) -> list[str]:
    items = None
    try:
        items = json.loads(text, parse_int=str, parse_float=str)
    except (ValueError, RecursionError):
        with suppress(yaml.YAMLError, RecursionError):
            items = yaml.load(text, yaml.BaseLoader)  # YAML also takes single quotes, or none, and a last comma.
    if not isinstance(items, list) or not all(isinstance(item, str) for item in items):
        raise InputError(f"{path}: starts like a JSON array, but is not one array of words; {_REMEDY}")
    return items


def _bulleted(lines: list[str]) -> list[str]:
    """Return the items of a list with bullets or numbers, which may have a title that ends in a colon."""
    items = lines[1:] if lines[0].endswith(":") else lines
    return [_BULLET.sub("", item, 1) for item in items] if all(map(_BULLET.match, items)) else []


def _is_symbol_table(lines: list[str]) -> bool:
    """Tell whether each line is a word of its own and then its number, as Kaldi writes them."""
    if not re.fullmatch(r"\S+\s+[01]", lines[0]):
        return False
    rows = [line.split() for line in lines]
    numbered = all(row[1:] == [str(number)] for number, row in enumerate(rows, int(rows[0][1])))
    return numbered and len({row[0] for row in rows}) == len(rows) and (len(rows) > 2 or rows[0][0] == "<eps>")


def _refuse_other_tables(path: Path, lines: list[str]) -> None:
    if most(entries := [_is_lexicon_entry(line) for line in lines]):
        raise _lexicon_error(path, lines[entries.index(True)])
    rows = [[bool(_NUMBER.fullmatch(cell.strip(' "'))) for cell in SEPARATOR.split(line) if cell] for line in lines]
    mixed = [len(set(row)) == 2 for row in rows]
    if sum(mixed) > 2 and most(mixed):
        raise InputError(
            f"{path}: a table of words and numbers, such as '{lines[mixed.index(True)]}'; "
            f"add a header that names one column 'word', or {_REMEDY}"
        )


def _is_lexicon_entry(line: str) -> bool:
    word, *fields = re.sub('[,;"/]', " ", line.partition(" # ")[0]).split() or [""]
    phones = [field for field in fields if not _NUMBER.fullmatch(field)]
    if len(phones) == 1:  # "plan B" and "gate B2" are phrases.
        return bool(_IPA_LETTER.search(phones[0]) or re.fullmatch(rf"(?:{_ARPABET})[012]", phones[0], re.I))
    is_spelled_out = len(word) == 1 and all(len(phone) == 1 for phone in phones)
    return bool(phones) and all(map(_PHONE.fullmatch, phones)) and not is_spelled_out


def _lexicon_error(path: Path, line: str) -> InputError:
    shown = " ".join(line.split())
    return InputError(f"{path}: a lexicon, not a word list ('{shown}'); give it with --lexicon, or {_REMEDY}")
