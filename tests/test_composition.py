import json
from dataclasses import replace

import numpy as np
import pytest
import torch
from conftest import ROOT, run

import afr
from afr.acoustic.composition import DESCRIPTORS, PARTS, UNITS, composed_heads, composition, entry_classes
from afr.io.datadir import write_data_dir
from afr.io.model import read_network
from afr.io.tables import read_feature_table
from afr.phonology.inventory import with_units
from afr.phonology.table import UNIVERSAL
from afr.training.composed_training import ComposedHead
from afr.training.moves import BigramMoves
from afr.training.path_loss import path_loss

NAMES = ["sil", "vowel", "nasal", "low", "high", "open-velum", "rounded"]


def test_an_unheard_phone_is_the_sum_of_features_heard_in_others():
    table = with_units(read_feature_table(UNIVERSAL), ["ũ"])
    rows = composition(table, ["sil", "a", "n", "ũ"], NAMES)
    assert [" ".join(np.array(NAMES)[row > 0]) for row in rows] == [
        "sil",
        "vowel low",
        "nasal open-velum",
        "vowel high open-velum rounded",
    ]


def test_a_model_composes_the_heads_that_training_used():
    torch.manual_seed(0)
    table = with_units(read_feature_table(UNIVERSAL), ["ũ", "i"])
    units = ["sil", *table.rows]
    matrix, no_dropout = composition(table, units, NAMES), np.zeros(len(NAMES), np.float32)
    layers = torch.nn.ModuleDict({head: ComposedHead(5, parts, matrix, no_dropout) for head, parts in PARTS.items()})
    arrays = {name: values.data.normal_().numpy() for name, values in layers.named_parameters()}
    arrays |= {DESCRIPTORS: np.array(NAMES), UNITS: np.array([f"ipa:{unit}" for unit in units[1:]] + ["sil"])}
    composed, _ = composed_heads(arrays | {"frames.log_priors": np.zeros(3 * len(units))}, table)
    hidden = torch.randn(4, 5)
    for head, layer in layers.items():
        found = hidden.numpy() @ composed[f"{head}.weight"].T + composed[f"{head}.bias"]
        np.testing.assert_allclose(found, layer(hidden).detach(), atol=1e-5)


def test_a_bigram_for_each_row_weighs_all_paths_as_the_forward_algorithm_does():
    torch.manual_seed(0)
    logits, bigrams = torch.randn(2, 7, 6, requires_grad=True), torch.rand(2, 3, 3) + 0.01
    units = np.array([[0, 0, 1, 1, 2, 2, 0], [2, 2, 2, 1, 1, 1, 1]])
    crossed = np.diff(units, prepend=units[:, :1]) != 0

    def all_paths(weights):
        forward = torch.zeros(2, 3)
        for stay, enter in (step.chunk(2, dim=1) for step in logits.unbind(1)):
            forward = torch.logaddexp(forward + stay, (forward[:, :, None] + weights.log()).logsumexp(1) + enter)
        return forward.logsumexp(1).sum() / units.size

    arguments = logits, entry_classes(3), units, crossed
    found = path_loss(*arguments, BigramMoves(bigrams)) - path_loss(*arguments)
    wanted = all_paths(bigrams) - all_paths(torch.ones(2, 3, 3))
    torch.testing.assert_close(found, wanted)
    torch.testing.assert_close(*(torch.autograd.grad(loss, logits)[0] for loss in (found, wanted)))


@pytest.mark.slow
def test_the_steps_train_a_model_for_two_alphabets_from_transcripts(sentences, words, tmp_path):
    """The same English speech stands for a second language, pronounced by espeak-ng as if it were Welsh."""
    for name, language, own in (("english", "en", sentences[:50]), ("other", "cy", sentences[50:100])):
        write_data_dir(tmp_path / "data" / name, [replace(one, phones=None) for one in own])
        (tmp_path / "data" / name / "utt2lang").write_text("".join(f"{one.key} {language}\n" for one in own))
    settings = tmp_path / "small.yaml"
    settings.write_text(
        "epochs: 12\nbatch_frames: 2048\nlearning_rate: 0.01\nexcerpts: {cut_share: 0.3, lengths: [64]}\n"
        "network: {width: 64, channels: 8, dilations: [], gated_blocks: 2}\n"
        "augment: {lost_edge_share: 0.2, gate_share: 0.1, running_level_share: 0.1, real_noise_share: 0.1}"
    )
    data, fbank, alignment, model = (tmp_path / name for name in ("data", "fbank", "alignment", "model"))
    run("steps/make_feats.py", "--config", ROOT / "egs/pretrained/conf/fbank.yaml", data, fbank)
    run("steps/align_with_network.py", ROOT / "afr/pretrained/english", data, fbank, alignment)
    run("steps/train_composed_network.py", "--config", settings, fbank, alignment, model)

    assert json.loads((model / "other_languages.json").read_text())["language"] == "mul"
    assert "dh" in afr.load_model(model).values()["phone"]
    assert "a" in afr.load_model(model, language="ipa").values()["phone"]
    said = sentences[120]
    ours, shipped = (afr.analyze(said.source, model=own).best("voicing") for own in (model, "english"))
    assert np.mean(np.equal(ours, shipped)) > 0.7
    assert "ɓ" not in read_network(model, "ipa").table.rows
    aligned = afr.load_model(model, language="ipa").align(sentences[0].source, "ɓaɓa")
    assert [phone.label for phone in aligned.phones] == list("ɓaɓa")

    run(
        "steps/train_nasality.py",
        "--network",
        model,
        "--vowels=250",
        "--updates=20",
        fbank,
        alignment,
        tmp_path / "nasality",
    )
    run("steps/join_models.py", "--part", tmp_path / "nasality", model, model, tmp_path / "joined")
    before, after = (afr.analyze(said.source, model=own).probabilities for own in (model, tmp_path / "joined"))
    assert np.array_equal(before["manner"], after["manner"]) and abs(before["VEL"] - after["VEL"]).max() > 0.1
