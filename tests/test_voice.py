from pathlib import Path

import numpy as np
import parselmouth
import pytest
from conftest import ROOT
from sklearn.discriminant_analysis import LinearDiscriminantAnalysis

import afr
from afr.acoustic.nasality import NASALITY, with_nasality, write_nasality
from afr.acoustic.weights import Weights
from afr.features import periodicity as periodicity_module
from afr.features.periodicity import periodicity
from afr.io.audio import read_audio
from afr.phonology import ipa
from afr.training import nasal_vowels
from local.evaluation.voice import marks_beside_nasals

RATE = 16000


def buzz(pitch, seconds=1.0, rate=RATE):
    turns = 2 * np.pi * pitch * np.arange(int(seconds * rate)) / rate
    return (0.1 * sum(np.sin(harmonic * turns) / harmonic for harmonic in range(1, 7))).astype(np.float32)


def voiced(samples):
    return afr.analyze(samples, sample_rate=RATE).probability("voicing", "voiced") > 0.5


@pytest.fixture(scope="module")
def samples(sentence):
    return read_audio(Path(sentence.source), RATE)


@pytest.mark.parametrize("rate", [8000, 16000, 44100])
def test_any_pitch_is_periodic_and_noise_is_not(rate):
    for pitch in (65, 110, 233, 377, 610):
        assert periodicity(buzz(pitch, rate=rate), rate).strength[10:-10].min() > 0.9
    noise = periodicity(np.random.default_rng(0).normal(0, 0.1, rate), rate)
    assert len(noise.strength) == 100 and np.median(noise.strength) < 0.6
    assert noise.decibels.mean() == pytest.approx(10 * np.log10(0.01 * 745 / (rate / 2)), abs=1.5)


def test_periodicity_is_centred_and_has_no_seams(monkeypatch):
    burst = np.pad(buzz(200, 0.3), (RATE // 2, RATE // 5))
    whole = periodicity(burst, RATE, 0.001)
    loud = np.flatnonzero(whole.decibels > whole.decibels.max() - 3.5)
    assert (loud[0], loud[-1]) == pytest.approx((500, 800), abs=2)
    monkeypatch.setattr(periodicity_module, "_BLOCK", 7)
    np.testing.assert_allclose(periodicity(burst, RATE, 0.001), whole, atol=0.01)


def test_voicing_agrees_with_praat_and_survives_hum(samples):
    clean, pitch = voiced(samples), parselmouth.Sound(samples, RATE).to_pitch()
    assert np.mean(clean == [pitch.get_value_at_time(0.01 * frame + 0.005) > 0 for frame in range(len(clean))]) > 0.92
    padded = np.pad(samples, RATE)
    hum = buzz(60, 10)[: len(padded)]
    humming = voiced(padded + hum * samples.std() / hum.std() / 10)
    assert not humming[:90].any() and not humming[-90:].any() and np.mean(humming[100:-100] == clean) > 0.92


def test_a_whisper_is_voiceless_though_its_glottis_is_the_dictionarys(samples):
    envelope = parselmouth.praat.call(parselmouth.Sound(samples, RATE), "To LPC (burg)", 16, 0.025, 0.005, 50)
    breath = parselmouth.Sound(np.random.default_rng(0).normal(size=len(samples)), RATE)
    whisper = parselmouth.praat.call([breath, envelope], "Filter", True).values[0]
    analysis = afr.analyze(0.3 * whisper / abs(whisper).max(), sample_rate=RATE)
    assert analysis.best("voicing").count("voiced") < analysis.best("GLOT").count("critical") / 3


def test_voice_may_enter_a_pause_that_every_other_tier_leaves_empty():
    voicing = np.repeat([[1, 0, 0], [0, 0, 1]], [8, 4], axis=0)
    phone = np.repeat([[1, 0], [0, 1]], [5, 7], axis=0)
    values = {"voicing": ["voiced", "voiceless", "sil"], "phone": ["a", "sil"]}
    analysis = afr.Analysis(0.12, values, {"voicing": voicing, "phone": phone})
    assert analysis.intervals("voicing") == [(0, 0.08, "voiced")] and analysis.intervals("phone") == [(0, 0.05, "a")]


def test_live_voicing_is_that_of_the_recording(samples):
    stream = afr.load_model().stream(analyze=True)
    pieces = [piece for part in np.array_split(samples, 30) for piece in stream.feed(part)] + stream.finish()
    live = np.concatenate([piece.probability("voicing", "voiced") for piece in pieces])
    assert np.mean((live > 0.5) == voiced(samples)) > 0.985


def test_a_vowel_stays_nasal_when_the_recording_ends_before_its_nasal_consonant(sentences):
    def nasality(followers):
        found = [
            (sentence.source, vowel)
            for sentence in sentences
            for before, vowel, after in zip(sentence.phones, sentence.phones[1:], sentence.phones[2:])
            if vowel.label in ("ae", "aa", "eh", "ah", "aw", "ay") and vowel.end - vowel.start > 0.1
            if after.label in followers and before.label not in ("m", "n")
        ]
        for source, (start, end, _) in found[:12]:
            cut = read_audio(Path(source), RATE)[: int((end - 0.02) * RATE)]
            yield afr.analyze(cut, sample_rate=RATE).mean(start + 0.02, end - 0.02)["VEL"][1]

    nasal, oral = (np.mean(list(nasality(followers))) for followers in (("m", "n"), ("t", "d", "s")))
    assert nasal > 0.33 > oral


@pytest.mark.parametrize(
    ("phones", "expected"),
    [("s b a d i", 0), ("s b a n t", 1), ("s m a n i", 3), ("s b ã d i", 8), ("s b a n i", None), ("n d a d i", None)],
)
def test_only_vowels_that_are_surely_nasal_or_oral_teach(phones, expected):
    assert nasal_vowels.nasality_of([ipa.sounds_of(phone)[0] for phone in phones.split()]) == expected


def test_the_discriminant_is_scikit_learns_without_shrinkage(monkeypatch):
    monkeypatch.setattr(nasal_vowels, "_SHRINKAGE_STEPS", 0)
    monkeypatch.setattr(nasal_vowels, "_PRIOR_LOG_ODDS", 0)
    random = np.random.default_rng(0)
    nasal, oral = random.normal(size=(2, 4000, 3)) @ random.normal(size=(3, 3)) + [[[1, 2, 0]], [[0, 1, 0]]]
    theirs = LinearDiscriminantAnalysis().fit(np.vstack([oral, nasal]), np.repeat([0, 1], 4000))
    np.testing.assert_allclose(nasal_vowels.discriminant(nasal, oral), [*theirs.coef_[0], *theirs.intercept_], 0.01)


def test_a_head_goes_only_to_its_own_trunk(tmp_path):
    write_nasality(tmp_path, {b"one": np.array([1, 2, 3], np.float32)}, [np.zeros((1, 2))] * 3)
    assert with_nasality(Weights(b"one", {}), tmp_path).arrays[f"{NASALITY}.weight"].tolist() == [[1, 2]]
    assert not with_nasality(Weights(b"other", {}), tmp_path).arrays


def test_only_vowels_beside_a_nasal_are_scored():
    assert marks_beside_nasals(["ih_n_cr", "n", "ae", "t", "ah_n"]) == [True, None, False, None, None]


def test_the_manuals_example_runs(sentence, capsys):
    example = (ROOT / "docs/voicing-and-nasality.md").read_text().split("```python\n")[1].split("```")[0]
    exec(example.replace("recordings/prompt.wav", sentence.source))
    assert "n    voiced 1.00  nasal 0." in capsys.readouterr().out
