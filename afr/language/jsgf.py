"""Parses the Java Speech Grammar Format, in the dialect that PocketSphinx reads."""

import math
import re
from collections import deque
from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import NamedTuple, NoReturn

from afr.errors import InputError

MAX_NESTING = 100
_LONGEST_WORD = 200  # characters
EVEN_ODDS = math.log(2)  # the cost of taking or leaving an option, and of going round a loop or out of it
_TOKEN = re.compile(
    r"""(?P<space>\s+|//[^\n]*|/\*.*?\*/)
    |(?P<tag>\{(?:\\.|[^}\\])*\})
    |(?P<rule><[^<>\n]+>)
    |(?P<weight>/[ \t]*(?:[0-9]+(?:\.[0-9]*)?|\.[0-9]+)(?:[eE][-+]?[0-9]+)?f?[ \t]*/)
    |(?P<quoted>"(?:\\.|[^"\\\n])*")
    |(?P<sign>[=;|*+()\[\]])
    |(?P<word>[^\s=;|*+<>()\[\]{}/"][^\s=;|*+<>()\[\]{}/]*)
    |(?P<stray>/\*|.)""",
    re.VERBOSE | re.DOTALL,
)
_HASH_COMMENT = re.compile(r"(?P<space>#(?!JSGF|jsgf)[^\n]*)")  # not JSGF, but PocketSphinx allows it between rules
# Inside a rule, # may be a telephone's key. At the start of a line, or before more words, it was meant as a remark.
_HASH_REMARK = re.compile(r"#+[ \t]*[^\W\d]")
_STRAYS = {
    "/*": "this comment is not closed; end it with */",
    "/": "a weight is a number from 0 between slashes, such as /2.5/; put a word that holds a slash in quotes",
    "{": "this tag is not closed; end it with }",
    "}": "this } closes no tag; remove it",
    "<": "a rule's name stands between < and >; close it",
    ">": "this > closes no rule's name; remove it",
    '"': 'these quotes are not closed on their line; add a "',
}


@dataclass(frozen=True)
class Reference:
    name: str
    line: int = field(compare=False)


class Choice(NamedTuple):
    """Each alternative is a cost and a sequence. The empty sequence is <NULL>, and no alternative at all is <VOID>."""

    alternatives: tuple[tuple[float, tuple["Expansion", ...]], ...]


class Repeat(NamedTuple):
    """Once or more."""

    item: "Expansion"


Expansion = str | Reference | Choice | Repeat
_NULL, _VOID = Choice(((0.0, ()),)), Choice(())


def _optional(item: Expansion) -> Choice:
    return Choice(((EVEN_ODDS, (item,)), (EVEN_ODDS, ())))


class Rule(NamedTuple):
    expansion: Choice
    is_public: bool
    line: int


@dataclass(eq=False)
class Jsgf:
    """One file's grammar. `source` names it in messages, and `word_lines` has the first line of each word."""

    source: str
    name: str = ""
    imports: list[Reference] = field(default_factory=list)
    rules: dict[str, Rule] = field(default_factory=dict)
    word_lines: dict[str, int] = field(default_factory=dict)

    def refuse(self, line: int, cause: str) -> NoReturn:
        raise InputError(f"{self.source}:{line}: {cause}")


class _Token(NamedTuple):
    """A sign is its own `kind`."""

    kind: str
    text: str
    line: int


def _tokens(text: str, grammar: Jsgf) -> Iterator[_Token]:
    line, place, last = 1, 0, _Token(";", ";", 1)
    while match := (last.kind == ";" and _HASH_COMMENT.match(text, place)) or _TOKEN.match(text, place):
        kind, found, place = str(match.lastgroup), match[0], match.end()
        if kind == "stray":
            grammar.refuse(line, _STRAYS[found])
        if found[0] == "#" and last.kind != ";" and (line > last.line or _HASH_REMARK.match(text, match.start())):
            grammar.refuse(line, "a remark inside a rule begins with //, not #; if # is to be said, put it in quotes")
        if kind != "space":
            yield (last := _Token(found if kind == "sign" else kind, found, line))
        line += found.count("\n")
    yield _Token("end", "", last.line)


