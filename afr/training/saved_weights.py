"""Keeps a trained network's float weights, and starts a new network from a model's."""

from collections.abc import Hashable, Mapping, Sequence
from dataclasses import replace
from itertools import product
from pathlib import Path

import numpy as np
import torch
from safetensors import SafetensorError
from safetensors.torch import load_file, save

from afr.acoustic.cards import Architecture, FrameTask, FrontEnd
from afr.acoustic.composed_network import ENCODER
from afr.acoustic.composition import DESCRIPTORS, PARTS, composed_heads
from afr.acoustic.network import Network
from afr.acoustic.weights import FRAMES
from afr.errors import InputError
from afr.io.model import ModelFolder
from afr.phonology.sounds import alphabet
from afr.phonology.table import SILENCE
from afr.phonology.views import View
from afr.search.graph import STATES
from afr.training.export import import_trunk
from afr.training.network import SequenceNetwork, Trunk

FLOAT_WEIGHTS = "weights.safetensors"
# Two equally long arrays: rows of a new head, and the rows of an old head that mean the same.
_RowPairs = tuple[np.ndarray, np.ndarray]


def save_float_weights(folder: Path, network: SequenceNetwork) -> None:
    tensors = {name: values.detach().cpu().contiguous() for name, values in _named_parameters(network).items()}
    (folder / FLOAT_WEIGHTS).write_bytes(save(tensors))  # save_file would let only its owner read the file.


def architecture_of(source: str) -> Architecture:
    """Return the architecture of a network, named as for `start_from`."""
    network, _ = _open(source)
    return network.card.architecture or import_trunk(network.weights.trunk).architecture


def start_from(
    network: SequenceNetwork,
    source: str,
    *,
    units: Sequence[str] = (),
    views: Mapping[str, View] | None = None,
    tasks: Mapping[str, FrameTask] | None = None,
    descriptors: Sequence[str] = (),
) -> None:
    """Give `network` a trained network's trunk, and those rows of its heads whose classes mean the same.

    `source` is a model's folder or a shipped model's name. `english:deep` chooses one of its networks; the default is
    the one that aligns, or the only one. Float weights are read where the model has them, and else the 8-bit ones.

    The other arguments say what the classes of `network` mean; without them, only the trunk is taken.
    A word network gives its `units` (silence, then its table's rows) and its `views`. A frame network gives `tasks`,
    and a composed one its `descriptors`.
    """
    old, folder = _open(source)
    old_trunk = import_trunk(old.weights.trunk)
    _check_shape(network.trunk, old_trunk, old.front_end, source)
    saved = _read_floats(folder / FLOAT_WEIGHTS, old_trunk, old.weights.arrays)
    network.trunk.load_state_dict({name: saved[f"trunk.{name}"] for name in network.trunk.state_dict()})
    arrays = old.weights.arrays
    if network.encoder:
        adapters = {name: saved[ENCODER + name] for name in network.encoder.adapters()}
        network.encoder.load_state_dict(adapters, strict=False)
    if old.card.phone_set.composed and descriptors:
        _take_heads(network, saved, _composed_rows(descriptors, arrays))
        return
    if old.card.phone_set.composed:
        composed, _ = composed_heads(arrays | {name: values.numpy() for name, values in saved.items()}, old.table)
        saved = {name: torch.tensor(composed[name]) for name in saved}
    old_units = [SILENCE, *old.table.rows] if old.card.phone_set.units else []
    pairs = {
        name: _view_rows(view, units, old.views[name], old_units)
        for name, view in (views or {}).items()
        if name in old.views
    }
    if units:
        pairs[FRAMES] = _frame_rows(_unit_states(units), _unit_states(old_units))
    elif tasks and all(name in old.card.tasks and old.card.tasks[name].of_class for name in tasks):
        pairs[FRAMES] = _frame_rows(_task_values(tasks, list(tasks)), _task_values(old.card.tasks, list(tasks)))
    _take_heads(network, saved, pairs)


def _composed_rows(descriptors: Sequence[str], old: Mapping[str, np.ndarray]) -> dict[str, _RowPairs]:
    pairs = {}
    for head, (outer, inner) in PARTS.items():
        new_rows, old_rows = (
            list(product(range(outer), own, range(inner))) for own in (descriptors, old[DESCRIPTORS].tolist())
        )
        pairs[head] = _same_meaning(new_rows, old_rows)
    return pairs | {name: (rows := np.arange(2 * len(values)), rows) for name, values in alphabet().reported.items()}


def _take_heads(network: SequenceNetwork, saved: Mapping[str, torch.Tensor], pairs: Mapping[str, _RowPairs]) -> None:
    for name, head in zip(network.head_names, network.heads):
        if name in pairs:
            for part, values in head.named_parameters():
                _take_rows(values, saved[f"{name}.{part}"], pairs[name])


