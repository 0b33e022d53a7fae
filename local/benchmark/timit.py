"""Agreement with the TIMIT sample's transcribers."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from pathlib import Path

import numpy as np
from sklearn.metrics import f1_score

import afr
from afr.io.datadir import Utterance
from afr.io.tables import read_feature_table
from afr.phonology.table import ARTICULATORY, SILENCE
from afr.records import Interval
from local.prepare_timit import find_utterances, read_times

Decisions = Mapping[str, np.ndarray]  # each frame's time, and whether it has each class
# (feature, value): the TIMIT phones that have it.
CLASSES = {
    ("manner", "nasal"): "m n ng em en eng nx",
    ("manner", "fric"): "f v th dh s z sh zh hh hv",
    ("voicing", "voiceless"): "p t k pcl tcl kcl ch f th s sh hh",
}


def read_sample(root: Path) -> tuple[list[Utterance], dict[str, list[Interval]]]:
    """Return the utterances, each with its speaker's folder as the speaker, and their word times."""
    found = find_utterances(root, read_feature_table(ARTICULATORY))
    times = {utterance.key: read_times(path.with_suffix(".wrd")) for path, utterance in found.items()}
    return [replace(u, source=str(Path(u.source).absolute())) for u in found.values()], times


def boundary_accuracy(found: Mapping[str, Sequence[Interval]], wanted: Mapping[str, Sequence[Interval]]) -> str:
    """Every start and end counts; a sentence that comes back with other words counts as all wrong."""
    gaps = []
    for key, words in wanted.items():
        own = found[key] if len(found.get(key, ())) == len(words) else [Interval(np.inf, np.inf, "")] * len(words)
        gaps += [abs(a[edge] - b[edge]) for a, b in zip(own, words) for edge in (0, 1)]  # type: ignore[operator]
    return f"{100 * np.mean(np.array(gaps) <= 0.02 + 1e-9):.1f}% of word boundaries within 20 ms"


def our_decisions(utterance: Utterance) -> Decisions:
    analysis = afr.analyze(utterance.source)
    return {value: np.array(analysis.best(feature)) == value for feature, value in CLASSES} | {"times": analysis.times}


def feature_f1(utterances: Sequence[Utterance], decisions: Mapping[str, Decisions]) -> str:
    """Return the F1 of each class's frames, outside silence."""
    phones = []
    for utterance in utterances:
        own = utterance.phones or ()
        places = np.searchsorted([phone.end for phone in own], decisions[utterance.key]["times"])
        phones += [own[place].label for place in places.clip(0, len(own) - 1)]
    speech, scores = np.array(phones) != SILENCE, []
    for (_, value), members in CLASSES.items():
        found = np.concatenate([decisions[utterance.key][value] for utterance in utterances])
        scores.append(f"{value} {f1_score(np.isin(phones, members.split())[speech], found[speech]):.3f}")
    return "frame F1: " + ", ".join(scores)
