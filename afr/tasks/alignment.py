"""The times of a transcript's words and phones."""

from collections.abc import Iterable
from dataclasses import dataclass, field

import numpy as np

from afr.acoustic.network import Network
from afr.acoustic.recording import Recording
from afr.errors import InputError
from afr.features.level import network_input, relative_to_level
from afr.features.spectral import FRAME_SHIFT
from afr.language.markup import Stretch, stretches
from afr.language.pronouncer import Pronouncer
from afr.records import Interval, Lexicon, Point, Seconds, phones_in
from afr.search.transcripts import PRIOR_SCALE, align_transcript, frame_scores, keep_to_sound
from afr.search.untidy import Token


@dataclass(frozen=True)
class PhoneDetail:
    """What was measured of an aligned phone of `word`.

    `score` is the probability that it was said as written. If it was not, `differs` names the features in which
    the phone that was `heard` differs. `vot` is a released stop's voice onset time, negative for prevoicing.
    `probabilities[feature]` holds the mean probability of each of the feature's values.
    """

    word: str
    score: float
    heard: str
    differs: tuple[str, ...]
    vot: Seconds | None
    probabilities: dict[str, np.ndarray]


@dataclass(frozen=True)
class Alignment:
    """Pauses are gaps. `doubts` mark where transcript and sound disagree; `warnings` say so, and name guessed words.

    `misfit` is the mean cost of a frame of speech, which is 0 if each sounds most like its own phone. `guessed` has
    the pronunciations that no lexicon had. `details` has an entry for each of the `phones`, if they were asked for,
    and `values` then names each feature's values.
    """

    duration: Seconds
    words: list[Interval]
    phones: list[Interval]
    doubts: list[Interval]
    warnings: list[str]
    landmarks: list[Point] = field(default_factory=list)
    misfit: float = 0.0
    guessed: Lexicon = field(default_factory=dict)
    details: list[PhoneDetail] = field(default_factory=list)
    values: dict[str, list[str]] = field(default_factory=dict)


def _tokens(transcript: Iterable[Stretch], pronouncer: Pronouncer) -> tuple[list[Token], list[str]]:
    """Return the tokens, and the words of all their readings."""
    tokens: list[Token] = []
    words: list[str] = []
    for number, stretch in enumerate(transcript, 1):
        for readings in pronouncer.readings(stretch.text):
            places = []
            for reading in readings:
                places.append(range(len(words), len(words) + len(reading)))
                words += reading
            tokens.append(Token(places, number if stretch.is_aside else 0))
    return tokens, words


def _prior_scale(network: Network) -> float:
    """Return how much of the training speech's priors to divide out. Other languages' say little of this one."""
    if network.table.names_are_ipa:
        return 0.9
    return 0.5 if network.card.phone_set.composed else PRIOR_SCALE


def align_recording(network: Network, recording: Recording, text: str, pronouncer: Pronouncer) -> Alignment:
    name = recording.key
    tokens, words = _tokens(stretches(text, pronouncer.own_spellings), pronouncer)
    if not tokens:
        raise InputError(f"{name}: its transcript has no words; write what is said")
    pronunciations = list(map(pronouncer.word, words))
    network = network.for_phones(phones_in(pronunciations))
    features, duration = recording.hear(network.front_end).features, recording.seconds
    recording.forget()
    pieces = network.frame_log_posteriors(network.hidden_chunks(features), int(duration / FRAME_SHIFT + 0.5))
    scores = frame_scores(pieces, network.frame_log_priors, _prior_scale(network))
    if (scores[:, 0] == 0).all():
        raise InputError(f"{name}: holds no speech; check that it is the right recording")
    spectra = None if network.front_end.is_encoder else network_input(relative_to_level(features))
    del features
    if spectra is not None:
        keep_to_sound(scores, spectra)
    found = align_transcript(network.phonology, scores, tokens, words, pronunciations, spectra)
    if not found.words:
        raise InputError(f"{name}: none of its transcript was heard; check that the two belong together")
    doubts = [f"at {doubt.start:.2f} s, {doubt.label}" for doubt in found.doubts]
    needed = {words[word] for token in tokens if not token.aside for word in token.readings[0]}
    needed |= {word.label for word in found.words}
    warnings = pronouncer.warnings(needed) + doubts
    guessed = {word: own for word, own in pronouncer.guessed.items() if word in needed}

    def within(intervals: list[Interval]) -> list[Interval]:
        return [interval._replace(end=min(interval.end, duration)) for interval in intervals]

    return Alignment(
        duration, within(found.words), within(found.phones), within(found.doubts), warnings, guessed=guessed
    )