def _open(source: str) -> tuple[Network, Path]:
    """Return a network and its folder."""
    place, name = source, ""
    if ":" in source and not Path(source).is_dir():
        place, name = source.rsplit(":", 1)
    model = ModelFolder(place)
    cards = model.manifest.networks
    if not cards:
        raise InputError(f"{source}: has no network to start from; give a word network or a frame network")
    if not name:
        name = model.only_network() if len(cards) == 1 else model.manifest.roles.align
    if name not in cards:
        choices = " or ".join(f"{place}:{known}" for known in cards)
        raise InputError(f"{source}: does not name one of the model's networks; give {choices}")
    return model.network(name), model.part(cards[name].folder)


def _check_shape(new: Trunk, old: Trunk, front_end: FrontEnd, source: str) -> None:
    if new.inputs != old.inputs:
        remedy = (
            f"model: {front_end.encoder.model}, layers: {list(front_end.encoder.layers)}"
            if front_end.is_encoder
            else f"kind: fbank, rate: {front_end.rate}, bins: {front_end.spectral.bins}"
        )
        raise InputError(f"{source}: hears {old.inputs} features, not {new.inputs}; make them with '{remedy}'")
    wanted = old.architecture
    if replace(new.architecture, dropout=wanted.dropout, encoder=wanted.encoder) != wanted:
        raise InputError(
            f"{source}: has another architecture; set 'network: {{width: {wanted.width}, "
            f"dilations: {list(wanted.dilations)}, channels: {wanted.channels}, "
            f"spectral_blocks: {wanted.spectral_blocks}, gated_blocks: {wanted.gated_blocks}}}'"
        )


def _named_parameters(network: SequenceNetwork) -> dict[str, torch.Tensor]:
    """Return trunk.NAME, and HEAD.weight and HEAD.bias as in heads.npz."""
    named = network.trunk.state_dict(prefix="trunk.")
    for name, head in zip(network.head_names, network.heads):
        named |= head.state_dict(prefix=f"{name}.")
    adapters = network.encoder.adapters() if network.encoder else {}
    return named | {ENCODER + name: values for name, values in adapters.items()}


def _read_floats(path: Path, trunk: Trunk, heads: dict[str, np.ndarray]) -> dict[str, torch.Tensor]:
    """Return a network's parameters from `path` or, if there is no such file, from what it runs with."""
    rounded = trunk.state_dict(prefix="trunk.")
    for name, array in heads.items():
        if name.endswith((".weight", ".bias")):
            rounded[name] = torch.tensor(array)
    if not path.exists():
        return rounded
    remedy = "copy it again, or delete it to start from the 8-bit weights"
    try:
        exact = load_file(path)
    except SafetensorError:
        raise InputError(f"{path}: damaged; {remedy}") from None
    if any(name not in exact or exact[name].shape != values.shape for name, values in rounded.items()):
        raise InputError(f"{path}: belongs to another network; {remedy}")
    return exact


def _same_meaning(new: Sequence[Hashable], old: Sequence[Hashable]) -> _RowPairs:
    """Return the indices of every pair of equal items."""
    places: dict[Hashable, list[int]] = {}
    for index, meaning in enumerate(old):
        places.setdefault(meaning, []).append(index)
    pairs = [(index, other) for index, meaning in enumerate(new) for other in places.get(meaning, ())]
    new_indices, old_indices = np.array(pairs, int).reshape(-1, 2).T
    return new_indices, old_indices


def _view_rows(new: View, new_units: Sequence[str], old: View, old_units: Sequence[str]) -> _RowPairs:
    """Pair the classes that two views give to staying in each unit that they share, and to crossing between two."""

    def classes(view: View, units: np.ndarray) -> np.ndarray:
        return view.classes[np.ix_(np.append(units, -1), units)].ravel().astype(int)

    in_new, in_old = _same_meaning(new_units, old_units)
    return classes(new, in_new), classes(old, in_old)


def _unit_states(units: Sequence[str]) -> list[tuple[str, int]]:
    return [(unit, state) for unit in units for state in range(STATES)]


def _task_values(tasks: Mapping[str, FrameTask], names: Sequence[str]) -> list[tuple[str, ...]]:
    """Return each frame class's values in the named tasks."""
    return list(zip(*([tasks[name].values[value] for value in tasks[name].of_class] for name in names)))


def _frame_rows(new: Sequence[Hashable], old: Sequence[Hashable]) -> _RowPairs:
    """The frame head has its classes twice, for each frame of a step."""
    in_new, in_old = _same_meaning(new, old)
    return np.append(in_new, in_new + len(new)), np.append(in_old, in_old + len(old))


@torch.no_grad()
def _take_rows(new: torch.Tensor, old: torch.Tensor, pairs: _RowPairs) -> None:
    """Set each paired row of `new` to the mean of its rows in `old`."""
    in_new, in_old = torch.from_numpy(np.unique(pairs, axis=1))
    counts = torch.bincount(in_new, minlength=len(new))
    sums = torch.zeros(len(new), old[0].numel()).index_add_(0, in_new, old.reshape(len(old), -1)[in_old])
    paired = counts > 0
    new[paired] = (sums[paired] / counts[paired, None]).reshape(-1, *new.shape[1:]).to(new)
