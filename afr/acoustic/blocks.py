"""A network's hidden steps for audio that is still arriving, or is too long to hold.

Each block is heard as if the recording were the few seconds that end a little after it. Blocks lie at fixed places, so
the size of the pieces in which the samples come changes nothing.
"""

from collections import deque
from typing import NamedTuple

import numpy as np

from afr.acoustic.detector import RecentSound, SpeechDetector
from afr.acoustic.network import PADDING_STEPS, Network
from afr.errors import InputError
from afr.features.level import LEVEL_REACH, frame_energies, levels, network_input
from afr.features.spectral import FeatureStream
from afr.features.speech import DIGITAL_SILENCE, other_sounds, silence, speech_frames

_REMEMBERED_STEPS = 3000  # A loud sound limits for a minute how far a faint one is raised.


class BlockSize(NamedTuple):
    """The 20 ms steps of a block, and those after it that are waited for."""

    steps: int
    ahead: int


LIVE = BlockSize(8, 11)  # With half a frame's window, no step waits longer than 0.39 s.
LONG = BlockSize(3000, 250)  # as far ahead as the level and the detector look in a whole recording


class Block(NamedTuple):
    """`hidden` is (steps, width), from the stream's step `first`. A stream begins and ends with PADDING_STEPS.

    There are two rows a step of `filterbanks`, in which other sounds are silenced. `frames` counts the stream's frames
    so far. `ahead_hidden` follows the block, and may yet change.
    """

    first: int
    hidden: np.ndarray
    filterbanks: np.ndarray
    frames: int
    ahead_hidden: np.ndarray

    @property
    def end(self) -> int:
        return self.first + len(self.hidden)


class BlockEncoder:
    """Turns one stream's mono float32 samples, at the network's rate, into blocks. It keeps a few seconds."""

    def __init__(self, network: Network, detector: SpeechDetector | None, size: BlockSize = LIVE) -> None:
        if network.front_end.is_encoder:
            raise InputError("this model's encoder needs whole recordings; use english, universal or a fast model")
        self._network, self._size, self._silences = network, size, detector is not None
        self._features = FeatureStream(network.front_end.spectral)
        self._recent = RecentSound(detector, network.front_end.spectral)
        self._next = -PADDING_STEPS
        self._loudest: deque[float] = deque(maxlen=max(_REMEMBERED_STEPS // size.steps, 2))
        self._silent_hidden = np.zeros((0, 0), np.float32)

    @property
    def samples_wanted(self) -> int:
        """How many more samples complete the next block."""
        return self._features.lacking(2 * (self._next_end + self._size.ahead))

    def feed(self, samples: np.ndarray) -> list[Block]:
        """Return the blocks that these samples complete."""
        self._features.add(samples)
        blocks = []
        while not self.samples_wanted:
            end = self._next_end
            blocks.append(self._block(self._features.take(2 * (end + self._size.ahead)), end, is_last=False))
        return blocks

    def finish(self) -> list[Block]:
        """Return the rest, or nothing if the whole stream was shorter than a frame."""
        fresh = self._features.take_rest()
        frames = self._recent.end + len(fresh)
        return [self._block(fresh, -(-frames // 2) + PADDING_STEPS, is_last=True)] if frames else []

    @property
    def _next_end(self) -> int:
        return max(self._next, 0) + self._size.steps

    def _block(self, fresh: np.ndarray, end: int, is_last: bool) -> Block:
        first, reach, recent = self._next, self._network.card.reach, self._recent
        recent.add(fresh, 2 * first, goes_on=not is_last)
        heard = recent.filterbanks.copy()
        if self._silences:
            silence(heard, other_sounds(recent.loudness, speech_frames(recent.speech)))
        low, high = max(first - reach, -PADDING_STEPS), end if is_last else end + min(self._size.ahead, reach)
        energy = frame_energies(heard)
        self._loudest.append(self._rows(energy, first, end, DIGITAL_SILENCE).max())
        relative = heard - levels(energy, max(energy.max(), *self._loudest))[:, None]
        hidden = self._hidden(network_input(self._rows(relative, low, high, -np.inf)))
        block = Block(
            first,
            hidden[first - low : end - low],
            self._rows(heard, first, end, DIGITAL_SILENCE),
            recent.end,
            hidden[end - low :],
        )
        self._next = end
        recent.forget_before(2 * (end - reach) - LEVEL_REACH)
        return block

    def _rows(self, recent: np.ndarray, first: int, end: int, padding: float) -> np.ndarray:
        """Return the frames of some steps, with `padding` for those outside the stream."""
        rows = np.full((2 * (end - first), *recent.shape[1:]), padding, np.float32)
        offset = 2 * first - self._recent.start
        inside = recent[max(offset, 0) : offset + len(rows)]
        rows[max(-offset, 0) :][: len(inside)] = inside
        return rows

    def _hidden(self, inputs: np.ndarray) -> np.ndarray:
        """Most of a microphone's day is silenced, and always gives the same steps."""
        if inputs.any():
            return self._network.hidden_of_inputs(inputs)
        if 2 * len(self._silent_hidden) != len(inputs):
            self._silent_hidden = self._network.hidden_of_inputs(inputs)
        return self._silent_hidden
