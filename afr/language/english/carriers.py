"""The dictionary's longer words in which a keyword can be heard, as "cat" can in "category"."""

import gzip
from collections.abc import Iterator, Sequence

from afr.language.english.dictionary import CMUDICT
from afr.phonology.rules import Phonology
from afr.records import Pronunciations

_MOST_OF_ONE, _MOST = 500, 20_000
_ANY_STRESS = str.maketrans("012", "___")


def carriers(keywords: Sequence[Pronunciations], phonology: Phonology) -> list[str]:
    """Return their phones, the shortest if there are too many. Other languages have no dictionary."""
    if phonology.table.names_are_ipa:
        return []
    dictionary = gzip.decompress(CMUDICT.read_bytes()).decode().replace("\n", " \n")
    unstressed = dictionary.translate(_ANY_STRESS)

    def holding(phones: Sequence[str]) -> Iterator[str]:
        plain = (phone.upper().rstrip("012") for phone in phones)
        sought, place = "".join(f" {phone}_" if phone.startswith(tuple("AEIOU")) else f" {phone}" for phone in plain), 0
        while (place := unstressed.find(f"{sought} ", place + 1)) > 0:
            line = dictionary[dictionary.rfind("\n", 0, place) + 1 : dictionary.find("\n", place)]
            if len(found := line.partition("#")[0].split()[1:]) > len(phones):
                yield " ".join(found)

    most = min(_MOST_OF_ONE, _MOST // len(keywords))
    return list(dict.fromkeys(found for own in keywords for found in sorted(holding(own[0]), key=len)[:most]))
