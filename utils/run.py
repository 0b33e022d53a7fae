#!/usr/bin/env python3
"""Run an array of jobs on this machine.

example: utils/run.py JOB=1:4 exp/log/greet.JOB.log echo hello from job JOB
"""

import argparse
import signal
import subprocess
import time

from afr.errors import run_command
from afr.watchdog import watchdog
from afr.workflow.jobs import cores
from afr.workflow.launch import parse_call


def main() -> None:
    call = parse_call(argparse.ArgumentParser(description=__doc__))
    limit = call.options.max_jobs_run or max(1, cores() // call.options.num_threads)
    waiting, running, statuses = list(call.numbers), dict[int, subprocess.Popen](), dict[int, int]()
    with watchdog() as group:
        while waiting or running:
            while waiting and len(running) < limit:
                number = waiting.pop(0)
                command = ["bash", "-c", call.script(number)]
                running[number] = subprocess.Popen(
                    command, stdin=subprocess.DEVNULL, close_fds=False, process_group=group
                )
            time.sleep(0.01)
            for number in [number for number, job in running.items() if job.poll() is not None]:
                statuses[number] = running.pop(number).returncode
        killed = any(status in (-signal.SIGKILL, 128 + signal.SIGKILL) for status in statuses.values())
        call.raise_for(
            [number for number in call.numbers if statuses[number]],
            "failed (killed, perhaps for lack of memory)" if killed else "failed",
        )


if __name__ == "__main__":
    run_command(main)
