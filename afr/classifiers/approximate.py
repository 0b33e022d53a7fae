"""Approximate neighbours from FAISS's inverted file, which beats our exact search at millions of points."""

import faiss
import numpy as np

_PROBES = 4
_POINTS_A_CLUSTER = 4000
_POINTS_TO_CLUSTER = 50_000  # The centres are found on a sample.


class ApproximateIndex:
    """Searches only the clusters nearest to a query. It has `NeighbourIndex`'s interface, on the CPU alone."""

    def __init__(self, points: np.ndarray) -> None:
        values, clusters = points.shape[1], 1 + len(points) // _POINTS_A_CLUSTER
        self._index = faiss.IndexIVFFlat(faiss.IndexFlatL2(values), values, clusters)
        self._index.train(points[:: max(1, len(points) // _POINTS_TO_CLUSTER)])
        self._index.add(points)

    def search(self, queries: np.ndarray, k: int, device: str = "cpu") -> tuple[np.ndarray, np.ndarray]:
        squares, found = np.empty((len(queries), k), np.float32), np.full((len(queries), k), -1)
        for probes in (_PROBES, self._index.nlist):  # Small clusters may hold fewer than k points.
            short = found[:, -1] < 0
            self._index.nprobe = probes
            squares[short], found[short] = self._index.search(queries[short], k)
        return np.sqrt(squares), found
