"""Finds a transcript's asides: what transcribers write beside the words, and what may or may not have been spoken."""

import html
import re
from collections.abc import Container, Iterator
from typing import NamedTuple

from afr.language.spelling import fold

_CLOCK = r"\d{1,2}:\d\d(?::\d\d)?(?:[.,]\d{1,3})?"
_NAME = r"[^\s:：，。！？、\[\](){}<>]+"
_NEVER_SPOKEN = re.compile(
    rf"""(?:^\d+\n)?^[ \t]*{_CLOCK}[ \t]*-->[ \t]*{_CLOCK}.*    # a subtitle's number and times
    | \AWEBVTT\b.*
    | </\w+> | </?(?:[biu]|br|p|em|strong|span|font|div)(?:\s+\w+=[^<>]*)?\s*/?>
    | ^[ \t]*>>+""",
    re.VERBOSE | re.MULTILINE,
)
_ASIDE = re.compile(
    rf"""\[\[?[^\[\]]*\]+:? | \(\(?[^()]*\)+:? | \{{[^{{}}]*\}} | <(?=\S)[^<>\n]*> | （[^（）]*） | 【[^【】]*】
    | (?<!\S)\*\*?[^\s*][^*\n]*\*+:?                              # *laughs*
    | (?:^|(?<=[\])]))[ \t]*{_CLOCK}(?!\S)
    | (?:^|(?<=[\])])|(?<=:\d\d))[ \t]*{_NAME}(?:[ ]{_NAME}){{0,3}}   # a speaker at the start of a line
      (?:[ ]?[:：](?!\d)|(?=[ ]*[(\[][^\n()\[\]]*[)\]]:)|(?=[ \t]+{_CLOCK}[ \t]*$))
    | ^[ \t]*(?:[QA]\.(?=\s)|{_NAME}(?:[ ]\d+)?(?=\t))
    | (?<=\s)(?:[A-Z]+[ ]?)?[A-Z\d]+:(?=\s)                     # or in the middle
    | (?<=[.?!][ ])[A-Z]\w*(?:[ ][A-Z\d]\w*)?:(?=\s)
    | (?<=\s){_CLOCK}[ \t]*$""",
    re.VERBOSE | re.MULTILINE,
)


class Stretch(NamedTuple):
    text: str
    is_aside: bool


def stretches(transcript: str, spellings: Container[str]) -> Iterator[Stretch]:
    """Cut a transcript at its speakers' names, time stamps and brackets, unless they are among the user's spellings."""
    text = re.sub(r"&#?\w+;", lambda entity: html.unescape(entity[0]), re.sub(r"\r\n?", "\n", transcript))
    text, start = _NEVER_SPOKEN.sub(" ", text), 0
    for aside in _ASIDE.finditer(text):
        if not any(fold(chunk) in spellings and not chunk.isalnum() for chunk in aside[0].split()[-1:]):
            yield Stretch(text[start : aside.start()], False)
            yield Stretch(re.sub(r"[*<>]", " ", aside[0]).rstrip(":："), True)
            start = aside.end()
    yield Stretch(text[start:], False)
