"""Finds a transcript's asides: what transcribers write beside the words, and what may or may not have been spoken."""

import html
import re
from collections.abc import Container, Iterator
from typing import Literal, NamedTuple

from afr.language.chat_codes import SURE_SIGN, without_chat_codes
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
_LETTERS = r"[^\W\d_](?:[^\W\d_]|['’\u0300-\u036f\u0900-\u0dff]){0,40}"
_UNSAID = rf"[\[(]'?{_LETTERS}[\])]"
_MARKUP = re.compile(
    rf"""(?<![^\s,;.?!"“(])(?P<partial>
        (?:{_LETTERS}(?:{_UNSAID})?- | -{_UNSAID}{_LETTERS}(?:{_UNSAID})?-?)(?![^\s,;.?!"”)]))
    | (?<!\S)(?:xxx|yyy)(?![^\s,;.?!]) | {_ASIDE.pattern}""",
    _ASIDE.flags,
)
_CODE = re.compile(r"\{[A-Za-z]{2,3}\}|<(?i:unk|spn|sil|nsn)>|\(\(\s*\)\)")  # {LG} is never "el gee".
_EVENT = re.compile(
    rf"""[\[{{<]+[ ]?{_LETTERS}(?:[ _-]{_LETTERS}){{0,2}}[ ]?[\]}}>]+ | xxx | yyy
    | [(*]+(?:\w+[ ])?(?i:laugh|chuckl|giggl|cough|sigh|breath|sniff|sneez|clear|nois|inaudib|unintellig|unclear).*""",
    re.VERBOSE,
)
_SAID_ALL_THE_SAME = re.compile(r"\[laughter-([^\s\[\]]+)\]|(?<!\S)%([a-z]{2,3})\b")  # Switchboard's; a filler


class Stretch(NamedTuple):
    """A `partial` one is a word that was broken off, and an `event` is a sound without words."""

    text: str
    is_aside: bool
    kind: Literal["text", "partial", "event"] = "text"


def stretches(transcript: str, spellings: Container[str]) -> Iterator[Stretch]:
    """Cut a transcript at its speakers' names, time stamps and brackets, unless they are among the user's spellings."""
    text = re.sub(r"&#?\w+;", lambda entity: html.unescape(entity[0]), re.sub(r"\r\n?", "\n", transcript))
    text = "\n".join(without_chat_codes(line) if SURE_SIGN.search(line) else line for line in text.split("\n"))
    text = _SAID_ALL_THE_SAME.sub(lambda word: word[0] if fold(word[0]) in spellings else word[1] or word[2], text)
    text, start = _NEVER_SPOKEN.sub(" ", text), 0
    for found in _MARKUP.finditer(text):
        typed = found[0]
        if any(fold(chunk) in spellings and (chunk == typed or not chunk.isalnum()) for chunk in typed.split()[-1:]):
            continue
        yield Stretch(text[start : found.start()], False)
        start = found.end()
        if found["partial"]:
            yield Stretch(typed, False, "partial")
        elif _CODE.fullmatch(typed):
            yield Stretch(typed, True, "event")
        else:
            yield Stretch(re.sub(r"[*<>]", " ", typed).rstrip(":："), True)
            yield from [Stretch("", True, "event")] if _EVENT.fullmatch(typed) else []
    yield Stretch(text[start:], False)
