"""Kaldi data directories."""

import math
import os
import re
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np

from afr.errors import InputError
from afr.io.ctm import ctm_entries
from afr.io.limits import ANY_RECORDING, Limit
from afr.io.pipes import is_pipe, locate
from afr.io.text import read_lines, write_lines
from afr.records import Interval, Seconds

_MAX_OVERRUN = 0.5  # as in Kaldi's extract-segments
_WHOLE = (None, 0.0, None, None)
_SIDES = {"A": "0", "B": "1"}  # of a telephone call


@dataclass(frozen=True)
class Utterance:
    """One entry of a data directory. `source` is a line of wav.scp; `phones` count time from `start`."""

    key: str
    speaker: str
    source: str
    text: str | None = None
    recording: str | None = None
    start: Seconds = 0.0
    end: Seconds | None = None
    phones: tuple[Interval, ...] | None = None
    group: str | None = None  # the conversation or word list: never split between folds
    channel: int | None = None  # counted from 1, though the file counts from 0


def is_data_dir(path: Path) -> bool:
    return os.path.isfile(path / "wav.scp")


def make_key(name: str) -> str:
    """Return a name as a Kaldi key, which holds no white space."""
    return re.sub(r"\s", "_", name)


def read_map(path: Path, problems: list[str] | None = None) -> dict[str, str]:
    """Return a `key value` file as a dict. A repeated key is added to `problems`, or raised if that is None."""
    values: dict[str, str] = {}
    lines: dict[str, int] = {}
    for number, line in read_lines(path):
        key, value = (line.split(None, 1) + [""])[:2]
        if key in values:
            problem = f"{path}:{number}: '{key}' is already on line {lines[key]}; remove or rename one of them"
            if problems is None:
                raise InputError(problem)
            problems.append(problem)
        if values.setdefault(key, value) != value:
            values[key] = ""  # Neither line can be trusted.
        lines.setdefault(key, number)
    return values


def read_ctm(path: Path) -> dict[str, tuple[Interval, ...]]:
    """Return each utterance's intervals in time order."""
    intervals = defaultdict(list)
    for key, interval in ctm_entries(path):
        intervals[key].append(interval)
    return {key: tuple(sorted(found)) for key, found in intervals.items()}


def format_ctm(key: str, intervals: Iterable[Interval], decimals: int = 2, channel: int = 1) -> Iterator[str]:
    for start, end, label in intervals:
        duration = round(end, decimals) - round(start, decimals)
        yield f"{key} {channel} {start:.{decimals}f} {duration:.{decimals}f} {label}"


def inspect_data_dir(path: Path) -> tuple[list[Utterance], list[str]]:
    """Return the sound utterances, sorted, and a message for every problem with the others."""
    if not is_data_dir(path):
        raise InputError(f"{path}: no wav.scp here; give a Kaldi data directory")
    problems: list[str] = []
    sources, segments, speakers, texts, groups = (
        read_map(path / name, problems) if (path / name).exists() else None
        for name in ("wav.scp", "segments", "utt2spk", "text", "utt2group")
    )
    sources = sources or {}
    phones = read_ctm(path / "phones.ctm") if (path / "phones.ctm").exists() else None
    audio_file, keys = ("wav.scp", sources) if segments is None else ("segments", segments)
    for key in sorted({*(speakers or ()), *(texts or ()), *(phones or ())} - keys.keys()):
        problems.append(f"{path / audio_file}: no audio for '{key}'; add it, or remove it from the other files")
    utterances = []
    for key in sorted(keys):
        try:
            if speakers is not None and len(speakers.get(key, "").split()) != 1:
                raise InputError(f"{path / 'utt2spk'}: '{key}' needs exactly one speaker")
            recording, start, end, channel = _WHOLE if segments is None else _segment(path, key, segments[key])
            source = _source(path, recording or key, sources)
        except InputError as error:
            problems.append(str(error))
            continue
        text = " ".join(texts[key].split()) if texts and key in texts else None
        speaker, group = (speakers or {}).get(key, key), (groups or {}).get(key)
        own_phones = (phones or {}).get(key)
        utterances.append(Utterance(key, speaker, source, text, recording, start, end, own_phones, group, channel))
    if not keys:
        problems.append(f"{path / audio_file}: is empty; list at least one recording")
    return utterances, list(dict.fromkeys(problems))


def _segment(path: Path, key: str, value: str) -> tuple[str, Seconds, Seconds | None, int | None]:
    try:
        recording, start_text, end_text, *rest = value.split()
        start, end = float(start_text), float(end_text)
        channel = 1 + int(_SIDES.get(rest[0].upper(), rest[0])) if rest else None
        if len(rest) > 1 or (channel is not None and channel < 1):
            raise ValueError
    except ValueError:
        raise InputError(
            f"{path / 'segments'}: '{key}' needs a recording, a start, an end, and perhaps a channel from 0"
        ) from None
    if not 0 <= start < math.inf or not (end == -1 or start < end < math.inf):
        raise InputError(f"{path / 'segments'}: '{key}' starts at {start} and ends at {end}; correct the times")
    return recording, start, None if end == -1 else end, channel


