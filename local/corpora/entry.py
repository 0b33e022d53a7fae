"""What a list of corpora says of one, and what its reader returns."""

from dataclasses import dataclass
from pathlib import Path
from typing import NamedTuple


@dataclass(frozen=True)
class Entry:
    reader: str
    folder: str  # below the folder of sources, or absolute
    language: str | None = None  # in place of the reader's
    part: str | None = None  # by default the reader's first


class Clip(NamedTuple):
    """`name` is unique among a speaker's clips. `language` is a voice of espeak-ng, or `ipa` for a text in IPA."""

    name: str
    speaker: str
    audio: Path
    text: str | None = None
    language: str | None = None
