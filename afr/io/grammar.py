"""Reads a JSGF grammar, and the neighbouring files that it imports."""

import re
from contextlib import suppress
from pathlib import Path

from afr.errors import InputError
from afr.io.text import stated_encoding
from afr.language.expansion import MAX_ITEMS, WordGrammar, expand
from afr.language.jsgf import Jsgf, Reference, parse_jsgf

MAX_BYTES = 10_000_000
MAX_FILES = 100
_SUFFIXES = (".gram", ".jsgf")
_INVISIBLE = re.compile("[\u200b\ufeff]")  # from web pages, and from files that were joined
_DECLARED_ENCODING = re.compile(rb"#JSGF[ \t]+\S+[ \t]+([\w-]+)")


def _parse(text: str, source: str) -> Jsgf:
    return parse_jsgf(re.sub("\r\n?", "\n", _INVISIBLE.sub("", text)), source, MAX_ITEMS)


def _check_size(size: int, source: object) -> None:
    if size > MAX_BYTES:
        raise InputError(f"{source}: larger than the limit of {MAX_BYTES // 1_000_000} MB for a grammar; shorten it")


def _read(path: Path) -> Jsgf:
    """Editors save UTF-8 whatever the header says, so the header's encoding counts only if the file is not that."""
    with path.open("rb") as stream:
        content = stream.read(MAX_BYTES + 1)
    _check_size(len(content), path)
    for encoding in (stated_encoding(content), *map(bytes.decode, _DECLARED_ENCODING.findall(content[:1000]))):
        with suppress(LookupError, UnicodeError):
            if "\0" not in (text := content.decode(encoding)):
                break
    else:
        line = re.split("[\0\ufffd]", content.decode(errors="replace"))[0].count("\n") + 1
        raise InputError(f"{path}:{line}: this is not UTF-8; save the file as UTF-8 text")
    return _parse(text, str(path))


def _imported_file(own: Reference, grammar: Jsgf, folders: list[Path]) -> Path:
    """The grammar `a.b` is a/b.gram, a.b.gram or b.gram, or the same with .jsgf."""
    *parts, _ = own.name.split(".")
    if not parts or not all(re.fullmatch(r"[\w$-]{1,100}", part) for part in parts) or len(own.name) > 200:
        grammar.refuse(own.line, f"cannot import <{own.name}>; write <grammar.rule> or <grammar.*>")
    stems = "/".join(parts), ".".join(parts), parts[-1]
    for path in (folder / (stem + suffix) for folder in folders for stem in stems for suffix in _SUFFIXES):
        if path.is_file():
            return path
    grammar.refuse(own.line, f"cannot import <{own.name}>; put {stems[0]}.gram or {stems[0]}.jsgf in {folders[0]}")


def read_grammar(path: Path) -> tuple[WordGrammar, list[Path]]:
    """Return a file's grammar, and the files that it imports."""
    files, imports = {path: _read(path)}, {}
    for file in (waiting := [path]):
        grammar = files[file]
        for own in grammar.imports:
            if (found := _imported_file(own, grammar, [file.parent, path.parent])) not in files:
                if len(files) == MAX_FILES:
                    grammar.refuse(own.line, f"more than the limit of {MAX_FILES} files are imported; join some")
                files[found] = _read(found)
                waiting.append(found)
            other = imports[grammar, own] = files[found]
            if (name := own.name.rpartition(".")[2]) != "*" and name not in other.rules:
                grammar.refuse(own.line, f"{found} has no rule <{name}>; correct the import")
    return expand(files[path], imports), waiting[1:]


def grammar_of_text(text: str) -> WordGrammar:
    """Text has no neighbouring files, and may come from anyone, so it imports nothing."""
    _check_size(len(text), "grammar")
    grammar = _parse(text, "grammar")
    for own in grammar.imports:
        grammar.refuse(own.line, "only a grammar in a file can import; give its path, or copy the rules in")
    return expand(grammar, {})
