"""The usual folding of TIMIT's 61 phones to 39, after Lee and Hon (1989), with silence left out."""

from collections.abc import Iterable

_MERGED = {"ao": "aa", "ax": "ah", "ax-h": "ah", "axr": "er", "el": "l", "em": "m", "en": "n", "nx": "n"}
_MERGED |= {"eng": "ng", "hv": "hh", "ix": "ih", "ux": "uw", "zh": "sh"}
_SILENT = {"sil", "h#", "pau", "epi", "q", "pcl", "bcl", "tcl", "dcl", "kcl", "gcl"}


def fold_phones(labels: Iterable[str]) -> list[str]:
    return [_MERGED.get(label, label) for label in labels if label not in _SILENT]
