"""Live recognition of recordings joined into one stream, beside PocketSphinx behind its own endpointer.

The speech's true ends are model-labelled: they come from aligning each recording with its transcript.
"""

import json
import time
import wave
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

import afr
from afr.io.audio import find_audio, read_audio, write_wav
from afr.io.datadir import AudioLoader, read_data_dir
from afr.io.text import write_lines
from afr.scoring.statistics import edit_counts
from local.benchmark import sphinx_live
from local.benchmark.grammars import DIGITS, read_an4_test
from local.benchmark.measure import Inputs, Row, Timing, time_function

RATE = 16000
COMMANDS = ["yes", "no", "up", "down", "left", "right", "on", "off", "stop", "go"]
_PIECE = RATE // 50
_WORDS = 150
_EDGE = 0.05  # seconds kept around the speech of a recording that is cut


class Clip(NamedTuple):
    """A recording, and the seconds at which its speech starts and ends."""

    samples: np.ndarray
    text: str
    start: float
    end: float


class Heard(NamedTuple):
    """An accepted result, and how much of the stream had been fed when it came."""

    text: str
    start: float
    end: float
    fed: float


@dataclass(frozen=True)
class Setting:
    """Seconds between the recordings, the dB over which their levels spread, and the dB of noise below the speech."""

    name: str
    gap: float
    spread: float = 0
    noise: float | None = None
    is_cut: bool = False


def aligned(recordings: Sequence[tuple[np.ndarray, str]]) -> list[Clip]:
    found = [(samples, text, afr.align(samples, text, sample_rate=RATE).words) for samples, text in recordings]
    return [Clip(samples, text, words[0].start, words[-1].end) for samples, text, words in found if words]


