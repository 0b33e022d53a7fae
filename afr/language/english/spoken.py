"""From text as people type it to the words that they say."""

import re
import unicodedata
from collections.abc import Container

from afr.language.english import numbers
from afr.language.english.abbreviations import ABBREVIATIONS, ALSO_WORDS, BEFORE_NUMBERS, CURRENCIES, NUMBERED, SIGNS
from afr.language.english.figures import read_figure
from afr.language.english.numbers import Phrases, each
from afr.language.own_words import DASHES, around_own_spellings
from afr.language.pronouncer import Reading
from afr.language.spelling import tidy, with_apostrophes

LONGEST_ACRONYM = 5  # letters, for one that might also be a word
_LETTER = r"[^\W\d_]"
_LETTERS = rf"{_LETTER}+(?:[\u0300-\u036f]+{_LETTER}*)*"
_PIECE = re.compile(
    rf"""(?P<dotted>(?:[A-Za-z]\.)+[A-Za-z](?!{_LETTER})\.?(?:'s\b)? | (?i:ph\.d\b\.?))
    | (?P<slashed>(?i:w/o|b/c|c/o|n/a)\b | [wW]/(?!\S))
    | (?P<word>'?{_LETTERS}(?:['-]{_LETTERS})*'?)
    | \S""",
    re.VERBOSE,
)
_PLAIN_WORD = re.compile("[a-z]+")
_COLOUR_CODE = re.compile(r"\x1b\[[\d;]*m")  # left by a recognizer that printed to a terminal
_OTHER_NUMERALS = re.compile("[¼-¾⅐-⅞]|[¹⁰⁴-⁹₀-₉①-⒛]+|[Ⅰ-ⅿ]")
_CURRENCY_CODES = {sign.rstrip("$") for sign in CURRENCIES}
_DOMAIN = re.compile(r"(com|org|net|edu|gov|io|co|uk)\b", re.IGNORECASE)


def readings(text: str, known: Container[str], own: Container[str] = ()) -> list[list[Reading]]:
    """Return, for each token, the ways to say it, likeliest first.

    `known` holds the words that have a pronunciation. Those of `own`, the user's lexicon, stay as they are spelled.
    """
    if _PLAIN_WORD.fullmatch(text) and text not in ABBREVIATIONS and text.strip("ivx"):
        return [[(text,)]]  # Most entries of a word list are no more than this.
    text = tidy(_COLOUR_CODE.sub("", text))
    reader = _Reader(known, own, capitals_stand_out=not text.isupper())
    for between, spellings in around_own_spellings(text, own):
        reader.read(between)
        if spellings:
            reader.tokens.append([(spelling,) for spelling in spellings])
    return reader.tokens


def _plain_numerals(text: str) -> str:
    """Return text with ½ as 1/2, Ⅻ as XII and the like, and with ² and ³ apart from the word before them."""
    if text.isascii():
        return text
    text = _OTHER_NUMERALS.sub(lambda match: " " + unicodedata.normalize("NFKC", match[0]), text)
    text = re.sub(r"(?<=\d)[\u00a0\u2009\u202f](?=\d{3}\b)", ",", text).replace("⁄", "/")
    text = re.sub(r"(?<=\d)[º˚]", "°", text)
    return re.sub(r"(\d ?(?:[kc]?m|ft)²|\d ?c?m³)|([²³])", lambda match: match[1] or f" {match[2]} ", text)


