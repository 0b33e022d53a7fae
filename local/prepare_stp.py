#!/usr/bin/env python3
"""Prepare the Switchboard Transcription Project's phone-aligned part, with the first paper's split.

Subset 20 is dev, 21 and 22 are test, and the rest is train. A conversation side stands for its speaker.

example: local/prepare_stp.py stp-train-ws96-i.tar.gz data/stp
"""

import math
import os
import re
import tarfile
import zlib
from pathlib import Path

from afr.errors import InputError
from afr.io.datadir import Utterance
from afr.io.tables import read_feature_table
from afr.io.text import read_lines
from afr.phonology.table import ARTICULATORY, FeatureTable
from afr.records import Interval
from afr.workflow.corpus import SET_NAMES, Sets, write_sets
from afr.workflow.step import Step

NAME = re.compile(r"sw(?P<conversation>\d{4})(?P<side>[AB])-ws96-i-\d+\.(wav|phn|wrd)", re.IGNORECASE)
SET_OF_SUBSET = {"20": "dev", "21": "test", "22": "test"}


def unpack(tarball: Path, folder: Path) -> None:
    """Copy out the files that we need, by their own names alone, so that no member can land elsewhere."""
    folder.mkdir(exist_ok=True)
    try:
        with tarfile.open(tarball) as archive:
            for member in archive:
                if member.isfile() and NAME.fullmatch(name := Path(member.name).name):
                    (folder / name).write_bytes(archive.extractfile(member).read())  # type: ignore[union-attr]
    except (tarfile.TarError, EOFError, zlib.error):
        raise InputError(f"{os.path.realpath(tarball)}: not a whole tar archive; download it again") from None


def read_labels(path: Path, shown: str) -> list[tuple[int, Interval]]:
    """Return (line number, interval). After the header, each line gives a segment's end, a colour and its label."""
    lines = list(read_lines(path))
    header = next((index for index, (_, line) in enumerate(lines) if line == "#"), None)
    if header is None or header + 1 == len(lines):
        raise InputError(f"{shown}: no labels after a line '#'; restore the file")
    segments, start = [], 0.0
    for number, line in lines[header + 1 :]:
        try:
            end_text, colour, label = line.split(None, 2)
            end, _ = float(end_text), int(colour)
        except ValueError:
            raise InputError(f"{shown}:{number}: expected 'END COLOUR LABEL', found '{line}'; correct it") from None
        if not start <= end < math.inf:
            raise InputError(f"{shown}:{number}: the time {end} is before {start}; correct it")
        segments.append((number, Interval(start, end, "".join(filter(str.isprintable, label.replace("\t", " "))))))
        start = end
    return segments


def read_phones(path: Path, shown: str, table: FeatureTable) -> tuple[Interval, ...]:
    phones = []
    for number, segment in read_labels(path, shown):
        # A few labels hold two phones: keep the one that is not a mere onset or coda, or else the last.
        candidates = segment.label.split() or [""]
        label = ([c for c in candidates if not {"on", "co"} & set(c.split("_")[1:])] or candidates)[-1]
        try:
            phones.append(segment._replace(label=table.normalize(label)))
        except InputError as error:
            raise InputError(f"{shown}:{number}: {error}") from None
    return tuple(phones)


def prepare(step: Step) -> None:
    table, root = read_feature_table(step.args.table), step.args.corpus.resolve()
    folder = step.scratch / "corpus" if root.is_file() else root
    if root.is_file():
        unpack(root, folder)
    files = {path.name.lower(): path for path in sorted(folder.rglob("*")) if NAME.fullmatch(path.name)}
    if not files:
        raise InputError(f"{root}: no files such as sw2005A-ws96-i-0041.phn; give STP's train-ws96-i")
    sets: Sets = {name: [] for name in SET_NAMES}
    for stem in sorted({name[:-4] for name in files}):
        audio, phones, words = (files.get(f"{stem}.{kind}") for kind in ("wav", "phn", "wrd"))
        if not (audio and phones):
            name = f"{stem[:6]}{stem[6].upper()}{stem[7:]}.{'phn' if audio else 'wav'}"
            raise InputError(f"{root}: {name} is missing; restore it")
        shown = {path: f"{root}: {path.name}" if root.is_file() else str(path) for path in (phones, words) if path}
        spoken = [word.label.upper() for _, word in read_labels(words, shown[words])] if words else []
        utterance = Utterance(
            key=audio.stem,
            speaker=audio.stem[:7],
            source=str(audio),
            text=" ".join(word for word in spoken if word != "H#"),
            phones=read_phones(phones, shown[phones], table),
            group=stem[2:6],
        )
        sets[SET_OF_SUBSET.get(stem[2:4], "train")].append(utterance)
    write_sets(step, sets, 8000)


if __name__ == "__main__":
    step = Step(__doc__, parallel=True)
    step.add("--table", type=Path, default=ARTICULATORY, help="feature table that names the phones")
    step.add("corpus", type=Path, help="the tarball, or its unpacked tree")
    step.run(prepare)
