"""What the sets of single words that measure a model share: their folders, and the lists to choose among."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from pathlib import Path

import numpy as np

from afr.errors import InputError
from afr.io.audio import write_wav
from afr.io.datadir import Utterance, write_data_dir
from afr.io.lexicon import read_lexicon, write_lexicon
from afr.language.english.dictionary import look_up
from afr.language.lexicon import without_stress
from afr.workflow.step import Step, log

RATE = 16000
Sets = Mapping[str, Sequence[Utterance]]


def with_clip(step: Step, utterance: Utterance, samples: np.ndarray, rate: int = RATE) -> Utterance:
    """Write the samples in the step's output, and return the utterance with that file as its source."""
    (step.out / "wav").mkdir(exist_ok=True)
    write_wav(path := step.out / "wav" / f"{utterance.key}.wav", samples, rate)
    return replace(utterance, source=str(step.published(path)))


def write_word_sets(step: Step, sets: Sets, corpus: Path) -> None:
    for name, utterances in sets.items():
        if not utterances:
            raise InputError(f"{corpus}: has no recordings for the set '{name}'; check that it is complete")
        write_data_dir(step.out / name, utterances)
        log.info("%s: %d recordings, %d speakers", name, len(utterances), len({u.speaker for u in utterances}))


def write_english_lists(folder: Path, sets: Sets, vocabulary: Path) -> None:
    """Write choices.txt, a lexicon of the vocabulary and the sets' words, and lexicon.txt, to tune on.

    The second lacks the vocabulary's homophones of those words, which tuning would count as errors.
    """
    said, others = look_up({u.text for own in sets.values() for u in own if u.text}), read_lexicon(vocabulary)
    taken = {one for own in without_stress(said).values() for one in own}
    distinct = {word: others[word] for word, own in without_stress(others).items() if taken.isdisjoint(own)}
    write_lexicon(folder / "choices.txt", others | said)
    write_lexicon(folder / "lexicon.txt", distinct | said)
