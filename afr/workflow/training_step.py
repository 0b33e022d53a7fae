"""A step that trains one network: in one process, or in several that it or its user starts through `torchrun`."""

import argparse
import logging
import math
import os
from collections.abc import Callable
from pathlib import Path
from typing import TYPE_CHECKING, NamedTuple, NoReturn

from afr.errors import InputError
from afr.workflow import jobs
from afr.workflow.options import positive
from afr.workflow.step import Step, log
from afr.workflow.threads import limit_threads
from afr.workflow.worker import torchrun_rank

if TYPE_CHECKING:
    from afr.training.sequence import Run

_WORKERS = {"cpu": 1, "cuda": 6}  # enough to keep up with the device


class MixedCorpus(NamedTuple):
    feats: Path
    labels: Path
    weight: float


def read_weight(text: str, option: str) -> float:
    try:
        if 0 < float(text) < math.inf:
            return float(text)
    except ValueError:
        pass
    raise InputError(f"{option}: '{text}' is not a weight; give a number above 0")


def _count(text: str) -> int:
    if not text.isdecimal():
        raise argparse.ArgumentTypeError(f"'{text}' is not a whole number from 0")
    return int(text)


class TrainingStep(Step):
    """Every process does the step's work, and then only the one whose `run.processes.is_leader` writes."""

    how_it_runs = (*Step.how_it_runs, "processes", "workers")

    def __init__(self, description: str | None, *, device: bool = True) -> None:
        super().__init__(description, parallel=True, device=device)
        self.add_config()
        self.add(
            "--processes",
            type=positive,
            default=os.environ.get("AFR_PROCESSES") or 1,
            help="processes that train together in one job, with a GPU each on cuda (default: AFR_PROCESSES, or 1)",
        )
        self.add("--workers", type=_count, help="further processes that read batches for each (default: by the cores)")

    def add_corpus_options(self, labels: str) -> None:
        self.add(
            "--mix",
            nargs=3,
            action="append",
            default=[],
            metavar=("FEATS", labels, "WEIGHT"),
            help="a further corpus, which is drawn from WEIGHT times as often as the main one",
        )
        self.add_start_option()

    def add_start_option(self) -> None:
        self.add("--start-from", metavar="MODEL[:NETWORK]", help="a model's folder or name, such as english:deep")

    def corpora(self, feats: Path, labels: Path) -> list[MixedCorpus]:
        """Return the main corpus, and those of --mix."""
        mixed = [MixedCorpus(Path(own[0]), Path(own[1]), read_weight(own[2], "--mix")) for own in self.args.mix]
        return [MixedCorpus(feats, labels, 1), *mixed]

    @property
    def index_folder(self) -> Path:
        """Where a corpus's nameless files go. On NFS, they would keep `scratch` from being removed."""
        return self._log_stem.parent

    def train(self, work: Callable[["TrainingStep", "Run"], None]) -> NoReturn:
        def in_a_job(_: Step) -> None:
            device = getattr(self.args, "device", "cpu")
            if torchrun_rank() is not None:
                self._tell_the_others(go_on=True)
                self._train(work, device)
                return
            threads, processes = jobs.training_threads(), self.args.processes
            each = threads if device == "cuda" else max(threads // processes, 1)
            self.parallel([device], lambda own: self._train(work, own), threads=each, processes=processes)

        self._work, self._has_told = work, False
        self.run(in_a_job)

    def _train(self, work: Callable[["TrainingStep", "Run"], None], device: str) -> None:
        from afr.learning.processes import ALONE, join_processes
        from afr.training.sequence import Run

        processes = ALONE if torchrun_rank() is None else join_processes(device)
        if not processes.is_leader:
            log.setLevel(logging.ERROR)
        workers = self.args.workers
        if workers is None:
            workers = min(jobs.training_threads() - 1, _WORKERS[device])
        work(self, Run(device, workers, processes, self.scratch / "checkpoint", self.out))
        processes.leave()

    def _run(self, work: Callable[[Step], None]) -> None:
        rank = torchrun_rank()
        if rank is None:
            super()._run(work)
        elif rank == 0:
            try:
                super()._run(work)
            finally:
                self._tell_the_others(go_on=False)
        else:
            limit_threads(jobs.training_threads())
            if self._tell_the_others(go_on=False):
                self._train(self._work, getattr(self.args, "device", "cpu"))

    def _tell_the_others(self, go_on: bool) -> bool:
        """Return whether the leader, which alone looks at the output, has found that there is work to do."""
        from afr.learning.processes import join_processes

        if self._has_told:
            return False
        self._has_told = True
        processes = join_processes(getattr(self.args, "device", "cpu"))
        (votes,) = processes.mean([float(go_on)])
        if not votes:
            processes.leave()
        return votes > 0

    def _inputs(self) -> dict[str, Path]:
        named = super()._inputs()
        for number, (feats, labels, _) in enumerate(getattr(self.args, "mix", [])):
            named |= {f"mix.{number}.feats": Path(feats), f"mix.{number}.labels": Path(labels)}
        if source := getattr(self.args, "start_from", None):
            from afr.io.model import find_manifest

            named["start_from"] = find_manifest(source if Path(source).is_dir() else source.rsplit(":", 1)[0]).parent
        return named

    def _settings(self) -> dict[str, object]:
        """Records hold none of the user's folders."""
        settings = super()._settings()
        if "mix" in settings:
            settings["mix"] = [weight for _, _, weight in self.args.mix]
        if "start_from" in settings:
            settings["start_from"] = self.args.start_from and Path(self.args.start_from).name
        return settings
