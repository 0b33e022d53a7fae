"""What the utilities for data directories share."""

import argparse
import re
import shutil
import sys
from collections.abc import Iterator, Sequence
from dataclasses import replace
from pathlib import Path

from afr.errors import InputError, describe
from afr.io.datadir import AudioLoader, Utterance, read_map, sorts_by_speaker, write_data_dir
from afr.io.text import read_lines, write_lines

BY_UTTERANCE = ("feats.scp", "vad.scp", "utt2dur", "utt2num_frames", "utt2lang", "utt2uniq", "utt2warp")
BY_SPEAKER = ("cmvn.scp", "spk2gender", "spk2warp")
BY_RECORDING = ("reco2dur", "reco2file_and_channel")
_POSITIVE = r"(?=[\d.]*[1-9])(\d+\.?\d*|\.\d+)([eE][-+]?\d+)?"
# The values that Kaldi's validator takes: a pattern, and its description.
_VALUES = {
    "utt2dur": (_POSITIVE, "one duration above 0"),
    "reco2dur": (_POSITIVE, "one duration above 0"),
    "utt2warp": (_POSITIVE, "one warp factor"),
    "spk2warp": (_POSITIVE, "one warp factor"),
    "utt2num_frames": (r"0*[1-9]\d*", "one whole number above 0"),
    "spk2gender": (r"[mf]", "m or f"),
    "reco2file_and_channel": (r"\S+\s+[AB1]", "a file and the channel A or B"),
}


def data_parser(description: str | None) -> argparse.ArgumentParser:
    return argparse.ArgumentParser(description=description, formatter_class=argparse.RawDescriptionHelpFormatter)


def check_audio(utterances: Sequence[Utterance]) -> dict[str, str]:
    """Return the problem with each utterance whose audio cannot be read."""
    load, problems = AudioLoader(8000), {}
    for utterance in sorted(utterances, key=lambda u: u.source):
        try:
            load(utterance)
        except (InputError, OSError) as error:
            problems[utterance.key] = f"{utterance.key}: {describe(error)}"
    return problems


def _ids(path: Path) -> tuple[set[str], set[str], set[str]]:
    """Return the ids of the utterances, speakers and recordings, also of those that have a problem."""
    recordings = set(read_map(path / "wav.scp", []))
    utterances = set(recordings)
    if (path / "segments").exists():
        segments = read_map(path / "segments", [])
        utterances, recordings = set(segments), {value.split()[0] for value in segments.values() if value}
    speakers = set(read_map(path / "utt2spk", []).values()) - {""} if (path / "utt2spk").exists() else utterances
    return utterances, speakers, recordings


def _some(ids: set[str]) -> str:
    first = sorted(ids)[:3]
    return ", ".join(f"'{key}'" for key in first) + (f" and {len(ids) - len(first)} more" if ids - set(first) else "")


def check_tables(path: Path) -> list[str]:
    """Return the problems of the optional tables, each of which needs one sound line for every id, as in Kaldi."""
    problems: list[str] = []
    for names, ids, kind in zip(
        (BY_UTTERANCE, BY_SPEAKER, BY_RECORDING), _ids(path), ("utterance", "speaker", "recording")
    ):
        for file in filter(Path.exists, map(path.joinpath, names)):
            values = read_map(file, problems)
            pattern, expected = _VALUES.get(file.name, (".+", "a value"))
            if absent := ids - values.keys():
                problems.append(f"{file}: no line for {_some(absent)}; give every {kind} one, or remove the file")
            if unknown := values.keys() - ids:
                problems.append(f"{file}: lists {_some(unknown)}, but there is no such {kind}; remove those lines")
            if malformed := {key for key, value in values.items() if not re.fullmatch(pattern, value)}:
                problems.append(f"{file}: expected {expected} for {_some(malformed)}; correct those lines")
    return problems


def kaldi_complaints(path: Path, utterances: Sequence[Utterance]) -> Iterator[str]:
    for name in ("wav.scp", "utt2spk", "spk2utt", "text", "segments", *BY_UTTERANCE, *BY_SPEAKER, *BY_RECORDING):
        if (file := path / name).exists():
            keys, raw = [line.split()[0] for _, line in read_lines(file)], file.read_bytes()
            if keys != sorted(keys):
                yield f"{file}: Kaldi needs its lines sorted by bytes"
            if b"\r" in raw or b"\n\n" in raw or raw.startswith(b"\xef\xbb\xbf") or not raw.endswith(b"\n"):
                yield f"{file}: Kaldi needs LF after every line, no blank lines and no byte-order mark"
        elif name in ("utt2spk", "spk2utt"):
            yield f"{file}: Kaldi needs this file"
    if (path / "spk2utt").exists():
        listed = {(speaker, key) for speaker, keys in read_map(path / "spk2utt", []).items() for key in keys.split()}
        speakers = (
            read_map(path / "utt2spk", []) if (path / "utt2spk").exists() else {u.key: u.speaker for u in utterances}
        )
        if listed != {(speaker, key) for key, speaker in speakers.items()}:
            yield f"{path / 'spk2utt'}: does not agree with utt2spk, which afr follows"
    if unused := read_map(path / "wav.scp", []).keys() - _ids(path)[2]:
        yield f"{path / 'wav.scp'}: Kaldi needs a segment of every recording, and there is none of {_some(unused)}"
    if reserved := {u.key for u in utterances if {"<s>", "</s>", "#0"} & set((u.text or "").split())}:
        yield f"{path / 'text'}: Kaldi keeps <s>, </s> and #0 for itself, but one is in {_some(reserved)}"
    if any(u.recording and u.end is None for u in utterances):
        yield f"{path / 'segments'}: Kaldi's validator needs an end time in place of -1"
    if not sorts_by_speaker(utterances):
        yield f"{path / 'utt2spk'}: Kaldi needs the utterance ids to sort as their speakers do"


def _with_ends(utterances: Sequence[Utterance]) -> list[Utterance]:
    load = AudioLoader(8000)
    return [u if u.end else replace(u, end=round(u.start + len(load(u)) / load.rate, 6)) for u in utterances]


def write_copy(
    destination: Path, utterances: Sequence[Utterance], sources: Sequence[Path], old_keys: Sequence[str] | None = None
) -> None:
    """Write a new data directory, with the matching lines of the sources' other tables."""
    if destination.exists() and any(destination.iterdir()):
        raise InputError(f"{destination}: is not empty; give a new directory")
    if not utterances:
        raise InputError(f"{destination}: would have no utterances")
    partial = destination.absolute().with_name(f".{destination.absolute().name}.partial")
    shutil.rmtree(partial, ignore_errors=True)
    write_data_dir(partial, _with_ends(utterances) if any(u.recording for u in utterances) else utterances)
    renamed = dict(zip(old_keys or [u.key for u in utterances], (u.key for u in utterances)))
    speakers = {u.speaker: u.speaker for u in utterances}
    recordings = {u.recording or old: u.recording or u.key for old, u in zip(renamed, utterances)}
    for names, keys in ((BY_UTTERANCE, renamed), (BY_SPEAKER, speakers), (BY_RECORDING, recordings)):
        for name in names:
            values = {
                k: v for source in sources if (source / name).exists() for k, v in read_map(source / name, []).items()
            }
            lines = sorted((new, values[old]) for old, new in keys.items() if values.get(old))
            if len(lines) == len(keys):
                write_lines(partial / name, map(" ".join, lines))
            elif lines:
                print(
                    f"{destination}: {name} is left out, since it lacks some ids and Kaldi needs all", file=sys.stderr
                )
    partial.replace(destination)
    print(f"{destination}: {len(utterances)} utterances")
