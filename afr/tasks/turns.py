"""Aligns the turns of a conversation. The network hears only the talk, and each stretch of a channel once."""

import math
import os
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import replace
from functools import cached_property
from itertools import groupby
from numbers import Real
from pathlib import Path
from typing import NamedTuple

import numpy as np

from afr.acoustic.detector import SpeechDetector
from afr.acoustic.network import Network
from afr.acoustic.recording import Recording
from afr.errors import InputError
from afr.features.channels import Span, frame_powers, only_crosstalk, own_channel
from afr.features.spectral import FRAME_SHIFT
from afr.io.annotation import Turn
from afr.io.audio import convert_samples
from afr.io.samples import Channel, chosen_channels, mix
from afr.io.transcripts import read_annotation
from afr.language.pronouncer import Pronouncer
from afr.language.script import read_script
from afr.records import Interval, phones_in
from afr.search.alignment import Aligned
from afr.search.boundary_times import BoundarySettings
from afr.search.fit import WORST, misfit
from afr.search.graph import STATES
from afr.search.passages import MARGIN, UNCLAIMED, among_others, claims_of
from afr.search.untidy import UntidyGraph
from afr.tasks.alignment import Alignment, NothingHeard, align_script
from afr.tasks.arguments import Audio, PathLike, as_channel, file_stamp
from afr.tasks.conversation import AlignedTurn, Conversation
from afr.tasks.evidence import Evidence, Instruments, hear
from afr.tasks.passages import Line, Passage, by_line, overlapping, passages_of, shifted, shortened, unheard_doubt

_TRIAL_FRAMES = 1000  # Turns of about this length are tried on each channel, up to twice as much in all.
_CLEARLY_BETTER = 0.85  # of a misfit
_LEAST_OVERLAP = 0.08  # seconds


class Listener(NamedTuple):
    """The parts of a model that hear a recording."""

    network: Network
    detector: SpeechDetector | None
    boundaries: BoundarySettings
    instruments: Instruments | None


def as_turns(transcript: PathLike | Iterable[Sequence], audio: Audio, tiers: Sequence[str] = ()) -> list[Turn]:
    """Return the turns of an annotation file, or check those that a caller gives."""
    if isinstance(transcript, str | os.PathLike):
        recording = file_stamp(audio, "audio").path if isinstance(audio, str | os.PathLike) else None
        file_stamp(transcript, "transcript")
        return read_annotation(Path(transcript), recording, [tiers] if isinstance(tiers, str) else tiers).turns
    turns = []
    for number, given in enumerate(transcript if isinstance(transcript, Iterable) else [transcript], 1):
        turn = Turn(*given) if isinstance(given, tuple | list) and 2 <= len(given) <= len(Turn._fields) else None
        times = [] if not turn or turn[2:4] == (None, None) else [turn.start, turn.end or 0]
        are_times = all(isinstance(time, Real) and math.isfinite(time) for time in times)
        if not (turn and isinstance(turn.speaker, str) and isinstance(turn.text, str) and are_times):
            raise InputError(f"transcript: turn {number} is not (speaker, text, start, end), with times in seconds")
        turns.append(turn._replace(channel=own if isinstance(own := as_channel(turn.channel), int) else None))
    return turns


def _hints(turns: Sequence[Turn], frames: int) -> Iterator[tuple[str | int, Span]]:
    """Yield each turn's lane and frames. Those without times follow each other between the turns around them."""

    def frame(time: float) -> int:
        return round(min(max(time / FRAME_SHIFT, -MARGIN), frames + MARGIN))

    given = [
        None if start is None or end is None else sorted([frame(start), frame(end)]) for _, _, start, end, *_ in turns
    ]
    for _, group in groupby(range(len(turns)), lambda number: given[number] is None):
        run = list(group)
        before, after = given[run[0] - 1] if run[0] else None, given[run[-1] + 1] if run[-1] + 1 < len(turns) else None
        between = sorted([before[1] if before else 0, after[0] if after else frames])
        is_dialogue = len({turns[number].speaker for number in run}) > 1
        for number in run:
            first, end = given[number] or between
            yield run[0] if is_dialogue and not given[number] else turns[number].speaker, (first, end)


