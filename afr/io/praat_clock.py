"""Praat's clock for an MP3, which is not a player's.

A player drops the header frame and the encoder's delay that this frame states. Praat plays the header frame as
silence, drops a fixed number of samples, and drops any first frames whose data began before the file does.
"""

import re
from collections.abc import Iterable, Sequence
from dataclasses import replace
from itertools import islice
from pathlib import Path

from afr.io.audio import open_container
from afr.io.textgrid import Tier
from afr.records import Interval, Seconds

_PRAAT_SKIPS = 625  # samples
_EARLIEST_END = 0.001
_MP3_START = re.compile(rb"ID3|\xff[\xe2\xe3\xf2\xf3\xfa\xfb]")
_HEADER_FRAME = re.compile(rb"\xff[\xe2\xe3\xf2\xf3\xfa\xfb].{11,36}?(?=Xing|Info|VBRI)", re.DOTALL)
_HEADER_FRAME_REACH = 1 << 13  # bytes before the first sound
_FIRST_FRAMES = 40  # enough to hold the longest bit reservoir at the lowest bit rate


def praat_offset(path: Path | None) -> Seconds:
    """Return how much later Praat has a recording's sound than a player does: 0 for all but an MP3."""
    if path is None:
        return 0
    with path.open("rb") as file:
        if not _MP3_START.match(file.read(3)):
            return 0
        with open_container(path, str(path)) as container:
            stream = container.streams.audio[0]
            if container.format.name != "mp3" or not stream.codec_context.name.startswith("mp3"):
                return 0
            packets = [packet for packet in islice(container.demux(stream), _FIRST_FRAMES) if packet.size]
            if not packets:
                return 0
            rate, trimmed = stream.rate, float((stream.start_time or 0) * stream.time_base)
            frames, first_sound = [bytes(packet) for packet in packets], packets[0].pos
        file.seek(max(first_sound - _HEADER_FRAME_REACH, 0))
        before = file.read(first_sound - file.tell())
    header = _HEADER_FRAME.search(before)
    extra_frames = bool(header) - _undecodable(frames, len(before) - header.end() if header else 0)
    return trimmed + (extra_frames * (1152 if rate >= 32000 else 576) - _PRAAT_SKIPS) / rate


def _undecodable(frames: Iterable[bytes], header_room: int) -> int:
    """Count the first frames of a cut file that reach back for more bytes than the frames before them hold.

    The room in a header frame serves the first frame, or none.
    """
    count, reservoir = 0, 0
    for frame in frames:
        if len(frame) < 8:
            break
        mpeg_1, mono, side_info = frame[1] & 0x08, frame[3] >= 0xC0, 4 if frame[1] & 0x01 else 6
        main_data_begin = int.from_bytes(frame[side_info : side_info + 2]) >> (7 if mpeg_1 else 8)
        if main_data_begin <= (reservoir if count else header_room):
            break
        side_info_size = (17 if mono else 32) if mpeg_1 else (9 if mono else 17)
        reservoir += len(frame) - side_info - side_info_size
        count += 1
    return count


def _moved(time: Seconds, offset: Seconds) -> Seconds:
    return max(round(time + offset, 6), 0.0) if offset else time


def _shifted(item: Interval, offset: Seconds) -> Interval:
    return Interval(_moved(item.start, offset), _moved(item.end, offset), item.label) if offset else item


def from_praat(tier: Tier, offset: Seconds) -> Tier:
    """Return a TextGrid's tier on the player's clock."""
    return replace(tier, items=[_shifted(item, -offset) for item in tier.items])


def to_praat(tiers: Sequence[Tier], duration: Seconds, offset: Seconds) -> tuple[list[Tier], Seconds]:
    """Return tiers and their end on Praat's clock, without the items that Praat's sound starts after."""
    shifted = [
        replace(
            tier, items=[_shifted(item, offset) for item in tier.items if round(item.end + offset, 6) >= _EARLIEST_END]
        )
        for tier in tiers
    ]
    return shifted, max(_moved(duration, offset), _EARLIEST_END)
