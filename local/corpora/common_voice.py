"""Reads Common Voice: one locale's folder, or a folder of locales."""

import os
import re
from collections.abc import Iterator
from pathlib import Path

from afr.errors import InputError
from afr.io.text import read_text
from afr.workflow.step import log
from local.corpora.entry import Clip

# Locales that espeak-ng 1.51 reads well enough. Of those that it has a voice for, these are missing: it finds no vowels
# in Arabic or Hebrew script, garbles Chuvash, Japanese, Kyrgyz, Maltese and Thai, and Gujarati is kept for testing.
_PRONOUNCED = """af am an as az ba be bg bn bs ca cs cy da de el en eo es et eu fa fi fr ga gn hi hr ht hu hy ia id is
it ka kk kn ko lt ltg lv mi mk ml mr ms my nb ne nl om or pa pl ro ru sd si sk sl sq sr sv sw ta te tk tn tr tt ug uk ur
uz vi yue"""
# Most of the Portuguese is Brazilian. The voice `cmn` reads most characters' pinyin as if it were English.
_OTHER_VOICES = {"pt": "pt-br", "zh-CN": "cmn-latn-pinyin", "zh-TW": "cmn-latn-pinyin", "zh-HK": "yue"}
_COLUMNS = ("client_id", "path", "sentence")
_TABLES = {"validated": ("validated.tsv",), "unrejected": ("validated.tsv", "other.tsv")}
_QUOTED_CELL = re.compile(r'"((?:[^"]*"")+[^"]*)"')
_SPEAKER_DIGITS = 12  # of 128
PARTS = (*_TABLES, "unlabelled")


def voice_of(locale: str) -> str | None:
    language = locale.split("-")[0]
    return _OTHER_VOICES.get(locale, language if language in _PRONOUNCED.split() else None)


def read_common_voice(root: Path, part: str) -> Iterator[Clip]:
    """The part `unrejected` adds the clips that await votes. `unlabelled` is all but the validated, without text."""
    skipped = set()
    for folder in [root] if (root / "clips").is_dir() else sorted(clips.parent for clips in root.glob("*/clips")):
        for clip in _clips(folder, part):
            named = re.fullmatch(r"common_voice_(.+)_\d+", clip.audio.stem)
            locale = named[1] if named else folder.name
            if voice := voice_of(locale):
                yield clip._replace(language=voice)
            else:
                skipped.add(locale)
    if skipped:
        log.info("%s: skipped these locales, for want of pronunciations: %s", root, " ".join(sorted(skipped)))


def _clips(folder: Path, part: str) -> Iterator[Clip]:
    present = {name for name in os.listdir(folder / "clips") if name.endswith(".mp3") and not name.startswith(".")}
    for table in _TABLES.get(part, _TABLES["validated"]):
        for speaker, name, sentence in _rows(folder / table):
            if name in present and sentence:
                present.remove(name)
                if part in _TABLES:
                    yield Clip(Path(name).stem, speaker[:_SPEAKER_DIGITS], folder / "clips" / name, sentence)
    if part not in _TABLES:
        yield from (Clip("", Path(name).stem, folder / "clips" / name) for name in sorted(present))


def _rows(table: Path) -> Iterator[tuple[str, str, str]]:
    """A sentence's quotation marks need not pair up, and only some releases double them, so `csv` cannot read this."""
    first, *lines = read_text(table).split("\n")
    header = [cell.strip().lower() for cell in first.split("\t")]
    if not set(_COLUMNS) <= set(header):
        raise InputError(f"{table}: the first line must name {', '.join(_COLUMNS)}; unpack the corpus again")
    for line in lines:
        row = dict(zip(header, line.split("\t")))
        speaker, name, sentence = (row.get(column, "").strip() for column in _COLUMNS)
        quoted = _QUOTED_CELL.fullmatch(sentence)
        yield speaker, name, quoted[1].replace('""', '"') if quoted else sentence
