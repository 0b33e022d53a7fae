"""What was said, according to a line with the codes of TalkBank's CHAT."""

import re
import unicodedata

NOISE = "{NS}"
SURE_SIGN = re.compile(r"(?<!\S)(&[-+=~]\w|\+(\.\.[.?]|//?[.?])(?!\S))|\[(/{1,3}|x \d+|\*|: [^\]]+)\]")
_FILLERS = r"(?:u+[hm]+|e+[hr]m?|a+h|h?m+)\b"
_MOST_REPEATS = 30
_RULES = (
    (r"\x15[^\x15]*\x15|\(\.{1,3}\)|\([\d:.]+\)", " "),  # times and pauses
    (r"\[[^\[\]]*\]|[<>]", " "),  # Comments and corrections are not said, and what is retraced is.
    (r"(?<!\S)(&=\S+|xxx?|yyy?|www)(?!\w)", NOISE),
    (r"(?<!\S)(&[*{}]|[0+])\S*", " "),  # another's word, a long event's edge, an omitted word, a terminator
    (r"(?<=\S)[@$]\S+", ""),  # special forms
    (r"\(\w+'?\)|(?<=\w)[:^]+(?!\t)|[ˈˌ]", ""),  # omitted sounds, and prosody
    (rf"(?<!\S)&([-~]|(?={_FILLERS}))", ""),
    (r"(?<!\S)&\+?([\w']+)", r"\1-"),
    (r"[+_‡„]", " "),
)


def without_chat_codes(line: str) -> str:
    """Return a line's words, with a dash after each fragment and NOISE for each other sound."""
    line = re.sub(
        r"(<[^<>]*>|(?<!\S)[^\s\[\]]+) +\[x (\d+)\]",
        lambda repeat: f" {repeat[1]}" * min(int(repeat[2]), _MOST_REPEATS),
        line,
    )
    line = re.sub("↫([^↫]*)↫", lambda stutter: "".join(f" {part}- " for part in stutter[1].split("-")), line)
    for pattern, replacement in _RULES:
        line = re.sub(pattern, replacement, line)
    # Conversation analysts mark overlap, pitch and pace with signs, which would be read out.
    return "".join(sign for sign in line if unicodedata.category(sign)[0] != "S" and sign not in "⌈⌉⌊⌋§⁇⁎")
