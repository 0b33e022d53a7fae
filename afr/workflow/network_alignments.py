"""Aligns a training corpus in any languages with a trained model, and leaves unlabelled what fits badly."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field, replace
from functools import cache
from itertools import groupby
from pathlib import Path

import numpy as np

from afr.acoustic.network import Network
from afr.features.level import network_input, relative_to_level
from afr.io.archive import StoredEntry
from afr.io.datadir import Utterance, format_ctm
from afr.io.model import ModelFolder
from afr.io.tables import read_feature_table
from afr.language.registry import pronouncer_of
from afr.language.tags import is_english
from afr.phonology import ipa
from afr.phonology.inventory import ipa_of, needed_units, with_units
from afr.phonology.rules import Phonology
from afr.phonology.sounds import distance
from afr.phonology.table import UNIVERSAL
from afr.records import phones_in
from afr.search.alignment import GAP, Aligned, TranscriptGraph, phone_intervals, unit_intervals, word_intervals
from afr.search.boundaries import sharpen
from afr.search.graph import STATES
from afr.search.transcripts import frame_scores

_BEAM = 200.0
_SHARPNESS = 2.0  # how fast an English unit stops standing for a sound as the two differ


@dataclass(frozen=True)
class AlignSettings:
    """A misfit is how far a frame's score lies below its best. A word or pause whose mean is above `worst_word` is left
    unlabelled, and so is an utterance whose words' mean is above `worst_utterance`. `allophones` apply to English.
    """

    worst_word: float = 4.5
    worst_utterance: float = 3.5
    allophones: list[str] = field(default_factory=list)


@cache
def aligning_network(model: Path | str, english: bool) -> Network:
    folder = ModelFolder(model, "en" if english else "mul")
    return folder.network(folder.manifest.roles.align)


def _stand_ins(network: Network, units: Sequence[str]) -> np.ndarray:
    """Return (the network's states, the states of silence and these units): how well each stands for each."""
    own = network.phonology.units
    sounds = {
        n: ipa.sounds_of(ipa_of(network.table, u))[0]
        for n, u in enumerate(own)
        if n and u in network.card.phone_set.units
    }
    likeness = np.zeros((len(own), 1 + len(units)), np.float32)
    likeness[0, 0] = 1
    for column, unit in enumerate(units, 1):
        distances = np.array([distance(ipa.sounds_of(unit)[0], sound) for sound in sounds.values()])
        likeness[list(sounds), column] = np.exp(_SHARPNESS * (distances.min() - distances))
    return np.kron(likeness, np.eye(STATES, dtype=np.float32))


class LanguageAligner:
    """Aligns some texts of one language. An English network can serve another, through the sounds that are alike."""

    def __init__(self, model: Path | str, language: str, texts: Sequence[str], settings: AlignSettings) -> None:
        english, self._settings = is_english(language), settings
        network = aligning_network(model, english)
        universal = read_feature_table(UNIVERSAL)
        known = network.phonology if english else Phonology(universal, (), 0)
        self._pronouncer = pronouncer_of(language)(texts, {}, known)
        phones = phones_in(self._pronouncer.word(word) for text in texts for word in self._words(text))
        self._network, self._stand_ins = network.for_phones(phones), None
        self.phonology = self._network.phonology
        if not english and not network.table.names_are_ipa:
            table = with_units(universal, needed_units(universal, phones))
            self._network, self.phonology = (
                network,
                Phonology(table, list(table.rules), network.card.phone_set.max_changes),
            )
            self._stand_ins = _stand_ins(network, self.phonology.units[1:])
        self._rename = self.phonology.renamer(settings.allophones if english else [])

    def _words(self, text: str) -> list[str]:
        return [word for readings in self._pronouncer.readings(text) for word in readings[0]]

    def _scores(self, features: np.ndarray) -> np.ndarray:
        network, stand_ins = self._network, self._stand_ins
        pieces, priors = (
            network.frame_log_posteriors(network.hidden_chunks(features), len(features)),
            network.frame_log_priors,
        )
        if stand_ins is None:
            return frame_scores(pieces, priors)
        return frame_scores(
            (np.log(np.exp(piece) @ stand_ins + 1e-9) for piece in pieces), np.log(np.exp(priors) @ stand_ins)
        )

    def align(self, key: str, text: str, features: np.ndarray) -> dict[str, list[str]]:
        """Return the lines of each CTM file, or nothing if the text does not fit."""
        words, noise = self._words(text), len(self.phonology.units)
        pronunciations = [self._pronouncer.word(word) for word in words]
        transcript = TranscriptGraph([self.phonology.variants(tuple(own)) for own in pronunciations], noise)
        scores = self._scores(features)
        states, complete = transcript.graph.best_states(scores, _BEAM)
        if not words or not complete:
            return {}
        path, misfits = transcript.read(states), transcript.misfits(states, scores)
        in_words = np.repeat([one.word != GAP for one in path], [one.length for one in path])
        if misfits[in_words].mean() > self._settings.worst_utterance:
            return {}
        path = sharpen(path, network_input(relative_to_level(features)), self.phonology.silent_closures)
        path = list(_without_misfits(path, misfits, self._settings.worst_word, noise))
        spoken = [one for one in path if one.unit != noise]
        renamed = [replace(one, unit=unit) for one, unit in zip(path, self._rename([one.unit for one in path]))]
        intervals = {
            "units": unit_intervals(renamed, self.phonology),
            "words": word_intervals(spoken, words),
            "phones": phone_intervals(spoken, pronunciations, self.phonology),
        }
        return {f"{name}.ctm": list(format_ctm(key, own)) for name, own in intervals.items()}


def _without_misfits(path: Sequence[Aligned], misfits: np.ndarray, worst: float, noise: int) -> Iterator[Aligned]:
    for word, group in groupby(path, lambda one: one.word):
        units = list(group)
        first, end = units[0].first, units[-1].end
        # A long pause would hide the words that it wrongly holds in its mean.
        is_poor = misfits[first:end].mean() > worst or (word == GAP and misfits[first:end].sum() > 20 * worst)
        yield from [Aligned(word, noise, first, end)] if is_poor else units


def align_utterances(
    model: Path | str, utterances: Sequence[tuple[Utterance, str, StoredEntry]], settings: AlignSettings
) -> dict[str, dict[str, list[str]]]:
    """Return each file's lines for the utterances that fit their text. Each comes with its language and features."""
    found = {}
    for language in sorted({language for _, language, _ in utterances}):
        own = [(utterance, entry) for utterance, tag, entry in utterances if tag == language]
        aligner = LanguageAligner(model, language, [utterance.text or "" for utterance, _ in own], settings)
        for utterance, entry in own:
            if lines := aligner.align(utterance.key, utterance.text or "", entry.read()):
                found[utterance.key] = lines | {"utt2lang": [f"{utterance.key} {language}"]}
    return found
