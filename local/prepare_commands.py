#!/usr/bin/env python3
"""Prepare Speech Commands' test set, for tuning and measuring rejection on many voices.

Its speakers are dealt to dev and test. Each recording is heard in one of four forms, which is its group: whole or
tightly cut, at 16 or 8 kHz. The rarer words are heard in all four. Noise has an empty transcript. lexicon.txt holds
these words and the vocabulary's.

example: local/prepare_commands.py DATA/sources/speech_commands data/open/sets/vocabulary.txt data/open/commands
"""

import zlib
from collections.abc import Iterator
from pathlib import Path

import numpy as np

from afr.errors import InputError
from afr.io.audio import find_audio, read_audio, write_wav
from afr.io.datadir import Utterance, write_data_dir
from afr.io.lexicon import read_lexicon, write_lexicon
from afr.language.english.dictionary import look_up
from afr.language.lexicon import without_stress
from afr.workflow.step import Step

FORMS = [(rate, cut) for rate in (16000, 8000) for cut in ("whole", "cut")]


def tightly_cut(samples: np.ndarray, rate: int) -> np.ndarray:
    """Keep what lies within 25 dB of the loudest moment and above the noise, as a program that trims silence does."""
    power = np.convolve(samples**2, np.hanning(rate // 50), "same")
    least = max(power.max() / 300, min(4 * np.percentile(power, 10), power.max() / 10))
    first, last = np.flatnonzero(power >= least)[[0, -1]]
    missing = max(round(0.15 * rate) - (last - first), 0)
    return samples[max(first - missing, 0) : last + missing]


def recordings(root: Path) -> Iterator[tuple[Path, str, str, list[tuple[int, str]]]]:
    """Yield each file with its word, its speaker and its forms."""
    for number, path in enumerate(find_audio(root)):
        fields, form = path.stem.split("_"), FORMS[number % len(FORMS)]
        if path.parent.name == "_silence_":
            yield path, "", path.stem, [(form[0], "whole")]
        elif path.parent.name == "_unknown_":
            yield path, fields[0], fields[1], FORMS
        else:
            yield path, path.parent.name, fields[0], [form]


def prepare(step: Step) -> None:
    sets: dict[str, list[Utterance]] = {"dev": [], "test": []}
    (step.out / "wav").mkdir(exist_ok=True)
    for number, (path, word, speaker, forms) in enumerate(recordings(step.args.corpus)):
        for rate, cut in forms:
            samples, key = read_audio(path, rate), f"{speaker}-{number}-{cut}{rate}"
            write_wav(
                copy := step.out / "wav" / f"{key}.wav", samples if cut == "whole" else tightly_cut(samples, rate), rate
            )
            utterance = Utterance(key, speaker, str(step.published(copy)), word, group=f"{cut}-{rate}")
            sets["test" if zlib.crc32(speaker.encode()) % 2 else "dev"].append(utterance)
    if not all(sets.values()):
        raise InputError(f"{step.args.corpus}: has too few recordings; give Speech Commands' test set")
    for name, utterances in sets.items():
        write_data_dir(step.out / name, utterances)
    commands = look_up({utterance.text for own in sets.values() for utterance in own if utterance.text})
    taken = {one for own in without_stress(commands).values() for one in own}
    vocabulary = read_lexicon(step.args.vocabulary)
    distinct = {word: vocabulary[word] for word, own in without_stress(vocabulary).items() if taken.isdisjoint(own)}
    write_lexicon(step.out / "lexicon.txt", distinct | commands)


if __name__ == "__main__":
    step = Step(__doc__)
    step.add("corpus", type=Path, help="the folders of the words, with _unknown_ and _silence_")
    step.add("vocabulary", type=Path, help="a lexicon of other words to fill lists with")
    step.run(prepare)
