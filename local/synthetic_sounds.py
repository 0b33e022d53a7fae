"""Sounds that are not speech, made at random: tones, hums, noises, and music played by FluidSynth."""

import shutil
import struct
import subprocess
from pathlib import Path

import numpy as np

from afr.errors import InputError

RATE = 16000
_TICKS = 100  # of MIDI time in a second, given 50 to the beat at the default tempo
_PIECE = 8 * _TICKS
_DRUMS = 9  # General MIDI's channel
_INSTRUMENTS = np.setdiff1d(np.arange(128), [52, 53, 54, 85, 91])  # The others imitate voices.


def _note(random: np.random.Generator, time: np.ndarray, pitch: float, partials: np.ndarray) -> np.ndarray:
    vibrato = (random.random() < 0.2) * 0.02 * np.sin(2 * np.pi * random.uniform(3, 7) * time)
    glide = (random.random() < 0.1) * random.uniform(-1, 1) * time / time[-1]
    phase = 2 * np.pi * np.cumsum(pitch * 2 ** (vibrato + glide)) / RATE
    orders = np.flatnonzero(pitch * np.arange(1, len(partials) + 1) < RATE / 2) + 1
    return partials[orders - 1] @ np.sin(np.outer(orders, phase).astype(np.float32))


def tones(random: np.random.Generator) -> np.ndarray:
    """Return a few seconds of beeps, chords, a hum or a siren, all of one timbre."""
    count = random.choice([1, 1, 2, 3, 5, 8, 30])
    partials = np.arange(1, count + 1) ** -random.uniform(0.3, 2) * random.uniform(0.3, 1, count)
    lowest, voices = 50 * (60 / count**0.7) ** random.random(), random.choice([1, 1, 2, 3, 4])
    beat, decay, rest = 0.08 * 30 ** random.random(), random.choice([0, 0, 2, 8]), random.choice([0, 0, 0.1, 1])
    pieces: list[np.ndarray] = []
    while sum(map(len, pieces)) < 3 * RATE:
        time = np.arange(int(RATE * beat * random.choice([1, 1, 2]))) / RATE
        chord = sum(_note(random, time, lowest * 2 ** random.uniform(0, 1.3), partials) for _ in range(voices))
        edges = (np.minimum(time, time[::-1]) / random.choice([0.001, 0.01, beat / 2])).clip(0, 1)
        pieces += [chord * edges * np.exp(-decay * time), np.zeros(int(rest * beat * RATE))]
    return np.concatenate(pieces)


def noise(random: np.random.Generator) -> np.ndarray:
    """Return two seconds of coloured noise, steady or in knocks."""
    hertz = np.fft.rfftfreq(2 * RATE, 1 / RATE) + 20
    colour = np.exp(np.interp(np.log(hertz), np.linspace(3, 9, 8), random.normal(0, random.random(), 8)))
    samples = np.fft.irfft(np.fft.rfft(random.normal(size=2 * RATE)) * colour * hertz ** -random.random())
    since_knock = np.arange(2 * RATE) / RATE % random.uniform(0.1, 1)
    return samples * np.exp(-since_knock * random.choice([0, 0, 10, 30, 200]))


def _piece(random: np.random.Generator) -> list[tuple[int, bytes]]:
    """Return the timed MIDI messages of a few instruments in one tempo."""
    messages, beat = [], random.integers(8, 30)
    scale = np.flatnonzero(np.isin((np.arange(128) + random.integers(12)) % 12, [0, 2, 4, 5, 7, 9, 11]))
    for channel in [*range(random.choice([1, 1, 2, 3, 4, 5, 7])), *[_DRUMS] * random.choice([0, 0, 1, 3])]:
        messages.append((0, bytes([0xC0 + channel, 0 if channel == _DRUMS else random.choice(_INSTRUMENTS)])))
        time, key, voices, pace = 1, random.integers(18, 50), random.choice([1, 1, 3]), random.choice([1, 1, 2, 4, 8])
        while (end := time + beat * pace * random.choice([1, 1, 2])) < _PIECE:
            key = random.integers(21, 45) if channel == _DRUMS else np.clip(key + random.integers(-3, 4), 16, 52)
            for note in scale[key : key + 2 * voices : 2]:
                messages.append((time, bytes([0x90 + channel, note, random.integers(50, 120)])))
                messages.append((end - 1, bytes([0x80 + channel, note, 0])))
            time = end
    return sorted(messages, key=lambda message: message[0])


def write_music(path: Path, seconds: int, sound_font: Path, random: np.random.Generator) -> None:
    if not shutil.which("fluidsynth"):
        raise InputError("fluidsynth is not on the PATH; install it, as Debian's package of that name")
    track, now = b"", 0
    for start in range(0, seconds * _TICKS, _PIECE):
        for time, message in _piece(random):
            high, low = divmod(start + time - now, 128)
            track, now = track + bytes([128 + high, low]) + message, start + time
    track += b"\0\xff\x2f\0"  # the end of the track
    header = struct.pack(">4sIHHH4sI", b"MThd", 6, 0, 1, _TICKS // 2, b"MTrk", len(track))
    path.with_suffix(".mid").write_bytes(header + track)
    options = ["--no-midi-in", "--no-shell", "--quiet", "--sample-rate", str(RATE), "--fast-render", str(path)]
    subprocess.run(["fluidsynth", *options, sound_font.absolute(), path.with_suffix(".mid").absolute()], check=True)
