"""The first paper's k-NN experiments: the spaces searched, the voting rules, and the choice of k and dimension."""

from collections import defaultdict
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from functools import partial

import numpy as np

from afr.classifiers.neighbours import NeighbourIndex
from afr.classifiers.transforms import Scatter, chunks
from afr.classifiers.voting import distance_weights, vote
from afr.errors import InputError

TRANSFORMS = ("raw", "pca", "lda", "joint-lda", "posteriors", "log-posteriors", "own-posteriors")
_QUERIES_AT_A_TIME = 20_000


@dataclass(frozen=True)
class KnnSettings:
    ks: tuple[int, ...] = (1, 2, 3, 5, 7, 10, 15, 20, 31, 50, 75, 100, 150, 200, 300)
    folds: int = 5
    queries_per_fold: int = 2500
    pca_dimensions: tuple[int, ...] = (25, 50, 75, 125)
    lda_dimensions: tuple[int, ...] = (15, 25, 40)

    def __post_init__(self) -> None:
        lists = (self.ks, self.pca_dimensions, self.lda_dimensions)
        if any(not values or values[0] < 1 or list(values) != sorted(set(values)) for values in lists):
            raise InputError("ks and the dimensions must be rising lists of numbers from 1")
        if self.folds < 2 or self.queries_per_fold < 1:
            raise InputError("folds must be at least 2 and queries_per_fold at least 1")


@dataclass(frozen=True)
class Space:
    """One search that serves several tasks. `dimension` is 0 where there is none to choose."""

    tasks: Sequence[int]
    dimension: int
    project: Callable[[np.ndarray], np.ndarray]

    def index(self, frames: np.ndarray, rows: np.ndarray) -> NeighbourIndex:
        """Return an index of `frames[rows]`. It is the only copy of them that is made."""
        points = np.empty((len(rows), self.project(frames[:1]).shape[1]), np.float32)
        for place, chunk in chunks(frames, rows):
            points[place] = self.project(chunk)
        return NeighbourIndex(points, copy=False)


