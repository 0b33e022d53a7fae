"""Finds the sentences of a grammar: one network searches its graph, and the others rescore the best few."""

from collections.abc import Callable
from dataclasses import replace
from functools import partial
from typing import NamedTuple

import numpy as np

from afr.acoustic.composed_network import ComposedNetwork
from afr.acoustic.network import PADDING_STEPS
from afr.acoustic.recording import Recording
from afr.decoding.cascade import Decoder, DecoderSettings
from afr.features.spectral import FRAME_SHIFT
from afr.records import Interval
from afr.search.automaton import FINAL, Automaton, Sentence
from afr.search.grammar_graph import GrammarGraph
from afr.search.graph import Search
from afr.search.lattice import Rescoring, best_sentences

STEP = 2 * FRAME_SHIFT  # seconds
GRAMMAR_WEIGHT, WORD_COST = 1.0, 0.0
BEAMS = (25.0, 75.0, 300.0, np.inf)  # The next is tried if one leaves no whole sentence, or fewer than were asked for.
_COHORT = 10
_CLOSE = 12.0  # A sentence that is further behind the best is not rescored, unless it was asked for.
_SURE = 0.995  # the probability beyond which the other networks are not asked
_RESCORING_BEAM = 300.0
LogPosteriors = Callable[[str], np.ndarray]  # from a view to its (classes, steps)


class Decoded(NamedTuple):
    """Sentences, best first, with their log probabilities among those of the grammar. `words` are the best's."""

    sentences: list[Sentence]
    log_shares: np.ndarray
    words: list[Interval]
    inside: float  # the probability that what was said is in the grammar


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


class SentenceDecoder:
    """`automaton` reads the words of `decoder`. By default, the `scorer` that searches is the first detailed one."""

    def __init__(
        self, decoder: Decoder, settings: DecoderSettings, automaton: Automaton, scorer: str | None = None
    ) -> None:
        self.words, self._decoder, self._first = decoder.words, decoder, scorer or settings.verifiers[0]
        self.network, self._shares = decoder.model(self._first), _shares(settings)
        self.automaton = automaton.weighed(GRAMMAR_WEIGHT, WORD_COST)
        self._settings = {name: replace(own, landmarks="grid") for name, own in settings.scorers.items()}
        self._spellings = self.network.phonology.spellings(decoder.pronunciations)
        rule_cost = self._settings[self._first].rule_cost
        self.graph = GrammarGraph(self.automaton, self._spellings, decoder.combination(self._first), rule_cost)

    def scores(self, log_posteriors: LogPosteriors, scorer: str | None = None) -> np.ndarray:
        """Return the (steps, columns) that a search takes."""
        name = scorer or self._first
        return np.ascontiguousarray(self._decoder.combination(name).scores(log_posteriors, self._settings[name]).rows.T)

    def _scores_of(self, recording: Recording, scorer: str) -> np.ndarray:
        return self.scores(partial(recording.log_posteriors, self._decoder.model(scorer)), scorer)

    def follow(self) -> "Follower":
        return Follower(self)

    def _candidates(self, scores: np.ndarray, count: int) -> list[Sentence]:
        found: dict[Sentence, float] = {}
        for beam in BEAMS:
            passages = Search(self.graph.graph, beam).advance(scores)
            found = best_sentences(self.graph, passages, len(scores), max(count, _COHORT))
            if len(found) >= count:
                break
        best = max(found.values(), default=0)
        return [one for rank, (one, score) in enumerate(found.items()) if rank < count or score > best - _CLOSE]

    def _rescore(self, scorer: str, sentences: list[Sentence], scores: np.ndarray) -> Rescoring:
        own = self._decoder
        words = sorted({word for sentence in sentences for word in sentence})
        spellings = own.model(scorer).phonology.spellings([own.pronunciations[word] for word in words])
        spellings = spellings._replace(words=np.array(words)[spellings.words])
        rule_cost = self._settings[scorer].rule_cost
        return Rescoring(sentences, spellings, own.combination(scorer), rule_cost, scores, _RESCORING_BEAM)

    def decode(self, recording: Recording, count: int) -> Decoded | None:
        """Return `count` sentences or more, if there are so many, or None if the recording is too short for any."""
        scores = self._scores_of(recording, self._first)
        if not (sentences := self._candidates(scores, count)):
            return None
        first = self._rescore(self._first, sentences, scores)
        totals = first.scores - [self.automaton.cost(sentence) for sentence in sentences]
        order = np.argsort(-totals, kind="stable")
        padding = PADDING_STEPS * isinstance(self.network, ComposedNetwork)

        def seconds(step: int) -> float:
            return round(min(max(step - padding, 0) * STEP, recording.seconds), 3)

        words = [Interval(seconds(a), seconds(b), self.words[word]) for word, a, b in first.spoken(order[0])]
        return Decoded([sentences[n] for n in order], totals[order] - np.logaddexp.reduce(totals), words, 1.0)


class Follower:
    """Follows one utterance through a grammar as its steps come."""

    def __init__(self, decoder: SentenceDecoder) -> None:
        self._decoder, self._search = decoder, Search(decoder.graph.graph, BEAMS[0])

    def advance(self, log_posteriors: LogPosteriors) -> None:
        self._search.advance(self._decoder.scores(log_posteriors))

    def partial(self) -> Partial:
        decoder, path = self._decoder, self._search.best_path()
        spoken = decoder.graph.spoken(path)
        states = decoder.automaton.states_after([one.word for one in spoken])
        pause = self._search.frames - (spoken[-1].end if spoken else 0) if decoder.graph.is_pausing(path) else 0
        words = [decoder.words[one.word] for one in spoken]
        return Partial(words, FINAL in states and pause > 0, bool(states.keys() - {FINAL}), pause)
