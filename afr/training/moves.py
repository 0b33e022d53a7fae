"""A view's table as a short list of moves, so that a step of the forward algorithm need not visit every pair of units.

A move is a class and the unit that it leads to; it starts from all the units that the table ties together there. Their
probabilities are added through a binary tree over the units, in which a run of tied units is a few nodes. The work
grows with the number of classes and units. Nothing is subtracted, so float32 keeps even tiny probabilities precise.
"""

from collections.abc import Iterator

import numpy as np
import torch
from scipy.sparse import coo_array, sparray
from scipy.sparse.csgraph import connected_components


class Sums:
    """Multiplies (columns, batch) by a sparse matrix of ones. PyTorch's sparse tensors are slower at this size."""

    def __init__(self, matrix: sparray, device: torch.device) -> None:
        rows = matrix.tocsr()
        self._members = torch.tensor(rows.indices, dtype=torch.int64, device=device)
        self._starts = torch.tensor(rows.indptr, dtype=torch.int64, device=device)

    def __call__(self, values: torch.Tensor) -> torch.Tensor:
        return torch.embedding_bag(values, self._members, self._starts, include_last_offset=True)[0]


class Moves:
    """`classes` gives each move's class. All else maps (units, batch) to (moves, batch), or sums over moves."""

    def __init__(self, table: np.ndarray, device: torch.device) -> None:
        units = table.shape[1]
        node_units, nodes, targets, classes = _cover(table.astype(np.int64))
        keys, move_of = np.unique(classes * units + targets, return_inverse=True)
        move_classes, move_targets = np.divmod(keys, units)
        moves = np.arange(len(keys))
        move_nodes = _ones(move_of, nodes, (len(moves), node_units.shape[0]))
        unit_moves = _ones(move_targets, moves, (units, len(moves)))
        self.units, self.classes = units, torch.tensor(move_classes, device=device)
        self._tree, self._tree_back = Sums(node_units, device), Sums(node_units.T, device)
        self._starts, self._starts_back = Sums(move_nodes, device), Sums(move_nodes.T, device)
        self.sum_by_target, self.of_target = Sums(unit_moves, device), Sums(unit_moves.T, device)
        self.sum_by_class = Sums(_ones(move_classes, moves, (table.max() + 1, len(moves))), device)

    def of_sources(self, by_unit: torch.Tensor) -> torch.Tensor:
        """Return, for each move, the sum over the units that it starts from."""
        return self._starts(self._tree(by_unit))

    def sum_by_source(self, by_move: torch.Tensor) -> torch.Tensor:
        """Return, for each unit, the sum over the moves that start from it."""
        return self._tree_back(self._starts_back(by_move))


class BigramMoves:
    """The same for classes that stay in each unit and then enter each, with a (units, units) bigram for each row."""

    def __init__(self, bigrams: torch.Tensor) -> None:
        self._bigrams, self._backwards, self.units = bigrams, bigrams.mT.contiguous(), bigrams.shape[1]
        self.classes = torch.arange(2 * self.units, device=bigrams.device)

    def of_sources(self, by_unit: torch.Tensor) -> torch.Tensor:
        return torch.cat([by_unit, _times(by_unit, self._bigrams)])

    def sum_by_source(self, by_move: torch.Tensor) -> torch.Tensor:
        staying, entering = by_move.chunk(2)
        return staying + _times(entering, self._backwards)

    def sum_by_target(self, by_move: torch.Tensor) -> torch.Tensor:
        return torch.add(*by_move.chunk(2))

    def of_target(self, by_unit: torch.Tensor) -> torch.Tensor:
        return torch.cat([by_unit, by_unit])

    def sum_by_class(self, by_move: torch.Tensor) -> torch.Tensor:
        return by_move


def _times(columns: torch.Tensor, matrices: torch.Tensor) -> torch.Tensor:
    """Multiply each column of (units, rows) by its row's matrix."""
    return torch.bmm(columns.T.contiguous()[:, None], matrices)[:, 0].T


def _ones(rows: np.ndarray, columns: np.ndarray, shape: tuple[int, int]) -> sparray:
    return coo_array((np.ones(len(rows), np.float32), (rows, columns)), shape)


def _cover(table: np.ndarray) -> tuple[sparray, np.ndarray, np.ndarray, np.ndarray]:
    """Cover each column of a table with the largest nodes that have one class.

    Return the (nodes, units) matrix of each node's units, and each piece's node, target and class.
    """
    units = np.arange(table.shape[1])
    members = list(units[:, None])  # Staying in a unit starts from that unit alone.
    pieces = [(units, units, table[-1])]
    for family in _families(table[:-1]):
        for sources, targets in _tree_nodes(family, table[family], units):
            pieces.append((np.full(len(targets), len(members)), targets, table[sources[0], targets]))
            members.append(sources)
    node_of_member = np.repeat(np.arange(len(members)), [len(own) for own in members])
    nodes, targets, classes = np.hstack(pieces)
    return _ones(node_of_member, np.concatenate(members), (len(members), len(units))), nodes, targets, classes


def _families(crossings: np.ndarray) -> list[np.ndarray]:
    """Group the units that are left through a common class, such as all nasals. Each family gets its own tree."""
    units, size = len(crossings), len(crossings) + crossings.max() + 1
    links = _ones(np.repeat(np.arange(units), units), units + crossings.ravel(), (size, size))
    family_of = connected_components(links, directed=False)[1][:units]
    return [np.flatnonzero(family_of == family) for family in np.unique(family_of)]


def _tree_nodes(units: np.ndarray, rows: np.ndarray, pending: np.ndarray) -> Iterator[tuple[np.ndarray, np.ndarray]]:
    """Yield each node's units, and the targets for which it is the largest node whose `rows` agree on the class."""
    agreed = (rows[:, pending] == rows[0, pending]).all(axis=0)
    if agreed.any():
        yield units, pending[agreed]
    if not agreed.all():
        half = len(units) // 2
        yield from _tree_nodes(units[:half], rows[:half], pending[~agreed])
        yield from _tree_nodes(units[half:], rows[half:], pending[~agreed])
