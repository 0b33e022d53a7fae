"""The times of a transcript's words and phones."""

from bisect import bisect_right
from dataclasses import dataclass, field, replace

import numpy as np

from afr.acoustic.network import Network
from afr.acoustic.recording import Recording
from afr.errors import InputError
from afr.language.pronouncer import Pronouncer
from afr.language.script import Script, read_script
from afr.records import Interval, Lexicon, Point, Seconds, phones_in
from afr.search.alignment import Aligned
from afr.search.boundary_times import BoundarySettings
from afr.search.exact_times import ExactTimes, TimedPath
from afr.search.fillers import with_held_fillers
from afr.search.fit import misfit
from afr.search.transcripts import align_transcript
from afr.tasks.evidence import DetailedEvidence, Evidence, Instruments, hear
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
    probabilities: dict[str, np.ndarray] = field(compare=False)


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


def _details(
    network: Network, evidence: DetailedEvidence, script: Script, path: TimedPath, times: ExactTimes
) -> list[PhoneDetail]:
    from afr.decoding.diagnosis import diagnose

    calibrations, phones = evidence.instruments.calibrations, path.phones
    verdicts = diagnose(
        calibrations, network, evidence.hidden, phones, script.words, script.pronunciations, evidence.second_opinions
    )
    return [
        PhoneDetail(script.words[units[0].word], *verdict, vot, evidence.analysis.mean(phone.start, phone.end))
        for (_, units), verdict, phone, vot in zip(phones, verdicts, times.phones, times.vots, strict=True)
    ]


def search_script(evidence: Evidence, script: Script, scores: np.ndarray) -> tuple[TimedPath, list[Interval]]:
    """Return the path, and the doubts."""
    phonology, words, pronunciations = evidence.network.phonology, script.words, script.pronunciations
    scores = with_held_fillers(scores, evidence.sound, words, pronunciations, phonology)
    units, doubts = align_transcript(phonology, scores, script.tokens, words, pronunciations)
    path = TimedPath(units, words, pronunciations, phonology, scores, evidence.sound, evidence.duration)
    return path, [doubt._replace(end=min(doubt.end, evidence.duration)) for doubt in doubts]


def align_script(
    evidence: Evidence, script: Script, boundaries: BoundarySettings, scores: np.ndarray | None = None
) -> tuple[Alignment, list[Aligned]]:
    """Return an alignment without its warnings, and its path. The search may be given `scores` of its own."""
    path, doubts = search_script(evidence, script, evidence.scores if scores is None else scores)
    times = path.times(boundaries)
    alignment = Alignment(evidence.duration, times.words, times.phones, doubts, [], times.landmarks)
    if evidence.detailed and times.phones:
        details = _details(evidence.network, evidence.detailed, script, path, times)
        alignment = replace(alignment, details=details, values=evidence.detailed.analysis.values)
    return alignment, path.units


def align_recording(
    network: Network,
    recording: Recording,
    text: str,
    pronouncer: Pronouncer,
    boundaries: BoundarySettings,
    instruments: Instruments | None,
) -> Alignment:
    name, script = recording.key, read_script(text, pronouncer)
    if not script.tokens:
        raise InputError(f"{name}: its transcript has no words; write what is said")
    evidence = hear(network.for_phones(phones_in(script.pronunciations)), recording, instruments)
    if not evidence.has_speech:
        raise NothingHeard(f"{name}: holds no speech; check that it is the right recording")
    found, path = align_script(evidence, script, boundaries)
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
