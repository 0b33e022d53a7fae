"""The first paper's k-NN as a way to adapt: each hidden step borrows the classes of the voice's nearest steps."""

from collections.abc import Sequence
from copy import copy
from typing import Any

import numpy as np

from afr.acoustic.network import Network
from afr.acoustic.recording import Recording
from afr.adaptation.loss import SequenceLoss, Spelling
from afr.phonology.views import SEQUENCE

# Chosen on dev. Further than _NEAR, a cosine, the neighbours' vote fades; without that, it ruins all other words.
_NEIGHBOURS, _SHARPNESS = 8, 20
_MOST_SHARE, _NEAR, _FADE = 0.7, 0.85, 15


def with_neighbours(network: Network, examples: Sequence[tuple[Recording, Spelling]]) -> Network:
    """Return a network that mixes its posteriors with the neighbours' vote. It must have the units of all words."""
    view, (weight, bias) = network.views[SEQUENCE], network.head(SEQUENCE)
    loss, steps = (
        SequenceLoss(view, np.ones((view.classes.shape[1],) * 2)),
        [network.encode(own) for own, _ in examples],
    )
    classes = np.vstack([loss.shares(own @ weight.T + bias, words)[1] for own, (_, words) in zip(steps, examples)])
    mean = np.vstack(steps).mean(axis=0)

    def directions(hidden: np.ndarray) -> np.ndarray:
        return (hidden - mean) / np.linalg.norm(hidden - mean, axis=1, keepdims=True)

    known, classes = directions(np.vstack(steps)), classes.astype(np.float32)

    def log_posteriors(hidden: np.ndarray, name: str) -> np.ndarray:
        own = np.exp(network.view_log_posteriors(hidden, name))
        first = (len(hidden) + 1 - own.shape[1]) // 2  # A network that is not composed leaves out the padding.
        cosines = directions(hidden[first : first + own.shape[1]]) @ known.T
        nearest = np.argpartition(-cosines, _NEIGHBOURS, axis=1)[:, :_NEIGHBOURS]
        cosines = np.take_along_axis(cosines, nearest, axis=1)
        votes = np.exp(_SHARPNESS * cosines)
        voted = np.einsum("tk,tkc->ct", votes / votes.sum(axis=1, keepdims=True), classes[nearest])
        share = _MOST_SHARE / (1 + np.exp(_FADE * (_NEAR - cosines.max(axis=1))))
        return np.log((1 - share) * own + share * voted + 1e-20)

    changed: Any = copy(network)
    changed.view_log_posteriors, changed.for_phones = log_posteriors, lambda _: changed
    return changed
