"""Finds Kaldi's programs and runs pipelines of them."""

import os
import resource
import shutil
import subprocess
from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from pathlib import Path

from afr.errors import InputError, run_command
from afr.watchdog import watchdog

PARTS = 4  # fixed, so that the number of jobs does not change a sum
INSTALL = "micromamba create -p DIR -c conda-forge 'kaldi=5.5.1172=cpu*'"


def search_path() -> str:
    """Return a PATH that holds Kaldi's programs, from a conda prefix or a source build."""
    folders = []
    if root := os.environ.get("KALDI_ROOT"):
        patterns = ("bin", "src/*bin", "tools/openfst/bin")
        folders = [str(folder) for pattern in patterns for folder in sorted(Path(root).glob(pattern))]
    path = os.pathsep.join([*folders, os.environ.get("PATH", "")])
    if not shutil.which("gmm-init-mono", path=path):
        raise InputError(f"Kaldi is not in KALDI_ROOT or on PATH; install it with {INSTALL} and set KALDI_ROOT=DIR")
    return path


def processor_seconds() -> float:
    """Return the processor time of all the programs that have finished."""
    usage = resource.getrusage(resource.RUSAGE_CHILDREN)
    return usage.ru_utime + usage.ru_stime


class Kaldi:
    """Runs commands in one folder. Inputs are linked in under fixed names, so no user's path reaches the shell."""

    def __init__(self, folder: Path, jobs: int, **links: Path) -> None:
        self.folder, self._jobs = folder, jobs
        self._environment = os.environ | {"PATH": search_path(), "LC_ALL": "C", "OPENBLAS_NUM_THREADS": "1"}
        folder.mkdir(parents=True, exist_ok=True)
        for name, target in links.items():
            (folder / name).unlink(missing_ok=True)
            (folder / name).symlink_to(target.absolute())

    def run(self, command: str) -> str:
        """Run a pipeline and return its messages."""
        with watchdog() as group:
            return self._run_in(group, command)

    def _run_in(self, group: int, command: str) -> str:
        call = ["bash", "-eo", "pipefail", "-c", command]
        done = subprocess.run(
            call,
            cwd=self.folder,
            env=self._environment,
            capture_output=True,
            stdin=subprocess.DEVNULL,
            process_group=group,
        )
        messages = done.stderr.decode(errors="replace")
        with (self.folder / "kaldi.log").open("a", encoding="utf-8") as log:
            log.write(f"# {command}\n{messages}")
        if done.returncode:
            cause = next((line for line in messages.splitlines() if line.startswith("ERROR")), command.split()[0])
            raise InputError(f"Kaldi failed: {cause}; see {self.folder / 'kaldi.log'}")
        return messages

    def run_parts(self, command: str, parts: Sequence[int]) -> None:
        """Run a pipeline once for each part, with the part's number in place of PART."""
        with ThreadPoolExecutor(self._jobs) as pool, watchdog() as group:
            list(pool.map(partial(self._run_in, group), [command.replace("PART", str(part)) for part in parts]))

    def keep(self, destination: Path, *patterns: str) -> None:
        for pattern in patterns:
            for path in self.folder.glob(pattern):
                shutil.copy(path, destination)


if __name__ == "__main__":  # The recipes look for Kaldi before they start.
    run_command(lambda: 0 if search_path() else 1)
