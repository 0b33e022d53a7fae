"""How well `afr.recognize` keeps what is on a list, rejects the rest, and knows how sure it is."""

from collections.abc import Iterator, Sequence
from functools import partial
from itertools import groupby
from pathlib import Path
from typing import NamedTuple

import numpy as np

from afr.io.datadir import Utterance
from afr.io.lexicon import read_lexicon
from afr.io.text import read_table
from afr.scoring.statistics import Estimate
from local.evaluation.measure import (
    ALL,
    Answered,
    Figure,
    Inputs,
    Measure,
    Question,
    bootstrap_of,
    by_group,
    question,
    ratio,
    spread,
)
from local.evaluation.systems import ALL_CALLS, OLD_CALLS, Answer

SHORT_LISTS, LONG_LIST = (2, 10, 100), 8000
_SHARING_A_LIST = 20  # recordings of one word
_FOLDS, _BINS = 4, 10
_NOISES = ("commands/{split}", "commands/noises")
_WORDS_TO_A_NOISE = 4  # under a cap


class Trial(NamedTuple):
    """`kind` is listed, other or noise."""

    utterance: Utterance
    kind: str
    size: int
    words: list[str]


def short_trials(
    chosen: Sequence[Utterance], whole_set: Sequence[Utterance], vocabulary: Sequence[str], size: int
) -> Iterator[Trial]:
    """Try each recording on a list with its word and on one without. Up to ten words are those of its own group."""
    random, everything = np.random.default_rng(size), np.array(vocabulary)
    for word, same_word in groupby(sorted(chosen, key=lambda u: u.text or ""), lambda u: u.text):
        recordings = list(same_word)
        for first in range(0, len(recordings), _SHARING_A_LIST):
            own = sorted({u.text for u in whole_set if u.text and (u.group == recordings[first].group or not word)})
            drawn = [*random.permutation(own)[:10], *random.permutation(everything)[: size + 2]]
            others = [str(other) for other in dict.fromkeys(drawn) if other != word]
            lists = (
                {"listed": [word, *others[: size - 1]], "other": others[:size]} if word else {"noise": others[:size]}
            )
            for kind, words in lists.items():
                yield from (Trial(u, kind, size, sorted(words)) for u in recordings[first : first + _SHARING_A_LIST])


def long_trials(
    chosen: Sequence[Utterance], whole_set: Sequence[Utterance], vocabulary: Sequence[str]
) -> Iterator[Trial]:
    """A long list is slow to prepare, so there are only four, each without a quarter of the set's words."""
    fold_of = {word: place % _FOLDS for place, word in enumerate(sorted({u.text for u in whole_set if u.text}))}
    for fold in range(_FOLDS):
        words = [word for word in vocabulary if fold_of.get(word) != fold]
        for place, utterance in enumerate(chosen):
            if not utterance.text:
                kind = "noise" if place % _FOLDS == fold else None
            else:
                kind = {fold: "other", (fold + 1) % _FOLDS: "listed"}.get(fold_of[utterance.text])
            if kind:
                yield Trial(utterance, kind, LONG_LIST, words)