def _source(path: Path, recording: str, sources: dict[str, str]) -> str:
    source = sources.get(recording)
    if not source:
        raise InputError(f"{path / 'wav.scp'}: no single audio file for '{recording}'; give it one line")
    if is_pipe(source):
        return source
    if found := locate(source, path):
        return str(found)
    if (archive := re.fullmatch(r"(.+):\d+", source)) and locate(archive[1], path):
        raise InputError(f"{path / 'wav.scp'}: '{recording}' lies in an archive; write 'wav-copy {source} - |' there")
    raise InputError(f"{path / 'wav.scp'}: the audio of '{recording}', {source}, does not exist; correct the path")


def read_data_dir(path: Path) -> list[Utterance]:
    """Return the utterances sorted by key, or raise the first problem."""
    utterances, problems = inspect_data_dir(path)
    if problems:
        more = f" ({len(problems) - 1} more: run utils/validate_data_dir.py)" if len(problems) > 1 else ""
        raise InputError(problems[0] + more)
    return utterances


def sorts_by_speaker(utterances: Iterable[Utterance]) -> bool:
    speakers = [utterance.speaker for utterance in sorted(utterances, key=lambda u: u.key)]
    return speakers == sorted(speakers)


def in_kaldi_order(utterances: Sequence[Utterance]) -> list[Utterance]:
    """Put the speaker before each key, if Kaldi's order by key and order by speaker would otherwise differ."""
    renamed = list(utterances)
    for separator in "-!":  # '!' sorts before every other character that a key can hold.
        if not sorts_by_speaker(renamed):
            renamed = [replace(u, key=f"{u.speaker}{separator}{u.key}") for u in utterances]
    return renamed


def _segment_line(utterance: Utterance) -> str:
    channel = f" {utterance.channel - 1}" if utterance.channel else ""
    return f"{utterance.key} {utterance.recording or utterance.key} {utterance.start} {utterance.end or -1}{channel}"


def write_data_dir(path: Path, utterances: Sequence[Utterance]) -> None:
    """Write the files that the utterances have values for."""
    ordered = sorted(utterances, key=lambda utterance: utterance.key)
    by_speaker = defaultdict(list)
    for utterance in ordered:
        by_speaker[utterance.speaker].append(utterance.key)
    segmented = any(u.recording or u.channel for u in ordered)
    files = {
        "wav.scp": [f"{key} {source}" for key, source in sorted({(u.recording or u.key, u.source) for u in ordered})],
        "utt2spk": [f"{u.key} {u.speaker}" for u in ordered],
        "spk2utt": [f"{speaker} {' '.join(keys)}" for speaker, keys in sorted(by_speaker.items())],
        "text": [f"{u.key} {u.text}".rstrip() for u in ordered if u.text is not None],
        "segments": [_segment_line(u) for u in ordered if segmented],
        "utt2group": [f"{u.key} {u.group}" for u in ordered if u.group],
        "phones.ctm": [line for u in ordered for line in format_ctm(u.key, u.phones or (), 6)],
    }
    for name, lines in files.items():
        if lines:
            write_lines(path / name, lines)


class AudioLoader:
    """Loads utterances at one rate, decoding a recording once for the segments that follow each other in it."""

    def __init__(self, rate: int) -> None:
        self.rate = rate
        self._source = ""
        self._kept: dict[int | None, np.ndarray] = {}  # by channel, since the two sides of a call take turns

    def __call__(self, utterance: Utterance, limit: Limit = ANY_RECORDING) -> np.ndarray:
        from afr.io.audio import read_audio, read_piped_audio  # PyAV takes longer to load than a skipped step runs.

        if utterance.end:
            limit.check(round(utterance.end - utterance.start, 6), utterance.key)
        source, recording_limit = utterance.source, ANY_RECORDING if utterance.recording else limit
        kept, channel = self._kept if source == self._source else {}, utterance.channel
        if channel in kept:
            samples = kept[channel]
        elif is_pipe(source):
            samples = read_piped_audio(source, self.rate, recording_limit, channel)
        else:
            samples = read_audio(Path(source), self.rate, recording_limit, channel)
        if not utterance.recording:
            return samples
        self._source, self._kept = source, kept | {channel: samples}
        duration = len(samples) / self.rate
        end = utterance.end or duration
        if end > duration + _MAX_OVERRUN or min(end, duration) - utterance.start < 0.025:
            raise InputError(
                f"segment '{utterance.key}' ({utterance.start} to {end} s) is under 25 ms or lies outside"
                f" {source} ({duration:.2f} s); correct its times"
            )
        limit.check(round(end - utterance.start, 6), utterance.key)
        return samples[round(utterance.start * self.rate) : round(end * self.rate)]
