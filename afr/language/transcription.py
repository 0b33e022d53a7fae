"""IPA as people type it, with the marks of dictionaries and field notes."""

import re

from afr.language.spelling import without_invisibles
from afr.phonology.ipa import phones_of

_UNSAID = re.compile(r"[()⁽⁾*#=+◌]|(?<=[˥-˩⁰-⁹¹²³])ˀ")  # optional sounds, morphemes' edges, and a creaky tone
_OBSTRUENTS = "ptkqcʈsʃʂɕɬxχfθ"
# An apostrophe marks an ejective only at the end of a syllable's first consonants, or of the word.
_TYPED_STRESS = re.compile(rf"(?<![{_OBSTRUENTS}ʷʲ])['’]|['’](?=[{_OBSTRUENTS}bdgɡmnlrɹɾvz])")
_BRACKETED = re.compile(r"/([^/]+)/|\[([^\[\]]+)\]")


def phones_in(typed: str) -> tuple[str, ...]:
    """Return the phones of a run of IPA. The error names a character that is not IPA."""
    return tuple(phones_of(_TYPED_STRESS.sub("ˈ", _UNSAID.sub("", without_invisibles(typed)))))


def alternatives(symbols: tuple[str, ...]) -> list[tuple[str, ...]]:
    """Return the pronunciations of a dictionary's entry: each in /slashes/ or [brackets], or parted by ~."""
    text = " ".join(symbols)
    bracketed = [one or other for one, other in _BRACKETED.findall(text)] if _BRACKETED.match(text) else [text]
    return [tuple(part.split()) for one in bracketed for part in one.split(" ~ ")]
