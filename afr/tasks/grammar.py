"""Which sentence of a grammar was said."""

import os
from functools import lru_cache
from pathlib import Path

import numpy as np

from afr.acoustic.network import Network
from afr.acoustic.recording import Recording
from afr.decoding.cascade import SHORTEST_WORD
from afr.decoding.recognizer import Recognizer
from afr.decoding.sentence_rejection import THRESHOLD, SentenceVerifier
from afr.decoding.sentences import Decoded, SentenceDecoder
from afr.errors import InputError, TooShortError
from afr.io.grammar import grammar_of_text, read_grammar
from afr.language.expansion import WordGrammar
from afr.language.lexicon import CheckedLexicon
from afr.language.pronouncer import Pronouncer
from afr.records import phones_in
from afr.tasks.arguments import FileStamp, PathLike, file_stamp
from afr.tasks.recognition import Hypothesis, Recognition, check_options

MAX_PHONES = 5_000_000
MAX_NBEST = 1000
_of_text = lru_cache(4)(grammar_of_text)


@lru_cache(4)
def _of_file(file: FileStamp, name: str) -> tuple[WordGrammar, list[FileStamp]]:
    grammar, imported = read_grammar(Path(name))
    return grammar, [file_stamp(path) for path in imported]


def load_grammar(grammar: PathLike) -> WordGrammar:
    """Return the grammar of a file or of JSGF text: the same object each time, until a file of it changes."""
    if isinstance(grammar, str) and ("#JSGF" in grammar or (";" in grammar and not os.path.isfile(grammar))):
        return _of_text(grammar)
    key = file_stamp(grammar, "grammar"), os.fsdecode(grammar)
    if not all(file.path.is_file() and file_stamp(file.path) == file for file in _of_file(*key)[1]):
        _of_file.cache_clear()
    return _of_file(*key)[0]


class Grammar:
    """A recognizer, ready to choose among a grammar's sentences. `warnings` name the words that were guessed."""

    def __init__(
        self, recognizer: Recognizer, language: type[Pronouncer], grammar: WordGrammar, own: CheckedLexicon
    ) -> None:
        pronouncer = language(grammar.words, own, recognizer.phonology)
        entries = {word: pronouncer.text(word) for word in grammar.words}
        for (word, pronunciations), place in zip(entries.items(), grammar.places):
            if not pronunciations:
                raise InputError(f"{place}: cannot pronounce '{word}'; remove it, or give it with --lexicon")
        phones = np.array([sum(map(len, pronunciations)) for pronunciations in entries.values()])
        if phones[grammar.automaton.words].sum() > MAX_PHONES:
            raise InputError(f"{grammar.source}: expands beyond the limit of {MAX_PHONES:,} phones; shorten it")
        self.warnings, self.automaton = pronouncer.warnings(), grammar.automaton
        self.recognizer = recognizer.for_phones(phones_in(entries.values()))
        self.word_decoder = self.recognizer.decoder(entries)
        self.decoder = SentenceDecoder(self.word_decoder, recognizer.settings, grammar.automaton)
        bias = recognizer.rejection.for_size(len(entries)).grammar_bias
        self._verifier = SentenceVerifier(self.word_decoder, self.decoder.scorer, lambda: self.recognizer.rivals, bias)

    def _inside(self, recording: Recording, found: Decoded) -> float:
        """Return the probability that what was said is in the grammar."""
        network, cost = self.decoder.network, self.decoder.automaton.cost(found.sentences[0])
        speech = recording.heard(network.front_end).speech if isinstance(network, Network) else np.ones(1)
        return self._verifier.probability(found.scores, found.path, cost, speech)

    @staticmethod
    def check_options(nbest: int, reject: bool, min_confidence: float | None) -> None:
        check_options(nbest, reject, min_confidence)
        if nbest > MAX_NBEST:
            raise InputError(f"nbest: more than the limit of {MAX_NBEST:,} for a grammar; ask for fewer")

    def recognize(
        self, recording: Recording, nbest: int, reject: bool, min_confidence: float | None, prior: bool = True
    ) -> Recognition:
        """`prior` is as for a list, and changes nothing: a grammar has its own weights."""
        self.check_options(nbest, reject, min_confidence)
        found = self.decoder.decode(recording, nbest)
        if recording.seconds < SHORTEST_WORD or not (found or reject):
            raise TooShortError(f"{recording.key}: too short for any sentence of the grammar; give the whole utterance")
        if not found:
            return Recognition(None, [], 1.0, self.warnings)
        inside = self._inside(recording, found) if reject else 1.0
        hypotheses = [
            Hypothesis(" ".join(self.decoder.words[word] for word in sentence), score, inside * float(np.exp(score)))
            for sentence, score in zip(found.sentences[:nbest], found.log_shares.tolist())
        ]
        accepted = inside >= THRESHOLD if min_confidence is None else hypotheses[0].confidence >= min_confidence
        return Recognition(hypotheses[0].word if accepted else None, hypotheses, 1 - inside, self.warnings, found.words)
