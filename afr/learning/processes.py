"""The processes that train one network together, as `torchrun` starts them."""

import os
from dataclasses import dataclass
from datetime import timedelta

import torch
from torch import distributed

from afr.errors import InputError

_LONGEST_WAIT = timedelta(hours=6)  # The others wait while the first digests a corpus.


@dataclass(frozen=True)
class Processes:
    """This process is number `rank` of `count`. The first one, the leader, does all the writing."""

    rank: int = 0
    count: int = 1

    @property
    def is_leader(self) -> bool:
        return self.rank == 0

    def mean(self, values: list[float]) -> list[float]:
        """Return the mean of each process's values, the same to all."""
        total = torch.tensor(values, dtype=torch.float64)
        if self.count > 1:
            distributed.all_reduce(total)
        return (total / self.count).tolist()

    def leave(self) -> None:
        if self.count > 1 and distributed.is_initialized():
            distributed.destroy_process_group()


ALONE = Processes()


def join_processes(device: str) -> Processes:
    """Meet the other processes that torchrun started, if any, and take this one's GPU."""
    processes = Processes(int(os.environ["RANK"]), int(os.environ["WORLD_SIZE"]))
    if device == "cuda":
        wanted, found = int(os.environ["LOCAL_WORLD_SIZE"]), torch.cuda.device_count()
        if wanted > found:
            raise InputError(f"--device cuda: {wanted} processes need a GPU each, and PyTorch finds {found}; use fewer")
        torch.cuda.set_device(int(os.environ["LOCAL_RANK"]))
    if processes.count > 1 and not distributed.is_initialized():
        distributed.init_process_group("cpu:gloo,cuda:nccl" if device == "cuda" else "gloo", timeout=_LONGEST_WAIT)
    return processes
