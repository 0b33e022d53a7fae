"""Keyword spotting: its sums against brute force, and its detections against the demo's transcripts."""

import re
import shutil
from dataclasses import replace
from itertools import product
from pathlib import Path

import numpy as np
import pytest
from conftest import ROOT, missing, run

import afr
from afr.acoustic.composition import entry_classes
from afr.decoding.spotter import SpotterCalibration
from afr.io.audio import read_audio, write_wav
from afr.io.datadir import write_data_dir
from afr.language.english.dictionary import listed
from afr.phonology.rules import END, Spellings
from afr.phonology.views import View
from afr.search.automaton import FINAL, Automaton
from afr.search.candidates import RULE_COST, word_graph
from afr.search.path_sums import PathSums
from afr.training.spotter_tuning import Search, Trial, calibrate, times_said
from afr.workflow.spotter import tune_spotter

RATE = 16000


@pytest.fixture(scope="module")
def call(sentences):
    """Over a minute, so more than one block: the samples, and each sentence with its start and end."""
    chosen = sentences[:34]
    samples = [read_audio(Path(one.source), RATE) for one in chosen]
    ends = np.cumsum([len(own) for own in samples]) / RATE
    assert ends[-1] > 66
    return np.concatenate(samples), list(zip(chosen, [0, *ends], ends))


def said(utterances, text):
    return read_audio(Path(next(one for one in utterances if one.text == text).source), RATE)


def found_in(samples, keywords, **options):
    return [one.word for one in afr.spot(samples, keywords, sample_rate=RATE, **options)]


@pytest.mark.parametrize("seed", range(5))
def test_the_sum_is_that_of_every_way_to_say_a_word_from_every_start(seed):
    random, steps = np.random.default_rng(seed), 5
    spellings = Spellings(np.array([[1, 0, 2], [2, 2, END]]), np.array([0, 0]), np.array([0, 1]))
    sums = PathSums(
        word_graph(Automaton.one_of(1), spellings, View(entry_classes(3), np.zeros(6)), anywhere=True).graph
    )
    odds, entering = random.random((steps, 6)), np.zeros((steps + 1, sums.junctions))
    entering[:, 1] = random.random(steps + 1)
    expected = 0
    for (units, cost), start in product([([1, 0, 2], 0), ([1, 2], 0), ([2, 2], RULE_COST)], range(steps)):
        for enters in product([0, 1], repeat=steps - start):
            if enters[0] and sum(enters) == len(units):
                columns = np.take(units, np.cumsum(enters) - 1) + 3 * np.array(enters)
                expected += entering[start, 1] * np.exp(-cost) * odds[range(start, steps), columns].prod()
    assert sums.over(odds, entering).arriving[-1, FINAL] == pytest.approx(expected)


def test_keywords_are_found_where_they_are_said_and_nowhere_else(call):
    samples, sentences = call
    keywords = ["extension", "pound key", "currently", "umbrella", "good morning everyone"]
    found = afr.spot(samples, keywords, sample_rate=RATE, min_confidence=0.5)
    wanted = [
        (word, one, start, end) for one, start, end in sentences for word in re.findall("|".join(keywords), one.text)
    ]
    assert [one.word for one in found] == [word for word, *_ in wanted] and len(found) > 7
    assert all(start <= one.start < one.end <= end + 0.02 for one, (_, _, start, end) in zip(found, wanted))
    detection, (_, sentence, start, _) = next(pair for pair in zip(found, wanted) if pair[0].word == "pound key")
    words = {word.label: word for word in afr.align(sentence.source, sentence.text).words}
    assert detection.start - start == pytest.approx(words["pound"].start, abs=0.08)
    assert detection.end - start == pytest.approx(words["key"].end, abs=0.12)
    assert found.to_dict()["confidence"] == [one.confidence for one in found.detections]


def test_a_keyword_is_not_found_inside_a_longer_word(sentences):
    samples = np.concatenate([said(sentences, f"{one} parenthesis") for one in ("open", "close")])
    samples = np.append(samples, said(sentences, "waiting to speak with a representative"))
    assert found_in(samples, ["present", "represent", "parenthesis", "wren"]) == ["parenthesis"] * 2


def test_the_same_speech_is_one_keyword_unless_they_sound_alike_or_one_holds_the_other(sentence):
    samples = read_audio(Path(sentence.source), RATE)
    assert found_in(samples, ["passport"], min_confidence=0) == ["passport"]
    found = found_in(samples, ["passport", "password", "your password", "pound key", "pound quay"], min_confidence=0.01)
    assert found == ["your password", "password", "pound key", "pound quay"]


