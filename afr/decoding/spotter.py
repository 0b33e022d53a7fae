"""Finds keywords in a stream of a network's steps: a cheap pass, and then detail on its candidates."""

import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from statistics import fmean
from typing import NamedTuple

import numpy as np

from afr.acoustic.blocks import Block
from afr.acoustic.composed_network import ComposedNetwork
from afr.acoustic.network import PADDING_STEPS, Network
from afr.decoding.keyword_odds import CONTEXT, KeywordOdds, free_units, rival_costs
from afr.decoding.recognizer import Recognizer
from afr.decoding.rejection import Measures, log_odds
from afr.errors import InputError
from afr.features.spectral import FRAME_SHIFT
from afr.features.speech import DIGITAL_SILENCE
from afr.phonology.views import SEQUENCE
from afr.records import Pronunciations
from afr.search.candidates import Candidate, CandidateSearch, FreeLoop, KeywordTree

STEP = 2 * FRAME_SHIFT
_PAUSE = 12  # steps on either side that show a word to be said alone
_PAUSE_MARGIN = 0.5  # Even in a pause, silence scores little more than the best sound.
_USUAL_STEPS_A_UNIT = 4
_LEAST_ODDS = -10.0
_UNSURE = (0.1, 0.98)  # the confidences between which the other networks are asked
_LEAD_IN = 10  # further steps that the other networks hear before a candidate's context


@dataclass(frozen=True)
class SpotterCalibration:
    """Logistic `weights` on a candidate's measures, the default `threshold`, and the common words that it must beat."""

    weights: Measures = field(default_factory=lambda: {"odds": 1.0, "bias": -8.0})
    threshold: float = 0.5
    rivals: list[str] = field(default_factory=list)

    def probability(self, measures: Measures) -> float:
        return 1 / (1 + math.exp(min(-log_odds(self.weights, measures), 100)))


@dataclass(frozen=True)
class SpotterCalibrations:
    """The content of spotter.json. `others` serves a network whose units are named in IPA."""

    english: SpotterCalibration = field(default_factory=SpotterCalibration)
    others: SpotterCalibration = field(default_factory=SpotterCalibration)


class Excerpt(NamedTuple):
    """A candidate with its CONTEXT: a `FreeLoop`'s scores, and two rows a step of filterbanks from a little earlier."""

    candidate: Candidate
    relative: np.ndarray
    filterbanks: np.ndarray


def _networks(recognizer: Recognizer) -> list[Network]:
    """Return the composed networks, for whose scores a calibration holds. The cheapest is first."""
    settings = recognizer.settings
    models = (recognizer.models[settings.scorers[scorer].model] for scorer in settings.verifiers)
    composed = [model for model in models if isinstance(model, ComposedNetwork)]
    if not composed:
        raise InputError("this model has no composed network, so it cannot spot; use english, universal or accurate")
    composed.sort(key=lambda network: network.card.has_adapted_encoder)
    return [network for network in composed if network.front_end == composed[0].front_end]


