"""TalkBank's CHAT transcripts."""

import re
from pathlib import Path

from rustling.chat import CHAT

from afr.errors import InputError
from afr.io.annotation import Annotation, Turn, tiers_of
from afr.io.text import read_text
from afr.language.chat_codes import without_chat_codes

# A bullet holds milliseconds. An editor may show its mark as a dot, and old files name the sound in it.
_BULLET = re.compile(r'[\x15•·](?:%\w+:"[^"]*"_)?(\d+)_(\d+)-?[\x15•·]')
_BARE_BULLET = re.compile(r"(?<=[.?!] )(\d+_\d+) *$")  # Copying and pasting drops the marks.
_MALFORMED = re.compile(r"^([ \t]+\*\w+:|\*\w+\s)", re.MULTILINE)


def read_chat(path: Path) -> Annotation:
    """The tiers keep the codes, and the turns have what was said. Each bullet ends a turn."""
    text = read_text(path)
    try:
        utterances = CHAT.from_strs([text], parallel=False, strict=False, mor_tier=None, gra_tier=None).utterances()
    except ValueError as error:
        raise InputError(f"{path}: not readable as CHAT ({error}); check it in CLAN") from None
    if malformed := _MALFORMED.search(text):  # The parser would pass over it, or join it to the line before.
        line = text.count("\n", 0, malformed.start()) + 1
        raise InputError(f"{path}:{line}: start the line with its speaker and a colon, as in *CHI:")
    turns = []
    for utterance in utterances:
        if speaker := utterance.participant:
            *timed, rest = _BULLET.split(_BARE_BULLET.sub(r"•\1•", utterance.annotated or ""))
            for words, start, end in zip(timed[::3], timed[1::3], timed[2::3]):
                turns.append(Turn(speaker, words.strip(), int(start) / 1000, int(end) / 1000))
            if any(map(str.isalnum, without_chat_codes(rest))):
                turns.append(Turn(speaker, rest.strip()))
    if not turns:
        raise InputError(f"{path}: holds no utterances; start each with its speaker, as in *CHI:")
    spoken = [turn._replace(text=" ".join(without_chat_codes(turn.text).split())) for turn in turns]
    return Annotation(tiers_of(turns), spoken, path)