class _Reader:
    """Collects tokens. A mark that may or may not be said, such as the dash of a range, leads into the next token."""

    def __init__(self, known: Container[str], own: Container[str], capitals_stand_out: bool) -> None:
        self.tokens: list[list[Reading]] = []
        self._known, self._own, self._capitals_stand_out = known, own, capitals_stand_out
        self._text, self._previous_word = "", ""
        self._lead_in: Phrases = []

    def read(self, text: str) -> None:
        self._text, self._previous_word = re.sub(r"\s+", " ", _plain_numerals(with_apostrophes(text))), ""
        position = 0
        while piece := _PIECE.search(self._text, position):
            typed, start, position = piece[0], piece.start(), piece.end()
            may_be_figure = not piece.lastgroup or typed.lower() in _CURRENCY_CODES
            if may_be_figure and (end := self._figure(start)) > start:
                position = end
            elif piece.lastgroup == "word":
                self._word(typed, start, position)
            elif piece.lastgroup:
                self._abbreviation(typed.lower())
            else:
                self._mark(typed, start)
        self._lead_in = []

    def _add(self, phrases: Phrases) -> None:
        if self._lead_in:
            phrases, self._lead_in = each(self._lead_in, phrases), []
        self.tokens.append([tuple(phrase.split()) for phrase in dict.fromkeys(phrases)])

    def _figure(self, start: int) -> int:
        """Read a figure if one starts here, and return where it ends."""
        said, end = read_figure(self._text, start, self._previous_word.lower(), self._own)
        for phrases in said:
            self._add(phrases)
            self._previous_word = ""
        return end

    def _word(self, typed: str, start: int, end: int) -> None:
        if "'" in typed and (typed.lower() not in self._known or typed[0] == typed[-1]):
            typed = typed.strip("'")
        if "-" in typed and typed.lower() not in self._known:
            *leading, typed = typed.split("-")
            for part in leading:
                self._word(part, start, start)
        word = typed.lower()
        if word in self._own:
            self._add([word])
        elif word in SIGNS:
            self._add(SIGNS[word])
        elif numerals := self._roman(typed):
            self._add(numerals)
        elif word in ABBREVIATIONS or word in BEFORE_NUMBERS:
            self._add(self._shortened(typed, start, end))
        else:
            self._add(self._as_word_or_letters(typed))
        self._previous_word = typed

    def _as_word_or_letters(self, typed: str) -> Phrases:
        """A word that the dictionary lacks is given its letters' names when it is pronounced."""
        word = typed.lower()
        in_capitals = typed.isupper() and typed.isalpha() and typed.isascii() and 1 < len(typed) <= LONGEST_ACRONYM
        return [word, _dotted(word)] if in_capitals and self._capitals_stand_out and word in self._known else [word]

    def _shortened(self, typed: str, start: int, end: int) -> Phrases:
        word, following = typed.lower(), self._text[end : end + 3]
        before_number = bool(re.match(r"\.? ?\d", following))
        before_stop = following.startswith(".")
        if word in BEFORE_NUMBERS and not before_number:
            return self._as_word_or_letters(typed)
        longer = BEFORE_NUMBERS.get(word) or ABBREVIATIONS[word]
        if word not in self._known:
            return [*longer, f"{word}." if f"{word}." in self._known else _dotted(word)]
        itself = self._as_word_or_letters(typed)
        if word in BEFORE_NUMBERS:
            return longer + itself if before_stop else itself + longer
        after_number = re.search(r"\d[ -]?$", self._text[max(start - 2, 0) : start])
        if word not in ALSO_WORDS or before_number or after_number:
            return longer + itself
        return itself + longer if before_stop or following.startswith(",") else itself

    def _roman(self, typed: str) -> Phrases:
        """Return the readings of a word that may be a Roman numeral, or else none."""
        numeral = typed.removesuffix("'s")
        if numeral.strip("IVXLCDMivx") or not (value := numbers.from_roman(numeral.upper())):
            return []
        word, is_word = typed.lower(), numeral.lower() in self._known
        numbered = self._previous_word.lower() in NUMBERED
        is_numeral = (
            (numeral.isupper() and len(numeral) > 1)
            or (numeral.islower() and not is_word)
            or (numeral in ("V", "X") and self._previous_word.istitle())
            or (numbered and not numeral.lower().strip("ivx"))
        )
        if not is_numeral:
            return []
        plain = numbers.cardinal(str(value))[: 1 if value < 100 else 4]
        regnal = each(["the", ""], numbers.ordinal(str(value))[:1]) if value < 40 else []
        figures = regnal + plain if self._previous_word.istitle() else plain + regnal
        if numeral != typed:
            figures = [f"{phrase}'s" for phrase in figures]
        as_letters = [_dotted(numeral.lower()) + typed[len(numeral) :]] if len(numeral) > 1 else []
        if not is_word:
            return figures + as_letters
        return [*figures, word, *as_letters] if numbered and word != "i" else [word, *figures, *as_letters]

    def _abbreviation(self, typed: str) -> None:
        """Read one that has full stops or a slash."""
        stem, ending = typed.removesuffix("'s").rstrip("."), "'s" if typed.endswith("'s") else ""
        longer = ABBREVIATIONS.get(stem, [])
        if "/" in typed:
            self._add(longer)
        elif ending or longer or f"{stem}." in self._known:
            self._add([f"{stem}.{ending}", *longer])
        else:
            for letter in stem.split("."):
                self._add([f"{letter}."])
        self._previous_word = ""

    def _mark(self, mark: str, position: int) -> None:
        before, after = self._text[max(position - 6, 0) : position], self._text[position + 1 : position + 6]
        if lead_in := _lead_in(mark, before, after, self._previous_word.lower()):
            self._lead_in = each(self._lead_in[:4] or "", lead_in)
        elif said := _sign(mark, before, after):
            self._add(said)
        if mark not in ".-":
            self._previous_word = ""


