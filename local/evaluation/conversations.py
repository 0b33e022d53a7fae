"""What rough times, overlap and a wrong line cost, when utterances are joined into conversations of two people.

Words are compared with the transcribers' times, in the sets of `boundaries`.
"""

from collections.abc import Callable, Iterator, Sequence
from difflib import SequenceMatcher
from functools import partial
from typing import NamedTuple

import numpy as np

from afr.io.annotation import Turn
from afr.io.datadir import AudioLoader, Utterance
from afr.model import Model, load_model
from afr.records import Interval
from afr.tasks.alignment import NothingHeard
from local.benchmark.timit import TOLERANCE
from local.evaluation.boundaries import Transcribed, switchboard, timit
from local.evaluation.measure import Answered, Figure, Inputs, Measure, Question, by_group, ratio
from local.evaluation.systems import ALL_CALLS, Answer, System

RATE = 16000
_TURNS = 10
_CROSSTALK = 0.1  # of the amplitude
_IN_PLACE = 0.1  # seconds


class Condition(NamedTuple):
    """Each turn's times are `off` by so many seconds, early or late. It starts up to `overlap` before the last ends."""

    off: float = 0
    overlap: float = 0
    channels: int = 1
    wrong_line: bool = False


CONDITIONS = {
    "alone": None,
    "exact times": Condition(),
    "times 0.5 s off": Condition(0.5),
    "overlap, a channel each": Condition(0.5, 1.5, 2),
    "overlap, one channel": Condition(0.5, 1.5),
    "a wrong line": Condition(0.5, wrong_line=True),
}


def join(
    utterances: Sequence[Utterance], condition: Condition, seed: int
) -> tuple[np.ndarray, list[Turn], list[float]]:
    """Return (channels, samples), the turns with their rough times, and the time at which each really starts."""
    random, pieces = np.random.default_rng(seed), list(map(AudioLoader(RATE), utterances))
    sides, ends = np.zeros((2, sum(map(len, pieces)) + RATE * (len(pieces) + 1)), np.float32), [RATE // 2] * 2
    turns, starts, side = [], [], 0
    for utterance, piece in zip(utterances, pieces):
        side = 1 - side if random.random() < 0.75 else side
        gap = int(RATE * (0.3 * random.random() - condition.overlap * random.random()))
        first = max(ends[side], max(ends) + gap)
        ends[side] = first + len(piece)
        sides[side, first : ends[side]] = 0.05 * piece / piece.std()
        shift = condition.off * random.choice((-1, 1))
        turns.append(Turn("AB"[side], utterance.text or "", first / RATE + shift, ends[side] / RATE + shift))
        starts.append(first / RATE)
    mixing = [[1, _CROSSTALK], [_CROSSTALK, 1]] if condition.channels == 2 else [[1, 1]]
    return np.array(mixing, np.float32) @ sides[:, : max(ends) + RATE // 2], turns, starts


def _alone(model: Model, utterance: Utterance) -> list[Interval]:
    try:
        return model.align(utterance, utterance.text or "", details=False).words
    except NothingHeard:
        return []


def _errors(found: Sequence[Interval], wanted: Sequence[Interval], offset: float) -> np.ndarray:
    """Return how far each wanted word's start and end are off; infinitely far if it is missing."""
    errors = np.full((len(wanted), 2), np.inf)
    said, written = ([word.label.lower() for word in words] for words in (found, wanted))
    for ours, theirs, size in SequenceMatcher(None, said, written, autojunk=False).get_matching_blocks():
        for step in range(size):
            errors[theirs + step] = np.subtract(found[ours + step][:2], wanted[theirs + step][:2]) - offset
    return np.abs(errors)


def compare(timed: Sequence[Transcribed], condition: Condition | None, seed: int, system: System) -> Answer:
    """The last utterance is not said: its text serves as the wrong line."""
    model, utterances, answer = load_model(system.source), [utterance for utterance, _ in timed[:-1]], Answer()
    wanted = [words for _, words in timed[:-1]]
    if condition is None:
        found, starts = [_alone(model, utterance) for utterance in utterances], [0.0] * len(utterances)
    else:
        samples, turns, starts = join(utterances, condition, seed)
        if condition.wrong_line:
            wrong = seed % len(turns)
            turns[wrong], wanted[wrong] = turns[wrong]._replace(text=timed[-1][0].text or ""), []
        aligned = model.align_conversation(samples, turns, sample_rate=RATE, details=False).turns
        found = [one.alignment.words for one in aligned]
        if condition.wrong_line:
            answer["ranked_worst"] = int(np.argmax([one.alignment.misfit for one in aligned]) == wrong), 1
        if condition.channels == 2:
            answer["own_channel"] = sum(one.channel == 1 + "AB".index(one.turn.speaker) for one in aligned), len(turns)
    errors = np.concatenate(list(map(_errors, found, wanted, starts)))
    answer["within_20_ms"] = int((errors <= TOLERANCE).sum()), errors.size
    answer["within_100_ms"] = int((errors <= _IN_PLACE).sum()), errors.size
    return answer


def _plan(read: Callable[[Inputs], list[Transcribed]], inputs: Inputs) -> Iterator[Question]:
    timed = read(inputs)
    drawn = [timed[place] for place in np.random.default_rng(0).permutation(len(timed))]
    for name, condition in CONDITIONS.items():
        for first in range(0, len(drawn) - 1, _TURNS):
            own = [*drawn[first : first + _TURNS], drawn[first - 1]]
            ask = partial(compare, own, condition, first // _TURNS)
            yield Question(Utterance(f"{first}", f"{first}", "", group=name), ask)


def _counts(metric: str, _: Question, answer: Answer) -> tuple[float, float]:
    return answer.get(metric, (0, 0))


def _score(answered: Answered) -> Iterator[Figure]:
    for name, own in by_group(answered, lambda asked: [asked.utterance.group or ""]).items():
        for metric in ("within_20_ms", "within_100_ms", "own_channel", "ranked_worst"):
            yield from ratio(name, metric, own, partial(_counts, metric))


MEASURES = {
    "conversations_timit": Measure(partial(_plan, timit), _score, (), ALL_CALLS),
    "conversations_switchboard": Measure(partial(_plan, switchboard), _score, ("stp",), ALL_CALLS),
}
