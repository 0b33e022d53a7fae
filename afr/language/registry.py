"""The languages that a model can name."""

import importlib

from afr.errors import InputError
from afr.language.pronouncer import Pronouncer

_PRONOUNCERS = {"en": ("afr.language.english.pronouncer", "EnglishPronouncer")}


def pronouncer_of(language: str) -> type[Pronouncer]:
    """Return the class that knows a language's dictionary, letter-to-sound model and text, given its tag."""
    if not (found := _PRONOUNCERS.get(language.partition("-")[0].lower())):
        raise InputError(f"the model's language '{language}' is not one of {', '.join(_PRONOUNCERS)}; upgrade afr")
    return getattr(importlib.import_module(found[0]), found[1])
