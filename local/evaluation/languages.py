"""Words, boundaries, features and nasal vowels in other languages, against phoneticians' transcriptions."""

import importlib.util
import unicodedata
from collections.abc import Callable, Iterator, Sequence
from functools import cache, partial

import numpy as np

from afr.errors import InputError
from afr.io.datadir import Utterance
from afr.records import Interval
from afr.scoring.statistics import Bootstrap
from local.benchmark.timit import TOLERANCE
from local.evaluation.measure import (
    ALL,
    Answered,
    Figure,
    Inputs,
    Measure,
    Question,
    by_group,
    question,
    quotient,
    ratio,
    spread,
)
from local.evaluation.systems import ALL_CALLS, OLD_CALLS, Answer

IN_TRAINING = ("ben", "ces", "ell", "eus")
POOLS = (ALL, "dev half", "test half", "not in training", "in training")
_VOWELS, _NASAL = "iyɨʉɯuɪʏʊeøɘɵɤoəɛœɜɞʌɔæɐaɶɑɒ", "\u0303"
_ARPABET = """aa:ɑ ae:æ ah:ʌ ao:ɔ aw:a ax:ə axr:ə˞ ay:a ch:t͡ʃ dh:ð dx:ɾ eh:ɛ el:l̩ em:m̩ en:n̩ er:ɜ˞ ey:e hh:h hv:ɦ ih:ɪ
ix:ɨ iy:i jh:d͡ʒ ng:ŋ nx:ɾ̃ ow:o oy:ɔ q:ʔ r:ɹ sh:ʃ th:θ uh:ʊ uw:u ux:ʉ y:j zh:ʒ"""
_IPA_OF = dict(pair.split(":") for pair in _ARPABET.split())
_AFFRICATE_OF = {"tcl": "ch", "dcl": "jh"}
_FOR_PANPHON = str.maketrans({"g": "ɡ", "ɚ": "ə˞", "ɝ": "ɜ˞"})  # It would pass over these letters.


def arpabet_as_ipa(labels: Sequence[str]) -> list[str]:
    """A closure and its release are one stop, and so is either alone. PanPhon would count a diphthong as two."""
    phones = [
        label.removesuffix("cl")
        for label, following in zip(labels, [*labels[1:], ""])
        if not (label.endswith("cl") and following in (label[0], _AFFRICATE_OF.get(label)))
    ]
    return [_IPA_OF.get(phone, phone) for phone in phones]


def boundary_hits(found: Sequence[Interval], wanted: Sequence[Interval]) -> int:
    """Count each phone's start and the word's end. A word that comes back with more or fewer phones has none."""
    if len(found) != len(wanted):
        return 0
    ours, theirs = (np.array([*(phone[0] for phone in own), own[-1][1]]) for own in (found, wanted))
    return int((np.abs(ours - theirs) <= TOLERANCE).sum())


