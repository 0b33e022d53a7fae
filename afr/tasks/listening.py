"""Which word, phrase or sentence each utterance of a stream holds."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from typing import TYPE_CHECKING
from weakref import WeakKeyDictionary

import numpy as np

from afr.acoustic.detector import SpeechDetector
from afr.acoustic.recording import Recording
from afr.decoding.cascade import SHORTEST_WORD
from afr.decoding.endpoints import Endpointer, Excerpt
from afr.decoding.following import Following, Guide
from afr.errors import TooShortError
from afr.features.spectral import FRAME_SHIFT
from afr.io.audio import convert_samples
from afr.records import Interval, Seconds
from afr.tasks.recognition import Hypothesis, Recognition, WordList, check_options

if TYPE_CHECKING:
    from afr.tasks.grammar import Grammar

_guides: "WeakKeyDictionary[WordList | Grammar, Guide]" = WeakKeyDictionary()


@dataclass(frozen=True)
class Result:
    """An utterance of a stream. `text` is None if it was rejected, and `confidence` is that of the best hypothesis.

    With a grammar, `words` are the best hypothesis's, with their times. All times count from the stream's start.
    """

    text: str | None
    start: Seconds
    end: Seconds
    confidence: float
    words: list[Interval]
    hypotheses: list[Hypothesis]


class Listener:
    """Cuts one stream into utterances, and recognizes each as if it were a file."""

    def __init__(
        self,
        vocabulary: "WordList | Grammar",
        detector: SpeechDetector | None,
        nbest: int,
        reject: bool,
        min_confidence: float | None,
        prior: bool,
    ) -> None:
        check = check_options if isinstance(vocabulary, WordList) else vocabulary.check_options
        check(nbest, reject, min_confidence)
        if (guide := _guides.get(vocabulary)) is None:
            automaton = None if isinstance(vocabulary, WordList) else vocabulary.automaton
            guide = _guides.setdefault(vocabulary, Guide(vocabulary.recognizer, vocabulary.word_decoder, automaton))
        self._guide, self._detector, self.sample_rate = guide, detector, guide.network.front_end.rate
        self._recognize: Callable[[Recording], Recognition] = partial(
            vocabulary.recognize, nbest=nbest, reject=reject, min_confidence=min_confidence, prior=prior
        )
        self._endpointer = Endpointer(detector, guide.network.front_end.spectral)
        self._following: Following | None = None

    def feed(self, samples: np.ndarray) -> list[Result]:
        results = []
        while len(samples):
            wanted = self._endpointer.samples_wanted
            results += self._results(self._endpointer.feed(samples[:wanted].copy(), self._may_end_in))
            samples = samples[wanted:]
        return results

    def finish(self) -> list[Result]:
        return self._results(self._endpointer.finish(self._may_end_in))

    def partial(self) -> str:
        return following.text if (following := self._follow()) else ""

    def _follow(self) -> Following | None:
        if (origin := self._endpointer.origin) is None:
            return None
        if not self._following or self._following.origin != origin:
            self._following = Following(self._guide, self._detector, origin)
        self._following.catch_up(self._endpointer.samples_from(origin))
        return self._following

    def _may_end_in(self, first: int, end: int) -> bool:
        if not self._guide.has_phrases:
            return True
        following = self._follow()
        return following is not None and following.ends_in(first, end)

    def _results(self, excerpts: list[Excerpt]) -> list[Result]:
        return [result for excerpt in excerpts if (result := self._result(excerpt))]

    def _result(self, excerpt: Excerpt) -> Result | None:
        if len(excerpt.samples) < SHORTEST_WORD * self.sample_rate:
            return None
        load = partial(convert_samples, excerpt.samples, self.sample_rate)
        try:
            found = self._recognize(Recording("the stream", load, self._detector, assume_speech=True))
        except TooShortError:
            return None
        origin = excerpt.offset / self.sample_rate
        words = [Interval(round(origin + start, 2), round(origin + end, 2), word) for start, end, word in found.words]
        start, end = (round(frame * FRAME_SHIFT, 2) for frame in (excerpt.first, excerpt.end))
        if words:
            start, end = words[0].start, words[-1].end
        confidence = found.hypotheses[0].confidence if found.hypotheses else 0.0
        return Result(found.word, start, end, confidence, words, found.hypotheses)
