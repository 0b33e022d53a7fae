"""The last part of every corpus's preparation: splitting it, and writing data directories with plain WAV files."""

import hashlib
from collections import Counter
from collections.abc import Sequence
from dataclasses import replace
from functools import partial
from pathlib import Path
from urllib.parse import quote

import numpy as np

from afr.errors import InputError
from afr.io.datadir import AudioLoader, Utterance, in_kaldi_order, is_data_dir, read_data_dir, write_data_dir
from afr.phonology.table import FeatureTable
from afr.records import Interval
from afr.workflow.sets import Part, split_into_parts
from afr.workflow.step import Step, log

Sets = dict[str, list[Utterance]]
SET_NAMES = ("train", "dev", "test")
_HELD_OUT_SHARE = 0.1
_WAV_HEADER_BYTES, _BYTES_PER_SAMPLE = 44, 2
_TOLERATED_OVERRUN = 0.02


def shuffled(names: set[str]) -> list[str]:
    """Return names in an order that looks random and is the same everywhere."""
    return sorted(names, key=lambda name: hashlib.sha256(name.encode()).digest())


def hold_out(utterances: Sequence[Utterance], names: Sequence[str], source: Path) -> Sets:
    """Give a tenth to each named set and the rest to train: by speaker if there are enough, else by utterance."""
    if len(utterances) <= len(names):
        raise InputError(f"{source}: {len(utterances)} utterances cannot fill train, dev and test; add more")
    by_speaker = len({u.speaker for u in utterances}) > len(names)
    owners = [u.speaker if by_speaker else u.key for u in utterances]
    order = shuffled(set(owners))
    size = max(1, round(_HELD_OUT_SHARE * len(order)))
    place = dict(zip(order, (name for name in names for _ in range(size))))
    return {
        name: [u for u, owner in zip(utterances, owners) if place.get(owner, "train") == name]
        for name in ("train", *names)
    }


def read_user_sets(path: Path) -> Sets:
    """Read one data directory and split it, or a folder that has train, test and perhaps dev."""
    if is_data_dir(path):
        return hold_out(read_data_dir(path), ("dev", "test"), path)
    sets = {name: read_data_dir(path / name) for name in SET_NAMES if is_data_dir(path / name)}
    if "train" not in sets:
        raise InputError(f"{path}: no wav.scp and no train/wav.scp; give a Kaldi data directory")
    return sets | hold_out(sets["train"], [name for name in SET_NAMES if name not in sets], path)


def normalize_phones(
    phones: Sequence[Interval], table: FeatureTable, place: str | Path, *, ipa: bool = False
) -> tuple[Interval, ...]:
    """Return the intervals with the table's spelling of each label."""
    normalized = []
    for start, end, label in phones:
        try:
            normalized.append(Interval(start, end, table.normalize(label.strip(), ipa=ipa)))
        except InputError as error:
            raise InputError(f"{place}: at {start:g} s: {error}") from None
    return tuple(normalized)


def _wav_path(folder: Path, set_name: str, utterance: Utterance) -> Path:
    return folder / set_name / "wav" / f"{quote(utterance.key, safe='')}.wav"


def _write_audio(folder: Path, load: AudioLoader, part: Part) -> None:
    from afr.io.audio import write_wav

    (folder / part.set_name / "wav").mkdir(parents=True, exist_ok=True)
    for utterance in part.utterances:
        samples = load(utterance)
        peak = np.abs(samples).max()
        if peak > 1 or 0 < peak < 0.01:  # Neither clip a loud file nor round a faint one away.
            samples = samples * (0.5 / peak)
        write_wav(_wav_path(folder, part.set_name, utterance), samples, load.rate)


def wav_seconds(path: Path, rate: int) -> float:
    """Return the length of a recording that `write_sets` wrote."""
    return (path.stat().st_size - _WAV_HEADER_BYTES) / _BYTES_PER_SAMPLE / rate


def write_sets(step: Step, sets: Sets, rate: int) -> None:
    """Write a data directory for each set. Audio becomes mono 16-bit WAV, the one format that Kaldi reads."""
    for name, utterances in sets.items():
        counts = Counter(utterance.key for utterance in utterances)
        if not counts:
            raise InputError(f"the corpus has nothing for the set '{name}'; check that it is complete")
        if twins := [u.source for u in utterances if counts[u.key] > 1]:
            raise InputError(f"{twins[0]} and {twins[1]} would have the same utterance id; rename one of them")
    # Segments of one recording stay together, so that it is decoded once.
    ordered = {name: sorted(in_kaldi_order(own), key=lambda u: (u.source, u.start)) for name, own in sets.items()}
    step.parallel(split_into_parts(ordered), partial(_write_audio, step.out, AudioLoader(rate)))
    for name, utterances in ordered.items():
        durations = [wav_seconds(_wav_path(step.out, name, u), rate) for u in utterances]
        written = [
            replace(
                _clipped(u, duration),
                source=str(step.published(_wav_path(step.out, name, u))),
                recording=None,
                start=0,
                end=None,
            )
            for u, duration in zip(utterances, durations)
        ]
        write_data_dir(step.out / name, written)
        speakers = len({utterance.speaker for utterance in written})
        log.info("%s: %d utterances, %d speakers, %.1f minutes", name, len(written), speakers, sum(durations) / 60)


def _clipped(utterance: Utterance, duration: float) -> Utterance:
    if not utterance.phones:
        return utterance
    if (overrun := utterance.phones[-1].end - duration) > _TOLERATED_OVERRUN:
        log.warning("warning: the phones of %s end %.2f s after its audio; clipped", utterance.key, overrun)
    phones = tuple(phone._replace(end=min(phone.end, duration)) for phone in utterance.phones if phone.start < duration)
    return replace(utterance, phones=phones)