def area_under_curve(bootstrap: Bootstrap, scores: np.ndarray, positive: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Return the weight of the pairs in which the positive item scores higher, and that of all pairs."""
    won = sum(
        bootstrap.mean(np.arange(len(scores)) == item)
        * bootstrap.mean(~positive * (1 + np.sign(scores[item] - scores)) / 2)
        for item in np.flatnonzero(positive)
    )
    return np.asarray(won), bootstrap.mean(positive) * bootstrap.mean(~positive)


@cache
def _feature_distance() -> Callable[[str, str], float]:
    from panphon.distance import Distance

    return Distance().hamming_feature_edit_distance


def _phones(asked: Question) -> Sequence[Interval]:
    return asked.utterance.phones or ()


def _recordings(inputs: Inputs) -> list[tuple[Utterance, str]]:
    """Return each with its half. The test split has both, so that it reports every language."""
    halves = dict.fromkeys(("dev", inputs.split))
    both = [(utterance, half) for half in halves for utterance in inputs.read(f"languages/{half}")]
    return spread(sorted(both, key=lambda pair: pair[0].key), inputs.most)


def _groups(asked: Question) -> list[str]:
    language = asked.utterance.speaker
    return [ALL, f"{asked.facts} half", "in training" if language in IN_TRAINING else "not in training", language]


def _ipa(inputs: Inputs) -> dict[str, str]:
    return {"lexicon": str(inputs.data / "languages/lexicon.txt"), "language": "ipa"}


def _plan_words(inputs: Inputs) -> list[Question]:
    return [question("recognize", u, half, reject=False, **_ipa(inputs)) for u, half in _recordings(inputs)]


def _plan_boundaries(inputs: Inputs) -> list[Question]:
    return [question("align", u, half, text=u.text, **_ipa(inputs)) for u, half in _recordings(inputs)]


def _plan_features(inputs: Inputs) -> list[Question]:
    if not importlib.util.find_spec("panphon"):
        raise InputError("languages_features needs PanPhon; run pip install panphon, or leave it out of --measures")
    return [
        question("analyze", u, half, spans=[phone[:2] for phone in u.phones or ()], language="ipa")
        for u, half in _recordings(inputs)
    ]


def _wrong_word(asked: Question, answer: Answer) -> tuple[float, float]:
    return answer.get("word") != asked.utterance.text, 1


def _close_boundaries(asked: Question, answer: Answer) -> tuple[float, float]:
    return boundary_hits(answer.get("phones", ()), _phones(asked)), len(_phones(asked)) + 1


def _unaligned(asked: Question, answer: Answer) -> tuple[float, float]:
    return len(answer.get("phones", ())) != len(_phones(asked)), 1


@cache
def _distance(said: str, heard: str) -> float:
    return _feature_distance()(said.translate(_FOR_PANPHON), heard.translate(_FOR_PANPHON))


def _wrong_features(asked: Question, answer: Answer) -> tuple[float, float]:
    heard = arpabet_as_ipa(answer["phones"]) if answer.get("is_arpabet") else answer.get("phones", ())
    return _distance("".join(phone.label for phone in _phones(asked)), "".join(heard)), len(_phones(asked))


def _ratios(answered: Answered, **metrics: Callable[[Question, Answer], tuple[float, float]]) -> Iterator[Figure]:
    for group, own in by_group(answered, _groups).items():
        for metric, counts in metrics.items():
            yield from ratio(group, metric, own, counts)


def _nasal_marks(labels: Sequence[str]) -> list[bool | None]:
    letters = [unicodedata.normalize("NFD", label) for label in labels]
    return [_NASAL in own if own[0] in _VOWELS else None for own in letters]


def nasal_auc(group: str, answered: Answered, marks: Callable[[list[str]], list[bool | None]]) -> Iterator[Figure]:
    """`marks` tells of each label whether it is nasal, or None if it does not count. The n is that of nasal vowels."""
    vowels = [
        (number, score, is_nasal)
        for number, (asked, answer) in enumerate(answered)
        for is_nasal, score in zip(marks([phone.label for phone in _phones(asked)]), answer.get("velum_open", ()))
        if is_nasal is not None
    ]
    if len({is_nasal for _, _, is_nasal in vowels}) == 2:
        owners, scores, nasal = map(np.array, zip(*vowels))
        bootstrap = Bootstrap([asked.utterance.speaker for asked, _ in answered], owners)
        yield Figure(group, "nasal_auc", quotient(*area_under_curve(bootstrap, scores, nasal)), int(nasal.sum()))


def _score_features(answered: Answered) -> Iterator[Figure]:
    yield from _ratios(answered, feature_error=_wrong_features)
    for group, own in by_group(answered, _groups).items():
        yield from nasal_auc(group, own, _nasal_marks)


_FOLDERS = ("languages",)
_score_boundaries = partial(_ratios, within_20_ms=_close_boundaries, unaligned=_unaligned)
MEASURES = {
    "languages_words": Measure(_plan_words, partial(_ratios, wer=_wrong_word), _FOLDERS, ALL_CALLS),
    "languages_boundaries": Measure(_plan_boundaries, _score_boundaries, _FOLDERS, ALL_CALLS),
    "languages_features": Measure(_plan_features, _score_features, _FOLDERS, OLD_CALLS),
}
