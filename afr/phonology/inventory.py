"""Relates a table's units to IPA, and extends a table by the phones that a text needs."""

from collections.abc import Iterable, Sequence
from dataclasses import replace
from functools import cache

import yaml

from afr.phonology import ipa
from afr.phonology.sounds import Sound, distance, reported_values
from afr.phonology.table import LANDMARKS, SILENCE, FeatureTable

_CLASSES = {"VOWEL": "vowel", "NASAL": "nasal", "CLOSURE": "closure", "RELEASE": "burst"}
_FOREIGN = "/"  # around the name of a unit that a table in another alphabet gains


def own_phones(table: FeatureTable, symbol: str) -> list[str]:
    """Return the table's phones that a dictionary's symbol can stand for, or none if it must be read as IPA."""
    if table.names_are_ipa:
        return [SILENCE] if symbol.lower() in table.silence else []
    listed = table.dictionary.get(symbol.lower()) or table.dictionary.get(table.plain_symbol(symbol).lower(), ())
    if listed:
        return list(listed)
    phone = table.find_phone(symbol)
    if not phone and table.ipa and ipa.is_phone(symbol):
        phone = table.listed_for_ipa("".join(ipa.phones_of(symbol)))
    return [phone] if phone else []


@cache
def _arpabet() -> dict[str, str]:
    """CMUdict's symbols in IPA, so that a model for any language can read English too."""
    english = yaml.load(LANDMARKS.read_text("utf-8"), yaml.BaseLoader)
    sounds = {name: symbols.split()[0] for name, symbols in english["ipa"].items()}
    sounds |= {symbol: sounds[phones.split()[0]] for symbol, phones in english["dictionary"].items()}
    return {symbol.upper(): sound for symbol, sound in sounds.items()}


def ipa_units(table: FeatureTable, symbol: str) -> tuple[str, ...]:
    """Return the units of a symbol that is none of the table's own; none unless it and the table are IPA."""
    if table.names_are_ipa and symbol.isascii() and symbol.isupper():
        symbol = _arpabet().get(symbol) or _arpabet().get(symbol.rstrip("012"), "")
    return ipa.units_of(symbol) if table.names_are_ipa or table.ipa else ()


def ipa_of(table: FeatureTable, unit: str) -> str:
    """Return the IPA of one of a table's units; nothing if the table does not say."""
    if table.names_are_ipa or unit.startswith(_FOREIGN):
        return unit.strip(_FOREIGN)
    return table.ipa.get(unit, ("",))[0]


def unit_name(table: FeatureTable, unit: str) -> str:
    """Return the name that a unit in IPA has in a table, or would have."""
    if table.names_are_ipa:
        return unit
    return next((name for name, own in table.ipa.items() if own[0] == unit), _FOREIGN + unit + _FOREIGN)


def nearest_unit(table: FeatureTable, unit: str, among: Sequence[str]) -> str:
    """Return the table's unit that sounds most like a unit in IPA."""
    described = [name for name in among if ipa_of(table, name)]
    return described[_nearest(unit, tuple(ipa_of(table, name) for name in described))]


@cache
def _nearest(unit: str, among: tuple[str, ...]) -> int:
    distances = [distance(ipa.sounds_of(unit)[0], ipa.sounds_of(other)[0]) for other in among]
    return distances.index(min(distances))


def needed_units(table: FeatureTable, symbols: Iterable[str]) -> frozenset[str]:
    """Return, in IPA, the units of those symbols that are none of the table's own."""
    return frozenset(unit for symbol in symbols if not own_phones(table, symbol) for unit in ipa_units(table, symbol))


def with_units(table: FeatureTable, units: Iterable[str]) -> FeatureTable:
    """Return a table that also has some units, given in IPA. They join its classes, and so follow its rules."""
    added: dict[str, Sound] = {}
    for unit in sorted(units):
        if (name := unit_name(table, unit)) not in table.rows:
            added[name] = ipa.sounds_of(unit)[0]
    if not added:
        return table
    classes = dict(table.classes)
    for name, value in _CLASSES.items():
        members = [unit for unit, sound in added.items() if value in sound and "glottal" not in sound]
        classes[name] = (*classes.get(name, ()), *members)
    rows = {name: _row(table, sound) for name, sound in added.items()}
    return replace(table, phones=table.phones | rows, classes=classes)


def _row(table: FeatureTable, sound: Sound) -> tuple[str, ...]:
    """A value that the table lacks is given as its feature's first."""
    values = reported_values(sound)
    return tuple(values[name] if values.get(name) in own else own[0] for name, own in table.features.items())
