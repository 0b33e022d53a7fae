"""The processor time that each system of a decoder takes on a recording."""

import time
from collections.abc import Callable, Hashable, Sequence
from typing import NamedTuple, TypeVar

import numpy as np

from afr.acoustic.recording import Recording
from afr.decoding.cascade import Decoder, Stage
from afr.search.tree import Ranking

T = TypeVar("T")


class TimedRecording(Recording):
    """`used` collects the time of all that was asked for and all that it came from, whether computed now or earlier."""

    def __init__(self, key: str, load: Callable[[int], np.ndarray]) -> None:
        super().__init__(key, load)
        self.used: dict[Hashable, float] = {}
        self.computing = 0.0
        self._costs: dict[Hashable, dict[Hashable, float]] = {}

    def remember(self, name: Hashable, compute: Callable[[], T]) -> T:
        if name not in self._costs:
            used_before, computed_before, started = self.used, self.computing, time.process_time()
            self.used = {}
            super().remember(name, compute)
            own = time.process_time() - started - (self.computing - computed_before)
            self._costs[name], self.used, self.computing = self.used | {name: own}, used_before, self.computing + own
        self.used |= self._costs[name]
        return super().remember(name, compute)


class StageCost(NamedTuple):
    seconds: float  # of search, without the models' own time
    nodes: int


class TimedResult(NamedTuple):
    ranking: Ranking
    seconds: float
    stages: list[StageCost]


def timed_run(decoder: Decoder, recording: TimedRecording, stages: Sequence[Stage]) -> TimedResult:
    """A system is charged for all that it uses, even if another computed it."""

    def searching() -> float:
        return time.process_time() - recording.computing

    recording.used, costs, started = {}, [], searching()
    for outcome in decoder.outcomes(recording, stages):
        costs.append(StageCost(searching() - started, outcome.nodes))
        started = searching()
    return TimedResult(outcome.ranking, sum(recording.used.values()) + sum(cost.seconds for cost in costs), costs)
