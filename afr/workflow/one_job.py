"""Work that cannot be split still goes through the launcher, so that on a cluster it runs on a compute node."""

from collections.abc import Callable

from afr.workflow.jobs import training_threads
from afr.workflow.step import Step


def as_one_job(work: Callable[[Step], None], *, threaded: bool = True) -> Callable[[Step], None]:
    """Return what `Step.run` needs to do all of `work` in one job, on the training threads or on one."""

    def launch(step: Step) -> None:
        step.parallel([step], work, threads=training_threads() if threaded else 1)

    return launch
