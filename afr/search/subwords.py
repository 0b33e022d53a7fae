"""Decoding with no word list: sub-word units under a bigram, and retrieval of words from the phones found."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from afr.compiled import kernel
from afr.features.spectral import FRAME_SHIFT
from afr.phonology.rules import Phonology, Units
from afr.records import Interval
from afr.search.graph import START, UnitGraph, segments
from afr.search.tree import Ranking

PAUSE = 0


@dataclass(frozen=True)
class SubwordSettings:
    pieces: int = 400
    language_weight: float = 2.0
    piece_bonus: float = 1.0
    beam: float = 25.0


@dataclass(frozen=True)
class Decoded:
    pieces: list[Interval]  # labelled with their phones, joined by _
    units: list[str]  # as they were pronounced


class SubwordDecoder:
    """A loop over pieces. Piece 0 is the pause; a piece with no phones cannot be heard and is left out."""

    def __init__(
        self, pieces: Sequence[tuple[str, ...]], bigram: np.ndarray, phonology: Phonology, settings: SubwordSettings
    ) -> None:
        self._pieces, self._names, self._beam = pieces, phonology.units, settings.beam
        variants: list[tuple[int, Units, int]] = [(PAUSE, (0,), 0)]
        for number, piece in enumerate(pieces):
            variants += [(number, *one) for one in phonology.variants((piece,) if piece else ()) if one.changes <= 1]
        owners, strings, changes = zip(*variants)
        lengths = np.array([len(string) for string in strings])
        lasts = np.cumsum(lengths) - 1
        firsts = lasts - lengths + 1
        self._units = [unit for string in strings for unit in string]
        self._owners, self._firsts = np.repeat(owners, lengths), set(firsts.tolist())
        costs = (
            -settings.language_weight * bigram[np.ix_((PAUSE, *owners), owners)]
            - settings.piece_bonus
            + np.array(changes)
        )
        costs[0, 0] = 0
        sources, targets = np.meshgrid(np.append(START, lasts), firsts, indexing="ij")
        inner = np.setdiff1d(np.arange(len(self._units)), lasts)
        edges = [
            np.stack([sources, targets, costs], axis=2).reshape(-1, 3),
            np.stack([inner, inner + 1, 0 * inner], axis=1),
        ]
        self._graph = UnitGraph(self._units, np.concatenate(edges), lasts.tolist())

    def decode(self, scores: np.ndarray) -> Decoded:
        found = [s for s in segments(self._graph.best_states(scores, self._beam)[0]) if self._owners[s.node] != PAUSE]
        pieces: list[Interval] = []
        for segment in found:
            start = segment.first * FRAME_SHIFT if segment.node in self._firsts else pieces.pop().start
            pieces.append(
                Interval(start, segment.end * FRAME_SHIFT, "_".join(self._pieces[self._owners[segment.node]]))
            )
        return Decoded(pieces, [self._names[self._units[segment.node]] for segment in found])


class Retriever:
    """Ranks a lexicon's words by edit distance, in which phones that share features are cheap to confuse."""

    def __init__(self, pronunciations: Sequence[Sequence[tuple[str, ...]]], phonology: Phonology) -> None:
        self._phonology = phonology
        flat = [(word, self._encode(one)) for word, own in enumerate(pronunciations) for one in own]
        self._words = np.array([word for word, _ in flat])
        self._codes = np.concatenate([codes for _, codes in flat])
        self._starts = np.cumsum([0, *(len(codes) for _, codes in flat)])
        rows = np.array([[-1] * len(phonology.table.features), *phonology.table.rows.values()])
        self._costs = (0.5 + 0.9 * (rows[:, None] != rows).mean(axis=2)) * (1 - np.eye(len(rows)))

    def _encode(self, phones: Sequence[str]) -> np.ndarray:
        """A two-part phone is known by its last part."""
        return np.array([self._phonology.readings(phone)[0][-1] for phone in phones], np.int64)

    def rank(self, phones: Sequence[str], count: int) -> Ranking:
        distances = np.full(self._words[-1] + 1, np.inf)
        np.minimum.at(distances, self._words, _distances(self._encode(phones), self._codes, self._starts, self._costs))
        return Ranking.of(np.arange(len(distances)), -distances).top(count)


@kernel()
def _distances(heard: np.ndarray, codes: np.ndarray, starts: np.ndarray, costs: np.ndarray) -> np.ndarray:
    distances, row = np.empty(len(starts) - 1), np.empty(len(heard) + 1)
    for entry in range(len(distances)):
        for column in range(len(row)):
            row[column] = column
        for code in codes[starts[entry] : starts[entry + 1]]:
            diagonal = row[0]
            row[0] += 1
            for column in range(1, len(row)):
                best = min(diagonal + costs[code, heard[column - 1]], row[column] + 1, row[column - 1] + 1)
                diagonal, row[column] = row[column], best
        distances[entry] = row[-1]
    return distances
