"""The times of a transcript's words and phones."""

from bisect import bisect_right
from dataclasses import dataclass, field, replace

import numpy as np

from afr.acoustic.network import Network
from afr.acoustic.recording import Recording
from afr.errors import InputError
from afr.features.level import network_input, relative_to_level
from afr.features.spectral import FRAME_SHIFT
from afr.language.pronouncer import Pronouncer
from afr.language.script import Script, read_script
from afr.records import Interval, Lexicon, Point, Seconds, phones_in
from afr.search.alignment import Aligned
from afr.search.fit import misfit
from afr.search.transcripts import PRIOR_SCALE, align_transcript, frame_scores, keep_to_sound
from afr.tasks.tables import Columns, Tabular, as_columns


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
class Alignment(Tabular):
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

    def to_dict(self) -> Columns:
        """Return a row for each phone, with its details if they were asked for."""
        starts = [word.start for word in self.words]
        words = (self.words[bisect_right(starts, (start + end) / 2) - 1].label for start, end, _ in self.phones)
        rows = ((word, phone.label, phone.start, phone.end) for word, phone in zip(words, self.phones))
        columns = as_columns(("word", "phone", "start", "end"), rows)
        if self.values:
            measured = ((one.score, one.heard, " ".join(one.differs), one.vot) for one in self.details)
            columns |= as_columns(("score", "heard", "differs", "vot"), measured)
            columns["vot"] = np.array(columns["vot"], float)  # None becomes NaN.
        for feature, values in self.values.items():
            means = np.reshape([one.probabilities[feature] for one in self.details], (-1, len(values)))
            columns |= {f"{feature}={value}": column for value, column in zip(values, means.T)}
        return columns


class NothingHeard(InputError):
    """A transcript and its recording have nothing in common."""


@dataclass(frozen=True)
class Evidence:
    """What a network made of a recording. `scores` and `spectra` have a row for each 10 ms frame."""

    network: Network
    duration: Seconds
    scores: np.ndarray
    spectra: np.ndarray | None

    def excerpt(self, first: int, end: int) -> "Evidence":
        """Return some frames as a recording of their own. `first` is even, since the network steps by two."""
        duration = min(end * FRAME_SHIFT, self.duration) - first * FRAME_SHIFT
        spectra = None if self.spectra is None else self.spectra[first:end]
        return replace(self, duration=round(duration, 6), scores=self.scores[first:end], spectra=spectra)


def _prior_scale(network: Network) -> float:
    """Return how much of the training speech's priors to divide out. Other languages' say little of this one."""
    if network.table.names_are_ipa:
        return 0.9
    return 0.5 if network.card.phone_set.composed else PRIOR_SCALE


def hear(network: Network, recording: Recording) -> Evidence:
    """Run a network, which is ready for the transcript's phones."""
    features, duration = recording.hear(network.front_end).features, recording.seconds
    recording.forget()
    pieces = network.frame_log_posteriors(network.hidden_chunks(features), int(duration / FRAME_SHIFT + 0.5))
    scores = frame_scores(pieces, network.frame_log_priors, _prior_scale(network))
    spectra = None if network.front_end.is_encoder else network_input(relative_to_level(features))
    if spectra is not None:
        keep_to_sound(scores, spectra)
    return Evidence(network, duration, scores, spectra)


def align_script(
    evidence: Evidence, script: Script, scores: np.ndarray | None = None
) -> tuple[Alignment, list[Aligned]]:
    """Return an alignment without its warnings, and its path. The search may be given `scores` of its own."""
    scores, duration = evidence.scores if scores is None else scores, evidence.duration
    found = align_transcript(
        evidence.network.phonology, scores, script.tokens, script.words, script.pronunciations, evidence.spectra
    )

    def within(intervals: list[Interval]) -> list[Interval]:
        return [interval._replace(end=min(interval.end, duration)) for interval in intervals]

    return Alignment(duration, within(found.words), within(found.phones), within(found.doubts), []), found.path


def align_recording(network: Network, recording: Recording, text: str, pronouncer: Pronouncer) -> Alignment:
    name, script = recording.key, read_script(text, pronouncer)
    if not script.tokens:
        raise InputError(f"{name}: its transcript has no words; write what is said")
    evidence = hear(network.for_phones(phones_in(script.pronunciations)), recording)
    if (evidence.scores[:, 0] == 0).all():
        raise NothingHeard(f"{name}: holds no speech; check that it is the right recording")
    found, path = align_script(evidence, script)
    if not found.words:
        raise NothingHeard(f"{name}: none of its transcript was heard; check that the two belong together")
    unheard = script.unheard({one.word for one in path})
    needed = {script.words[word] for word in unheard} | {word.label for word in found.words}
    return replace(
        found,
        warnings=pronouncer.warnings(needed) + [f"at {doubt.start:.2f} s, {doubt.label}" for doubt in found.doubts],
        misfit=misfit(path, evidence.scores, [script.pronunciations[word] for word in unheard]),
        guessed={word: own for word, own in pronouncer.guessed.items() if word in needed},
    )
