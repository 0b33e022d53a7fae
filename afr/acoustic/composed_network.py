"""A network that scores any phone through its articulatory features, and hears each feature in its own right."""

from collections.abc import Callable, Iterable, Iterator, Mapping
from copy import copy
from dataclasses import replace
from functools import cached_property, lru_cache

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from afr.acoustic.cards import NetworkCard
from afr.acoustic.composition import THIRDS, composed_heads
from afr.acoustic.encoder import LOADING
from afr.acoustic.nasality import NASALITY, VELUM, vowel_probability
from afr.acoustic.network import Network
from afr.acoustic.weights import FRAMES, Weights, log_softmax
from afr.errors import InputError
from afr.phonology import ipa
from afr.phonology.inventory import ipa_of, needed_units, unit_name, with_units
from afr.phonology.sounds import reported_values
from afr.phonology.table import FeatureTable
from afr.phonology.views import PHONE, SEQUENCE

ENCODER = "encoder."  # before the names of an adapted encoder's arrays
_LONGEST_CLOSURE = 12  # frames
_UNRELEASED = 0.1  # the odds of a closure without a release
# Below these log odds, the head of VEL counts in a vowel too. Without it, breathy vowels pass for nasal ones.
_ORAL_LOG_ODDS, _ORAL_WEIGHT = -1.0, 0.4


class ComposedNetwork(Network):
    """`table` gains the card's units, or after `for_phones` the card's core and the units of those phones."""

    def __init__(self, card: NetworkCard, weights: Weights, table: FeatureTable) -> None:
        super().__init__(card, weights, table)
        self._bare_table, self._variants = table, lru_cache(16)(self._with_units)
        self._compose(with_units(table, card.phone_set.units) if table.names_are_ipa else table)

    def _compose(self, table: FeatureTable) -> None:
        arrays, view = composed_heads(self.weights.arrays, table)
        self.table, self.views, self._runner = table, {SEQUENCE: view}, self._runner.with_heads(arrays)

    def for_phones(self, symbols: Iterable[str]) -> Network:
        units = needed_units(self._bare_table, symbols).union(self.card.phone_set.core)
        return self._variants(units) if units else self

    def _with_units(self, units: frozenset[str]) -> Network:
        _ = self._encoder  # The copies share it.
        variant, phone_set = copy(self), self.card.phone_set
        variant._compose(with_units(self._bare_table, units))
        known = [*phone_set.units, *(unit_name(self._bare_table, unit) for unit in sorted(units))]
        variant.card = replace(self.card, phone_set=replace(phone_set, units=known))
        vars(variant).pop("phonology", None)
        return variant

    @cached_property
    def _encoder(self) -> Callable[[np.ndarray], np.ndarray] | None:
        if not self.card.architecture or not (settings := self.card.architecture.encoder).model:
            return None
        try:
            with LOADING:
                from afr.acoustic.adapted_whisper import WhisperRunner
        except ImportError:
            raise InputError(f"this model builds on {settings.model}; install afr with the extra [whisper]") from None
        adapters = {name.removeprefix(ENCODER): array for name, array in self.weights.arrays.items()}
        with LOADING:
            return WhisperRunner(settings, self.front_end.spectral, adapters)

    def trunk_inputs(self, inputs: np.ndarray) -> np.ndarray:
        return self._encoder(inputs) if self._encoder else inputs

    def view_log_posteriors(self, hidden: np.ndarray, view: str) -> np.ndarray:
        """The padding counts too: a sound that a tight cut took away is heard there, if at all."""
        return self.step_log_posteriors(hidden, view)

    def _as_whole_stops(self, states: np.ndarray) -> np.ndarray:
        """Give each closure's probability to the release that follows, if one does: in IPA, a stop is one phone."""
        units = states.reshape(len(states), -1, THIRDS).sum(axis=2)
        closures, releases = self._stop_parts
        ahead = sliding_window_view(
            np.pad(units[:, releases], ((0, _LONGEST_CLOSURE), (0, 0))), _LONGEST_CLOSURE + 1, 0
        )
        shares = ahead.max(axis=2)
        closed = units[:, closures].sum(axis=1, keepdims=True)
        total = shares.sum(axis=1, keepdims=True) + _UNRELEASED * closed + 1e-9
        units[:, releases] += closed * shares / total
        units[:, closures] *= _UNRELEASED * closed / total
        return np.repeat(units / THIRDS, THIRDS, axis=1)

    @cached_property
    def _stop_parts(self) -> tuple[list[int], list[int]]:
        sounds = {number: ipa.sounds_of(unit)[0] for number, unit in enumerate(self.table.rows, 1)}
        releases = [number for number, sound in sounds.items() if not sound.isdisjoint(("burst", "affricate"))]
        return sorted(self.phonology.closures), releases

    def task_posteriors(self, hidden: Iterable[np.ndarray], frames: int) -> Iterator[dict[str, np.ndarray]]:
        """A feature's own head tells its values apart, and the units tell speech from silence."""
        tasks = self.card.tasks
        for chunk, own in self._own_frames(hidden, frames):
            states = np.exp(log_softmax(self._runner.frame_logits(chunk, FRAMES)[own]))
            phones = self._summed(tasks[PHONE], self._as_whole_stops(states) if self.table.names_are_ipa else states)
            found = {
                name: np.exp(log_softmax(self._runner.frame_logits(chunk, name)[own]))
                for name in tasks
                if name != PHONE
            }
            if not self.table.names_are_ipa:
                for name, values in self._values_of_states.items():
                    found[name] = _mean_of_opinions(found[name], states[:, THIRDS:] @ values)
            if f"{NASALITY}.weight" in self._runner.arrays:
                found[VELUM] = self._velum(found, self._runner.logits(chunk, NASALITY)[0].repeat(2)[own])
            silence = phones[:, -1:]
            yield {
                name: phones if name == PHONE else np.hstack([found[name] * (1 - silence), silence]) for name in tasks
            }

    @cached_property
    def _values_of_states(self) -> dict[str, np.ndarray]:
        """Return (states of speech, values) for the features on which a language's own units are worth hearing."""
        reported = [reported_values(ipa.sounds_of(ipa_of(self.table, unit))[0]) for unit in self.table.rows]
        return {
            name: np.equal.outer([own[name] for own in reported], self.card.tasks[name].values[:-1])
            .repeat(THIRDS, axis=0)
            .astype(np.float32)
            for name in ("manner", "GLOT")
        }

    def _velum(self, found: Mapping[str, np.ndarray], log_odds: np.ndarray) -> np.ndarray:
        """Return (frames, 2), closed and open. In a vowel, the head of VEL mostly listens for a nasal consonant."""
        vowel = vowel_probability(found["manner"], self.card.tasks["manner"].values)
        against = np.log((found[VELUM][:, 1] + 1e-9) / (found[VELUM][:, 0] + 1e-9)) - _ORAL_LOG_ODDS
        log_odds = log_odds + _ORAL_WEIGHT * np.minimum(against, 0)
        is_open = (vowel / (1 + np.exp(-log_odds)) + (1 - vowel) * found[VELUM][:, 1]).clip(0, 1)
        return np.column_stack([1 - is_open, is_open])


def _mean_of_opinions(of_head: np.ndarray, of_units: np.ndarray) -> np.ndarray:
    """Both are (frames, values). A value that no unit has, such as a trill in English, is the head's alone."""
    shared = of_head * of_units.any(axis=0)
    scale = shared.sum(axis=1, keepdims=True) / (of_units.sum(axis=1, keepdims=True) + 1e-30)
    return of_head + (of_units * scale - shared) / 2
