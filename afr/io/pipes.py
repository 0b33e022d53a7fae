"""The values of an scp file: paths, and Kaldi's `command |` notation."""

import io
import os
import shutil
import subprocess
import tempfile
from collections.abc import Callable
from pathlib import Path
from typing import Any

from afr.errors import InputError
from afr.watchdog import watchdog

_HEAD_BYTES = 4096


def _start_folder() -> Path:
    """Return where the user was: a recipe moves to its work directory."""
    return Path(os.environ.get("AFR_START_DIR", "."))


def locate(name: str, folder: Path) -> Path | None:
    """Find a file from the working directory, as Kaldi does, or else from the scp file's own folder."""
    return next((path.absolute() for path in (_start_folder() / name, folder / name) if os.path.isfile(path)), None)


def is_pipe(source: str) -> bool:
    return source.endswith("|")


def read_pipe(source: str, check_head: Callable[[bytes], None] | None = None) -> bytes:
    """Run a command that the user wrote in an scp file or specifier. Unlike in Kaldi, failure is an error.

    `check_head` sees the first bytes, and can raise to spare reading the rest.
    """
    command, content = ["bash", "-o", "pipefail", "-c", source[:-1]], io.BytesIO()
    with tempfile.TemporaryFile() as messages, watchdog() as group:
        pipes: dict[str, Any] = {"stdin": subprocess.DEVNULL, "stdout": subprocess.PIPE, "stderr": messages}
        with subprocess.Popen(command, cwd=_start_folder(), process_group=group, **pipes) as process:
            assert process.stdout
            try:
                content.write(process.stdout.read(_HEAD_BYTES))
                if check_head:
                    check_head(content.getvalue())
                shutil.copyfileobj(process.stdout, content)
            except BaseException:
                process.kill()
                raise
        if process.returncode:
            messages.seek(0)
            reason = messages.read().decode(errors="replace").strip().rpartition("\n")[2]
            raise InputError(
                f"the command '{source}' failed with status {process.returncode}" + (reason and f": {reason}")
            )
    return content.getvalue()
