"""CMUdict, and a supplement of fillers and units."""

import gzip
from collections.abc import Iterable
from functools import cache, lru_cache
from pathlib import Path

from afr.records import Lexicon, Pronunciations

DATA = Path(__file__).parent / "data"
CMUDICT = DATA / "cmudict.dict.gz"


@cache
def _entries(path: Path) -> dict[str, str]:
    """Return the rest of each line by its head word. Further pronunciations have heads such as `word(2)`."""
    content = gzip.decompress(path.read_bytes()) if path.suffix == ".gz" else path.read_bytes()
    return dict(line.split(" ", 1) for line in content.decode().splitlines() if not line.startswith(";;;"))


def look_up(words: Iterable[str], path: Path = CMUDICT) -> Lexicon:
    """Return the entries of those folded words that the dictionary has."""
    entries, found = _entries(path), Lexicon()
    for word in words:
        if word in entries:
            lines, number = [entries[word]], 2
            while line := entries.get(f"{word}({number})"):
                lines, number = [*lines, line], number + 1
            found[word] = list(dict.fromkeys(tuple(line.partition(" # ")[0].split()) for line in lines))
    return found


@lru_cache(50_000)
def listed(word: str) -> Pronunciations:
    """Return a word's pronunciations in CMUdict and its supplement."""
    joined = word.replace("-", "")
    supplement = look_up([joined], DATA / "supplement.dict").get(joined, [])
    return list(dict.fromkeys([*look_up([word]).get(word, []), *supplement]))


def whole_dictionary() -> Lexicon:
    """Equal scores rank in the lexicon's order, so common words go first: went before wendt."""
    common = (DATA / "common_words.txt").read_text("utf-8").split()
    return look_up(dict.fromkeys([*common, *(head for head in _entries(CMUDICT) if not head.endswith(")"))]))
