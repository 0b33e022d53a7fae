"""What makes a script a step: it is skipped when nothing changed, resumes, and publishes only finished output."""

import argparse
import fcntl
import json
import logging
import os
import shlex
import shutil
import sys
import time
from collections.abc import Callable, Iterable, Sequence
from functools import partial
from pathlib import Path
from typing import Any, NoReturn, TypeVar

import numpy as np

from afr.errors import InputError, run_command
from afr.workflow import jobs
from afr.workflow.fingerprint import Digests
from afr.workflow.lifetime import end_with_recipe
from afr.workflow.options import positive
from afr.workflow.reads import Reads
from afr.workflow.source import source_files
from afr.workflow.threads import limit_threads

T = TypeVar("T")
FORMAT_VERSION = 1
RECORD = ".step.json"
log = logging.getLogger("afr")


def read_record(directory: Path) -> dict[str, Any]:
    """Return what the step that wrote `directory` recorded, or nothing."""
    try:
        record = json.loads((directory / RECORD).read_text(encoding="utf-8"))
    except (OSError, ValueError):
        return {}
    if record.get("format", 0) > FORMAT_VERSION:
        raise InputError(f"{directory}: written by a newer afr (format {record['format']}); upgrade afr")
    return record


class Step:
    """A command whose `Path` arguments are its inputs and whose last argument is its output directory.

    The work writes into `out`, which takes the output directory's name on success. Checkpoints go to `scratch`,
    which survives a failure for as long as the fingerprint stays the same.
    """

    args: argparse.Namespace
    out: Path
    scratch: Path
    command: str  # as it is recorded
    how_it_runs: tuple[str, ...] = ("nj", "cmd", "out_dir")  # arguments that the fingerprint leaves out

    def __init__(self, description: str | None, *, parallel: bool = False, device: bool = False) -> None:
        self._parser = argparse.ArgumentParser(
            description=description, formatter_class=argparse.RawDescriptionHelpFormatter, allow_abbrev=False
        )
        self.add = self._parser.add_argument
        if parallel:
            self.add("--nj", type=positive, default=jobs.cores(), help="number of jobs (default: one a core)")
            self.add("--cmd", default=jobs.LOCAL, help="job launcher: run.py, slurm.py or one of Kaldi's, with options")
        if device:
            self.add("--device", choices=("cpu", "cuda"), default="cpu", help="where to compute")

    def add_config(self) -> None:
        self.add("--config", type=Path, action="append", default=[], help="YAML settings; a later file overrides")

    def run(
        self, work: Callable[["Step"], None], also_reads: Callable[[argparse.Namespace], Iterable[Path]] = lambda _: ()
    ) -> NoReturn:
        """`also_reads` gives any inputs that the arguments only lead to, such as the recordings that a table names."""
        self.add("out_dir", help="receives the output; replaced as a whole")
        self.args = self._parser.parse_args()
        del self._parser, self.add  # Jobs are sent this object.
        self._final = Path(os.path.abspath(self.args.out_dir))
        self.out = self._final.with_name(self._final.name + ".partial")
        self.scratch = self.out / ".scratch"
        self._log_stem = self._final.parent / "log" / self._final.name
        self._also_reads = also_reads
        self._reads = Reads(self.scratch / "reads", Path(sys.argv[0]).resolve().parents[1])
        self._parallel_calls, self._in_task = 0, False
        console = logging.StreamHandler()
        console.setLevel(logging.INFO)
        logging.basicConfig(format=f"{Path(sys.argv[0]).name}: %(message)s", handlers=[console])
        log.setLevel(logging.DEBUG)
        run_command(lambda: self._run(work))

    def published(self, path: Path) -> Path:
        """Return where a file in `out` will lie once the step has finished."""
        return self._final / path.relative_to(self.out)

    def write_archive(
        self, name: str | Path, entries: Iterable[tuple[str, np.ndarray]], compress: bool = False
    ) -> None:
        """Write `name`.ark and `name`.scp in the output."""
        from afr.io.archive import write_archive

        path = self.out / f"{name}.ark"
        write_archive(path, entries, final_path=self.published(path), compress=compress)

    def parallel(self, tasks: Sequence[T], work: Callable[[T], None], *, threads: int = 1, processes: int = 1) -> None:
        """Call `work` on each task that is not done yet, in jobs started through `--cmd`.

        Each job gets a copy of `work` and of all that it refers to, so results must go to files. What is large, such
        as a model, is better loaded by a function marked `PerJob`. A job of several `processes` is started through
        torchrun; each has `threads`, and each does every task.
        """
        if self._in_task:  # A job starts no jobs.
            for task in tasks:
                work(task)
            return
        gpu = getattr(self.args, "device", "cpu") == "cuda"
        if gpu and jobs.is_local(self.args.cmd):
            import torch

            if not torch.cuda.is_available():
                raise InputError("--device cuda: PyTorch finds no GPU; install its CUDA build or use --device cpu")
        request = jobs.Request(self.args.cmd, self.args.nj, threads, gpu, processes)
        self._parallel_calls += 1
        suffix = f".round{self._parallel_calls}" if self._parallel_calls > 1 else ""
        state, log_stem = self.scratch / f"tasks{suffix}", Path(f"{self._log_stem}{suffix}")
        jobs.run_tasks(tasks, partial(self._do_task, work), request, state, log_stem)

    def _do_task(self, work: Callable[[T], None], task: T) -> None:
        self._in_task = True
        self._reads.watch()
        work(task)
        self._in_task = False

    def _inputs(self) -> dict[str, Path]:
        named = {}
        for name, value in vars(self.args).items():
            for index, item in enumerate(value if isinstance(value, list) else [value]):
                if isinstance(item, Path):
                    named[f"{name}.{index}"] = item
        return named

    def _settings(self) -> dict[str, object]:
        def setting(value: object) -> object:
            if isinstance(value, list | tuple):
                return [setting(item) for item in value]
            return value.name if isinstance(value, Path) else value

        return {name: setting(value) for name, value in vars(self.args).items() if name not in self.how_it_runs}

    def _fingerprint(self, digests: Digests) -> dict[str, Any]:
        return {
            "settings": self._settings(),
            "inputs": {name: digests.of_tree(path) for name, path in self._inputs().items()},
            "other inputs": digests.of_name(" ".join(map(digests.of_tree, self._also_reads(self.args)))),
            "source": [digests.of_source(path) for path in source_files(Path(sys.argv[0]).resolve())],
            "place": digests.of_name(self._final),  # scp files hold absolute paths
        }

    def _check_paths(self) -> None:
        for path in self._inputs().values():
            if not path.exists():
                shown = os.readlink(path) if path.is_symlink() else path
                raise InputError(f"{shown}: does not exist; correct the path, or run the step that makes it")
            if path.resolve().is_relative_to(self._final.resolve()):
                raise InputError(f"{self.args.out_dir}: holds the input {path}; choose another output directory")
        if self._final.exists() and not (self._final / RECORD).exists() and any(self._final.iterdir()):
            raise InputError(f"{self.args.out_dir}: holds files that no step wrote; choose another output directory")

    def _run(self, work: Callable[["Step"], None]) -> None:
        end_with_recipe()
        limit_threads(jobs.training_threads())
        mode = os.environ.get("AFR_STEP_MODE")  # set by the recipes for stages up to --stage
        self._check_paths()
        record = read_record(self._final)
        digests = Digests(record.get("digests", {}))
        fingerprint = self._fingerprint(digests)
        if (
            mode != "force"
            and fingerprint == record.get("fingerprint")
            and self._reads.are_unchanged(record["reads"], digests)
            and self._outputs(digests) == record["outputs"]
        ):
            if mode != "check":
                log.info("%s is up to date", self.args.out_dir)
            return
        if mode == "check":
            state = "out of date" if record else "missing"
            raise InputError(f"{self.args.out_dir} is {state}; run with --stage {os.environ['AFR_STAGE']} first")
        self.command = self._start(fingerprint, digests)
        started = time.time()
        self._reads.watch()
        try:
            work(self)
        except InputError as error:
            with open(f"{self._log_stem}.log", "a", encoding="utf-8") as stream:
                stream.write(f"# Failed: {error}\n")
            raise
        seconds = round(time.time() - started, 1)
        record = {"format": FORMAT_VERSION, "command": self.command, "seconds": seconds}
        reads = self._reads.noted()
        self._publish(record)
        record |= {
            "fingerprint": fingerprint,
            "reads": reads,
            "outputs": self._outputs(digests),
            "digests": digests.seen,
        }
        (self._final / RECORD).write_text(json.dumps(record), encoding="utf-8")
        log.info("wrote %s in %.1f s", self.args.out_dir, seconds)

    def _outputs(self, digests: Digests) -> str:
        return digests.of_tree(self._final, follow_scripts=False)

    def _start(self, fingerprint: dict[str, Any], digests: Digests) -> str:
        """Lock the output, open the log and keep or clear an earlier try's work. Return the command as recorded."""
        self._log_stem.parent.mkdir(parents=True, exist_ok=True)
        lock = os.open(self._log_stem.with_name(f".{self._final.name}.lock"), os.O_CREAT | os.O_WRONLY, 0o644)
        os.set_inheritable(lock, True)  # A job that outlives a killed step still keeps the next run out.
        try:
            fcntl.flock(lock, fcntl.LOCK_EX | fcntl.LOCK_NB)
        except BlockingIOError:
            raise InputError(f"{self.args.out_dir}: another run is writing it; wait for that run or stop it") from None
        marker, stamp = self.scratch / "fingerprint", json.dumps(fingerprint)
        same_inputs = marker.exists() and marker.read_text() == stamp
        if self.out.exists() and not (same_inputs and self._reads.are_unchanged(self._reads.noted(), digests)):
            shutil.rmtree(self.out)
        self.scratch.mkdir(parents=True, exist_ok=True)
        marker.write_text(stamp)
        script = Path(sys.argv[0]).resolve()
        words = [f"{script.parent.name}/{script.name}", *sys.argv[1:]]
        command = shlex.join(word.replace(f"{script.parents[1]}/", "") for word in words)
        Path(f"{self._log_stem}.log").write_text(f"# {command}\n# Started at {time.ctime()}\n", encoding="utf-8")
        log.addHandler(logging.FileHandler(f"{self._log_stem}.log", encoding="utf-8"))
        return command

    def _publish(self, record: dict[str, Any]) -> None:
        (self.out / RECORD).write_text(json.dumps(record), encoding="utf-8")
        (self.scratch / "fingerprint").unlink()
        if self._final.exists():
            self._final.rename(self.scratch / "replaced")
        self.out.rename(self._final)
        shutil.rmtree(self._final / self.scratch.name)
