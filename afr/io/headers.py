"""What WAV and SPHERE headers promise. FFmpeg would pass off a file that was cut short as whole."""

import io
import re
from typing import BinaryIO, NamedTuple

from afr.errors import InputError
from afr.records import Seconds

# Programs that write WAV to a pipe cannot know its length, and give a figure near one of these instead.
_UNKNOWN_LENGTHS = (0x7FFFFFFF, 0xFFFFFFFF)
_MISCOUNT = 0.05  # seconds: some recorders declare a buffer or two that they never wrote


class WavLayout(NamedTuple):
    """Where a WAV file's samples lie, in bytes."""

    start: int
    length: int
    per_second: int

    @property
    def seconds(self) -> Seconds:
        return self.length / self.per_second if self.per_second else 0


def wav_layout(stream: BinaryIO) -> WavLayout | None:
    """Return what the header says, or None if this is not a WAV file that states its length."""
    stream.seek(0)
    if not stream.read(12).startswith(b"RIFF"):
        return None
    per_second = 0
    while len(chunk := stream.read(8)) == 8 and chunk[:4].decode("latin-1").isprintable():
        start, length = stream.tell(), int.from_bytes(chunk[4:], "little")
        if chunk[:4] == b"fmt ":
            per_second = int.from_bytes(stream.read(12)[8:], "little")
        elif chunk[:4] == b"data":
            unknown = any(abs(length - other) <= 0x100000 for other in _UNKNOWN_LENGTHS)
            return None if unknown else WavLayout(start, length, per_second)
        stream.seek(start + length + length % 2)
    return None


def check_whole(stream: BinaryIO, name: str, shortfall: Seconds = _MISCOUNT) -> None:
    """Refuse a file that ends before its header says. A WAV file may lack `shortfall`."""
    stream.seek(0)
    head = stream.read(4096)
    size = stream.seek(0, io.SEEK_END)
    declared, allowed = 0, 0.0
    if layout := wav_layout(stream):
        declared, allowed = layout.start + layout.length, shortfall * layout.per_second
    elif head.startswith(b"NIST_1A"):
        if b"ulaw,embedded-shorten" in head:
            raise InputError(f"{name}: mu-law SPHERE compressed with shorten is not supported; unpack it with sph2pipe")
        fields = re.findall(rb"^(?:sample_count|sample_n_bytes|channel_count) -i (\d+)", head[:1024], re.MULTILINE)
        if b"embedded-" not in head and len(fields) == 3:
            declared = 1024 + int(fields[0]) * int(fields[1]) * int(fields[2])
    if declared > size + 1 + allowed:
        raise InputError(f"{name}: its header declares {declared} bytes but it has {size}; copy or export it again")
