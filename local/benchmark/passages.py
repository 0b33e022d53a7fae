"""What an unspoken passage, untranscribed speech or a bang does to the alignment of everything else."""

from collections.abc import Sequence

import numpy as np

import afr
from afr.io.datadir import AudioLoader, Utterance
from afr.records import Interval

RATE = 16000
FAULTS = ("text only", "sound only", "a bang")
_JOINED = 12  # utterances that are in both the text and the sound
_PASSAGES = (1, 4, 20)  # utterances


def _in_place(found: Sequence[Interval], wanted: Sequence[Interval]) -> list[bool]:
    return [any(one.label == word.label and abs(one.start - word.start) <= 0.25 for one in found) for word in wanted]


def words_in_place(utterances: Sequence[Utterance], fault: str, model: str, repeats: int = 3) -> list[bool]:
    """Tell whether each word of some joined utterances starts within 0.25 s of where it does without the fault."""
    distinct = list({utterance.text: utterance for utterance in utterances if utterance.text}.values())
    random, load, results = np.random.default_rng(0), AudioLoader(RATE), []

    def sound(chosen: Sequence[Utterance]) -> np.ndarray:
        pieces = (load(utterance) for utterance in chosen)
        return np.concatenate([np.zeros(0, np.float32), *(0.02 * piece / np.abs(piece).max() for piece in pieces)])

    def words(samples: np.ndarray, lines: Sequence[Utterance]) -> list[Interval]:
        return afr.align(samples, "\n".join(line.text or "" for line in lines), sample_rate=RATE, model=model).words

    for length in _PASSAGES * repeats:
        for place in (0, _JOINED // 2, _JOINED):
            drawn = [distinct[number] for number in random.permutation(len(distinct))]
            both, passage = drawn[:_JOINED], drawn[_JOINED : _JOINED + length]
            before, after, extra = sound(both[:place]), sound(both[place:]), sound(passage * (fault == "sound only"))
            if fault == "a bang":
                extra = (random.uniform(-1, 1, 480 * length) * np.exp(-np.linspace(0, 4, 480 * length))).astype(
                    np.float32
                )
            wanted = words(np.concatenate([before, 0 * extra, after]), both)
            lines = [*both[:place], *passage * (fault == "text only"), *both[place:]]
            results += _in_place(words(np.concatenate([before, extra, after]), lines), wanted)
    return results
