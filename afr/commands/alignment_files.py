"""afr align: a recording's result in each format."""

import argparse
import math
import warnings
from bisect import bisect_right
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from pathlib import Path

import numpy as np

from afr.commands.batch import Item, printable
from afr.commands.outputs import Origin, identify_recording, results
from afr.io.annotation import Annotation
from afr.io.datadir import format_ctm, make_key
from afr.io.praat_clock import from_praat, praat_offset, to_praat
from afr.io.text import format_row, write_lines
from afr.io.textgrid import Tier, without_overlaps, write_textgrid
from afr.records import Interval
from afr.tasks.arguments import AudioSources
from afr.tasks.conversation import Conversation

_NARROWEST_DOUBT = 0.05  # seconds: a word that was left out takes no time, but must show


def _speaker_tiers(found: Conversation, named: bool) -> list[Tier]:
    return [
        Tier(f"{speaker} - {kind}" if speaker and named else kind, items)
        for speaker, own in found.speakers.items()
        for kind, items in (("words", own.words), ("phones", own.phones))
    ]


def _doubts_tier(found: Conversation) -> Tier:
    """Doubts that overlap become one interval. Among several speakers, each names its own."""
    doubts = []
    for speaker, own in found.speakers.items():
        prefix = f"{speaker}: " if speaker and len(found.speakers) > 1 else ""
        for start, end, label in own.doubts:
            if end == start:
                start = max(min(start, found.duration - _NARROWEST_DOUBT), 0)
                end = min(round(start + _NARROWEST_DOUBT, 6), found.duration)
            doubts.append(Interval(start, end, prefix + label))
    merged: list[Interval] = []
    for doubt in sorted(doubts):
        if merged and doubt.start < merged[-1].end:
            last = merged.pop()
            label = last.label if doubt.label in last.label else f"{last.label}; {doubt.label}"
            doubt = Interval(last.start, max(last.end, doubt.end), label)
        merged.append(doubt)
    return Tier("doubts", merged)


def _landmarks_tier(found: Conversation) -> Tier:
    """A landmark names its speaker only where someone else is talking too."""

    def is_within(words: Sequence[Interval], time: float) -> bool:
        return (after := bisect_right(words, time, key=lambda word: word.start)) > 0 and time < words[after - 1].end

    points = []
    for speaker, own in found.speakers.items():
        others = [one.words for name, one in found.speakers.items() if name != speaker]
        for time, label in own.landmarks:
            is_shared = speaker and any(is_within(words, time) for words in others)
            points.append(Interval(time, time, f"{label} ({speaker})" if is_shared else label))
    return Tier("landmarks", sorted(points), points=True)


def _writable(tiers: Iterable[Tier]) -> list[Tier]:
    return [layer for tier in tiers for layer in without_overlaps(tier)]


def _renamed(ours: Iterable[Tier], theirs: Sequence[Tier]) -> Iterator[Tier]:
    taken = {tier.name for tier in theirs}
    for tier in ours:
        while tier.name in taken:
            tier = replace(tier, name=f"{tier.name}_afr")
        yield tier


def _cell(value: str | float) -> str | float:
    return value if isinstance(value, str) else "" if math.isnan(value) else round(float(value), 4)


def csv_lines(found: Conversation) -> Iterator[str]:
    columns = found.to_dict()
    yield format_row(columns, ",")
    means = [columns.pop(name) for name in list(columns) if "=" in name]
    template = ",%.4f" * len(means)
    for cells, row in zip(zip(*columns.values()), np.reshape(means, (len(means), len(columns["start"]))).T):
        yield format_row(map(_cell, cells), ",") + template % tuple(row.tolist())


def ctm_lines(found: Conversation, key: str, kind: str) -> Iterator[str]:
    """As sclite wants them: by channel, and then by time. The mix is channel 1."""
    items = sorted((one.channel or 1, item) for one in found.turns for item in getattr(one.alignment, kind))
    for channel, item in items:
        yield from format_ctm(key, [item._replace(label=make_key(item.label))], 3, channel)


def _draw(args: argparse.Namespace, item: Item, found: Conversation, tiers: Sequence[Tier], path: Path) -> list[str]:
    from afr.commands.picture import RATE, SECONDS, draw_alignment

    samples = AudioSources().open(item.audio, channel=args.channel)[1](RATE)
    landmarks = [point for own in found.speakers.values() for point in own.landmarks]
    figure = draw_alignment(tiers[:-2], tiers[-2], landmarks, samples, printable(item.stem.name))
    with warnings.catch_warnings():
        warnings.filterwarnings("ignore", "Glyph|Matplotlib currently")  # one for each letter that its font lacks
        figure.savefig(path, dpi=100)
    return [f"the picture shows {SECONDS} s from the first word"] if found.duration > SECONDS else []


def write_alignment(
    args: argparse.Namespace, item: Item, annotation: Annotation | None, found: Conversation
) -> list[str]:
    """Write the formats that were asked for, and return warnings about the files."""
    theirs, source = (annotation.tiers, annotation.path) if annotation else ([], None)
    kind, offset, notes = source.suffix.lower() if source else "", praat_offset(item.file), []
    tiers = [*_speaker_tiers(found, named=bool(annotation)), _doubts_tier(found), _landmarks_tier(found)]
    ours = list(_renamed(tiers, theirs))
    with results(args.out, Origin("align", (identify_recording(item),)), [source]) as files:
        if "textgrid" in args.format:
            kept, moved = (theirs, ours) if kind == ".textgrid" else ([], theirs + ours)
            moved, end = to_praat(moved, found.duration, offset)
            write_textgrid(files.add(f"{item.stem}.TextGrid"), _writable(kept + moved), end)
        if "eaf" in args.format:
            from afr.io.elan import write_elan

            added = [] if kind == ".eaf" else [from_praat(tier, offset * (kind == ".textgrid")) for tier in theirs]
            base = source if kind == ".eaf" else None
            write_elan(files.add(f"{item.stem}.eaf"), _writable(added + ours), item.file, base)
        if "csv" in args.format:
            write_lines(files.add(f"{item.stem}.phones.csv"), csv_lines(found))
        if "ctm" in args.format:
            key = make_key(printable(item.stem.as_posix()))
            write_lines(files.add(f"{item.stem}.ctm"), ctm_lines(found, key, "words"))
            write_lines(files.add(f"{item.stem}.phones.ctm"), ctm_lines(found, key, "phones"))
        if "png" in args.format:
            notes = _draw(args, item, found, tiers, files.add(f"{item.stem}.png"))
    return notes + files.warnings
