"""Which pronouncer reads which language."""

from functools import cache

from afr.language.english.pronouncer import EnglishPronouncer
from afr.language.espeak.pronouncer import EspeakPronouncer
from afr.language.ipa import IpaPronouncer
from afr.language.pronouncer import Pronouncer
from afr.language.tags import ENGLISH, IPA, language_of, standard_tag

_OWN: dict[str, type[Pronouncer]] = {ENGLISH: EnglishPronouncer, IPA: IpaPronouncer}


@cache
def pronouncer_of(language: str) -> type[Pronouncer]:
    """Return the class that knows a language's words and how its text is read, given its tag."""
    tag = standard_tag(language)
    return _OWN.get(language_of(tag)) or type(f"EspeakPronouncer[{tag}]", (EspeakPronouncer,), {"tag": tag})
