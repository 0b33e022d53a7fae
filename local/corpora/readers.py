"""The readers by name. Each takes a corpus's folder and the name of a part."""

import re
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import NamedTuple

from afr.errors import InputError
from afr.io.audio import find_audio
from afr.io.datadir import read_map
from afr.io.text import read_lines, read_table
from local import word_corpora
from local.corpora import common_voice
from local.corpora.entry import Clip
from local.corpora.upper_sorbian import read_upper_sorbian

_ARABIC_WORDS = Path(__file__).with_name("arabic_commands.tsv")
_ESC10_VOICES = ("Baby cry", "Person sneeze")


def _fields(path: Path, pattern: str, example: str) -> Iterator[tuple[str, ...]]:
    for number, line in read_lines(path):
        if not (found := re.fullmatch(pattern, line)):
            raise InputError(f"{path}:{number}: expected a line such as {example}; unpack the corpus again")
        yield found.groups()


def read_librispeech(root: Path, part: str) -> Iterator[Clip]:
    for utterance in word_corpora.read_librispeech(root):
        yield Clip(utterance.key.partition("-")[2], utterance.speaker, Path(utterance.source), utterance.text, "en")


def read_speechocean762(root: Path, part: str) -> Iterator[Clip]:
    files, speakers, texts = (read_map(root / part / name) for name in ("wav.scp", "utt2spk", "text"))
    for key in sorted(files.keys() & speakers.keys() & texts.keys()):
        yield Clip(key, speakers[key], root / files[key], texts[key], "en")


def read_an4(root: Path, part: str) -> Iterator[Clip]:
    audio = {path.stem: path for path in find_audio(root / "wav")}
    lines = _fields(root / f"etc/an4_{part}.transcription", r"(?:<s>)?(.*?)(?:</s>)? *\((\S+)\)", "GO (an253-fash-b)")
    for text, name in lines:
        if name in audio:  # CMUdict writes a letter's name with a full stop.
            yield Clip(name, audio[name].parent.name, audio[name], re.sub(r"\b(\w)\b", r"\1.", text.lower()), "en")


def read_rhasspy(root: Path, part: str) -> Iterator[Clip]:
    """A voice's trimmed recordings lie in `verified` or in `wavs`, and their names start with the language."""
    audio = {path.stem: path for path in find_audio(root / ("verified" if (root / "verified").is_dir() else "wavs"))}
    for name, text in _fields(root / "metadata.csv", r"([^|]+)\|(.*)", "de_rhasspy-0004|Guten Tag."):
        if name in audio:
            yield Clip(name, "voice", audio[name], text, name.split("_")[0])


def read_festvox(root: Path, part: str) -> Iterator[Clip]:
    """Read the voices below a folder. In the Russian one, + marks a stressed vowel."""
    for prompts in sorted(root.rglob("etc/txt.done.data")):
        voice = prompts.parents[1]
        for name, text in _fields(prompts, r'\(\s*(\S+)\s+"(.*)"\s*\)', '( ru_0001 "Text." )'):
            yield Clip(name, voice.name, voice / "wav" / f"{name}.wav", text.replace("+", "").replace('\\"', '"'))


def read_arabic_commands(root: Path, part: str) -> Iterator[Clip]:
    """Every fifth speaker is held out. Forty words soon teach no more, so the even rounds are left out."""
    ipa = {row["folder"]: row["ipa"] for _, row in read_table(_ARABIC_WORDS, ("folder", "ipa"))}
    for path in find_audio(root / "dataset"):
        word, numbers = path.parent.name, re.fullmatch(r"(\d+)_NO_(\d+)", path.stem)
        if not numbers or word not in ipa:
            raise InputError(f"{path}: is not named like rotate/00000021_NO_06.wav; move it out of the corpus")
        speaker, repetition = map(int, numbers.groups())
        if repetition % 2 and (speaker % 5 == 0) == (part == "held_out"):
            yield Clip(f"{word}-{repetition:02}", f"{speaker:02}", path, ipa[word], "ipa")


def read_esc10(root: Path, part: str) -> Iterator[Clip]:
    """The fifth fold is kept for testing."""
    for path in find_audio(root):
        if not path.name.startswith("5-") and (part == "train" or not path.parent.name.endswith(_ESC10_VOICES)):
            yield Clip(path.stem, path.parent.name.split()[0], path)


class Reader(NamedTuple):
    read: Callable[[Path, str], Iterator[Clip]]
    parts: tuple[str, ...] = ("all",)


READERS = {
    "an4": Reader(read_an4, ("train", "test")),
    "arabic_commands": Reader(read_arabic_commands, ("train", "held_out")),
    "common_voice": Reader(common_voice.read_common_voice, common_voice.PARTS),
    "esc10": Reader(read_esc10, ("train", "train_without_voices")),
    "festvox": Reader(read_festvox),
    "librispeech": Reader(read_librispeech),
    "rhasspy": Reader(read_rhasspy),
    "speechocean762": Reader(read_speechocean762, ("train", "test")),
    "upper_sorbian": Reader(read_upper_sorbian),
}
