"""Rescoring of close calls by a pretrained recogniser, which knows words by their spelling."""

from collections.abc import Sequence

import numpy as np

from afr.features.encoder import load_pretrained
from afr.search.listening import Recording


def judge_words(model: str, recording: Recording, words: Sequence[str], familiarity_cost: float) -> np.ndarray:
    samples, judge = recording.samples(16000), load_pretrained(model)
    name = ("judge", model, tuple(words), familiarity_cost)
    return recording.remember(name, lambda: judge.score_words(samples, words, familiarity_cost))
