"""The ways to say a number in English. Each function returns phrases, the likeliest first."""

import re
from collections.abc import Sequence
from functools import cache, lru_cache
from itertools import product
from typing import Any

Phrases = list[str]
MONTHS = "january february march april may june july august september october november december".split()  # noqa: SIM905
_LONGEST = 15  # digits; a longer number is said one digit at a time
_ROMAN_VALUES = {"I": 1, "V": 5, "X": 10, "L": 50, "C": 100, "D": 500, "M": 1000}
_DENOMINATORS = {"2": [("half", "halves")], "4": [("quarter", "quarters"), ("fourth", "fourths")]}


def each(*parts: str | Sequence[str]) -> Phrases:
    """Return every phrase that takes one choice from each part: each("a", ["b", ""]) is ["a b", "a"]."""
    choices = product(*([part] if isinstance(part, str) else part for part in parts))
    return [" ".join(filter(None, choice)) for choice in choices]


@cache
def _engine() -> Any:
    from unicode_rbnf import RbnfEngine

    return RbnfEngine.for_language("en")


@lru_cache(10_000)
def spell(number: int, style: str = "numbering") -> str:
    text = _engine().format_number(number, ruleset_names=[f"spellout-{style}"]).text
    return " ".join(re.findall("[a-z]+", text))


def digit_by_digit(digits: str) -> Phrases:
    words = " ".join(spell(int(digit)) for digit in digits)
    doubled = re.sub(r"\b(\w+) \1\b", r"double \1", re.sub(r"\b(\w+) \1 \1\b", r"triple \1", words))
    return list(dict.fromkeys(form for one in (words, doubled) for form in (one, one.replace("zero", "oh"))))


def pair(digits: str) -> str:
    """Return two digits as in a year or a time: oh five, or forty five."""
    return ("oh " if int(digits) < 10 else "") + (spell(int(digits)) if int(digits) else "oh")


def quantity(digits: str) -> Phrases:
    """Return the ways to say a whole number that counts something."""
    if len(digits) > _LONGEST:
        return digit_by_digit(digits)
    plain = spell(int(digits))
    with_and = re.sub(r"\b(hundred|thousand|million) (?=\w+( \w+)?$)(?!.*(hundred|thousand|illion))", r"\1 and ", plain)
    forms = [plain, with_and, re.sub(r"\bhundred (?!and|thousand|\w+illion)", "hundred and ", with_and)]
    forms += ["a" + form[3:] for form in forms if re.match(r"one (hundred|thousand|\w+illion)", form)]
    if len(digits) == 4 and int(digits[1]):
        rest = int(digits[2:])
        forms += each(spell(int(digits[:2])), "hundred", each(["", "and"], spell(rest)) if rest else "")
    return list(dict.fromkeys(forms))


def cardinal(digits: str) -> Phrases:
    """Return the ways to say a whole number that may also be a year, a room's number or a code."""
    in_pairs = []
    if len(digits) in (3, 4) and int(digits[:-2]):
        in_pairs = [f"{spell(int(digits[:-2]))} {pair(digits[-2:]) if int(digits[-2:]) else 'hundred'}"]
    if len(digits) > 1 and not int(digits[0]):
        # The 000 of "10 000" is a thousand, and the 05 of a date is five.
        padded = ["thousand"] if digits == "000" else quantity(digits)[:1]
        return digit_by_digit(digits) + each("oh", in_pairs) + padded
    is_year = len(digits) == 4 and (1100 <= int(digits) < 2000 or 2010 <= int(digits) < 2100)
    return (in_pairs + quantity(digits) if is_year else quantity(digits) + in_pairs) + digit_by_digit(digits)


def ordinal(digits: str) -> Phrases:
    if len(digits) > _LONGEST:
        return digit_by_digit(digits)
    last = spell(int(digits), "ordinal").split()[-1]
    stem = spell(int(digits)).split()[-1]
    forms = [form.removesuffix(stem) + last for form in quantity(digits) if form.endswith(stem)]
    return forms + [form[2:] for form in forms if form.startswith("a ")]


def plural(phrase: str) -> str:
    return phrase[:-1] + "ies" if phrase.endswith("y") else phrase + ("es" if phrase.endswith("x") else "s")


def decimal(number: str, *, counts: bool = False) -> Phrases:
    """Return the ways to say 1,200, 3.14 or .5. A number that `counts` something is no year or code."""
    whole, _, part = number.partition(".")
    digits = whole.replace(",", "")
    if not part:
        return quantity(digits) if counts or digits != whole else cardinal(digits)
    wholes = quantity(digits)[:4] if digits.strip("0") else ["zero", "", "oh", "nought"] if digits else ["", "zero"]
    forms = each(wholes, "point", digit_by_digit(part)[:2] + ([pair(part)] if len(part) == 2 else []))
    if digits.strip("0") and part.rstrip("0") in ("", "5"):
        forms += each(wholes, "and a half" if part.strip("0") else "")
    if len(part) == 2 and not counts:
        forms += each(wholes[0], pair(part))  # a time or a price
    return forms


def fraction(above: str, below: str, *, after_whole: bool = False) -> Phrases:
    name = ordinal(below)[0]
    names = _DENOMINATORS.get(below) or [(one, plural(one)) for one in (name.removeprefix("one "), name)]
    if above != "1":
        return each("and" if after_whole else "", quantity(above)[:1], [many for _, many in names])
    article, singular = "an" if name.startswith("e") else "a", [one for one, _ in names]
    if after_whole:
        return each("and", [article, "one"], singular)
    return each(["one", article], singular) + (["half"] if below == "2" else [])


def day(digits: str) -> Phrases:
    return [*each(["", "the"], ordinal(str(int(digits)))), *cardinal(digits)[:2], spell(int(digits))]


def month_and_day(month: str, date: str) -> Phrases:
    """Return nothing if the numbers are no date."""
    if max(len(month), len(date)) > 2 or not (1 <= int(month) <= 12 and 1 <= int(date) <= 31):
        return []
    name, nth = MONTHS[int(month) - 1], spell(int(date), "ordinal")
    return each(name, day(date)) + each(["the", ""], nth, ["of", ""], name) + each(spell(int(date)), name)


def clock(hours: str, minutes: str) -> Phrases:
    hour, minute = int(hours), int(minutes)
    on_dial, next_on_dial = spell(hour % 12 or 12), spell((hour + 1) % 12 or 12)
    names = [spell(hour), on_dial, *(digit_by_digit(hours) if hours[0] == "0" else [])]
    if not minute:
        named = {0: ["midnight"], 12: ["noon"], 24: ["midnight"]}.get(hour, [])
        return each(names, ["o'clock", "", "hundred", "hundred hours"]) + named
    forms = each(names, [pair(minutes), spell(minute), *digit_by_digit(minutes)[:1]])
    distance = min(minute, 60 - minute)
    amounts = {15: ["quarter", "a quarter"], 30: ["half"]}.get(distance) or each(spell(distance), ["", "minutes"])
    return forms + (each(amounts, ["past", "after"], on_dial) if minute <= 30 else each(amounts, "to", next_on_dial))


def from_roman(numeral: str) -> int:
    """Return a Roman numeral's value, or 0 if it is none."""
    if not re.fullmatch("M{0,3}(CM|CD|D?C{0,3})(XC|XL|L?X{0,3})(IX|IV|V?I{0,3})", numeral):
        return 0
    values = [_ROMAN_VALUES[letter] for letter in numeral]
    return sum(-value if value < following else value for value, following in zip(values, [*values[1:], 0]))
