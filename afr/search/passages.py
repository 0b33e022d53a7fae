"""Searches one speaker's passage of a conversation, in which other people may talk too.

A frame of one channel is mostly the loudest speaker's. So a speaker may pause wherever another's words explain the
sound, at the cost that those words have, and may speak unheard there at a higher one.
"""

import numpy as np

from afr.search.alignment import GAP, Aligned
from afr.search.fit import frame_costs
from afr.search.graph import STATES

UNCLAIMED = np.inf
_OUTSIDE_COST = 0.05  # a frame, of speaking outside the times that were given: enough to break a tie
_MASKED_COST = 2.3  # a frame, of speaking below another
_MASKED_SHARE = 0.15  # of its own cost that a masked sound keeps, so that it goes where there is a trace of it


def claims_of(path: list[Aligned], scores: np.ndarray) -> np.ndarray:
    """Return the cost at which a path's words explain each frame, or UNCLAIMED."""
    claims = np.full(len(scores), UNCLAIMED, np.float32)
    if written := [one for one in path if one.word != GAP]:
        claims[np.repeat([one.word != GAP for one in path], [one.length for one in path])] = frame_costs(
            written, scores
        )
    return claims


def among_others(scores: np.ndarray, outside: np.ndarray, shared: np.ndarray, claims: np.ndarray) -> np.ndarray:
    """Return a speaker's own scores for some frames.

    Any speech counts as a pause in those that are `outside` their utterances or `shared` with someone else's.
    `claims` are those of the others on this channel.
    """
    own, phones = scores.astype(np.float32), slice(STATES, -STATES)
    pause = np.maximum(own[:, 0], np.where(outside | shared, own[:, -1], -np.inf))
    own[:, :STATES] = np.maximum(pause, -claims)[:, None]
    claimed = np.flatnonzero(claims < UNCLAIMED)
    masked = _MASKED_SHARE * own[claimed, phones] - claims[claimed, None] - _MASKED_COST
    own[claimed, phones] = np.maximum(own[claimed, phones], masked)
    own[outside, phones] -= _OUTSIDE_COST
    return own
