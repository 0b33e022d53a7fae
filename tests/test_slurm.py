"""Against a real one-node Slurm that listens on loopback alone."""

import getpass
import os
import shutil
import signal
import socket
import subprocess
import tempfile
from pathlib import Path

import pytest
from conftest import ROOT, missing, run, small_conf
from test_steps import processes_in, wait_for

pytestmark = pytest.mark.slow


def free_port():
    with socket.socket() as probe:
        probe.bind(("127.0.0.1", 0))
        return probe.getsockname()[1]


@pytest.fixture(scope="module")
def cluster():
    if not all(map(shutil.which, ("munged", "slurmctld", "slurmd"))):
        missing("Slurm")
    folder, host, user = Path(tempfile.mkdtemp()), socket.gethostname().split(".")[0], getpass.getuser()
    (folder / "key").write_bytes(os.urandom(64))
    (folder / "key").chmod(0o600)
    settings = f"""ClusterName=test SlurmctldHost={host}(127.0.0.1) SlurmctldPort={free_port()} SlurmdPort={free_port()}
        CommunicationParameters=NoCtldInAddrAny,NoInAddrAny AuthInfo=socket={folder}/munge SlurmUser={user}
        SlurmdUser={user} StateSaveLocation={folder} SlurmdSpoolDir={folder}/spool SlurmctldPidFile={folder}/control.pid
        SlurmdPidFile={folder}/node.pid ProctrackType=proctrack/linuxproc TaskPlugin=task/none MpiDefault=none
        SelectType=select/cons_tres SelectTypeParameters=CR_CPU_Memory DefMemPerCPU=1000 MailProg=/bin/true
        SlurmdParameters=config_overrides SchedulerParameters=batch_sched_delay=0,sched_interval=1""".split()
    settings += [
        f"NodeName={host} NodeAddr=127.0.0.1 CPUs=2 RealMemory=4000",
        f"PartitionName=main Nodes={host} Default=YES",
    ]
    (folder / "slurm.conf").write_text("\n".join(settings) + "\n")
    environment = os.environ | {"SLURM_CONF": str(folder / "slurm.conf")}
    files = [
        f"--{name}={folder}/{file}"
        for name, file in (("socket", "munge"), ("key-file", "key"), ("pid-file", "pid"), ("seed-file", "seed"))
    ]
    daemons = []
    try:
        for command in (["munged", "--foreground", "--force", *files], ["slurmctld", "-D"], ["slurmd", "-D"]):
            daemons.append(subprocess.Popen(command, env=environment, stderr=subprocess.DEVNULL))
            wait_for((folder / "munge").exists)
        wait_for(lambda: b"idle" in subprocess.run(["sinfo"], env=environment, capture_output=True).stdout)
        yield environment
    finally:
        for daemon in reversed(daemons):
            daemon.terminate()
            daemon.wait()
        shutil.rmtree(folder)


def test_a_recipe_on_slurm_equals_the_local_run(cluster, data_dir, tmp_path):
    options = [
        "--corpus",
        "datadir",
        "--data",
        data_dir,
        "--conf-dir",
        small_conf("stp", tmp_path),
        "--systems",
        "knn_1_raw",
    ]
    run("egs/stp/run.sh", *options, "--work-dir", tmp_path / "local")
    run("egs/stp/run.sh", *options, "--work-dir", tmp_path / "on slurm", "--cmd", "slurm.py --mem 1G", env=cluster)
    assert list((tmp_path / "on slurm/exp/datadir/log").glob("slurm-*_2.out"))
    assert len({(tmp_path / work / "exp/datadir/results.tsv").read_text() for work in ("local", "on slurm")}) == 1


def test_requests_reach_slurm_and_a_failed_task_is_named(cluster, tmp_path):
    command = ["bash", "-c", "echo $SLURM_CPUS_PER_TASK $SLURM_MEM_PER_NODE; test JOB = 1"]
    failed = run(
        "utils/slurm.py",
        "--mem",
        "300M",
        "--num-threads",
        2,
        "JOB=1:2",
        "a.JOB.log",
        *command,
        cwd=tmp_path,
        env=cluster,
        status=1,
    )
    assert "1 of 2 jobs failed; see a.2.log" in failed.stderr and "\n2 300\n" in (tmp_path / "a.1.log").read_text()
    assert (
        "Slurm refused"
        in run("utils/slurm.py", "--gpu", 1, "b.log", "true", cwd=tmp_path, env=cluster, status=1).stderr
    )


def test_only_the_failed_task_runs_again(cluster, sentence, tmp_path):
    for name in ("first", "second"):
        (tmp_path / "sets" / name).mkdir(parents=True)
        (tmp_path / "sets" / name / "wav.scp").write_text(
            f"a echo {name}>>calls; test {name} = first -o -d ready && cat {sentence.source} |\n"
        )
    command = ["steps/make_feats.py", "--cmd", "slurm.py", "sets", "feats"]
    assert "failed with status 1" in run(*command, cwd=tmp_path, env=cluster, status=1).stderr
    (tmp_path / "ready").mkdir()
    run(*command, cwd=tmp_path, env=cluster)
    assert sorted((tmp_path / "calls").read_text().split()) == ["first", "second", "second"]


@pytest.mark.parametrize("stop", [signal.SIGTERM, signal.SIGKILL])
def test_stopping_the_launcher_cancels_the_array(cluster, tmp_path, stop):
    with subprocess.Popen(
        [ROOT / "utils/slurm.py", "JOB=1:3", "a.JOB.log", "sleep", "60"], cwd=tmp_path, env=cluster
    ) as launcher:
        wait_for((tmp_path / "a.1.log").exists)
        launcher.send_signal(stop)
    wait_for(lambda: not run("squeue", "--noheader", env=cluster).stdout and not processes_in(tmp_path), 20)


@pytest.mark.parametrize("options", [[], ["--sbatch=--hold"]], ids=["running", "waiting"])
def test_a_cancelled_array_is_an_error(cluster, tmp_path, options):
    command = [ROOT / "utils/slurm.py", *options, "JOB=1:3", "a.JOB.log", "sleep", "60"]
    with subprocess.Popen(command, cwd=tmp_path, env=cluster, stderr=subprocess.PIPE, text=True) as launcher:
        wait_for(lambda: run("squeue", "--noheader", env=cluster).stdout)
        wait_for(lambda: options or (tmp_path / "a.1.log").exists())
        run("scancel", "--name", "a.JOB", env=cluster)
        [line] = launcher.stderr.read().splitlines()
    assert launcher.returncode == 1 and "3 of 3 jobs were cancelled" in line
