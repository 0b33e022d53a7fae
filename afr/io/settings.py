"""Typed settings from YAML files."""

import dataclasses
import math
import typing
from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import Any, TypeVar

from afr.errors import InputError
from afr.io.text import read_yaml

T = TypeVar("T")
_TRUTH = {"true": True, "yes": True, "false": False, "no": False}


def load_settings(kind: type[T], paths: Sequence[Path]) -> T:
    """Build a dataclass from YAML files; a later file overrides single values of an earlier one."""
    return convert(kind, merge_settings(map(read_yaml, paths)), " + ".join(map(str, paths)))


def merge_settings(layers: Iterable[dict[str, Any]]) -> dict[str, Any]:
    merged: dict[str, Any] = {}
    for layer in layers:
        merged = _merge(merged, {key.lower(): value for key, value in layer.items()})
    return merged


def _merge(base: Any, override: Any) -> Any:
    if isinstance(base, dict) and isinstance(override, dict):
        return base | {key: _merge(base.get(key), value) for key, value in override.items()}
    return override


def convert(kind: Any, value: Any, place: str) -> Any:
    """Return `value`, as parsed from YAML or JSON, as an instance of the annotation `kind`."""
    origin, arguments = typing.get_origin(kind), typing.get_args(kind)
    if type(None) in arguments:
        return None if value in (None, "", "null") else convert(arguments[0], value, place)
    if dataclasses.is_dataclass(kind) or origin is dict:
        if not isinstance(value, dict):
            raise InputError(f"{place}: expected 'name: value' pairs, found {value!r}")
        if origin is dict:
            return {key: convert(arguments[1], item, f"{place}: {key}") for key, item in value.items()}
        return _convert_fields(kind, {key.lower(): item for key, item in value.items()}, place)
    if origin is list:  # Unlike a tuple's, its items may hold spaces.
        return [convert(arguments[0], item, place) for item in (value if isinstance(value, list) else [value])]
    if origin is tuple:
        items = value.replace(",", " ").split() if isinstance(value, str) else value
        if not isinstance(items, list | tuple) or (arguments[-1] is not ... and len(items) != len(arguments)):
            size = "" if arguments[-1] is ... else f" of {len(arguments)} values"
            raise InputError(f"{place}: expected a list{size}, found {value!r}")
        return tuple(convert(arguments[0], item, place) for item in items)
    try:
        if isinstance(value, list | dict):
            raise ValueError
        if origin is typing.Literal:
            return arguments[arguments.index(str(value).lower())]
        converted = _TRUTH[str(value).lower()] if kind is bool else kind(value)
        if kind is float and math.isnan(converted):
            raise ValueError
        return converted
    except (ValueError, KeyError, TypeError):
        wanted = {bool: "true or false", int: "a whole number", float: "a number", str: "text"}.get(kind)
        raise InputError(f"{place}: expected {wanted or ' or '.join(arguments)}, found {value!r}") from None


def _convert_fields(kind: Any, values: dict[str, Any], place: str) -> Any:
    hints = typing.get_type_hints(kind)
    renamed = {field.metadata.get("formerly"): field.name for field in dataclasses.fields(kind)}
    values = {renamed.get(name, name): value for name, value in values.items()}
    if unknown := sorted(values.keys() - hints.keys()):
        raise InputError(f"{place}: unknown setting '{unknown[0]}'; the settings are {', '.join(hints)}")
    for field in dataclasses.fields(kind):
        if field.name not in values and field.default is field.default_factory is dataclasses.MISSING:
            raise InputError(f"{place}: '{field.name}' is missing; add it")
    converted = {name: convert(hints[name], item, f"{place}: {name}") for name, item in values.items()}
    try:
        return kind(**converted)
    except InputError as error:
        raise InputError(f"{place}: {error}") from None
