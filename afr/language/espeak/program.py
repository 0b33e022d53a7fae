"""Runs espeak-ng. It is a program of its own, under the GPL, and is never linked."""

import re
import shutil
import subprocess
from collections.abc import Sequence
from functools import cache
from typing import NamedTuple

from afr.errors import InputError
from afr.language.tags import language_of

SEPARATOR = "|"
_INSTALL = "install it (apt install espeak-ng, brew install espeak-ng, or its installer for Windows)"
# It reads Han characters only with the voice for pinyin, and takes Latin America's countries for Spain.
_BETTER_VOICES = {
    r"(zh|cmn)(-han[st])?-(hk|mo)|zh-yue.*": "yue",
    r"(zh|cmn)(-.*)?": "cmn-latn-pinyin",
    r"es-(ar|bo|cl|co|cr|cu|do|ec|gt|hn|mx|ni|pa|pe|pr|py|sv|us|uy|ve)": "es-419",
}
_UNUSABLE = {"th"}  # It names Thai's letters one by one, tone marks included.
_DIVIDER = "[[fpfp]]"  # phonemes that every voice has and no word is made of
_COMMANDS = re.compile(r"[\x00-\x1f\[\]]")
_FASTEST = "449"  # words a minute; it makes the sound even when it plays none


def _run(options: Sequence[str], text: str = "") -> subprocess.CompletedProcess[str]:
    command = [shutil.which("espeak-ng") or "espeak-ng", *options]
    return subprocess.run(command, input=text, capture_output=True, encoding="utf-8", errors="replace", check=False)


class Voice(NamedTuple):
    language: str
    file: str


@cache
def _voices() -> dict[str, Voice]:
    """Return the voice that espeak-ng prefers for each tag, and for each language without its region."""
    ranked = []
    for line in _run(["--voices"]).stdout.splitlines():
        if columns := re.match(r"\s*\d+\s+(\S+)\s+\S+\s+\S+\s+(\S+)", line):
            voice = Voice(language_of(columns[1].lower()), columns[2])
            ranked.append((0, columns[1].lower(), voice))
            ranked += [(int(rank), tag, voice) for tag, rank in re.findall(r"\(([a-z\d-]+) (\d+)\)", line)]
    voices = {tag: voice for _, tag, voice in sorted(ranked, reverse=True)}
    return {language_of(tag): voice for tag, voice in voices.items()} | voices


def voice_of(tag: str) -> Voice:
    """Return the voice for a standard tag, or else for its language. The error says why there is none."""
    if not shutil.which("espeak-ng"):
        raise InputError(f"the language '{tag}' needs the program espeak-ng; {_INSTALL}, or give --lexicon")
    better = [voice for tags, voice in _BETTER_VOICES.items() if re.fullmatch(tags, tag)]
    parts = tag.split("-")
    for wanted in (*better, *("-".join(parts[:count]) for count in range(len(parts), 0, -1))):
        if wanted in _voices() and wanted not in _UNUSABLE:
            return _voices()[wanted]
    raise InputError(
        f"espeak-ng cannot pronounce the language '{tag}'; check the tag against `espeak-ng --voices`, "
        "give the words with --lexicon, or write them in IPA and give --language ipa"
    )


def transcribe(voice: Voice, texts: Sequence[str]) -> list[str]:
    """Return espeak-ng's own IPA for each text, with SEPARATOR between phonemes. A text that crashes it gets none."""
    # A text may give any number of lines, so dividers show where each one ends.
    lines = [_DIVIDER, *(line for text in texts for line in (_COMMANDS.sub(" ", text), _DIVIDER))]
    options = ["-q", "-b", "1", "-s", _FASTEST, "--ipa", f"--sep={SEPARATOR}", "-v", voice.file]
    done = _run(options, "\n".join(lines) + "\n")
    divider, _, rest = done.stdout.partition("\n")
    *answers, _ = rest.split(divider + "\n") if divider.strip() else [""]
    if len(answers) == len(texts) and not done.returncode:
        return answers
    if done.returncode > 0 and not done.stdout:
        cause = " ".join(done.stderr.split()) or f"status {done.returncode}"
        raise InputError(f"espeak-ng failed with its voice {voice.file} ({cause}); reinstall it, or give --lexicon")
    half = len(texts) // 2
    return transcribe(voice, texts[:half]) + transcribe(voice, texts[half:]) if half else [""]
