#!/usr/bin/env python3
"""Prepare what the speech detector learns from: sets of speech in OUT/speech, and of other sounds in OUT/other.

SOURCES holds common_voice, speechocean762, arabic_commands and esc10, each as its makers lay it out, and music, with
any music that has no voices. Of the last three only the part `train` is used, which for ESC-10 is four folds.

example: local/prepare_sounds.py DATA/mini_librispeech DATA/sources FluidR3_GM.sf2 data/open/sounds
"""

from collections.abc import Sequence
from pathlib import Path

import numpy as np

from afr.errors import InputError
from afr.io.audio import find_audio, write_wav
from afr.io.datadir import Utterance, write_data_dir
from afr.workflow.step import Step
from local.corpora.readers import READERS
from local.synthetic_sounds import RATE, noise, tones, write_music

_MUSIC_SECONDS = 7200
_TEST_LOCALES = ("gu", "gu-IN", "tw")
_SYNTHETIC = {"tones": (tones, 600), "noises": (noise, 400)}


def recordings(sources: Path, corpus: str, part: str) -> list[Path]:
    return [clip.audio for clip in READERS[corpus].read(sources / corpus, part) if clip.audio.is_file()]


def write_set(folder: Path, files: Sequence[Path]) -> None:
    if not files:
        raise InputError(f"found no audio for the set {folder.name}; docs/model-card.md says what to download")
    write_data_dir(folder, [Utterance(f"{n:06}", f"{n:06}", str(file.absolute())) for n, file in enumerate(files)])


def prepare(step: Step) -> None:
    sources, random = step.args.sources, np.random.default_rng(0)
    common_voice = find_audio(sources / "common_voice")  # also the locales that its reader cannot pronounce
    for name, files in {
        "speech/librispeech": find_audio(step.args.librispeech)[::4],
        "speech/common_voice": [file for file in common_voice if file.parents[1].name not in _TEST_LOCALES],
        "speech/speechocean762": recordings(sources, "speechocean762", "train"),
        "speech/arabic_commands": recordings(sources, "arabic_commands", "train"),
        "other/esc10": recordings(sources, "esc10", "train"),
        "other/recorded_music": find_audio(sources / "music"),
    }.items():
        write_set(step.out / name, files)
    (audio := step.out / "audio").mkdir(exist_ok=True)
    for name, (make, count) in _SYNTHETIC.items():
        pieces = [make(random) for _ in range(count)]
        write_wav(audio / f"{name}.wav", np.concatenate([0.5 * one / np.abs(one).max() for one in pieces]), RATE)
    write_music(audio / "music.wav", _MUSIC_SECONDS, step.args.sound_font, random)
    for file in audio.glob("*.wav"):
        write_set(step.out / "other" / file.stem, [step.published(file)])


if __name__ == "__main__":
    step = Step(__doc__)
    step.add("librispeech", type=Path, help="a folder of LibriSpeech's recordings")
    step.add("sources", type=Path, help="the folder of the other corpora")
    step.add("sound_font", type=Path, help="General MIDI instruments, such as FluidR3_GM.sf2")
    step.run(prepare)
