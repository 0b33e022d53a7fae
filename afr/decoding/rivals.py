"""Measures each phone of an alignment against its rivals: all that might have been said in its place."""

from collections import Counter
from collections.abc import Collection, Iterator, Sequence
from dataclasses import dataclass
from functools import lru_cache
from itertools import groupby
from typing import NamedTuple

import numpy as np

from afr.acoustic.network import PADDING_STEPS, Network
from afr.phonology.inventory import own_phones
from afr.phonology.rules import Phonology
from afr.phonology.table import SILENCE
from afr.phonology.variation import EDGE, PAUSE, Phones, WrittenWord, english_phones
from afr.phonology.views import PHONE, SEQUENCE
from afr.records import Pronunciations, phones_in
from afr.search.alignment import Aligned
from afr.search.graph import STATES
from afr.search.substitutions import reading_likelihoods

AlignedPhone = tuple[str, list[Aligned]]
Measures = dict[str, np.ndarray]
# A phone's candidates are the numbers of `Phones`, and then these, counted from the end.
NO_PHONE, ADDED_BEFORE, ADDED_AFTER = -3, -2, -1

_REACH, _REACH_INTO_PAUSE = 6, 15  # steps by which a boundary may move
_LOWEST = -10.0  # no one step can rule a sound out
_ERROR, _ADDITION, _PAUSE_IN_A_WORD = np.exp([-6.0, -10.0, -5.0])  # the prior odds of each, in a phone's neighbours
_MOST_ADDED = 1.5  # phones in a row; more are speech that the transcript lacks
_BLOCK, _OVERLAP = 400, 6  # phones at a time, and those on either side that are only their context
_SHORTEST_PAUSE = 5  # steps
_LONG_STRETCH = 12  # phones between two pauses
_TEXT_WORTH = 50  # so many of a text's phones say as much about its language as the training speech does
_UNLIKELY = 1e-30
_UNRELEASED = "\u031a"


class Opinion(NamedTuple):
    """A network, and all its hidden steps for a recording."""

    network: Network
    hidden: np.ndarray


@dataclass(frozen=True)
class Findings:
    """What was measured of some phones in a row. `of_rivals` are (phones, candidates), and `of_phones` (phones,).

    `added` has the likeliest phone to have been added before each, and after it.
    """

    is_rival: np.ndarray
    of_rivals: Measures
    of_phones: Measures
    added: np.ndarray


def _common_phones(network: Network, labels: Collection[str]) -> list[str]:
    """Return the phones that anyone may say, whatever the text."""
    table = network.table
    if table.names_are_ipa:
        in_cmudict = any(label.isascii() and label.isupper() for label in labels)
    else:
        in_cmudict = all(own_phones(table, phone) for phone in english_phones())
    if in_cmudict:
        return english_phones()
    no_phones = {SILENCE, *(closure for closure, _ in table.split.values())}
    return [unit for unit in network.card.phone_set.units if unit not in no_phones and _UNRELEASED not in unit]


@lru_cache(8)
def _phones(phonology: Phonology, trained: tuple[str, ...], common: tuple[str, ...], labels: frozenset[str]) -> Phones:
    return Phones(phonology, trained, common, labels)


def phones_beside(network: Network, labels: Collection[str]) -> tuple[Phones, list[str]]:
    """Return a text's phones with their rivals, and the symbols that a network must be ready for."""
    spoken = frozenset(label for label in labels if own_phones(network.table, label) != [SILENCE])
    common = _common_phones(network, spoken)
    wider = network.for_phones(symbols := [*common, *spoken])
    return _phones(wider.phonology, tuple(wider.card.phone_set.units), tuple(common), spoken), symbols


def _step_odds(network: Network, hidden: np.ndarray) -> np.ndarray:
    """Return (steps, 2, units): the odds of staying in each unit and of entering it, against each step's best."""
    name = max(network.views, key=lambda own: (own == SEQUENCE, own == PHONE))
    view = network.views[name]
    classes = network.step_log_posteriors(hidden, name)
    if network.card.phone_set.composed:
        scores = classes.T.reshape(len(hidden), 2, -1)
    else:  # It holds the priors, and tells apart the units from which one is entered.
        classes -= 0.5 * view.log_priors[:, None]
        entering = np.stack([classes[sources].max(axis=0) for sources in view.classes[:-1].T])
        scores = np.stack([classes[view.classes[-1]], entering]).transpose(2, 0, 1)
    scores = scores - scores.max(axis=(1, 2), keepdims=True)
    scores[0, 1, 0] = scores[0, 0, 0]  # The first pause began earlier.
    return np.ascontiguousarray(np.exp(np.maximum(scores, _LOWEST)), np.float32)


