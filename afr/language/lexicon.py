"""Lexicons in memory."""

from afr.records import Lexicon


class CheckedLexicon(Lexicon):
    """A file's usable entries. `unusable` says what is wrong with each other word's; `warnings` sum that up."""

    def __init__(self, entries: Lexicon | None = None) -> None:
        super().__init__(entries or {})
        self.unusable: dict[str, str] = {}
        self.warnings: list[str] = []


def without_stress(lexicon: Lexicon) -> Lexicon:
    return {
        word: list(dict.fromkeys(tuple(phone.rstrip("012") or phone for phone in one) for one in pronunciations))
        for word, pronunciations in lexicon.items()
    }