def scene(clips: Sequence[Clip], setting: Setting, noise: np.ndarray) -> tuple[np.ndarray, list[Clip]]:
    """Return the stream, and each recording as it sounds there, with the stream's times."""
    random, pieces, places, at = np.random.default_rng(0), [], [], 0
    for samples, text, start, end in clips:
        first = round(max(start - _EDGE, 0) * RATE) if setting.is_cut else 0
        own = samples[first : round((end + _EDGE) * RATE) if setting.is_cut else None]
        if setting.spread or setting.noise is not None:
            level = np.sqrt(np.mean(samples[round(start * RATE) : round(end * RATE)] ** 2))
            own = own * np.float32(0.05 / level * 10 ** (-random.uniform(0, setting.spread) / 20))
        pieces += [own, np.zeros(round(setting.gap * RATE) + random.integers(RATE // 10), np.float32)]
        places.append((slice(at, at + len(own)), text, start + (at - first) / RATE, end + (at - first) / RATE))
        at += len(own) + len(pieces[-1])
    stream = np.concatenate([*pieces, np.zeros(RATE, np.float32)])
    if setting.noise is not None:
        stream += np.resize(noise, len(stream)) * np.float32(0.05 * 10 ** (-setting.noise / 20) / noise.std())
    stream = (np.rint(stream * 32768).clip(-32768, 32767) / 32768).astype(np.float32)
    return stream, [Clip(stream[place], text, start, end) for place, text, start, end in places]


def word_errors(clips: Sequence[Clip], heard: Sequence[Heard]) -> float:
    """Return the percentage. A result counts for the recording that is nearest to its middle."""
    said: list[list[str]] = [[] for _ in clips]
    for one in heard:
        said[_nearest(clips, one)] += one.text.split()
    return _error_rate(clips, said)


def _error_rate(clips: Sequence[Clip], said: Sequence[list[str]]) -> float:
    errors = sum(sum(edit_counts(clip.text.split(), own)) for clip, own in zip(clips, said))
    return 100 * errors / sum(len(clip.text.split()) for clip in clips)


def _nearest(clips: Sequence[Clip], heard: Heard) -> int:
    middle = (heard.start + heard.end) / 2
    return int(np.argmin([max(clip.start - middle, middle - clip.end) for clip in clips]))


def delays(clips: Sequence[Clip], heard: Sequence[Heard]) -> np.ndarray:
    """Return the seconds of audio from the end of each recording's speech to its last result."""
    last = {_nearest(clips, one): one.fed for one in heard}
    return np.array([fed - clips[number].end for number, fed in last.items()])


def file_errors(clips: Sequence[Clip], **choices: Any) -> float:
    found = [afr.recognize(clip.samples, sample_rate=RATE, **choices).word for clip in clips]
    return _error_rate(clips, [(text or "").split() for text in found])


def listen(audio: str, choices: str) -> tuple[float, str]:
    """Like the peer's. `choices` is JSON. The first pass, over a few seconds, loads the model and is not counted."""
    for most in (5 * RATE, np.inf):
        stream, heard, started = afr.load_model().stream(**json.loads(choices)), [], time.process_time()
        with wave.open(audio) as source:
            while source.tell() < most and (piece := source.readframes(_PIECE)):
                heard += [
                    (one.text, one.start, one.end, source.tell() / RATE) for one in stream.feed(piece) if one.text
                ]
    return time.process_time() - started, json.dumps(heard)


def background(sources: Path) -> np.ndarray:
    """Return Speech Commands' noises (dishes, a tap, a cat, a bicycle, hiss), a second at a time, equally loud."""
    noises = [read_audio(path, RATE) for path in find_audio(sources / "speech_commands/_silence_")]
    return np.concatenate([noise / noise.std() for noise in noises if noise.std() > 1e-3])


def commands(prepared: Path) -> list[Clip]:
    found = [u for u in read_data_dir(prepared / "commands/whole/test") if u.text in COMMANDS]
    load = AudioLoader(RATE)
    return aligned([(load(u), u.text or "") for u in found[:: max(len(found) // _WORDS, 1)][:_WORDS]])


def digit_strings(sources: Path) -> list[Clip]:
    found = [u for u in read_an4_test(sources / "an4") if set((u.text or "").split()) <= set(DIGITS)]
    return aligned([(read_audio(Path(u.source), RATE), u.text or "") for u in found])


def _judged(run: Timing, clips: Sequence[Clip], seconds: float, beside: str = "") -> Timing:
    heard = [Heard(*one) for one in json.loads(run.quality)]
    median, late = np.percentile(delays(clips, heard) if heard else [np.nan], [50, 95])
    quality = (
        f"{word_errors(clips, heard):.1f}% word error{beside}; results after {median:.2f} s, 95% within {late:.2f} s"
    )
    return replace(run, quality=f"{quality}; {100 * run.seconds / seconds:.1f}% of a core")


def rows(inputs: Inputs) -> Iterator[Row]:
    words, strings = commands(inputs.prepared), digit_strings(inputs.sources)
    audio, grammar, noise = inputs.scratch / "live.wav", inputs.scratch / "live.jsgf", background(inputs.sources)
    quiet, noisy = Setting("in silence", 1.2), Setting("in noise 20 dB below", 1.2, noise=20)
    close = Setting("0.5 s apart, at levels over 30 dB", 0.4, spread=30, is_cut=True)
    for clips, setting in ((words, quiet), (words, noisy), (words, close), (strings, quiet), (strings, noisy)):
        rule = f"({' | '.join(COMMANDS)})" if clips is words else f"({' | '.join(DIGITS)})+"
        write_lines(grammar, ["#JSGF V1.0;", "grammar live;", f"public <said> = {rule};"])
        choices: dict[str, Any] = {"words": COMMANDS} if clips is words else {"grammar": str(grammar)}
        stream, placed = scene(clips, setting, noise)
        write_wav(audio, stream, RATE)
        seconds, beside = len(stream) / RATE, f" ({file_errors(placed, **choices):.1f}% as files)"
        ours = _judged(time_function(listen, audio, json.dumps(choices)), placed, seconds, beside)
        theirs = _judged(time_function(sphinx_live.listen, audio, grammar), placed, seconds)
        kind = "commands" if clips is words else "digit strings"
        yield Row(f"`stream` {len(clips)} {kind} {setting.name} ({seconds:.0f} s)", "API", ours, "PocketSphinx", theirs)
