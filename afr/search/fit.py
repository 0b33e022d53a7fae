"""How badly a transcript fits its sound, on a scale from 0 to WORST."""

from collections.abc import Iterable, Sequence

import numpy as np

from afr.records import Pronunciations
from afr.search.alignment import GAP, Aligned
from afr.search.graph import STATES

WORST = 5.0  # a frame: about what a wrong word costs
_FRAMES_A_PHONE = 8


def frame_costs(path: Sequence[Aligned], scores: np.ndarray) -> np.ndarray:
    """Return how far the unit of each of a path's frames scores below the best one there."""
    frames = np.concatenate([np.arange(one.first, one.end) for one in path])
    units = np.repeat([one.unit for one in path], [one.length for one in path])
    return -scores[frames[:, None], STATES * units[:, None] + np.arange(STATES)].max(axis=1).astype(np.float32)


def misfit(path: Sequence[Aligned], scores: np.ndarray, unheard: Iterable[Pronunciations]) -> float:
    """Return the mean cost of a frame of speech. Unwritten speech and `unheard` words count as the WORST."""
    if not (written := [one for one in path if one.word != GAP]):
        return WORST
    any_speech = scores.shape[1] // STATES - 1
    lost = sum(int((scores[u.first : u.end, 0] < 0).sum()) for u in path if (u.word, u.unit) == (GAP, any_speech))
    lost += _FRAMES_A_PHONE * sum(len(own[0]) if own else 1 for own in unheard)
    costs = frame_costs(written, scores)
    return min(float(costs.sum() + WORST * lost) / (len(costs) + lost), WORST)
