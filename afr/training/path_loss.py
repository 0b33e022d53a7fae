"""Sequence training: the right string of units, at about the right times, against every other string.

This is a conditional random field over the decoder's own moves, staying in a unit or crossing into the next. Unlike
cross-entropy, it does not punish a boundary that is a step early, nor count a steady sound's evidence at every step.
"""

from typing import Any

import numpy as np
import torch

from afr.training.moves import BigramMoves, Moves

_TOLERANCE = 2  # steps by which a boundary may differ from the alignment's
_LEAST_ODDS = 1e-12  # keeps every unit within float32's reach of the likeliest
_prepared: dict[tuple[int, torch.device], tuple[np.ndarray, Moves]] = {}


def path_loss(
    logits: torch.Tensor, classes: np.ndarray, units: np.ndarray, crossed: np.ndarray, moves: BigramMoves | None = None
) -> torch.Tensor:
    """Return the mean loss a step for (rows, steps, classes) logits, computed on their device.

    `classes` is a view's table. `units` and `crossed` are (rows, steps); a step whose unit is negative is not judged.
    Any unit may follow any other, unless `moves` weighs the pairs.
    """
    unjudged = torch.tensor(units < 0, device=logits.device)[..., None]
    with torch.autocast(logits.device.type, enabled=False):
        odds = logits.detach().softmax(dim=2, dtype=torch.float32).clamp_(min=_LEAST_ODDS).masked_fill_(unjudged, 1)
        right, columns, right_shares = _right_paths(odds, classes, np.maximum(units, 0), crossed)
        every, shares = _all_paths(odds, moves or _moves_of(classes, logits.device))
    gradient = shares.scatter_add_(2, columns, -right_shares).masked_fill_(unjudged, 0)
    return _WithGradient.apply(logits, (every - right).float(), gradient) / units.size


class _WithGradient(torch.autograd.Function):
    """A loss whose gradient is already known."""

    @staticmethod
    def forward(context: Any, logits: torch.Tensor, loss: torch.Tensor, gradient: torch.Tensor) -> torch.Tensor:
        context.save_for_backward(gradient.to(logits.dtype))
        return loss.clone()

    @staticmethod
    def backward(context: Any, *weights: torch.Tensor) -> tuple[torch.Tensor, None, None]:
        return context.saved_tensors[0].mul_(weights[0]), None, None


def _moves_of(classes: np.ndarray, device: torch.device) -> Moves:
    """Prepare a table once for a whole training. The table is kept too, so that no other array can take its id."""
    key = id(classes), device
    if key not in _prepared:
        _prepared.clear()
        _prepared[key] = classes, Moves(classes, device)
    return _prepared[key][1]


def _all_paths(odds: torch.Tensor, moves: Moves | BigramMoves) -> tuple[torch.Tensor, torch.Tensor]:
    """Return the log total of all paths, summed over rows, and each class's share of it, shaped like `odds`."""
    move_odds = [step.T.contiguous().index_select(0, moves.classes) for step in odds.unbind(1)]  # (moves, rows) each
    forward = odds.new_ones(moves.units, len(odds))
    arrivals, scales = [], []
    for own_odds in move_odds:
        arrivals.append(moves.of_sources(forward).mul_(own_odds))
        forward = moves.sum_by_target(arrivals[-1])
        scales.append(forward.sum(dim=0))
        forward /= scales[-1]
    backward, shares = forward.new_ones(forward.shape), torch.empty_like(odds)
    for step in reversed(range(len(move_odds))):
        onward = moves.of_target(backward)
        shares[:, step] = moves.sum_by_class(arrivals[step].mul_(onward)).T
        backward = moves.sum_by_source(onward.mul_(move_odds[step]))
        backward /= backward.sum(dim=0)
    return torch.stack(scales).double().log().sum(), shares.div_(shares.sum(dim=2, keepdim=True))


def _right_paths(
    odds: torch.Tensor, classes: np.ndarray, units: np.ndarray, crossed: np.ndarray
) -> tuple[torch.Tensor, torch.Tensor, torch.Tensor]:
    """Return the log total of the right paths, and for each step the classes that they use and the share of each.

    A right path is at most _TOLERANCE segments behind or ahead of the alignment, so each step is a small matrix from
    one such lead to the next. The paths start and end with no lead.
    """
    stay, enter, allowed = _nearby_classes(classes, units, crossed)
    columns = torch.tensor(np.concatenate([stay, enter], axis=2), dtype=torch.int64, device=odds.device)
    leads = torch.arange(stay.shape[2], device=odds.device)
    # (rows, steps, lead before, lead after): the segments by which a path moves on
    advance = leads - leads[:, None] + torch.tensor(crossed, device=odds.device)[..., None, None]
    used = odds.gather(2, columns).double() * torch.tensor(np.tile(allowed, 2), device=odds.device)
    with torch.enable_grad():
        stay_odds, enter_odds = used.requires_grad_()[:, :, None].chunk(2, dim=3)
        product, log_scale = _scaled_product(stay_odds * (advance == 0) + enter_odds * (advance == 1))
        total = product[:, _TOLERANCE, _TOLERANCE].log().sum() + log_scale
        (slopes,) = torch.autograd.grad(total, used)
    return total.detach(), columns, (slopes * used.detach()).float()


def _nearby_classes(
    classes: np.ndarray, units: np.ndarray, crossed: np.ndarray
) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """For the segments around the alignment's at each step, return the classes of staying in and of entering each,
    and whether a right path may be there. All are (rows, steps, leads).
    """
    rows, steps = np.ogrid[: units.shape[0], : units.shape[1]]
    segment_at = np.cumsum(crossed, axis=1)
    strings = np.zeros((len(units), units.shape[1] + _TOLERANCE + 1), int)
    strings[rows, segment_at] = units
    nearby = segment_at[..., None] + np.arange(-_TOLERANCE, _TOLERANCE + 1)
    earliest = segment_at[rows, np.maximum(steps - _TOLERANCE, 0)]
    latest = segment_at[rows, np.minimum(steps + _TOLERANCE, steps.max())]
    allowed = (earliest[..., None] <= nearby) & (nearby <= latest[..., None])
    own, previous = strings[rows[..., None], nearby], strings[rows[..., None], nearby - 1]
    return classes[-1, own], classes[previous, own], allowed


def _scaled_product(matrices: torch.Tensor) -> tuple[torch.Tensor, torch.Tensor]:
    """Multiply each row's (steps, n, n) in pairs. Return the scaled products, and the log of all their scales."""
    log_scale = matrices.new_zeros(())
    while (count := matrices.shape[1]) > 1:
        pairs = matrices[:, 0 : count - 1 : 2] @ matrices[:, 1::2]
        scales = pairs.detach().amax(dim=(2, 3), keepdim=True)
        log_scale += scales.log().sum()
        matrices = torch.cat([pairs / scales, matrices[:, -1:]], dim=1) if count % 2 else pairs / scales
    return matrices[:, 0], log_scale
