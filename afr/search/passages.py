"""Scores for one speaker's passage of a conversation, in which other people may talk too.

A frame of one channel is mostly the loudest speaker's. So a speaker may pause wherever another's words explain the
sound, at the cost that those words have, and may speak unheard there at a higher one.
"""

from collections.abc import Sequence

import numpy as np

from afr.features.channels import Span, marked
from afr.search.alignment import GAP, Aligned
from afr.search.fit import frame_costs
from afr.search.graph import STATES

MARGIN = 70  # frames by which a turn's words may lie outside its times
UNCLAIMED = np.inf
# Frames outside a turn's times, and what speaking there costs: a word said twice goes to the time that was marked.
_DISTANCES, _OUTSIDE_COSTS = (0, 20, 50, MARGIN), (0, 0.05, 0.3, 1.5)
_MASKED_COST = 2.3  # a frame, of speaking below another
_MASKED_SHARE = 0.15  # of its own cost that a masked sound keeps, so that it goes where there is a trace of it


def claims_of(path: list[Aligned], scores: np.ndarray) -> np.ndarray:
    """Return the cost at which a path's words explain each frame, or UNCLAIMED."""
    claims = np.full(len(scores), UNCLAIMED, np.float32)
    if written := [one for one in path if one.word != GAP]:
        claims[marked([(one.first, one.end) for one in written], len(scores))] = frame_costs(written, scores)
    return claims


def _distances(hints: Sequence[Span], frames: int) -> np.ndarray:
    """Return how far each frame lies from the nearest hint."""
    edges = np.concatenate([[-np.inf], np.sort(np.ravel(hints)), [np.inf]])
    centres = np.arange(frames) + 0.5
    after = np.searchsorted(edges, centres)
    return np.where(marked(hints, frames), 0, np.minimum(edges[after] - centres, centres - edges[after - 1]))


def among_others(scores: np.ndarray, hints: Sequence[Span], shared: np.ndarray, claims: np.ndarray) -> np.ndarray:
    """Return a speaker's own scores, given the frames that their turns are said to take.

    Any speech counts as a pause outside those, and in the frames that are `shared` with someone else's turn. `claims`
    are those of the others on this channel.
    """
    own, phones, distances = scores.astype(np.float32), slice(STATES, -STATES), _distances(hints, len(scores))
    outside, claimed = distances > 0, claims < UNCLAIMED
    pause = np.maximum(own[:, 0], np.where(outside | shared, own[:, -1], -np.inf))
    own[:, :STATES] = np.maximum(pause, -claims)[:, None]
    masked = _MASKED_SHARE * own[claimed, phones] - claims[claimed, None] - _MASKED_COST
    own[claimed, phones] = np.maximum(own[claimed, phones], masked)
    own[outside, phones] -= np.interp(distances[outside], _DISTANCES, _OUTSIDE_COSTS)[:, None]
    return own
