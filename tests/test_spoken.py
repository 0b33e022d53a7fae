"""From typed text to what people say."""

import random
from pathlib import Path

import numpy as np
import pytest

import afr
from afr.io.audio import read_audio
from afr.io.tables import read_feature_table
from afr.language.english import abbreviations, numbers
from afr.language.english.pronouncer import EnglishPronouncer
from afr.phonology.rules import Phonology
from afr.phonology.table import LANDMARKS

PHONOLOGY = Phonology(read_feature_table(LANDMARKS), [], 0)


def pronouncer(*texts, own=()):
    return EnglishPronouncer(texts, {word: [("K", "AA1")] for word in own}, PHONOLOGY)


def likeliest(text, own=()):
    return " ".join(word for token in pronouncer(text, own=own).readings(text) for word in token[0])


def can_be_said(text, spoken):
    left = {tuple(spoken.split())}
    for token in pronouncer(text).readings(text):
        left = {rest[len(one) :] for rest in left for one in token if rest[: len(one)] == one}
    return () in left


def cases(table):
    return [[cell.strip() for cell in line.split(" | ")] for line in table.strip().splitlines()]


LIKELIEST = """
    “Don’t,” she said—twice.    | don't she said twice
    don`t don´t `quoted' O′Brien | don't don't quoted o'brien
    \ufb01ne pass\u00adword\u200b half\u2011cooked \uff2fK | fine password half cooked ok
    (um) [er] <so> *very* >> ♪  | um er so very
    In 1984, 21st               | in nineteen eighty four twenty first
    $5.50 & 3.14%               | five dollars fifty cents and three point one four percent
    $100 thousand               | one hundred thousand dollars
    £2.5m, $5k, 5€              | two point five million pounds five thousand dollars five euros
    $5-10 million               | five to ten million dollars
    $0.99 $1                    | ninety nine cents one dollar
    2/3 ¾ 24/7                  | two thirds three quarters twenty four seven
    1 1/2 or 1½                 | one and a half or one and a half
    August 27                   | august twenty seventh
    8/27/1984                   | august twenty seventh nineteen eighty four
    1984-08-27                  | august twenty seventh nineteen eighty four
    Sept. 3                     | september third
    -5, (−.5), "-2"             | minus five minus point five minus two
    10–20%                      | ten to twenty percent
    COVID-19                    | covid nineteen
    3:05pm                      | three oh five pm
    (555) 123-4567              | five five five one two three four five six seven
    1 kg, 5km, 20°C, 3 m²       | one kilogram five kilometers twenty degrees celsius three square meters
    5 in a row                  | five in a row
    #1 No. 2 no                 | number one number two no
    XII, Henry VIII             | twelve henry the eighth
    I MIX it                    | i mix it
    the 1980s                   | the nineteen eighties
    x² ≤ 4                      | x squared less than or equal to four
    Prof. Lee vs. Dr. Sun       | professor lee versus dr sun
    me@example.com              | me at example dot com
"""
POSSIBLE = """
    $100 thousand  | a hundred thousand dollars
    $3.50          | three fifty
    a $5 bill      | a five dollar bill
    27 August      | the twenty seventh of august
    August 27      | august twenty seven
    3/4/05         | the third of april two thousand five
    2/3            | two out of three
    1500           | fifteen hundred
    2005           | two thousand and five
    room 205       | room two oh five
    123,456        | a hundred and twenty three thousand four hundred and fifty six
    10 000         | ten thousand
    14:45          | quarter to three
    9:00           | nine o'clock
    3:1            | three to one
    1-800-555-0100 | one eight hundred triple five oh one hundred
    5'10"          | five foot ten
    World War I    | world war one
    chapter iv     | chapter four
    the WHO        | the w.h.o.
    and/or         | and slash or
    press * or #   | press star or pound
    e.g. 4x4       | for example four by four
"""


@pytest.mark.parametrize(("text", "spoken"), cases(LIKELIEST))
def test_the_likeliest_reading(text, spoken):
    assert likeliest(text) == spoken


@pytest.mark.parametrize(("text", "spoken"), cases(POSSIBLE))
def test_another_reading_is_offered(text, spoken):
    assert can_be_said(text, spoken)


