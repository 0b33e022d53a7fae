"""What an unspoken passage, untranscribed speech or a bang does to the alignment of everything else."""

from collections.abc import Iterator, Sequence
from functools import partial
from itertools import product
from typing import NamedTuple

import numpy as np

from afr.io.datadir import AudioLoader, Utterance
from afr.model import load_model
from afr.records import Interval
from afr.workflow.sets import read_sets
from local.evaluation.measure import Answered, Figure, Inputs, Measure, Question, by_group, ratio, spread
from local.evaluation.systems import ALL_CALLS, Answer, System

RATE = 16000
FAULTS = ("text only", "sound only", "a bang")
_JOINED = 12  # utterances that are in both the text and the sound
_PASSAGES = (1, 4, 20) * 3  # utterances


class Case(NamedTuple):
    """The fault comes after `place` utterances of `both`. A bang lasts 30 ms for each utterance of the passage."""

    fault: str
    both: list[Utterance]
    passage: list[Utterance]
    place: int


def _sound(utterances: Sequence[Utterance]) -> np.ndarray:
    pieces = map(AudioLoader(RATE), utterances)
    return np.concatenate([np.zeros(0, np.float32), *(0.02 * piece / np.abs(piece).max() for piece in pieces)])


def _words_in_place(case: Case, system: System) -> Answer:
    """Count the words that start within 0.25 s of where they do without the fault."""
    (fault, both, passage, place), model = case, load_model(system.source)
    before, after, extra = _sound(both[:place]), _sound(both[place:]), _sound(passage * (fault == "sound only"))
    if fault == "a bang":
        length = 480 * len(passage)
        extra = np.random.default_rng(place).uniform(-1, 1, length) * np.exp(-np.linspace(0, 4, length))

    def words(middle: np.ndarray, lines: Sequence[Utterance]) -> list[Interval]:
        samples = np.concatenate([before, middle, after], dtype=np.float32)
        return model.align(samples, "\n".join(line.text or "" for line in lines), sample_rate=RATE).words

    wanted = words(0 * extra, both)
    found = words(extra, [*both[:place], *passage * (fault == "text only"), *both[place:]])
    kept = sum(any(one.label == word.label and abs(one.start - word.start) <= 0.25 for one in found) for word in wanted)
    return {"in_place": kept, "words": len(wanted)}


def _plan(folder: str, inputs: Inputs) -> Iterator[Question]:
    """The cap is on each fault's joined recordings."""
    distinct = list({u.text: u for own in read_sets(inputs.data / folder).values() for u in own if u.text}.values())
    for fault in FAULTS:
        for number, (length, place) in spread(
            list(enumerate(product(_PASSAGES, (0, _JOINED // 2, _JOINED)))), inputs.most
        ):
            drawn = [distinct[index] for index in np.random.default_rng(number).permutation(len(distinct))]
            case = Case(fault, drawn[:_JOINED], drawn[_JOINED : _JOINED + length], place)
            yield Question(Utterance(f"{number}", f"{number}", "", group=fault), partial(_words_in_place, case))


def _score(answered: Answered) -> Iterator[Figure]:
    for fault, own in by_group(answered, lambda asked: [asked.utterance.group or ""]).items():
        yield from ratio(fault, "in_place", own, lambda _, answer: (answer["in_place"], answer["words"]))


MEASURES = {
    f"untidy_{name}": Measure(partial(_plan, folder), _score, (folder,), ALL_CALLS)
    for name, folder in (("timit", "timit"), ("switchboard", "stp/test"))
}
