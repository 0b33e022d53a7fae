import itertools
import re
import shutil
from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest
from conftest import ROOT, run

import afr
from afr.acoustic.cards import Architecture
from afr.acoustic.composition import entry_classes
from afr.acoustic.weights import Runner, Weights
from afr.adaptation.clips import cut_clips, misread
from afr.adaptation.loss import SequenceLoss
from afr.adaptation.onnx_parameters import read_parameters, with_parameters
from afr.adaptation.retuning import retuned
from afr.adaptation.trunk import Trunk
from afr.io.adapted_model import Changes, check_output, staged, write_adapted
from afr.io.audio import read_audio, write_wav
from afr.io.model import ModelFolder
from afr.phonology.rules import Variant
from afr.phonology.views import View
from afr.records import Interval
from afr.tasks import adaptation

DAYS = ["monday", "tuesday", "friday", "sunday"]
BLOCKS = dict(re.findall(r"```(bash|python)\n(.*?)```", (ROOT / "docs/adapting.md").read_text(), re.DOTALL))


@pytest.fixture(scope="module")
def say(words):
    """The demo's speaker with a far shorter throat, in a little noise. No two takes are the same."""
    sources = {utterance.text: Path(utterance.source) for utterance in words}

    def take(word, number):
        samples = read_audio(sources[word], 9400 + 100 * number)
        return samples + np.random.default_rng(number).normal(0, 0.002, len(samples)).astype(np.float32)

    return take


@pytest.fixture(scope="module")
def manual(say, tmp_path_factory):
    """The folder in which the manual's commands ran, and what they printed. One recording has the wrong text."""
    folder = tmp_path_factory.mktemp("adapting")
    (folder / "my_voice").mkdir()
    takes = [(word, word, number) for word in DAYS for number in (1, 2, 3)]
    for said, written, number in [*takes, ("september", "friday", 4)]:
        write_wav(folder / f"my_voice/{written}_{number}.wav", say(said, number), 16000)
        (folder / f"my_voice/{written}_{number}.txt").write_text(f"{written.title()}.\n")
    return folder, run("bash", "-eo", "pipefail", "-c", BLOCKS["bash"], cwd=folder)


@pytest.fixture
def briefly(monkeypatch):
    monkeypatch.setattr(adaptation, "SETTINGS", replace(adaptation.SETTINGS, most_updates=2, batch_frames=100))


def test_an_adapted_model_knows_the_voice_better_and_still_rejects(manual, say, words):
    models = afr.load_model("english"), afr.load_model(manual[0] / "my_model")
    choices = sorted({utterance.text for utterance in words})

    def support(model, word):
        found = model.recognize(say(word, 0), choices, sample_rate=16000, nbest=len(choices), reject=False)
        return next(one.score for one in found.hypotheses if one.word == word)

    before, after = (sum(support(model, word) for word in DAYS) for model in models)
    assert before < -1 and after > before / 2
    assert models[1].recognize(say("october", 0), DAYS, sample_rate=16000).word is None
    noise = np.random.default_rng(0).normal(0, 0.1, 16000)
    assert models[1].recognize(noise, DAYS, sample_rate=16000).word is None
    assert "\t1\tMonday\t" in manual[1].stdout
    assert re.search(r"errors on 2 held-out words: \d before, \d after", manual[1].stdout)


def test_adapting_makes_a_small_grammar_warier_too(say, tmp_path):
    write_adapted(tmp_path, "english", "en", Changes({}, retuned(ModelFolder("english").tuning())))
    options = {"grammar": "#JSGF V1.0; grammar day; public <day> = Monday | Friday;", "sample_rate": 16000}
    before, after = (afr.recognize(say("sunday", 0), model=own, **options).outside for own in ("english", tmp_path))
    assert after / (1 - after) == pytest.approx(np.e * before / (1 - before))


def test_only_the_misread_recording_is_left_out(manual):
    [warning] = [line for line in manual[1].stderr.splitlines() if "left out" in line]
    assert "friday_4.wav" in warning


def test_measures_and_other_languages_are_those_of_the_original(manual, say):
    models, audio = (afr.load_model("english"), afr.load_model(manual[0] / "my_model")), say("monday", 0)
    before, after = (model.align(audio, "Sunday", sample_rate=16000) for model in models)
    assert before.phones == after.phones
    assert [one.score for one in before.details] == [one.score for one in after.details]
    assert ModelFolder(manual[0] / "my_model", "fr").manifest == ModelFolder("english", "fr").manifest


def test_the_manuals_python_runs(manual, briefly, monkeypatch):
    monkeypatch.chdir(manual[0])
    exec(BLOCKS["python"], {})


def test_transcripts_of_other_speech_leave_the_model_as_it_was(say, briefly, tmp_path):
    clips = [(say(word, 0), text) for word, text in zip(DAYS * 2, ["ʃokola", "pipikaka", "ɡuɡuʃi", "lalopu"] * 2)]
    result = afr.adapt(clips, tmp_path / "model", sample_rate=16000, language="ipa")
    assert not result.adapted and not result.helped and "did not help" in result.warnings[-1]
    assert ModelFolder(result.folder, "ipa").manifest == ModelFolder("universal").manifest


