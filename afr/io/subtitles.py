"""SubRip and WebVTT subtitles."""

import html
import re
from itertools import pairwise
from pathlib import Path

import webvtt

from afr.errors import InputError
from afr.io.annotation import Annotation, Turn, tiers_of
from afr.io.text import read_text

_VOICE = re.compile(r"<v(?:\.[^\s>]+)?[ \t\xa0]+([^<>]+)>")
_CAPITAL = f"[{''.join(filter(str.isupper, map(chr, range(0x2000))))}\\d]"
_TYPED_NAME = re.compile(
    rf"""^[ \t]*(?:-|>>)?[ \t]*\[?
    ([^\W\d_][\w.'’-]*(?:(?:[ ](?:v[ao]n|de[lnr]?|d[aiou]|dos|l[ae]|bin|al)){{0,2}}[ ]{_CAPITAL}[\w.'’-]*){{0,3}})
    \]?(?:[ \xa0]?:(?=\s)|：)""",
    re.MULTILINE | re.VERBOSE,
)
_SOUND = re.compile(r"\[[^\[\]]*\]|\([^()]*\)|\W")
_STYLE = re.compile(r"</\w+>|<(?:[cibus]|font|lang|ruby|rt)(?:[ .][^<>]*)?>|<[\d:.]+>|\{\\[^{}]*\}")
_WORD_TIME = re.compile(r"<[\d:.]+><c>")
_TIMES = re.compile(r"^[ \t]*[\d:.,]+[ \t]*-->.*", re.MULTILINE)
_EMPTY_CUE = re.compile(r"(?:.*\n)?[\d:.,]+ *--> *[\d:.,]+.*")


def read_subtitles(path: Path) -> Annotation:
    text = read_text(path).lstrip()
    is_vtt = text.startswith("WEBVTT")
    text = _TIMES.sub(lambda line: _with_milliseconds(line[0], "." if is_vtt else ","), text)
    first_times = text.partition("-->")[0].count("\n") + 1
    try:
        found = webvtt.from_string(text, format="vtt" if is_vtt else "srt")
    except webvtt.WebVTTError as error:
        raise InputError(f"{path}: not readable as subtitles ({error}); export them again") from None
    for issue in found.parse_issues:
        if _EMPTY_CUE.fullmatch(block := "\n".join(issue.lines).strip()):  # Editors leave these behind.
            continue
        if "-->" in block:
            raise InputError(f"{path}:{issue.line}: a cue's times cannot be read; write them as 00:00:01.000 --> ...")
        if issue.line > first_times:
            raise InputError(f"{path}:{issue.line}: this text belongs to no cue; remove the blank line above it")
    cues = found.captions
    texts = [_STYLE.sub("", cue.raw_text).strip() for cue in cues]
    if _WORD_TIME.search(text):  # Automatic captions scroll, so that a cue starts with the line before.
        texts = [own.removeprefix(_repeated_line(last, own)) for last, own in pairwise(["", *texts])]
    turns = [
        Turn("", own, cue.start_in_milliseconds / 1000, cue.end_in_milliseconds / 1000) for cue, own in zip(cues, texts)
    ]
    turns = _with_speakers([turn for turn in turns if turn.text.strip()])
    if not turns:
        raise InputError(f"{path}: holds no subtitles; write what is said")
    turns = [turn._replace(text=" ".join(html.unescape(turn.text).split())) for turn in turns]
    return Annotation(tiers_of(turns), turns, path)


def _with_milliseconds(times: str, mark: str) -> str:
    """Each format has its own decimal mark, which people mix up. The parser would read 1,5 as 1,005."""
    return re.sub(r"(?<=:\d\d)[.,](\d+)", lambda fraction: mark + fraction[1].ljust(3, "0")[:3], times)


def _repeated_line(last: str, cue: str) -> str:
    line = cue.partition("\n")[0]
    return line if line.strip() == last.rpartition("\n")[2].strip() else ""


def _with_speakers(cues: list[Turn]) -> list[Turn]:
    """Cut cues where a speaker is named, who holds the floor until the next is.

    A word before a colon is a name only if the first cue with words has one, and some other cue too.
    """
    typed = [bool(_TYPED_NAME.match(cue.text)) for cue in cues if _SOUND.sub("", cue.text)]
    are_typed = sum(typed) > 1 and typed[0] and not any(_VOICE.search(cue.text) for cue in cues)
    turns, speaker = [], ""
    for cue in cues:
        first, *named = (_TYPED_NAME if are_typed else _VOICE).split(cue.text)
        for name, text in zip([speaker, *named[::2]], [first, *named[1::2]]):
            speaker = html.unescape(name).strip()
            turns += [cue._replace(speaker=speaker, text=text)] if text.strip(" \t\n-") else []
    return turns
