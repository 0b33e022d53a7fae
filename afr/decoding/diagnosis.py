"""Which phones of an alignment were said as written, and what was said in place of the others."""

from collections.abc import Collection, Iterator, Sequence
from dataclasses import dataclass, field
from functools import lru_cache
from itertools import groupby
from typing import NamedTuple

import numpy as np

from afr.acoustic.network import PADDING_STEPS, Network
from afr.phonology.inventory import own_phones
from afr.phonology.rules import Phonology
from afr.phonology.table import SILENCE
from afr.phonology.variation import Phones, Place, WrittenWord, english_phones
from afr.phonology.views import PHONE, SEQUENCE
from afr.records import Pronunciations, phones_in
from afr.search.alignment import Aligned
from afr.search.graph import STATES
from afr.search.substitutions import reading_likelihoods

EDGE = "#"
UNRELEASED = "\u031a"
AlignedPhone = tuple[str, list[Aligned]]
Measures = dict[str, np.ndarray]

_REACH, _REACH_INTO_PAUSE = 6, 15  # steps by which a boundary may move
_LOWEST = -10.0  # no one step can rule a sound out
_SCALE = 1.0
_OTHER_PHONE, _NO_PHONE, _ADDED_PHONE, _PAUSE_IN_A_WORD = np.exp([-6.0, -5.0, -8.0, -5.0])  # prior odds
_BLOCK, _OVERLAP = 400, 6  # phones at a time, and those on either side that are only their context
_SHORTEST_PAUSE = 5  # steps
_UNLIKELY = 1e-30


class Verdict(NamedTuple):
    score: float
    heard: str
    differs: tuple[str, ...]


@dataclass(frozen=True)
class Calibration:
    """The weights of a softmax for `which` rival was said, and of a logistic model for `whether` any was.

    `pairs` counts the neighbouring phones in the language's words.
    """

    which: dict[str, float]
    whether: dict[str, float]
    pairs: dict[str, int] = field(default_factory=dict)


@dataclass(frozen=True)
class Calibrations:
    """One for a table of English phones, and one for IPA."""

    english: Calibration
    others: Calibration


@dataclass(frozen=True)
class Findings:
    """What was measured of some phones in a row. `of_rivals` are (phones, candidates), and `of_phones` (phones,)."""

    is_rival: np.ndarray
    of_rivals: Measures
    of_phones: Measures

    def rival_scores(self, which: dict[str, float]) -> np.ndarray:
        """Return each rival's log odds against the written phone, but for a constant."""
        return np.where(self.is_rival, weighed(self.of_rivals, which), -1e4)

    def summary(self, which: dict[str, float]) -> tuple[np.ndarray, Measures]:
        """Return each phone's best rival, and the measures that decide whether the phone is wrong."""
        scores = self.rival_scores(which)
        best = scores.argmax(axis=1)
        top = scores.max(axis=1)
        odds = top + np.log(np.exp(scores - top[:, None]).sum(axis=1))
        of_best = {name: self.of_rivals[name][np.arange(len(best)), best] for name in ("distance", "missing")}
        return best, {"odds": odds.clip(-30, 30), "soft_odds": np.tanh(odds / 6), **of_best, **self.of_phones}


def weighed(measures: Measures, weights: dict[str, float]) -> np.ndarray:
    return np.asarray(sum(weight * measures[name] for name, weight in weights.items()))


@lru_cache(8)
def _phones(phonology: Phonology, trained: tuple[str, ...], common: tuple[str, ...], labels: frozenset[str]) -> Phones:
    return Phones(phonology, trained, common, labels)


def _common_phones(network: Network, labels: Collection[str]) -> list[str]:
    """Return the phones that anyone may say, whatever the text."""
    phonology, in_ipa = network.phonology, network.table.names_are_ipa
    in_cmudict = not in_ipa or any(label.isascii() and label.isupper() for label in labels)
    if in_cmudict and all(
        phonology.readings(phone) and (in_ipa or own_phones(network.table, phone)) for phone in english_phones()
    ):
        return english_phones()
    units = [unit for unit in dict.fromkeys(network.card.phone_set.units) if unit != SILENCE]
    parts = {parts[0] for parts in network.table.split.values()}
    return [unit for unit in units if unit not in parts and UNRELEASED not in unit]


def phones_beside(network: Network, labels: Collection[str]) -> tuple[Network, Phones]:
    """Return the phones that compete with a text's, and the network as it hears them all."""
    labels = frozenset(label for label in labels if own_phones(network.table, label) != [SILENCE])
    common = _common_phones(network, labels)
    wider = network.for_phones([*common, *labels])
    return wider, _phones(wider.phonology, tuple(wider.card.phone_set.units), tuple(common), labels)


