"""A network that scores any phone through its articulatory features, and hears each feature in its own right."""

from collections.abc import Callable, Iterable, Iterator
from copy import copy
from dataclasses import replace
from functools import cached_property, lru_cache

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from afr.acoustic.cards import NetworkCard
from afr.acoustic.composition import THIRDS, composed_heads
from afr.acoustic.encoder import LOADING
from afr.acoustic.network import Network
from afr.acoustic.weights import FRAMES, Weights, log_softmax
from afr.errors import InputError
from afr.phonology import ipa
from afr.phonology.inventory import needed_units, unit_name, with_units
from afr.phonology.table import FeatureTable
from afr.phonology.views import PHONE, SEQUENCE

ENCODER = "encoder."  # before the names of an adapted encoder's arrays
_LONGEST_CLOSURE = 12  # frames
_UNRELEASED = 0.1  # the odds of a closure without a release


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
        return log_softmax(self._runner.logits(hidden, view), axis=0)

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
            silence, found = phones[:, -1:], {}
            for name in tasks.keys() - {PHONE}:
                values = np.exp(log_softmax(self._runner.frame_logits(chunk, name)[own]))
                found[name] = np.hstack([values * (1 - silence), silence])
            yield {name: found.get(name, phones) for name in tasks}
