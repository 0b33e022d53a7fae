#!/usr/bin/env python3
"""Measure a training step's peak memory on a corpus that is repeated under new keys. Linux only.

Each argument of the step that is a folder is copied with its .scp and .ctm lines repeated, dev's and test's aside;
the archives stay where they are. The step is stopped once its workers have made batches for --seconds.

example: local/benchmark/training_memory.py --copies 12 steps/train_word_network.py exp/open/fbank exp/open/alignment
"""

import argparse
import shutil
import subprocess
import sys
import tempfile
import time
from contextlib import suppress
from pathlib import Path

from afr.errors import InputError, run_command
from afr.io.text import read_lines, write_lines
from afr.workflow.options import positive


def repeat_folder(source: Path, target: Path, copies: int) -> None:
    shutil.copytree(source, target, ignore=shutil.ignore_patterns("*.ark", "phones.ctm", "wav.scp"))
    for path in [*target.rglob("*.scp"), *target.rglob("*.ctm")]:
        if path.parent.name not in ("dev", "test"):
            lines = [line for _, line in read_lines(path)]
            write_lines(path, (f"{copy:04}-{line}" for copy in range(copies) for line in lines))


def children(pid: int) -> list[int]:
    return [int(child) for path in Path(f"/proc/{pid}/task").glob("*/children") for child in path.read_text().split()]


def megabytes(pid: int) -> float:
    """Return the proportional set size: a page that several processes share counts once among them."""
    fields = Path(f"/proc/{pid}/smaps_rollup").read_text().split()
    return int(fields[fields.index("Pss:") + 1]) / 1024


def watch(command: list[str], seconds: float) -> None:
    started, first_batch, peak = time.monotonic(), None, 0.0
    with subprocess.Popen(command) as step:
        while first_batch is None or time.monotonic() - first_batch < seconds:
            if step.poll() is not None:
                raise InputError("the step ended too soon; give more --copies or fewer --seconds")
            with suppress(OSError, ValueError):  # A process may end while it is looked at.
                workers = children(step.pid)
                peak = max(peak, sum(map(megabytes, [step.pid, *workers])))
                if len(workers) > 1 and first_batch is None:
                    first_batch = time.monotonic()
            time.sleep(0.2)
        step.terminate()
    print(f"peak memory {peak:.0f} MB, first batch after {first_batch - started:.0f} s")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("--copies", type=positive, default=1, help="times that the corpus is repeated")
    parser.add_argument("--seconds", type=positive, default=30, help="how long to train")
    parser.add_argument("step", nargs=argparse.REMAINDER, help="a training step and its arguments, with no output")
    args = parser.parse_args()
    with tempfile.TemporaryDirectory() as folder:
        command = [sys.executable]
        for number, word in enumerate(args.step):
            if Path(word).is_dir():
                repeat_folder(Path(word), Path(folder, str(number)), args.copies)
            command.append(f"{folder}/{number}" if Path(word).is_dir() else word)
        watch([*command, "--workers", "2", f"{folder}/network"], args.seconds)


if __name__ == "__main__":
    run_command(main)