class KeywordSet:
    """Keywords, ready for any number of streams. One `network` listens, and the recognizer's others hear close calls.

    The recognizer must have the units of the keywords' phones. `carriers` are longer words that hold a keyword.
    """

    def __init__(
        self,
        recognizer: Recognizer,
        keywords: Sequence[Pronunciations],
        carriers: Sequence[str],
        calibrations: SpotterCalibrations,
    ) -> None:
        networks = _networks(recognizer)
        self.network = networks[0]
        self.calibration = calibrations.others if self.network.table.names_are_ipa else calibrations.english
        self.tree = KeywordTree(self.network.phonology.spellings(keywords), self.network.views[SEQUENCE])
        rivals = rival_costs(self.calibration.rivals, carriers)
        self._first, *self._others = (KeywordOdds(network, keywords, rivals) for network in networks)

    def measures(self, excerpt: Excerpt) -> Measures:
        """Ask only the network that has listened already."""
        (keyword, first, end, _), relative, _ = excerpt
        pausing = 1 / (1 + np.exp(-4 * (relative[:, 0] - relative[:, 1:].max(axis=1) + _PAUSE_MARGIN).clip(-10)))
        before, after = pausing[CONTEXT - _PAUSE : CONTEXT].mean(), pausing[-CONTEXT:][:_PAUSE].mean()
        slowness = np.log((end - first) / self.tree.lengths[keyword] / _USUAL_STEPS_A_UNIT)
        measures = {
            "odds": max(self._first.log_odds(keyword, relative), _LEAST_ODDS),
            "slowness": slowness,
            "odd_pace": slowness**2,
            "alone": before * after,
            "bias": 1,
        }
        return {name: float(value) for name, value in measures.items()}

    def confidence(self, excerpt: Excerpt) -> float:
        """The networks are trained alike, so the mean of their odds needs no calibration of its own."""
        measures = self.measures(excerpt)
        if self._others and _UNSURE[0] < self.calibration.probability(measures) < _UNSURE[1]:
            measures["odds"] = fmean([measures["odds"], *(_heard_again(other, excerpt) for other in self._others)])
        return self.calibration.probability(measures)


def _heard_again(odds: KeywordOdds, excerpt: Excerpt) -> float:
    network = odds.network
    hidden = network.hidden(excerpt.filterbanks)[PADDING_STEPS + _LEAD_IN : -PADDING_STEPS]
    relative = FreeLoop(free_units(network)).relative(network.step_log_posteriors(hidden, SEQUENCE).T)
    return max(odds.log_odds(excerpt.candidate.keyword, relative), _LEAST_ODDS)


class ExcerptStream:
    """The cheap pass over one stream. It keeps the steps that the longest keyword needs."""

    def __init__(self, keywords: KeywordSet) -> None:
        self._network, self._free_loop = keywords.network, FreeLoop(free_units(keywords.network))
        self._search = CandidateSearch(keywords.tree, CONTEXT)
        self._kept = int(keywords.tree.longest.max()) + 2 * CONTEXT + _LEAD_IN
        self._relative, self._filterbanks = self._pause(self._kept)
        self._heard = 0

    @property
    def settled(self) -> int:
        """The step up to which all the candidates' ends are known."""
        return self._heard - CONTEXT - PADDING_STEPS

    def feed(self, block: Block) -> Iterator[Excerpt]:
        relative = self._free_loop.relative(self._network.step_log_posteriors(block.hidden, SEQUENCE).T)
        self._add(relative, block.filterbanks)
        return map(self._excerpt, self._search.advance(relative))

    def finish(self) -> Iterator[Excerpt]:
        self._add(*self._pause(CONTEXT))
        return map(self._excerpt, self._search.finish())

    def _pause(self, steps: int) -> tuple[np.ndarray, np.ndarray]:
        """Return what stands for the time outside the stream."""
        view = self._network.views[SEQUENCE]
        relative = np.full((steps, len(view.log_priors)), -3, np.float32)
        relative[:, view.classes[-1, 0]] = 0
        return relative, np.full((2 * steps, self._network.front_end.spectral.bins), DIGITAL_SILENCE, np.float32)

    def _add(self, relative: np.ndarray, filterbanks: np.ndarray) -> None:
        self._relative = np.concatenate([self._relative[-self._kept :], relative])
        self._filterbanks = np.concatenate([self._filterbanks[-2 * self._kept :], filterbanks])
        self._heard += len(relative)

    def _excerpt(self, found: Candidate) -> Excerpt:
        offset = len(self._relative) - self._heard
        first, end = offset + found.first - CONTEXT, offset + found.end + CONTEXT
        in_stream = found._replace(first=found.first - PADDING_STEPS, end=found.end - PADDING_STEPS)
        return Excerpt(in_stream, self._relative[first:end], self._filterbanks[2 * (first - _LEAD_IN) : 2 * end])
