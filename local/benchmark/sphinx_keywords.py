"""PocketSphinx's keyword search, with its bundled model and dictionary. It prints a table as `afr spot` does.

Its thresholds are so low that the scores of one run can be swept. CUTS has the samples at which the recording may be
cut into the utterances that it needs.

usage: python -m local.benchmark.sphinx_keywords WAV KEYWORDS CUTS
"""

import sys
import tempfile
import wave
from pathlib import Path

from pocketsphinx import Decoder

_DECADES_A_PHONE, _MOST_DECADES = 5, 70


def main(recording: Path, keywords: Path, cuts: Path) -> None:
    decoder = Decoder(lm=None, loglevel="FATAL")
    with tempfile.NamedTemporaryFile("w", encoding="utf-8") as file:
        for keyword in keywords.read_text("utf-8").splitlines():
            phones = sum(len(decoder.lookup_word(word).split()) for word in keyword.split())
            print(f"{keyword} /1e-{min(_DECADES_A_PHONE * phones, _MOST_DECADES)}/", file=file, flush=True)
        decoder.add_kws("keywords", file.name)
    decoder.activate_search("keywords")
    print("file", "start", "end", "word", "confidence", sep="\t")
    with wave.open(str(recording)) as audio:
        for cut in map(int, cuts.read_text("utf-8").split()):
            start = audio.tell() / audio.getframerate()
            decoder.start_utt()
            decoder.process_raw(audio.readframes(cut - audio.tell()), full_utt=True)
            decoder.end_utt()
            for found in decoder.seg() or ():
                times = start + found.start_frame / 100, start + found.end_frame / 100
                print(recording, *times, found.word.strip(), found.prob, sep="\t")


if __name__ == "__main__":
    main(*map(Path, sys.argv[1:]))
