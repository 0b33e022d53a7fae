"""Puts decoded sound where a player has it: later if the picture starts first, and with its gaps as silence."""

from array import array
from collections.abc import Iterable, Iterator

import av
import numpy as np

from afr.io.limits import Limit
from afr.records import Seconds

_JITTER = 0.015  # Timestamps are rounded, and Vorbis's wander; a lost Opus packet is 20 ms.
_CONFIRMING_FRAMES = 12  # Browsers stamp a frame when it arrives, so a step counts only if it lasts.
_UNCONFIRMED_JITTER = 0.1
_LONGEST_OVERLAP = 0.25  # A longer step back is a new clock, as in files that were joined end to end.


def stated_seconds(container: av.container.InputContainer) -> Seconds:
    """Return the length that the header gives, or 0. Matroska and FLV give the time of the end instead."""
    start = (container.start_time or 0) if container.format.name in ("matroska,webm", "flv") else 0
    return max((container.duration or 0) - start, 0) / av.time_base


class Timeline:
    """Notes each frame's timestamp, to compare it with the amount of sound that came before."""

    def record(
        self, container: av.container.InputContainer, frames: Iterable[av.AudioFrame]
    ) -> Iterator[av.AudioFrame]:
        """Pass on the frames of the container's first sound track."""
        starts = {
            stream: float(stream.start_time * stream.time_base)
            for stream in (*container.streams.video, *container.streams.audio[1:])
            if stream.start_time is not None and stream.time_base
        }
        # What a sound track holds before 0 is its encoder's lead-in.
        self._other_starts = [start if stream.type == "video" else max(start, 0) for stream, start in starts.items()]
        self._stamps, self._positions, length = array("d"), array("d"), 0
        for frame in frames:
            if frame.time is not None:
                self._stamps.append(frame.time)
                self._positions.append(length / frame.sample_rate)
            length += frame.samples
            yield frame

    def _steps(self) -> list[tuple[Seconds, Seconds]]:
        """Return (position in the decoded sound, how much later it is played) for the start and each change."""
        if not self._stamps:
            return [(0, 0)]
        delays = np.subtract(self._stamps, self._positions)
        current = delays[0]
        origin = min([current, *(start for start in self._other_starts if start < current - _JITTER)])
        steps = [(0.0, current - origin)]
        if np.ptp(delays) <= _JITTER:
            return steps
        for index, delay in enumerate(delays):
            if abs(delay - current) <= _JITTER:
                continue
            ahead = delays[index : index + _CONFIRMING_FRAMES] - current
            change = np.clip(0, ahead.min(), ahead.max())  # the least by which all of them have moved
            if abs(change) > (_JITTER if len(ahead) == _CONFIRMING_FRAMES else _UNCONFIRMED_JITTER):
                current += change
                if change < -_LONGEST_OVERLAP:
                    origin += change
                steps.append((self._positions[index], current - origin))
        return steps

    def place(self, samples: np.ndarray, rate: int, name: str, limit: Limit) -> np.ndarray:
        """Return the samples of the recorded frames on the container's clock."""
        steps = [(min(round(position * rate), len(samples)), round(delay * rate)) for position, delay in self._steps()]
        if not any(delay for _, delay in steps):
            return samples
        ends = [start for start, _ in steps[1:]] + [len(samples)]
        length = max(end + delay for end, (_, delay) in zip(ends, steps))
        limit.check(length / rate, name)
        placed = np.zeros(length, np.float32)
        for end, (start, delay) in zip(ends, steps):
            if (start := max(start, -delay)) < end:
                placed[start + delay : end + delay] = samples[start:end]
        return placed
