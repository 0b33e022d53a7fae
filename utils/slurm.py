#!/usr/bin/env python3
"""Run an array of jobs on a Slurm cluster, and wait for it.

example: utils/slurm.py --mem 4G --partition short JOB=1:4 exp/log/greet.JOB.log echo hello from job JOB
"""

import argparse
import shlex
import shutil
import subprocess
import time
from pathlib import Path

from afr.errors import InputError, run_command
from afr.watchdog import watchdog
from afr.workflow.launch import Call, parse_call

LOG_LAG_SECONDS = 60  # On a shared disk, a log can show late.


def sbatch_options(call: Call) -> list[str]:
    options = call.options
    throttle = f"%{options.max_jobs_run}" if options.max_jobs_run else ""
    # Slurm's own messages, such as a time limit, go beside the logs; in its file patterns % is special.
    messages = str(Path(call.log_of(call.numbers[0])).parent.absolute()).replace("%", "%%") + "/slurm-%A_%a.out"
    values = {
        "array": f"{call.numbers[0]}-{call.numbers[-1]}{throttle}",
        "job-name": Path(call.log).stem,
        "output": messages,
        "export": "ALL",
        "cpus-per-task": options.num_threads,
        "mem": options.mem,
        "time": options.time,
        "partition": options.partition,
        "gres": options.gpu and f"gpu:{options.gpu}",
    }
    return [f"--{name}={value}" for name, value in values.items() if value] + shlex.split(options.sbatch)


def succeeded(log: Path) -> bool:
    return log.exists() and log.read_bytes().rstrip().rpartition(b"\n")[2].startswith(b"# Ended (code 0)")


def submit_and_wait(call: Call, script: Path) -> tuple[str, int]:
    """Return the array's number and sbatch's exit status. If we are stopped or killed, the array is cancelled."""
    receipt = script.with_suffix(".id")  # sbatch writes NUMBER or NUMBER;CLUSTER
    quoted = shlex.quote(str(receipt))
    cancel = f"[ -s {quoted} ] || sleep 2; scancel \"$(cut -d ';' -f 1 {quoted})\"; kill 0"
    command = ["sbatch", "--wait", "--parsable", *sbatch_options(call), str(script.absolute())]
    with receipt.open("w") as stream, watchdog(cancel) as group:
        sbatch = subprocess.Popen(command, stdout=stream, stderr=subprocess.PIPE, text=True, process_group=group)
        messages = " ".join(sbatch.communicate()[1].split())
        if sbatch.returncode < 0:
            raise InputError("sbatch was killed, so the jobs are cancelled; run again")
    array = receipt.read_text().strip().partition(";")[0]
    receipt.unlink()
    if not array:
        raise InputError(f"Slurm refused the jobs: {messages}")
    return array, sbatch.returncode


def states_of(array: str) -> set[str]:
    """Return the states, such as COMPLETED, of those of an array's jobs that Slurm still remembers."""
    command = ["squeue", "--noheader", "--states=all", "--format=%T", f"--jobs={array}"]
    return set(subprocess.run(command, capture_output=True, text=True, check=False).stdout.split())


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--partition", help="Slurm partition (default: the cluster's)")
    parser.add_argument("--sbatch", default="", help="further options for sbatch, as in --sbatch=--account=speech")
    call = parse_call(parser)
    if not shutil.which("sbatch"):
        raise InputError("sbatch is not on PATH; log in to the cluster, or use run.py")
    logs = {number: Path(call.log_of(number)) for number in call.numbers}
    for log in logs.values():
        log.parent.mkdir(parents=True, exist_ok=True)
        log.unlink(missing_ok=True)
    cases = "".join(f"{number})\n{call.script(number)}\n;;\n" for number in call.numbers)
    script = logs[call.numbers[0]].with_suffix(".sh")
    script.write_text(f"#!/usr/bin/env bash\ncase $SLURM_ARRAY_TASK_ID in\n{cases}esac\n", encoding="utf-8")
    array, status = submit_and_wait(call, script)

    def unfinished() -> list[int]:
        return [number for number, log in logs.items() if not succeeded(log)]

    # sbatch reports success for jobs that were cancelled before they started. Only its log shows that a job ran.
    if status == 0 and not unfinished():
        return
    if "CANCELLED" in states_of(array):
        call.raise_for(unfinished(), "were cancelled or failed")
    if status:
        call.raise_for(unfinished() or list(call.numbers))
    deadline = time.monotonic() + LOG_LAG_SECONDS
    while unfinished() and time.monotonic() < deadline:
        time.sleep(1)
    call.raise_for(unfinished(), "did not run to their end")


if __name__ == "__main__":
    run_command(main)