def test_a_word_that_fills_its_recording_or_is_repeated_is_found_each_time(words):
    samples = said(words, "september")
    loud = np.flatnonzero(np.abs(samples) > 0.02)
    tight = samples[loud[0] : loud[-1]]
    (alone,) = afr.spot(tight, ["september"], sample_rate=RATE)
    assert 0 <= alone.start < 0.1 and alone.end <= len(tight) / RATE + 0.01
    assert found_in(np.tile(tight, 3), ["september"], min_confidence=0.2) == ["september"] * 3


def test_silence_noise_and_a_click_hold_no_keywords():
    noise = np.random.default_rng(0).normal(0, 0.1, 3 * RATE)
    for samples in (np.zeros(3 * RATE), noise, noise[:500]):
        assert found_in(samples, ["yes", "up", "sh"], min_confidence=0.1) == []


def test_pieces_change_nothing_and_a_detection_comes_within_a_second_and_a_bit(call):
    samples, keywords = call[0][: 9 * RATE], afr.load_model().keywords(["enter", "agent", "key", "the"])

    def detections(cuts):
        spotter, found = keywords.spotter(0), []
        for first, end in zip([0, *cuts], [*cuts, len(samples)]):
            found += [(one, end / RATE) for one in spotter.feed(samples[first:end])]
        return [*(one for one, _ in found), *spotter.finish()], [time - one.end for one, time in found]

    pieces, delays = detections(np.sort(np.random.default_rng(0).integers(len(samples), size=3000)).tolist())
    assert pieces == detections([])[0] and len(pieces) > 5
    assert max(delays) < 1.1


def test_another_language_uses_its_own_calibration_and_phones(sentence):
    found = afr.spot(sentence.source, ["pæswɚd", "ʁøʃɬa"], language="ipa")
    assert [one.word for one in found] == ["pæswɚd"]


@pytest.mark.parametrize(
    ("words", "options", "message"),
    [
        (None, {}, "expected the keywords"),
        ([], {}, "is empty"),
        ([f"word {number}" for number in range(5001)], {}, "limit of 5,000 keywords"),
        (["telephone " * 30], {}, "limit of 150 phones"),
        (["oh mighty computer /1e-40/"], {}, "remove /1e-40/, and use --min-confidence"),
        (["yes"], {"min_confidence": 80}, "from 0 to 1"),
        (["yes"], {"model": ROOT / "tests/format_2"}, "cannot spot|cannot recognize"),
    ],
)
def test_a_wrong_call_is_refused_with_its_cause(sentence, words, options, message):
    with pytest.raises(afr.InputError, match=message):
        afr.spot(sentence.source, words, **options)


def test_the_manuals_examples_run(sentence, tmp_path, monkeypatch, capsys):
    write_wav(tmp_path / "call.wav", read_audio(Path(sentence.source), 8000), 8000)
    blocks = dict(re.findall(r"```(\w+)\n(.*?)```", Path(ROOT, "docs/keywords.md").read_text(), re.DOTALL))
    header, *rows = (line.split("\t") for line in run("bash", "-c", blocks["bash"], cwd=tmp_path).stdout.splitlines())
    assert header == ["file", "start", "end", "word", "confidence"]
    assert [(row[0], row[3]) for row in rows] == [("call.wav", "password"), ("call.wav", "pound key")]
    monkeypatch.chdir(tmp_path)
    exec(blocks["python"], {})
    assert f"{rows[1][1]} {rows[1][2]} pound key" in capsys.readouterr().out


def test_a_homophone_counts_as_said_but_a_longer_word_does_not():
    texts = [("turn", "write", "turn", "right"), ("turn", "rights"), ("right",)]
    assert times_said([("right",), ("turn", "right")], texts, listed).tolist() == [[2, 0, 1], [2, 0, 0]]


def test_calibration_recovers_known_odds_and_keeps_to_its_false_alarms():
    random = np.random.default_rng(0)
    odds = random.uniform(0, 16, 4000)
    trials = [Trial({"odds": x, "bias": 1}, random.random() < 1 / (1 + np.exp(4 - x / 2)), 1, 3) for x in odds]
    fitted = calibrate(SpotterCalibration(), [Search(trials, hours=50)])
    assert fitted.weights == pytest.approx({"odds": 0.5, "bias": -4}, rel=0.1)
    false_alarms = sum(not one.is_right and fitted.probability(one.measures) >= fitted.threshold for one in trials)
    assert 15 < false_alarms < 45


def test_tuning_trusts_the_odds_of_real_speech(sentences, tmp_path):
    if not shutil.which("espeak-ng"):
        missing("espeak-ng")
    write_data_dir(tmp_path, [replace(one, phones=None) for one in sentences[:8]])
    tuned = tune_spotter([ROOT / "afr/pretrained/english"] * 2, [("en", tmp_path), ("de", tmp_path)], 0.2, 10)
    assert tuned.english.weights["odds"] > 0 > tuned.english.weights["bias"]
    assert tuned.english.rivals != tuned.others.rivals