def _step_odds(network: Network, hidden: np.ndarray) -> np.ndarray:
    """Return (steps, 2, units): the odds of staying in each unit and of entering it, against each step's best."""
    name = SEQUENCE if SEQUENCE in network.views else PHONE
    view = network.views[name]
    if network.card.phone_set.composed:
        scores = network.view_log_posteriors(hidden, name).T.reshape(len(hidden), 2, -1)
    else:  # It leaves out the padding, and tells apart the units from which one is entered.
        classes = network.view_log_posteriors(np.pad(hidden, ((PADDING_STEPS, PADDING_STEPS - 1), (0, 0))), name)
        classes -= 0.5 * view.log_priors[:, None]
        entering = [classes[sources].max(axis=0) for sources in view.classes[:-1].T]
        scores = np.stack([classes[view.classes[-1]], entering]).transpose(2, 0, 1)
    scores = scores - scores.max(axis=(1, 2), keepdims=True)
    scores[0, 1, 0] = scores[0, 0, 0]  # The first pause began earlier.
    return np.ascontiguousarray(np.exp(np.maximum(_SCALE * scores, _LOWEST)), np.float32)


def _windows(spans: np.ndarray, steps: int) -> tuple[np.ndarray, np.ndarray]:
    """Return the steps that are near a boundary, and among them the window in which each slot starts."""
    pauses = np.concatenate([[True], spans[1:, 0] > spans[:-1, 1], [True]])
    bounds = spans.ravel()
    earliest = bounds - np.where(np.repeat(pauses, 2)[1:-1], _REACH_INTO_PAUSE, _REACH)
    latest = 2 * bounds - earliest
    earliest, latest = np.minimum.accumulate(earliest[::-1])[::-1], np.maximum.accumulate(latest)
    near = np.unique((bounds[:, None] + np.arange(-_REACH_INTO_PAUSE - 3, _REACH_INTO_PAUSE + 3)).clip(0, steps - 1))
    windows = np.searchsorted(near, np.column_stack([earliest, latest]))
    return near, np.vstack([[0, 0], windows, [len(near), len(near)]])


