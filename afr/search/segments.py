"""The stretches of sound that a path's boundaries lie between: its units, and what the dictionary does not spell."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import lru_cache

import numpy as np

from afr.features.wideband import BANDS, PERIOD, TICKS_A_FRAME, Wideband, moving_mean
from afr.phonology.inventory import ipa_of
from afr.phonology.ipa import sounds_of
from afr.phonology.rules import Phonology
from afr.phonology.sounds import Sound, alphabet
from afr.search.alignment import GAP, Aligned

# A manner is one of these, or a constriction of sounds.yaml. GLOTTAL is a glottal stop that is a unit, and BREAK a
# glottal stop or a brief silence between two words that none is.
PAUSE, BREAK, GLOTTAL, UNKNOWN = "pause", "break", "glottal", "unknown"
SONORANTS = frozenset(("vowel", "approximant", "nasal", "tap", "trill"))
RELEASES = frozenset(("burst", "affricate"))
HISSES = RELEASES | {"fricative"}
SHORTEST = 4  # ticks
_LONGEST_CLOSURE = 50  # ticks of pause that are taken for more of the closure before them
_LONGEST_RELEASE = 60  # ticks
_BREAK_BEFORE, _BREAK_AFTER = 70, 60  # ticks around a word's start in which a break may lie
# The decibels by which the voice bar dips in a break after a sonorant, and the whole sound in one after a hiss.
_CREAK_DEPTH, _SILENCE_DEPTH = 8.0, 17.0


@dataclass(slots=True)
class Segment:
    """The ticks from `first` up to `end`. `word` and `phone` are positions, or GAP.

    `articulation` has the values of its unit's sound, but for voicing.
    """

    manner: str
    first: int
    end: int
    word: int = GAP
    phone: int = GAP
    unit: int = 0
    articulation: Sound = frozenset()


@lru_cache(16)
def _descriptions(phonology: Phonology) -> list[tuple[str, Sound]]:
    """Return the manner and articulation of each unit, and last of noise. A table may give a unit no IPA."""
    manners = dict.fromkeys(phonology.vowels, "vowel") | dict.fromkeys(phonology.closures, "closure")
    manners |= dict.fromkeys(phonology.releases, "burst")
    described: list[tuple[str, Sound]] = [(PAUSE, frozenset())]
    for number, unit in enumerate(phonology.units[1:], 1):
        if symbol := ipa_of(phonology.table, unit):
            sound = sounds_of(symbol)[0]
            manner = GLOTTAL if {"glottal", "closure"} <= sound else alphabet().value(sound, "constriction")
            described.append((manner, sound - {"voiced", "voiceless"}))
        else:
            described.append((manners.get(number, UNKNOWN), frozenset([unit])))
    return [*described, (UNKNOWN, frozenset())]


def is_stop(symbol: str, phonology: Phonology) -> bool:
    """Tell whether a dictionary's phone ends in a burst. A rule may make an affricate of it, or add one to another."""
    return any(_descriptions(phonology)[units[-1]][0] == "burst" for units in phonology.readings(symbol))


def pause_before(segments: Sequence[Segment], release: int) -> int | None:
    """Return the place of the pause that a release's closure starts in or from, if there is one."""
    place = release - 1 - (segments[release - 1].manner == "closure")
    return place if segments[place].manner == PAUSE else None


def segments_of(
    path: Sequence[Aligned], phones: Sequence[Sequence[Aligned]], phonology: Phonology, sound: Wideband, end: int
) -> list[Segment]:
    """Return segments that fill the ticks up to `end`, given a path and the units of each of its phones.

    The first and the last are pauses, which may be empty: a recording's edge sound tends to take in the silence.
    """
    descriptions = _descriptions(phonology)

    def segment(one: Aligned, phone: int) -> Segment:
        manner, articulation = descriptions[one.unit]
        first, last = TICKS_A_FRAME * one.first, min(TICKS_A_FRAME * one.end, end)
        return Segment(manner, first, last, one.word, phone, one.unit, articulation)

    groups = [[segment(one, phone) for one in units] for phone, units in enumerate(phones)]
    groups += [[segment(one, GAP)] for one in path if one.word == GAP and one.unit]  # speech without a text
    found = [Segment(PAUSE, 0, 0)]
    for own in sorted(groups, key=lambda own: own[0].first):
        if own[0].first > found[-1].end:
            _add_pause(found, own[0])
        _settle_closure(found[-1], own, phonology)
        if found[-1].word != own[0].word:
            found += _break_between(found[-1], own[0], sound)
        found += own
    return [*found, Segment(PAUSE, found[-1].end, end)]


def _add_pause(found: list[Segment], following: Segment) -> None:
    last = found[-1]
    inside_a_stop = last.manner == "closure" and following.manner in RELEASES
    if last.manner == PAUSE or (inside_a_stop and following.first - last.end < _LONGEST_CLOSURE):
        last.end = following.first
    else:
        found.append(Segment(PAUSE, last.end, following.first))


def _settle_closure(last: Segment, own: list[Segment], phonology: Phonology) -> None:
    """Put exactly one silence before a phone's release.

    Nothing in the sound tells where a silent closure starts after a pause, or after the closure of the word before.
    """
    is_silent = last.manner in (PAUSE, "closure", GLOTTAL)
    has_voice_bar = last.manner == PAUSE and own[0].unit not in phonology.silent_closures
    if own[0].manner in RELEASES and not is_silent:
        own.insert(0, replace(own[0], manner="closure", end=own[0].first + SHORTEST))
        own[1].first = own[0].end
    elif own[0].manner == "closure" and len(own) > 1 and is_silent and last.word != own[0].word and not has_voice_bar:
        last.end = own.pop(0).end
    if own[-1].manner == "burst":  # A long one may hold a prevoiced closure, and its burst must be within reach.
        before = own[-2] if len(own) > 1 else last
        before.end = own[-1].first = max(own[-1].first, own[-1].end - _LONGEST_RELEASE)


def _break_between(last: Segment, first: Segment, sound: Wideband) -> list[Segment]:
    """Return the break between two words, if they have one, and make room for it.

    A glottal stop opens its vowel's word, unless it lies between two vowels and is as much one's as the other's.
    """
    if last.manner in SONORANTS and first.manner == "vowel":
        band, least = "low", _CREAK_DEPTH
    elif last.manner in HISSES and first.manner in SONORANTS:
        band, least = "all", _SILENCE_DEPTH
    else:
        return []
    start, stop = max(last.first, first.first - _BREAK_BEFORE), min(first.end, first.first + _BREAK_AFTER)
    power = sound.power(start - PERIOD // 2, stop + PERIOD // 2)[BANDS[band]].sum(axis=0)
    level = 10 * np.log10(moving_mean(power, PERIOD) + 1e-14)
    depths = np.minimum(np.maximum.accumulate(level), np.maximum.accumulate(level[::-1])[::-1]) - level
    if depths.max() <= least:
        return []
    deep = start + np.flatnonzero(depths > min(depths.max() / 2, 0.65 * least))
    start, stop = max(int(deep[0]), last.first + 2 * SHORTEST), min(int(deep[-1]) + 1, first.end - 2 * SHORTEST)
    if stop - start < SHORTEST:
        return []
    last.end, first.first = start, stop
    if first.manner == "vowel" and last.manner != "vowel":
        return [Segment(BREAK, start, stop, first.word, first.phone)]
    return [Segment(BREAK, start, stop)]
