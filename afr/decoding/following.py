"""Follows an utterance through a list or a grammar while it is spoken: what has been said, and may more follow?"""

from collections.abc import Sequence
from functools import cached_property, partial
from itertools import groupby, zip_longest

import numpy as np

from afr.acoustic.blocks import BlockEncoder, BlockSize
from afr.acoustic.detector import SpeechDetector
from afr.acoustic.network import Network
from afr.decoding.cascade import Decoder
from afr.decoding.endpoints import LONG_PAUSE
from afr.decoding.recognizer import Recognizer
from afr.decoding.sentences import SentenceDecoder
from afr.errors import InputError
from afr.phonology.table import SILENCE
from afr.records import Pronunciations
from afr.search.automaton import Automaton

_BLOCKS = BlockSize(10, 8)
_OVERHANG = 20  # frames: in noise, the detector lets go of speech late


class Guide:
    """What all the streams of one vocabulary share. Without an `automaton`, the `decoder`'s words are a list.

    Its graph is built on first use: a list of single words needs one only for partial results.
    """

    def __init__(self, recognizer: Recognizer, decoder: Decoder, automaton: Automaton | None) -> None:
        self._recognizer, self._decoder, self._automaton = recognizer, decoder, automaton
        self._scorer, self.network = _lightest(recognizer)
        pauses = (SILENCE in one for own in decoder.pronunciations for one in own)
        self.has_phrases = automaton is not None or any(pauses)

    @cached_property
    def search(self) -> tuple[SentenceDecoder, dict[str, str]]:
        """The decoder, and what to show for those of its words that are not shown as they are."""
        decoder, automaton, labels = self._decoder, self._automaton, dict[str, str]()
        if automaton is None and not self.has_phrases:
            automaton = Automaton.one_of(decoder.size)
        elif automaton is None:
            labels, sentences = _cut_at_pauses(decoder.words, decoder.pronunciations)
            decoder = self._recognizer.decoder({phones: [tuple(phones.split())] for phones in labels})
            automaton = Automaton.of_sentences(sentences)
        return SentenceDecoder(decoder, self._recognizer.settings, automaton, self._scorer), labels


def _lightest(recognizer: Recognizer) -> tuple[str, Network]:
    """Return the first detailed scorer and its network; if possible, one that builds on no pretrained encoder."""
    found = []
    for scorer in recognizer.settings.verifiers:
        network = recognizer.models[recognizer.settings.scorers[scorer].model]
        if isinstance(network, Network) and not network.front_end.is_encoder:
            found.append((scorer, network))
    if not found:
        raise InputError("this model's encoder needs whole recordings; use english, universal or a fast model")
    return min(found, key=lambda one: one[1].card.has_adapted_encoder)


def _cut_at_pauses(
    entries: Sequence[str], pronunciations: Sequence[Pronunciations]
) -> tuple[dict[str, str], list[tuple[int, ...]]]:
    """Return the stretches of phones between pauses, each with its spelling, and the entries as strings of those.

    "turn on" and "turn on the light" then share their beginning, so that the one is known not to be the end.
    """
    labels, numbers, sentences = dict[str, str](), dict[str, int](), dict[tuple[int, ...], None]()
    for entry, own in zip(entries, pronunciations):
        run_together = {tuple(phone for phone in one if phone != SILENCE) for one in own if SILENCE in one}
        for one in (one for one in own if one not in run_together):
            parts = [" ".join(part) for is_pause, part in groupby(one, SILENCE.__eq__) if not is_pause]
            spellings = entry.split() if len(entry.split()) == len(parts) else [entry][: len(parts)]
            for part, spelling in zip_longest(parts, spellings, fillvalue=""):
                labels[part] = labels.get(part) or spelling
            if parts:
                sentences[tuple(numbers.setdefault(part, len(numbers)) for part in parts)] = None
    return labels, list(sentences)


class Following:
    """One utterance, whose samples begin at the stream's frame `origin`. It has been searched up to `frame`."""

    def __init__(self, guide: Guide, detector: SpeechDetector | None, origin: int) -> None:
        self.origin = self.frame = origin
        decoder, self._labels = guide.search
        self._network, self._follower = guide.network, decoder.follow()
        self._encoder, self._length = BlockEncoder(guide.network, detector, _BLOCKS), 0

    def catch_up(self, samples: np.ndarray) -> None:
        """`samples` are all of the utterance's so far."""
        for block in self._encoder.feed(samples[self._length :].copy()):
            self._follower.advance(partial(self._network.step_log_posteriors, block.hidden))
            self.frame = self.origin + 2 * block.end
        self._length = len(samples)

    @property
    def text(self) -> str:
        words = self._follower.partial().words if self.frame > self.origin else []
        return " ".join(filter(None, (self._labels.get(word, word) for word in words)))

    def ends_in(self, first: int, end: int) -> bool:
        """Tell whether a pause that the detector found closes the utterance: no word may follow, or none has."""
        if not first - _OVERHANG <= self.frame <= end:
            return False
        found = self._follower.partial()
        is_long = bool(found.words and found.pause_steps) and end - self.frame + 2 * found.pause_steps >= LONG_PAUSE
        return is_long or (found.is_final and not found.may_continue)
