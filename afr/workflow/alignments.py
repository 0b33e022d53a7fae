"""The transcripts that a flat start reads, and the aligned data directories that it leaves."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np

from afr.errors import InputError
from afr.io.archive import read_archive
from afr.io.datadir import Utterance, format_ctm, read_data_dir, write_data_dir
from afr.io.text import write_lines
from afr.language.spelling import fold
from afr.phonology.rules import Phonology
from afr.records import Lexicon
from afr.search.alignment import Aligned, phone_intervals, unit_intervals, word_intervals
from afr.training.flat_start import FlatStartSettings, Transcribed, flat_start
from afr.workflow.jobs import training_threads
from afr.workflow.step import log

_PUNCTUATION = '.,;:!?"()'


@dataclass(frozen=True)
class TranscribedSet:
    name: str
    utterances: list[Utterance]
    transcripts: list[list[str]]


def read_transcribed_set(name: str, folder: Path, lexicon: Lexicon) -> TranscribedSet:
    utterances, transcripts = read_data_dir(folder), []
    for utterance in utterances:
        words = [word if word in lexicon else word.strip(_PUNCTUATION) for word in fold(utterance.text or "").split()]
        if not any(words):
            raise InputError(f"{folder / 'text'}: no transcript for '{utterance.key}'; add it")
        transcripts.append([word for word in words if word])
    return TranscribedSet(name, utterances, transcripts)


def _vocabulary(sets: Sequence[TranscribedSet]) -> list[str]:
    return sorted({word for own in sets for words in own.transcripts for word in words})


def report_missing_words(sets: Sequence[TranscribedSet], lexicon: Lexicon, lexicon_path: Path) -> None:
    spoken = _vocabulary(sets)
    if missing := [word for word in spoken if word not in lexicon]:
        if len(missing) == len(spoken):
            raise InputError(f"{lexicon_path}: has none of the transcripts' words, such as '{missing[0]}'")
        log.warning("warning: %d words are not in the lexicon, such as %s", len(missing), ", ".join(missing[:8]))


def _read_mfccs(feats: Path, own: TranscribedSet) -> list[np.ndarray]:
    """Return each utterance's (frames, cepstra)."""
    script = feats / own.name / "feats.scp"
    mfccs = dict(read_archive(script))
    if lacking := [utterance.key for utterance in own.utterances if utterance.key not in mfccs]:
        raise InputError(f"{script}: no entry for '{lacking[0]}'; make the features again")
    return [mfccs[utterance.key] for utterance in own.utterances]


def align_sets(
    sets: Sequence[TranscribedSet],
    feats: Path,
    out: Path,
    lexicon: Lexicon,
    phonology: Phonology,
    settings: FlatStartSettings,
    device: str,
) -> None:
    """Learn from the first set, and write the alignments of all."""
    phonology.renamer(settings.allophones)  # A wrong name must stop us before the training, not after it.
    variants = {word: phonology.variants(tuple(lexicon.get(word, ()))) for word in _vocabulary(sets)}
    utterances = [
        Transcribed(mfccs, [variants[word] for word in words])
        for own in sets
        for mfccs, words in zip(_read_mfccs(feats, own), own.transcripts)
    ]
    training, others = utterances[: len(sets[0].utterances)], utterances[len(sets[0].utterances) :]
    paths = iter(flat_start(training, others, phonology, settings, training_threads(), device))
    for own in sets:
        _write_aligned_set(out / own.name, own, paths, lexicon, phonology, settings.allophones)


def _write_aligned_set(
    folder: Path,
    own: TranscribedSet,
    paths: Iterator[list[Aligned] | None],
    lexicon: Lexicon,
    phonology: Phonology,
    allophones: list[str],
) -> None:
    """Take a path for each utterance, and write a data directory with phones.ctm, units.ctm and words.ctm."""
    rename = phonology.renamer(allophones)
    aligned, unit_lines, word_lines = [], list[str](), list[str]()
    for utterance, words, path in zip(own.utterances, own.transcripts, paths):
        if path is None:
            log.warning("warning: %s is too short for its transcript; left out", utterance.key)
            continue
        phones = phone_intervals(path, [lexicon.get(word, []) for word in words], phonology)
        aligned.append(replace(utterance, phones=tuple(phones)))
        renamed = [replace(one, unit=unit) for one, unit in zip(path, rename([one.unit for one in path]))]
        unit_lines += format_ctm(utterance.key, unit_intervals(renamed, phonology))
        word_lines += format_ctm(utterance.key, word_intervals(path, words))
    write_data_dir(folder, aligned)
    write_lines(folder / "units.ctm", unit_lines)
    write_lines(folder / "words.ctm", word_lines)
