"""Reads the Common Voice clips of the Foundation for the Sorbian People, in IPA, since espeak-ng has no Sorbian."""

import re
from collections import defaultdict
from collections.abc import Iterator
from pathlib import Path

from afr.io.text import read_lines
from local.corpora.entry import Clip

# Their SAMPA, where it is not IPA too.
_IPA = {".": "", "#": "", "1": "ɨ", "E": "ɛ", "O": "ɔ", "U": "ʊ", "C": "ç", "Q": "ʔ", "S": "ʃ", "Z": "ʒ", "g": "ɡ"}
_IPA |= {"r": "ʁ", "ts": "t͡s", "tS": "t͡ʃ", "dZ": "d͡ʒ"}


def _ipa(phones: list[str]) -> str:
    return "".join(_IPA.get(phone, phone) for phone in phones)


def read_upper_sorbian(root: Path, part: str) -> Iterator[Clip]:
    """Of a word's forms in the makers' lexicon, take the one that their aligner chose, or failing that the first."""
    inputs, forms = root / "step3_model_training_kaldi/inputs", defaultdict(list)
    for _, line in read_lines(inputs / "lexicon/hsb.lex"):
        word, *phones = line.split()
        forms[word].append(_ipa(phones))
    for path in sorted(inputs.glob("trl/CV/*/*.trl")):
        words, speaker = [word for _, word in read_lines(path)], path.parent.name
        if not words or not all(word in forms for word in words):
            continue
        labels = read_lines(inputs / "lab/CV" / speaker / f"{path.stem}.lab")
        aligned = _ipa([line.split()[-1] for _, line in labels if line[0].isdigit()])
        chosen = re.fullmatch("".join(f"({'|'.join(map(re.escape, forms[word]))})" for word in words), aligned)
        text = " ".join(chosen.groups() if chosen else (forms[word][0] for word in words))
        yield Clip(path.stem, speaker, inputs / "sig/CV" / speaker / f"{path.stem}.wav", text, "ipa")
