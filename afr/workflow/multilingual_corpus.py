"""Indexes the output of align_with_network.py, and its features, for training a composed network."""

from collections import Counter, defaultdict
from collections.abc import Iterator, Mapping
from itertools import pairwise
from pathlib import Path

import numpy as np

from afr.errors import InputError
from afr.features.level import frame_energies
from afr.features.spectral import FRAME_SHIFT
from afr.io.archive import read_archive
from afr.io.ctm import stream_ctm
from afr.io.datadir import read_map
from afr.io.tables import read_feature_table
from afr.language.tags import is_english
from afr.phonology.table import SILENCE, UNIVERSAL
from afr.search.alignment import NOISE
from afr.training.acoustic_training import TrainingData
from afr.training.corpus import Corpus, Span, Spans, hold_out
from afr.training.excerpts import Source
from afr.training.landmark_training import IGNORED, UNIT
from afr.training.multilingual import PADDING_LABELS, Inventory
from afr.workflow.network import FeatureFolder, add_utterances
from afr.workflow.sets import find_sets
from afr.workflow.word_corpus import index_words

_MOST_NOISE, _KEPT_SILENCE = 720_000, 35  # frames
_FEWEST = 3  # times that a language must have a unit, for it to be more than a slip


def aligned_units(folder: Path) -> Iterator[tuple[str, str, list[str], np.ndarray]]:
    """Yield each key and language, with the units and their frames."""
    languages = read_map(folder / "utt2lang")
    for key, intervals in stream_ctm(folder / "units.ctm"):
        starts, ends, units = zip(*intervals)
        yield key, languages[key], list(units), np.rint(np.subtract(ends, starts) / FRAME_SHIFT).astype(int)


def _count_units(alignment: Path, folders: Mapping[str, Path]) -> tuple[Inventory, dict[str, dict[str, int]]]:
    """Return the inventory, and for each language the number of each of its units."""
    counts, frames, pairs = (defaultdict[str, Counter](Counter) for _ in range(3))
    for folder in folders.values():
        for _, language, units, lengths in aligned_units(folder):
            counts[language].update(units)
            pairs[language].update(pairwise(units))
            for unit, length in zip(units, lengths.tolist()):
                frames[language][unit] += length
    english, universal = read_feature_table(alignment / "table.yaml"), read_feature_table(UNIVERSAL)
    tables = {language: english if is_english(language) else universal for language in sorted(counts)}
    number_of, numbers = {(False, SILENCE): 0}, {language: {SILENCE: 0} for language in tables}
    for language, table in tables.items():
        for unit, count in sorted(counts[language].items()):
            if count >= _FEWEST and unit not in (SILENCE, NOISE):
                numbers[language][unit] = number_of.setdefault((table.names_are_ipa, unit), len(number_of))

    def by_unit(tally: Mapping[str, Counter]) -> np.ndarray:
        found = np.zeros((len(tables), len(number_of)), int)
        for row, (language, own) in zip(found, numbers.items()):
            row[list(own.values())] = [tally[language][unit] for unit in own]
        return found

    known_pairs = [
        Counter({(own[a], own[b]): count for (a, b), count in pairs[language].items() if a in own and b in own})
        for language, own in numbers.items()
    ]
    named = [(universal if is_ipa else english, unit) for is_ipa, unit in number_of]
    return Inventory(named, list(tables.values()), by_unit(counts), known_pairs, by_unit(frames).sum(axis=0)), numbers


def _labels(folder: Path, inventory: Inventory, numbers: dict[str, dict[str, int]]) -> Iterator[tuple[str, np.ndarray]]:
    first_segment, languages = 0, list(numbers)
    for key, language, names, lengths in aligned_units(folder):
        units = np.array([numbers[language].get(name, IGNORED) for name in names])
        yield key, inventory.labels(units, lengths, first_segment, languages.index(language))
        first_segment += len(units)


def _read_noises(feats: Path) -> np.ndarray:
    """Return the first hours of the noises end to end, each at the same level and without its digital silence."""
    pieces, frames = [], 0
    for _, noise in read_archive(feats / "feats.scp"):
        energies = frame_energies(noise)
        pieces.append(noise[energies > 0] - energies.max())
        if (frames := frames + len(pieces[-1])) > _MOST_NOISE:
            break
    return np.concatenate(pieces)


def _without_long_silence(corpus: Corpus, span: Span) -> Span:
    """People who record themselves leave seconds of it at each end."""
    first, end = span
    sound = np.flatnonzero(corpus.read_labels(first, end)[:, UNIT])
    return (
        (max(first + sound[0] - _KEPT_SILENCE, first), min(first + sound[-1] + _KEPT_SILENCE, end))
        if len(sound)
        else span
    )


def read_multilingual_corpus(
    feats: Path,
    alignment: Path,
    noises: Path | None,
    features: FeatureFolder,
    weights: Mapping[str, float] | None,
    folder: Path,
) -> tuple[TrainingData, Inventory]:
    """Return the sets that have `weights`, or else all, with a few utterances of each held out."""
    if not features.spectral:
        raise InputError(f"{feats}: a composed network needs filterbanks; name a Whisper under network: encoder")
    folders = find_sets(alignment, "units.ctm")
    if unknown := [name for name, weight in (weights or {}).items() if weight and name not in folders]:
        raise InputError(f"weights: {alignment} has no set '{unknown[0]}'; its sets are {', '.join(folders)}")
    if weights and (unweighted := [name for name in folders if name not in weights]):
        raise InputError(f"weights: the set '{unweighted[0]}' has none; give it one, or 0 to leave it out")
    folders = {name: path for name, path in folders.items() if not weights or weights.get(name)}
    inventory, numbers = _count_units(alignment, folders)
    corpus = Corpus(folder, PADDING_LABELS)
    data = TrainingData(corpus, features.spectral, [], [], _read_noises(noises) if noises else None)
    for name, path in folders.items():
        train, dev = hold_out(add_utterances(corpus, feats / name / "feats.scp", _labels(path, inventory, numbers)))
        spans = Spans([_without_long_silence(corpus, span) for span in train.values()])
        weight = weights[name] if weights else spans.frames
        data.train.append(Source(spans, index_words(path / "words.ctm", corpus, train, inventory.is_vowel), weight))
        data.dev.append(Source(Spans(list(dev.values())), weight=weight))
    return data, inventory
