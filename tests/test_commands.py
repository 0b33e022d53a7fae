"""afr analyze, align and recognize with the shipped model, which never heard the demo's speaker."""

import csv
import shutil
import sys
from difflib import SequenceMatcher
from pathlib import Path

import numpy as np
import parselmouth
import pytest
from conftest import encode, run
from parselmouth.praat import call

import afr
from afr.acoustic import network
from afr.io.archive import read_archive
from afr.io.audio import convert_samples, read_audio, write_wav
from afr.io.textgrid import Tier, read_textgrid, write_textgrid
from afr.records import Interval


@pytest.fixture
def samples(sentence):
    return read_audio(Path(sentence.source), 16000)


def csv_rows(path):
    return list(csv.DictReader(path.read_text().splitlines()))


def test_analysis_finds_nasals_and_fricatives_and_ignores_gain_and_bandwidth(sentence, samples):
    analysis = afr.analyze(sentence.source)
    for phone, feature, value in (("n", "VEL", "open"), ("s", "manner", "fric"), ("f", "voicing", "voiceless")):
        start, end, _ = [interval for interval in sentence.phones if interval.label == phone][-1]
        assert analysis.values[feature][analysis.mean(start, end)[feature].argmax()] == value
    narrow = convert_samples(samples, 16000, 8000)
    for variant, rate, agreement in ((samples / 100, 16000, 0.99), (samples + 0.2, 16000, 0.99), (narrow, 8000, 0.85)):
        assert (
            np.mean(np.array(afr.analyze(variant, sample_rate=rate).best("manner")) == analysis.best("manner"))
            > agreement
        )
    assert not afr.analyze(np.zeros(16000), sample_rate=16000).intervals("phone")


@pytest.mark.parametrize(("middle", "labels"), [([0.45] * 3, "a"), ([0.1] * 3, "aba"), ([0.0], "a")])
def test_a_tier_keeps_only_stretches_that_are_clear_and_long_enough(middle, labels):
    first = np.array([0.9] * 5 + middle + [0.9] * 5)
    analysis = afr.Analysis(len(first) / 100, {"f": ["a", "b", "sil"]}, {"f": np.c_[first, 1 - first, 0 * first]})
    assert "".join(interval.label for interval in analysis.intervals("f")) == labels


def test_chunks_leave_no_seam(samples, monkeypatch):
    whole = afr.analyze(samples, sample_rate=16000).probabilities["phone"]
    monkeypatch.setattr(network, "_CHUNK_STEPS", 37)
    np.testing.assert_allclose(afr.analyze(samples, sample_rate=16000).probabilities["phone"], whole, atol=0.01)


def test_every_format_holds_the_same_analysis(sentence, tmp_path):
    run("afr", "analyze", sentence.source, "--out", tmp_path, "--format", "textgrid,csv,ark,png")
    analysis, stem = afr.analyze(sentence.source), tmp_path / sentence.key
    grid = parselmouth.read(f"{stem}.TextGrid")
    assert [call(grid, "Get tier name", n + 1) for n in range(call(grid, "Get number of tiers"))] == list(
        analysis.values
    )
    assert grid.xmax == pytest.approx(analysis.duration)
    rows = csv_rows(Path(f"{stem}.csv"))
    assert [row["manner"] for row in rows] == analysis.best("manner") and rows[1]["time"] == "0.015"
    np.testing.assert_allclose([float(row["VEL=open"]) for row in rows], analysis.probability("VEL", "open"), atol=1e-4)
    column = (tmp_path / "columns.txt").read_text().split().index("VEL=open")
    np.testing.assert_allclose(
        dict(read_archive(f"{stem}.scp"))[sentence.key][:, column], analysis.probability("VEL", "open"), atol=1e-5
    )
    assert Path(f"{stem}.png").read_bytes().startswith(b"\x89PNG")


