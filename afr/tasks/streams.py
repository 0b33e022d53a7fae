"""Live audio: a `Stream` hands its samples to whatever listens, and gathers the results."""

from collections.abc import Sequence
from typing import TYPE_CHECKING, Any, Protocol

import numpy as np

from afr.errors import InputError
from afr.io.pieces import LiveInput, Piece, PieceReader
from afr.io.samples import Channel
from afr.tasks.arguments import as_channel, as_channel_count, as_rate

if TYPE_CHECKING:
    from afr.tasks.listening import Listener

_TURN = 0.02  # seconds that several consumers take in turn, so that the order of their results is fixed too


class Consumer(Protocol):
    """Takes one stream's mono float32 samples."""

    @property
    def sample_rate(self) -> int: ...

    def feed(self, samples: np.ndarray) -> Sequence[Any]: ...

    def finish(self) -> Sequence[Any]: ...


class Stream:
    """One source of live audio. Get it from `Model.stream`, and feed it from one thread at a time.

    Its results are a `Result` for each utterance, a `Detection` for each keyword, and an `AnalysisPiece` every 0.16 s,
    as far as each was asked for. Their times count from the stream's first sample.

    Attributes:
        warnings: The words whose pronunciations were guessed.
    """

    def __init__(
        self,
        listener: "Listener | None",
        others: Sequence[Consumer],
        warnings: Sequence[str],
        sample_rate: int,
        channels: int,
        channel: Channel,
    ) -> None:
        self.warnings, self._listener = list(dict.fromkeys(warnings)), listener
        consumers: list[Consumer] = [listener, *others] if listener else list(others)
        rate = max(consumer.sample_rate for consumer in consumers)
        self._input = LiveInput(as_rate(sample_rate), rate, as_channel_count(channels), as_channel(channel))
        self._consumers = [(consumer, PieceReader(rate, consumer.sample_rate)) for consumer in consumers]
        self._turn, self._held, self._is_finished = round(_TURN * rate), np.zeros(0, np.float32), False

    @property
    def partial(self) -> str:
        """The words so far of the utterance that is under way. They may yet change, or be rejected."""
        return self._listener.partial() if self._listener else ""

    def feed(self, samples: Piece) -> list[Any]:
        """Take the next piece, of any size, and return the results that it completes.

        Args:
            samples: An array of int16, or of floats from -1 to 1, shaped (samples,) or (samples, channels). Or bytes
                of 16-bit little-endian samples, cut anywhere; a WAV header before them sets the rate and the channels.
        """
        if self._is_finished:
            raise InputError("the stream: is finished; get a new one from Model.stream")
        mono = self._input.feed(samples)
        if len(self._consumers) == 1:
            return list(self._consumers[0][0].feed(mono))
        mono = np.concatenate([self._held, mono])
        whole = len(mono) - len(mono) % self._turn
        self._held = mono[whole:].copy()
        return [found for at in range(0, whole, self._turn) for found in self._hand_out(mono[at : at + self._turn])]

    def finish(self) -> list[Any]:
        """End the stream, and return the results that were still open."""
        if self._is_finished:
            return []
        self._is_finished = True
        results = self._hand_out(np.concatenate([self._held, self._input.finish()]))
        for consumer, reader in self._consumers:
            results += [*consumer.feed(reader.finish()), *consumer.finish()]
        return results

    def _hand_out(self, samples: np.ndarray) -> list[Any]:
        return [found for consumer, reader in self._consumers for found in consumer.feed(reader.feed(samples))]
