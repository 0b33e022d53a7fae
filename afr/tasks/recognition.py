"""Which word of a list was said."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from numbers import Integral, Real

import numpy as np

from afr.acoustic.recording import Recording
from afr.decoding.recognizer import Recognizer
from afr.decoding.rejection import Verifier
from afr.errors import InputError, TooShortError
from afr.language.lexicon import CheckedLexicon
from afr.language.pronouncer import Pronouncer
from afr.phonology.rules import Phonology
from afr.records import Interval, Lexicon, phones_in
from afr.search.tree import NO_BEAM
from afr.tasks.tables import Columns, Tabular, as_columns


@dataclass(frozen=True)
class Hypothesis:
    """`score` is the log probability among the list's words; `confidence` also allows for speech outside the list."""

    word: str
    score: float
    confidence: float


@dataclass(frozen=True)
class Recognition(Tabular):
    """`word` is None if the recording was rejected. `outside` is the probability that it is not on the list.

    With a grammar, a `word` is a whole sentence, and `words` are those of the best hypothesis, with their times.
    """

    word: str | None
    hypotheses: list[Hypothesis]
    outside: float
    warnings: list[str]
    words: list[Interval] = field(default_factory=list)

    def to_dict(self) -> Columns:
        """Return a row for each hypothesis. Only the first can be `accepted`."""
        rows = (
            (rank, one.word, one.score, one.confidence, rank == 1 and self.word is not None)
            for rank, one in enumerate(self.hypotheses, 1)
        )
        return as_columns(("rank", "word", "score", "confidence", "accepted"), rows)


def _pronounceable(dictionary: Lexicon, phonology: Phonology) -> Lexicon:
    phones = phones_in(dictionary.values())
    if not (unknown := {phone for phone in phones if not phonology.knows(phone)}):
        return dictionary
    usable = {word: [one for one in own if unknown.isdisjoint(one)] for word, own in dictionary.items()}
    if not any(usable.values()):
        raise InputError("the model lacks the phones of its language's dictionary; give --lexicon")
    return {word: own for word, own in usable.items() if own}


def check_options(nbest: object, reject: object, min_confidence: object) -> None:
    if not isinstance(nbest, Integral) or nbest < 1:
        raise InputError(f"nbest: expected a whole number from 1, found {nbest!r}")
    if not isinstance(reject, bool | np.bool_ | int):
        raise InputError(f"reject: expected True or False, found {reject!r}")
    if min_confidence is not None and not (isinstance(min_confidence, Real) and 0 <= float(min_confidence) <= 1):
        raise InputError(f"min_confidence: expected a probability from 0 to 1, found {min_confidence!r}")


class WordList:
    """A recognizer, ready to choose among `words`, or else those of the user's `own` lexicon, or else all."""

    def __init__(
        self, recognizer: Recognizer, language: type[Pronouncer], words: Sequence[str] | None, own: CheckedLexicon
    ) -> None:
        settings, phonology = recognizer.settings, recognizer.phonology
        if words is None:
            entries: Lexicon = own or _pronounceable(language.dictionary(), phonology)
            self.warnings = list(own.warnings)
        else:
            pronouncer = language(words, own, phonology)
            entries = {word: pronouncer.text(word) for word in words}
            if silent := [word for word, pronunciations in entries.items() if not pronunciations]:
                raise InputError(
                    f"cannot pronounce '{silent[0]}' of the word list; remove it, or give it with --lexicon"
                )
            self.warnings = pronouncer.warnings()
        if words is not None or own or phonology.table.names_are_ipa:  # The dictionary has only the table's phones.
            recognizer = recognizer.for_phones(phones_in(entries.values()))
        self.recognizer, self.word_decoder = recognizer, recognizer.decoder(entries)
        self._verifier = Verifier(self.word_decoder, settings, recognizer.rejection, lambda: recognizer.rivals)
        for scorer in (*settings.stages[0].scorers, settings.verifiers[0]):
            self.word_decoder.tree(scorer)

    def recognize(
        self, recording: Recording, nbest: int, reject: bool, min_confidence: float | None, prior: bool = True
    ) -> Recognition:
        check_options(nbest, reject, min_confidence)
        decoder = self.word_decoder if prior else self.word_decoder.without_prior()
        stages = self.recognizer.settings.stages
        ranking = decoder.run(recording, stages)
        if not len(ranking.words):
            raise TooShortError(f"{recording.key}: too short for any word of the list; give the whole word")
        measures = self._verifier.quick_measures(recording, ranking)
        listed, accepted = self._verifier.verify(recording, ranking, measures) if reject else (1.0, True)
        if len(ranking.words) < min(nbest, self.word_decoder.size):  # The best words stay; a wider search adds others.
            wide = [replace(stage, cohort=max(stage.cohort, nbest), beam=NO_BEAM) for stage in stages]
            ranking = ranking.followed_by(decoder.run(recording, wide))
        hypotheses = [
            Hypothesis(self.word_decoder.words[word], float(score), listed * float(np.exp(score)))
            for word, score in zip(ranking.words[:nbest], self._verifier.log_shares(ranking, measures))
        ]
        if min_confidence is not None:
            accepted = hypotheses[0].confidence >= min_confidence
        return Recognition(hypotheses[0].word if accepted else None, hypotheses, 1 - listed, self.warnings)
