"""Finds the sentences of a grammar: one network searches its graph, and the others rescore the best few."""

from collections.abc import Callable
from dataclasses import replace
from functools import partial
from itertools import chain, pairwise
from typing import NamedTuple

import numpy as np

from afr.acoustic.composed_network import ComposedNetwork
from afr.acoustic.network import PADDING_STEPS
from afr.acoustic.recording import LandmarkModel, Recording
from afr.decoding.cascade import Decoder, DecoderSettings
from afr.features.spectral import FRAME_SHIFT
from afr.records import Interval
from afr.search.automaton import FINAL, Automaton, Sentence
from afr.search.grammar_graph import PAUSE, GrammarGraph
from afr.search.graph import Search
from afr.search.lattice import Rescoring, Stretches, best_sentences
from afr.search.scorer import ScorerSettings
from afr.search.tree import Ranking

_STEP = 2 * FRAME_SHIFT  # seconds
_GRAMMAR_WEIGHT, _WORD_COST = 0.7, 0.5  # A network's scores hold some of the odds against each word already.
_SCALE = 0.85  # from scores to log probabilities
# Beams, with the most paths that they keep. The second serves if the first leaves too few sentences.
_NARROW, _WIDE = (25.0, 1500), (np.inf, 5000)
_COHORT = 10
_CLOSE = 15.0  # A sentence that is further behind the best is not rescored, unless it was asked for.
LogPosteriors = Callable[[str], np.ndarray]  # from a view to its (classes, steps)


class Decoded(NamedTuple):
    """Sentences, best first, with their log probabilities among those of the grammar.

    The rest is about the best: its `words` with their times, and its `path` through the first scorer's `scores`.
    """

    sentences: list[Sentence]
    log_shares: np.ndarray
    words: list[Interval]
    path: Stretches
    scores: np.ndarray


class Partial(NamedTuple):
    """The words of the best path so far. It `is_final` if they are a sentence and it is in the pause after them."""

    words: list[str]
    is_final: bool
    may_continue: bool
    pause_steps: int


def _shares(settings: DecoderSettings) -> dict[str, float]:
    """Return the share that each of the most detailed scorers has in the cascade's last word on them."""
    counted: list[str] = []
    weights = dict.fromkeys(settings.verifiers, 0.0)
    for stage in settings.stages:
        counted = [*([] if stage.alone else counted), *stage.scorers]
        if weights.keys() & stage.scorers:
            weights |= {name: max(weight, 0) for name, weight in zip(counted, stage.weights) if name in weights}
    total = sum(weights.values())
    return {name: weight / total if total else 1 / len(weights) for name, weight in weights.items()}


def _for_sentences(settings: ScorerSettings, model: LandmarkModel) -> ScorerSettings:
    """A scorer is tuned on single words, which say little about how readily a path should add or drop one."""
    if isinstance(model, ComposedNetwork):
        settings = replace(settings, internal_weight=1.0, crossing_bonus=0.5, rule_cost=1.0)
    return replace(settings, landmarks="grid")


def _ranked(totals: np.ndarray) -> Ranking:
    """Return the places of some scores, best first, with their log probabilities."""
    return Ranking.of(np.arange(len(totals)), _SCALE * totals - np.logaddexp.reduce(_SCALE * totals))


