"""Skipping, faults and launchers."""

import os
import random
import resource
import shutil
import signal
import subprocess
import time
from pathlib import Path

import pytest
from conftest import ROOT, run, small_conf

from afr.io.archive import read_archive
from afr.io.datadir import read_data_dir

pytestmark = pytest.mark.slow


def archives(folder):
    return {path.name: path.read_bytes() for path in folder.glob("*.ark")}


def processes_in(folder):
    found = []
    for link in Path("/proc").glob("[0-9]*/cwd"):
        try:
            found += [link.parent.name] * link.readlink().is_relative_to(folder)
        except OSError:
            continue
    return found


def wait_for(condition, seconds=60):
    deadline = time.monotonic() + seconds
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(0.02)


@pytest.mark.parametrize(
    "script",
    sorted(p for f in ("steps", "utils", "local") for p in (ROOT / f).glob("*.py") if os.access(p, os.X_OK)),
    ids=lambda p: p.name,
)
def test_every_script_has_help_with_an_example_and_no_step_waits_for_a_large_library(script):
    done = run(script, "--help", env=os.environ | {"PYTHONPROFILEIMPORTTIME": "1"})
    assert f"example: {script.relative_to(ROOT)}" in done.stdout
    imported = {line.split("|")[-1].strip() for line in done.stderr.splitlines()}
    assert "argparse" in imported
    assert script.parent.name != "steps" or not imported & {"torch", "numba", "onnxruntime", "matplotlib"}


def test_a_step_reruns_exactly_when_something_changed(data_dir, tmp_path):
    first = read_data_dir(data_dir)[0]
    shutil.copy(first.source, own := tmp_path / "own.wav")
    (data_dir / "wav.scp").write_text((data_dir / "wav.scp").read_text().replace(first.source, str(own)))
    (conf := tmp_path / "conf.yaml").write_text("cepstra: 13")

    def ran(*options):
        return "wrote" in run("steps/make_feats.py", "--config", conf, *options, data_dir, tmp_path / "feats").stderr

    assert ran() and not ran("--nj", 1)
    clean = archives(tmp_path / "feats")
    own.touch()
    assert not ran()
    os.truncate(tmp_path / "feats/feats.1.ark", 1000)
    assert ran() and archives(tmp_path / "feats") == clean
    own.write_bytes(own.read_bytes()[:-2000] + bytes(range(250)) * 8)
    assert ran() and archives(tmp_path / "feats") != clean
    conf.write_text("cepstra: 12")
    assert ran() and not ran()


def test_a_step_never_replaces_its_input_or_the_users_files(data_dir, tmp_path):
    before = sorted(data_dir.iterdir())
    assert "holds the input" in run("steps/make_feats.py", data_dir, data_dir, status=1).stderr
    (tmp_path / "mine").mkdir()
    (tmp_path / "mine/notes").touch()
    assert "no step wrote" in run("steps/make_feats.py", data_dir, tmp_path / "mine", status=1).stderr
    assert sorted(data_dir.iterdir()) == before and (tmp_path / "mine/notes").exists()


def test_a_write_that_fails_publishes_nothing_and_the_next_run_is_clean(data_dir, tmp_path):
    def limit():
        resource.setrlimit(resource.RLIMIT_FSIZE, (100_000, 100_000))

    failed = run("steps/make_feats.py", data_dir, tmp_path / "feats", status=1, preexec_fn=limit)
    assert len(failed.stderr.splitlines()) == 1 and not (tmp_path / "feats").exists()
    for name in ("feats", "clean"):
        run("steps/make_feats.py", data_dir, tmp_path / name)
    assert archives(tmp_path / "feats") == archives(tmp_path / "clean")


def test_the_launcher_logs_like_kaldi_and_keeps_names_from_the_shell(tmp_path):
    run("utils/run.py", "--mem", "1G", "JOB=1:3", "log/a.JOB.log", "echo", "$(touch x); JOB", "|", "rev", cwd=tmp_path)
    log = (tmp_path / "log/a.2.log").read_text().splitlines()
    assert log[2] == "2 ;)x hcuot($" and log[-1].startswith("# Ended (code 0)") and not (tmp_path / "x").exists()
    assert (
        "1 of 3 jobs failed; see b.2.log"
        in run("utils/run.py", "JOB=1:3", "b.JOB.log", "test", "JOB", "!=", 2, cwd=tmp_path, status=1).stderr
    )