def test_bad_calls_get_their_cause_and_leave_no_folder(say, tmp_path):
    clip, out = (say("monday", 0), "Monday"), tmp_path / "model"
    with pytest.raises(afr.InputError, match="too little transcribed speech"):
        afr.adapt([clip], out, sample_rate=16000)
    with pytest.raises(afr.InputError, match="expected pairs"):
        afr.adapt("my_voice", out)
    with pytest.raises(afr.InputError, match="cannot be adapted"):
        afr.adapt([clip], out, sample_rate=16000, model=ROOT / "tests/format_2")
    assert not out.exists()


def test_only_an_unedited_adapted_model_is_replaced(manual, tmp_path):
    source, own = ModelFolder("english").path, shutil.copytree(manual[0] / "my_model", tmp_path / "own")
    for folder, model, cause in [(manual[0] / "my_voice", source, "did not write"), (own, own, "being adapted")]:
        with pytest.raises(afr.InputError, match=cause):
            check_output(folder, model)
    with staged(own, source) as staging:
        write_adapted(staging, "english", "en", None)
    assert ModelFolder(own).manifest == ModelFolder("english").manifest and not list(own.glob("adapted*"))
    (own / "decoder.json").write_text("my own")
    with pytest.raises(afr.InputError, match="holds decoder"):
        check_output(own, source)


def test_a_clip_ends_where_untranscribed_speech_begins():
    words = [Interval(0.5, 1.0, "a"), Interval(1.0, 1.2, "b"), Interval(1.7, 2.0, "c")]
    first, second = cut_clips("name", np.arange(48000), words, [Interval(1.3, 1.6, "other speech")])
    assert [(clip.samples[0], clip.samples[-1] + 1) for clip in (first, second)] == [(3200, 20800), (25600, 36800)]
    assert first.words == [("a", 0, 30, 80, 80), ("b", 80, 80, 100, 110)]


def test_an_odd_pronunciation_is_kept_if_it_recurs():
    wrong = misread(list("aaabbbcdefg"), np.array([20, 21, 22, 1, 2, 12, 20, 1, 1, 1, 1]))
    assert np.flatnonzero(wrong).tolist() == [5, 6]


def test_the_loss_sums_the_same_paths_as_brute_force():
    random, units, steps = np.random.default_rng(0), 3, 5
    logits, pairs = random.normal(size=(steps, 2 * units)), random.uniform(0.1, 1, (units, units))
    loss = SequenceLoss(View(entry_classes(units), np.zeros(2 * units)), pairs)
    words = [[Variant((1,), 0)], [Variant((2,), 0), Variant((1, 2), 1)]]
    right = {(1, 2, 0): 1, (1, 0, 2, 0): 1, (1, 1, 2, 0): np.exp(-1), (1, 0, 1, 2, 0): np.exp(-1)}
    totals, shares = np.zeros(2), np.zeros((2, *logits.shape))
    for entered in itertools.product([None, *range(units)], repeat=steps):
        unit, odds, classes = 0, 1.0, []
        for new in entered:
            if new is not None:
                odds, unit = odds * pairs[unit, new] * bool(unit or new), new
            classes.append(unit + units * (new is not None))
        odds *= np.exp(logits[range(steps), classes].sum()) * (unit == 0)
        both = odds * np.array([1, right.get(tuple(new for new in entered if new is not None), 0)])
        totals += both
        shares[:, range(steps), classes] += both[:, None]
    value, gradient = loss(logits, words)
    assert value == pytest.approx(np.log(totals[0] / totals[1]))
    np.testing.assert_allclose(gradient, shares[0] / totals[0] - shares[1] / totals[1], atol=1e-6)
    assert loss(logits[:2], words)[0] == np.inf


@pytest.mark.parametrize("channels", [0, 3])
def test_the_trunk_gives_pytorchs_outputs_and_gradients(channels):
    import torch

    from afr.training import network

    torch.manual_seed(0)
    architecture = Architecture(width=8, dilations=(2,), channels=channels, spectral_blocks=1, gated_blocks=2)
    theirs, inputs = network.Trunk(10, architecture), torch.rand(2, 14, 10)
    ours = Trunk({name: values.numpy() for name, values in theirs.state_dict().items()}, architecture)
    wanted, (found, backward) = theirs(inputs), ours(inputs.numpy())
    wanted.backward(slope := torch.randn_like(wanted))
    backward(slope.numpy())
    np.testing.assert_allclose(found, wanted.detach(), atol=1e-4)
    for name, parameter in theirs.named_parameters():
        np.testing.assert_allclose(ours.gradients[name], parameter.grad, atol=1e-3, rtol=1e-3, err_msg=name)


def test_onnxruntime_runs_the_parameters_that_were_written():
    network, random = ModelFolder("english").network("network"), np.random.default_rng(0)
    original = read_parameters(network.weights.trunk)
    changed = {name: (own * random.uniform(0.8, 1.2, own.shape)).astype(np.float32) for name, own in original.items()}
    inputs = random.uniform(0, 4, (40, 52)).astype(np.float32)
    found = Runner(Weights(with_parameters(network.weights.trunk, changed), {})).hidden(inputs)
    near, far = (Trunk(own, network.card.architecture)(inputs[None])[0][0] - found for own in (changed, original))
    assert np.abs(near).mean() < np.abs(far).mean() / 5