class SentenceDecoder:
    """`automaton` reads the words of `decoder`. By default, the `scorer` that searches is the first detailed one."""

    def __init__(
        self, decoder: Decoder, settings: DecoderSettings, automaton: Automaton, scorer: str | None = None
    ) -> None:
        self.words, self._decoder, self.scorer = decoder.words, decoder, scorer or settings.verifiers[0]
        self.network, self._shares = decoder.model(self.scorer), _shares(settings)
        self.automaton = automaton.weighed(_GRAMMAR_WEIGHT, _WORD_COST)
        self._settings = {name: _for_sentences(settings.scorers[name], decoder.model(name)) for name in self._shares}
        self._stage = next(stage for stage in settings.stages if self.scorer in stage.scorers)
        spellings = self.network.phonology.spellings(decoder.pronunciations)
        rule_cost = self._settings[self.scorer].rule_cost
        self.graph = GrammarGraph(self.automaton, spellings, decoder.combination(self.scorer), rule_cost)

    def scores(self, log_posteriors: LogPosteriors, scorer: str | None = None) -> np.ndarray:
        """Return the (steps, columns) that a search takes."""
        name = scorer or self.scorer
        return np.ascontiguousarray(self._decoder.combination(name).scores(log_posteriors, self._settings[name]).rows.T)

    def _scores_of(self, recording: Recording, scorer: str) -> np.ndarray:
        return self.scores(partial(recording.log_posteriors, self._decoder.model(scorer)), scorer)

    def follow(self) -> "Follower":
        return Follower(self)

    def _candidates(self, scores: np.ndarray, count: int) -> list[Sentence]:
        for beam, most_paths in (_NARROW, _WIDE):
            search = Search(self.graph.graph, beam, most_paths=most_paths)
            found = best_sentences(self.graph, search.advance(scores), len(scores), max(count, _COHORT))
            if len(found) >= count:
                break
        if not found:  # In a large grammar, speech that fits nothing may leave no path that is finished.
            sentence = self.automaton.completed([one.word for one in self.graph.spoken(search.best_path())][:-1])
            return [sentence] if len(sentence) < len(scores) else []
        best = max(found.values())
        return [one for rank, (one, score) in enumerate(found.items()) if rank < count or score > best - _CLOSE]

    def _rescoring(self, scorer: str, sentences: list[Sentence], scores: np.ndarray) -> Rescoring:
        phonology, words = self._decoder.model(scorer).phonology, sorted(set(chain(*sentences)))
        spellings = phonology.spellings([self._decoder.pronunciations[word] for word in words])
        spellings = spellings._replace(words=np.array(words)[spellings.words])
        return Rescoring(spellings, self._decoder.combination(scorer), self._settings[scorer].rule_cost, scores)

    def _rank(self, recording: Recording, sentences: list[Sentence], first: Rescoring) -> Ranking:
        """If the first scorer is unsure, take the mean of all by their shares. One with too few steps abstains."""
        if len(sentences) == 1:
            return _ranked(np.zeros(1))
        costs = np.array([self.automaton.cost(sentence) for sentence in sentences])
        opinions, shares = [first.totals(sentences)], [self._shares[self.scorer] + 1e-6]
        if not self._stage.is_sure(_ranked(opinions[0] - costs)):
            for scorer in (name for name, share in self._shares.items() if share and name != self.scorer):
                totals = self._rescoring(scorer, sentences, self._scores_of(recording, scorer)).totals(sentences)
                if totals.min() > -np.inf:
                    opinions.append(totals)
                    shares.append(self._shares[scorer])
        return _ranked(np.average(opinions, axis=0, weights=shares) - costs)

    def decode(self, recording: Recording, count: int) -> Decoded | None:
        """Return `count` sentences or more, if there are so many, or None if the recording is too short for any."""
        scores = self._scores_of(recording, self.scorer)
        if not (sentences := self._candidates(scores, count)):
            return None
        first = self._rescoring(self.scorer, sentences, scores)
        ranking = self._rank(recording, sentences, first)
        best_first = [sentences[place] for place in ranking.words]
        if not (path := first.stretches(best_first[0])):
            return None
        return Decoded(best_first, ranking.scores, self._intervals(path, recording.seconds), path, scores)

    def _intervals(self, path: Stretches, seconds: float) -> list[Interval]:
        """A composed network also scores the padding, in which a word that was cut tightly may begin or end."""
        padding = PADDING_STEPS * isinstance(self.network, ComposedNetwork)
        times = ((np.append(0, path.ends) - padding) * _STEP).clip(0, seconds).round(3).tolist()
        return [Interval(*own, self.words[word]) for word, own in zip(path.words, pairwise(times)) if word != PAUSE]


class Follower:
    """Follows one utterance through a grammar as its steps come."""

    def __init__(self, decoder: SentenceDecoder) -> None:
        self._decoder, self._search = decoder, Search(decoder.graph.graph, _NARROW[0], most_paths=_NARROW[1])

    def advance(self, log_posteriors: LogPosteriors) -> None:
        self._search.advance(self._decoder.scores(log_posteriors))

    def partial(self) -> Partial:
        decoder, path = self._decoder, self._search.best_path()
        spoken = decoder.graph.spoken(path)
        states = decoder.automaton.states_after([one.word for one in spoken])
        pause = self._search.frames - (spoken[-1].end if spoken else 0) if decoder.graph.is_pausing(path) else 0
        words = [decoder.words[one.word] for one in spoken]
        return Partial(words, FINAL in states and pause > 0, bool(states.keys() - {FINAL}), pause)
