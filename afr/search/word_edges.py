"""Puts the edges of words where transcribers put them: as in TIMIT for English, and as in VoxAngeles for IPA."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from afr.features.level import decibels
from afr.phonology.rules import Phonology
from afr.search.alignment import GAP, Aligned
from afr.search.boundaries import sharpen

_SHORTEST = 3  # frames that a trimmed sound keeps, and that a gap needs
_GAP_DEPTH = 14.0  # decibels below the sound before it
_FAINT = -29.0  # decibels from the loudest speech nearby
_LONGEST_TAIL = 5  # frames
_ABOVE_THE_PAUSE = 10.0  # decibels above a pause's noise
_LONGEST_DECAY, _INITIAL_CLOSURE = 3, 1  # frames


def as_transcribed(path: Sequence[Aligned], spectra: np.ndarray, phonology: Phonology) -> list[Aligned]:
    """`spectra` is the network's input, one row a frame."""
    if phonology.table.names_are_ipa:
        return _as_in_field_recordings(path, spectra, phonology)
    manners = [None, *(row[0] for row in phonology.table.rows.values()), None]
    closed = {manners[unit] for unit in phonology.closures}
    stops = {unit for unit, manner in enumerate(manners) if manner in closed}
    path = _share_closures(sharpen(path, spectra, phonology.closures), phonology, stops)
    path, loudness = sharpen(path, spectra, ()), decibels(spectra)
    settled = path[:1]
    for one in path[1:]:
        last = settled[-1]
        end, first = last.end, one.first
        if last.unit and last.word != one.word and first < len(spectra):
            if last.unit in phonology.closures and one.unit in phonology.releases:
                end = first = _burst(spectra, one)
            elif last.unit in phonology.vowels and not one.unit:
                end = first = _end_of_voice(loudness, last)
            elif one.unit in phonology.vowels and last.unit not in stops and last.unit not in phonology.releases:
                end = _start_of_gap(loudness, last)
        settled[-1] = replace(last, end=end)
        settled += [Aligned(GAP, 0, end, first)] * (end < first) + [replace(one, first=first)]
    return settled


def _as_in_field_recordings(path: Sequence[Aligned], spectra: np.ndarray, phonology: Phonology) -> list[Aligned]:
    """A word lasts until its sound has died away, and a stop after a pause has a brief closure."""
    settled, loudness = sharpen(path, spectra, phonology.silent_closures), decibels(spectra)
    for index, pause in enumerate(settled):
        if pause.unit:
            continue
        first, end = pause.first, pause.end
        audible = np.percentile(loudness[first:end], 25) + _ABOVE_THE_PAUSE
        if index:
            last = min(first + _LONGEST_DECAY, end - 1 - _INITIAL_CLOSURE)
            while first < last and loudness[first] > audible:
                first += 1
            settled[index - 1] = replace(settled[index - 1], end=first)
        if index + 1 < len(settled) and settled[index + 1].unit in phonology.releases:
            end = max(end - _INITIAL_CLOSURE, first + 1)
            settled[index + 1] = replace(settled[index + 1], first=end)
        settled[index] = replace(pause, first=first, end=end)
    return settled


def _share_closures(path: list[Aligned], phonology: Phonology, stops: set[int]) -> list[Aligned]:
    """Where two words share one closure, the first gets all of it."""
    joined: list[Aligned] = []
    for one, following in zip(path, [*path[1:], None]):
        opens_word = joined and following and joined[-1].word != one.word == following.word
        if opens_word and one.unit in phonology.closures and joined[-1].unit in stops:
            joined[-1] = replace(joined[-1], end=one.end)
        else:
            joined.append(one)
    return joined


def _burst(spectra: np.ndarray, release: Aligned) -> int:
    """A long release may have taken in the end of the closure; it starts at its steepest rise."""
    if release.end - release.first <= _SHORTEST:
        return release.first
    return release.first + int(np.diff(spectra[release.first - 1 : release.end].mean(axis=1)).argmax())


def _end_of_voice(loudness: np.ndarray, vowel: Aligned) -> int:
    """A vowel before a pause runs on into breath and echo."""
    end = vowel.end
    while end > max(vowel.first + _SHORTEST, vowel.end - _LONGEST_TAIL) and loudness[end - 1] < _FAINT:
        end -= 1
    return end


def _start_of_gap(loudness: np.ndarray, sound: Aligned) -> int:
    """A glottal stop before a word's first vowel leaves a gap, which the dictionary gives to the sound before it."""
    if sound.end - sound.first < 2 * _SHORTEST:
        return sound.end
    middle = (sound.first + sound.end) // 2
    start = middle + int(loudness[middle : sound.end].argmin())
    lowest, depth = loudness[start], loudness[sound.first : middle].max() - loudness[start]
    while start > sound.first + _SHORTEST and loudness[start - 1] < lowest + depth / 3:
        start -= 1
    return start if depth > _GAP_DEPTH and sound.end - start >= _SHORTEST else sound.end