class _Channels:
    """A recording's (channels, samples), of which the network hears any stretch."""

    def __init__(self, name: str, samples: np.ndarray, listener: Listener) -> None:
        self._name, self._samples, self._listener = name, samples, listener
        self._rate = listener.network.front_end.rate
        self.duration = samples.shape[1] / self._rate
        self.frames = int(self.duration / FRAME_SHIFT + 0.5)
        self.heard_speech = False

    @cached_property
    def _mix(self) -> np.ndarray:
        return mix(self._samples) if len(self._samples) > 1 else self._samples[0]

    @cached_property
    def _powers(self) -> np.ndarray:
        return frame_powers(self._samples, self._rate)

    def crosstalk(self, channel: int | None, hints: Sequence[Span]) -> np.ndarray:
        """Return the frames in which only other channels' speakers are heard on one whose own turns are `hints`."""
        if not channel or len(chosen_channels(self._samples, channel, self._name)) == len(self._samples):
            return np.zeros(0, np.intp)
        return np.flatnonzero(only_crosstalk(self._powers, channel - 1, hints))

    def hear(self, channel: int | None, first: int, end: int) -> Evidence:
        whole = chosen_channels(self._samples, channel, self._name)[0] if channel else self._mix
        start, stop = (round(frame * FRAME_SHIFT * self._rate) for frame in (first, end))
        samples = whole[start : None if end >= self.frames else stop]

        def load(rate: int) -> np.ndarray:
            return samples if rate == self._rate else convert_samples(samples, self._rate, rate)

        network, detector, _, instruments = self._listener
        evidence = hear(network, Recording(self._name, load, detector), instruments)
        self.heard_speech |= evidence.has_speech
        return evidence

    def of_lanes(self, lines: Sequence[Line], wanted: Iterable[str]) -> dict[str | int, int | None]:
        """Return the channel of each of some speakers, or None for the mix."""
        if len(self._samples) == 1 or not wanted:
            return {}
        found: dict[str | int, int | None] = {}
        for lane in wanted:
            own, others = ([line for line in lines if (line.lane == lane) == is_own] for is_own in (True, False))
            channel, sure = own_channel(self._powers, [line.hint for line in own], [line.hint for line in others])
            likeliest = 0 if channel is None else channel + 1
            found[lane] = (likeliest if sure else self._best_fit(own, likeliest)) or None
        return found

    def _best_fit(self, lines: Sequence[Line], likeliest: int) -> int:
        """Return the `likeliest` channel, unless a speaker's words fit another clearly better. Here 0 is the mix."""
        tried: list[Line] = []
        for line in sorted(lines, key=lambda line: abs(line.hint[1] - line.hint[0] - _TRIAL_FRAMES)):
            if sum(one.hint[1] - one.hint[0] + 2 * MARGIN for one in tried) < 2 * _TRIAL_FRAMES:
                tried.append(line)
        misfits = np.zeros(len(self._samples) + 1)
        for passage in passages_of(tried, self.frames):
            for channel in range(len(misfits)):
                evidence, script = self.hear(channel or None, passage.first, passage.end), passage.script
                path = _rough_path(passage, evidence, np.zeros(len(evidence.scores), np.bool_))
                unheard = script.unheard({one.word for one in path})
                misfits[channel] += misfit(path, evidence.scores, [script.pronunciations[word] for word in unheard])
        return int(misfits.argmin()) if misfits.min() < _CLEARLY_BETTER * misfits[likeliest] else likeliest