def _dotted(word: str) -> str:
    return "".join(f"{letter}." for letter in word)


def _lead_in(mark: str, before: str, after: str, previous_word: str) -> Phrases:
    """Return what may be said for a mark before the next token; the empty phrase if it may also be silent."""
    number_follows = bool(re.match(r"[$£€]?\.?\d", after))
    joins = before[-1:].isalnum() and after[:1].isalnum()
    if mark in DASHES:
        if number_follows and not re.search(r"[\w%°).–-]$", before):
            return ["minus", "negative", "", "to"]
        if re.search(r"\d(%|°|st|nd|rd|th|s| ?[ap]m)? ?$", before, re.IGNORECASE) and re.match(r" ?[$£€]?\.?\d", after):
            return ["minus", "to"] if mark == "−" else ["to", "", "minus", "through", "dash", "and"]
        return ["", "to", "through"] if mark == "–" and joins else []
    if mark == "/" and (joins or before[-1:] + after[:1] == "  " or re.search(r"[\d%]$", before)):
        return ["", "slash", "per", "or", "over", "a"]
    if mark == "." and joins:
        return ["dot", ""] if _DOMAIN.match(after) or previous_word == "www" else ["", "dot", "point"]
    if mark == ":" and after.startswith("//"):
        return ["", "colon slash slash"]
    if mark == ":" and before[-1:].isdecimal() and number_follows:
        return ["to", ""]
    if mark == "," and before[-1:].isdecimal() and number_follows:
        return ["", "point", "comma"]
    if mark == "_" and joins:
        return ["", "underscore"]
    if mark == "#" and after[:1].isalnum():
        return ["number", "", "pound", "hashtag"] if number_follows else ["hashtag", "", "hash", "pound"]
    return []


def _sign(mark: str, before: str, after: str) -> Phrases:
    """Return what is said for a sign; nothing for punctuation and ornament."""
    if mark in "*<>~^=\\#" and mark in (before[-1:], after[:1]) and mark + after[:1] != "==":
        return []  # a rule, an arrow or emphasis
    stands_alone = not (before[-1:] + after[:1]).strip(" .,;:?!()\"'")
    number_follows = bool(re.match(r"=? ?[-$£€]?\.?\d", after))
    if mark in "<>":
        between = len(before.strip()) > 0 and before[-1:] + after[:1] == "  "
        return SIGNS[mark] if number_follows or between else []
    if mark in "*~^\\" and not (stands_alone or number_follows or (before[-1:].isalnum() and after[:1].isalnum())):
        return []
    if mark in SIGNS:
        return SIGNS[mark]
    if mark in CURRENCIES:
        one, many = CURRENCIES[mark][:2]
        return [many, one, f"{one} sign"]
    if mark != "|" and unicodedata.category(mark) in ("Sc", "Sm"):
        return [" ".join(re.findall("[a-z]+", unicodedata.name(mark).lower().removesuffix(" sign")))]
    return []
