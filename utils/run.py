#!/usr/bin/env python3
"""Run an array of jobs on this machine.

example: utils/run.py JOB=1:4 exp/log/greet.JOB.log echo hello from job JOB
"""

import argparse
import os
import signal
import subprocess
import time
from contextlib import suppress

from afr.errors import run_command
from afr.recipe.jobs import cores
from afr.recipe.launch import parse_call


def main() -> None:
    call = parse_call(argparse.ArgumentParser(description=__doc__))
    limit = call.options.max_jobs_run or max(1, cores() // call.options.num_threads)
    waiting, running, failed = list(call.numbers), dict[int, subprocess.Popen](), []
    signal.signal(signal.SIGHUP, signal.default_int_handler)
    try:
        while waiting or running:
            while waiting and len(running) < limit:
                number = waiting.pop(0)
                command = ["bash", "-c", call.script(number)]
                running[number] = subprocess.Popen(command, stdin=subprocess.DEVNULL, close_fds=False, process_group=0)
            time.sleep(0.01)
            for number in [number for number, job in running.items() if job.poll() is not None]:
                if running.pop(number).returncode:
                    failed.append(number)
    finally:
        for number_of_signal in (signal.SIGINT, signal.SIGTERM):  # A second one must not cut the clean-up short.
            signal.signal(number_of_signal, signal.SIG_IGN)
        for job in running.values():
            with suppress(ProcessLookupError):
                os.killpg(job.pid, signal.SIGKILL)
    call.raise_for(sorted(failed))


if __name__ == "__main__":
    run_command(main)
