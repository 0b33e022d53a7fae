"""Times a command or a function in a process of its own, on one core, with its peak memory."""

import json
import os
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from pathlib import Path

from afr.errors import InputError

ROOT = Path(__file__).resolve().parents[2]
AFR = [sys.executable, "-m", "afr"]
_ONE_THREAD = dict.fromkeys(("OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS", "AFR_THREADS"), "1")
# A child starts with its parent's peak memory, so a small process starts it and reports on it.
_WATCHER = """import os, sys, time
started = time.perf_counter()
_, status, usage = os.wait4(os.posix_spawnp(sys.argv[2], sys.argv[2:], os.environ), 0)
print(time.perf_counter() - started, usage.ru_maxrss / 1024, status, file=open(sys.argv[1], "w"))"""


@dataclass(frozen=True)
class Timing:
    seconds: float
    megabytes: float
    quality: str = ""


@dataclass(frozen=True)
class Row:
    job: str
    interface: str
    ours: Timing
    peer_name: str = ""
    peer: Timing | None = None


@dataclass(frozen=True)
class Inputs:
    """`sets` are the word corpus at 16 kHz; the next three are folders of the two recipes.

    `sources` holds the corpora that egs/pretrained reads, and `prepared` the sets that it measures on.
    """

    sets: Path
    frame_exp: Path
    word_exp: Path
    word_sets: Path
    timit: Path
    sources: Path
    prepared: Path
    scratch: Path
    phonet: str  # a Python that has it, or nothing


def time_command(command: Sequence[object], *, repeats: int = 1, fresh: Path | None = None) -> Timing:
    """Return the median run, with its standard output as `quality`. `fresh` is removed before each."""
    runs = []
    environment = {name: value for name, value in os.environ.items() if name != "AFR_STEP_MODE"} | _ONE_THREAD
    for _ in range(repeats):
        if fresh:
            subprocess.run(["rm", "-rf", "--", fresh], check=True)
        with tempfile.NamedTemporaryFile("r") as report:
            call = [sys.executable, "-S", "-c", _WATCHER, report.name, *map(str, command)]
            done = subprocess.run(call, env=environment, capture_output=True, text=True)
            seconds, megabytes, status = report.read().split() or ("", "", "not started")
        if status != "0":
            raise InputError(f"{' '.join(map(str, command[:4]))} failed: {done.stderr.strip().splitlines()[-1:]}")
        runs.append(Timing(float(seconds), float(megabytes), done.stdout))
    return sorted(runs, key=lambda run: run.seconds)[repeats // 2]


def time_function(function: Callable[..., tuple[float, str]], *arguments: object) -> Timing:
    """The function gets its arguments as text, and returns the seconds that count and a note on quality."""
    script = "import importlib, json, sys; _, module, name, *rest = sys.argv\n"
    script += "print(json.dumps(getattr(importlib.import_module(module), name)(*rest)))"
    run = time_command([sys.executable, "-c", script, function.__module__, function.__name__, *arguments])
    seconds, quality = json.loads(run.quality.splitlines()[-1])
    return Timing(seconds, run.megabytes, quality)


def seconds_of(work: Callable[[], object]) -> float:
    started = time.perf_counter()
    work()
    return time.perf_counter() - started


def error_rate(found: dict[str, str], said: dict[str, str]) -> str:
    return f"{100 * sum(found.get(key) != word for key, word in said.items()) / len(said):.1f}% word error"