def _windows(spans: np.ndarray, steps: int) -> tuple[np.ndarray, np.ndarray]:
    """Return the steps that are near a boundary, and among them the window in which each slot starts."""
    is_pause = np.concatenate([[True], spans[1:, 0] > spans[:-1, 1], [True]])
    bounds, reach = spans.ravel(), np.where(np.repeat(is_pause, 2)[1:-1], _REACH_INTO_PAUSE, _REACH)
    earliest, latest = np.minimum.accumulate((bounds - reach)[::-1])[::-1], np.maximum.accumulate(bounds + reach)
    near = np.unique((bounds[:, None] + np.arange(-_REACH_INTO_PAUSE - 3, _REACH_INTO_PAUSE + 3)).clip(0, steps - 1))
    windows = np.searchsorted(near, np.column_stack([earliest, latest]))
    return near, np.vstack([[0, 0], windows, [len(near), len(near)]])


def _mean_around(values: np.ndarray) -> np.ndarray:
    """Return the mean of each value's neighbours, with a typical one among them."""
    sums, counts = (np.convolve(own, np.ones(2 * _OVERLAP + 1))[_OVERLAP:-_OVERLAP] for own in (values, values**0))
    return (sums - values + 0.5) / counts


class Rivals:
    """The phones of one alignment, which holds no noise. `pairs` counts neighbouring phones in the language's words."""

    def __init__(
        self,
        network: Network,
        aligned: Sequence[AlignedPhone],
        words: Sequence[str],
        pronunciations: Sequence[Pronunciations],
        pairs: dict[str, int],
    ) -> None:
        labels = phones_in(pronunciations[word] for word in {units[0].word for _, units in aligned})
        self.phones, self._symbols = phones_beside(network, labels)
        self._spans = PADDING_STEPS + np.array([(units[0].first, units[-1].end) for _, units in aligned]) // 2
        after_pause = np.append(True, self._spans[1:, 0] - self._spans[:-1, 1] >= _SHORTEST_PAUSE)
        self.words: list[WrittenWord] = []
        for word, group in groupby(range(len(aligned)), lambda at: aligned[at][1][0].word):
            own = list(group)
            written = tuple(aligned[at][0] for at in own)
            self.words.append(WrittenWord(words[word], written, tuple(pronunciations[word]), after_pause[own[0]]))
        self.places = self.phones.places(self.words)
        stretches = np.cumsum([PAUSE in place.left for place in self.places])
        self._stretch_lengths = np.bincount(stretches)[stretches].clip(max=_LONG_STRETCH)
        self._written = np.array([place.phone for place in self.places])
        self._bigram = self._log_bigram(network.for_phones(self._symbols), pairs)

    def _log_bigram(self, network: Network, pairs: dict[str, int]) -> np.ndarray:
        """Return the log probability of each phone after each. The last of either is a word's edge."""
        phones = self.phones.phones
        names = [*(phone.name for phone in phones), EDGE]
        if pairs and self.phones.is_english:
            counts = np.array([[1 + pairs.get(f"{one} {other}", 0) for other in names] for one in names])
        else:
            in_training = np.exp(network.frame_log_priors.reshape(-1, STATES)).sum(axis=1)
            shares, in_text = in_training[[phone.readings[0][-1] for phone in phones]], Counter(self._written.tolist())
            own = _TEXT_WORTH * shares / shares.sum() + [in_text[number] for number in range(len(phones))]
            counts = np.tile([*own, own.sum() / 5], (len(names), 1))
        return np.log(counts / counts.sum(axis=1, keepdims=True))

    def findings(self, opinions: Sequence[Opinion]) -> Iterator[Findings]:
        """Yield those of all the phones, a block at a time. The first opinion is the aligner's own."""
        ready = [Opinion(network.for_phones(self._symbols), hidden) for network, hidden in opinions]
        ready = [one for one in ready if one.network.phonology.units == ready[0].network.phonology.units]
        for first in range(0, len(self.places), _BLOCK):
            block = slice(max(first - _OVERLAP, 0), first + _BLOCK + _OVERLAP)
            whole, own = self._measured(block, ready), slice(first - block.start, first - block.start + _BLOCK)
            of_rivals, of_phones = (
                {name: values[own] for name, values in measures.items()}
                for measures in (whole.of_rivals, whole.of_phones)
            )
            yield Findings(whole.is_rival[own], of_rivals, of_phones, whole.added[own])

    def _likelihoods(self, block: slice, opinion: Opinion, accepted: np.ndarray) -> np.ndarray:
        """Return (slots, phones and nothing). The even slots are the gaps around the phones."""
        phones, places = self.phones, self.places[block]
        priors = np.where(accepted, 1, _ERROR)
        weights = np.zeros((2 * len(places) + 1, len(phones.readings) + 2))  # Then come silence, and nothing.
        weights[1::2, :-2] = priors[:, phones.owners] * phones.possible_readings(places)
        weights[1::2, -1] = priors[:, -1]
        weights[::2, :-2], weights[::2, -1] = _ADDITION, 1
        weights[::2, -2] = [1, *(1 if EDGE in place.left else _PAUSE_IN_A_WORD for place in places[1:]), 1]
        near, windows = _windows(self._spans[block], len(opinion.hidden))
        odds = _step_odds(opinion.network, opinion.hidden[near].astype(np.float32))
        found = reading_likelihoods(odds, [*phones.readings, (0,)], weights, windows)
        by_phone = np.add.reduceat(found[:, :-2], np.searchsorted(phones.owners, np.arange(phones.nothing)), axis=1)
        return np.column_stack([by_phone, found[:, -1]]) + _UNLIKELY

    @staticmethod
    def _log_ratios(likelihoods: np.ndarray, accepted: np.ndarray, added: np.ndarray) -> np.ndarray:
        """Return (phones, candidates), against what is accepted. `added` has a phone for each gap."""
        gaps, slots = likelihoods[::2, :-1], likelihoods[1::2]
        counts = _ADDITION * gaps.sum(axis=1)
        additions = gaps[np.arange(len(gaps)), added] / np.maximum(1 - counts, 0.01)
        additions = np.where(counts < _MOST_ADDED, additions, 1)
        ratios = slots / (slots * accepted).sum(axis=1, keepdims=True)
        return np.log(np.column_stack([ratios, additions[:-1], additions[1:]]))

    def _phonotactics(self, block: slice, added: np.ndarray) -> np.ndarray:
        """Return (phones, candidates): the log probability of each between the phone's neighbours in its word."""
        places, written, edge, bigram = self.places[block], self._written[block], self.phones.nothing, self._bigram
        left = np.where([EDGE in place.left for place in places], edge, np.roll(written, 1))
        right = np.where([EDGE in place.right for place in places], edge, np.roll(written, -1))
        before = bigram[left, added[:-1]] + bigram[added[:-1], written] + bigram[written, right]
        after = bigram[left, written] + bigram[written, added[1:]] + bigram[added[1:], right]
        scores = np.column_stack([bigram[left, :-1] + bigram[:-1, right].T, bigram[left, right], before, after])
        return scores - np.log(np.exp(scores).sum(axis=1, keepdims=True))

    def _measured(self, block: slice, opinions: Sequence[Opinion]) -> Findings:
        phones, places, written = self.phones, self.places[block], self._written[block]
        accepted = phones.accepted(places)
        own, *others = (self._likelihoods(block, opinion, accepted) for opinion in opinions)
        added = own[::2, :-1].argmax(axis=1)
        first, *seconds = (self._log_ratios(likelihoods, accepted, added) for likelihoods in (own, *others))
        before, after = np.transpose([(PAUSE in place.left, PAUSE in place.right) for place in places])
        may_add = phones.wrongly_added(places, added)
        is_rival = np.column_stack([~accepted, may_add[:-1], may_add[1:] & after])
        column = np.broadcast_to(np.arange(is_rival.shape[1]) - is_rival.shape[1], is_rival.shape)
        is_vowel = np.array([phone.is_vowel for phone in phones.phones])

        def of_substitutes(values: np.ndarray) -> np.ndarray:
            return np.pad(values, ((0, 0), (0, -NO_PHONE)))

        of_rivals = {
            "likelihood": first,
            "second_opinion": np.mean(seconds, axis=0) - first if seconds else np.zeros(first.shape),
            "phonotactics": self._phonotactics(block, added),
            "distance": of_substitutes(np.log1p([phones.distances(number) for number in written])),
            "other_kind": of_substitutes(is_vowel[written, None] != is_vowel),
            "missing": column == NO_PHONE,
            "added": column > NO_PHONE,
        }
        shares = own[1::2] / own[1::2].sum(axis=1, keepdims=True)
        of_phones = {
            "vowel": is_vowel[written],
            "beside_pause": before | after,
            "log_stretch_length": np.log(self._stretch_lengths[block]),
            "entropy_around": _mean_around(-(shares * np.log(shares)).sum(axis=1)),  # how clearly this voice is heard
        }
        return Findings(is_rival, of_rivals, of_phones, np.column_stack([added[:-1], added[1:]]))
