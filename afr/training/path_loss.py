"""Sequence training: the right string of units, at about the right times, against every other string.

This is a conditional random field over the decoder's own moves, staying in a unit or crossing into the next. Unlike
cross-entropy, it does not punish a boundary that is a step early, nor count a steady sound's evidence at every step.
"""

from concurrent.futures import ThreadPoolExecutor
from typing import Any

import numpy as np
import torch

from afr.compiled import kernel

_TOLERANCE = 2  # steps by which a boundary may differ from the alignment's


def path_loss(logits: torch.Tensor, classes: np.ndarray, units: np.ndarray, crossed: np.ndarray) -> torch.Tensor:
    """Return a loss with the right value and gradient for (rows, steps, classes) logits.

    `classes` is a view's table. `units` and `crossed` are (rows, steps); a step whose unit is negative is not judged.
    """
    odds = logits.detach().softmax(dim=2, dtype=torch.float32).cpu().numpy()
    table = classes.astype(np.uint32)
    with ThreadPoolExecutor(torch.get_num_threads()) as pool:
        losses = list(
            pool.map(lambda row: _replace_by_gradient(odds[row], table, units[row], crossed[row]), range(len(odds)))
        )
    return _Given.apply(logits, torch.from_numpy(odds).to(logits), sum(losses)) / units.size


class _Given(torch.autograd.Function):
    @staticmethod
    def forward(context: Any, logits: torch.Tensor, gradient: torch.Tensor, loss: float) -> torch.Tensor:
        context.save_for_backward(gradient)
        return torch.tensor(loss, device=logits.device)

    @staticmethod
    def backward(context: Any, *weights: torch.Tensor) -> tuple[torch.Tensor, None, None]:
        return context.saved_tensors[0].mul_(weights[0]), None, None


@kernel(nogil=True)
def _replace_by_gradient(odds: np.ndarray, classes: np.ndarray, units: np.ndarray, crossed: np.ndarray) -> float:
    """Return one row's loss, and overwrite its (steps, classes) odds with the gradient."""
    for step in range(len(odds)):
        row = odds[step]
        for index in range(len(row)):
            row[index] = 1 if units[step] < 0 else max(row[index], np.float32(1e-12))
    right, columns, shares = _right_paths(odds, classes, np.maximum(units, 0), crossed)
    every = _all_paths(odds, classes)
    for step in range(len(odds)):
        for index in range(columns.shape[1]):
            odds[step, columns[step, index]] -= shares[step, index]
        if units[step] < 0:
            odds[step] = 0
    return every - right


@kernel(nogil=True)
def _right_paths(
    odds: np.ndarray, classes: np.ndarray, units: np.ndarray, crossed: np.ndarray
) -> tuple[float, np.ndarray, np.ndarray]:
    """Return the log total of the right paths, and for each step the classes that they use and the share of each."""
    steps, segment_at = len(odds), np.cumsum(crossed)
    string = np.empty(segment_at[-1] + 1, np.int64)
    string[segment_at] = units
    stay, enter = classes[-1][string], np.zeros(len(string), np.uint32)
    for segment in range(1, len(string)):
        enter[segment] = classes[string[segment - 1], string[segment]]
    forward, scales = np.zeros((steps + 1, len(string) + 1)), np.empty(steps)  # The last column stays 0, as index -1.
    forward[0, 0] = 1
    firsts = segment_at[np.maximum(np.arange(steps) - _TOLERANCE, 0)]
    lasts = segment_at[np.minimum(np.arange(steps) + _TOLERANCE, steps - 1)]
    firsts[-1] = lasts[-1]
    for step in range(steps):
        for s in range(firsts[step], lasts[step] + 1):
            forward[step + 1, s] = forward[step, s] * odds[step, stay[s]] + forward[step, s - 1] * odds[step, enter[s]]
        scales[step] = forward[step + 1].sum()
        forward[step + 1] /= scales[step]
    columns, shares = np.zeros((steps, 4 * _TOLERANCE + 2), np.uint32), np.zeros((steps, 4 * _TOLERANCE + 2))
    backward = np.ones(len(string) + 1)
    for step in range(steps - 1, -1, -1):
        earlier = np.zeros(len(string) + 1)
        for place, s in enumerate(range(firsts[step], lasts[step] + 1)):
            for move, column in enumerate((stay[s], enter[s])):
                onward = odds[step, column] * backward[s] / scales[step]
                earlier[s - move] += onward
                columns[step, 2 * place + move], shares[step, 2 * place + move] = (
                    column,
                    forward[step, s - move] * onward,
                )
        backward = earlier
    return np.log(scales).sum(), columns, shares


@kernel(nogil=True, fastmath=True)
def _all_paths(odds: np.ndarray, classes: np.ndarray) -> float:
    """Return the log total of all paths, and overwrite the odds with each class's share of it."""
    steps, count = len(odds), classes.shape[1]
    forward, scales = np.zeros((steps + 1, count), np.float32), np.empty(steps, np.float32)
    moves = np.empty((steps, count + 1, count), np.float32)
    forward[0] = 1
    for step in range(steps):
        row, before, after, flat = odds[step], forward[step], forward[step + 1], moves[step].reshape(-1)
        for index, column in enumerate(classes.reshape(-1)):
            flat[index] = row[column]
        for source in range(count):
            weight, own = before[source], moves[step, source]
            after[source] += weight * moves[step, count, source]
            for target in range(count):
                after[target] += weight * own[target]
        scales[step] = after.sum()
        for target in range(count):
            after[target] = max(after[target] / scales[step], np.float32(1e-20))  # Denormal numbers are slow.
    backward, earlier, weights = (
        np.ones(count, np.float32),
        np.empty(count, np.float32),
        np.empty(odds.shape[1], np.float32),
    )
    for step in range(steps - 1, -1, -1):
        backward /= scales[step]
        weights[:] = 0
        for source in range(count):
            own, total = moves[step, source], moves[step, count, source] * backward[source]
            for target in range(count):
                total += own[target] * backward[target]
            earlier[source], weight = total, forward[step, source]
            weights[classes[count, source]] += weight * backward[source]
            if weight * total > 1e-4:  # The others' shares are too small to matter.
                for target in range(count):
                    weights[classes[source, target]] += weight * backward[target]
        odds[step] *= weights
        backward, earlier = earlier, backward
    return np.log(scales).sum()
