"""Which systems a recipe runs, and the report's training curves."""

import random

import pytest
from conftest import ROOT, run

from afr.errors import InputError
from afr.io.settings import load_settings
from afr.scoring.report import Report
from afr.workflow.systems import System, Systems
from local.reports.training import add_training_curves, read_curves

STP, PHONEBOOK = (load_settings(Systems, [ROOT / f"local/systems/{name}.yaml"]) for name in ("stp", "phonebook"))
HEADER = "name\tepoch\ttrain_loss\tdev_loss\tdev_accuracy\n"


def needed(table, *chosen):
    return {name for name, users in table.users(chosen).items() if users}


def test_a_system_brings_what_it_needs_and_no_more():
    assert needed(STP, "joint_knn_9_mlpp") == {"joint_knn_9_mlpp", "knn_9_mlpp", "mlp_9"}
    assert needed(PHONEBOOK, "open_vocabulary") == {"open_vocabulary", "first_network", "alignment"}
    assert needed(PHONEBOOK, "kaldi_tri1") == {"kaldi_tri1", "tri1", "mono", "lang"}


def test_defaults_depend_on_the_run_and_kaldi_is_added_only_if_none_is_named():
    usual = set(PHONEBOOK.choose([], ["open"], kaldi=False))
    assert usual - set(PHONEBOOK.choose([], ["demo"], kaldi=False)) == {"accurate"}
    assert usual - set(PHONEBOOK.choose([], ["open", "own_table"], kaldi=False)) == {"accurate", "af_mlp", "af_knn"}
    assert STP.choose(["fast", "chance", "fast"], ["demo"], kaldi=True) == ["fast", "chance", "kaldi_nnet"]
    assert PHONEBOOK.choose(["kaldi_mono"], ["demo"], kaldi=True) == ["kaldi_mono"]


def test_needs_are_followed_as_repeated_expansion_does_even_round_a_circle():
    chance, names = random.Random(0), list("abcdefg")
    for _ in range(50):
        needs = {name: tuple(chance.sample(names, chance.randrange(3))) for name in names}
        expected = {"a"}
        for _ in names:
            expected |= {need for name in expected for need in needs[name]}
        assert needed(Systems({name: System(own) for name, own in needs.items()}), "a") == expected


@pytest.mark.parametrize(
    ("text", "cause"),
    [("a: {needs: b}", "'b', which is not defined"), ("$(touch x): {}", "cannot be a name"), ("a: {need: b}", "need'")],
)
def test_a_wrong_table_gets_one_line(tmp_path, text, cause):
    (tmp_path / "own.yaml").write_text(f"systems:\n  {text}\n")
    [line] = run("utils/plan_systems.py", tmp_path / "own.yaml", status=1).stderr.splitlines()
    assert "own.yaml" in line and cause in line


def test_curves_are_read_by_network_and_what_is_no_number_is_left_out(tmp_path):
    (path := tmp_path / "curves.tsv").write_text(HEADER + "a\t1\t3\t2.5\t40\nb\t1\t3\t2\tnan\na\t2\t2\tnan\t55.5\n")
    assert read_curves(path) == {
        "Dev loss": {"a": ([1], [2.5]), "b": ([1], [2])},
        "Dev accuracy (%)": {"a": ([1, 2], [40, 55.5])},
    }
    report = Report("")
    add_training_curves(report, [path])
    assert report.html().count("data:image/png") == 1
    path.write_text(HEADER + "a\t1\t3\tlow\t40\n")
    with pytest.raises(InputError, match=r"curves\.tsv:2"):
        read_curves(path)


def test_a_report_without_curves_has_no_section_for_them(tmp_path):
    (tmp_path / "curves.tsv").write_text(HEADER)
    for files in ([], [tmp_path / "curves.tsv"]):
        add_training_curves(report := Report(""), files)
        assert "Training" not in report.html()