def test_intervals_get_means_and_the_users_tiers_survive(sentence, tmp_path):
    tiers = [
        Tier("VEL", [Interval(0.5, 0.7, "=1+1"), Interval(0.7, 0.703, "ð")]),
        Tier("p", [Interval(1, 1, '"H"')], True),
    ]
    write_textgrid(grid := tmp_path / f"{sentence.key}.TextGrid", tiers, 2)
    options = ["analyze", sentence.source, "--intervals", tmp_path, "--tier", "VEL", "--out"]
    run("afr", *options, tmp_path / "out")
    assert read_textgrid(tmp_path / "out" / grid.name)[:2] == tiers
    first, _ = csv_rows(tmp_path / "out/intervals.csv")
    assert first["label"] == "'=1+1"
    assert float(first["VEL=open"]) == pytest.approx(
        afr.analyze(sentence.source).probability("VEL", "open")[50:70].mean(), abs=1e-4
    )
    assert "is an input" in run("afr", *options, tmp_path, status=1).stderr and read_textgrid(grid) == tiers


def test_names_never_collide_and_a_bad_file_does_not_stop_the_batch(sentences, samples, tmp_path):
    for name, utterance in zip(("in/spk1/01.wav", "in/spk2/01.wav", "in/a.wav", "in/$(touch x) é.wav"), sentences):
        (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
        shutil.copy(utterance.source, tmp_path / name)
    encode(tmp_path / "in/a.mp3", samples, 16000, "libmp3lame")
    (tmp_path / "in/bad.wav").write_text("no")
    [message] = run("afr", "analyze", "in", "--out", "all", "--jobs", 2, cwd=tmp_path, status=1).stderr.splitlines()
    written = {
        str(path.relative_to(tmp_path / "all").with_suffix("")) for path in (tmp_path / "all").rglob("*.TextGrid")
    }
    assert "bad.wav" in message and written == {"spk1/01", "spk2/01", "a.wav", "a.mp3", "$(touch x) é"}
    run("afr", "analyze", "in/spk1/01.wav", "in/spk2/01.wav", "--out", "two", "--jobs", 1, cwd=tmp_path)
    assert (tmp_path / "two/spk2/01.TextGrid").read_text() == (tmp_path / "all/spk2/01.TextGrid").read_text()


def test_an_edited_result_is_not_overwritten(sentence, tmp_path):
    align = ["afr", "align", sentence.source, "--text", sentence.text, "--out", tmp_path]
    run(*align)
    grid = tmp_path / f"{sentence.key}.TextGrid"
    grid.write_text(edited := grid.read_text().replace("please", "PLEASE"))
    assert "was edited" in run(*align, status=1).stderr
    assert grid.read_text() == edited


def test_alignment_agrees_with_the_demos_own(sentence):
    found = afr.align(sentence.source, "Please enter your password — followed by the “pound” key.")
    assert [word.label for word in found.words] == sentence.text.split()
    assert [phone.label for phone in found.phones[:4]] == ["P", "L", "IY1", "Z"]

    def agreement(shift):
        """The share of phones that start within 30 ms of the same phone of the demo's."""
        spoken = [phone for phone in sentence.phones if phone.label != "sil"]
        names = [phone.label for phone in spoken], [phone.label.lower().rstrip("012") for phone in found.phones]
        blocks = SequenceMatcher(None, *names).get_matching_blocks()
        gaps = [found.phones[b + n].start + shift - spoken[a + n].start for a, b, size in blocks for n in range(size)]
        return np.sum(np.abs(gaps) < 0.031) / len(spoken)

    assert agreement(0) > 0.75
    assert all(agreement(sign * shift) < 0.4 for shift in np.arange(0.05, 0.31, 0.01) for sign in (1, -1))


@pytest.mark.parametrize(("said", "written"), [("password", "chimney"), ("password ", ""), ("by", "by extraordinary")])
def test_a_mistake_is_flagged_and_spoils_only_its_neighbourhood(sentence, said, written):
    right, found = (afr.align(sentence.source, text) for text in (sentence.text, sentence.text.replace(said, written)))
    assert any(0.6 < doubt.start < 2.5 for doubt in set(found.doubts) - set(right.doubts)) and found.warnings
    for place in (0, 1, -2, -1):
        assert found.words[place] == pytest.approx(right.words[place], abs=0.003)


def test_right_transcripts_are_seldom_flagged(sentences):
    assert np.mean([bool(afr.align(u.source, u.text).doubts) for u in sentences[:40]]) < 0.25


def test_numbers_guesses_and_the_users_lexicon(words, tmp_path):
    clips = [
        read_audio(Path(next(u.source for u in words if u.text == word)), 16000)
        for word in ("nineteen", "eighty", "four")
    ]
    for typed in ("1984", "19 84"):
        assert [word.label for word in afr.align(np.concatenate(clips), typed, sample_rate=16000).words] == [
            "nineteen",
            "eighty",
            "four",
        ]
    assert "guessed F AO1 R" in afr.align(clips[2], "phorr", sample_rate=16000).warnings[0]
    (tmp_path / "lexicon").write_text("PHORR f ow r\n")
    found = afr.align(clips[2], "phorr", sample_rate=16000, lexicon=tmp_path / "lexicon")
    assert [phone.label for phone in found.phones] == ["f", "ow", "r"] and not found.warnings


def test_a_long_recording_does_not_drift(sentence, samples):
    once = np.pad(samples, (0, -len(samples) % 320))
    found = afr.align(np.tile(once, 40), f"{sentence.text} " * 40, sample_rate=16000)
    starts = np.array([word.start for word in found.words]).reshape(40, -1) - len(once) / 16000 * np.arange(40)[:, None]
    assert np.ptp(starts[1:], axis=0).max() < 0.015


def test_transcripts_come_from_beside_the_audio_or_from_a_data_directory(sentence, data_dir, tmp_path):
    (folder := tmp_path / "in").mkdir()
    for name in ("a", "b"):
        shutil.copy(sentence.source, folder / f"{name}.wav")
    (folder / "a.lab").write_bytes(b"\xef\xbb\xbf" + sentence.text.upper().replace(" ", "\r\n").encode())
    assert "b.wav: no transcript" in run("afr", "align", folder, data_dir, "--out", tmp_path / "out", status=1).stderr
    assert [tier.name for tier in read_textgrid(tmp_path / "out/a.TextGrid")] == [
        "words",
        "phones",
        "doubts",
        "landmarks",
    ]
    assert len(list((tmp_path / "out").glob("*.TextGrid"))) == 41


def test_words_on_the_list_are_recognized_and_others_rejected(words):
    listed = [utterance.text for utterance in words[::2]]
    assert np.mean([afr.recognize(u.source, listed).word == u.text for u in words[::2]]) > 0.85
    assert np.mean([afr.recognize(u.source, listed).word is None for u in words[1::2]]) > 0.65
    assert afr.recognize(np.zeros(8000), listed, sample_rate=8000).word is None


def test_the_table_of_phrases_and_unknown_spellings(sentences, words, tmp_path):
    (tmp_path / "list").write_text("Thank you!\n=goodbye\nceptember\n")
    files = [
        next(u.source for u in (*sentences, *words) if u.text == text) for text in ("thank you", "september", "million")
    ]
    write_wav(tmp_path / "click.wav", np.ones(500) / 9, 16000)
    done = run("afr", "recognize", *files, tmp_path / "click.wav", "--words", tmp_path / "list", "--nbest", 2, status=1)
    header, *rows = (line.split("\t") for line in done.stdout.splitlines())
    assert header == ["file", "rank", "word", "score", "confidence"] and len(rows) == 6
    assert [row[2] for row in rows[::2]] == ["Thank you!", "ceptember", "<none>"]
    assert "'ceptember' is not in the dictionary" in done.stderr and "click.wav: too short" in done.stderr
    assert afr.recognize(files[1]).word == "september"
    rivals = afr.recognize(next(u.source for u in words if u.text == "four"), nbest=20, reject=False).hypotheses
    assert next(one.word for one in rivals if one.word in ("faure", "for", "fore", "four")) == "for"


def test_analysis_imports_neither_torch_nor_numba(sentence):
    script = "import afr, sys; afr.analyze(sys.argv[1]); print({'torch', 'numba', 'sklearn'} & set(sys.modules))"
    assert run(sys.executable, "-c", script, sentence.source).stdout == "set()\n"


@pytest.mark.parametrize(
    "call",
    [[], ["analyze", "a.wav"], ["analyze", "a", "--out", "b", "--format", "x"], ["recognize", "a", "--nbest", 0]],
)
def test_a_wrong_call_exits_with_2(call):
    assert "usage" in run("afr", *call, status=2).stderr
