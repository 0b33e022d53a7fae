"""Finds the recordings in a folder, by their names or else by their first bytes."""

import re
import stat
from collections.abc import Iterator
from pathlib import Path

from afr.errors import describe

# Formats without a header are listed too: to be told that one cannot be read is better than to miss it.
_MEDIA_SUFFIXES = frozenset(
    """
    .3g2 .3ga .3gp .3gpp .aac .ac3 .adts .aif .aifc .aiff .al .alaw .amb .amr .ape .asf .au .avi .avr .awb .bwf .caf
    .ds2 .dsf .dss .dts .dv .dvf .eac3 .f4v .flac .flv .g722 .gsm .ircam .m2t .m2ts .m4a .m4b .m4r .m4v .mka .mkv .mov
    .mp2 .mp3 .mp4 .mpc .mpeg .mpg .mpga .msv .mts .mxf .nist .nsp .nut .oga .ogg .ogv .oma .opus .paf .pcm .qt .ra
    .raw .rf64 .rm .rmvb .s16 .sd2 .sf .shn .sln .snd .sox .sph .spx .tak .tta .ul .ulaw .vob .voc .vox .w64 .wav
    .wave .weba .webm .wma .wmv .wv .wv1 .wv2
    """.split()  # noqa: SIM905
)
_PLAIN_SUFFIXES = frozenset(
    ".ark .cha .csv .eaf .json .lab .md .phn .png .scp .srt .textgrid .tsv .txt .vtt .wrd".split()  # noqa: SIM905
)
_SIGNATURES = (
    rb"(RIFF|RIFX|RF64|BW64)....(WAVE|AVI )",
    rb"riff\x2e\x91\xcf\x11",  # Wave64
    rb"FORM....AIF[FC]",
    rb"fLaC[\0\x80]|OggS\0|NIST_1A\n|\.snd\0|caff\0|#!AMR|FLV\x01|wvpk|ID3[\2-\4]",
    rb"....ftyp(?!hei|avif|mif1|crx)",  # MP4 and QuickTime, but not photographs
    rb"\x1a\x45\xdf\xa3",  # Matroska and WebM
    rb"\x30\x26\xb2\x75",  # Windows Media
    rb"\xff[\xe2\xe3\xf0-\xf5\xf8-\xfd]",  # MPEG audio and AAC
    rb"\0\0\x01\xba|G[\0-\x1f\x40].{186}G.{187}G.{187}G",  # MPEG's program and transport streams
)
_MEDIA_START = re.compile(b"|".join(_SIGNATURES), re.DOTALL)


def search_folder(folder: Path) -> tuple[list[Path], list[str]]:
    """Return the recordings below a folder, and a message for each place that could hide one.

    Links are followed. Hidden files and folders are passed over.
    """
    problems: list[str] = []
    return sorted(_recordings(folder, (), problems)), problems


def _recordings(folder: Path, above: tuple[Path, ...], problems: list[str]) -> Iterator[Path]:
    real = folder.resolve()
    if real in above:
        return  # A loop, to a folder that is being searched already.
    if any(real in searched.parents for searched in above) and not real.is_relative_to(above[0]):
        problems.append(f"{folder}: links back to {real}, above the folder that was given; remove the link")
        return
    try:
        paths = sorted(path for path in folder.iterdir() if not path.name.startswith("."))
    except OSError as error:
        problems.append(f"{describe(error)}; make this folder readable, or move it")
        return
    for path in paths:
        suffix = path.suffix.lower()
        try:
            mode = path.stat().st_mode
            if stat.S_ISDIR(mode):
                yield from _recordings(path, (*above, real), problems)
            elif stat.S_ISREG(mode):
                if suffix in _MEDIA_SUFFIXES or (suffix not in _PLAIN_SUFFIXES and _starts_like_media(path)):
                    yield path
            elif suffix in _MEDIA_SUFFIXES:
                problems.append(f"{path}: is a pipe or a device; save it as a file")
        except OSError as error:
            if suffix not in _PLAIN_SUFFIXES:
                broken = not isinstance(error, PermissionError) and path.is_symlink()
                problem = f"{path}: is a broken link; mend it" if broken else f"{describe(error)}; make it readable"
                problems.append(f"{problem}, or move it")


def _starts_like_media(path: Path) -> bool:
    with path.open("rb") as stream:
        return bool(_MEDIA_START.match(stream.read(1024)))
