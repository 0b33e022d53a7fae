"""Words, phones and voice onset times against the transcribers of TIMIT and Switchboard.

TIMIT's sample is a dev set in either split; tune_boundaries.py reports on speakers that it held out. Switchboard's
conversations with even numbers are dev, and the others test.
"""

import re
from collections.abc import Iterator, Sequence
from difflib import SequenceMatcher
from itertools import pairwise
from pathlib import Path
from tempfile import TemporaryDirectory

from afr.io.datadir import Utterance
from afr.phonology.table import SILENCE
from afr.records import Interval
from afr.workflow.corpus import SET_NAMES
from local.benchmark.timit import TOLERANCE, boundary_hits, read_sample
from local.evaluation.measure import ALL, Answered, Figure, Inputs, Measure, Question, question, ratio, spread
from local.evaluation.systems import OLD_CALLS, Answer
from local.prepare_stp import read_labels, unpack

STOPS = ("p", "t", "k", "b", "d", "g")
_VOT_TOLERANCE = 0.01 + 1e-9  # seconds
_CLOSURE_OF = {stop: f"{stop}cl" for stop in STOPS} | {"ch": "tcl", "jh": "dcl"}
_FOLDED = {"ax": "ah", "ix": "ih", "axr": "er", "ux": "uw", "hv": "hh", "el": "l", "em": "m", "en": "n", "nx": "n"}
Transcribed = tuple[Utterance, list[Interval]]  # with its words' times


def timit(inputs: Inputs) -> list[Transcribed]:
    utterances, times = read_sample(inputs.corpora / "timit_sample")
    return [(utterance, times[utterance.key]) for utterance in spread(utterances, inputs.most)]


def switchboard(inputs: Inputs) -> list[Transcribed]:
    """Leave out the utterances in which a label is no plain word, such as a doubt or a noise."""
    found = []
    with TemporaryDirectory() as folder:
        unpack(inputs.corpora / "stp-train-ws96-i.tar.gz", Path(folder))
        for utterance in sorted((u for name in SET_NAMES for u in inputs.read(f"stp/{name}")), key=lambda u: u.key):
            path = Path(folder, f"{utterance.key}.wrd")
            if int(utterance.group or 0) % 2 == (inputs.split == "test") and path.exists():
                words = [word for _, word in read_labels(path, path.name) if word.label.upper() != "H#"]
                if words and all(re.fullmatch("[A-Za-z']+", word.label) for word in words):
                    found.append((utterance, words))
    return spread(found, inputs.most)


def _whole_phones(labels: Sequence[Interval]) -> list[Interval]:
    """Return TIMIT's phones in the dictionary's symbols, with each closure joined to its release."""
    phones: list[Interval] = []
    for previous, one in zip([None, *labels], labels):
        if previous and previous.label == _CLOSURE_OF.get(one.label):
            phones[-1] = one._replace(start=previous.start)
        elif one.label != SILENCE:
            plain = one.label.split("_")[0].removesuffix("cl")
            phones.append(one._replace(label=_FOLDED.get(plain, plain)))
    return phones


def _symbol(phone: Sequence) -> str:
    return phone[2].lower().rstrip("012")


def matched_phones(answer: Answer, transcribed: Transcribed) -> Iterator[tuple[int, Interval]]:
    """Yield the place of each aligned phone that the transcribers also wrote in its word, and their interval."""
    utterance, words = transcribed
    if len(answer.get("words", ())) != len(words):
        return
    wanted = _whole_phones(utterance.phones or ())
    for (start, end, _), word in zip(answer["words"], words):
        ours = [place for place, phone in enumerate(answer["phones"]) if start <= phone[0] < end]
        theirs = [phone for phone in wanted if phone.start < word.end and phone.end > word.start]
        symbols = [_symbol(answer["phones"][place]) for place in ours], [phone.label for phone in theirs]
        for first, other, size in SequenceMatcher(None, *symbols, autojunk=False).get_matching_blocks():
            yield from zip(ours[first : first + size], theirs[other : other + size])


def _vots(asked: Question, answer: Answer) -> Iterator[tuple[float | None, float]]:
    """Yield our voice onset time, if any, and the transcribers' length of each release before a vowel."""
    labels = asked.utterance.phones or ()
    for release, following in pairwise(labels):
        if release.label in STOPS and following.label[0] in "aeiou":
            ours = [
                vot
                for phone, vot in zip(answer["phones"], answer["vots"])
                if _symbol(phone) == release.label and phone[0] < release.end and phone[1] > release.start
            ]
            yield ours[-1] if ours else None, release.end - release.start


def _close_words(asked: Question, answer: Answer) -> tuple[float, float]:
    return sum(boundary_hits(answer.get("words", ()), asked.facts)), 2 * len(asked.facts)


def _lost(asked: Question, answer: Answer) -> tuple[float, float]:
    return len(answer.get("words", ())) != len(asked.facts), 1


def _close_words_if_kept(asked: Question, answer: Answer) -> tuple[float, float]:
    return (0, 0) if _lost(asked, answer)[0] else _close_words(asked, answer)


def _phone_errors(asked: Question, answer: Answer) -> list[float]:
    pairs = matched_phones(answer, (asked.utterance, asked.facts))
    return [abs(answer["phones"][place][side] - wanted[side]) for place, wanted in pairs for side in (0, 1)]


def _close_phones(asked: Question, answer: Answer) -> tuple[float, float]:
    errors = _phone_errors(asked, answer)
    return sum(error <= TOLERANCE for error in errors), len(errors)


def _mean_error(asked: Question, answer: Answer) -> tuple[float, float]:
    """A ratio is reported in percent, so this one comes out in milliseconds."""
    errors = _phone_errors(asked, answer)
    return 10 * sum(errors), len(errors)


def _close_vots(asked: Question, answer: Answer) -> tuple[float, float]:
    """A stop that has no measurement counts as wrong, and one that is found prevoiced does not count."""
    lagging = [(ours, theirs) for ours, theirs in _vots(asked, answer) if ours is None or ours >= 0]
    return sum(ours is not None and abs(ours - theirs) <= _VOT_TOLERANCE for ours, theirs in lagging), len(lagging)


def _prevoiced(asked: Question, answer: Answer) -> tuple[float, float]:
    ours = [vot or 0 for vot, _ in _vots(asked, answer)]
    return sum(vot < 0 for vot in ours), len(ours)


def score_words(answered: Answered) -> Iterator[Figure]:
    yield from ratio(ALL, "within_20_ms", answered, _close_words)
    yield from ratio(ALL, "unaligned", answered, _lost)
    yield from ratio("aligned", "within_20_ms", answered, _close_words_if_kept)


def score_timit(answered: Answered) -> Iterator[Figure]:
    yield from score_words(answered)
    yield from ratio("phones", "within_20_ms", answered, _close_phones)
    yield from ratio("phones", "mean_error_ms", answered, _mean_error)
    if measured := [pair for pair in answered if pair[1].get("vots")]:
        yield from ratio("vot", "within_10_ms", measured, _close_vots)
        yield from ratio("vot", "prevoiced", measured, _prevoiced)


def questions(recordings: Sequence[Transcribed]) -> list[Question]:
    return [question("align", one, words, text=(one.text or "").lower()) for one, words in recordings]


MEASURES = {
    "timit_boundaries": Measure(lambda inputs: questions(timit(inputs)), score_timit, (), OLD_CALLS),
    "switchboard_boundaries": Measure(lambda inputs: questions(switchboard(inputs)), score_words, ("stp",), OLD_CALLS),
}
