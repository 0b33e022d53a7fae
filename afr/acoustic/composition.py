"""Heads whose weights for a unit are the sum of the weights of its articulatory descriptors.

So a unit that training never held has a score too. English units also have a descriptor of their own, which takes up
what the dictionary's symbols leave unsaid.
"""

from collections.abc import Container, Mapping, Sequence

import numpy as np

from afr.acoustic.weights import FRAMES
from afr.phonology import ipa
from afr.phonology.inventory import ipa_of, nearest_unit
from afr.phonology.sounds import descriptors
from afr.phonology.table import SILENCE, FeatureTable
from afr.phonology.views import SEQUENCE, View

THIRDS = 3
# A head has weights for each descriptor in each of its parts: (outer, inner) lie before and after the unit in a class.
PARTS = {SEQUENCE: (2, 1), FRAMES: (2, THIRDS)}  # staying and entering; a step's two frames, and a unit's thirds
DESCRIPTORS, UNITS = "descriptors", "units"  # the arrays that name the weights' rows, and the priors'
_RAREST = -8.0  # the log prior of a third of a unit that was seldom or never heard


def qualified(table: FeatureTable, unit: str) -> str:
    """Return a unit's name among those of all tables, which is also its own descriptor."""
    return unit if unit == SILENCE else f"{'ipa' if table.names_are_ipa else 'own'}:{unit}"


def articulatory_descriptors(table: FeatureTable, unit: str) -> tuple[str, ...]:
    return () if unit == SILENCE else descriptors(ipa.sounds_of(ipa_of(table, unit))[0])


def _own_descriptor(table: FeatureTable, unit: str, known: Container[str], others: Sequence[str]) -> list[str]:
    """A unit without a descriptor of its own borrows that of the nearest among `others`."""
    if qualified(table, unit) in known:
        return [qualified(table, unit)]
    return [qualified(table, nearest_unit(table, ipa_of(table, unit), others))] if others else []


def composition(table: FeatureTable, units: Sequence[str], names: Sequence[str]) -> np.ndarray:
    """Return the (units, descriptors) matrix of ones for descriptors with these names."""
    column_of, prefix = {name: column for column, name in enumerate(names)}, qualified(table, "")
    with_own = [name.removeprefix(prefix) for name in names if name.startswith(prefix)]
    matrix = np.zeros((len(units), len(names)), np.float32)
    for row, unit in zip(matrix, units):
        own = [*articulatory_descriptors(table, unit), *_own_descriptor(table, unit, column_of, with_own)]
        row[[column_of[name] for name in own if name in column_of]] = 1
    return matrix


def entry_classes(units: int) -> np.ndarray:
    """Return the table of a view with a class for staying in each unit, and then one for entering it."""
    return np.vstack([np.tile(units + np.arange(units), (units, 1)), np.arange(units)])


def composed_heads(arrays: Mapping[str, np.ndarray], table: FeatureTable) -> tuple[dict[str, np.ndarray], View]:
    """Return the arrays that a network would have if it had learned a table's units one by one, and its view.

    The weights give likelihood ratios. The frame head's bias gains the priors, so that it gives posteriors.
    """
    units = [SILENCE, *table.rows]
    matrix, composed = composition(table, units, arrays[DESCRIPTORS].tolist()), dict(arrays)
    for head, (outer, inner) in PARTS.items():
        for name in (f"{head}.weight", f"{head}.bias"):
            by_unit = matrix @ arrays[name].reshape(outer, matrix.shape[1], -1)
            composed[name] = by_unit.reshape(outer * len(units) * inner, *arrays[name].shape[1:])
    heard = dict(zip(arrays[UNITS].tolist(), arrays[f"{FRAMES}.log_priors"].reshape(-1, THIRDS)))
    priors = np.concatenate([heard.get(qualified(table, unit), [_RAREST] * THIRDS) for unit in units])
    priors[THIRDS:] = np.maximum(priors[THIRDS:], _RAREST)
    composed[f"{FRAMES}.log_priors"] = priors.astype(np.float32)
    composed[f"{FRAMES}.bias"] += np.tile(priors, 2)
    return composed, View(entry_classes(len(units)), np.zeros(2 * len(units), np.float32))
