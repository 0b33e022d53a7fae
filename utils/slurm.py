#!/usr/bin/env python3
"""Run an array of jobs on a Slurm cluster, and wait for it.

example: utils/slurm.py --mem 4G --partition short JOB=1:4 exp/log/greet.JOB.log echo hello from job JOB
"""

import argparse
import shlex
import shutil
import signal
import subprocess
from pathlib import Path

from afr.errors import InputError, run_command
from afr.recipe.launch import Call, parse_call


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
    command = ["sbatch", "--wait", "--parsable", *sbatch_options(call), str(script.absolute())]
    signal.signal(signal.SIGHUP, signal.default_int_handler)
    # In its own process group, sbatch outlives a Ctrl-C for long enough to tell us which job to cancel.
    with subprocess.Popen(
        command, stdout=subprocess.PIPE, stderr=subprocess.PIPE, text=True, process_group=0
    ) as sbatch:
        assert sbatch.stdout and sbatch.stderr
        job = ""
        try:
            job = sbatch.stdout.readline()
            sbatch.wait()
        except KeyboardInterrupt:
            for number in (signal.SIGINT, signal.SIGTERM):
                signal.signal(number, signal.SIG_IGN)
            subprocess.run(["scancel", (job or sbatch.stdout.readline()).strip().split(";")[0]], check=False)
            sbatch.terminate()
            raise
        if not job:
            raise InputError("Slurm refused the jobs: " + " ".join(sbatch.stderr.read().split()))
    # The logs only say which jobs failed: on a shared disk they can lag behind a successful exit.
    if sbatch.returncode:
        call.raise_for([number for number, log in logs.items() if not succeeded(log)] or list(call.numbers))


if __name__ == "__main__":
    run_command(main)
