import shutil
from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest
import torch
from conftest import ROOT

from afr.acoustic.cards import Architecture, FrameTask, FrontEnd, NetworkCard
from afr.acoustic.composition import composed_heads
from afr.acoustic.weights import Runner, Weights
from afr.errors import InputError
from afr.features.level import network_input, relative_to_level
from afr.io.audio import read_audio
from afr.io.model import ModelFolder, write_network
from afr.phonology.views import View
from afr.training.export import export_trunk, import_trunk
from afr.training.network import SequenceNetwork, Trunk
from afr.training.saved_weights import FLOAT_WEIGHTS, architecture_of, save_float_weights, start_from

OLD = ROOT / "tests/format_2"
SMALL = Architecture(16, (2, 1), 4, 1, 1)


def units_of(network):
    return ["sil", *network.table.rows]


@pytest.mark.parametrize(
    ("model", "suffix", "name"),
    [
        ("english", "", "network"),
        ("english", ":deep", "deep"),
        (ROOT / "tests/format_1", "", "network"),
        (OLD, "", "network"),
    ],
)
def test_recovered_weights_give_what_onnxruntime_gives(model, suffix, name, sentence):
    old, source = ModelFolder(model).network(name), f"{model}{suffix}"
    features = old.front_end.features(read_audio(Path(sentence.source), old.front_end.rate))
    inputs = network_input(relative_to_level(features))[:200].astype(np.float32)
    weights = old.weights
    if old.card.phone_set.composed:
        weights = weights._replace(arrays=composed_heads(weights.arrays, old.table)[0])
    heads = {head: len(weights.arrays[f"{head}.bias"]) for head in ("sequence", "frames")}
    network = SequenceNetwork(inputs.shape[1], heads, architecture_of(source)).eval()
    start_from(network, source, units=units_of(old), views=old.views)
    runner = Runner(weights)
    for head, logits in network(torch.from_numpy(inputs)[None]).items():
        expected = runner.logits(runner.hidden(inputs), head).T
        # ONNX Runtime rounds the activations to 8 bits too.
        assert np.std(logits[0].detach().numpy() - expected) < 0.02 * np.std(expected)


@pytest.mark.parametrize("architecture", [SMALL, Architecture(40, (4, 12), 0, 0, 2), Architecture(16, (), 2, 0, 1)])
def test_a_trunk_comes_back_from_its_export(architecture):
    torch.manual_seed(0)
    trunk = Trunk(21, architecture)
    found = import_trunk(export_trunk(trunk, 21))
    assert (found.inputs, found.architecture) == (21, architecture)
    torch.testing.assert_close(found.state_dict(), trunk.state_dict(), atol=2.5e-3, rtol=0)


def test_word_heads_follow_their_units_and_ties():
    old = ModelFolder(OLD).network("network")
    arrays, old_classes = old.weights.arrays, old.views["sequence"].classes
    s, iy = units_of(old).index("s"), units_of(old).index("iy")
    classes = np.array([[4, 5, 5, 6], [7, 4, 8, 6], [4, 4, 4, 6], [6, 6, 6, 6], [0, 1, 2, 3]])
    network = SequenceNetwork(40, {"sequence": 9, "frames": 24}, architecture_of(str(OLD)))
    view, frames = (head.weight.detach() for head in network.heads)
    untrained = view.clone()
    start_from(network, str(OLD), units=["sil", "s", "iy", "click"], views={"sequence": View(classes, np.zeros(9))})
    saved = torch.from_numpy(arrays["sequence.weight"])
    assert view[1].equal(saved[old_classes[-1, s]]) and view[8].equal(saved[old_classes[s, iy]])
    torch.testing.assert_close(view[5], (saved[old_classes[0, s]] + saved[old_classes[0, iy]]) / 2)
    assert view[[3, 6]].equal(untrained[[3, 6]])
    by_frame = arrays["frames.weight"].reshape(2, -1, 3, 32)
    np.testing.assert_array_equal(frames.reshape(2, 4, 3, 32)[:, :3], by_frame[:, [0, s, iy]])


@pytest.fixture
def frame_model(tmp_path):
    network = SequenceNetwork(20, {"frames": 6}, SMALL)
    card = NetworkCard(SMALL.reach, {"voicing": FrameTask(["on", "off", "sil"], (2, 0, 1))}, FrontEnd(), SMALL)
    arrays = {f"frames.{part}": values.numpy() for part, values in network.heads[0].state_dict().items()}
    write_network(tmp_path, card, Weights(export_trunk(network.trunk, 20), arrays), OLD / "network/table.yaml")
    save_float_weights(tmp_path, network)
    return network


def test_float_weights_come_back_exactly_and_frame_classes_follow_their_values(frame_model, tmp_path):
    network = SequenceNetwork(20, {"frames": 4}, replace(SMALL, dropout=0.3))
    start_from(network, str(tmp_path), tasks={"voicing": FrameTask(["off", "on", "sil"], (0, 2))})
    torch.testing.assert_close(network.trunk.state_dict(), frame_model.trunk.state_dict(), atol=0, rtol=0)
    assert network.heads[0].weight.equal(frame_model.heads[0].weight[[2, 0, 5, 3]])
    start_from(network, str(tmp_path), units=["sil"])  # It has no units, so no row is paired.
    assert network.heads[0].bias.equal(frame_model.heads[0].bias[[2, 0, 5, 3]])


def test_what_cannot_be_started_from_is_refused_with_the_remedy(frame_model, tmp_path):
    with pytest.raises(InputError, match=r"set 'network: \{width: 16, dilations: \[2, 1\], channels: 4, spectral_b"):
        start_from(SequenceNetwork(20, {}, replace(SMALL, dilations=(1, 2))), str(tmp_path))
    with pytest.raises(InputError, match=r"hears 52 features, not 20; make them with .*bins: 52"):
        start_from(frame_model, "english")
    with pytest.raises(InputError, match="give english:mild or english:deep or english:network"):
        start_from(frame_model, "english:depe")
    other = shutil.copytree(OLD, tmp_path / "a:b")
    shutil.copy(tmp_path / FLOAT_WEIGHTS, other / "network")
    with pytest.raises(InputError, match="belongs to another network"):
        start_from(SequenceNetwork(40, {}, architecture_of(str(other))), str(other))
    (tmp_path / FLOAT_WEIGHTS).write_bytes(b"cut short")
    with pytest.raises(InputError, match="damaged; copy it again, or delete it"):
        start_from(frame_model, str(tmp_path))
