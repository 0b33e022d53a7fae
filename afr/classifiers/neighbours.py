"""Exact nearest neighbours under Euclidean distance.

The points are cut into leaves along their principal axes. A block of nearby queries visits the leaves nearest first;
one matrix product screens a leaf for the queries whose current k-th distance reaches its bounding box, and the few
points that pass are measured directly. Equally distant points rank by index, so the result is unique.
"""

import math
from concurrent.futures import ThreadPoolExecutor

import numpy as np
from threadpoolctl import threadpool_info, threadpool_limits

from afr.classifiers.transforms import principal_axes
from afr.compiled import kernel

_BOX_AXES = 32
_QUERY_BLOCK = 512
_CHUNK = 16384
_DISTANCES_AT_A_TIME = 1 << 26  # on a GPU
# A key holds the bits of a float32 squared distance above 32 bits of index, so keys sort by distance, then by index.
_NOTHING = np.int64(0x7F800000FFFFFFFF)  # the key of an infinite distance
_FAST = {"reassoc", "contract", "nsz"}


class NeighbourIndex:
    """Holds (points, values) float32 for repeated searches. Without `copy`, it reorders the array it is given."""

    def __init__(self, points: np.ndarray, *, copy: bool = True) -> None:
        self._mean = points.mean(axis=0, dtype=np.float64).astype(np.float32)
        sample = points[:: max(1, len(points) // _CHUNK)] - self._mean
        self._axes = principal_axes((sample.T @ sample).astype(np.float64))[:, :_BOX_AXES].astype(np.float32)
        rotated = self._rotate(points)
        # Boxes rule out little in many dimensions, where larger products run nearer the machine's peak.
        self._order, self._starts = _partition(rotated, 128 if points.shape[1] <= 64 else 1024)
        _reorder(rotated, self._order)
        # Each leaf's bounding box, as (axes, leaves).
        self._low = np.ascontiguousarray(np.minimum.reduceat(rotated, self._starts[:-1]).T)
        self._high = np.ascontiguousarray(np.maximum.reduceat(rotated, self._starts[:-1]).T)
        self._points = np.array(points, order="C") if copy else np.ascontiguousarray(points)
        _reorder(self._points, self._order)
        self._norms = np.einsum("ij,ij->i", self._points, self._points)

    def _rotate(self, points: np.ndarray) -> np.ndarray:
        rotated = np.empty((len(points), self._axes.shape[1]), np.float32)
        for first in range(0, len(points), _CHUNK):
            rotated[first : first + _CHUNK] = (points[first : first + _CHUNK] - self._mean) @ self._axes
        return rotated

    def search(self, queries: np.ndarray, k: int, device: str = "cpu") -> tuple[np.ndarray, np.ndarray]:
        """Return (distances, indices), each (queries, k) and nearest first, using as many threads as BLAS may."""
        keys = np.empty((len(queries), k), np.int64)
        if device != "cpu":
            self._search_with_torch(queries, keys, device)
        elif len(queries):
            rotated = self._rotate(queries)
            order, starts = _partition(rotated, _QUERY_BLOCK)
            index = (self._points, self._norms, self._order, self._starts, self._low, self._high)

            def search_block(rows: np.ndarray) -> None:
                keys[rows] = np.sort(_search_block(queries[rows], rotated[rows], k, *index), axis=1)

            threads = max([pool["num_threads"] for pool in threadpool_info() if pool["user_api"] == "blas"], default=1)
            search_block(order[:1])  # loads the BLAS that compiled code calls, so that the limit below reaches it
            with threadpool_limits(1), ThreadPoolExecutor(threads) as pool:
                list(pool.map(search_block, np.split(order, starts[1:-1])))
        squared, indices = (keys >> 32).astype(np.int32).view(np.float32), keys.astype(np.int32)
        return np.sqrt(squared), indices

    def _search_with_torch(self, queries: np.ndarray, keys: np.ndarray, device: str) -> None:
        import torch

        points, order = torch.from_numpy(self._points).to(device).double(), torch.from_numpy(self._order).to(device)
        step = max(1, _DISTANCES_AT_A_TIME // len(points))
        for first in range(0, len(queries), step):
            squared = torch.cdist(torch.tensor(queries[first : first + step], device=device).double(), points) ** 2
            all_keys = (squared.float().view(torch.int32).long() << 32) | order
            keys[first : first + step] = all_keys.topk(keys.shape[1], largest=False).values.cpu().numpy()


def _partition(rotated: np.ndarray, size: int) -> tuple[np.ndarray, np.ndarray]:
    """Order points into leaves of at most `size` by cutting the widest axis; return the order and the leaves' edges."""
    order, starts = np.arange(len(rotated)), []
    waiting = [(0, len(rotated))]
    while waiting:
        first, last = waiting.pop()
        if last - first <= size:
            starts.append(first)
            continue
        members = order[first:last]
        leaves = math.ceil(len(members) / size)
        middle = leaves // 2 * size  # Every leaf but the last is full.
        axis = _widest_axis(rotated, members[:: max(1, len(members) // 256)].copy())
        members[:] = members[np.argpartition(rotated[members, axis], middle)]
        waiting += [(first + middle, last), (first, first + middle)]
    return order, np.array([*starts, len(rotated)])


@kernel()
def _reorder(points: np.ndarray, order: np.ndarray) -> None:
    """Make `points` into `points[order]` with no second copy, by following each cycle of the order."""
    placed = np.zeros(len(order), np.bool_)
    for first in range(len(order)):
        row = first
        while not placed[row]:
            placed[row] = True
            if order[row] != first:
                own, other = points[row], points[order[row]]
                for value in range(len(own)):
                    own[value], other[value] = other[value], own[value]
            row = order[row]


@kernel(fastmath=_FAST)
def _widest_axis(rotated: np.ndarray, members: np.ndarray) -> int:
    sums, squares = np.zeros(rotated.shape[1]), np.zeros(rotated.shape[1])
    for member in members:
        for axis in range(rotated.shape[1]):
            sums[axis] += rotated[member, axis]
            squares[axis] += rotated[member, axis] ** 2
    return int(np.argmax(squares - sums * sums / len(members)))


@kernel(fastmath=_FAST)
def _box_distances(rotated: np.ndarray, low: np.ndarray, high: np.ndarray, slack: np.float32) -> np.ndarray:
    """Return a lower bound on the squared distance from each query to each leaf."""
    bounds = np.zeros((len(rotated), low.shape[1]), np.float32)
    for query in range(len(rotated)):
        row = bounds[query]
        for axis in range(rotated.shape[1]):
            above, below = rotated[query, axis] + slack, rotated[query, axis] - slack
            lows, highs = low[axis], high[axis]
            for leaf in range(len(row)):
                gap = max(max(lows[leaf] - above, below - highs[leaf]), np.float32(0))
                row[leaf] += gap * gap
    return bounds


@kernel(inline="always")
def _replace_largest(heap: np.ndarray, key: int) -> None:
    """Put a key in place of the root of a heap that has four children a node."""
    node = 0
    while 4 * node + 4 < len(heap):
        first = 4 * node + 1
        left, right = first + (heap[first + 1] > heap[first]), first + 2 + (heap[first + 3] > heap[first + 2])
        child = right if heap[right] > heap[left] else left
        if heap[child] <= key:
            break
        heap[node], node = heap[child], child
    heap[node] = key


@kernel(nogil=True, fastmath=_FAST)
def _search_block(
    queries: np.ndarray,
    rotated: np.ndarray,
    k: int,
    points: np.ndarray,
    norms: np.ndarray,
    order: np.ndarray,
    starts: np.ndarray,
    low: np.ndarray,
    high: np.ndarray,
) -> np.ndarray:
    """Return the keys of each query's k nearest points, unordered."""
    count, values = queries.shape
    rounding = np.float32((values + 8) * 2.0**-23)  # bounds the relative error of a float32 dot product
    shrink = np.float32(1 - rounding)
    query_norms = (queries * queries).sum(axis=1)
    reach = max(np.abs(rotated).max(), np.abs(low).max(), np.abs(high).max())
    bounds = _box_distances(rotated, low, high, np.float32(4 * rounding * reach))
    heaps = np.full((count, k + 4), -1, np.int64)  # The padding gives every parent four children.
    heaps[:, :k] = _NOTHING
    limits = np.full(count, np.inf, np.float32)  # each query's k-th squared distance so far
    limit_bits = limits.view(np.int32)
    widest = np.diff(starts).max()
    active, gathered = np.empty(count, np.int64), np.empty_like(queries)
    buffer, passed = np.empty(count * widest, np.float32), np.empty(widest + 1, np.uint32)
    measured = np.empty(widest, np.float32)
    measured_bits = measured.view(np.int32)
    by_leaf = np.ascontiguousarray(bounds.T)
    # A query meets its own nearest leaves in a first round, so that its limit is tight in the second.
    nearest = np.empty(count, np.float32)
    for query in range(count):
        nearest[query] = _small_value(bounds[query], 2 + 6 * k // widest)
    leaves = np.argsort(bounds.sum(axis=0))
    for first_round in (True, False):
        for leaf in leaves:
            size = 0
            for query in range(count):
                bound = by_leaf[leaf, query]
                in_this_round = (bound <= nearest[query]) == first_round
                within_reach = bound * shrink <= limits[query]
                active[size] = query  # It is overwritten unless it counts: a branch here would be mispredicted.
                size += in_this_round & within_reach
            if size == 0:
                continue
            # Screen by |q - p|^2 = |q|^2 - 2 q.p + |p|^2, with each term rounded in the point's favour.
            for row in range(size):
                source, target = queries[active[row]], gathered[row]
                for value in range(values):
                    target[value] = -2 * source[value]
            start, width = starts[leaf], starts[leaf + 1] - starts[leaf]
            members, lowered = points[start : start + width], norms[start : start + width] * shrink
            products = buffer[: size * width].reshape(size, width)
            np.dot(gathered[:size], members.T, products)
            for row in range(size):
                query, product = active[row], products[row]
                threshold = np.float32(limits[query] * (1 + rounding) - query_norms[query] * shrink)
                hits = np.int32(0)  # Counting in 32 bits vectorizes, and most rows end here.
                for member in range(width):
                    hits = np.int32(hits + np.int32(product[member] + lowered[member] <= threshold))
                if hits == 0:
                    continue
                found = np.uint32(0)
                for member in range(width):
                    passed[found] = member
                    found = np.uint32(found + (product[member] + lowered[member] <= threshold))
                own, heap = queries[query], heaps[query]
                for hit in range(found):
                    other, total = members[passed[hit]], np.float32(0)
                    for value in range(values):
                        total += (own[value] - other[value]) * (own[value] - other[value])
                    measured[hit] = total
                for hit in range(found):
                    key = (np.int64(measured_bits[hit]) << 32) | order[start + passed[hit]]
                    if key < heap[0]:
                        _replace_largest(heap, key)
                limit_bits[query] = heap[0] >> 32
    return heaps[:, :k]


@kernel()
def _small_value(values: np.ndarray, rank: int) -> float:
    """Return the rank-th smallest value, for a small rank."""
    smallest = np.full(rank, np.inf, np.float32)
    for value in values:
        if value < smallest[-1]:
            place = rank - 1
            while place and smallest[place - 1] > value:
                smallest[place] = smallest[place - 1]
                place -= 1
            smallest[place] = value
    return smallest[-1]
