"""How likely each word of a list is before it is heard.

The entries of a menu are alike, but a vocabulary of thousands is used much as in running speech. One mixture covers
both: some of what is said is drawn from running speech, and the rest evenly from the list. On a short list even the
commonest word gains next to nothing.
"""

import math
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field


def sounds_of(pronunciations: Iterable[Sequence[str]]) -> set[str]:
    """Return pronunciations in the form in which homophones are equal."""
    return {" ".join(phone.lower().rstrip("012") or phone for phone in one) for one in pronunciations}


@dataclass(frozen=True)
class WordPrior:
    """`share` is how much is drawn from running speech, in which a pronunciation comes `per_million` words."""

    share: float = 0.0
    per_million: dict[str, int] = field(default_factory=dict)

    def log_odds(self, pronunciations: Iterable[Sequence[str]], list_size: int) -> float:
        """Return a word's log odds against one that running speech lacks. Homophones are level."""
        frequency = max(self.per_million.get(sounds, 0) for sounds in sounds_of(pronunciations)) / 1e6
        return math.log1p(self.share / (1 - self.share) * list_size * frequency)
