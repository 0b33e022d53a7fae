"""A step's parallel work, its threads and its fingerprint, on small steps of a user's own."""

import json
import os
import shutil
import signal
import subprocess
import sys

import pytest
from conftest import ROOT, run
from test_steps import processes_in, wait_for

from afr.workflow.source import without_prose

pytestmark = pytest.mark.slow
ENVIRONMENT = os.environ | {"PATH": f"{os.environ['PATH']}{os.pathsep}{ROOT / 'utils'}"}


def own_step(folder, body):
    """Write a step whose work is `body`, and return the command that runs it."""
    script = folder / "steps/own.py"
    script.parent.mkdir(exist_ok=True)
    script.write_text(
        f'"""Mine."""\nimport os, subprocess, sys\nfrom afr.workflow.step import Step\n\ndef work(step):{body}\n'
        "Step(__doc__, parallel=True).run(work)\n"
    )
    return [sys.executable, script, "--nj", "2", "out"]


def test_every_parallel_call_runs_and_the_rest_of_the_step_runs_once(tmp_path):
    body = """
    print("started", file=open("starts", "a"))
    step.parallel([1, 2, 3], lambda n: (step.out / f"a{n}").write_text(str(n)))
    total = sum(int(path.read_text()) for path in step.out.glob("a?"))
    step.parallel([1, 2], lambda n: (step.out / f"b{n}").write_text(str(n * total)))
    step.parallel([3], lambda n: step.parallel([n, 4], lambda m: (step.out / f"b{m}").write_text("inner")))
    """
    run(*own_step(tmp_path, body), cwd=tmp_path, env=ENVIRONMENT)
    assert [path.read_text() for path in sorted((tmp_path / "out").glob("b?"))] == ["6", "12", "inner", "inner"]
    assert (tmp_path / "starts").read_text() == "started\n"


def test_a_failure_in_the_second_call_repeats_only_its_own_task(tmp_path):
    body = """
    def task(name):
        print(name, file=open("calls", "a"), flush=True)
        name != "d" or open("ready")
    step.parallel("ab", task)
    step.parallel("cd", task)
    """
    command = own_step(tmp_path, body)
    assert "ready: No such file" in run(*command, cwd=tmp_path, env=ENVIRONMENT, status=1).stderr
    (tmp_path / "ready").touch()
    run(*command, cwd=tmp_path, env=ENVIRONMENT)
    assert sorted((tmp_path / "calls").read_text().split()) == list("abcdd")


def test_afr_threads_holds_in_a_step_and_in_the_task_that_it_does_itself(tmp_path):
    body = """
    from threadpoolctl import threadpool_info
    from afr.workflow.jobs import training_threads
    def report(_=None):
        import torch
        print(max(torch.get_num_threads(), *(pool["num_threads"] for pool in threadpool_info())))
    step.parallel([1], report, threads=training_threads())
    report()
    """
    environment = ENVIRONMENT | {"AFR_THREADS": "1", "OMP_NUM_THREADS": "2"}
    assert run(*own_step(tmp_path, body), cwd=tmp_path, env=environment).stdout.split() == ["1", "1"]
    refused = run(*own_step(tmp_path, body), cwd=tmp_path, env=environment | {"AFR_THREADS": "all"}, status=1)
    assert refused.stderr == "own.py: error: AFR_THREADS is 'all'; set it to a whole number from 1\n"


SLEEPERS = """
    def sleep(number):
        child = subprocess.Popen(["sleep", "60"])
        open(f"draft{number}", "w").write(str(os.getpid()))
        os.rename(f"draft{number}", f"worker{number}")
        child.wait()
    step.parallel([1, 2], sleep)
"""


def parent_of(pid):
    with open(f"/proc/{pid}/stat") as status:
        return int(status.read().rpartition(")")[2].split()[1])


