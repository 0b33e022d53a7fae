"""The word tasks of a prepared corpus, and its utterances as a decoder takes them."""

import json
from collections.abc import Callable, Sequence
from pathlib import Path

import numpy as np

from afr.acoustic.detector import SpeechDetector
from afr.acoustic.recording import Recording
from afr.errors import InputError
from afr.io.datadir import AudioLoader, Utterance
from afr.io.lexicon import read_lexicon
from afr.io.text import read_text
from afr.records import Lexicon

ALL_WORDS = "words_all"
_LISTS_IN_A_BLOCK = 8


def task_name(corpus: Path, task: str) -> str:
    return ALL_WORDS if task == "all" else json.loads(read_text(corpus / "tasks.json"))[task]


def task_lexicon(corpus: Path, task: str) -> Lexicon:
    return read_lexicon(corpus / ("lexicon.txt" if task == "all" else "vocabulary.txt"))


def blocks_of_lists(utterances: Sequence[Utterance]) -> list[list[Utterance]]:
    """Return the small task's groups: eight word lists at a time, each group choosing among its own words."""
    lists = sorted({utterance.group or "" for utterance in utterances})
    blocks = [lists[first : first + _LISTS_IN_A_BLOCK] for first in range(0, len(lists), _LISTS_IN_A_BLOCK)]
    return [[utterance for utterance in utterances if (utterance.group or "") in block] for block in blocks]


def source_of(utterance: Utterance, set_name: str) -> tuple[str, Callable[[int], np.ndarray]]:
    return f"{set_name}/{utterance.key}", lambda rate: AudioLoader(rate)(utterance)


def recording_of(utterance: Utterance, set_name: str, detector: SpeechDetector | None = None) -> Recording:
    return Recording(*source_of(utterance, set_name), detector, assume_speech=True)


def word_numbers(utterances: Sequence[Utterance], lexicon: Lexicon, folder: Path) -> list[int]:
    numbers = {word: number for number, word in enumerate(lexicon)}
    if unknown := [u for u in utterances if u.text not in numbers]:
        raise InputError(f"{folder / 'text'}: '{unknown[0].text}' of {unknown[0].key} is not one word of the lexicon")
    return [numbers[utterance.text or ""] for utterance in utterances]