def configurations(labels: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Return the combinations of feature values that occur in (frames, features), and each frame's."""
    codes = np.zeros(len(labels), np.int64)
    for column in labels.T:
        # Numbering the combinations afresh keeps the codes small; np.unique over whole rows is much slower.
        _, codes = np.unique(codes * (column.max() + 1) + column, return_inverse=True)
    _, first_frames = np.unique(codes, return_index=True)
    return labels[first_frames], codes


def spaces(
    transform: str,
    frames: np.ndarray,
    rows: np.ndarray,
    labels: np.ndarray,
    sizes: Sequence[int],
    settings: KnnSettings,
) -> Iterator[Space]:
    """Yield the candidate spaces for some rows, given their labels.

    The last task is the phones; posteriors come first in the frames, task by task.
    """
    tasks = range(len(sizes))
    if transform == "raw":
        yield Space(tasks, 0, np.ascontiguousarray)
    elif transform.endswith("posteriors"):
        yield from _posterior_spaces(transform, sizes)
    elif transform == "pca":
        scatter = Scatter(frames, rows)
        yield from _linear_spaces(tasks, scatter.mean, scatter.pca(), settings.pca_dimensions)
    elif transform == "lda":
        scatter = Scatter(frames, rows)
        for task in tasks:
            yield from _linear_spaces([task], scatter.mean, scatter.lda(labels[:, task]), settings.lda_dimensions)
    else:
        scatter = Scatter(frames, rows)
        _, configuration_of_row = configurations(labels[:, :-1])
        yield from _linear_spaces(tasks[:-1], scatter.mean, scatter.lda(configuration_of_row), settings.lda_dimensions)


def _posterior_spaces(transform: str, sizes: Sequence[int]) -> Iterator[Space]:
    """The features share one space and the phones have another, unless each task is to have its own."""
    tasks, edges = range(len(sizes)), np.cumsum([0, *sizes])
    groups = [range(task, task + 1) for task in tasks] if transform == "own-posteriors" else [tasks[:-1], tasks[-1:]]
    for group in groups:
        columns = slice(edges[group.start], edges[group.stop])
        yield Space(group, 0, partial(_posteriors, columns, edges[-1], transform == "log-posteriors"))


def _linear_spaces(
    tasks: Sequence[int], mean: np.ndarray, axes: np.ndarray, dimensions: Sequence[int]
) -> Iterator[Space]:
    """Yield a space for each of the rising `dimensions`, until one has all the axes."""
    for dimension in dimensions:
        yield Space(tasks, dimension, partial(_linear, mean, axes[:, :dimension].copy()))
        if dimension >= axes.shape[1]:
            break


def _posteriors(columns: slice, others: int, logarithm: bool, frames: np.ndarray) -> np.ndarray:
    chosen = np.log(np.maximum(frames[:, columns], 1e-6)) if logarithm else frames[:, columns]
    return np.hstack([chosen, frames[:, others:]])


def _linear(mean: np.ndarray, axes: np.ndarray, frames: np.ndarray) -> np.ndarray:
    return frames @ axes - mean @ axes


def decide(
    space: Space, index: NeighbourIndex, labels: np.ndarray, queries: np.ndarray, ks: Sequence[int], device: str
) -> dict[tuple[str, int], np.ndarray]:
    """Search once at the largest k, and return (ks, queries) decisions for each rule and task."""
    capped, column_of_k = np.unique(np.minimum(ks, len(labels)), return_inverse=True)
    features = range(labels.shape[1] - 1)
    joint = configurations(labels[:, :-1]) if set(features) <= set(space.tasks) else None
    decisions: dict[tuple[str, int], list[np.ndarray]] = defaultdict(list)
    for first in range(0, len(queries), _QUERIES_AT_A_TIME):
        distances, found = index.search(space.project(queries[first : first + _QUERIES_AT_A_TIME]), capped[-1], device)
        weights = distance_weights(distances)
        for task in space.tasks:
            column = np.ascontiguousarray(labels[:, task])
            voters = column[found]
            for rule, own_weights in (("individual", None), ("weighted", weights)):
                winners, _ = vote(voters, capped, column.max() + 1, own_weights)
                decisions[rule, task].append(winners)
        if joint:
            combinations, combination_of_point = joint
            winners, _ = vote(combination_of_point[found], capped, len(combinations))
            for task in features:
                decisions["joint", task].append(combinations[winners, task])
    return {key: np.hstack(pieces)[column_of_k] for key, pieces in decisions.items()}


Curves = dict[tuple[str, int], dict[int, np.ndarray]]  # [rule, task][dimension] is the error at each k


def error_curves(
    transform: str,
    frames: np.ndarray,
    labels: np.ndarray,
    splits: Sequence[tuple[np.ndarray, np.ndarray]],
    sizes: Sequence[int],
    settings: KnnSettings,
    device: str,
) -> Curves:
    """Return, for each rule, task and dimension, the error at each k: the mean over (reference, query) row splits."""
    measured: dict[tuple[str, int], dict[int, list[np.ndarray]]] = {}
    for reference, queries in splits:
        known = labels[reference]
        for space in spaces(transform, frames, reference, known, sizes, settings):
            decided = decide(space, space.index(frames, reference), known, frames[queries], settings.ks, device)
            for (rule, task), decisions in decided.items():
                errors = (decisions != labels[queries, task]).mean(axis=1)
                measured.setdefault((rule, task), {}).setdefault(space.dimension, []).append(errors)
    return {
        key: {dimension: np.mean(errors, axis=0) for dimension, errors in own.items() if len(errors) == len(splits)}
        for key, own in measured.items()
    }


def choose(curves: Curves) -> dict[tuple[str, int], tuple[int, int]]:
    """Return the best (dimension, index of k) for each rule and task. The joint rule makes one choice for all."""
    choices = {}
    joint_curves = [own for (rule, _), own in curves.items() if rule == "joint"]
    for rule, task in curves:
        judged = joint_curves if rule == "joint" else [curves[rule, task]]
        errors = {dimension: np.mean([own[dimension] for own in judged], axis=0) for dimension in judged[0]}
        dimension = min(errors, key=lambda candidate: errors[candidate].min())
        choices[rule, task] = dimension, int(errors[dimension].argmin())
    return choices


def fold_splits(groups: np.ndarray, settings: KnnSettings) -> list[tuple[np.ndarray, np.ndarray]]:
    """Share out whole groups, largest first, among folds; each fold's queries are a seeded sample of its frames."""
    sizes = np.bincount(groups)
    loads = np.zeros(min(settings.folds, int(np.count_nonzero(sizes))))  # frames in each fold
    fold_of_group = np.zeros(len(sizes), int)
    for group in np.argsort(-sizes, kind="stable"):
        fold_of_group[group] = loads.argmin()
        loads[fold_of_group[group]] += sizes[group]
    folds, random = fold_of_group[groups], np.random.default_rng(0)
    return [
        (np.flatnonzero(folds != fold), random.permutation(np.flatnonzero(folds == fold))[: settings.queries_per_fold])
        for fold in range(len(loads))
    ]
