"""Chooses the settings of `search/boundary_times.py`, from short lists, to agree with transcribers' boundaries."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import partial

import numpy as np

from afr.search.boundary_cues import CUES, OFFSETS, cues_in_blocks
from afr.search.boundary_times import KINDS, TWINS, BoundarySettings, Chain, Weights
from afr.search.exact_times import TimedPath

_START = {"network": 0.5, "thirds": 0.5, "change": 1}
_ROUNDS = 2
_SHARED_WEIGHTS = (0, 0.125, 0.25, 0.5, 0.75, 1, 1.5, 2)
_DRIFT, _DRIFTS = "later", (0, -0.25, 0.25, -0.5, 0.5, -1, 1)
_OWN_WEIGHTS = (0, 0.5, 1, 1.5, 2, 3)
_ROW = {cue: row for row, cue in enumerate(CUES)}
_STRAY = 0.02  # the agreement that any time has, so that a transcriber's slip does not count for much
_SETTING_COST, _SQUARE_COST = 2.0, 0.5  # in log agreement: of any weight but 0, and of its square


@dataclass(frozen=True)
class Marks:
    """Transcribers' times, in ticks. Each is for one of all the boundaries of a Lattice, and counts by its weight."""

    boundaries: np.ndarray
    ticks: np.ndarray
    weights: np.ndarray


class Lattice:
    """The boundaries of many paths, in a row. `cues` is (CUES, boundaries, OFFSETS); `firsts` has each path's first."""

    def __init__(self, paths: Sequence[TimedPath]) -> None:
        self._chains = [Chain(path.segments, path.in_ipa) for path in paths]
        self.kinds = np.concatenate([chain.kinds for chain in self._chains])
        self.centres = np.concatenate([chain.centres for chain in self._chains])
        self.firsts = np.cumsum([0, *(len(chain.kinds) for chain in self._chains[:-1])])
        blocks = (cues for path in paths for cues in cues_in_blocks(path.segments, path.scores, path.sound))
        self.cues = np.concatenate([np.array([cue(own) for cue in CUES.values()], np.float16) for own in blocks], 1)

    def posteriors(self, settings: BoundarySettings) -> np.ndarray:
        evidence = np.zeros(self.cues.shape[1:], np.float32)
        for weights, cue in zip(settings.table[self.kinds].T, self.cues):
            used = np.flatnonzero(weights)
            evidence[used] += weights[used, None] * cue[used]
        pieces = zip(self._chains, np.split(evidence, self.firsts[1:]))
        return np.concatenate([chain.posteriors(own) for chain, own in pieces])


def _agreement(distances: np.ndarray) -> np.ndarray:
    """Half is for being within 20 ms of a mark, and half for being within a few, as a voice onset time needs."""
    return (0.5 / (1 + (distances / 10) ** 6) + 0.5 * np.exp(-((distances / 3.5) ** 2)) + _STRAY).astype(np.float32)


class _Trial:
    """Tries other weights for some marks' boundaries, while their neighbours' say stays as it is."""

    def __init__(self, lattice: Lattice, posteriors: np.ndarray, marks: Marks, chosen: np.ndarray) -> None:
        at = marks.boundaries[chosen]
        self._cues, self._weights = lattice.cues[:, at].astype(np.float32), marks.weights[chosen]
        self._evidence = np.log(posteriors[at] + np.float32(1e-30))
        self._agreement = _agreement(OFFSETS - (marks.ticks[chosen] - lattice.centres[at])[:, None])

    def choose(self, weights: Weights, cue: str, options: Sequence[float]) -> None:
        """Give a cue the best of some weights, in place of the one that it has in `weights`."""
        self._evidence -= np.float32(weights.pop(cue, 0)) * self._cues[_ROW[cue]]
        if best := max(options, key=partial(self._worth, cue)):
            weights[cue] = best
            self._evidence += np.float32(best) * self._cues[_ROW[cue]]

    def _worth(self, cue: str, weight: float) -> float:
        evidence = self._evidence + np.float32(weight) * self._cues[_ROW[cue]]
        likelihoods = np.exp(np.maximum(evidence - evidence.max(axis=1, keepdims=True), -40))
        expected = np.einsum("ij,ij->i", likelihoods, self._agreement) / likelihoods.sum(axis=1)
        return float(self._weights @ np.log(expected)) - _SQUARE_COST * weight**2 - _SETTING_COST * (weight != 0)


def choose_settings(lattice: Lattice, marks: Marks) -> BoundarySettings:
    """Each round chooses every weight again in turn: those of each kind, and then the shared ones."""
    shared, kinds = dict(_START), {kind: Weights() for kind in KINDS}
    kind_of_mark = np.array(list(KINDS))[lattice.kinds[marks.boundaries]]
    for _ in range(_ROUNDS):
        posteriors = lattice.posteriors(BoundarySettings(shared, kinds))
        for name, kind in KINDS.items():
            trial = _Trial(lattice, posteriors, marks, kind_of_mark == name)
            for cue, sign in [*kind.cues.items()] * 2:
                trial.choose(kinds[name], cue, [sign * weight for weight in _OWN_WEIGHTS])
                trial.choose(kinds[name], _DRIFT, _DRIFTS)
        trial = _Trial(lattice, lattice.posteriors(BoundarySettings(shared, kinds)), marks, kind_of_mark != TWINS)
        for cue in _START:
            trial.choose(shared, cue, _SHARED_WEIGHTS)
    return BoundarySettings(shared, kinds)
