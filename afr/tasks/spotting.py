"""Where the words and phrases of a list are said."""

import re
from bisect import bisect_left, bisect_right
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import astuple, dataclass, fields
from typing import NamedTuple

import numpy as np

from afr.acoustic.blocks import LIVE, LONG, Block, BlockEncoder, BlockSize
from afr.acoustic.detector import SpeechDetector
from afr.decoding.priors import sounds_of
from afr.decoding.spotter import STEP, Excerpt, ExcerptStream, KeywordSet, SpotterCalibrations
from afr.errors import InputError
from afr.features.spectral import FRAME_SHIFT
from afr.language.english.carriers import carriers
from afr.records import Seconds
from afr.search.candidates import overlaps
from afr.tasks.recognition import WordList, check_options
from afr.tasks.tables import Columns, Tabular, as_columns

MAX_KEYWORDS, MAX_PHONES = 5000, 150
_THRESHOLD = re.compile(r"/\s*[\d.]+(?:[eE][-+]?\d+)?\s*/\s*$")  # in a list for PocketSphinx
_NEAR = 6  # steps between the ends of two keywords that may be the same speech
_SAME_PLACE = 0.6  # the share of their whole time in which both lie


@dataclass(frozen=True)
class Detection:
    """`word` is the keyword as it was typed, and `confidence` the probability that it was said there."""

    word: str
    start: Seconds
    end: Seconds
    confidence: float


@dataclass(frozen=True)
class Spotting(Tabular):
    """The `detections` in order of their starts. It can be iterated over, indexed and counted as they can."""

    detections: list[Detection]
    warnings: list[str]

    def __iter__(self) -> Iterator[Detection]:
        return iter(self.detections)

    def __getitem__(self, index: int) -> Detection:
        return self.detections[index]

    def __len__(self) -> int:
        return len(self.detections)

    def to_dict(self) -> Columns:
        """Return a row for each detection."""
        return as_columns([own.name for own in fields(Detection)], map(astuple, self))


def checked_keywords(words: Sequence[str] | None) -> Sequence[str]:
    if words is None:
        raise InputError("words: expected the keywords, as a list of strings or the path of one")
    if len(words) > MAX_KEYWORDS:
        raise InputError(f"more than the limit of {MAX_KEYWORDS:,} keywords; shorten the list")
    for word in words:
        if threshold := _THRESHOLD.search(word):
            raise InputError(
                f"the keyword '{word}' has a threshold of its own; remove {threshold[0]}, and use --min-confidence"
            )
    return words


class Keywords:
    """A list, ready to be spotted by any number of threads and streams. Its `warnings` name the guessed words."""

    def __init__(self, listed: WordList, detector: SpeechDetector | None, calibrations: SpotterCalibrations) -> None:
        self.warnings, self._detector = listed.warnings, detector
        texts, pronunciations = listed.word_decoder.words, listed.word_decoder.pronunciations
        if long := [text for text, own in zip(texts, pronunciations) if len(own[0]) > MAX_PHONES]:
            raise InputError(f"the keyword '{long[0][:30]}...' is over the limit of {MAX_PHONES} phones; shorten it")
        self._words = list(map(_Keyword, texts, map(sounds_of, pronunciations)))
        longer = carriers(pronunciations, listed.recognizer.phonology)
        self._set = KeywordSet(listed.recognizer, pronunciations, longer, calibrations)
        self.sample_rate = self._set.network.front_end.rate

    def spotter(self, min_confidence: float | None = None, size: BlockSize = LIVE) -> "Spotter":
        check_options(1, True, min_confidence)
        least = self._set.calibration.threshold if min_confidence is None else min_confidence
        return Spotter(self._set, self._words, BlockEncoder(self._set.network, self._detector, size), least)

    def spot(self, pieces: Iterable[np.ndarray], min_confidence: float | None) -> Spotting:
        spotter = self.spotter(min_confidence, LONG)
        found = [*(detection for piece in pieces for detection in spotter.feed(piece)), *spotter.finish()]
        return Spotting(sorted(found, key=lambda detection: detection.start), self.warnings)


class _Keyword(NamedTuple):
    text: str
    sounds: set[str]

    def excludes(self, other: "_Keyword") -> bool:
        """The same speech may be two keywords if they sound the same, or as "lights" and "the lights" are."""
        shorter, longer = sorted((f" {one.text.casefold()} " for one in (self, other)), key=len)
        return self == other or (shorter not in longer and self.sounds.isdisjoint(other.sounds))


class _Found(NamedTuple):
    keyword: _Keyword
    first: int
    end: int
    confidence: float

    def yields_to(self, other: "_Found") -> bool:
        shared = min(self.end, other.end) - max(self.first, other.first)
        whole = max(self.end, other.end) - min(self.first, other.first)
        is_rival = shared > _SAME_PLACE * whole and other.keyword.excludes(self.keyword)
        return is_rival and other.confidence > self.confidence


class Spotter:
    """Takes one stream's mono float32 samples in pieces of any size, and gives detections in order of their ends."""

    def __init__(
        self, keywords: KeywordSet, words: list[_Keyword], encoder: BlockEncoder, min_confidence: float
    ) -> None:
        self._keywords, self._words, self._encoder, self._min_confidence = keywords, words, encoder, min_confidence
        self.sample_rate = keywords.network.front_end.rate
        self._stream, self._frames = ExcerptStream(keywords), 0
        self._recent: list[_Found] = []
        self._decided = -np.inf  # the step up to which all that end there have been given
        self._last: dict[str, _Found] = {}

    def feed(self, samples: np.ndarray) -> list[Detection]:
        self._hear(self._encoder.feed(samples))
        return self._decide(self._stream.settled - _NEAR)

    def finish(self) -> list[Detection]:
        self._hear(self._encoder.finish())
        self._weigh(self._stream.finish())
        return self._decide(np.inf)

    def _hear(self, blocks: list[Block]) -> None:
        for block in blocks:
            self._frames = block.frames
            self._weigh(self._stream.feed(block))

    def _weigh(self, excerpts: Iterable[Excerpt]) -> None:
        for excerpt in excerpts:
            keyword, first, end, _ = excerpt.candidate
            if (confidence := self._keywords.confidence(excerpt)) >= self._min_confidence:
                self._recent.append(_Found(self._words[keyword], first, end, confidence))

    def _repeats(self, found: _Found) -> bool:
        """A word that is held for long has several candidates. One that was doubtful does not hide a better one."""
        if (last := self._last.get(found.keyword.text)) is None or not overlaps(last.end, found.first, found.end):
            return False
        return last.confidence >= min(found.confidence, self._keywords.calibration.threshold)

    def _decide(self, until: float) -> list[Detection]:
        detections, ends = [], [found.end for found in self._recent]
        for found in self._recent[bisect_right(ends, self._decided) : bisect_right(ends, until)]:
            near = self._recent[bisect_left(ends, found.end - _NEAR) : bisect_right(ends, found.end + _NEAR)]
            start, end = max(found.first, 0) * STEP, min(found.end * STEP, self._frames * FRAME_SHIFT)
            if start < end and not self._repeats(found) and not any(map(found.yields_to, near)):
                self._last[found.keyword.text] = found
                detections.append(Detection(found.keyword.text, round(start, 2), round(end, 2), found.confidence))
        self._decided, self._recent = until, self._recent[bisect_right(ends, until - _NEAR) :]
        return detections
