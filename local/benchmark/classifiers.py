"""Neighbour search beside FAISS, and the MLPs beside plain PyTorch, on the frame recipe's own data."""

import time
from collections.abc import Iterator
from pathlib import Path

import numpy as np

from afr.workflow.frames import PHONE, read_frames, read_labelled_set, read_tasks, task_columns
from local.benchmark.measure import Inputs, Row, seconds_of, time_function

K = 200
HIDDEN, BATCH = 512, 512
_RAW_QUERIES = 5000


def search(engine: str, path: str) -> tuple[float, str]:
    """Build an index and search it."""
    import faiss

    from afr.classifiers.approximate import ApproximateIndex
    from afr.classifiers.neighbours import NeighbourIndex
    from afr.classifiers.voting import vote

    points, queries, labels, truth = np.load(path).values()
    NeighbourIndex(points[:1000]).search(queries[:10], 5)  # loads the compiled code
    started = time.perf_counter()
    if engine == "afr":
        found = NeighbourIndex(points).search(queries, K)[1]
    elif engine == "IVF":
        found = ApproximateIndex(points).search(queries, K)[1]
    else:
        index = faiss.IndexFlatL2(points.shape[1])
        index.add(points)
        found = index.search(queries, K)[1]
    seconds = time.perf_counter() - started

    right = 0
    for query, own in zip(queries[:200], found):  # A neighbour is right if no other point is nearer in float64.
        squares = np.einsum("ij,ij->i", differences := points - query, differences)
        near = np.argpartition(squares, 2 * K)[: 2 * K]
        limit = np.sort(np.square(differences[near].astype(float)).sum(axis=1))[K - 1]
        right += (np.square(differences[own].astype(float)).sum(axis=1) <= limit * (1 + 1e-5)).sum()
    errors = [vote(own[found], np.array([K]), own.max() + 1)[0][0] != wanted for own, wanted in zip(labels.T, truth.T)]
    return seconds, f"{100 * right / K / len(queries[:200]):.2f}% true neighbours, {100 * np.mean(errors):.1f}% error"


def train_epoch(engine: str, path: str) -> tuple[float, str]:
    import torch

    from afr.classifiers.mlp import MlpClassifier

    points, queries, labels, truth = np.load(path).values()
    MlpClassifier(8, rates=[1]).fit(points[:500], labels[:500, 0])  # PyTorch loads parts of itself on first use.
    started, models = time.perf_counter(), []
    if engine == "afr":
        for own in labels.T:
            models.append(MlpClassifier(HIDDEN, learning_rate=0.003, batch_size=BATCH, rates=[1]).fit(points, own))
        seconds, decisions = time.perf_counter() - started, [model.predict(queries) for model in models]
    else:
        mean, deviation, networks = points.mean(axis=0), points.std(axis=0), []
        inputs = torch.from_numpy((points - mean) / deviation)
        for own in torch.from_numpy(labels.T).long():
            layers = torch.nn.Linear(inputs.shape[1], HIDDEN), torch.nn.Linear(HIDDEN, int(own.max()) + 1)
            networks.append(network := torch.nn.Sequential(layers[0], torch.nn.Sigmoid(), layers[1]))
            optimizer = torch.optim.AdamW(network.parameters(), 0.003)
            for rows in torch.randperm(len(inputs)).split(BATCH):
                optimizer.zero_grad()
                torch.nn.functional.cross_entropy(network(inputs[rows]), own[rows]).backward()
                optimizer.step()
        seconds, tested = time.perf_counter() - started, torch.from_numpy((queries - mean) / deviation)
        decisions = [network(tested).argmax(dim=1).numpy() for network in networks]
    rate = 4 * points.size * HIDDEN * labels.shape[1] / seconds / 1e9
    return seconds, f"{100 * np.mean(np.array(decisions) != truth.T):.1f}% error, {rate:.0f} GFLOP/s"


def matrix_product() -> tuple[float, str]:
    matrix = np.ones((2000, 2000), np.float32)
    seconds = min(seconds_of(lambda: matrix @ matrix) for _ in range(5))
    return seconds, f"{2 * 2000**3 / seconds / 1e9:.0f} GFLOP/s"


def rows(inputs: Inputs) -> Iterator[Row]:
    exp = inputs.frame_exp
    train, dev, test = (read_labelled_set(exp / "labels", name) for name in ("train", "dev", "test"))
    labels, truth = np.concatenate([train.labels, dev.labels])[:, :-1], test.labels[:, :-1]
    width = task_columns(read_tasks(exp / "labels"))[PHONE].start
    posteriors = [read_frames([exp / "mlp_9/final"], own)[:, :width] for own in ([train, dev], [test])]
    raw = [read_frames([exp / "feats_9"], own) for own in ([train, dev], [test])]

    def saved(points: np.ndarray, queries: np.ndarray, known: np.ndarray) -> tuple[Path, str]:
        arrays = map(np.ascontiguousarray, (points, queries, known, truth[: len(queries)]))
        np.savez(path := inputs.scratch / "frames.npz", *arrays)
        return path, f"{len(points):,} frames of {points.shape[1]} values"

    yield Row("A product of two float32 matrices of 2,000 x 2,000", "numpy", time_function(matrix_product))
    for kind, (points, queries), stride in (
        ("posteriors", posteriors, 20),
        ("posteriors", posteriors, 1),
        ("raw values", (raw[0], raw[1][:_RAW_QUERIES]), 1),
    ):
        path, size = saved(points[::stride], queries, labels[::stride])
        ours, theirs = (time_function(search, engine, path) for engine in ("afr", "Flat"))
        yield Row(f"Exact k-NN on {kind}: {size}, {len(queries):,} queries", "API", ours, "FAISS flat", theirs)

    # Each copy's log posteriors get noise, so that the copies are no exact twins.
    copies = np.tile(posteriors[0], (10, 1))
    copies *= np.exp(0.1 * np.random.default_rng(0).standard_normal(copies.shape, np.float32))
    path, size = saved(copies, posteriors[1], np.tile(labels, (10, 1)))
    theirs = time_function(search, "IVF", path)
    yield Row(f"k-NN on ten noisy copies: {size}", "API", time_function(search, "afr", path), "FAISS IVF", theirs)

    path, size = saved(raw[0], raw[1], labels)
    ours, theirs = (time_function(train_epoch, engine, path) for engine in ("afr", "torch"))
    yield Row(f"Eight MLPs of {HIDDEN} units, one epoch: {size}", "API", ours, "Plain PyTorch loops", theirs)
