from itertools import product
from pathlib import Path

import numpy as np
import pytest
import torch
from test_classifiers import DEVICES

from afr.acoustic.cards import Architecture, FrameTask
from afr.acoustic.encoder import load_pretrained
from afr.acoustic.weights import Runner, Weights
from afr.errors import InputError
from afr.io.audio import read_audio
from afr.learning import loop as training
from afr.training.calibration import CalibratedSettings, calibrate, class_log_odds
from afr.training.export import export_trunk
from afr.training.network import Trunk
from afr.training.path_loss import path_loss


@pytest.mark.parametrize("device", DEVICES)
def test_cross_entropy_equals_torchs(device):
    logits = torch.randn(50, 7, device=device, requires_grad=True)
    classes = torch.randint(-1, 7, (50,), device=device)
    ours = training.cross_entropy(logits, classes)
    theirs = torch.nn.functional.cross_entropy(logits, classes, ignore_index=-1, reduction="sum") / 50
    torch.testing.assert_close(
        [ours, *torch.autograd.grad(3 * ours, logits)], [theirs, *torch.autograd.grad(3 * theirs, logits)]
    )


@pytest.mark.parametrize("device", DEVICES)
@pytest.mark.parametrize("seed", range(3))
def test_path_loss_equals_a_sum_over_every_path(seed, device):
    torch.manual_seed(seed)
    classes, logits = np.array([[2, 3], [4, 3], [0, 1]]), torch.randn(1, 6, 5, device=device, requires_grad=True)
    units, crossed = np.array([[0, 1, 1, 1, 1, 1]]), np.array([[0, 1, 0, 0, 0, 1]], bool)
    every, right = [], []
    for start, *moves in product((0, 1), *[(None, 0, 1)] * 6):  # None stays; a number crosses into that unit.
        unit, columns = start, []
        for move in moves:
            columns.append(classes[-1, unit] if move is None else classes[unit, move])
            unit = unit if move is None else move
        every.append(logits[0, range(6), columns].sum())
        steps = [step for step, move in enumerate(moves) if move is not None]
        if start == 0 and [moves[step] for step in steps] == [1, 1] and (np.abs(np.array(steps) - [1, 5]) <= 2).all():
            right.append(every[-1])
    expected, found = (
        (torch.stack(every).logsumexp(0) - torch.stack(right).logsumexp(0)) / 6,
        path_loss(logits, classes, units, crossed),
    )
    torch.testing.assert_close(
        [found, *torch.autograd.grad(found, logits)],
        [expected, *torch.autograd.grad(expected, logits)],
        atol=1e-4,
        rtol=0,
    )


@pytest.mark.parametrize("width", [96, 128])
def test_the_exported_trunk_equals_the_trained_one(width):
    torch.manual_seed(0)
    trunk, frames = Trunk(40, Architecture(width, (1, 3), 4, 1, 2, 0.5)).eval(), torch.rand(1, 90, 40) * 4
    found = Runner(Weights(export_trunk(trunk, 40), {})).hidden(frames.numpy()[0])[None]
    np.testing.assert_allclose(found, trunk(frames).detach(), atol=0.1)


def test_nothing_beyond_a_networks_reach_affects_a_step():
    torch.manual_seed(0)
    settings, frames = Architecture(16, (2,), 8, 2, 2), (torch.rand(1, 200, 40) * 4).requires_grad_()
    Trunk(40, settings).eval()(frames)[0, 50, 0].backward()
    farthest = (frames.grad[0].abs().sum(dim=1).nonzero() // 2 - 50).abs().max()
    assert settings.reach - 2 <= farthest <= settings.reach


def test_calibration_changes_the_odds_of_the_named_value_alone():
    tasks = {"voicing": FrameTask(["voiced", "voiceless", "sil"], (2, 0, 1, 1))}
    log_odds = class_log_odds(tasks, CalibratedSettings(log_odds={"voicing": {"voiceless": 0.5}}))
    arrays = calibrate({"frames.weight": np.ones((8, 3)), "frames.bias": np.ones(8)}, 2, log_odds)
    assert (arrays["frames.weight"] == 0.5).all() and arrays["frames.bias"].tolist() == [0.5, 0.5, 1, 1] * 2
    with pytest.raises(InputError, match="creaky"):
        class_log_odds(tasks, CalibratedSettings(log_odds={"voicing": {"creaky": 1}}))


@pytest.mark.parametrize("model", ["openai/whisper-tiny", "facebook/wav2vec2-base-960h"])
def test_a_rescorer_prefers_the_word_that_was_said_and_its_rivals_do_not_matter(words, model):
    samples, rescorer = (
        read_audio(Path(next(u.source for u in words if u.text == "september")), 16000),
        load_pretrained(model),
    )
    scores = rescorer.score_words(samples, ["december", "september", "septet", "sceptre"], 0.8)
    assert scores.argmax() == 1
    assert rescorer.score_words(samples, ["septet"], 0.8)[0] == pytest.approx(scores[2], abs=0.5)


def test_whispers_internal_lm_weight_favours_a_rare_word(words):
    samples, rescorer = read_audio(Path(words[0].source), 16000), load_pretrained("openai/whisper-tiny")
    plain, level = (rescorer.score_words(samples, ["you", "yew"], cost) for cost in (0, 1))
    assert level[1] - level[0] > plain[1] - plain[0] + 2
