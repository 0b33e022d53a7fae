"""`afr.align`: the times of a transcript's words and phones."""

from collections.abc import Iterable
from dataclasses import dataclass

from afr.errors import InputError
from afr.features.level import network_input, relative_to_level
from afr.features.spectral import FRAME_SHIFT
from afr.hearing import speech_detector
from afr.loading import DEFAULT_MODEL, Audio, PathLike, audio_source, load_networks
from afr.phonology.markup import Stretch, stretches
from afr.pronouncing import Pronouncer, user_lexicon
from afr.records import Interval, Seconds
from afr.search.transcripts import align_transcript, frame_scores
from afr.search.untidy import Token


@dataclass(frozen=True)
class Alignment:
    """Pauses are gaps. `doubts` mark where transcript and sound disagree; `warnings` say so, and name guessed words."""

    duration: Seconds
    words: list[Interval]
    phones: list[Interval]
    doubts: list[Interval]
    warnings: list[str]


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


def align(
    audio: Audio,
    text: str,
    *,
    sample_rate: int | None = None,
    lexicon: PathLike | None = None,
    model: PathLike = DEFAULT_MODEL,
) -> Alignment:
    """Align a transcript, as typed, with a file or an array at `sample_rate`. `lexicon` overrides the dictionary."""
    if not isinstance(text, str):
        raise InputError(f"text: expected the transcript as a string, found {type(text).__name__}")
    [network], (name, load) = load_networks(model, "align"), audio_source(audio, sample_rate)
    own = user_lexicon(lexicon, network.phonology)
    pronouncer = Pronouncer([text], own, network.phonology)
    tokens, words = _tokens(stretches(text, own), pronouncer)
    if not tokens:
        raise InputError(f"{name}: its transcript has no words; write what is said")
    samples = load(network.rate)
    duration, features = len(samples) / network.rate, speech_detector().hear(network, samples).features
    del samples  # An hour of them outweighs all the rest.
    scores = frame_scores(network, network.hidden_chunks(features), int(duration / FRAME_SHIFT + 0.5))
    if (scores[:, 0] == 0).all():
        raise InputError(f"{name}: holds no speech; check that it is the right recording")
    spectra = None if network.card.encoder.model else network_input(relative_to_level(features))
    del features
    found = align_transcript(network.phonology, scores, tokens, words, list(map(pronouncer.word, words)), spectra)
    if not found.words:
        raise InputError(f"{name}: none of its transcript was heard; check that the two belong together")
    doubts = [f"at {doubt.start:.2f} s, {doubt.label}" for doubt in found.doubts]
    needed = {words[word] for token in tokens if not token.aside for word in token.readings[0]}
    warnings = pronouncer.warnings(needed | {word.label for word in found.words}) + doubts

    def within(intervals: list[Interval]) -> list[Interval]:
        return [interval._replace(end=min(interval.end, duration)) for interval in intervals]

    return Alignment(duration, within(found.words), within(found.phones), within(found.doubts), warnings)
