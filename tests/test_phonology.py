import numpy as np
import pytest
from conftest import run

from afr.errors import InputError
from afr.io.archive import read_archive
from afr.io.tables import read_feature_table
from afr.phonology.frames import frame_labels, speakers_with_closures
from afr.phonology.rules import Phonology
from afr.phonology.table import ARTICULATORY, LANDMARKS, FeatureTable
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


def transcription(labels):
    return [Interval(0.03 * n, 0.03 * (n + 1), label) for n, label in enumerate(labels.split())]


def test_a_closure_label_makes_only_its_own_stop_a_release():
    assert values("LIP-OPEN", transcription("pcl p p")) == [*["closed"] * 3, *["critical"] * 3, "closed", "closed"]
    assert values("LIP-OPEN", transcription("tcl p"))[3:6] == ["closed", "closed", "critical"]


def test_closures_are_the_rule_only_for_speakers_who_have_them_before_most_stops():
    timit, plain = [transcription("sil t ah kcl k ih tcl ch")] * 10, [transcription("t ah k ih ch")] * 10
    speakers = {"timit": timit, "plain": [*plain, transcription("tcl t")], "brief": [transcription("tcl t")]}
    assert speakers_with_closures(ARTICULATION, speakers) == {"timit"}
    assert speakers_with_closures(ARTICULATION, {"a": timit, "brief": [transcription("k aa")]}) == {"a", "brief"}


def test_one_closure_label_changes_no_other_frame_and_kaldis_suffixes_change_none(data_dir, tmp_path):
    def labels(name):
        run("steps/make_labels.py", data_dir, "feats", name, cwd=tmp_path)
        return np.concatenate([own for _, own in read_archive(tmp_path / name / "TT-OPEN.ark")])

    run("steps/make_feats.py", "--nj", 1, data_dir, "feats", cwd=tmp_path)
    clean, rows = labels("clean"), [line.split() for line in (data_dir / "phones.ctm").read_text().splitlines()]
    changed = next(row for row in rows if row[4] == "t")
    changed[4] = "tcl"
    lines = (f"{' '.join(row[:4])} {row[4].upper()}_{'BIES'[n % 4]}\n" for n, row in enumerate(rows))
    (data_dir / "phones.ctm").write_text("".join(lines))
    frames = np.flatnonzero(labels("edited") != clean)
    assert 0 < len(frames) == np.ptp(frames) + 1 <= 100 * float(changed[3])


def test_only_nasalization_changes_a_value():
    phones = [Interval(0, 0.04, "ay_cr_n"), Interval(0.04, 0.08, "ay_vl")]
    assert values("VEL", phones) == ["open"] * 4 + ["closed"] * 4
    assert values("GLOT", phones) == ["critical"] * 8


@pytest.mark.parametrize(
    ("label", "ipa", "expected"),
    [("AY1", False, "ay"), ("H#", False, "sil"), ("t͡ʃ", True, "ch"), ("ˈiː", True, "iy"), ("ẽ", True, "ey_n"),
     ("ɾ̃", True, "nx"), ("ç", True, "hh"), ("n̩", True, "en"), ("j", True, "y"), ("spn", True, "sil"),
     ("AH0_I", False, "ah"), ("SIL_S", False, "sil"), ("ih_n_B", False, "ih_n"), ("ʃ_E", True, "sh"),
     ("tʰ", True, "t")],
)  # fmt: skip
def test_labels_are_normalized(label, ipa, expected):
    assert ARTICULATION.normalize(label, ipa=ipa) == expected


@pytest.mark.parametrize(
    ("label", "expected"),
    [("t", "t"), ("tʰ", "th"), ("ˈtʰ", "th"), ("tʰː", "th"), ("tʷ", "tw"), ("tʷʰ", "twh"), ("tʲ", "t"), ("aː", "aa"),
     ("ˌaː_E", "aa"), ("ãː", "aa_n"), ("a", "a"), ("t͡s", "ts"), ("ts", "ts"), ("kʲ", "kʲ"), ("k", "k")],
)  # fmt: skip
def test_a_listed_ipa_symbol_keeps_its_marks(label, expected):
    ipa = {"t": "t", "th": "tʰ", "tw": "tʷ", "twh": "tʷʰ", "a": "a", "aa": "aː", "ts": "t͡s"}
    table = FeatureTable(
        {"any": ("one",)},
        {" ".join([*ipa, "k kʲ"]): ("one",)},
        diacritics={"n": {}},
        ipa={phone: (symbol,) for phone, symbol in ipa.items()},
    )
    assert table.normalize(label, ipa=True) == expected


@pytest.mark.parametrize(("label", "ipa"), [("xx", False), ("ih_zz", False), ("y", True), ("ʕ", True)])
def test_unknown_labels_are_named(label, ipa):
    with pytest.raises(InputError, match=f"'{label}'"):
        ARTICULATION.normalize(label, ipa=ipa)


@pytest.mark.parametrize(
    ("phones", "variant"),
    [("AE K T", "ae kcl tcl"), ("T IY", "t iy"), ("S IH T IY", "s ih dx iy"), ("B AH1 T AH0 N", "bcl b ah q en"),
     ("L IH T AH L", "l ih dx el"), ("F AE M AH L IY", "f ae m l iy"), ("S EH N S", "s eh n tcl t s"),
     ("P OW S T M AH N", "pcl p ow s m ax n"), ("T R IY", "ch r iy"), ("T UW", "t ux")],
)  # fmt: skip
def test_rules_add_variants_and_keep_the_dictionarys_form(phones, variant):
    phonology = Phonology(MANNER_PLACE, list(MANNER_PLACE.rules), 3)
    variants = phonology.variants((tuple(phones.split()),))
    assert variant.split() in [[phonology.units[unit] for unit in one.units] for one in variants]
    assert variants[0] == (tuple(unit for phone in phones.split() for unit in phonology.readings(phone)[0]), 0)


def test_rules_do_not_reach_across_words():
    phonology = Phonology(MANNER_PLACE, list(MANNER_PLACE.rules), 3)
    lexicon = [[("IH", "N")], [("S", "IH", "T")], [("IY",)], [("K", "AE", "T")]]
    alone = {(n, units): count for n, own in enumerate(lexicon) for units, count in phonology.variants(tuple(own))}
    together = zip(*phonology.spellings(lexicon))
    assert {(word, tuple(units[units >= 0])): count for units, word, count in together} == alone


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
