"""Typed settings from YAML files."""

import dataclasses
import math
import typing
from collections.abc import Iterable, Sequence
from contextlib import suppress
from pathlib import Path
from typing import Any, TypeVar

from afr.errors import InputError
from afr.io.text import read_yaml

T = TypeVar("T")
_TRUTH = {"true": True, "yes": True, "false": False, "no": False}
_EXPECTED = {bool: "true or false", int: "a whole number", float: "a number", str: "text"}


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
            raise _unexpected(value, "'name: value' pairs", place)
        if origin is dict:
            return {key: convert(arguments[1], item, f"{place}: {key}") for key, item in value.items()}
        return _convert_fields(kind, {key.lower(): item for key, item in value.items()}, place)
    if origin is list:  # Unlike a tuple's, its items may hold spaces.
        items = value if isinstance(value, list) else [value]
        return [convert(arguments[0], item, place) for item in items]
    if origin is tuple:
        return _convert_tuple(arguments, value, place)
    if origin is typing.Literal:
        if str(value).lower() not in arguments:
            raise _unexpected(value, " or ".join(arguments), place)
        return str(value).lower()
    return _convert_scalar(kind, value, place)


def _unexpected(value: Any, expected: str, place: str) -> InputError:
    return InputError(f"{place}: expected {expected}, found {value!r}")


def _convert_tuple(kinds: tuple[Any, ...], value: Any, place: str) -> tuple[Any, ...]:
    """All items are of the first kind. They come as a list, or as words: "1 2 3" or "1, 2, 3"."""
    items = value.replace(",", " ").split() if isinstance(value, str) else value
    any_length = kinds[-1] is ...
    if not isinstance(items, list | tuple) or not (any_length or len(items) == len(kinds)):
        raise _unexpected(value, "a list" if any_length else f"a list of {len(kinds)} values", place)
    return tuple(convert(kinds[0], item, place) for item in items)


def _convert_scalar(kind: type, value: Any, place: str) -> Any:
    if not isinstance(value, list | dict):
        with suppress(ValueError, KeyError, TypeError, OverflowError):
            converted = _TRUTH[str(value).lower()] if kind is bool else kind(value)
            if not (kind is float and math.isnan(converted)):
                return converted
    raise _unexpected(value, _EXPECTED.get(kind, "text"), place)


def _convert_fields(kind: Any, values: dict[str, Any], place: str) -> Any:
    hints = typing.get_type_hints(kind)
    renamed = {field.metadata.get("formerly"): field.name for field in dataclasses.fields(kind)}
    values = {renamed.get(name, name): value for name, value in values.items()}
    if unknown := sorted(values.keys() - hints.keys()):
        raise InputError(f"{place}: unknown setting '{unknown[0]}'; the settings are {', '.join(hints)}")
    for field in dataclasses.fields(kind):
        is_required = field.default is dataclasses.MISSING and field.default_factory is dataclasses.MISSING
        if is_required and field.name not in values:
            raise InputError(f"{place}: '{field.name}' is missing; add it")
    converted = {name: convert(hints[name], item, f"{place}: {name}") for name, item in values.items()}
    try:
        return kind(**converted)
    except InputError as error:
        raise InputError(f"{place}: {error}") from None
