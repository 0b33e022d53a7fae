"""Finds amounts, dates, times and the like in text, and says them."""

import re
from collections.abc import Callable, Container, Iterable

from afr.language.english import numbers
from afr.language.english.abbreviations import ABBREVIATIONS, CURRENCIES, SCALES, UNITS
from afr.language.english.numbers import Phrases, each

Said = list[Phrases]  # the parts in order, each with its choices


def _any_of(spellings: Iterable[str]) -> str:
    return "|".join(map(re.escape, sorted(spellings, key=len, reverse=True)))


MONTH_NAMES = {*numbers.MONTHS, *(short for short, said in ABBREVIATIONS.items() if said[0] in numbers.MONTHS)}
_NUMBER = r"(?:(?:\d{1,3}(?:,\d{2,3})*,\d{3}(?!\d)|\d+)(?:\.\d+)?|(?<![\w.])\.\d+)"
_WORD_END = r"(?![^\W\d_])"
_CURRENCY = _any_of(sign for sign in CURRENCIES if not sign[0].isalpha())
_RANGE = rf"(?P<low>{_NUMBER})(?:[-–](?:{_CURRENCY})?(?P<high>{_NUMBER}))?"
_SCALE_WORD = "hundred|thousand|[mb]illion|trillion"
_SCALE = rf"(?:[ -]?(?P<words>(?:{_SCALE_WORD})(?: (?:{_SCALE_WORD}))?)|[ ]?(?P<short>{_any_of(SCALES)})){_WORD_END}"
_UNIT = re.compile(rf"([ -]?)({_any_of(UNITS)})(?![^\W\d_]|'\w|(?<=[$£€])\d|\.[^\W\d_]\.)", re.IGNORECASE)
_MONTH_AHEAD = re.compile(rf"\.?[ -]?({_any_of(MONTH_NAMES)})\b", re.IGNORECASE)


def _date(match: re.Match[str]) -> Said:
    first, second, year = match["first"], match["second"], match["year"]
    named = numbers.month_and_day(first, second) + numbers.month_and_day(second, first)
    if not named:
        return []
    figures = each(*([*numbers.cardinal(part)[:2], numbers.spell(int(part))] for part in (first, second)))
    years = numbers.cardinal(year)
    if len(year) == 2:
        years += numbers.cardinal("19" + year)[:1] + numbers.cardinal("20" + year)[:3]
    if match.start("year") == match.start():  # ISO's order is said as it stands, or in the usual one.
        return [each(numbers.month_and_day(first, second) or named, years[:3]) + each(years[:3], figures)]
    return [named + figures if match["mark"] == "/" or len(year) == 4 else figures + named, years]


def _telephone(match: re.Match[str]) -> Said:
    return [numbers.digit_by_digit(group) + numbers.cardinal(group) for group in re.findall(r"\d+", match[0])]


def _dotted(match: re.Match[str]) -> Said:
    first, *others = map(numbers.cardinal, match[0].split("."))
    return [first, *(each(["point", "dot", ""], other) for other in others)]


def _time(match: re.Match[str]) -> Said:
    hours, minutes, seconds = match.groups()
    larger, smaller, *last = (numbers.spell(int(part)) for part in match.groups() if part)
    forms = numbers.clock(hours, minutes)
    if not seconds:
        return [forms + each(larger, "to", smaller) + each(larger, ["minutes", "hours"], ["", "and"], smaller)]
    forms += each(larger, "hour" if int(hours) == 1 else "hours", smaller, "minutes")
    if not int(seconds):
        return [each(forms, ["", "zero zero"])]
    return [forms, [numbers.pair(seconds), *each(["", "and"], last, ["seconds", ""])]]


def _money(match: re.Match[str]) -> Said:
    one, many, *coins = CURRENCIES[match["sign"].lower()]
    amount, scale = match["high"] or match["low"], match["words"] or match["short"]
    said, amounts = [], numbers.decimal(amount, counts=True)
    if match["high"]:
        said, amounts = [each(numbers.decimal(match["low"], counts=True), ["", many])], each(["to", ""], amounts)
    whole, _, part = amount.replace(",", "").partition(".")
    names = [one, many] if whole == "1" and not scale else [many, one]
    if scale:
        return [*said, amounts, each(SCALES.get(scale.lower()) or scale.lower(), [*names, ""])]
    if match["high"] or len(part) > 2 or (part and not coins):
        return [*said, each(amounts, [*names, ""])]
    wholes = numbers.quantity(whole or "0")
    units = each(wholes, names) + (each("a", one) if whole == "1" else [])
    if not part.strip("0"):
        return [
            units
            + each(wholes, ["buck" if whole == "1" else "bucks"] if one == "dollar" else [])
            + numbers.cardinal(whole or "0")[:4]
        ]
    count, digits = numbers.spell(int(part.ljust(2, "0"))), numbers.pair(part.ljust(2, "0"))
    change = f"{count} {coins[count != 'one']}"
    if not whole.strip("0"):
        return [[change, count, *each(amounts, many)]]
    priced = each([*units, *numbers.cardinal(whole)[:4]], digits)
    return [each(units, ["", "and"], change) + priced + each(amounts[:2], many)]


def _mixed_fraction(match: re.Match[str]) -> Said:
    whole, above, below = match.groups()
    if not 0 < int(above) < int(below):
        return []
    return [numbers.quantity(whole), numbers.fraction(above, below, after_whole=True) + numbers.fraction(above, below)]


