"""Indexes alignments and their features for training a word network."""

import json
import sys
from collections import Counter
from collections.abc import Iterator, Sequence
from pathlib import Path

import numpy as np

from afr.acoustic.cards import PhoneSet
from afr.errors import InputError
from afr.features.spectral import FRAME_SHIFT
from afr.io.ctm import stream_ctm
from afr.io.tables import read_feature_table
from afr.io.text import read_text
from afr.phonology.table import DATA, SILENCE, FeatureTable
from afr.training.acoustic_training import TrainingData
from afr.training.corpus import Corpus, Span, Spans, hold_out
from afr.training.excerpts import Source
from afr.training.landmark_training import IGNORED, PADDING_LABELS, UNIT, frame_labels
from afr.training.word_index import WordIndex
from afr.workflow.network import FeatureFolder, add_utterances
from afr.workflow.training_step import MixedCorpus


def reporting_tables(table: FeatureTable, path: Path) -> list[FeatureTable]:
    """Return the tables that `reported_in` names, and then the table itself."""
    tables, features = [], set(table.features)
    for name in table.reported_in:
        source = Path(name) if Path(name).is_absolute() else DATA / f"{name}.yaml"
        if not source.is_file():
            shipped = ", ".join(sorted(own.stem for own in DATA.glob("*.yaml")))
            raise InputError(f"{path}: reported_in: there is no table '{name}'; give {shipped} or a file's full path")
        sys.audit("afr.depends_on", source)
        tables.append(further := read_feature_table(source))
        if lacking := [unit for unit in table.rows if unit not in further.rows and unit not in further.split]:
            remedy = "name a copy of that table that has it, or remove the name"
            raise InputError(f"{path}: reported_in: {name} lacks the phone '{lacking[0]}'; {remedy}")
        if twice := features & further.features.keys():
            raise InputError(f"{path}: reported_in: {name} has the feature '{min(twice)}' too; rename one")
        features |= further.features.keys()
    return [*tables, table]


def read_word_corpora(
    corpora: Sequence[MixedCorpus], set_name: str, features: FeatureFolder, table: FeatureTable, folder: Path
) -> tuple[TrainingData, PhoneSet]:
    """Return the corpora with a few utterances of each held out, and the units and rules that training will hear."""
    corpus = Corpus(folder, PADDING_LABELS, is_encoded=not features.spectral)
    units, data = [SILENCE, *table.rows], TrainingData(corpus, features.spectral, [], [])
    is_vowel = np.array([*(unit in table.classes.get("VOWEL", ()) for unit in units), False])  # The last is IGNORED.
    heard: set[int] = set()
    for feats, alignment, weight in corpora:
        if read_feature_table(alignment / "table.yaml").rows != table.rows:
            raise InputError(f"{alignment}: has other phones than {corpora[0].labels}; align both with one table")
        labels = _unit_labels(alignment / set_name / "units.ctm", units)
        train, dev = hold_out(add_utterances(corpus, feats / set_name / "feats.scp", labels))
        words = index_words(alignment / set_name / "words.ctm", corpus, train, is_vowel)
        data.train.append(Source(Spans(list(train.values())), words, weight))
        data.dev.append(Source(Spans(list(dev.values())), weight=weight))
        for span in train.values():
            heard.update(corpus.read_labels(*span)[:, UNIT].tolist())
    rules = json.loads(read_text(corpora[0].labels / "rules.json"))
    return data, PhoneSet([unit for number, unit in enumerate(units) if number in heard], **rules)


def _unit_labels(path: Path, units: Sequence[str]) -> Iterator[tuple[str, np.ndarray]]:
    number_of, first_segment = {unit: number for number, unit in enumerate(units)}, 0
    for key, intervals in stream_ctm(path):
        lengths = np.array([round((end - start) / FRAME_SHIFT) for start, end, _ in intervals])
        numbers = np.array([number_of.get(label, IGNORED) for _, _, label in intervals])
        yield key, frame_labels(numbers, lengths, first_segment)
        first_segment += len(intervals)


def index_words(path: Path, corpus: Corpus, utterances: dict[str, Span], is_vowel: np.ndarray) -> WordIndex:
    spans = list(utterances.values())
    extent = spans[0][0], spans[-1][1] - 1
    index = WordIndex(corpus.folder, lambda first, end: is_vowel[corpus.read_labels(first, end)[:, UNIT]], extent)
    counts = Counter(word.label for key, words in stream_ctm(path) if key in utterances for word in words)
    for key, words in stream_ctm(path):
        if key in utterances:
            frames = np.rint(np.array([(word.start, word.end) for word in words]) / FRAME_SHIFT).astype(int)
            index.add(utterances[key], frames, np.array([counts[word.label] for word in words]))
    return index
