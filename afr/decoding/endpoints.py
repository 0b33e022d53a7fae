"""Finds where the utterances of a stream begin and end. Times are counted in 10 ms frames from the stream's start."""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from afr.acoustic.detector import RecentSound, SpeechDetector
from afr.features.level import DECIBEL
from afr.features.spectral import FRAME_SHIFT, FeatureStream, SpectralSettings
from afr.features.speech import runs_of, speech_frames

SHORT_PAUSE = 25  # ends an utterance that cannot go on; it is longer than any stop's closure
LONG_PAUSE = 110  # ends any utterance
LONGEST_UTTERANCE = 2900
_TICK = 10  # between decisions
_UNSETTLED = 40  # The detector judges the last frames again at each tick.
_MARGIN = 25  # around the speech, which may hold a faint consonant
_BACKGROUND = -30 * DECIBEL  # Speech so far below the utterance's loudest is an echo, or someone else's.
_ECHO = 50


class Excerpt(NamedTuple):
    """An utterance's samples, from the stream's sample `offset`. Its speech runs from the frame `first` to `end`."""

    samples: np.ndarray
    offset: int
    first: int
    end: int


class _Last(NamedTuple):
    """The last utterance took the frames up to `stop`. Until `echo_end`, what is below its `faintest` is its echo."""

    stop: int
    echo_end: int
    faintest: float


class Endpointer:
    """Keeps the samples of the utterance that is under way. `origin` is where those begin, or None between two."""

    def __init__(self, detector: SpeechDetector | None, settings: SpectralSettings) -> None:
        self._features, self._recent = FeatureStream(settings), RecentSound(detector, settings)
        self._shift, self._context = round(FRAME_SHIFT * settings.rate), detector.context if detector else 0
        self._pieces = [np.zeros(0, np.float32)]  # from the frame `_start`, before which all is done with
        self._start = 0
        self._runs = np.zeros((0, 2), int)
        self._faintest, self._last = 0.0, _Last(0, 0, 0.0)
        self.origin: int | None = None

    @property
    def samples_wanted(self) -> int:
        """How many more samples it takes to reach the next decision."""
        return self._features.lacking(self._recent.end + _TICK)

    def feed(self, samples: np.ndarray, may_end_in: Callable[[int, int], bool]) -> list[Excerpt]:
        """Take up to `samples_wanted`. `may_end_in` tells whether a pause (first, end) closes the utterance."""
        self._features.add(samples)
        self._pieces.append(samples)
        if self.samples_wanted:
            return []
        self._recent.add(self._features.take(self._recent.end + _TICK), self._recent.end - _UNSETTLED, goes_on=True)
        return self._ended(may_end_in, is_last=False)

    def finish(self, may_end_in: Callable[[int, int], bool]) -> list[Excerpt]:
        fresh = self._features.take_rest()
        if not self._recent.end + len(fresh):
            return []
        self._recent.add(fresh, self._recent.end - _UNSETTLED, goes_on=False)
        return self._ended(may_end_in, is_last=True)

    def samples_from(self, frame: int) -> np.ndarray:
        if len(self._pieces) > 1:
            self._pieces = [np.concatenate(self._pieces)]
        return self._pieces[0][(frame - self._start) * self._shift :]

    def _ended(self, may_end_in: Callable[[int, int], bool], is_last: bool) -> list[Excerpt]:
        ended = []
        while self._find_speech() and (pause := self._closing_pause(may_end_in, is_last)):
            first, end, stop = int(self._runs[0, 0]), pause[0], min(pause[0] + _MARGIN, pause[1])
            ended.append(self._excerpt(first, end, stop))
            self._forget_before((end + stop) // 2)  # Two utterances may share a part of the pause between them.
            self.origin, self._last = None, _Last(stop, end + _ECHO, self._faintest)
        if self.origin is None:
            self._forget_before(self._recent.end - _UNSETTLED - _MARGIN)
        elif self.origin - _MARGIN > self._start + LONG_PAUSE:
            self._forget_before(self.origin - _MARGIN)
        return ended

    def _excerpt(self, first: int, end: int, stop: int) -> Excerpt:
        """Digital silence is left off: a word that a noise gate has clipped is then heard as a tightly cut one."""
        origin = max(first - _MARGIN, self._start)
        samples = self.samples_from(origin)[: (stop - origin) * self._shift]
        sounding = np.flatnonzero(samples)
        before, after = (int(sounding[0]), int(sounding[-1]) + 1) if len(sounding) else (0, 0)
        return Excerpt(samples[before:after], origin * self._shift + before, first, end)

    def _find_speech(self) -> bool:
        """Find the runs of speech since the last utterance, and tell whether there are any."""
        recent = self._recent
        speech, loudness = recent.speech[self._start - recent.start :], recent.loudness[self._start - recent.start :]
        is_speech = speech_frames(speech, may_be_one_word=True)
        is_speech[: max(self._last.stop - self._start, 0)] = False
        echo = slice(max(self._last.echo_end - self._start, 0))
        is_speech[echo] &= loudness[echo] > self._last.faintest
        if not is_speech.any():
            self.origin = None
            return False
        self._faintest = loudness[is_speech].max() + _BACKGROUND
        self._runs = self._start + runs_of(is_speech & (loudness > self._faintest))
        origin = max(int(self._runs[0, 0]) - _MARGIN, self._start)
        if self.origin is None or abs(origin - self.origin) > _MARGIN // 2:  # Whoever follows it must start again.
            self.origin = origin
        return True

    def _closing_pause(self, may_end_in: Callable[[int, int], bool], is_last: bool) -> tuple[int, int] | None:
        """Return the first pause that ends the utterance. The last one runs up to the present, and may be empty."""
        now = self._recent.end
        pauses = np.append(self._runs.ravel()[1:], now).reshape(-1, 2)
        lengths = pauses[:, 1] - pauses[:, 0]
        for first, end in pauses[lengths >= SHORT_PAUSE].tolist():
            if end - first >= LONG_PAUSE or may_end_in(first, end):
                return first, end
        if is_last:
            return int(pauses[-1, 0]), now
        if now - self._runs[0, 0] < LONGEST_UTTERANCE:
            return None
        late = pauses[pauses[:, 1] > now - LONGEST_UTTERANCE // 3].tolist()
        first, end = max(late, key=lambda pause: pause[1] - pause[0])
        return first, end

    def _forget_before(self, frame: int) -> None:
        if frame > self._start:
            self._pieces, self._start = [self.samples_from(frame)], frame
            self._recent.forget_before(min(frame, self._recent.end - _UNSETTLED - self._context))
