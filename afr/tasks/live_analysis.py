"""The analysis of live audio, a block at a time."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from afr.acoustic.blocks import Block, BlockEncoder
from afr.acoustic.detector import SpeechDetector
from afr.acoustic.nasality import VELUM
from afr.acoustic.network import PADDING_STEPS, Network
from afr.errors import InputError
from afr.features.spectral import FRAME_SHIFT
from afr.features.voicing import VOICING, LiveVoicing
from afr.records import Interval, Seconds
from afr.tasks.analysis import Analysis, reported_velum


@dataclass(frozen=True)
class AnalysisPiece(Analysis):
    """The `Analysis` of a stream from `start` on, for its `duration`. All its times are the stream's."""

    start: Seconds = 0.0

    @property
    def times(self) -> np.ndarray:
        return self.start + super().times

    def intervals(self, feature: str) -> list[Interval]:
        own = super().intervals(feature)
        return [Interval(round(self.start + start, 2), round(self.start + end, 2), label) for start, end, label in own]

    def mean(self, start: Seconds, end: Seconds) -> dict[str, np.ndarray]:
        return super().mean(start - self.start, end - self.start)


class LiveAnalyzer:
    """Gives the mean of the networks' analyses."""

    def __init__(self, networks: Sequence[Network], detector: SpeechDetector | None) -> None:
        if len({network.front_end for network in networks}) > 1:
            raise InputError("this model analyzes with several front ends, and needs whole recordings; use english")
        self._networks, self._encoders = networks, [BlockEncoder(network, detector) for network in networks]
        self._values = {name: task.values for name, task in networks[0].card.tasks.items()}
        self.sample_rate = networks[0].front_end.rate
        self._voicing = LiveVoicing(self.sample_rate) if networks[0].card.phone_set.composed else None

    def feed(self, samples: np.ndarray) -> list[AnalysisPiece]:
        if self._voicing:
            self._voicing.feed(samples)
        return [self._piece(blocks) for blocks in zip(*(encoder.feed(samples) for encoder in self._encoders))]

    def finish(self) -> list[AnalysisPiece]:
        return [self._piece(blocks) for blocks in zip(*(encoder.finish() for encoder in self._encoders))]

    def _piece(self, blocks: Sequence[Block]) -> AnalysisPiece:
        first = 2 * max(blocks[0].first, 0)
        count = min(2 * blocks[0].end, blocks[0].frames) - first
        found = [_posteriors(network, block, block.frames - first) for network, block in zip(self._networks, blocks)]
        probabilities = {name: np.mean([own[name][:count] for own in found], axis=0) for name in self._values}
        if self._voicing:
            probabilities[VOICING] = self._voicing.next_frames(np.mean([own[VOICING] for own in found], axis=0), count)
        duration, start = round(count * FRAME_SHIFT, 2), round(first * FRAME_SHIFT, 2)
        return AnalysisPiece(duration, self._values, probabilities, start, in_ipa=self._networks[0].table.names_are_ipa)


def _posteriors(network: Network, block: Block, frames: int) -> dict[str, np.ndarray]:
    """Hear the block and what lies ahead of it, in which a closure may be released, as a recording of their own."""
    padding = block.hidden[:1].repeat(PADDING_STEPS if block.first >= 0 else 0, axis=0)
    found = next(network.task_posteriors([np.concatenate([padding, block.hidden, block.ahead_hidden])], frames))
    if network.card.phone_set.composed:
        found[VELUM] = reported_velum(network, found, block.filterbanks[2 * max(-block.first, 0) :])
    return found
