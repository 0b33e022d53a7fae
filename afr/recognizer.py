"""`afr.recognize`: which word of a list was said."""

import os
from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import lru_cache
from pathlib import Path

import numpy as np

from afr.errors import InputError
from afr.io.decoder import Recogniser, read_recogniser
from afr.io.lexicon import Lexicon, read_lexicon, read_word_list
from afr.io.text import read_text
from afr.loading import DEFAULT_MODEL, SHIPPED, Audio, PathLike, audio_source, file_stamp, model_folder
from afr.phonology.rules import Phonology
from afr.phonology.spoken import fold
from afr.phonology.table import CMUDICT
from afr.pronouncing import Pronouncer, user_lexicon
from afr.search.listening import Recording
from afr.search.rejection import fit_measures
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
        self._recogniser = recogniser
        phonology = list(self._recogniser.models.values())[-1].phonology
        own = user_lexicon(lexicon, phonology)
        self.warnings: list[str] = []
        if words is None:
            entries: Lexicon = own or _whole_dictionary(phonology)
        else:
            pronouncer = Pronouncer(words, own, phonology)
            entries = {word: own.get(fold(word)) or pronouncer.text(word) for word in words}
            if silent := [word for word, pronunciations in entries.items() if not pronunciations]:
                raise InputError(
                    f"cannot pronounce '{silent[0]}' of the word list; remove it, or give it with --lexicon"
                )
            self.warnings = pronouncer.warnings()
        self._decoder = self._recogniser.decoder(entries)
        for scorer in (*self._recogniser.settings.stages[0].scorers, self._recogniser.settings.verifier):
            self._decoder.tree(scorer)

    def recognize(self, recording: Recording, nbest: int, reject: bool) -> Recognition:
        settings, rejection = self._recogniser.settings, self._recogniser.rejection
        if len(recording.samples(rate := self._recogniser.rate)) > MAX_SECONDS * rate:
            raise InputError(f"{recording.key}: longer than {MAX_SECONDS} s; give one word or phrase a recording")
        ranking = self._decoder.run(recording, settings.stages).ranking.top(nbest)
        if len(ranking.words) < nbest:  # The best words stay as they are; a wider search supplies the others.
            wide = [replace(stage, cohort=max(stage.cohort, nbest), beam=NO_BEAM) for stage in settings.stages]
            ranking = ranking.followed_by(self._decoder.run(recording, wide).ranking).top(nbest)
        if not len(ranking.words):
            raise InputError(f"{recording.key}: too short for any word of the list; give the whole word")
        listed = 1.0
        if reject:
            listed = float(
                rejection.probability(fit_measures(self._decoder, settings.verifier, recording, ranking.words[0]))
            )
        hypotheses = [
            Hypothesis(self._decoder.words[word], float(score), listed * float(np.exp(score)))
            for word, score in zip(ranking.words, ranking.scores)
        ]
        return Recognition(
            hypotheses[0].word if listed >= rejection.threshold else None, hypotheses, 1 - listed, self.warnings
        )


def load_word_list(words: Sequence[str] | PathLike | None, lexicon: PathLike | None, model: PathLike) -> WordList:
    """Return the list, prepared only the first time that it is asked for."""
    listed = (
        file_stamp(Path(words)) if isinstance(words, str | os.PathLike) else None if words is None else tuple(words)
    )
    if listed == ():
        raise InputError("the word list is empty")
    return _word_list(
        file_stamp(model_folder(model, "recognize")), listed, file_stamp(Path(lexicon)) if lexicon else None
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
    model: PathLike = DEFAULT_MODEL,
) -> Recognition:
    """Choose among `words` (a list or a file), or else the words of `lexicon`, or else the whole dictionary."""
    if nbest < 1:
        raise InputError("nbest must be at least 1")
    return load_word_list(words, lexicon, model).recognize(Recording(*audio_source(audio, sample_rate)), nbest, reject)
