"""Finds a recording's transcript, and reads an annotation file of any kind."""

from collections.abc import Iterator, Sequence
from pathlib import Path

from afr.errors import InputError
from afr.io.annotation import Annotation, of_speakers, others_with_text, transcript_tiers, turns_of
from afr.io.praat_clock import from_praat, praat_offset
from afr.io.textgrid import read_textgrid

_PLAIN = (".txt", ".lab")
_ANNOTATED = (".TextGrid", ".eaf", ".cha", ".vtt", ".srt")


def is_annotation(path: Path) -> bool:
    return path.suffix.lower() in map(str.lower, _ANNOTATED)


def transcripts_beside(recording: Path, language: str) -> Iterator[Path]:
    """Yield the files that may be a recording's transcript, in their order of precedence."""
    tags = dict.fromkeys((language, language.replace("_", "-").partition("-")[0]))
    for suffix in (*_PLAIN, *_ANNOTATED, *(f".{tag}.{kind}" for tag in tags for kind in ("vtt", "srt"))):
        for spelling in dict.fromkeys((suffix, suffix.lower(), suffix.upper(), suffix.title())):
            if (path := recording.with_suffix(spelling)).is_file():
                yield path


def read_annotation(path: Path, recording: Path | None = None, tiers: Sequence[str] = ()) -> Annotation:
    """Read a TextGrid, ELAN, CHAT, SubRip or WebVTT file. `tiers` names the speakers to take, if not all."""
    if not is_annotation(path):
        raise InputError(f"{path}: is not an annotation file; give one of {', '.join(_ANNOTATED)}")
    suffix = path.suffix.lower()
    if suffix == ".textgrid":
        theirs, offset = read_textgrid(path), praat_offset(recording)
        spoken = [from_praat(tier, offset) for tier in transcript_tiers(theirs, tiers, path)]
        return Annotation(theirs, turns_of(spoken), path, others_with_text(theirs, spoken))
    if suffix == ".eaf":  # Each library is imported only for its own files.
        from afr.io.elan import read_elan

        return read_elan(path, recording, tiers)
    if suffix == ".cha":
        from afr.io.chat import read_chat

        return of_speakers(read_chat(path), tiers, path)
    from afr.io.subtitles import read_subtitles

    return of_speakers(read_subtitles(path), tiers, path)