@pytest.fixture
def recipe(data_dir, tmp_path):
    conf = small_conf("stp", tmp_path, mlp="hidden_units: [16]\nmax_epochs: 2")
    options = ["--corpus", "datadir", "--data", data_dir, "--conf-dir", conf, "--systems", "chance mlp_1"]
    return lambda work: [ROOT / "egs/stp/run.sh", *options, "--work-dir", tmp_path / work]


def test_a_recipe_killed_at_random_ends_with_the_clean_results_whatever_the_jobs(recipe, tmp_path):
    run(*recipe("clean"), "--nj", 1, "--alphabet", "arpabet")
    report = (tmp_path / "clean/exp/datadir/RESULTS.md").read_text()
    assert "run.sh --corpus datadir --data DATA --conf-dir conf --systems 'chance mlp_1' --alphabet arpabet`" in report
    chance = random.Random(0)
    for _ in range(5):
        with subprocess.Popen(recipe("killed"), stderr=subprocess.DEVNULL, start_new_session=True) as process:
            time.sleep(chance.uniform(0.3, 4))
            os.killpg(process.pid, signal.SIGKILL)
        wait_for(lambda: not processes_in(tmp_path / "killed"))
    run(*recipe("killed"), "--nj", 2)
    assert len({(tmp_path / work / "exp/datadir/results.tsv").read_text() for work in ("clean", "killed")}) == 1


def test_a_second_run_is_refused_and_ctrl_c_leaves_no_job(recipe, tmp_path):
    def interruptible():
        signal.signal(signal.SIGINT, signal.SIG_DFL)

    with subprocess.Popen(
        recipe("work"), stderr=subprocess.PIPE, start_new_session=True, preexec_fn=interruptible
    ) as process:
        wait_for((tmp_path / "work/exp/datadir/log/mlp_1.1.log").exists)
        assert "another run is using" in run(*recipe("work"), status=1).stderr
        os.killpg(process.pid, signal.SIGINT)
        assert b"Traceback" not in process.stderr.read()
    wait_for(lambda: not processes_in(tmp_path / "work"), 2)
    assert not (tmp_path / "work/exp/datadir/mlp_1").exists()


def test_stages(recipe, tmp_path):
    assert "--stage 0 first" in run(*recipe("work"), "--stage", 2, status=1).stderr
    run(*recipe("work"), "--stop-stage", 2)
    again = run(*recipe("work"), "--stage", 1, "--stop-stage", 2).stderr
    assert "wrote exp/datadir/mfcc" in again and "labels is up to date" in again and "Stage 3" not in again
    (tmp_path / "conf/datadir/mfcc.yaml").write_text("cepstra: 10")
    assert "mfcc is out of date; run with --stage 1 first" in run(*recipe("work"), "--stage", 3, status=1).stderr


@pytest.mark.parametrize(
    "options", [["--stage=1"], ["--stag", "1"], ["--kaldi", "yes"], ["--systems", "mlp"], ["--corpus", "x"]]
)
def test_a_wrong_call_exits_with_2(options):
    assert len(run("egs/stp/run.sh", *options, status=2).stderr.splitlines()) == 1


def test_a_launcher_that_passes_only_path_and_restarts_its_job(sentence, tmp_path):
    """As Kaldi's queue.pl does the one, and Slurm the other after preempting."""
    (tmp_path / "data").mkdir()
    (tmp_path / "start").mkdir()
    shutil.copy(sentence.source, tmp_path / "start/a.wav")
    (tmp_path / "data/wav.scp").write_text("a test -e tried && cat a.wav || { touch tried; kill -9 $PPID; } |\n")
    (tmp_path / "launch").write_text('for try in 1 2; do env -i PATH="$PATH" bash "$6" 1; done\n')
    environment = os.environ | {"AFR_START_DIR": str(tmp_path / "start")}
    run("steps/make_feats.py", "--cmd", "bash launch", "data", "feats", cwd=tmp_path, env=environment)
    assert (tmp_path / "start/tried").exists() and list(dict(read_archive(tmp_path / "feats/feats.scp"))) == ["a"]
