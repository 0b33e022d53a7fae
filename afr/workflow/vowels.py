"""Lists the vowels in the output of align_with_network.py that are surely nasal or surely oral."""

from collections.abc import Iterator, Sequence
from functools import cache
from pathlib import Path

import numpy as np

from afr.io.archive import index_script
from afr.io.tables import read_feature_table
from afr.language.tags import is_english
from afr.phonology import ipa
from afr.phonology.inventory import ipa_of
from afr.phonology.sounds import Sound
from afr.phonology.table import SILENCE, UNIVERSAL
from afr.search.alignment import NOISE
from afr.training.nasal_vowels import Utterance, Vowel, nasality_of
from afr.workflow.multilingual_corpus import aligned_units
from afr.workflow.sets import find_sets

_NO_SOUND: Sound = frozenset()


@cache
def _quality(vowel: Sound) -> str:
    return " ".join(sorted(vowel - {"nasalized", "oral", "long", "short"}))


def read_vowels(feats: Path, alignment: Path, sets: Sequence[str] | None) -> Iterator[Vowel]:
    english, universal = read_feature_table(alignment / "table.yaml"), read_feature_table(UNIVERSAL)

    @cache
    def sound_of(language: str, unit: str) -> Sound:
        table = english if is_english(language) else universal
        return _NO_SOUND if unit in (SILENCE, NOISE) else ipa.sounds_of(ipa_of(table, unit))[0]

    for name, folder in find_sets(alignment, "units.ctm", sets).items():
        entries = index_script(feats / name / "feats.scp")
        for key, language, units, lengths in aligned_units(folder):
            if key not in entries:
                continue
            sounds = [_NO_SOUND] * 2 + [sound_of(language, unit) for unit in units] + [_NO_SOUND] * 2
            places, ends = [place for place, sound in enumerate(sounds[2:]) if "vowel" in sound], np.cumsum(lengths)
            utterance = Utterance(entries[key], np.column_stack([ends - lengths, ends])[places])
            for number, place in enumerate(places):
                if (nasality := nasality_of(sounds[place : place + 5])) is not None:
                    yield Vowel(utterance, number, nasality, f"{name} {language} {_quality(sounds[place + 2])}")
