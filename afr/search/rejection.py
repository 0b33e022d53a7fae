"""Tells how likely it is that the best word was really said, and that anything on the list was."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field

import numpy as np

from afr.search.cascade import Decoder, DecoderSettings
from afr.search.listening import Recording
from afr.search.tree import Ranking

Measures = dict[str, float]
# A free string of sounds pays for each choice of a sound; a word has made its choices already.
_CROSSING_COSTS = {"loose_gap": 0.0, "gap": 2.0, "strict_gap": 4.5}
_WIDEST_MARGIN = 9.0
_LONGEST_LIST = 4000  # words; no longer one is tuned on
_RIVALS, _RIVAL_BEAM = 10, 10.0
_SURE = 3.5  # log odds beyond which the quick measures decide alone


@dataclass(frozen=True)
class Calibration:
    """Logistic weights on the measures of a `Verifier`, and a threshold, for lists of about one size.

    `quick` and, where that is unsure, `thorough` give the odds that the speech is on the list, which may be a list of
    rhymes. `ordinary` takes it that it is not, and decides on rejection. `best` gives the odds that speech on the list
    is the best word.
    """

    list_size: int = 1
    threshold: float = 0.0
    quick: Measures = field(default_factory=lambda: {"bias": 10.0})
    thorough: Measures = field(default_factory=dict)
    ordinary: Measures = field(default_factory=dict)
    best: Measures = field(default_factory=lambda: {"margin": 1.0})

    def probabilities(self, quick: Measures, thorough: Callable[[], Measures]) -> tuple[float, float]:
        """Return the probability that the speech is on the list, and the one that must reach the threshold."""
        odds = [log_odds(self.quick, quick)] * 2
        if self.thorough and abs(odds[0]) < _SURE:
            measures = thorough()
            odds = [log_odds(self.thorough, measures), log_odds(self.ordinary, measures)]
        listed, ordinary = (1 / (1 + np.exp(-np.clip(odds, -30, 30)))).tolist()
        return listed, ordinary


@dataclass(frozen=True)
class Rejection:
    """`rivals` are the pronunciations of common words, which stand for all the speech outside a list."""

    calibrations: list[Calibration] = field(default_factory=lambda: [Calibration()])
    rivals: list[str] = field(default_factory=list)

    def for_size(self, list_size: int) -> Calibration:
        return min(self.calibrations, key=lambda one: abs(np.log(one.list_size / list_size)))


def log_odds(weights: Measures, measures: Mapping[str, float]) -> float:
    return sum(weight * measures[name] for name, weight in weights.items())


def _sounds(pronunciations: Sequence[Sequence[str]]) -> set[tuple[str, ...]]:
    return {tuple(phone.lower().rstrip("012") or phone for phone in one) for one in pronunciations}


class Verifier:
    """Measures how well the best word of one list fits a recording. `rivals` makes a decoder of the common words."""

    def __init__(
        self, decoder: Decoder, settings: DecoderSettings, rejection: Rejection, rivals: Callable[[], Decoder]
    ) -> None:
        self._decoder, self._rejection, self._rivals = decoder, rejection, rivals
        self._calibration = rejection.for_size(decoder.size)
        self._first, self._all = settings.verifiers[:1], settings.verifiers

    def verify(self, recording: Recording, ranking: Ranking, quick: Measures) -> tuple[float, bool]:
        """Return the probability that the speech is on the list, and whether to accept it."""
        listed, ordinary = self._calibration.probabilities(quick, lambda: self.thorough_measures(recording, ranking))
        return listed, ordinary >= self._calibration.threshold

    def log_shares(self, ranking: Ranking, quick: Measures) -> np.ndarray:
        """Return each word's calibrated log probability, given that the speech is on the list."""
        alike = self._homophones(ranking)
        scores = ranking.scores + alike * (log_odds(self._calibration.best, quick) - quick["margin"])
        scores = np.minimum.accumulate(scores)
        return scores - np.logaddexp.reduce(scores)

    def quick_measures(self, recording: Recording, ranking: Ranking) -> Measures:
        """Ask only the network that has listened already."""
        return self._measures(recording, ranking, self._first)

    def thorough_measures(self, recording: Recording, ranking: Ranking) -> Measures:
        """Ask every network, and whether a common word would fit better."""
        word, measures = ranking.words[0], self._measures(recording, ranking, self._all)
        if not self._rejection.rivals:
            return measures
        own, said = self._score(recording, word, self._all), _sounds(self._decoder.pronunciations[word])
        rivals = recording.remember(("rivals",), lambda: self._best_rivals(recording))
        rival = max((score for sounds, score in rivals if not sounds & said), default=own - 15)
        return measures | {"rival": float(np.arcsinh((rival - own) / 7))}

    def _best_rivals(self, recording: Recording) -> list[tuple[set[tuple[str, ...]], float]]:
        rivals, first = self._rivals(), self._first[0]
        cohort = rivals.search(first, recording, _RIVALS, _RIVAL_BEAM).words
        totals = dict.fromkeys(cohort.tolist(), 0.0)
        for scorer in self._all if totals else ():
            ranking = rivals.rescore(scorer, recording, cohort)
            for word, score in zip(ranking.words.tolist(), ranking.scores):
                totals[word] += score / len(self._all)
        return [(_sounds(rivals.pronunciations[word]), total) for word, total in totals.items()]

    def _homophones(self, ranking: Ranking) -> np.ndarray:
        """Return which words sound like the best, and so say nothing against it."""
        said = _sounds(self._decoder.pronunciations[ranking.words[0]])
        return np.array([bool(said & _sounds(self._decoder.pronunciations[word])) for word in ranking.words])

    def _score(self, recording: Recording, word: int, scorers: Sequence[str]) -> float:
        def compute(scorer: str) -> float:
            return float(self._decoder.rescore(scorer, recording, np.array([word])).scores.max(initial=-1e9))

        sounds = tuple(self._decoder.pronunciations[word])
        return float(np.mean([recording.remember(("word", one, sounds), lambda: compute(one)) for one in scorers]))  # noqa: B023

    def _free_scores(self, recording: Recording, scorer: str) -> list[float]:
        """Return the score of silence, then those of the best string of any sounds at each cost of crossing."""

        def compute() -> list[float]:
            scores = self._decoder.landmark_scores(scorer, recording)
            pairs = self._decoder.combination(scorer).all_pairs
            return [scores.rows[0].sum(), *(scores.best_free_score(pairs, cost) for cost in _CROSSING_COSTS.values())]

        return recording.remember(("free", scorer), compute)

    def _measures(self, recording: Recording, ranking: Ranking, scorers: Sequence[str]) -> Measures:
        word, alike = ranking.words[0], self._homophones(ranking)
        own, phones = self._score(recording, word, scorers), len(self._decoder.pronunciations[word][0])
        silence, *free = np.mean([self._free_scores(recording, scorer) for scorer in scorers], axis=0)
        gaps = {name: score - own + cost * (phones + 1) for (name, cost), score in zip(_CROSSING_COSTS.items(), free)}
        margin = np.logaddexp.reduce(ranking.scores[alike]) - np.logaddexp.reduce(ranking.scores[~alike])
        speech = np.sort(recording.speech(self._decoder.model(scorers[0])))[-10:].mean()
        measures = {name: np.arcsinh(gap / 10) for name, gap in gaps.items()} | {
            "gap_a_phone": np.arcsinh(gaps["gap"] / phones),
            "log_phones": np.log(phones),
            "audible": min(own - silence, 20) / 20,
            "lead": np.arcsinh((own - silence) / 20),
            "free_lead": np.arcsinh((free[1] - silence) / 20),
            "margin": min(margin, _WIDEST_MARGIN),
            "speech": np.log((speech + 1e-3) / (1 - speech + 1e-3)),
            "no_speech": 1 - speech,
            "log_list_size": np.log(min(self._decoder.size, _LONGEST_LIST)),
            "bias": 1,
        }
        return {name: float(value) for name, value in measures.items()}
