"""Tells how likely it is that the best word was really said, and that anything on the list was."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from functools import partial
from statistics import fmean

import numpy as np

from afr.acoustic.network import Network
from afr.acoustic.recording import Recording
from afr.decoding.cascade import Decoder, DecoderSettings
from afr.decoding.priors import sounds_of
from afr.features.level import DECIBEL, frame_energies
from afr.records import Pronunciations
from afr.search.tree import Ranking

Measures = dict[str, float]
# A free string of sounds pays for each choice of a sound; a word has made its choices already.
_CROSSING_COSTS = {"loose_gap": 0.0, "gap": 2.0, "strict_gap": 4.5}
_WIDEST_MARGIN = 9.0
_LONGEST_LIST = 4000  # words; no longer one is tuned on
_RIVALS, _RIVAL_BEAM = 10, 10.0
_EDGE_FRAMES, _LOUD_EDGE = 3, -20 * DECIBEL  # A recording that is so loud at its edge was cut inside the word.
_SURE = 0.9  # the probability beyond which the quick measures decide alone


@dataclass(frozen=True)
class Calibration:
    """Logistic weights on the measures of a `Verifier`, and a threshold, for lists of about one size.

    `quick` and, where that is unsure, `thorough` give the odds of speech on the list against each alternative: another
    word, noise, or more than one entry. They allow for a list of rhymes. `ordinary` does not, and decides on rejection.
    `best` gives the odds that speech on the list is the best word. `grammar_bias` is added to the log odds that speech
    is in a grammar of so many words.
    """

    list_size: int = 1
    threshold: float = 0.0
    quick: dict[str, Measures] = field(default_factory=dict)
    thorough: dict[str, Measures] = field(default_factory=dict)
    ordinary: dict[str, Measures] = field(default_factory=dict)
    best: Measures = field(default_factory=lambda: {"margin": 1.0})
    grammar_bias: float = 0.0

    def probabilities(self, quick: Measures, thorough: Callable[[], Measures]) -> tuple[float, float]:
        """Return the probability that the speech is on the list, and the one that must reach the threshold."""
        listed = _against_all(self.quick, quick)
        if not self.thorough or max(listed, 1 - listed) > _SURE:
            return listed, listed
        measures = thorough()
        return _against_all(self.thorough, measures), _against_all(self.ordinary, measures)


@dataclass(frozen=True)
class Rejection:
    """`rivals` are the pronunciations of common words, which stand for all the speech outside a list."""

    calibrations: list[Calibration] = field(default_factory=lambda: [Calibration()])
    rivals: list[str] = field(default_factory=list)

    def for_size(self, list_size: int) -> Calibration:
        return min(self.calibrations, key=lambda one: abs(np.log(one.list_size / list_size)))


def log_odds(weights: Measures, measures: Mapping[str, float]) -> float:
    return sum(weight * measures[name] for name, weight in weights.items())


def _against_all(alternatives: Mapping[str, Measures], measures: Measures) -> float:
    odds_against = np.exp(np.clip([-log_odds(weights, measures) for weights in alternatives.values()], -30, 30))
    return float(1 / (1 + odds_against.sum()))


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
        """Ask every network, whether an edge may have been cut off, and whether a common word would fit better."""
        word, measures = ranking.words[0], self._measures(recording, ranking, self._all)
        pronunciations = self._decoder.pronunciations[word]
        own, said = self._score(recording, pronunciations, self._all), sounds_of(pronunciations)
        clipped = self._clipped(recording, pronunciations)
        gain = max(self._score(recording, clipped, self._all) - own, 0) if clipped else 0
        measures["gain_if_clipped"] = float(np.arcsinh(gain / 5))
        if not self._rejection.rivals:
            return measures
        rivals = recording.remember(("rivals",), lambda: self._best_rivals(recording))
        rival = max((score for sounds, score in rivals if not sounds & said), default=own - 15)
        return measures | {"rival": float(np.arcsinh((rival - own) / 7))}

    def _best_rivals(self, recording: Recording) -> list[tuple[set[str], float]]:
        rivals, first = self._rivals(), self._first[0]
        cohort = rivals.search(first, recording, _RIVALS, _RIVAL_BEAM).words
        totals = dict.fromkeys(cohort.tolist(), 0.0)
        for scorer in self._all if totals else ():
            ranking = rivals.rescore(scorer, recording, cohort)
            for word, score in zip(ranking.words.tolist(), ranking.scores):
                totals[word] += score / len(self._all)
        return [(sounds_of(rivals.pronunciations[word]), total) for word, total in totals.items()]

    def _homophones(self, ranking: Ranking) -> np.ndarray:
        """Return which words sound like the best, and so say nothing against it."""
        said = sounds_of(self._decoder.pronunciations[ranking.words[0]])
        return np.array([bool(said & sounds_of(self._decoder.pronunciations[word])) for word in ranking.words])

    def _clipped(self, recording: Recording, pronunciations: Pronunciations) -> Pronunciations:
        """Return the pronunciations without the consonants that a tight cut may have taken off their edges."""
        model = self._decoder.model(self._first[0])
        if not isinstance(model, Network) or model.front_end.is_encoder:
            return []
        energy = frame_energies(recording.heard(model.front_end).features)
        is_loud, phonology = energy > energy.max() + _LOUD_EDGE, model.phonology

        def may_be_lost(phone: str, edge: np.ndarray) -> bool:
            return bool(edge.any()) and phonology.readings(phone)[0][-1] not in phonology.vowels

        clipped = []
        for one in pronunciations:
            firsts = range(1 + may_be_lost(one[0], is_loud[:_EDGE_FRAMES]))
            ends = range(len(one) - may_be_lost(one[-1], is_loud[-_EDGE_FRAMES:]), len(one) + 1)
            clipped += [one[first:end] for first in firsts for end in ends if 1 < end - first < len(one)]
        return clipped

    def _score(self, recording: Recording, pronunciations: Pronunciations, scorers: Sequence[str]) -> float:
        best = partial(self._decoder.best_score, recording=recording, pronunciations=pronunciations)
        return fmean(recording.remember((one, *pronunciations), partial(best, one)) for one in scorers)

    def _free_scores(self, recording: Recording, scorer: str) -> list[float]:
        """Return the score of silence, then those of the best string of any sounds at each cost of crossing."""

        def compute() -> list[float]:
            scores, sounds = self._decoder.landmark_scores(scorer, recording), self._decoder.free_sounds(scorer)
            return [scores.rows[0].sum(), *(scores.best_free_score(sounds, cost) for cost in _CROSSING_COSTS.values())]

        return recording.remember(("free", scorer), compute)

    def _measures(self, recording: Recording, ranking: Ranking, scorers: Sequence[str]) -> Measures:
        word, alike = ranking.words[0], self._homophones(ranking)
        pronunciations = self._decoder.pronunciations[word]
        own, phones = self._score(recording, pronunciations, scorers), len(pronunciations[0])
        silence, *free = np.mean([self._free_scores(recording, scorer) for scorer in scorers], axis=0)
        gaps = {name: score - own + cost * (phones + 1) for (name, cost), score in zip(_CROSSING_COSTS.items(), free)}
        margin = np.logaddexp.reduce(ranking.scores[alike]) - np.logaddexp.reduce(ranking.scores[~alike])
        model = self._decoder.model(scorers[0])
        speech = np.sort(recording.heard(model.front_end).speech)[-10:].mean() if isinstance(model, Network) else 1.0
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