def _slashed(match: re.Match[str]) -> Said:
    """2/3 is a fraction, but 24/7, 9/11 and 120/80 are not."""
    above, below = match.groups()
    parts = numbers.fraction(above, below) if int(below) > 1 else []
    others = each(numbers.cardinal(above)[:4], ["", "over", "out of", "slash", "of"], numbers.cardinal(below)[:4])
    dates = numbers.month_and_day(above, below) + numbers.month_and_day(below, above)
    return [(parts + others if int(above) < int(below) <= 100 else others + parts) + dates]


def _height(match: re.Match[str]) -> Said:
    feet, inches = (numbers.spell(int(part)) for part in match.groups())
    return [each(feet, ["foot", "feet", ""]), each(inches, ["", "inches"])]


def _marked_length(match: re.Match[str]) -> Said:
    """The mark after the number is more often a closing quote."""
    names = ["feet", "foot", "minutes"] if match[2] == "'" else ["inches", "inch", "seconds"]
    return [numbers.decimal(match[1]) + each(numbers.decimal(match[1], counts=True), names)]


def _plural(match: re.Match[str]) -> Said:
    forms = numbers.cardinal(match[1])[:3]
    return [[*map(numbers.plural, forms), *each(forms[0], ["seconds", "s."])]]


def _ordinal(match: re.Match[str]) -> Said:
    return [numbers.ordinal(match[1].replace(",", ""))]


def _scientific(match: re.Match[str]) -> Said:
    power = each("minus" if match[2] in ("-", "−") else "", [numbers.spell(int(match[3])), *numbers.ordinal(match[3])])
    return [numbers.decimal(match[1], counts=True), each(["times ten to the", "e."], power)]


# The first rule that matches and says something wins.
_RULES: list[tuple[re.Pattern[str], Callable[[re.Match[str]], Said]]] = [
    (re.compile(pattern, re.IGNORECASE), say)
    for pattern, say in (
        (rf"(?P<sign>{_any_of(CURRENCIES)}) ?{_RANGE}(?:{_SCALE})?", _money),
        (r"(?P<year>\d{4})(?P<mark>[-/.])(?P<first>\d\d?)(?P=mark)(?P<second>\d\d?)(?![-/.]?\d)", _date),
        (r"(?P<first>\d\d?)(?P<mark>[-/.])(?P<second>\d\d?)(?P=mark)(?P<year>\d{4}|\d\d)(?![-/.]?\d)", _date),
        (r"(?:1[-. ])?\d{3}(?:\) ?|[-. ])\d{3}[-. ]\d{4}(?!\d)|\d{3}-(?!\d\d00)\d{4}(?!\d)", _telephone),
        (r"\d+(?:\.\d+){2,}", _dotted),
        (r"(\d\d?):([0-5]\d)(?::([0-5]\d))?(?!\d)", _time),
        (r"(\d{1,6})[ -](\d\d?)/(\d\d?)(?![\d/])", _mixed_fraction),
        (r"(\d{1,6})/(\d{1,6})(?![\d/]|[.,]\d)(?:(?:st|nd|rd|th)s?\b)?", _slashed),
        (r"""(\d)' ?(\d\d?)(?!\d)(?:''|["”″])?""", _height),
        (rf"""({_NUMBER})(''|['"”″])(?!\w)""", _marked_length),
        (r"(\d{1,3}(?:,\d{3})+|\d+)(?:st|nd|rd|th)\b", _ordinal),
        (r"(\d+)'?s\b", _plural),
        (rf"({_NUMBER})e([-+−]?)(\d{{1,3}})\b", _scientific),
    )
]  # fmt: skip
_PLAIN = re.compile(_NUMBER)


def read_figure(text: str, start: int, previous_word: str, own: Container[str]) -> tuple[Said, int]:
    """Return how the figure at `start` is said, with its unit, and where it ends. Return no parts if there is none."""
    for pattern, say in _RULES:
        if (match := pattern.match(text, start)) and (said := say(match)):
            break
    else:
        if not (match := _PLAIN.match(text, start)):
            return [], start
        said = [_plain(match, previous_word)]
    if not (unit := _UNIT.match(text, match.end())):
        return said, match.end()
    as_spelled = [unit[2].lower()] if unit[2].lower() in own else []
    names = _unit_phrases(unit[2], singular=match[0] == "1" or unit[1] == "-", apart=bool(unit[1]))
    return [*said, as_spelled + names], unit.end()


def _plain(match: re.Match[str], previous_word: str) -> Phrases:
    number = match[0]
    forms = numbers.decimal(number)
    if len(number) > 2 or not number.isdecimal() or not 1 <= int(number) <= 31:
        return forms
    if _MONTH_AHEAD.match(match.string, match.end()):
        return each(["", "the"] if previous_word != "the" else "", numbers.ordinal(number), ["of", ""]) + forms
    return numbers.day(number) + forms if previous_word in MONTH_NAMES else forms


def _unit_phrases(typed: str, *, singular: bool, apart: bool) -> Phrases:
    unit = typed.lower()
    one, many, *others = UNITS[unit]
    names = [one, many, *others] if singular else [many, one, *others]
    if not (unit.isascii() and unit.isalpha()):
        return names
    letters = unit if len(unit) == 1 or unit in ("in", "ha") else "".join(f"{letter}." for letter in unit)
    return [letters, *names] if apart and unit in ("in", "ha") else [*names, letters]
