from dataclasses import replace

import numpy as np
import pytest
from conftest import run
from sklearn.metrics import roc_auc_score

from afr.errors import InputError
from afr.io.audio import write_wav
from afr.io.datadir import Utterance, read_data_dir, write_data_dir
from afr.io.lexicon import read_lexicon
from afr.io.text import read_table
from afr.io.textgrid import Tier, write_textgrid
from afr.records import Interval
from afr.scoring.statistics import Bootstrap
from local.benchmark.moonshine_peer import Spellings, read_pieces
from local.evaluation.languages import area_under_curve, arpabet_as_ipa, boundary_hits
from local.evaluation.measure import COLUMNS, Question, quotient, spread
from local.evaluation.rejection import MEASURES, Trial, long_trials, short_trials
from local.evaluation.systems import System
from local.evaluation.words import homophones
from local.prepare_children import words_to_cut
from local.report_evaluation import read_runs
from local.word_sets import write_english_lists


def said(word, key="a"):
    return Utterance(key, key, "", word)


def test_a_cap_spreads_over_a_set_without_following_its_period():
    chosen = spread(range(400), 100)
    assert set(spread(range(400), 30)) < set(chosen) and spread("abc", None) == spread("abc", 5) == list("abc")
    assert np.diff(chosen).max() <= 8 and np.bincount(np.array(chosen) % 4).min() >= 20


def test_a_homophone_is_right_and_is_kept_from_tuning(tmp_path):
    (tmp_path / "vocabulary").write_text("know N OW1\nnew N UW1\n")
    write_english_lists(tmp_path, {"test": [said("no"), said("")]}, tmp_path / "vocabulary")
    assert list(read_lexicon(tmp_path / "lexicon.txt")) == ["new", "no"]
    assert homophones(read_lexicon(tmp_path / "choices.txt"))("no") == {"no", "know"}


def test_a_cut_word_takes_some_pause_and_none_of_its_neighbours():
    words = [Interval(0.5, 1, "the"), Interval(1, 1.5, "seven"), Interval(2, 2.2, "cats"), Interval(2.2, 3, "zzyq")]
    assert words_to_cut("key", words) == [Interval(1, 1.6, "seven")]


def test_closures_join_their_releases_in_ipa():
    assert arpabet_as_ipa(["tcl", "ch", "ay", "kcl", "tcl", "t", "y", "b"]) == ["t͡ʃ", "a", "k", "t", "j", "b"]


def test_boundaries_are_each_start_and_the_last_end():
    wanted = [Interval(0.1, 0.2, "a"), Interval(0.2, 0.3, "b")]
    assert boundary_hits([Interval(0.12, 0.23, "a"), Interval(0.23, 0.3, "b")], wanted) == 2
    assert boundary_hits(wanted[:1], wanted) == 0


def test_area_under_the_curve_is_scikit_learns():
    random = np.random.default_rng(0)
    nasal = random.random(60) < 0.2
    scores = (random.random(60) + 0.3 * nasal).round(1)
    found = quotient(*area_under_curve(Bootstrap(list("abcdefghij"), np.arange(60) % 10), scores, nasal))
    assert found.low < found.value == pytest.approx(100 * roc_auc_score(nasal, scores))


def test_each_recording_is_tried_with_and_without_its_word():
    recordings, vocabulary = [said(word, word or "noise") for word in [*"abcde", ""]], list("abcdefghijklmnop")
    short = list(short_trials(recordings, recordings, vocabulary, 10))
    assert {len(trial.words) for trial in short} == {10}
    for trials in (short, list(long_trials(recordings, recordings, vocabulary))):
        assert sorted(trial.kind for trial in trials) == [*["listed"] * 5, "noise", *["other"] * 5]
        assert all((trial.utterance.text in trial.words) == (trial.kind == "listed") for trial in trials)


def test_rejection_figures_by_hand():
    cases = [("listed", "a", 0.95), ("listed", "a", 0.25), ("listed", "b", 0.95), ("other", "b", 0.25)]
    answered = [
        (Question(said("a"), None, Trial(None, kind, 2, [])), {"word": word, "confidence": p, "accepted": p > 0.5})
        for kind, word, p in cases
    ]
    found = {figure.metric: figure.estimate.value for figure in MEASURES["rejection_open"].score(answered)}
    gaps = 4 * (0.95 - 0.05) + (4 * 0.75 - 0.25)
    assert found == pytest.approx(
        {"wer": 100 / 3, "right_lost": 50, "other_rejected": 100, "calibration_error": 100 * gaps / 13}
    )


