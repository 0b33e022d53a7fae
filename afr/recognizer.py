"""`afr.recognize`: which word of a list was said."""

import os
import reprlib
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from functools import lru_cache
from numbers import Integral, Real
from pathlib import Path

import numpy as np

from afr.errors import InputError
from afr.hearing import speech_detector
from afr.io.decoder import Recogniser, read_recogniser
from afr.io.lexicon import MAX_WORDS, Lexicon, read_lexicon, read_word_list
from afr.io.text import read_text
from afr.loading import DEFAULT_MODEL, SHIPPED, Audio, PathLike, audio_source, file_stamp, model_folder
from afr.phonology.rules import Phonology
from afr.phonology.table import CMUDICT
from afr.pronouncing import Pronouncer, user_lexicon
from afr.search.listening import Recording
from afr.search.rejection import Verifier
from afr.search.tree import NO_BEAM

MAX_SECONDS = 30


@dataclass(frozen=True)
class Hypothesis:
    """`score` is the log probability among the list's words; `confidence` also allows for speech outside the list."""

    word: str
    score: float
    confidence: float


@dataclass(frozen=True)
class Recognition:
    """`word` is None if the recording was rejected. `outside` is the probability that it is not on the list."""

    word: str | None
    hypotheses: list[Hypothesis]
    outside: float
    warnings: list[str]


def _whole_dictionary(phonology: Phonology) -> Lexicon:
    """Equal scores rank in the lexicon's order, so the words of the training speech go first: went before wendt."""
    entries = read_lexicon(CMUDICT, knows=phonology.readings)
    common = read_text(SHIPPED / DEFAULT_MODEL / "common_words.txt").split()
    return {word: entries[word] for word in common if word in entries} | entries


class WordList:
    """A model, ready to choose among one list."""

    def __init__(self, recogniser: Recogniser, words: Sequence[str] | None, lexicon: Path | None) -> None:
        self._recogniser, settings = recogniser, recogniser.settings
        phonology = list(recogniser.models.values())[-1].phonology
        own = user_lexicon(lexicon, phonology)
        if words is None:
            entries: Lexicon = own or _whole_dictionary(phonology)
            self.warnings = list(own.warnings)
        else:
            pronouncer = Pronouncer(words, own, phonology)
            entries = {word: pronouncer.text(word) for word in words}
            if silent := [word for word, pronunciations in entries.items() if not pronunciations]:
                raise InputError(
                    f"cannot pronounce '{silent[0]}' of the word list; remove it, or give it with --lexicon"
                )
            self.warnings = pronouncer.warnings()
        self._decoder = recogniser.decoder(entries)
        self._verifier = Verifier(self._decoder, settings, recogniser.rejection, lambda: recogniser.rivals)
        for scorer in (*settings.stages[0].scorers, settings.verifiers[0]):
            self._decoder.tree(scorer)

    def recognize(self, recording: Recording, nbest: int, reject: bool, min_confidence: float | None) -> Recognition:
        stages = self._recogniser.settings.stages
        ranking = self._decoder.run(recording, stages).ranking
        if not len(ranking.words):
            raise InputError(f"{recording.key}: too short for any word of the list; give the whole word")
        measures = self._verifier.quick_measures(recording, ranking)
        listed, accepted = self._verifier.verify(recording, ranking, measures) if reject else (1.0, True)
        if len(ranking.words) < min(nbest, self._decoder.size):  # The best words stay; a wider search adds others.
            wide = [replace(stage, cohort=max(stage.cohort, nbest), beam=NO_BEAM) for stage in stages]
            ranking = ranking.followed_by(self._decoder.run(recording, wide).ranking)
        hypotheses = [
            Hypothesis(self._decoder.words[word], float(score), listed * float(np.exp(score)))
            for word, score in zip(ranking.words[:nbest], self._verifier.log_shares(ranking, measures))
        ]
        if min_confidence is not None:
            accepted = hypotheses[0].confidence >= min_confidence
        return Recognition(hypotheses[0].word if accepted else None, hypotheses, 1 - listed, self.warnings)


def _list_key(words: Iterable[str] | PathLike) -> tuple:
    """Return a file's stamp, or else the words themselves."""
    if isinstance(words, str | os.PathLike):
        return file_stamp(words, "words")
    listed = tuple(words) if isinstance(words, Iterable) else (words,)
    if not all(isinstance(word, str) for word in listed):
        raise InputError(f"words: expected a path or a list of strings, found {reprlib.repr(words)}")
    if not listed:
        raise InputError("the word list is empty")
    if len(listed) > MAX_WORDS:
        raise InputError(f"words: more than the limit of {MAX_WORDS:,} words; shorten the list")
    return listed


def load_word_list(words: Sequence[str] | PathLike | None, lexicon: PathLike | None, model: PathLike) -> WordList:
    """Return the list, prepared only the first time that it is asked for."""
    return _word_list(
        file_stamp(model_folder(model, "recognize")),
        None if words is None else _list_key(words),
        None if lexicon is None else file_stamp(lexicon, "lexicon"),
    )


@lru_cache(2)
def _recogniser(folder: tuple[Path, int]) -> Recogniser:
    return read_recogniser(folder[0])


@lru_cache(4)
def _word_list(folder: tuple[Path, int], words: tuple | None, lexicon: tuple[Path, int] | None) -> WordList:
    listed = read_word_list(words[0]) if words and isinstance(words[0], Path) else words
    return WordList(_recogniser(folder), listed, lexicon[0] if lexicon else None)


def recognize(
    audio: Audio,
    words: Sequence[str] | PathLike | None = None,
    *,
    sample_rate: int | None = None,
    lexicon: PathLike | None = None,
    nbest: int = 1,
    reject: bool = True,
    min_confidence: float | None = None,
    model: PathLike = DEFAULT_MODEL,
) -> Recognition:
    """Choose among `words` (a list or a file), or else the words of `lexicon`, or else the whole dictionary."""
    if not isinstance(nbest, Integral) or nbest < 1:
        raise InputError(f"nbest: expected a whole number from 1, found {nbest!r}")
    if not isinstance(reject, bool | np.bool_ | int):
        raise InputError(f"reject: expected True or False, found {reject!r}")
    if min_confidence is not None and not (isinstance(min_confidence, Real) and 0 <= min_confidence <= 1):
        raise InputError(f"min_confidence: expected a probability from 0 to 1, found {min_confidence!r}")
    recording = Recording(*audio_source(audio, sample_rate, max_seconds=MAX_SECONDS), speech_detector())
    return load_word_list(words, lexicon, model).recognize(recording, int(nbest), bool(reject), min_confidence)
