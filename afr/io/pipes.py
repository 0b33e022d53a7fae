"""Kaldi's `command |` notation."""

import subprocess

from afr.errors import InputError


def is_pipe(source: str) -> bool:
    return source.endswith("|")


def read_pipe(source: str) -> bytes:
    """Run a command that the user wrote in an scp file or specifier. Unlike in Kaldi, failure is an error."""
    done = subprocess.run(["bash", "-o", "pipefail", "-c", source[:-1]], stdin=subprocess.DEVNULL, capture_output=True)
    if done.returncode:
        reason = done.stderr.decode(errors="replace").strip().rpartition("\n")[2]
        raise InputError(f"the command '{source}' failed with status {done.returncode}" + (reason and f": {reason}"))
    return done.stdout