def test_moonshine_may_write_a_word_in_any_tokens_or_as_a_digit():
    pieces = read_pieces(b"\x04\xe2\x96\x81T\x02wo\x03\xe2\x96\x81\x012\x013\x01.")
    spellings = Spellings({"two"}, pieces)
    assert [spellings.following[text] for text in ("", " ", " t", " two")] == [{0, 2}, {3}, {1}, {5}]
    assert spellings.word_of[" 2."] == "two"


def test_a_missing_peer_is_named():
    with pytest.raises(InputError, match="nowhere: No such file"):
        System("moonshine", "nowhere").ask("recognize", "a.wav")


def test_another_release_is_asked_in_a_process_of_its_own(tmp_path):
    (tmp_path / "afr.py").write_text("InputError = ValueError\ndef align(audio, text): raise ValueError(audio + text)")
    assert System("release", str(tmp_path)).ask("align", "a", text="b", language="ipa") == {"refused": "ab"}


def test_languages_alternate_and_share_the_names_of_equal_pronunciations(tmp_path):
    for language, tier, labels in (("aaa", "phones", "mã"), ("bbb", "phone", "mã"), ("ccc", "phones", "ʃo")):
        (folder := tmp_path / "corpus" / language).mkdir(parents=True)
        write_wav(folder / f"{language}.wav", np.zeros(8000), 16000)
        phones = [Interval(0.1, 0.2, labels[0]), Interval(0.2, 0.4, labels[1:])]
        write_textgrid(folder / f"{language}.TextGrid", [Tier(tier, phones)], 0.5)
    run("local/prepare_languages.py", tmp_path / "corpus", out := tmp_path / "out")
    dev, test, lexicon = read_data_dir(out / "dev"), read_data_dir(out / "test"), read_lexicon(out / "lexicon.txt")
    assert [u.speaker for u in dev + test] == ["aaa", "ccc", "bbb"] and len(lexicon) == 2
    assert lexicon[dev[1].text] == [("ʃ", "o")] and test[0].text == dev[0].text and test[0].phones[1][:2] == (0.2, 0.4)


def test_a_model_is_measured_and_reported(words, tmp_path):
    first, second = (next(u for u in words if u.text == word) for word in ("september", "december"))
    write_data_dir(tmp_path / "data/sets/test", [first, second, replace(first, key="mislabelled", text=second.text)])
    (tmp_path / "data/sets/vocabulary.txt").write_text("september S EH P T EH M B ER\ndecember D IH S EH M B ER\n")
    call = ["local/evaluate_model.py", "english", tmp_path, tmp_path / "data"]
    assert "choose from words_open" in run(*call, "--split=dev", "--measures=words_rhyme", "out", status=1).stderr
    run(*call, "--measures=words_open", tmp_path / "run")
    [(_, row)] = read_table(tmp_path / "run/results.tsv", COLUMNS)
    assert (row["system"], row["value"], row["n"]) == ("english", "33.3333", "3")
    run("local/report_evaluation.py", tmp_path / "run", tmp_path / "report")
    assert "| Test words, % wrong | 33.3 (0.0 to 100.0) of 3 |" in (tmp_path / "report/RESULTS.md").read_text()


def test_a_later_run_replaces_a_measure_and_splits_do_not_mix(tmp_path):
    for name, lines in {"a": ["test x 1", "test y 2"], "b": ["test x 3"], "c": ["dev z 4"]}.items():
        (tmp_path / name).mkdir()
        rows = ["model {} {} all wer {} 0 9 5".format(*line.split()) for line in lines]
        (tmp_path / name / "results.tsv").write_text("\n".join([" ".join(COLUMNS), *rows]).replace(" ", "\t"))
    assert [row["value"] for row in read_runs([tmp_path / "a", tmp_path / "b"])] == ["3", "2"]
    with pytest.raises(InputError, match="all be of dev or all of test"):
        read_runs([tmp_path / "a", tmp_path / "c"])
