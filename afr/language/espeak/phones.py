"""Turns what espeak-ng prints as IPA into IPA."""

import re
from functools import cache

from afr.errors import InputError
from afr.language.espeak.program import SEPARATOR
from afr.language.tags import language_of
from afr.phonology.ipa import is_phone, phones_of, sounds_of, units_of

_SWITCH = re.compile(r"\(([a-z][a-z\d-]*)\)", re.IGNORECASE)  # to another language's phonemes, and back
_PROSODY = re.compile(r"[ˈˌ\d+]|(?<=[^ˈˌ])ɜ$")  # Its ɜ after a vowel is the third tone.
# Where a phoneme has no IPA, its name in Kirshenbaum's ASCII comes through.
_ASCII = str.maketrans(
    dict(zip('ABCDEGHIJLMNOQRSTUVWXYZ@&?*:[^~"g', "ɑβçðɛɣħɪɟɫɱŋɔɣrʃθʊʌœχøʒəæʔɾː̪ʲ̃̈ɡ", strict=True))
    | dict.fromkeys("-#_!%=',`", "")
    | {";": "ʲ"}
)
_RETROFLEX = {"ts.": "ʈʂ", "s.": "ʂ", "z.": "ʐ", "r.": "ɽ", "t.": "ʈ", "d.": "ɖ", "n.": "ɳ", "l.": "ɭ"}
_SOUTH_ASIAN = ("as", "bn", "gu", "hi", "kn", "kok", "ml", "mr", "ne", "or", "pa", "sd", "te", "ur")
# Each language's symbols that name the wrong sound. A comma parts two phones.
_CORRECTIONS = dict.fromkeys(_SOUTH_ASIAN, "c=tʃ cʰ=tʃʰ ɟ=dʒ ɟʰ=dʒʰ l̩=l ʰχ=h") | {
    "am": "p`=pʼ t`=tʼ k`=kʼ tʃ`=tʃʼ",
    "ar": "s̪=sˤ s̪-=sˤ t̪=tˤ",
    "be": "ɭ=ɫ ɭʲ=lʲ",
    "cmn": "ph=pʰ th=tʰ kh=kʰ tsh=tsʰ tɕh=tɕʰ ts.h=ʈʂʰ i.=ɨ i̪=ɨ o-=ɤ onɡ=ʊ,ŋ ər=ɚ yu=j,ʊ yi=y",
    "cy": "ø=ə",
    "da": "ε=ɛ",
    "de": "??=ʊ,ɐ",
    "et": "ɵ=ɤ",
    "ka": "p=pʼ t=tʼ k=kʼ q=qʼ ts=tsʼ c=tʃʼ tʃ=tʃʰ",
    "ko": "q=ɡ",
    "ky": "oe=ø l-=ɫ",
    "lb": "ɳ=ŋ ʦ=ts",
    "lt": "l̩=ɫ ɭ=lʲ ɭʲ=lʲ ʂ=sʲ ʂʲ=sʲ",
    "ru": 'ɭ=ɫ ɭʲ=lʲ y=ɨ u"=ʉ ɪ^=ʲ',
    "si": "ᵐ=m ⁿ=n ᵑ=ŋ",
    "sv": "sx=ɧ",
    "uk": "ɭ=ɫ ɭʲ=lʲ y=ɪ",
    "vi": "e-=ɛ y=ɨ yə=ɨə",
    "yue": "b=p p=pʰ d=t t=tʰ ɡ=k k=kʰ z=ts c=tsʰ nɡ=ŋ a=ɐ aa=aː ai=ɐi au=ɐu aai=aːi aau=aːu e=ɛ o=ɔ oi=ɔi oe=œ eo=ɵ "
    "eoi=ɵy yu=y anɡ=ɐ,ŋ aanɡ=aː,ŋ enɡ=ɛ,ŋ inɡ=ɪ,ŋ onɡ=ɔ,ŋ oenɡ=œ,ŋ unɡ=ʊ,ŋ",  # It prints Jyutping.
}


def phones_in(printed: str, language: str) -> tuple[str, ...]:
    """Return the phones in espeak-ng's output, without stress or tone."""
    phones: list[str] = []
    languages_and_runs = [language, *_SWITCH.split(printed)]
    for tag, run in zip(languages_and_runs[::2], languages_and_runs[1::2]):
        for symbol in run.replace(SEPARATOR, " ").split():
            for phone in _phones_of_symbol(symbol, language_of(tag)):
                if phone != "ʲ":
                    phones.append(phone)
                elif not phones or _is_vowel(phones[-1]):
                    phones.append("j")
                elif "ʲ" not in phones[-1] and is_phone(phones[-1] + "ʲ"):
                    phones[-1] += "ʲ"
    return tuple(phones)


@cache
def _phones_of_symbol(printed: str, language: str) -> tuple[str, ...]:
    corrections = dict(pair.split("=") for pair in _CORRECTIONS.get(language, "").split())
    if (symbol := _PROSODY.sub("", printed)) not in corrections:
        symbol = re.sub(r"^(.+)\1$", r"\1ː", symbol)  # Doubling is length.
    short, length = (symbol[:-1], "ː") if symbol.endswith(("ː", ":")) else (symbol, "")
    symbol = corrections.get(short, _RETROFLEX.get(short, short)) + length
    parts = (re.sub(r"([ʲː])\1+", r"\1", part.translate(_ASCII).replace(".", "")) for part in symbol.split(","))
    return tuple(phone for part in parts for phone in _valid_phones(part))


def _valid_phones(symbol: str) -> list[str]:
    """Return a symbol's phones, less any character that is not IPA."""
    if symbol == "ʲ":
        return [symbol]
    try:
        phones = phones_of(symbol)
    except InputError:
        phones = [letter for letter in symbol if is_phone(letter)]
    is_diphthong = len(phones) > 1 and all(map(_is_vowel, phones)) and is_phone("".join(phones))
    return ["".join(phones)] if is_diphthong else phones


def _is_vowel(phone: str) -> bool:
    return "vowel" in sounds_of(units_of(phone)[0])[0]
