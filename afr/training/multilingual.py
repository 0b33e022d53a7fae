"""The units of a corpus in many languages, and the feature values that each frame of them teaches."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from afr.phonology import ipa
from afr.phonology.inventory import ipa_of
from afr.phonology.sounds import Sound, alphabet, reported_values
from afr.phonology.table import SILENCE, FeatureTable
from afr.search.graph import STATES
from afr.training.landmark_training import IGNORED, frame_labels

LANGUAGE, CONTEXT = 3, 4  # the labels that follow a word network's three
PADDING_LABELS = (0, 1, -1, 0, 0)
# What a unit's name leaves unsaid, as the bits of a context.
_MAYBE_NASAL, _ENDS_NASAL, _MAYBE_ASPIRATED, _ASPIRATED, _MAYBE_LONG = (1 << bit for bit in range(5))
_CONTEXTS = 32
_UNASPIRATED_FRAMES, _ASPIRATED_FRAMES = 3, 6  # the longest release that is not aspirated, and the shortest that is
_MARKS_LENGTH = 0.02  # the share of a language's units that are long, if its pronunciations mark length


@dataclass(frozen=True)
class Inventory:
    """Unit 0 is silence. `tables`, `counts` and `pairs` have an entry for each language, and `frames` for each unit."""

    units: list[tuple[FeatureTable, str]]
    tables: list[FeatureTable]
    counts: np.ndarray
    pairs: list[Counter[tuple[int, int]]]
    frames: np.ndarray

    @cached_property
    def sounds(self) -> list[tuple[Sound, Sound]]:
        """How each unit starts and ends."""
        nothing = frozenset[str](), frozenset[str]()
        return [nothing if unit == SILENCE else ipa.sounds_of(ipa_of(table, unit)) for table, unit in self.units]

    @cached_property
    def _having(self) -> dict[str, np.ndarray]:
        values = ("vowel", "nasal", "nasalized", "burst", "affricate", "voiceless", "long")
        return {value: np.array([*(value in start for start, _ in self.sounds), False]) for value in values}

    @property
    def is_vowel(self) -> np.ndarray:
        """For each unit, and then for IGNORED."""
        return self._having["vowel"]

    def labels(self, units: np.ndarray, lengths: np.ndarray, first_segment: int, language: int) -> np.ndarray:
        """Return an utterance's (frames, 5) labels, given each segment's unit and frames."""
        contexts = np.repeat(self._contexts(units, lengths, language), lengths)
        return np.column_stack(
            [frame_labels(units, lengths, first_segment), np.full(len(contexts), language), contexts]
        )

    def _contexts(self, units: np.ndarray, lengths: np.ndarray, language: int) -> np.ndarray:
        """Dictionaries mark nasality, aspiration and length only where they tell words apart."""
        has = {value: by_unit[units] for value, by_unit in self._having.items()}
        nasal, vowel = np.pad(has["nasal"], 2), np.pad(has["vowel"], 2)
        beside_nasal = has["vowel"] & (nasal[1:-3] | nasal[3:-1])
        before_final_nasal = has["vowel"] & nasal[3:-1] & ~vowel[4:]
        voiceless_burst = has["burst"] & has["voiceless"]
        counts = self.counts[language]
        marks_length = counts @ self._having["long"][:-1] > _MARKS_LENGTH * counts.sum()
        return (
            _MAYBE_NASAL * beside_nasal
            + _ENDS_NASAL * before_final_nasal
            + _MAYBE_ASPIRATED
            * (voiceless_burst & (lengths > _UNASPIRATED_FRAMES) | has["affricate"] & has["voiceless"])
            + _ASPIRATED * (voiceless_burst & (lengths >= _ASPIRATED_FRAMES))
            + _MAYBE_LONG * (not marks_length)
        )


def _values(sounds: Sequence[Sound], third: int, context: int) -> dict[str, str | None]:
    start, end = sounds
    values: dict[str, str | None] = dict(reported_values(start))
    if third == STATES - 1:  # A diphthong keeps its manner and place to its end.
        values |= {name: value for name, value in reported_values(end).items() if name not in ("manner", "place")}
    if context & _MAYBE_NASAL and "nasalized" not in start:
        values["VEL"] = "open" if context & _ENDS_NASAL and third == STATES - 1 else None
    if context & _MAYBE_ASPIRATED and "aspirated" not in start:
        values["aspiration"] = "aspirated" if context & _ASPIRATED else None
    if context & _MAYBE_LONG and "long" not in start:
        values["length"] = None
    return values


def feature_labels(inventory: Inventory) -> np.ndarray:
    """Return (features, contexts, states): the index of each reported feature's value, or IGNORED."""
    reported = alphabet().reported
    labels = np.full((len(reported), _CONTEXTS, STATES * len(inventory.units)), IGNORED, np.int8)
    index_of = [{value: index for index, value in enumerate(values)} for values in reported.values()]
    for context in range(_CONTEXTS):
        for state in range(STATES, labels.shape[2]):
            values = _values(inventory.sounds[state // STATES], state % STATES, context)
            labels[:, context, state] = [own.get(values[name] or "", IGNORED) for name, own in zip(reported, index_of)]
    return labels
