"""Frame F1 on the TIMIT sample, which is a dev set in either split."""

from collections.abc import Iterator
from functools import partial

import numpy as np

from local.benchmark.timit import CLASSES, frame_classes, read_sample
from local.evaluation.measure import Answered, Figure, Inputs, Measure, Question, question, ratio, spread
from local.evaluation.systems import OLD_CALLS, Answer


def _plan(inputs: Inputs) -> Iterator[Question]:
    for utterance in spread(read_sample(inputs.corpora / "timit_sample")[0], inputs.most):
        yield question("analyze", utterance)


def _f1_counts(feature: str, value: str, asked: Question, answer: Answer) -> tuple[float, float]:
    speech, classes = frame_classes(asked.utterance, np.array(answer["times"]))
    found, wanted = (np.array(answer[feature]) == value)[speech], classes[value][speech]
    return 2 * (found & wanted).sum(), found.sum() + wanted.sum()


def _score_features(answered: Answered) -> Iterator[Figure]:
    for feature, value in CLASSES:
        for figure in ratio(value, "f1", answered, partial(_f1_counts, feature, value)):
            yield figure._replace(n=len(answered))


MEASURES = {"timit_features": Measure(_plan, _score_features, (), OLD_CALLS)}
