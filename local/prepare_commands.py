#!/usr/bin/env python3
"""Prepare Speech Commands' test set, for tuning and measuring on many voices.

Its speakers are dealt to dev and test. There each recording is heard in one of four forms, which is its group: whole
or tightly cut, at 16 or 8 kHz. The rarer words are heard in all four. Noise has an empty transcript. The same sets
below `whole` have each word as it was recorded, and those below `cut` have it tightly cut at 8 kHz. lexicon.txt holds
these words and the vocabulary's.

example: local/prepare_commands.py --noises SOURCES/esc10 SOURCES/speech_commands data/open/sets/vocabulary.txt \\
           data/open/commands
"""

import zlib
from collections.abc import Iterator
from pathlib import Path

import numpy as np

from afr.io.audio import find_audio, read_audio
from afr.io.datadir import Utterance, make_key
from afr.workflow.step import Step
from local.word_sets import RATE, with_clip, write_english_lists, write_word_sets

FORMS = [(rate, cut) for rate in (16000, 8000) for cut in ("whole", "cut")]
_SINGLE_FORMS = [(16000, "whole"), (8000, "cut")]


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


def held_out_noises(step: Step, esc10: Path) -> Iterator[Utterance]:
    """A file's name starts with its fold."""
    for path in find_audio(esc10):
        if path.name.startswith("5"):
            key = make_key(path.stem)
            yield with_clip(step, Utterance(key, key, "", "", group="ESC-10"), read_audio(path, RATE))


def prepare(step: Step) -> None:
    sets: dict[str, list[Utterance]] = {f"{f}{half}": [] for f in ("", "whole/", "cut/") for half in ("dev", "test")}
    for number, (path, word, speaker, forms) in enumerate(recordings(step.args.corpus)):
        half, single_forms = "test" if zlib.crc32(speaker.encode()) % 2 else "dev", _SINGLE_FORMS if word else []
        for rate, cut in dict.fromkeys([*forms, *single_forms]):
            samples = read_audio(path, rate)
            utterance = Utterance(f"{speaker}-{number}-{cut}{rate}", speaker, "", word, group=f"{cut}-{rate}")
            utterance = with_clip(step, utterance, samples if cut == "whole" else tightly_cut(samples, rate), rate)
            if (rate, cut) in forms:
                sets[half].append(utterance)
            if (rate, cut) in single_forms:
                sets[f"{cut}/{half}"].append(utterance)
    if step.args.noises:
        sets["noises"] = list(held_out_noises(step, step.args.noises))
    write_word_sets(step, sets, step.args.corpus)
    write_english_lists(step.out, sets, step.args.vocabulary)


if __name__ == "__main__":
    step = Step(__doc__)
    step.add("--noises", type=Path, help="ESC-10, whose fifth fold becomes the set `noises`")
    step.add("corpus", type=Path, help="the folders of the words, with _unknown_ and _silence_")
    step.add("vocabulary", type=Path, help="a lexicon of other words to fill lists with")
    step.run(prepare)