def _rough_path(passage: Passage, evidence: Evidence, shared: np.ndarray) -> list[Aligned]:
    """Search without knowing what the others say."""
    phonology, script = evidence.network.phonology, passage.script
    variants = [phonology.variants(tuple(own)) for own in script.pronunciations]
    scores = among_others(evidence.scores, passage.hints, shared, np.full(len(shared), UNCLAIMED))
    return UntidyGraph(script.tokens, variants, phonology).search(scores)[0]


def _align_stretch(
    passages: Sequence[Passage],
    evidence: Evidence,
    shared_by: Callable[[Passage], np.ndarray],
    boundaries: BoundarySettings,
) -> Iterator[tuple[int, Alignment]]:
    """Align overlapping passages in turn, each given the latest paths of the others. Times are each passage's own."""
    firsts, ends = np.array([(one.first, one.end) for one in passages]).T
    excerpts = [evidence.excerpt(first, end) for first, end in zip(firsts - firsts[0], ends - firsts[0])]
    claims: dict[int, np.ndarray] = {}
    for number, (passage, excerpt) in enumerate(zip(passages, excerpts)):
        theirs = np.full(len(excerpt.scores), UNCLAIMED, np.float32)
        for other in set(np.flatnonzero((firsts < passage.end) & (ends > passage.first)).tolist()) - {number}:
            if other not in claims:
                path = _rough_path(passages[other], excerpts[other], shared_by(passages[other]))
                claims[other] = claims_of(path, excerpts[other].scores)
            first, end = max(passage.first, firsts[other]), min(passage.end, ends[other])
            common = theirs[first - passage.first : end - passage.first]
            np.minimum(common, claims[other][first - firsts[other] : end - firsts[other]], out=common)
        scores = among_others(excerpt.scores, passage.hints, shared_by(passage), theirs)
        found, path = align_script(excerpt, passage.script, boundaries, scores)
        claims[number] = claims_of(path, excerpt.scores)
        yield from ((number, share) for share in by_line(passage, excerpt, found, path))


def _align_lines(
    channels: _Channels, lines: Sequence[Line], channel_of: dict[int, int | None], boundaries: BoundarySettings
) -> Iterator[tuple[int, Alignment]]:
    """Yield each line's number and alignment."""
    talkers = np.zeros(channels.frames, np.int32)
    for first, end in np.clip([line.hint for line in lines], 0, None):
        talkers[first:end] += 1

    def shared_by(passage: Passage) -> np.ndarray:
        others = talkers[passage.first : passage.end].copy()
        for first, end in np.clip(passage.hints, 0, None):
            others[first:end] -= 1
        return others > 0

    for channel in dict.fromkeys(channel_of.values()):
        passages = list(passages_of((line for line in lines if channel_of[line.number] == channel), channels.frames))
        leaks = channels.crosstalk(channel, [line.hint for passage in passages for line in passage.lines])
        for stretch, first, end in overlapping(passages, ((one.first, one.end) for one in passages)):
            numbers = (line.number for passage in stretch for line in passage.lines)
            evidence = channels.hear(channel, first, end)
            evidence.scores[leaks[slice(*np.searchsorted(leaks, (first, end)))] - first, :STATES] = 0  # a pause
            shares = _align_stretch(stretch, evidence, shared_by, boundaries)
            for number, (place, share) in zip(numbers, shares, strict=True):
                yield number, shifted(share, stretch[place].first * FRAME_SHIFT, channels.duration)


