"""Confidences, rejection and phrases."""

from pathlib import Path

import numpy as np
import pytest
from conftest import run
from sklearn.linear_model import LogisticRegression

import afr
from afr.io.audio import convert_samples, read_audio
from afr.training.rejection_tuning import logistic
from local.prepare_commands import tightly_cut

DIGITS = ["zero", "one", "two", "three", "four", "five", "six", "seven", "eight", "nine"]


@pytest.fixture(scope="module")
def clips(words):
    return {u.text: read_audio(Path(u.source), 16000) for u in words}


@pytest.mark.parametrize("voice", [12000, 13500, 16000, 19000])
def test_digits_are_kept_in_other_voices_cut_tightly_at_8_khz(clips, voice):
    said = {digit: tightly_cut(convert_samples(clips[digit], voice, 8000), 8000) for digit in DIGITS if digit in clips}
    found = {digit: afr.recognize(samples, DIGITS, sample_rate=8000).word for digit, samples in said.items()}
    assert len(said) > 6 and sum(word != digit for digit, word in found.items()) <= 1


def test_other_words_are_rejected_by_a_short_list(clips):
    others = [samples for word, samples in clips.items() if word not in DIGITS][:60]
    assert np.mean([afr.recognize(samples, DIGITS, sample_rate=16000).word is None for samples in others]) >= 0.8


@pytest.mark.parametrize("pause", [0, 0.3, 1.0])
def test_a_phrase_may_hold_pauses(clips, pause):
    hiss = np.random.default_rng(0).normal(0, 3e-4, int(16000 * pause)).astype(np.float32)
    phrase = np.concatenate([clips["twenty"], hiss, clips["thousand"], hiss, clips["dollars"]])
    listed = ["twenty", "thousand", "dollars", "twenty thousand", "twenty thousand dollars"]
    found = afr.recognize(phrase, listed, sample_rate=16000)
    assert found.word == listed[-1] and found.hypotheses[0].confidence > 0.8
    assert afr.recognize(phrase, listed[:3], sample_rate=16000).word is None


@pytest.mark.parametrize("word", ["four", "nine", "may"])
def test_confidences_fall_and_sum_to_at_most_one(clips, word):
    for listed in (None, [*DIGITS, "for", "fore", "mine", "line", "day", "nay"]):
        found = afr.recognize(clips[word], listed, sample_rate=16000, nbest=50)
        confidences = [one.confidence for one in found.hypotheses]
        assert confidences == sorted(confidences, reverse=True) and sum(confidences) + found.outside <= 1 + 1e-6


def test_long_noise_is_rejected():
    noise = np.random.default_rng(0).normal(0, 0.1, 20 * 16000) * (1.1 + np.sin(np.arange(20 * 16000) / 4000))
    found = afr.recognize(noise / 2, DIGITS, sample_rate=16000)
    assert found.word is None and found.outside > 0.9


def test_homophones_on_a_list_share_the_confidence_and_are_not_rejected(clips):
    alone, twice = (afr.recognize(clips["eight"], ["eight", "six", *more], sample_rate=16000) for more in ([], ["ate"]))
    assert twice.word == "eight" and twice.outside == pytest.approx(alone.outside, abs=0.02)
    assert twice.hypotheses[0].confidence == pytest.approx(alone.hypotheses[0].confidence / 2, abs=0.02)


def test_the_least_confidence_replaces_the_default_threshold(words, tmp_path):
    (tmp_path / "list").write_text("\n".join(DIGITS))
    files = [next(u.source for u in words if u.text == text) for text in ("seven", "december")]

    def recognized(*options):
        table = run("afr", "recognize", *files, "--words", tmp_path / "list", *options).stdout
        return [line.split("\t")[2] for line in table.splitlines()[1:]]

    assert recognized() == ["seven", "<none>"] and recognized("--min-confidence", 1) == ["<none>", "<none>"]
    assert "<none>" not in recognized("--min-confidence", 0)
    run("afr", "recognize", *files, "--min-confidence", 80, status=2)


@pytest.mark.parametrize(
    "arguments",
    [{"words": 5}, {"words": [1, 2]}, {"words": "absent.txt"}, {"lexicon": 5}, {"nbest": "2"}, {"min_confidence": 2}],
)
def test_a_wrong_argument_is_an_input_error(clips, arguments):
    with pytest.raises(afr.InputError):
        afr.recognize(clips["four"], **{"words": DIGITS, "sample_rate": 16000} | arguments)


def test_a_transcript_must_be_text(clips):
    with pytest.raises(afr.InputError, match="text"):
        afr.align(clips["four"], None, sample_rate=16000)


def test_the_logistic_fit_agrees_with_scikit_learn():
    random = np.random.default_rng(0)
    measures, shares = random.normal(size=(300, 3)), random.choice([1, 4], 300)
    outcomes = measures @ [2, -1, 0] + random.logistic(size=300) > 0
    theirs = LogisticRegression(C=0.5, fit_intercept=False, tol=1e-8).fit(measures, outcomes, shares).coef_[0]
    ours = logistic([dict(zip("abc", row)) for row in measures], outcomes, shares)
    np.testing.assert_allclose(list(ours.values()), theirs, atol=2e-3)