class _Parser:
    def __init__(self, text: str, source: str, most_items: int) -> None:
        self.grammar, self._most_items, self._items = Jsgf(source), most_items, 0
        self._tokens = _tokens(text, self.grammar)
        self._next = next(self._tokens)
        self._taken = deque([self._next] * 3, 3)

    @property
    def _last(self) -> _Token:
        return self._taken[-1]

    def _take(self, kind: str, text: str | None = None) -> _Token | None:
        if self._next.kind != kind or text not in (None, self._next.text):
            return None
        self._taken.append(self._next)
        self._next = next(self._tokens)
        return self._last

    def _unexpected(self, expected: str, line: int | None = None) -> NoReturn:
        found = "the end of the grammar" if self._next.kind == "end" else f"'{self._next.text.split()[0][:40]}'"
        self.grammar.refuse(line or self._next.line, f"expected {expected}, found {found}")

    def _end_statement(self, what: str) -> None:
        if not self._take(";"):
            self._unexpected(f"; at the end of {what}", self._last.line)

    def parse(self) -> Jsgf:
        if not self._next.text.startswith(("#JSGF", "#jsgf")):
            self._unexpected("the header '#JSGF V1.0;'")
        self._take("word")
        while self._next.text != "grammar" and self._take("word"):  # the version, the encoding and the locale
            pass
        self._end_statement("the header")
        if not (self._take("word", "grammar") and self._take("word")):
            self._unexpected("the grammar's name, as in 'grammar commands;'")
        self.grammar.name = self._last.text
        self._end_statement("the grammar's name")
        while self._next.kind != "end":
            if self._take("word", "import"):
                self.grammar.imports.append(self._name("what to import, as in 'import <numbers.*>;'"))
                self._end_statement("the import")
            elif not self._take(";"):
                self._rule()
        return self.grammar

    def _name(self, expected: str) -> Reference:
        token = self._take("rule") or self._unexpected(expected)
        return Reference(token.text[1:-1].strip(), token.line)

    def _rule(self) -> None:
        is_public = bool(self._take("word", "public"))
        own = self._name("a rule, as in 'public <answer> = yes | no;'")
        if own.name in ("NULL", "VOID"):
            self.grammar.refuse(own.line, f"<{own.name}> is built in; give the rule another name")
        if first := self.grammar.rules.get(own.name):
            self.grammar.refuse(own.line, f"<{own.name}> is already defined on line {first.line}; rename or join them")
        if not self._take("="):
            self._unexpected(f"= after <{own.name}>")
        self.grammar.rules[own.name] = Rule(self._choice(0), is_public, own.line)
        if self._next.kind in (")", "]"):
            self.grammar.refuse(self._next.line, f"this {self._next.kind} closes nothing; remove it")
        if self._next.kind == "=" and self._last.kind == "rule":  # The next rule's name was read as a part of this one.
            cause = f"the rule <{own.name}> runs into {self._last.text} on line {self._last.line}; end it with ;"
            self.grammar.refuse(self._taken[0 if self._taken[1].text == "public" else 1].line, cause)
        self._end_statement(f"the rule <{own.name}>")

    def _choice(self, depth: int) -> Choice:
        """Weights are shares of their sum. An alternative without one has the weight 1."""
        weighed = [(self._weight(), self._sequence(depth))]
        while self._take("|"):
            weighed.append((self._weight(), self._sequence(depth)))
        total = sum(weight for weight, _ in weighed)
        return Choice(tuple((math.log(total) - math.log(weight), items) for weight, items in weighed if weight))

    def _weight(self) -> float:
        if not (token := self._take("weight")):
            return 1.0
        if (weight := float(token.text.strip("/ \tf"))) > 1e30:
            self.grammar.refuse(token.line, "this weight is above the limit of 1e30; scale the weights down")
        return weight

    def _sequence(self, depth: int) -> tuple[Expansion, ...]:
        items = [self._item(depth)]
        while self._next.kind in ("word", "quoted", "rule", "(", "[", "weight"):
            weight, item = self._weight(), self._item(depth)  # Here, a weight has no others to share with.
            items.append(item if weight >= 1 else Choice(((-math.log(weight), (item,)),) if weight else ()))
        return tuple(item for item in items if item != _NULL)

    def _item(self, depth: int) -> Expansion:
        self._items += 1
        if self._items > self._most_items:
            cause = f"the grammar is longer than the limit of {self._most_items:,} words and groups; shorten it"
            self.grammar.refuse(self._next.line, cause)
        item, signs = self._atom(depth), set()
        while token := self._take("*") or self._take("+") or self._take("tag"):
            signs.add(token.kind)
        if signs & {"*", "+"}:
            item = Repeat(item)
        return _optional(item) if "*" in signs else item

    def _atom(self, depth: int) -> Expansion:
        if token := self._take("word") or self._take("quoted"):
            return self._word(token)
        if self._next.kind == "rule":
            reference = self._name("")
            return {"NULL": _NULL, "VOID": _VOID}.get(reference.name, reference)
        opening = self._take("(") or self._take("[") or self._unexpected(f"a word after {self._last.text[:40]}")
        if depth == MAX_NESTING:
            self.grammar.refuse(opening.line, f"nested deeper than the limit of {MAX_NESTING}; flatten the rule")
        inside, closing = self._choice(depth + 1), ")" if opening.kind == "(" else "]"
        if not self._take(closing):
            self._unexpected(f"{closing} to close this line's {opening.kind}", opening.line)
        return inside if closing == ")" else _optional(inside)

    def _word(self, token: _Token) -> Expansion:
        word = " ".join(re.sub(r"\\(.)", r"\1", token.text[1:-1]).split()) if token.kind == "quoted" else token.text
        if len(word) > _LONGEST_WORD:
            self.grammar.refuse(token.line, f"a word is longer than the limit of {_LONGEST_WORD} characters; split it")
        self.grammar.word_lines.setdefault(word, token.line)
        return word or _NULL


def parse_jsgf(text: str, source: str, most_items: int) -> Jsgf:
    """Return a text's rules, or refuse it with the line and the cause. `source` is what to call it then."""
    return _Parser(text, source, most_items).parse()
