"""Scores words with a model's views: internal landmarks by some of them, transitions by the same or others."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from typing import Literal

import numpy as np

from afr.errors import InputError
from afr.phonology.rules import Spellings
from afr.phonology.views import View
from afr.search.tree import LandmarkScores, LexicalTree


@dataclass(frozen=True)
class ScorerSettings:
    """`model` names a landmark model, or with no views a rescorer of words. The numbers are tuned on dev.

    A score is the mean over the views of log posterior - prior_scale x log prior. Internal landmarks are weighed by
    `internal_weight`, transitions gain `crossing_bonus`, and each phonological rule costs `rule_cost`.

    `internal_lm_weight` is the share of the model's own language model that is taken off a word's score. It is not
    tuned: a dev set of words that training never heard would always ask for more.
    """

    model: str
    internal: tuple[str, ...] = ()
    transition: tuple[str, ...] = ()
    landmarks: Literal["grid", "spectral"] = "grid"
    prior_scale: float = 0.7
    internal_weight: float = 0.25
    crossing_bonus: float = -1.0
    rule_cost: float = 0.5
    internal_lm_weight: float = field(default=0.0, metadata={"formerly": "familiarity_cost"})


class ViewCombination:
    """Units that no view tells apart form one class, and pairs that none tells apart share a row of scores."""

    def __init__(self, views: dict[str, View], internal: Sequence[str], transition: Sequence[str]) -> None:
        if unknown := sorted({*internal, *transition} - views.keys()):
            raise InputError(f"the model has no view '{unknown[0]}'; its views are {', '.join(views)}")
        self._views, self._internal, self._transition = views, internal, transition
        signatures = np.stack([views[name].classes[-1] for name in (*internal, *transition)], axis=1)
        # Silence must be class 0, whatever number a view gives it.
        signatures = np.column_stack([np.arange(len(signatures)) > 0, signatures])
        _, members, self.class_of_unit = np.unique(signatures, axis=0, return_index=True, return_inverse=True)
        # A pause inside a phrase is scored as silence, but is a class of its own, from which the phrase goes on.
        self.class_of_unit[0], members = len(members), np.append(members, 0)
        self._stays = [views[name].classes[-1, members] for name in internal]
        pairs = np.stack([views[name].classes[np.ix_(members, members)].ravel() for name in transition], axis=1)
        crossings, columns = np.unique(pairs, axis=0, return_inverse=True)
        self._crossings = list(crossings.T.copy())
        self.columns = np.vstack([len(members) + columns.reshape(len(members), -1), np.arange(len(members))])

    def tree(self, spellings: Spellings) -> LexicalTree:
        return LexicalTree.build(spellings, self.class_of_unit)

    def scores(
        self, log_posteriors: Callable[[str], np.ndarray], settings: ScorerSettings, landmarks: np.ndarray | None = None
    ) -> LandmarkScores:
        """`log_posteriors(view)` is (classes, steps). With `landmarks`, only those steps are scored."""

        def mean(names: Sequence[str], classes: Sequence[np.ndarray], weight: float, bonus: float) -> np.ndarray:
            total, priors = log_posteriors(names[0])[classes[0]], self._views[names[0]].log_priors[classes[0]]
            for name, own in zip(names[1:], classes[1:]):
                total += log_posteriors(name)[own]
                priors += self._views[name].log_priors[own]
            total *= weight / len(names)
            total += (bonus - weight * settings.prior_scale / len(names) * priors)[:, None]
            return total

        stays = mean(self._internal, self._stays, settings.internal_weight, 0)
        crossings = mean(self._transition, self._crossings, 1, settings.crossing_bonus)
        if landmarks is not None:  # A landmark stands for the steps nearest to it, any of which may hold the boundary.
            landmarks = landmarks[landmarks < stays.shape[1]]
            cells = np.append(0, (landmarks[:-1] + landmarks[1:]) // 2 + 1)
            stays, crossings = (np.maximum.reduceat(rows, cells, axis=1) for rows in (stays, crossings))
        return LandmarkScores(np.concatenate([stays, crossings]), self.columns)
