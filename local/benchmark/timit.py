"""Agreement with the TIMIT sample's transcribers."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from pathlib import Path

import numpy as np

import afr
from afr.io.datadir import Utterance
from afr.io.tables import read_feature_table
from afr.phonology.table import ARTICULATORY, SILENCE
from afr.records import Interval
from local.prepare_timit import find_utterances, read_times

Decisions = Mapping[str, np.ndarray]  # each frame's time, and whether it has each class
TOLERANCE = 0.02 + 1e-9  # seconds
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


def boundary_hits(found: Sequence[Interval], wanted: Sequence[Interval]) -> list[bool]:
    """Every start and end counts; a sentence that comes back with other words counts as all wrong."""
    if len(found) != len(wanted):
        return [False] * 2 * len(wanted)
    return [abs(a - b) <= TOLERANCE for ours, theirs in zip(found, wanted) for a, b in zip(ours[:2], theirs[:2])]


def boundary_accuracy(found: Mapping[str, Sequence[Interval]], wanted: Mapping[str, Sequence[Interval]]) -> str:
    hits = [hit for key, words in wanted.items() for hit in boundary_hits(found.get(key, ()), words)]
    return f"{100 * np.mean(hits):.1f}% of word boundaries within 20 ms"


def our_decisions(utterance: Utterance) -> Decisions:
    analysis = afr.analyze(utterance.source)
    found = {value: np.array(analysis.best(feature)) == value for feature, value in CLASSES}
    # TIMIT's labels are voiceless as the dictionary has them, which is what GLOT tells.
    return found | {"voiceless": np.array(analysis.best("GLOT")) == "wide", "times": analysis.times}


def frame_classes(utterance: Utterance, times: np.ndarray) -> tuple[np.ndarray, Decisions]:
    """Return which frames are speech, and which the transcribers put in each class."""
    phones = utterance.phones or ()
    places = np.searchsorted([phone.end for phone in phones], times).clip(0, len(phones) - 1)
    labels = np.array([phone.label for phone in phones])[places]
    return labels != SILENCE, {value: np.isin(labels, members.split()) for (_, value), members in CLASSES.items()}


def feature_f1(utterances: Sequence[Utterance], decisions: Mapping[str, Decisions]) -> str:
    """Return the F1 of each class's frames, outside silence."""
    from sklearn.metrics import f1_score

    truths = [frame_classes(utterance, decisions[utterance.key]["times"]) for utterance in utterances]
    speech, scores = np.concatenate([own for own, _ in truths]), []
    for _, value in CLASSES:
        wanted = np.concatenate([classes[value] for _, classes in truths])
        found = np.concatenate([decisions[utterance.key][value] for utterance in utterances])
        scores.append(f"{value} {f1_score(wanted[speech], found[speech]):.3f}")
    return "frame F1: " + ", ".join(scores)
