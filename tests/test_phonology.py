import numpy as np
import pytest

from afr.errors import InputError
from afr.io.tables import read_feature_table
from afr.phonology.frames import frame_labels, labels_closures
from afr.phonology.rules import Phonology
from afr.phonology.spoken import readings
from afr.phonology.table import ARTICULATORY, LANDMARKS
from afr.phonology.views import feature_classes, phone_classes, unit_values
from afr.records import Interval

ARTICULATION, MANNER_PLACE = read_feature_table(ARTICULATORY), read_feature_table(LANDMARKS)


def values(feature, phones, **options):
    labels = frame_labels(phones, 0.005 + 0.01 * np.arange(8), ARTICULATION, **options)
    column = labels[:, list(ARTICULATION.features).index(feature)]
    return [ARTICULATION.features[feature][label] if label >= 0 else None for label in column]


def test_a_stop_gives_two_thirds_to_its_closure_and_silence_is_left_out():
    phones = [Interval(0, 0.01, "sil"), Interval(0.01, 0.07, "p")]
    assert values("LIP-OPEN", phones) == [None, *["closed"] * 4, *["critical"] * 2, None]
    assert values("LIP-OPEN", phones, closures_labelled=True) == [None, *["critical"] * 6, None]
    assert labels_closures(ARTICULATION, {"tcl", "t"}) and not labels_closures(ARTICULATION, {"t", "ay"})


def test_only_nasalisation_changes_a_value():
    phones = [Interval(0, 0.04, "ay_cr_n"), Interval(0.04, 0.08, "ay_vl")]
    assert values("VEL", phones) == ["open"] * 4 + ["closed"] * 4
    assert values("GLOT", phones) == ["critical"] * 8


@pytest.mark.parametrize(
    ("label", "ipa", "expected"),
    [("AY1", False, "ay"), ("H#", False, "sil"), ("t͡ʃ", True, "ch"), ("ˈiː", True, "iy"), ("ẽ", True, "ey_n"),
     ("ɾ̃", True, "nx"), ("ç", True, "hh"), ("n̩", True, "en"), ("j", True, "y"), ("spn", True, "sil")],
)  # fmt: skip
def test_labels_are_normalised(label, ipa, expected):
    assert ARTICULATION.normalise(label, ipa=ipa) == expected


@pytest.mark.parametrize(("label", "ipa"), [("xx", False), ("ih_zz", False), ("y", True), ("ʕ", True)])
def test_unknown_labels_are_named(label, ipa):
    with pytest.raises(InputError, match=f"'{label}'"):
        ARTICULATION.normalise(label, ipa=ipa)


@pytest.mark.parametrize(
    ("phones", "variant"),
    [("AE K T", "ae kcl tcl"), ("T IY", "t iy"), ("S IH T IY", "s ih dx iy"), ("B AH1 T AH0 N", "bcl b ah q en"),
     ("L IH T AH L", "l ih dx el"), ("F AE M AH L IY", "f ae m l iy"), ("S EH N S", "s eh n tcl t s"),
     ("P OW S T M AH N", "pcl p ow s m ax n"), ("T R IY", "ch r iy"), ("T UW", "t ux")],
)  # fmt: skip
def test_rules_add_variants_and_keep_the_dictionarys_form(phones, variant):
    phonology = Phonology(MANNER_PLACE, list(MANNER_PLACE.rules), 3)
    variants = phonology.variants((tuple(phones.split()),))
    assert variant.split() in [phonology.names(one.units) for one in variants]
    assert variants[0] == (phonology.spell(phones.split())[0], 0)


def test_rules_do_not_reach_across_words():
    phonology = Phonology(MANNER_PLACE, list(MANNER_PLACE.rules), 3)
    lexicon = [[("IH", "N")], [("S", "IH", "T")], [("IY",)], [("K", "AE", "T")]]
    alone = {(n, units): count for n, own in enumerate(lexicon) for units, count in phonology.variants(tuple(own))}
    assert phonology.expand(lexicon) == alone


def test_allophones_reach_across_words_and_keep_the_number_of_units():
    phonology = Phonology(MANNER_PLACE, [], 0)
    before, after = (
        [phonology.units.index(u) for u in text.split()] for text in ("sil hh iy hh ae", "sil hh iy hv ae")
    )
    assert phonology.renamer(["hh -> hv / VOWEL _"])(before) == after
    with pytest.raises(InputError, match="one phone"):
        phonology.renamer(["hh -> 0 / VOWEL _"])


def test_views_have_the_papers_class_counts_and_rare_pairs_are_tied():
    manner, place, _ = unit_values(MANNER_PLACE).values()
    assert [len(np.unique(feature_classes(own))) for own in (manner, place)] == [9 + 81, 8 + 64]
    counts = np.zeros((len(manner) + 1, len(manner)))
    counts[1, 5], counts[2, 5], counts[3, 5] = 100, 30, 30
    classes = phone_classes(counts, manner, 50)
    assert (classes == classes[1, 5]).sum() == 1 and classes[2, 5] == classes[3, 5] != classes[2, 6]


@pytest.mark.parametrize(
    ("text", "spoken"),
    [("“Don’t,” she said—twice.", "don't she said twice"), ("In 1984, 21st", "in nineteen eighty four twenty first"),
     ("$5.50 & 3.14%", "five dollars fifty cents and three point one four percent"),
     ("half-baked [um er]", "half baked [um er]")],
)  # fmt: skip
def test_typed_text_becomes_words(text, spoken):
    assert " ".join(word for token in readings(text, ()) for word in token[0]) == spoken
