"""PocketSphinx as a command, with its bundled model and default beams. It prints one line for each utterance.

usage: python -m local.benchmark.sphinx recognize|grammar|align DATA LEXICON

`grammar` reads DATA/grammar.jsgf.
"""

import json
import sys
import wave
from pathlib import Path

from pocketsphinx import Decoder


def _table(path: Path) -> dict[str, str]:
    return dict(line.split(" ", 1) for line in path.read_text("utf-8").splitlines())


def _decode(decoder: Decoder, path: str) -> None:
    with wave.open(path) as audio:
        decoder.start_utt()
        decoder.process_raw(audio.readframes(audio.getnframes()), full_utt=True)
        decoder.end_utt()


def main(job: str, data: Path, lexicon: Path) -> None:
    decoder = Decoder(lm=None, dict=str(lexicon), loglevel="FATAL", bestpath=False)
    if job == "recognize":
        words = [word for word in _table(lexicon) if "(" not in word]
        decoder.add_fsg("list", decoder.create_fsg("list", 0, 1, [(0, 1, 1 / len(words), word) for word in words]))
        decoder.activate_search("list")
    elif job == "grammar":
        decoder.add_jsgf_file("grammar", str(data / "grammar.jsgf"))
        decoder.activate_search("grammar")
    texts = _table(data / "text")
    for key, path in _table(data / "wav.scp").items():
        if job != "align":
            _decode(decoder, path)
            print(key, decoder.hyp().hypstr if decoder.hyp() else "", sep="\t")
            continue
        try:
            decoder.set_align_text(texts[key])
            _decode(decoder, path)
            decoder.set_alignment()  # A second pass gives the phones.
            _decode(decoder, path)
            found = [(w.start / 100, (w.start + w.duration) / 100, w.name) for w in decoder.get_alignment()]
        except RuntimeError:
            found = []
        print(key, json.dumps([word for word in found if word[2][0] not in "<["]), sep="\t")


if __name__ == "__main__":
    main(sys.argv[1], *map(Path, sys.argv[2:]))
