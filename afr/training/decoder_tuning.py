"""Fits a decoder's weights on dev, by the likelihood of the right word: far steadier than a count of errors."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np
from scipy.optimize import minimize, minimize_scalar

from afr.acoustic.recording import Recording
from afr.decoding.cascade import Decoder, DecoderSettings, Evidence, Stage, weigh
from afr.search.scorer import ScorerSettings

Example = tuple[Recording, int]  # with the index of the word that was said
_STEPS = {"prior_scale": 0.2, "crossing_bonus": 1.0, "internal_weight": 0.2, "rule_cost": 0.5}
_EFFORT = {"maxfev": 20}
_RIVALS = 12
_OUTLIERS = 1e-3  # the probability left to a mislabelled word, so that none can dominate the fit


def _stack(evidence: Sequence[Evidence], truths: Sequence[int]) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Return padded (examples, words, scorers) scores, their log priors (hopeless for padding), and which are right."""
    width = max(1, *(len(own.words) for own in evidence))
    scores = np.zeros((len(evidence), width, evidence[0].scores.shape[1]))
    priors, right = np.full(scores.shape[:2], -1e9), np.zeros(scores.shape[:2])
    for row, (own, truth) in enumerate(zip(evidence, truths)):
        count = len(own.words)
        scores[row, :count], priors[row, :count], right[row, :count] = own.scores, own.priors, own.words == truth
    return scores, priors, right


def _loss(weights: np.ndarray, scores: np.ndarray, priors: np.ndarray, right: np.ndarray) -> float:
    totals = scores @ weights + priors
    odds = np.exp(totals - totals.max(axis=1, keepdims=True))
    # The small penalty keeps the weights finite when dev has no errors.
    return -np.log((odds * right).sum(axis=1) / odds.sum(axis=1) + _OUTLIERS).mean() + weights @ weights / len(scores)


def fit_weights(evidence: Sequence[Evidence], truths: Sequence[int]) -> tuple[float, ...]:
    stacked = _stack(evidence, truths)
    count = stacked[0].shape[2]
    fitted = minimize(_loss, np.full(count, 0.3 / count), stacked, bounds=[(1e-3, 5)] * count)
    return tuple(fitted.x.round(4).tolist())


def tune_scorer(decoder: Decoder, name: str, examples: Sequence[Example]) -> ScorerSettings:
    """Fit the numbers against the words that rival the right one, then try spectral landmarks."""
    start = decoder.scorers[name]
    trees, truths = [], [truth for _, truth in examples]
    for recording, truth in examples:
        rivals = decoder.tree(name).search(decoder.landmark_scores(name, recording), _RIVALS).words
        trees.append(decoder.tree(name).restricted_to(np.union1d(rivals, [truth])))

    def loss(settings: ScorerSettings) -> float:
        decoder.scorers[name], evidence = settings, []
        for (recording, _), tree in zip(examples, trees):
            ranking = tree.search(decoder.landmark_scores(name, recording), None, settings.rule_cost)
            leads = ranking.scores - ranking.scores[:1].sum()
            evidence.append(Evidence(ranking.words, leads[:, None], decoder.log_priors(ranking.words)))
        stacked = _stack(evidence, truths)
        return minimize_scalar(
            lambda scale: _loss(np.array([scale]), *stacked), bounds=(0.01, 3), options={"xatol": 0.003}
        ).fun

    def settings_at(steps: np.ndarray) -> ScorerSettings:
        values = {
            key: round(getattr(start, key) + size * step, 3)
            for (key, size), step in zip(_STEPS.items(), steps.tolist())
        }
        return replace(
            start, **{key: value if key == "crossing_bonus" else abs(value) for key, value in values.items()}
        )

    found = minimize(lambda steps: loss(settings_at(steps)), np.zeros(len(_STEPS)), method="COBYQA", options=_EFFORT)
    best, lowest = settings_at(found.x), found.fun
    spectral = replace(best, landmarks="spectral")
    decoder.scorers[name] = spectral if loss(spectral) < lowest else best
    return decoder.scorers[name]


def _close_calls(stage: Stage, evidence: Sequence[Evidence]) -> list[Evidence]:
    """Leave no words where the stage would end the cascade, so that a costly rescorer hears only the rest."""
    sure = [stage.is_sure(weigh(own, stage)[0]) for own in evidence]
    return [own.of(slice(0)) if ends else own for own, ends in zip(evidence, sure)]


def tune_systems(decoder: Decoder, settings: DecoderSettings, examples: Sequence[Example]) -> dict[str, list[Stage]]:
    """Return the systems with every stage's weights fitted and every `best_of` decided."""
    truths = [truth for _, truth in examples]
    done: dict[tuple[Stage, ...], tuple[Stage, Sequence[Evidence]]] = {}  # Systems often start alike.

    def fit(stages: tuple[Stage, ...]) -> tuple[Stage, Sequence[Evidence]]:
        if stages not in done:
            stage = stages[-1]
            earlier: Sequence[Evidence | None] = fit(stages[:-1])[1] if stages[:-1] else [None] * len(examples)
            if stages[:-1] and any(settings.scorers[name].model in settings.rescorers for name in stage.scorers):
                earlier = _close_calls(*fit(stages[:-1]))
            if stage.best_of:
                rivals = [fit((replace(settings.systems[name][0], cohort=stage.cohort),)) for name in stage.best_of]
                done[stages] = max(rivals, key=lambda rival: sum(t in own.words for own, t in zip(rival[1], truths)))
            else:
                bounded = replace(stage, exhaustive=False)
                evidence = [
                    decoder.gather(recording, bounded, own)[0] for (recording, _), own in zip(examples, earlier)
                ]
                stage = replace(stage, weights=fit_weights(evidence, truths))
                done[stages] = stage, [weigh(own, stage)[1] for own in evidence]
        return done[stages]

    return {
        name: [fit(tuple(stages[: index + 1]))[0] for index in range(len(stages))]
        for name, stages in settings.systems.items()
    }
