import random
import unicodedata

import pytest

from afr.errors import InputError
from afr.io.tables import read_feature_table
from afr.phonology import ipa
from afr.phonology.inventory import ipa_of, needed_units, with_units
from afr.phonology.rules import Phonology
from afr.phonology.sounds import alphabet, descriptors, reported_values
from afr.phonology.table import ARTICULATORY, LANDMARKS, UNIVERSAL


@pytest.mark.parametrize(
    ("spellings", "units"),
    [
        ("t͡ʃ tʃ t͜ʃ ʧ ˈtʃ", "t̚ t͡ʃ"),
        ("ɡ g", "ɡ̚ ɡ"),
        ("aː a: ˈaː áː aː˥˩ aː³⁵ aː35", "aː"),
        ("õ o\u0303 ṍ", "õ"),
        ("kʷʰ kʰʷ", "k̚ kʷʰ"),
        ("kʼ k' k’", "k̚ kʼ"),
        ("pː", "p̚ː p"),
        ("t̚", "t̚"),
        ("ŋ̊ ŋ̥", "ŋ̥"),
        ("ᵐb mb m͡b", "m b̚ b"),
        ("k͡p kp", "k̚ p"),
        ("aɪ a͡ɪ", "a ɪ"),
        ("e̞ e̝ ë", "e"),
    ],
)
def test_every_way_to_type_a_phone_gives_the_same_units(spellings, units):
    assert {ipa.units_of(spelling) for spelling in spellings.split()} == {tuple(units.split())}


@pytest.mark.parametrize("symbol", ["", "AA1", "ahh", "xx", "ˈ", "ː", "5", "a b", "ж", "ʰ"])
def test_other_symbols_are_no_phones(symbol):
    assert not ipa.is_phone(symbol)


def test_a_word_is_cut_into_phones_as_typed():
    assert ipa.phones_of("ˈtʃaɪ.nə") == ["tʃ", "aɪ", "n", "ə"]
    assert ipa.phones_of("ᵐbaⁿdkʰɔ̃ː˥˩") == ["ᵐb", "a", "ⁿd", "kʰ", "ɔ̃ː"]
    assert ipa.phones_of("kæt.ʃɪp") == ["k", "æ", "t", "ʃ", "ɪ", "p"]
    with pytest.raises(InputError, match="'ж' in 'aжa' is not IPA"):
        ipa.phones_of("aжa")


def test_any_run_of_ipa_gives_phones_whose_units_name_themselves():
    chance, table = random.Random(0), read_feature_table(UNIVERSAL)
    letters = [*alphabet().letters, *alphabet().content["superscripts"], "ʧ", "g"]
    marks = ["", "", "", "", ipa.TIE, "ˈ", "˥", "\u0301", "ˑ", *alphabet().diacritics]
    for _ in range(400):
        text = "".join(chance.choice(letters) + "".join(chance.choices(marks, k=2)) for _ in range(3))
        phones = ipa.phones_of(text)
        assert phones == ipa.phones_of(unicodedata.normalize("NFC", text))
        phonology = Phonology(with_units(table, needed_units(table, phones)), list(table.rules), 2)
        for phone in filter(ipa.is_phone, phones):
            [units] = phonology.readings(phone)
            sounds = [ipa.sounds_of(phonology.units[unit]) for unit in units]
            assert sounds == [ipa.sounds_of(unit) for unit in ipa.units_of(phone)], text


def test_english_sounds_have_the_values_of_the_english_tables():
    landmarks, articulatory = read_feature_table(LANDMARKS), read_feature_table(ARTICULATORY)
    for unit in landmarks.rows:
        values = reported_values(ipa.sounds_of(ipa_of(landmarks, unit))[0])
        for table in (landmarks, articulatory):
            row = table.rows.get(unit) or table.rows[f"{unit}.1"]
            assert [values[name] for name in table.features] == [
                own[index] for own, index in zip(table.features.values(), row)
            ], unit


def test_every_sound_has_a_listed_value_of_every_reported_feature():
    for sound in alphabet().letters.values():
        assert all(reported_values(sound)[name] in values for name, values in alphabet().reported.items())


@pytest.mark.parametrize(
    ("plain", "marked", "added"),
    [("a", "ã", {"nasalized", "open-velum"}), ("p", "pʰ", {"aspirated"}), ("b", "ɓ", {"implosive"})],
)
def test_a_diacritic_only_adds_its_own_descriptors(plain, marked, added):
    first, second = (set(descriptors(ipa.sounds_of(unit)[0])) for unit in (plain, marked))
    assert second == first | added


def test_an_english_table_reads_ipa_as_its_own_phones_or_else_as_the_nearest():
    phonology = Phonology(read_feature_table(LANDMARKS), (), 0)
    wanted = {"aj": "ay", "ʉː": "uw", "cʰ": "kcl k", "ɫ̩": "el", "dʒ": "dcl jh", "ʂ": "sh", "β": "v", "ɔ̃": "ao"}
    assert {one: " ".join(phonology.units[unit] for unit in phonology.readings(one)[0]) for one in wanted} == wanted
