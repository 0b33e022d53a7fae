"""Approximate neighbours from FAISS's inverted file, which beats our exact search at millions of points."""

import faiss
import numpy as np

_PROBES = 4


class ApproximateIndex:
    """Searches only the clusters nearest to a query. It has `NeighbourIndex`'s interface, on the CPU alone."""

    def __init__(self, points: np.ndarray) -> None:
        self._index = faiss.IndexIVFFlat(faiss.IndexFlatL2(points.shape[1]), points.shape[1], 1 + len(points) // 4000)
        self._index.train(points[:: max(1, len(points) // 50_000)])
        self._index.add(points)

    def search(self, queries: np.ndarray, k: int, device: str = "cpu") -> tuple[np.ndarray, np.ndarray]:
        squares, found = np.empty((len(queries), k), np.float32), np.full((len(queries), k), -1)
        for probes in (_PROBES, self._index.nlist):  # Small clusters may hold fewer than k points.
            short = found[:, -1] < 0
            self._index.nprobe = probes
            squares[short], found[short] = self._index.search(queries[short], k)
        return np.sqrt(squares), found
