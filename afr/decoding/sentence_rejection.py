"""Tells how likely it is that what was said is in the grammar.

As for a list, the best sentence is compared with any string of sounds and, where that is unsure, with any string of
common words. One wrong word puts a long sentence outside the grammar, so its worst word counts beside the whole.
"""

from collections.abc import Callable
from functools import cached_property, lru_cache

import numpy as np

from afr.decoding.cascade import Decoder
from afr.decoding.rejection import Measures, log_odds
from afr.phonology.rules import Spellings
from afr.search.automaton import Automaton
from afr.search.grammar_graph import PAUSE, GrammarGraph
from afr.search.graph import Search
from afr.search.lattice import Stretches

THRESHOLD = 0.5
_SOUND_COST, _RIVAL_COST = 2.5, 5.8  # of each choice of a free sound, and of a common word
_BEAM, _MOST_PATHS = 14.0, 1000
_SURE = 4.0  # the log odds beyond which the common words are not asked
# Logistic weights, for speech of which about four utterances in five are in the grammar.
_AGAINST_SOUNDS = {"bias": 8.4, "gap_a_phone": -3.6, "worst_gap": -3.5}
_AGAINST_WORDS = {"bias": 3.0, "gap_a_phone": -1.9, "worst_gap": -3.4}
_AGAINST_NOISE = {"bias": 1.4, "speech": 1.7}


def _loop(spellings: Spellings, cost: float, decoder: Decoder, scorer: str) -> GrammarGraph:
    arcs = [(1, word, 1, cost) for word in range(spellings.words.max() + 1)]
    return GrammarGraph(Automaton.of_arcs(arcs, {1: 0.0}), spellings, decoder.combination(scorer), rule_cost=1)


@lru_cache(2)
def _any_common_words(rivals: Decoder, scorer: str) -> GrammarGraph:
    return _loop(rivals.model(scorer).phonology.spellings(rivals.pronunciations), _RIVAL_COST, rivals, scorer)


def _gaps(rival: GrammarGraph, scores: np.ndarray, path: Stretches) -> np.ndarray:
    """Return how much more the best path through a rival graph gains in each of a path's stretches."""
    search, totals = Search(rival.graph, _BEAM, most_paths=_MOST_PATHS), []
    for piece in np.split(scores, path.ends[:-1]):
        search.advance(piece)
        totals.append(search.best_path().score)
    return np.diff(totals - path.scores, prepend=0)


class SentenceVerifier:
    """Judges by one `scorer`. `rivals` gives a decoder of the common words, which may be none.

    `bias` is added to the log odds of the grammar against all else.
    """

    def __init__(self, decoder: Decoder, scorer: str, rivals: Callable[[], Decoder], bias: float) -> None:
        self._decoder, self._scorer, self._rivals, self._bias = decoder, scorer, rivals, bias

    @cached_property
    def _any_sounds(self) -> GrammarGraph:
        classes = self._decoder.combination(self._scorer).class_of_unit
        units = (classes == self._decoder.free_sounds(self._scorer)[:, None]).argmax(axis=1)
        spellings = Spellings(units[:, None], np.arange(len(units)), np.zeros(len(units), int))
        return _loop(spellings, _SOUND_COST, self._decoder, self._scorer)

    def probability(self, scores: np.ndarray, path: Stretches, cost: float, speech: np.ndarray) -> float:
        """`cost` is the grammar's for the sentence on the path, and `speech` the detector's opinion of each frame."""
        phones = sum(len(self._decoder.pronunciations[word][0]) for word in path.words if word != PAUSE)

        def measures(rival: GrammarGraph, phone_cost: float) -> Measures:
            gaps = _gaps(rival, scores, path)
            gap_a_phone = np.arcsinh((gaps.sum() + cost) / phones + phone_cost)
            return {"bias": 1, "gap_a_phone": gap_a_phone, "worst_gap": np.arcsinh(gaps.max() / 10)}

        clearest = np.sort(speech)[-10:].mean()
        over_noise = log_odds(_AGAINST_NOISE, {"bias": 1, "speech": np.log((clearest + 1e-3) / (1 - clearest + 1e-3))})
        over_speech = log_odds(_AGAINST_SOUNDS, measures(self._any_sounds, _SOUND_COST))
        if abs(over_speech) < _SURE and over_noise > -_SURE and self._rivals().size:
            over_speech = log_odds(_AGAINST_WORDS, measures(_any_common_words(self._rivals(), self._scorer), 0))
        return float(1 / (1 + np.exp(-over_speech - self._bias) + np.exp(-over_noise - self._bias)))