def test_ordinary_words_have_one_reading():
    for text in ("Then I did mix it. No, I sat in the sun", "IT IS WHO WE ARE"):
        assert all(len(token) == 1 for token in pronouncer(text).readings(text))


@pytest.mark.parametrize(
    ("text", "phones"),
    cases("""
        VCR     | V IY S IY AA R
        VCRs    | V IY S IY AA R Z
        PDF's   | P IY D IY EH F S
        MP3     | EH M P IY TH R IY
        NASA    | N AE S AH
        uhhuh   | AH HH AH
        Mm-hmm  | M HH M
        um-hum  | AH M HH AH M
        hmmmmm  | HH M
        5/12    | F AY V T W EH L F TH S
    """),
)
def test_acronyms_and_fillers_need_no_guess(text, phones):
    speaker = pronouncer(text)
    assert [phone.rstrip("012") for phone in speaker.text(text)[0]] == phones.split()
    assert not speaker.warnings()


def test_every_word_that_we_supply_is_in_the_dictionary():
    speaker, tables = pronouncer(), ("SIGNS", "CURRENCIES", "SCALES", "UNITS", "ABBREVIATIONS", "BEFORE_NUMBERS")
    phrases = [phrase for name in tables for said in getattr(abbreviations, name).values() for phrase in said]
    for digits in map(str, [*range(101), 10**3, 10**6, 10**9, 10**12]):
        forms = numbers.cardinal(digits) + numbers.ordinal(digits)
        phrases += [*forms, *map(numbers.plural, forms), *numbers.decimal(f"{digits}.5")]
    assert all(speaker.phrase(phrase.split()) for phrase in phrases) and not speaker.warnings()


def test_no_digit_vanishes_and_no_reading_is_empty():
    chance = random.Random(0)
    pieces = [*"0123456789" * 2, *"-–−.,:/'\"$£%#°½²٣ ()e+<_", "00", "12", " ", "th", "s", "k", "m", "May", "IV", "a.m"]
    speaker = pronouncer(own=["1:", "k'"])
    for _ in range(3000):
        text = "".join(chance.choices(pieces, k=chance.randint(1, 9)))
        tokens = speaker.readings(text)
        assert all(token and all(token) for token in tokens), text
        assert tokens or not any(map(str.isalnum, text)), text
        words = {word for token in tokens for reading in token for word in reading}
        assert not any(letter.isnumeric() for word in words - {"1:"} for letter in word), text
    assert len(likeliest("7" * 5000).split()) == 5000


@pytest.mark.parametrize(
    ("text", "spoken"),
    cases("""
        ka ka: ka' ka`           | ka ka: ka' ka`
        “Ka:,” (ka’). ka:—ka'    | ka: ka' ka: ka'
        ka:, ka; ‘ka’ 'ka:'      | ka: ka ka ka:
        ma3, C++. [noise] <unk>! | ma3 c++ [noise] <unk>
        !xo ma3-ma3 ka´          | !xo ma3 ma3 ka'
        5, -5 5.5 XII            | 5 minus five five point five xii
        नमस्ते!                    | नमस्ते
    """),
)
def test_the_users_spelling_wins(text, spoken):
    own = ["ka", "ka:", "ka'", "ka`", "ma3", "c++", "[noise]", "<unk>", "!xo", "5", "xii", "नमस्ते"]
    assert likeliest(text, own) == spoken


def test_an_entry_of_a_list_does_not_take_anothers_reading():
    five = ("F", "AY1", "V")
    assert five in pronouncer("$5").text("$5")
    speaker = pronouncer("-5", "$5", "5")
    assert [five in speaker.text(entry) for entry in ("-5", "$5", "5")] == [False, False, True]


@pytest.mark.parametrize(
    ("text", "spoken"),
    cases("""
        $100 thousand | one hundred thousand dollars
        August 27     | august twenty seventh
        August 27     | august twenty seven
        -5%           | minus five percent
        XII           | twelve
        #9            | number nine
    """),
)
def test_the_aligner_picks_the_reading_that_was_said(words, text, spoken):
    clips = [read_audio(Path(next(u.source for u in words if u.text == word)), 16000) for word in spoken.split()]
    assert [word.label for word in afr.align(np.concatenate(clips), text, sample_rate=16000).words] == spoken.split()