def _plan(folder: str, lexicon: str, sizes: Sequence[int], language: str, inputs: Inputs) -> Iterator[Question]:
    said = [utterance for utterance in inputs.read(folder) if utterance.text]
    noises = [u for name in _NOISES[: 1 if inputs.split == "dev" else 2] for u in inputs.read(name) if not u.text]
    chosen = spread(said, inputs.most) + spread(noises, inputs.most and inputs.most // _WORDS_TO_A_NOISE)
    vocabulary = list(read_lexicon(inputs.data / lexicon))
    options = {"lexicon": str(inputs.data / lexicon), "language": language}
    for size in sizes:
        is_long = size == LONG_LIST
        for trial in long_trials(chosen, said, vocabulary) if is_long else short_trials(chosen, said, vocabulary, size):
            yield question("recognize", trial.utterance, trial, words=trial.words, **options)


def _is_right(asked: Question, answer: Answer) -> bool:
    return answer.get("word") == asked.utterance.text


def calibration_error(answered: Answered) -> Estimate:
    """Return the mean gap between confidence and accuracy, in ten bins, where four words in five are on the list."""
    weights = np.array([4 if asked.facts.kind == "listed" else 1 for asked, _ in answered])
    confidences, right = np.array([(pair[1].get("confidence", 0), _is_right(*pair)) for pair in answered], float).T
    bins, bootstrap = (confidences * _BINS).astype(int).clip(max=_BINS - 1), bootstrap_of(answered)
    gaps = [bootstrap.mean((bins == number) * weights * (confidences - right)) for number in range(_BINS)]
    return Estimate.of(np.abs(gaps).sum(axis=0) / bootstrap.mean(weights))


def _rejected(_: Question, answer: Answer) -> tuple[float, float]:
    return not answer.get("accepted"), 1


def _score(by_form: bool, answered: Answered) -> Iterator[Figure]:
    def groups(asked: Question) -> list[str]:
        has_form = by_form and asked.facts.kind != "noise"
        return [f"{asked.facts.size}", *[f"{asked.facts.size} {asked.utterance.group}"] * has_form]

    for group, own in by_group(answered, groups).items():
        listed, other, noise = ([p for p in own if p[0].facts.kind == kind] for kind in ("listed", "other", "noise"))
        yield from ratio(group, "wer", listed, lambda *pair: (not _is_right(*pair), 1))
        yield from ratio(group, "right_lost", [pair for pair in listed if _is_right(*pair)], _rejected)
        yield from ratio(group, "other_rejected", other, _rejected)
        yield from ratio(group, "noise_rejected", noise, _rejected)
        yield Figure(group, "calibration_error", calibration_error(listed + other), len(listed + other))


def _plan_rhymes(inputs: Inputs) -> Iterator[Question]:
    """Give each recording a list of the other words of its set."""
    rows = [row for _, row in read_table(inputs.corpora / "rhyme/rhyme.tsv", ("audio", "set", "word"))]
    utterances = {utterance.key: utterance for utterance in inputs.read("sets/rhyme")}
    for row in spread(sorted(rows, key=lambda row: (row["set"], row["word"])), inputs.most):
        rhymes = sorted({other["word"] for other in rows if other["set"] == row["set"]} - {row["word"]})
        yield question("recognize", utterances[Path(row["audio"]).stem], words=rhymes)


def _above(least: float, _: Question, answer: Answer) -> tuple[float, float]:
    return answer.get("confidence", 0) > least, 1


def _score_rhymes(answered: Answered) -> Iterator[Figure]:
    for least in (0.5, 0.9):
        yield from ratio(ALL, f"above_{least}", answered, partial(_above, least))


def _measure(folder: str, lexicon: str, sizes: Sequence[int], language: str, *, by_form: bool = False) -> Measure:
    plan, level = partial(_plan, folder, lexicon, sizes, language), OLD_CALLS if language == "en" else ALL_CALLS
    return Measure(plan, partial(_score, by_form), (folder, lexicon, *_NOISES), level, has_dev="{split}" in folder)


MEASURES = {
    "rejection_commands": _measure(
        "commands/{split}", "commands/lexicon.txt", (*SHORT_LISTS, LONG_LIST), "en", by_form=True
    ),
    "rejection_open": _measure("sets/{split}", "sets/vocabulary.txt", (LONG_LIST,), "en"),
    "rejection_languages": _measure("languages/{split}", "languages/lexicon.txt", SHORT_LISTS, "ipa"),
    "rejection_arabic": _measure("arabic/test", "arabic/lexicon.txt", SHORT_LISTS, "ipa"),
    "rejection_rhymes": Measure(_plan_rhymes, _score_rhymes, ("sets/rhyme",), OLD_CALLS, has_dev=False),
}