class Listener:
    """Measures the phones of one alignment against all that might have been said in their place."""

    def __init__(
        self,
        network: Network,
        aligned: Sequence[AlignedPhone],
        words: Sequence[str],
        pronunciations: Sequence[Pronunciations],
    ) -> None:
        """`aligned` holds no noise."""
        labels = phones_in(pronunciations[units[0].word] for _, units in aligned)
        self._network, self.phones = phones_beside(network, labels)
        frames = np.array([(units[0].first, units[-1].end) for _, units in aligned])
        self._spans = PADDING_STEPS + frames // 2
        after_pause = np.append(True, self._spans[1:, 0] - self._spans[:-1, 1] >= _SHORTEST_PAUSE)
        self.words: list[WrittenWord] = []
        self._in_other_pronunciations: dict[int, list[int]] = {}
        for word, group in groupby(range(len(aligned)), lambda at: aligned[at][1][0].word):
            own = list(group)
            written = tuple(aligned[at][0] for at in own)
            self.words.append(WrittenWord(words[word], written, tuple(pronunciations[word]), after_pause[own[0]]))
            for position, number in self.phones.in_other_pronunciations(self.words[-1]):
                self._in_other_pronunciations.setdefault(own[position], []).append(number)
        self.places = self.phones.places(self.words)

    def accepted(self, first: int, end: int) -> np.ndarray:
        """Return (phones, candidates): what is no error."""
        accepted = np.zeros((end - first, self.phones.nothing + 1), bool)
        for at, row in enumerate(accepted, first):
            row[self.phones.accepted(self.places[at]) + self._in_other_pronunciations.get(at, [])] = True
        return accepted

    def findings(self, hidden: np.ndarray, pairs: dict[str, int]) -> Iterator[Findings]:
        """Yield that of all the phones, a block at a time."""
        following = self._log_bigram(pairs)
        for first in range(0, len(self.places), _BLOCK):
            start, end = max(first - _OVERLAP, 0), min(first + _BLOCK + _OVERLAP, len(self.places))
            accepted, own = self.accepted(start, end), slice(first - start, first - start + _BLOCK)
            likelihoods = self._likelihoods(hidden, start, end, accepted)
            yield self._measured(first, likelihoods[own], accepted[own], following)

    def _likelihoods(self, hidden: np.ndarray, first: int, end: int, accepted: np.ndarray) -> np.ndarray:
        """Return (phones, candidates)."""
        phones, places = self.phones, self.places[first:end]
        near, windows = _windows(self._spans[first:end], len(hidden))
        priors = np.where(accepted, 1, np.append(np.full(phones.nothing, _OTHER_PHONE), _NO_PHONE))
        weights = np.zeros((2 * len(places) + 1, len(phones.readings) + 2))  # Then come silence, and nothing.
        weights[1::2, :-2] = priors[:, phones.owners] * phones.possible_readings(places)
        weights[1::2, -1] = priors[:, -1]
        weights[::2, :-2], weights[::2, -1] = _ADDED_PHONE, 1
        weights[::2, -2] = [*(1 if EDGE in place.left else _PAUSE_IN_A_WORD for place in places), 1]
        weights[0, -2] = 1
        odds = _step_odds(self._network, hidden[near].astype(np.float32))
        found = reading_likelihoods(odds, [*phones.readings, (0,)], weights, windows)[1::2]
        firsts = np.searchsorted(phones.owners, np.arange(phones.nothing))
        return np.column_stack([np.add.reduceat(found[:, :-2], firsts, axis=1), found[:, -1]]) + _UNLIKELY

    def _log_bigram(self, pairs: dict[str, int]) -> np.ndarray:
        """Return the log probability of each phone after each. The last of either is a word's edge."""
        names = [*(phone.name for phone in self.phones.phones), EDGE]
        counts = np.array([[pairs.get(f"{one} {other}", 0) for other in names] for one in names], float)
        if not pairs:
            states = np.exp(self._network.frame_log_priors.reshape(-1, STATES)).sum(axis=1)
            counts[:] = [*(1e4 * states[phone.readings[0][-1]] for phone in self.phones.phones), 1e3]
        return np.log((counts + 1) / (counts + 1).sum(axis=1, keepdims=True))

    def _measured(self, first: int, likelihoods: np.ndarray, accepted: np.ndarray, following: np.ndarray) -> Findings:
        phones, end = self.phones, first + len(accepted)
        places: Sequence[Place] = self.places[first:end]
        written, edge = np.array([place.phone for place in places]), phones.nothing
        left = [edge if EDGE in place.left else self.places[at - 1].phone for at, place in enumerate(places, first)]
        right = [edge if EDGE in place.right else self.places[at + 1].phone for at, place in enumerate(places, first)]
        phonotactics = following[left] + following[:, right].T
        phonotactics[:, -1] = following[left, right]
        is_vowel = np.array([*(phone.is_vowel for phone in phones.phones), False])
        missing = np.broadcast_to(np.arange(edge + 1) == edge, accepted.shape)
        beside_pause = np.array(["pause" in place.left | place.right for place in places])
        of_rivals = {
            "likelihood": np.log(likelihoods / (likelihoods * accepted).sum(axis=1, keepdims=True)),
            "phonotactics": phonotactics - np.logaddexp.reduce(phonotactics, axis=1, keepdims=True),
            "distance": np.log1p([phones.distances(number) for number in written]),
            "other_kind": (is_vowel[written, None] != is_vowel) & ~missing,
            "missing": missing,
            "missing_beside_pause": missing & beside_pause[:, None],
        }
        of_phones = {"vowel": is_vowel[written], "beside_pause": beside_pause, "bias": np.ones(len(places))}
        return Findings(~accepted, of_rivals, of_phones)


def diagnose(
    calibrations: Calibrations,
    network: Network,
    hidden: np.ndarray,
    aligned: Sequence[AlignedPhone],
    words: Sequence[str],
    pronunciations: Sequence[Pronunciations],
) -> list[Verdict]:
    """Return a verdict on each phone. `hidden` has all the network's steps. A noise or a silence is never wrong."""
    verdicts = [Verdict(1.0, label, ()) for label, _ in aligned]
    spoken = [at for at, (_, units) in enumerate(aligned) if 0 < units[0].unit < len(network.phonology.units)]
    if not spoken:
        return verdicts
    calibration = calibrations.others if network.table.names_are_ipa else calibrations.english
    listener = Listener(network, [aligned[at] for at in spoken], words, pronunciations)
    scores, rivals = [], []
    for findings in listener.findings(hidden, calibration.pairs):
        best, measures = findings.summary(calibration.which)
        scores += (1 / (1 + np.exp(weighed(measures, calibration.whether)))).tolist()
        rivals += best.tolist()
    labels = [(label, word.labels) for word in listener.words for label in word.labels]
    for at, score, rival, place, (label, word) in zip(spoken, scores, rivals, listener.places, labels):
        verdicts[at] = Verdict(score, label, ())
        if score < 0.5:
            phones = listener.phones
            verdicts[at] = Verdict(score, phones.spelled(rival, label, word), phones.differences(place.phone, rival))
    return verdicts
