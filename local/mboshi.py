"""Reads the Mboshi-French parallel corpus, whose spelling is close to its sounds."""

import re
import unicodedata
from pathlib import Path

from afr.io.text import read_text
from afr.records import Lexicon

_PARTS, _TEXT = ("full_corpus_newsplit/train", "full_corpus_newsplit/dev"), ".mb.cleaned"
_SOUNDS = {"bh": "β", "gh": "ɣ", "ng": "ŋ ɡ", "ny": "ɲ", "bv": "b͡v", "pf": "p͡f", "dz": "d͡z", "ts": "t͡s"}
_SOUNDS |= {"g": "ɡ", "y": "j", "ε": "ɛ", "ω": "ɔ"}
_LETTERS = re.compile(r"([aeiouεω])\1|" + "|".join(_SOUNDS) + "|.")


def without_tone(text: str) -> str:
    return unicodedata.normalize("NFD", text).replace("\N{COMBINING ACUTE ACCENT}", "")


def phones(word: str) -> tuple[str, ...]:
    """A doubled vowel is long."""
    found = (
        _SOUNDS.get(match[1], match[1]) + "ː" if match[1] else _SOUNDS.get(match[0], match[0])
        for match in _LETTERS.finditer(word)
    )
    return tuple(" ".join(found).split())


def transcript(path: Path) -> str:
    """Return the words, without tone, of a recording or of its file of text."""
    return without_tone(read_text(path.with_name(path.name.split(".")[0] + _TEXT))).strip()


def lexicon(root: Path) -> Lexicon:
    words = {word for part in _PARTS for path in (root / part).glob(f"*{_TEXT}") for word in transcript(path).split()}
    return {word: [phones(word)] for word in sorted(words)}


def recordings(root: Path, speaker: str) -> list[Path]:
    """Return a speaker's sentences in the corpus's dev set."""
    return sorted((root / _PARTS[1]).glob(f"{speaker}_*.wav"))
