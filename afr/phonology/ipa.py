"""Reads IPA: text as phones, a phone as units, and a unit as a sound.

A phone is what a lexicon writes between spaces. A unit is one steady part of it, under one name however it was typed.
"""

import re
import unicodedata
from functools import cache, lru_cache
from typing import NamedTuple

from afr.errors import InputError
from afr.phonology.sounds import Sound, alphabet

TIE = "\u0361"
_TONE_NUMBERS = "0123456789"
_MOST_LETTERS = 3


class _Segment(NamedTuple):
    """A letter with the marks after it. It is `bound` if a tie bar or a superscript joins it to the one before."""

    letter: str
    marks: str
    typed: str
    bound: bool

    @property
    def sound(self) -> Sound:
        letters = alphabet()
        return letters.changed(letters.letters[self.letter], self.values)

    @property
    def values(self) -> list[str]:
        return [alphabet().diacritics[mark] for mark in self.marks if mark in alphabet().diacritics]


@cache
def _reading() -> tuple[dict[int, str], re.Pattern[str]]:
    """Return the table that drops prosody, and the pattern of one segment, with its other ways of being typed."""
    letters, content = alphabet(), alphabet().content
    variants = content["variants"]
    bases = {*letters.letters, *content["superscripts"]}
    marks = {*letters.diacritics, *content["unheard"].split(), TIE}
    bases |= {typed for typed, meant in variants.items() if meant[0] in bases}
    marks |= {typed for typed, meant in variants.items() if meant in marks}
    base, mark = (f"[{re.escape(''.join(sorted(own)))}]" for own in (bases, marks))
    dropped = dict.fromkeys(map(ord, [*content["prosody"].split(), *_TONE_NUMBERS]), "")
    return dropped, re.compile(f"({mark}*)({base})({mark}*)")


def _segments(text: str) -> list[_Segment]:
    dropped, pattern = _reading()
    variants, superscripts = alphabet().content["variants"], alphabet().content["superscripts"]
    bare = unicodedata.normalize("NFD", text).replace("c\u0327", "ç").translate(dropped)
    if stray := pattern.sub("", bare):
        raise InputError(f"'{stray[0]}' in '{text}' is not IPA; correct it")
    found: list[_Segment] = []
    for before, base, after in pattern.findall(bare):
        marks = "".join(variants.get(mark, mark) for mark in after)
        # A superscript goes with the consonant after it, or else with the sound before it.
        bound = bool(found) and (
            TIE in found[-1].marks or (found[-1].typed[-1] in superscripts and not found[-1].bound)
        )
        if before and set(before) <= {"ʰ", "ʱ"}:
            found.append(_Segment("h", "", before, bound))
            before, bound = "", True
        *ligature, last = variants.get(base) or superscripts.get(base) or base
        found += [_Segment(letter, TIE, "", bound) for letter in ligature]
        found.append(_Segment(last, marks, before.strip("'’") + base + after, bound or bool(ligature)))
    if len(found) > 1 and found[-1].typed in superscripts:
        found[-1] = found[-1]._replace(bound=True)
    return found


def phones_of(text: str) -> list[str]:
    """Cut a run of IPA into phones, without its stress, tone and syllable marks."""
    phones: list[str] = []
    pairs = alphabet().content["pairs"].split()
    for syllable in re.split(r"[\s.]+", text):
        last = None
        for segment in _segments(syllable):
            is_pair = last is not None and not last.bound and not last.marks and last.letter + segment.letter in pairs
            if segment.bound or is_pair:
                phones[-1] += segment.typed
            else:
                phones.append(segment.typed)
            last = segment._replace(bound=segment.bound or is_pair)
    return [unicodedata.normalize("NFC", phone) for phone in phones]


def _name(letters: str, values: list[str]) -> str:
    """Return a unit's name: its letters, and a mark for each value that they lack."""
    table, plain = alphabet(), alphabet().letters[letters[-1]]
    first_letter = next(letter for letter, sound in table.letters.items() if sound == plain)
    changes = table.changed(plain, values) - plain
    marks = {value: marks[0] for marks, value in table.content["diacritics"].items() if value in changes}
    return unicodedata.normalize("NFC", letters[:-1] + first_letter + "".join(marks.values()))


def _closure(stop: _Segment, values: list[str]) -> str:
    table, sound = alphabet(), stop.sound
    same = [table.value(sound, "place"), table.value(sound, "voicing"), "burst"]
    letter = next(letter for letter, own in table.letters.items() if own.issuperset(same))
    return _name(letter, ["closure", *(value for value in values if value == "long")])


@lru_cache(10_000)
def units_of(symbol: str) -> tuple[str, ...]:
    """Return the units of one phone, or none if the symbol is not that."""
    try:
        segments = _segments(symbol)
    except InputError:
        return ()
    if len(segments) > _MOST_LETTERS or (symbol.isascii() and not _is_one_phone(segments)):
        return ()
    units: list[str] = []
    for previous, segment, following in zip([None, *segments], segments, [*segments[1:], None]):
        brief = [value for value in segment.values if value != "long"]
        is_released = previous is not None and "burst" in previous.sound
        if "burst" in alphabet().letters[segment.letter]:
            units += [] if is_released else [_closure(segment, [v for one in segments for v in one.values])]
            goes_on = following is not None and not following.sound.isdisjoint(("burst", "fricative"))
            units += [] if goes_on or "closure" in segment.sound else [_name(segment.letter, brief)]
        elif previous and is_released and "fricative" in segment.sound:
            stop = _closure(previous, [])[0]
            units.append(_name(stop + TIE + segment.letter, brief))
        else:
            units.append(_name(segment.letter, [value for value in segment.values if value != "closure"]))
    return tuple(units)


def _is_one_phone(segments: list[_Segment]) -> bool:
    """Plain letters in a row are more often a slip in another alphabet than a diphthong or a complex stop."""
    kinds = [alphabet().value(segment.sound, "constriction") for segment in segments]
    complex_stops = (["burst", "fricative"], ["burst", "burst"], ["nasal", "burst"], ["nasal", "burst", "fricative"])
    is_diphthong = "vowel" in kinds and all(one.sound.isdisjoint(["heightless"]) for one in segments)
    return len(kinds) == 1 or is_diphthong or kinds in complex_stops


def is_phone(symbol: str) -> bool:
    return bool(units_of(symbol))


@lru_cache(10_000)
def sounds_of(unit: str) -> tuple[Sound, Sound]:
    """Return a unit's sound, and the sound that it ends in. They differ only in a diphthong."""
    table, segments = alphabet(), _segments(unit)
    first, last = segments[0].sound, segments[-1].sound
    if len(segments) == 1:
        return first, first
    if "burst" in first:
        return (affricate := table.changed(last, ["affricate"])), affricate
    return table.changed(first, ["fronting" if "front" in last else "backing"]), last
