"""Moves boundaries to where the spectrum passes from one sound to the next.

Forced alignment alone lets a state learn the transition beside it, so words start some 40 ms early after a pause and
end late. A phonetician puts the boundary in the middle of the change.
"""

from collections.abc import Collection, Sequence

import numpy as np

from afr.compiled import kernel
from afr.search.alignment import GAP, Aligned

_REACH = 4  # frames that a boundary may move
_TYPICAL = 10  # frames beside a boundary that stand for a sound


def sharpen(path: Sequence[Aligned], spectra: np.ndarray, closures: Collection[int]) -> list[Aligned]:
    """Return the path with better boundaries. A closure after a pause cannot be heard, so it joins the pause."""
    heard: list[Aligned] = []
    for one, following in zip(path, [*path[1:], None]):
        if heard and heard[-1].unit == 0 and one.unit in closures and following and following.word == one.word:
            heard[-1] = Aligned(GAP, 0, heard[-1].first, one.end)
        else:
            heard.append(one)
    edges = _sharpen(np.array([0, *(one.end for one in heard)]), spectra).tolist()
    return [Aligned(one.word, one.unit, first, end) for one, first, end in zip(heard, edges, edges[1:])]


@kernel(nogil=True)
def _sharpen(edges: np.ndarray, spectra: np.ndarray) -> np.ndarray:
    for index in range(1, len(edges) - 1):
        edge = edges[index]
        left, right = min(edge - edges[index - 1], _TYPICAL), min(edges[index + 1] - edge, _TYPICAL)
        before = spectra[edge - left + left // 4 : edge - left // 4].sum(axis=0) / (left - 2 * (left // 4))
        after = spectra[edge + right // 4 : edge + right - right // 4].sum(axis=0) / (right - 2 * (right // 4))
        first, last = max(edges[index - 1] + 2, edge - _REACH), min(edges[index + 1] - 2, edge + _REACH)
        misfit, least = 0.0, np.inf
        for candidate in range(first, last + 1):
            if misfit < least:
                least, edges[index] = misfit, candidate
            misfit += ((spectra[candidate] - before) ** 2 - (spectra[candidate] - after) ** 2).sum()
    return edges
