from itertools import product

import numpy as np
import pytest
import torch
from test_classifiers import DEVICES

from afr.phonology.views import feature_classes
from afr.training.moves import Moves
from afr.training.path_loss import path_loss
from local.benchmark.sequence_loss import tied_classes

TABLES = {
    "tied": np.array([[2, 3], [4, 3], [0, 1]]),
    "feature": feature_classes(np.array([0, 1, 1])),
    "arbitrary": np.array([[0, 4, 2], [3, 4, 2], [0, 1, 2], [0, 1, 4]]),
}


def judged(logits, units):
    """A step that is not judged scores every class alike."""
    return logits.double() * torch.tensor(units >= 0, device=logits.device)[..., None]


def by_enumeration(logits, classes, units, crossed):
    """Return one row's loss from a list of all its paths."""
    count, steps = classes.shape[1], len(units)
    boundaries = np.flatnonzero(crossed)
    string = np.maximum(units, 0)[np.append(boundaries, steps) - 1].tolist()
    paths, right = [], []
    for start, *moves in product(range(count), *[(None, *range(count))] * steps):  # None stays; a unit is crossed into.
        unit, columns = start, []
        for move in moves:
            columns.append(classes[-1, unit] if move is None else classes[unit, move])
            unit = unit if move is None else move
        at = [step for step, move in enumerate(moves) if move is not None]
        paths.append(columns)
        right.append([start, *(moves[step] for step in at)] == string and (np.abs(at - boundaries) <= 2).all())
    scores = judged(logits, units)[np.arange(steps), np.array(paths)].sum(dim=1)
    return scores.logsumexp(0) - scores[np.flatnonzero(right)].logsumexp(0)


def by_dense_recursion(logits, classes, units, crossed):
    """Return one row's loss from the textbook forward algorithm, in logs."""
    segment_at, steps = np.cumsum(crossed), len(units)
    string = np.maximum(units, 0)[np.append(np.flatnonzero(crossed), steps) - 1]
    every, right = logits.new_zeros(classes.shape[1]).double(), logits.new_full(string.shape, -1e9).double()
    right[0] = 0
    for step, scores in enumerate(judged(logits, units)):
        every = torch.vstack([every[:, None] + scores[classes[:-1]], every + scores[classes[-1]]]).logsumexp(0)
        entering = torch.cat([right.new_full((1,), -1e9), right[:-1] + scores[classes[string[:-1], string[1:]]]])
        right = torch.logaddexp(right + scores[classes[-1, string]], entering)
        right[: segment_at[max(step - 2, 0)]] = right[segment_at[min(step + 2, steps - 1)] + 1 :] = -1e9
    return every.logsumexp(0) - right[-1]


def check(reference, classes, shape, spread, seed, device):
    random = np.random.default_rng(seed)
    crossed = random.random(shape) < np.linspace(0, 1, shape[0])[:, None]  # from never to at every step
    crossed[:, 0] = False
    units = np.take_along_axis(random.integers(classes.shape[1], size=shape), crossed.cumsum(axis=1), axis=1)
    units[1, 1:3] = -1
    logits = (
        torch.tensor(random.uniform(0, spread, (*shape, classes.max() + 1)), device=device).float().requires_grad_()
    )
    expected = sum(reference(row, classes, *labels) for row, *labels in zip(logits, units, crossed))
    found = path_loss(logits, classes, units, crossed) * units.size
    torch.testing.assert_close(found, expected.float(), atol=1e-4, rtol=1e-5)
    torch.testing.assert_close(*(torch.autograd.grad(loss, logits) for loss in (found, expected)), atol=1e-5, rtol=0)


@pytest.mark.parametrize("device", DEVICES)
@pytest.mark.parametrize(("table", "steps"), [("tied", 1), ("tied", 7), ("feature", 5), ("arbitrary", 4)])
def test_path_loss_equals_a_sum_over_every_path(table, steps, device):
    check(by_enumeration, TABLES[table], (4, steps), 4, steps, device)


@pytest.mark.parametrize("device", DEVICES)
def test_path_loss_stays_precise_with_hundreds_of_units_and_sharp_scores(device):
    classes = tied_classes(300, np.random.default_rng(0))
    for seed, steps in enumerate((21, 6)):
        check(by_dense_recursion, classes, (3, steps), 20, seed, device)


def test_logits_that_rule_out_the_right_path_give_a_finite_loss_and_a_gradient_towards_it():
    logits = torch.tensor([900.0, -900, 0, 0, 0], dtype=torch.bfloat16).repeat(1, 200, 1).requires_grad_()
    loss = path_loss(logits, TABLES["tied"], np.ones((1, 200), int), np.zeros((1, 200), bool))
    loss.backward()
    assert 20 < loss < 30
    torch.testing.assert_close(
        200 * logits.grad[0, :, :2].float(), torch.tensor([1.0, -1]).repeat(200, 1), atol=0.01, rtol=0
    )


def test_the_work_of_a_step_grows_no_faster_than_the_units():
    def additions(units):
        moves = Moves(tied_classes(units, np.random.default_rng(0)), torch.device("cpu"))
        return len(moves._tree._members) + len(moves._starts._members)

    assert additions(1000) < 5 * additions(200)
