"""Recognition in stages, each of which searches only the cohort that the stage before it left."""

from collections.abc import Iterator, Sequence
from copy import copy
from dataclasses import dataclass, field
from functools import cache, partial

import numpy as np

from afr.acoustic.network import Network
from afr.acoustic.recording import LandmarkModel, Recording
from afr.decoding.internal_lm import InternalLm
from afr.decoding.priors import WordPrior
from afr.errors import InputError
from afr.phonology.rules import Spellings
from afr.phonology.views import PHONE, SEQUENCE
from afr.records import Lexicon, Pronunciations
from afr.search.scorer import ScorerSettings, ViewCombination
from afr.search.tree import NO_BEAM, LandmarkScores, LexicalTree, Ranking

SHORTEST_WORD = 0.08  # seconds


@dataclass(frozen=True)
class Stage:
    """Several `scorers` fuse their N-best lists. `weights`, tuned on dev, cover every scorer that the ranking counts.

    The stage passes on `cohort` words, or ends the cascade if its best word's probability reaches `stop_at`. A first
    stage drops the words whose scores lie more than `beam` below the best.
    It counts the earlier stages' scores too unless it is `alone`. `best_of` names systems of one stage, of which the
    one that misses least on dev takes this stage's place. An `exhaustive` stage visits every node of its tree.
    """

    scorers: tuple[str, ...] = ()
    cohort: int = 10
    beam: float = NO_BEAM
    alone: bool = False
    stop_at: float | None = None
    exhaustive: bool = False
    best_of: tuple[str, ...] = ()
    weights: tuple[float, ...] = ()

    def is_sure(self, ranking: Ranking) -> bool:
        return len(ranking.words) < 2 or (self.stop_at is not None and np.exp(ranking.scores[0]) >= self.stop_at)


@dataclass(frozen=True)
class DecoderSettings:
    """The last system is the one that `afr recognize` runs. `rescorers` maps a model's name to a pretrained one.

    `triples` counts the strings of three phones in the training speech.
    """

    scorers: dict[str, ScorerSettings]
    systems: dict[str, list[Stage]]
    rescorers: dict[str, str] = field(default_factory=dict, metadata={"formerly": "judges"})
    triples: dict[str, int] = field(default_factory=dict)
    prior: WordPrior = field(default_factory=WordPrior)

    def __post_init__(self) -> None:
        if not 0 <= self.prior.share < 1:
            raise InputError("prior: share must be at least 0 and below 1")
        for name, stages in self.systems.items():
            for stage in stages:
                unknown = [*({*stage.scorers} - self.scorers.keys()), *({*stage.best_of} - self.systems.keys())]
                if unknown or not (stage.scorers or stage.best_of) or stage.cohort < 1:
                    problem = f"uses '{unknown[0]}', which is not defined" if unknown else "needs scorers and a cohort"
                    raise InputError(f"systems: a stage of '{name}' {problem}")

    @property
    def stages(self) -> list[Stage]:
        return list(self.systems.values())[-1]

    @property
    def verifiers(self) -> list[str]:
        """The last system's most detailed scorers, which also decide on rejection."""
        searching = [name for stage in self.stages for name in stage.scorers if self.scorers[name].internal]
        detail = {name: [view in self.scorers[name].transition for view in (SEQUENCE, PHONE)] for name in searching}
        return [name for name, own in detail.items() if own == max(detail.values())]


@dataclass(frozen=True)
class Evidence:
    """The words that a stage considered, (words, scorers) scores from it and those before it, and their log priors."""

    words: np.ndarray
    scores: np.ndarray
    priors: np.ndarray

    def of(self, kept: np.ndarray | slice) -> "Evidence":
        return Evidence(self.words[kept], self.scores[kept], self.priors[kept])


@dataclass(frozen=True)
class Outcome:
    """`ranking` holds log probabilities among a stage's words, or none if no word fits. `nodes` counts its trees'."""

    ranking: Ranking
    nodes: int


