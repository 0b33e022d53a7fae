"""The wheel, outside the checkout, and the manual's examples."""

import doctest
import os
import re
import shutil
import sys
import sysconfig
from pathlib import Path

import pytest
from conftest import ROOT, run, table_rows

import afr.calls
import afr.model

pytestmark = pytest.mark.slow


@pytest.fixture(scope="module")
def installed(tmp_path_factory):
    """An environment with the wheel and its declared dependencies alone."""
    folder = tmp_path_factory.mktemp("wheel")
    run(sys.executable, "-m", "build", "--wheel", "--outdir", folder, ROOT)
    run(sys.executable, "-m", "venv", "--without-pip", folder / "venv")
    environment = {name: value for name, value in os.environ.items() if name not in ("PYTHONPATH", "AFR_VENV")}
    install = ["install", "--quiet", "--no-compile", "--constraint", ROOT / "requirements.txt", *folder.glob("*.whl")]
    run(sys.executable, "-m", "pip", "--python", folder / "venv/bin/python", *install, env=environment)
    return folder / "venv", environment


def test_the_wheel_runs_all_three_commands_without_torch(installed, words, tmp_path):
    venv, environment = installed
    word, options = next(u for u in words if u.text == "september"), {"cwd": tmp_path, "env": environment}
    assert not list(venv.glob("lib/*/site-packages/torch"))
    (tmp_path / "list").write_text("september\ndecember\nblorvish\n")
    run(venv / "bin/afr", "analyze", word.source, "--out", "a", "--format", "csv,png", **options)
    run(venv / "bin/afr", "align", word.source, "--out", "b", "--text", "September", **options)
    assert "\tseptember\t" in run(venv / "bin/afr", "recognize", word.source, "--words", "list", **options).stdout
    assert (
        "[recipes]"
        in run(venv / "bin/afr", "analyze", word.source, "--out", "c", "--format", "ark", status=1, **options).stderr
    )
    assert (
        "[whisper]"
        in run(
            venv / "bin/afr", "analyze", word.source, "--out", "d", "--model", "accurate", status=1, **options
        ).stderr
    )
    run(venv / "bin/afr", "align", word.source, "--out", "e", "--text", "sɛptɛmbɚ", "--language", "ipa", **options)
    assert [len(list((tmp_path / folder).glob("allison*"))) for folder in "ab"] == [2, 1]


def test_the_wheel_names_the_licences_of_its_data(installed):
    [about] = installed[0].glob("lib/*/site-packages/afr-*.dist-info")
    assert "AND BSD-2-Clause AND CC-BY-3.0 AND CC-BY-4.0 AND CC-BY-SA-3.0" in (about / "METADATA").read_text()
    assert {"NOTICE.md", "cmudict.LICENSE"} <= {path.name for path in (about / "licenses").rglob("*")}


def test_a_recipe_written_by_the_wheel_runs(installed, tmp_path):
    venv, environment = installed
    run(venv / "bin/afr", "recipe", "stp", tmp_path / "my recipe", env=environment)
    # The packages of the extra `recipes` are borrowed from this environment, to save installing them again.
    borrowed = next(venv.glob("lib/*/site-packages")) / "borrowed.pth"
    borrowed.write_text(sysconfig.get_path("purelib"))
    try:
        run(tmp_path / "my recipe/run.sh", "--systems", "chance", env=environment)
    finally:
        borrowed.unlink()
    assert {row["system"] for row in table_rows(tmp_path / "my recipe/exp/demo/results.tsv")} == {"chance"}


def test_the_wheel_is_under_35_mb(installed):
    [wheel] = installed[0].parent.glob("*.whl")
    assert 10e6 < wheel.stat().st_size < 35e6


def test_the_docstrings_examples_run(words, tmp_path, monkeypatch):
    (tmp_path / "clips").mkdir()
    shutil.copy(next(u.source for u in words if u.text == "september"), tmp_path / "clips/month.wav")
    monkeypatch.chdir(tmp_path)
    for module in (afr.model, afr.calls):
        failed, tried = doctest.testmod(module, extraglobs={"afr": afr})
        assert tried >= 3 and not failed


@pytest.mark.parametrize("page", ["reference.md", "align.md", "tutorial-recordings.md"])
def test_the_manuals_examples_run(page, sentence, words, tmp_path):
    for folder in ("recordings", "clips"):
        (tmp_path / folder).mkdir()
    shutil.copy(sentence.source, tmp_path / "recordings/prompt.wav")
    (tmp_path / "recordings/prompt.txt").write_text(sentence.text)
    shutil.copy(next(u.source for u in words if u.text == "september"), tmp_path / "clips/month.wav")
    blocks = re.findall(r"```(bash|python)\n(.*?)```", Path(ROOT, "docs", page).read_text(), re.DOTALL)
    assert len(blocks) >= 4
    for language, code in blocks:
        run(*(["bash", "-eo", "pipefail"] if language == "bash" else [sys.executable]), "-c", code, cwd=tmp_path)
