"""Frame F1 and word boundaries on the TIMIT sample, which is a dev set in either split."""

from collections.abc import Iterator
from functools import partial

import numpy as np

from local.benchmark.timit import CLASSES, boundary_hits, frame_classes, read_sample
from local.evaluation.measure import ALL, Answered, Figure, Inputs, Measure, Question, question, ratio, spread
from local.evaluation.systems import OLD_CALLS, Answer


def _plan(call: str, inputs: Inputs) -> Iterator[Question]:
    utterances, times = read_sample(inputs.corpora / "timit_sample")
    for utterance in spread(utterances, inputs.most):
        yield question(call, utterance, times[utterance.key], **({"text": utterance.text} if call == "align" else {}))


def _f1_counts(feature: str, value: str, asked: Question, answer: Answer) -> tuple[float, float]:
    speech, classes = frame_classes(asked.utterance, np.array(answer["times"]))
    found, wanted = (np.array(answer[feature]) == value)[speech], classes[value][speech]
    return 2 * (found & wanted).sum(), found.sum() + wanted.sum()


def _score_features(answered: Answered) -> Iterator[Figure]:
    for feature, value in CLASSES:
        for figure in ratio(value, "f1", answered, partial(_f1_counts, feature, value)):
            yield figure._replace(n=len(answered))


def _close_boundaries(asked: Question, answer: Answer) -> tuple[float, float]:
    return sum(boundary_hits(answer.get("words", ()), asked.facts)), 2 * len(asked.facts)


def _score_boundaries(answered: Answered) -> list[Figure]:
    return ratio(ALL, "within_20_ms", answered, _close_boundaries)


MEASURES = {
    "timit_features": Measure(partial(_plan, "analyze"), _score_features, (), OLD_CALLS),
    "timit_boundaries": Measure(partial(_plan, "align"), _score_boundaries, (), OLD_CALLS),
}
