"""Tells whether the best word was really said, from how much better a free string of sounds would fit."""

from dataclasses import dataclass

import numpy as np

from afr.search.cascade import Decoder
from afr.search.listening import Recording

_FREE_CROSSING_COST = 2.0  # A free string pays for each choice of a sound; a word has made its choices already.


@dataclass(frozen=True)
class Rejection:
    """Logistic weights on `fit_measures`, and the probability below which a word is rejected."""

    weights: tuple[float, ...] = (0.0, 0.0, 0.0, 0.0, 10.0)
    threshold: float = 0.0

    def probability(self, measures: np.ndarray) -> np.ndarray:
        return 1 / (1 + np.exp(-np.clip(measures @ self.weights, -30, 30)))


def fit_measures(decoder: Decoder, scorer: str, recording: Recording, word: int) -> np.ndarray:
    """Return how far a word falls behind the free string, that per phone, its length, its lead over silence, and 1."""
    scores, pairs = decoder.landmark_scores(scorer, recording), decoder.combination(scorer).all_pairs
    own = decoder.tree(scorer).restricted_to(np.array([word])).search(scores, None, decoder.scorers[scorer].rule_cost)
    if not len(own.words):
        return np.array([30, 30, 0, 0, 1])
    phones, silence = len(decoder.pronunciations[word][0]), scores.rows[0].sum()
    scores.rows[scores.columns.shape[1] :] -= _FREE_CROSSING_COST
    gap = scores.best_free_score(pairs) - own.scores[0] + _FREE_CROSSING_COST * (phones + 1)
    return np.array(
        [np.arcsinh(gap / 10), np.arcsinh(gap / phones), np.log(phones), min(own.scores[0] - silence, 20) / 20, 1]
    )
