#!/usr/bin/env python3
"""Rebuild the demo corpus from Debian's asterisk-core-sounds-en and asterisk-core-sounds-en-g722.

Prompts of one word go to `words`, the others to `sentences`. Those with tones, or with words whose reading is in
doubt, are left out. The phone times are model-labelled, by a flat-start alignment of the prompts themselves.

example: local/demo_build.py /usr/share local/demo
"""

import argparse
import subprocess
import sys
import tempfile
from dataclasses import replace
from pathlib import Path

import av
import numpy as np

from afr.errors import run_command
from afr.io.audio import read_audio
from afr.io.datadir import Utterance, read_data_dir, write_data_dir
from afr.io.lexicon import read_lexicon
from afr.io.text import read_lines
from afr.language.english.dictionary import CMUDICT
from afr.language.english.spoken import readings
from afr.language.lexicon import without_stress

ROOT = Path(__file__).resolve().parents[1]
RATE, BITS_PER_SECOND, SPEAKER = 16000, 17000, "allison"


def read_prompts(share: Path) -> dict[str, dict[Path, str]]:
    lexicon, heard = without_stress(read_lexicon(CMUDICT)), set[tuple[str, ...]]()
    prompts: dict[str, dict[Path, str]] = {"sentences": {}, "words": {}}
    for _, line in read_lines(share / "doc/asterisk-core-sounds-en/core-sounds-en.txt.gz"):
        name, _, text = line.partition(": ")
        audio, tokens = share / f"asterisk/sounds/en_US_f_Allison/{name}.g722", readings(text, lexicon)
        words = [word for token in tokens for word in token[0]]
        plain = all(len(token) == 1 for token in tokens) and not set(text) & set("*#(")
        if not (words and plain and set(words) <= lexicon.keys() and audio.exists()):
            continue
        if len(words) > 1:
            prompts["sentences"][audio] = " ".join(words)
        elif len(words[0]) > 1 and heard.isdisjoint(lexicon[words[0]]):  # no letters and no homophones
            heard.update(lexicon[words[0]])
            prompts["words"][audio] = words[0]
    return prompts


def write_part(prompts: dict[Path, str], name: str, folder: Path) -> None:
    """Join the prompts into one Opus file, with a data directory that cuts it up again."""
    utterances, clips, start = [], [], 0
    for audio, text in sorted(prompts.items()):
        samples = read_audio(audio, RATE)
        clips.append(np.pad(samples, (0, -len(samples) % 160 + RATE // 10)))
        key = "-".join([SPEAKER, *audio.with_suffix("").parts[audio.parts.index("en_US_f_Allison") + 1 :]])
        utterances.append(
            Utterance(key, SPEAKER, f"{name}.opus", text, name, start / RATE, (start + len(samples)) / RATE)
        )
        start += len(clips[-1])
    write_data_dir(folder, utterances)
    with av.open(folder / f"{name}.opus", "w") as container:
        stream = container.add_stream("libopus", RATE, layout="mono", bit_rate=BITS_PER_SECOND)
        frame = av.AudioFrame.from_ndarray(np.concatenate(clips)[None], format="flt", layout="mono")
        frame.sample_rate = RATE
        container.mux(stream.encode(frame) + stream.encode(None))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("share", type=Path, help="the usr/share folder of the two packages")
    parser.add_argument("demo", type=Path, help="receives sentences/ and words/")
    args = parser.parse_args()
    for name, prompts in read_prompts(args.share).items():
        write_part(prompts, name, args.demo / name)
    sentences = args.demo / "sentences"
    (sentences / "phones.ctm").unlink(missing_ok=True)
    with tempfile.TemporaryDirectory() as work:
        settings = ROOT / "egs/stp/conf/align.yaml"
        for step, *arguments in (
            ["make_feats.py", "--rate", RATE, sentences, f"{work}/mfcc"],
            ["align_flat_start.py", "--config", settings, sentences, f"{work}/mfcc", f"{work}/alignment"],
        ):
            subprocess.run([sys.executable, ROOT / "steps" / str(step), *map(str, arguments)], check=True)
        aligned = read_data_dir(Path(work, "alignment"))
    write_data_dir(sentences, [replace(utterance, source="sentences.opus") for utterance in aligned])


if __name__ == "__main__":
    run_command(main)
