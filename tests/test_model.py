"""`load_model`, model.json, and the models of earlier releases."""

import json
import shutil
from pathlib import Path

import numpy as np
import pytest

import afr
from afr.acoustic import detector
from afr.io.model import SHIPPED, ModelFolder, Roles, combine_models
from afr.tasks import arguments

TESTS = Path(__file__).parent


@pytest.fixture
def september(words):
    return next(u.source for u in words if u.text == "september")


@pytest.fixture
def copy(tmp_path):
    return shutil.copytree(SHIPPED / "english", tmp_path / "model")


def edit(model, change):
    manifest = json.loads((model / "model.json").read_text())
    change(manifest)
    (model / "model.json").write_text(json.dumps(manifest))
    return model


def test_the_functions_are_calls_on_one_kept_model(september):
    model = afr.load_model()
    assert model is afr.load_model("english") is afr.load_model(model) and model.language == "en"
    assert model.align(september, "September") == afr.align(september, "September", model=model)
    assert model.recognize(september, ["September", "no"]) == afr.recognize(september, ["September", "no"])
    assert model.analyze(september).values == model.values()


def test_parts_are_chosen_by_role_and_not_by_position(september, copy):
    def reverse(manifest):
        manifest["networks"] = dict(reversed(manifest["networks"].items()))
        manifest["roles"]["recognize"].reverse()

    shipped, turned = afr.load_model(), afr.load_model(edit(copy, reverse))
    assert turned.align(september, "September") == shipped.align(september, "September")
    assert turned.recognize(september, ["December", "no"]) == shipped.recognize(september, ["December", "no"])
    other = afr.load_model(edit(copy, lambda manifest: manifest["roles"].update(analyze=["deep"], align="")))
    assert not np.allclose(*(model.analyze(september).probabilities["phone"] for model in (shipped, other)), atol=0.05)
    with pytest.raises(afr.InputError, match="cannot align; it can analyze and recognize"):
        other.align(september, "September")


def test_a_model_of_format_3_has_no_parts_and_borrows_the_default_ones(september, copy):
    def as_released(manifest):
        for folder in manifest.pop("parts").values():
            shutil.rmtree(copy / folder)
        manifest["format"] = 3

    old = afr.load_model(edit(copy, as_released))
    assert old.align(september, "September") == afr.align(september, "September")
    assert list(old.spot(september, ["September"])) == list(afr.spot(september, ["September"]))


def test_audio_is_decoded_and_its_features_computed_once_for_all_networks(september, copy, monkeypatch):
    model = afr.load_model(edit(copy, lambda manifest: manifest["roles"].update(analyze=["deep", "mild"])))
    calls = []
    for module, name in ((arguments, "read_audio"), (detector, "compute_features")):
        real = getattr(module, name)
        monkeypatch.setattr(module, name, lambda *a, real=real, name=name, **k: calls.append(name) or real(*a, **k))
    model.analyze(september)
    model.recognize(september, ["septembers", "septembered", "September"])  # a close call, which all three hear
    assert calls == ["read_audio", "compute_features"] * 2


def test_a_new_list_does_not_read_the_model_again(september, copy):
    assert afr.recognize(september, ["September", "million"], model=copy).word == "September"
    (copy / "network/trunk.onnx").unlink()
    assert afr.recognize(september, ["six", "ceptember"], model=copy).word == "ceptember"


@pytest.mark.parametrize(
    ("spoil", "message"),
    [
        (lambda model: edit(model, lambda manifest: manifest.update(format=9)), "upgrade afr"),
        (lambda model: edit(model, lambda manifest: manifest["roles"].update(align="x")), "no network is named 'x'"),
        (lambda model: (model / "model.json").write_text("[]"), "damaged"),
        (lambda model: np.savez(model / "network/heads.npz", x=np.array([{}])), "plain arrays"),
        (lambda model: (model / "network/trunk.onnx").write_bytes(b"no"), "damaged"),
        (lambda model: (model / "network/trunk.onnx").unlink(), "trunk.onnx"),
    ],
)
def test_a_damaged_newer_or_pickled_model_is_refused(september, copy, spoil, message):
    spoil(copy)
    with pytest.raises(afr.InputError, match=message):
        afr.align(september, "September", model=copy)


@pytest.mark.parametrize("version", [1, 2])
def test_an_older_model_gives_what_it_gave_in_its_own_release(september, version):
    folder = TESTS / f"format_{version}"
    model, expected = afr.load_model(folder), json.loads((folder / "expected.json").read_text())
    found = model.recognize(september, list(expected["scores"]), nbest=3)
    assert {one.word: one.score for one in found.hypotheses} == pytest.approx(expected["scores"], abs=0.1)
    assert version == 1 or found.outside == pytest.approx(expected["outside"], abs=0.02)
    for analyzer in (model, afr.load_model(folder / "network")):
        assert analyzer.analyze(september).probability("manner", "nasal").mean() == pytest.approx(
            expected["nasal"], abs=0.003
        )
        assert [word.label for word in analyzer.align(september, "September").words] == ["september"]


def test_an_older_ensemble_opens_and_an_older_network_joins_a_new_model(september, tmp_path):
    network = TESTS / "format_2/network"
    for name in ("network_1", "network_2"):
        shutil.copytree(network, tmp_path / "old" / name)
    (tmp_path / "old/ensemble.json").write_text('{"format": 2, "networks": ["network_1", "network_2"]}')
    (tmp_path / "new").mkdir()
    combine_models(tmp_path / "new", {"a": network, "b": network}, Roles(analyze=["a", "b"]))
    assert ModelFolder(tmp_path / "old").manifest.roles == Roles(analyze=["network_1", "network_2"])
    alone = afr.analyze(september, model=network).probabilities["phone"]
    for name in ("old", "new"):
        np.testing.assert_allclose(
            afr.analyze(september, model=tmp_path / name).probabilities["phone"], alone, atol=1e-6
        )
