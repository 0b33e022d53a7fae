"""The values of an scp file: paths, and Kaldi's `command |` notation."""

import os
import subprocess
from pathlib import Path

from afr.errors import InputError


def _start_folder() -> Path:
    """Return where the user was: a recipe moves to its work directory."""
    return Path(os.environ.get("AFR_START_DIR", "."))


def locate(name: str, folder: Path) -> Path | None:
    """Find a file from the working directory, as Kaldi does, or else from the scp file's own folder."""
    return next((path.absolute() for path in (_start_folder() / name, folder / name) if os.path.isfile(path)), None)


def is_pipe(source: str) -> bool:
    return source.endswith("|")


def read_pipe(source: str) -> bytes:
    """Run a command that the user wrote in an scp file or specifier. Unlike in Kaldi, failure is an error."""
    command = ["bash", "-o", "pipefail", "-c", source[:-1]]
    done = subprocess.run(command, cwd=_start_folder(), stdin=subprocess.DEVNULL, capture_output=True)
    if done.returncode:
        reason = done.stderr.decode(errors="replace").strip().rpartition("\n")[2]
        raise InputError(f"the command '{source}' failed with status {done.returncode}" + (reason and f": {reason}"))
    return done.stdout