def _overlap_doubts(turns: Sequence[AlignedTurn]) -> Iterator[tuple[int, Interval]]:
    """Yield a turn's number and a doubt for each stretch in which its words lie over another's on one channel."""
    words = sorted((word, number) for number, one in enumerate(turns) for word in one.alignment.words)
    clashes, running = defaultdict[int, list[tuple[float, float]]](list), list[tuple[float, int]]()
    for (start, end, _), number in words:
        running = [*((until, other) for until, other in running if until > start), (end, number)]
        for until, other in running[:-1]:
            for one in (number, other) if turns[other].channel == turns[number].channel else ():
                clashes[one].append((start, min(end, until)))
    for number, spans in clashes.items():
        widened = [(int(start / FRAME_SHIFT), int(end / FRAME_SHIFT) + MARGIN // 2) for start, end in spans]
        for group, _, _ in overlapping(spans, widened):
            if (end := max(end for _, end in group)) - group[0][0] >= _LEAST_OVERLAP:
                yield number, Interval(group[0][0], end, "overlapping speech")


def align_turns(
    listener: Listener,
    name: str,
    samples: np.ndarray,
    turns: Sequence[Turn],
    pronouncer: Pronouncer,
    channel: Channel,
) -> Conversation:
    """`samples` are (channels, samples) at the network's rate. `channel` overrides every turn's."""
    scripts = [read_script(turn.text, pronouncer) for turn in turns]
    if not any(script.tokens for script in scripts):
        raise InputError(f"{name}: its transcript has no words; write what is said")
    network = listener.network.for_phones(phones_in(own for script in scripts for own in script.pronunciations))
    channels = _Channels(name, samples, listener._replace(network=network))
    duration, found, lines = channels.duration, list[Alignment](), list[Line]()
    turns = [turn._replace(end=duration) if turn.end is None and turn.start is not None else turn for turn in turns]
    for number, ((lane, hint), script) in enumerate(zip(_hints(turns, channels.frames), scripts)):
        found.append(Alignment(duration, [], [], [], []))
        if script.tokens and hint[0] < channels.frames + MARGIN // 2 and hint[1] > -MARGIN // 2:
            lines.append(Line(number, lane, hint, script))
        elif words := [script.words[word] for word in script.unheard()]:
            edge = duration if hint[0] > 0 else 0.0
            doubt = unheard_doubt(words, edge, edge, "lies outside the recording")
            found[-1] = replace(found[-1], doubts=[doubt], misfit=WORST)
    unplaced = (line.lane for line in lines if not (channel or turns[line.number].channel))
    own = channels.of_lanes(lines, {lane for lane in unplaced if lane and isinstance(lane, str)})
    channel_of = {line.number: turns[line.number].channel or own.get(line.lane) for line in lines}
    if channel:
        channel_of = dict.fromkeys(channel_of, None if channel == "mix" else channel)
    for number, alignment in _align_lines(channels, lines, channel_of, listener.boundaries) if lines else ():
        found[number] = alignment
    if not (channels.heard_speech and any(alignment.words for alignment in found)):
        raise NothingHeard(f"{name}: none of its transcript was heard; check that the two belong together")
    aligned = [AlignedTurn(turn, channel_of.get(number), found[number]) for number, turn in enumerate(turns)]
    for number, doubt in _overlap_doubts(aligned):
        found[number].doubts.append(doubt)
    for one, script in zip(aligned, scripts):
        alignment, speaker = one.alignment, f"{one.turn.speaker}: " * bool(one.turn.speaker)
        needed = [*(script.words[word] for word in script.unheard()), *(word.label for word in alignment.words)]
        alignment.guessed.update((word, pronouncer.guessed[word]) for word in needed if word in pronouncer.guessed)
        if alignment.words and alignment.misfit >= WORST and not alignment.doubts:  # a short word, put in a silence
            text = shortened(" ".join(word.label for word in alignment.words))
            alignment.doubts.append(Interval(alignment.words[0].start, alignment.words[-1].end, f"'{text}' fits badly"))
        alignment.doubts.sort()
        alignment.warnings.extend(f"at {doubt.start:.2f} s, {speaker}{doubt.label}" for doubt in alignment.doubts)
    guessed = {word: own for alignment in found for word, own in alignment.guessed.items()}
    warnings = [*pronouncer.warnings(guessed), *(warning for alignment in found for warning in alignment.warnings)]
    return Conversation(duration, aligned, warnings, guessed)