@pytest.mark.parametrize("victim", ["recipe", "step", "launcher", "worker"])
def test_nothing_outlives_a_kill(victim, tmp_path):
    own_step(tmp_path, SLEEPERS)
    for name in ("utils", "path.sh", "egs/stp/cmd.sh"):
        (tmp_path / os.path.basename(name)).symlink_to(ROOT / name)
    (tmp_path / "run.sh").write_text(
        "set -e; recipe=$PWD corpus=demo corpora=demo; . utils/recipe.sh; python3 steps/own.py --nj 1 out; echo done"
    )
    with subprocess.Popen(["bash", "run.sh"], cwd=tmp_path, stderr=subprocess.PIPE, text=True) as recipe:
        wait_for((tmp_path / "worker1").exists)
        line = [int((tmp_path / "worker1").read_text())]
        while line[-1] != recipe.pid:
            line.append(parent_of(line[-1]))
        os.kill({"recipe": line[-1], "step": line[-2], "launcher": line[-3], "worker": line[0]}[victim], signal.SIGKILL)
        wait_for(lambda: not processes_in(tmp_path), 10)
        messages = recipe.stderr.read().splitlines()
    if victim in ("launcher", "worker"):
        assert len(messages) == 1 and "log/out." in messages[0] and "run again" in messages[0]
        assert victim == "launcher" or "killed" in messages[0]


def test_kaldis_programs_end_with_a_killed_step(kaldi, tmp_path):
    body = """
    from local.kaldi.programs import Kaldi
    Kaldi(step.scratch, 2).run_parts("touch ../../startedPART; sleep 60 | cat", [1, 2])
    """
    with subprocess.Popen(own_step(tmp_path, body), cwd=tmp_path) as step:
        wait_for((tmp_path / "started2").exists)
        step.kill()
    wait_for(lambda: not processes_in(tmp_path), 10)


def test_a_fingerprint_covers_what_the_step_and_its_jobs_read_and_no_more(tmp_path):
    shutil.copytree(ROOT / "afr", tmp_path / "afr", ignore=shutil.ignore_patterns("pretrained", "__pycache__"))
    shutil.copytree(ROOT / "local/open_task", tmp_path / "local/open_task")
    (tmp_path / "model").mkdir()
    body = """
    from afr.io.tables import read_feature_table
    from afr.phonology.table import ARTICULATORY
    from afr.language.english.dictionary import CMUDICT
    read_feature_table(ARTICULATORY)
    open("local/open_task/words.txt").close()
    sys.audit("afr.depends_on", "model")
    step.parallel([1, 2], lambda _: open(CMUDICT, "rb").close())
    """
    command, environment = own_step(tmp_path, body), ENVIRONMENT | {"PYTHONPATH": str(tmp_path)}
    (tmp_path / "utils").symlink_to(ROOT / "utils")

    def runs_after_adding(text, *paths):
        for path in paths:
            with open(tmp_path / path, "a") as stream:
                stream.write(text)
        return "wrote" in run(*command, cwd=tmp_path, env=environment).stderr

    assert runs_after_adding("") and not runs_after_adding("")
    assert not runs_after_adding("\nHELP = 1\n", "afr/commands/cli.py")
    assert not runs_after_adding("\n# A comment.\n", "afr/io/tables.py", "steps/own.py")
    assert not runs_after_adding("\n", "afr/phonology/data/landmarks.yaml", "local/open_task/dev.tsv")
    data = (
        "afr/phonology/data/articulatory.yaml",
        "afr/language/english/data/cmudict.dict.gz",
        "local/open_task/words.txt",
    )
    for path in (*data, "model/config.json"):
        assert runs_after_adding("\n", path), path
    assert runs_after_adding("\nCODE = 1\n", "afr/io/tables.py")
    assert str(tmp_path) not in json.dumps(json.loads((tmp_path / "out/.step.json").read_text())["reads"])


def test_help_texts_and_docstrings_are_not_code():
    plain = without_prose(b'def f():\n    add("--k", default=1)')
    assert without_prose(b'"""A."""\ndef f():\n    """B."""\n    add("--k", default=1, help="C")') == plain
    assert without_prose(b'def f():\n    add("--k", default=2)') != plain
