"""`afr.align`: the times of a transcript's words and phones."""

from dataclasses import dataclass

from afr.errors import InputError
from afr.features.level import network_input, relative_to_level
from afr.features.spectral import FRAME_SHIFT
from afr.loading import DEFAULT_MODEL, Audio, PathLike, audio_source, load_networks
from afr.pronouncing import Pronouncer, user_lexicon
from afr.records import Interval, Seconds
from afr.search.transcripts import align_words, choose_readings, frame_scores


@dataclass(frozen=True)
class Alignment:
    """Pauses are gaps. `doubts` mark where transcript and sound disagree; `warnings` say so, and name guessed words."""

    duration: Seconds
    words: list[Interval]
    phones: list[Interval]
    doubts: list[Interval]
    warnings: list[str]


def align(
    audio: Audio,
    text: str,
    *,
    sample_rate: int | None = None,
    lexicon: PathLike | None = None,
    model: PathLike = DEFAULT_MODEL,
) -> Alignment:
    """Align a transcript, as typed, with a file or an array at `sample_rate`. `lexicon` overrides the dictionary."""
    [network], (name, load) = load_networks(model, "align"), audio_source(audio, sample_rate)
    pronouncer = Pronouncer([text], user_lexicon(lexicon, network.phonology), network.phonology)
    tokens = pronouncer.readings(text)
    if not tokens:
        raise InputError(f"{name}: its transcript has no words; write what is said")
    samples = load(network.rate)
    duration, features = len(samples) / network.rate, network.features(samples)
    del samples
    scores = frame_scores(network, network.hidden_chunks(features), int(duration / FRAME_SHIFT + 0.5))
    choices = choose_readings(
        network.phonology, scores, [[pronouncer.phrase(one) for one in token] for token in tokens]
    )
    words = [word for token, choice in zip(tokens, choices) for word in token[choice]]
    spectra = None if network.card.encoder.model else network_input(relative_to_level(features))
    pronunciations = [pronouncer.word(word) for word in words]
    found = align_words(network.phonology, scores, words, pronunciations, tolerant=True, spectra=spectra)
    if not found.words:
        raise InputError(f"{name}: none of its transcript was heard; check that the two belong together")
    doubts = [f"at {doubt.start:.2f} s, {doubt.label}" for doubt in found.doubts]

    def within(intervals: list[Interval]) -> list[Interval]:
        return [interval._replace(end=min(interval.end, duration)) for interval in intervals]

    return Alignment(duration, within(found.words), within(found.phones), found.doubts, pronouncer.warnings() + doubts)