class Decoder:
    """Models and scorers, ready to choose among one list of words. Trees are built on first use."""

    def __init__(self, models: dict[str, LandmarkModel], settings: DecoderSettings, lexicon: Lexicon) -> None:
        self.models, self.rescorers, self.scorers = models, settings.rescorers, dict(settings.scorers)
        self.words, self.pronunciations = list(lexicon), list(lexicon.values())
        internal_lm = InternalLm(settings.triples)
        self._internal_lm = cache(lambda word: internal_lm(self.pronunciations[word][0]))
        self._prior = settings.prior
        self._free_sounds: dict[str, np.ndarray] = {}
        self._spellings: dict[tuple, Spellings] = {}
        self._trees: dict[tuple, LexicalTree] = {}
        self._among: np.ndarray | None = None
        self._narrow_trees: dict[tuple, LexicalTree] = {}
        self._combinations: dict[str, ViewCombination] = {}

    @property
    def size(self) -> int:
        return len(self.words if self._among is None else self._among)

    def among(self, words: np.ndarray) -> "Decoder":
        """Return a decoder that chooses among only some of the words, which keep their numbers."""
        narrow = copy(self)
        narrow._among, narrow._narrow_trees = words, {}
        return narrow

    def without_prior(self) -> "Decoder":
        """Return a decoder to which all words are equally likely."""
        level = copy(self)
        level._prior = WordPrior()
        return level

    def log_priors(self, words: np.ndarray) -> np.ndarray:
        if not self._prior.share:
            return np.zeros(len(words))
        return np.array([self._prior.log_odds(self.pronunciations[word], self.size) for word in words.tolist()])

    def model(self, scorer: str) -> LandmarkModel:
        return self.models[self.scorers[scorer].model]

    def combination(self, scorer: str) -> ViewCombination:
        if scorer not in self._combinations:
            own = self.scorers[scorer]
            self._combinations[scorer] = ViewCombination(self.models[own.model].views, own.internal, own.transition)
        return self._combinations[scorer]

    def free_sounds(self, scorer: str) -> np.ndarray:
        """Return the classes of which any string of sounds is made.

        A network in IPA gains units with each list, but such a string must mean the same for all.
        """
        if scorer not in self._free_sounds:
            model, class_of_unit = self.model(scorer), self.combination(scorer).class_of_unit
            core = model.card.phone_set.core if isinstance(model, Network) else []
            units = [model.phonology.units.index(unit) for unit in core]
            self._free_sounds[scorer] = np.unique(class_of_unit[units] if core else class_of_unit[1:])
        return self._free_sounds[scorer]

    def tree(self, scorer: str) -> LexicalTree:
        phonology, combination = self.model(scorer).phonology, self.combination(scorer)
        key = phonology.identity, combination.class_of_unit.tobytes()
        if key not in self._trees:
            if phonology.identity not in self._spellings:
                self._spellings[phonology.identity] = phonology.spellings(self.pronunciations)
            self._trees[key] = combination.tree(self._spellings[phonology.identity])
        if self._among is None:
            return self._trees[key]
        if key not in self._narrow_trees:
            self._narrow_trees[key] = self._trees[key].restricted_to(self._among)
        return self._narrow_trees[key]

    def landmark_scores(self, scorer: str, recording: Recording) -> LandmarkScores:
        own = self.scorers[scorer]
        landmarks = recording.landmarks() if own.landmarks == "spectral" else None
        posteriors = partial(recording.log_posteriors, self.models[own.model])
        return self.combination(scorer).scores(posteriors, own, landmarks)

    def search(self, scorer: str, recording: Recording, count: int, beam: float) -> Ranking:
        """Return the best words by one scorer's own scores."""
        scores = self.landmark_scores(scorer, recording)
        return self.tree(scorer).search(scores, count, self.scorers[scorer].rule_cost, beam)

    def rescore(self, scorer: str, recording: Recording, words: np.ndarray) -> Ranking:
        scores = self.landmark_scores(scorer, recording)
        return self.tree(scorer).restricted_to(words).search(scores, None, self.scorers[scorer].rule_cost)

    def best_score(self, scorer: str, recording: Recording, pronunciations: Pronunciations) -> float:
        """Return the score of the best of any pronunciations, whether on the list or not."""
        tree = self.combination(scorer).tree(self.model(scorer).phonology.spellings([pronunciations]))
        ranking = tree.search(self.landmark_scores(scorer, recording), None, self.scorers[scorer].rule_cost)
        return float(ranking.scores.max(initial=-1e9))

    def _rank(self, scorer: str, recording: Recording, stage: Stage, cohort: np.ndarray | None) -> tuple[Ranking, int]:
        """Return a scorer's N-best list, or its scores for a whole cohort, and the size of the tree searched."""
        own = self.scorers[scorer]
        if cohort is not None and not len(cohort):
            return Ranking(cohort, np.zeros(0)), 0
        if own.model in self.rescorers:
            if cohort is None:
                raise InputError(f"the scorer '{scorer}' can only rescore a cohort; put a search before it")
            spellings = [self.words[word] for word in cohort]
            totals = recording.spelling_scores(self.rescorers[own.model], spellings, own.internal_lm_weight)
            return Ranking.of(cohort, totals), 0
        tree, scores = self.tree(scorer), self.landmark_scores(scorer, recording)
        if cohort is not None:
            tree = tree.restricted_to(cohort)
        count = None if stage.exhaustive or cohort is not None else stage.cohort
        ranking = tree.search(scores, count, own.rule_cost, stage.beam if count else NO_BEAM)
        ranking = ranking.top(count or 10_000)
        if own.internal_lm_weight:
            costs = own.internal_lm_weight * np.array([self._internal_lm(word) for word in ranking.words.tolist()])
            ranking = Ranking.of(ranking.words, ranking.scores - costs)
        return ranking, len(tree)

    def gather(self, recording: Recording, stage: Stage, earlier: Evidence | None) -> tuple[Evidence, int]:
        """Run a stage's scorers. A word that is absent from one list takes that list's lowest score."""
        found = [self._rank(scorer, recording, stage, earlier.words if earlier else None) for scorer in stage.scorers]
        words = earlier.words if earlier else np.unique(np.concatenate([ranking.words for ranking, _ in found]))
        if not earlier and recording.seconds < SHORTEST_WORD:
            return Evidence(words[:0], np.zeros((0, len(found))), np.zeros(0)), 0
        scores = np.zeros((len(words), len(found)))
        order = np.argsort(words)
        for column, (ranking, _) in zip(scores.T, found):
            if len(ranking.words):
                column[:] = ranking.scores[-1] - ranking.scores[0]
                column[order[np.searchsorted(words, ranking.words, sorter=order)]] = ranking.scores - ranking.scores[0]
        if earlier and not stage.alone:
            scores = np.hstack([earlier.scores, scores])
        priors = earlier.priors if earlier else self.log_priors(words)
        return Evidence(words, scores, priors), sum(nodes for _, nodes in found)

    def outcomes(self, recording: Recording, stages: Sequence[Stage]) -> Iterator[Outcome]:
        """Run the stages one by one, until one is sure."""
        evidence = None
        for stage in stages:
            evidence, nodes = self.gather(recording, stage, evidence)
            ranking, evidence = weigh(evidence, stage)
            yield Outcome(ranking, nodes)
            if stage.is_sure(ranking):
                return

    def run(self, recording: Recording, stages: Sequence[Stage]) -> Ranking:
        return list(self.outcomes(recording, stages))[-1].ranking


def weigh(evidence: Evidence, stage: Stage) -> tuple[Ranking, Evidence]:
    """Return the stage's cohort, with log probabilities, and the evidence about it."""
    totals = evidence.scores @ np.array(stage.weights or np.ones(evidence.scores.shape[1])) + evidence.priors
    kept = np.lexsort((evidence.words, -totals))[: stage.cohort]
    normalizer = np.logaddexp.reduce(totals) if len(totals) else 0
    return Ranking(evidence.words[kept], totals[kept] - normalizer), evidence.of(kept)
