"""What the three shipped models hear. espeak-ng speaks the other languages, and so says which sound is where."""

import shutil

import numpy as np
import pytest
from conftest import missing, run

import afr
from afr.io.model import ModelFolder
from afr.language.english.pronouncer import EnglishPronouncer

EIGHT = ["LIP-LOC", "LIP-OPEN", "TT-LOC", "TT-OPEN", "TB-LOC", "TB-OPEN", "VEL", "GLOT"]


@pytest.fixture(scope="module")
def speak(tmp_path_factory):
    shutil.which("espeak-ng") or missing("espeak-ng")
    folder = tmp_path_factory.mktemp("spoken")

    def to_file(language, text):
        run("espeak-ng", "-v", language, "-s", 130, "-w", path := folder / f"{text}.wav", text)
        return path

    return to_file


def mean_in_vowel(path, ipa, feature, value):
    model = afr.load_model(language="ipa")
    vowel, analysis = model.align(path, ipa).phones[1], model.analyze(path)
    return analysis.mean(vowel.start, vowel.end)[feature][analysis.values[feature].index(value)]


def test_every_model_reports_the_same_features():
    english, universal = (afr.load_model(name).values() for name in ("english", "universal"))
    assert list(english) == list(universal)
    assert list(english)[:12] == [*EIGHT, "manner", "place", "voicing", "phone"]
    assert {"tcl", "ay"} <= set(english["phone"]) and {"t͡ʃ", "y", "aː"} <= set(universal["phone"])
    for language, wanted in (("en", english), ("fr", universal)):
        accurate = ModelFolder("accurate", language).manifest
        assert list(accurate.networks[accurate.roles.align].tasks) == list(wanted)


def test_a_vowel_is_more_nasal_before_a_nasal(sentence):
    """The vowel of 'pound' against that of 'password'."""
    phones, analysis = afr.align(sentence.source, sentence.text).phones, afr.analyze(sentence.source)
    nasal, oral = (next(phone for phone in phones if phone.label == vowel) for vowel in ("AW1", "AE1"))
    in_pound, in_password = (analysis.mean(vowel.start, vowel.end)["VEL"][1] for vowel in (nasal, oral))
    assert in_password < min(in_pound - 0.1, 0.5)


def test_a_sound_is_not_cut_where_its_length_mark_becomes_likelier():
    phones = np.repeat([[0.6, 0.4, 0, 0], [0.1, 0.9, 0, 0], [0, 0, 1, 0]], 5, axis=0)
    analysis = afr.Analysis(0.15, {"phone": ["a", "aː", "n", "sil"]}, {"phone": phones}, in_ipa=True)
    assert analysis.intervals("phone") == [(0, 0.1, "aː"), (0.1, 0.15, "n")]


def test_a_sound_is_not_cut_between_near_neighbours_but_is_between_others():
    phones = np.repeat([[0.55, 0.45, 0, 0], [0.35, 0.65, 0, 0], [0, 0, 1, 0]], [5, 5, 2], axis=0)
    analysis = afr.Analysis(0.12, {"phone": ["ɕ", "ʃ", "i", "sil"]}, {"phone": phones}, in_ipa=True)
    assert analysis.intervals("phone") == [(0, 0.1, "ʃ"), (0.1, 0.12, "i")]


def test_the_prior_favours_a_common_word_only_on_a_long_list(words):
    model, clip = afr.load_model(), next(u.source for u in words if u.text == "eight")
    rare = [word for word in EnglishPronouncer.dictionary() if len(word) > 11][:4000]

    def gain(others):
        listed = ["eight", "ape", *others]
        scores = [model.recognize(clip, listed, nbest=2, reject=False, prior=prior) for prior in (True, False)]
        with_prior, without = ({one.word: one.score for one in own.hypotheses} for own in scores)
        return with_prior["eight"] - with_prior["ape"] - without["eight"] + without["ape"]

    assert abs(gain([])) < 0.01 and gain(rare) > 0.1


def test_rounding_is_heard(speak):
    spread, rounded = (mean_in_vowel(speak("it", word), word, "rounding", "rounded") for word in ("si", "su"))
    assert spread < 0.5 < rounded


def test_a_phone_that_training_never_held_is_told_from_others_by_its_features(speak):
    heard = ModelFolder("universal").network("network").weights.arrays["units"]
    assert not {"ipa:ɱ", "ipa:ɢ", "ipa:ɮ"} & set(heard)
    assert afr.recognize(speak("es", "ama"), ["aɱa", "aɢa", "aɮa"], language="ipa", reject=False).word == "aɱa"
    assert afr.recognize(speak("it", "aga"), ["aɱa", "aɢa", "aɮa"], language="ipa", reject=False).word == "aɢa"


def test_a_result_does_not_depend_on_the_phones_of_earlier_calls(speak):
    path, model = speak("fr", "bonjour"), afr.load_model(language="ipa")
    first = model.align(path, "bɔ̃ʒuʁ")
    model.align(path, "ɓõːʐʉʀ")
    assert model.align(path, "bɔ̃ʒuʁ") == first


@pytest.mark.slow
def test_the_accurate_model_downloads_its_encoder_and_does_all_three(sentence, words, speak):
    model, september = afr.load_model("accurate"), next(u.source for u in words if u.text == "september")
    ours, small = (own.align(sentence.source, sentence.text).words for own in (model, afr.load_model()))
    assert np.median([abs(one.start - other.start) for one, other in zip(ours, small, strict=True)]) <= 0.02
    assert model.analyze(september).intervals("manner")[0].label == "fric"
    assert model.recognize(september, ["September", "December"]).word == "September"
    assert (
        afr.recognize(speak("fr", "septembre"), ["septembre", "octobre"], model="accurate", language="fr").word
        == "septembre"
    )
