"""The word recipe on the demo, beside Kaldi, and on mock-ups of the other corpora."""

import json
import os
import re
import shutil
from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest
from conftest import DEMO, ROOT, encode, run, small_conf, table_rows, write_sphere

import afr
from afr.io.audio import read_audio, write_wav
from afr.io.datadir import Utterance, read_ctm, read_data_dir, read_map, write_data_dir


def rates(work, corpus, task, metric="wer"):
    rows = table_rows(work / "exp" / corpus / "results.tsv")
    return {
        r["system"]: float(r["value"]) for r in rows if (r["set"], r["task"], r["metric"]) == ("test", task, metric)
    }


@pytest.fixture(scope="module")
def demo(tmp_path_factory):
    work = tmp_path_factory.mktemp("demo") / "wörk dir"
    assert "not the paper's" in run("egs/phonebook/run.sh", "--work-dir", work).stdout
    return work


def test_the_demo_runs_every_system_of_the_paper_far_above_chance(demo):
    small, large = rates(demo, "demo", "words_small"), rates(demo, "demo", "words_large")
    published = {row["system"] for row in table_rows(ROOT / "local/published.tsv") if row["corpus"] == "phonebook"}
    assert published <= small.keys() | large.keys()
    assert max(large["three_stage"], large["fast"], small["transitions_fused"]) < 50
    assert max(large["af_mlp"], large["af_knn"], large["manner"]) < 85
    assert rates(demo, "demo", "words_large", "miss_at_50")["early"] < 15
    assert rates(demo, "demo", "words_178", "miss_at_50")["open_vocabulary"] < 40
    assert (demo / "exp/demo/report.html").read_text().count("Dev loss and accuracy of") == 5
    assert "wrote" not in run("egs/phonebook/run.sh", "--work-dir", demo).stderr


def test_a_networks_log_follows_its_epochs(demo):
    epochs = re.findall(r"epoch (\d+): loss ([\d.]+),", (demo / "exp/demo/networks/log/fast.log").read_text())
    numbers, losses = np.array(epochs, float).T
    assert numbers.tolist() == list(range(1, len(epochs) + 1)) and losses[-1] < losses[0]


def test_later_stages_search_less_and_outputs_agree(demo):
    folder = demo / "exp/demo/decode/paper_large/three_stage/words_large/test"
    _, second, third = json.loads((folder / "costs.json").read_text())["stages"]
    assert third["nodes"] < second["nodes"]
    best = {row["utterance"]: row["word"] for row in table_rows(folder / "nbest.tsv") if row["rank"] == "1"}
    assert (
        best == read_map(folder / "text") == {key: word.label for key, [word] in read_ctm(folder / "words.ctm").items()}
    )


def test_the_bounded_pass_finds_what_the_exhaustive_one_does(demo):
    bounded, exhaustive = (
        read_map(demo / f"exp/demo/decode/fast_large/fast_{name}/words_large/test/text")
        for name in ("one_pass", "exhaustive")
    )
    assert bounded == exhaustive


def test_two_systems_of_one_name_are_both_scored_and_an_empty_folder_is_named(demo, tmp_path):
    sets, decodes, known = demo / "data/demo/sets", demo / "exp/demo/decode", rates(demo, "demo", "words_large")
    for name, system in (("old", "manner"), ("new", "three_stage")):
        shutil.copytree(decodes / "paper_large" / system, tmp_path / name / "mine")
    run("steps/score_words.py", sets, "old", "new", "exp/own", cwd=tmp_path)
    assert rates(tmp_path, "own", "words_large") == {"old/mine": known["manner"], "new/mine": known["three_stage"]}
    (tmp_path / "empty").mkdir()
    [line] = run("steps/score_words.py", sets, "empty", "out", cwd=tmp_path, status=1).stderr.splitlines()
    assert "empty: holds no decoded set" in line


def test_the_recipes_decoder_is_the_commands(demo):
    sets, model = demo / "data/demo/sets", demo / "exp/demo/fast"
    printed = run(
        "afr", "recognize", sets / "test", "--model", model, "--lexicon", sets / "vocabulary.txt", "--reject", "false"
    )
    found = {key: word for key, _, word, _, _ in (line.split("\t") for line in printed.stdout.splitlines()[1:])}
    assert found == read_map(demo / "exp/demo/decode/fast_large/fast/words_large/test/text")
    utterance = read_data_dir(sets / "train")[0]
    assert [
        word.label for word in afr.align(utterance.source, utterance.text, model=model).words
    ] == utterance.text.split()


def test_the_aligner_is_chosen_by_name(demo, tmp_path):
    exp, sets = demo / "exp/demo", demo / "data/demo/sets"
    write_data_dir(tmp_path / "dev", read_data_dir(sets / "dev")[:3])
    (tmp_path / "decoder.yaml").write_text(
        "scorers: {a: {model: fast, internal: sequence, transition: sequence}}\nsystems: {a: [{scorers: a}]}"
    )
    call = ["steps/tune_decoder.py", "--config", "decoder.yaml", "--dev", "dev", sets / "vocabulary.txt"]
    call += [exp / "networks/mild", exp / "networks/fast", "out", "--aligner"]
    assert "there are: mild, fast" in run(*call, "deep", cwd=tmp_path, status=1).stderr
    run(*call, "mild", cwd=tmp_path)
    roles = json.loads((tmp_path / "out/model.json").read_text())["roles"]
    assert roles == {"analyze": ["mild"], "align": "mild", "recognize": ["mild", "fast"]}


def test_kaldi_lands_in_the_same_table(kaldi, demo):
    run("egs/phonebook/run.sh", "--work-dir", demo, "--systems", "three_stage", "--kaldi", "true")
    large, times = rates(demo, "demo", "words_large"), rates(demo, "demo", "words_large", "cpu_per_audio_second")
    assert len(large) == 7 and max(large.values()) < 60 and min(times.values()) > 0
    assert "not Kaldi's best" in (demo / "exp/demo/RESULTS.md").read_text()
    hypotheses = "exp/demo/decode/kaldi_tri3b/words_large/test/text"
    theirs = kaldi(f"compute-wer ark:data/demo/sets/test/text ark:{hypotheses}", demo).splitlines()[0]
    assert f"{theirs} kaldi_tri3b words_large test" in (demo / "exp/demo/score/wer.txt").read_text()


def test_accurate_runs_and_is_marked(demo):
    run("egs/phonebook/run.sh", "--work-dir", demo, "--systems", "accurate")
    assert rates(demo, "demo", "words_large")["accurate"] < 35
    assert "undisclosed training data" in (demo / "exp/demo/report.html").read_text()


def test_without_kaldi_the_recipe_says_how_to_get_it(tmp_path):
    environment = os.environ | {"KALDI_ROOT": str(tmp_path), "PATH": f"{os.environ['AFR_VENV']}/bin:/usr/bin:/bin"}
    assert (
        "conda-forge"
        in run("egs/phonebook/run.sh", "--work-dir", tmp_path, "--kaldi", "true", env=environment, status=1).stderr
    )


def test_a_phonebook_mock_up_in_mu_law_sphere(words, tmp_path):
    rows = ["Path,Word,Talker,List"]
    for number, utterance in enumerate(words):
        write_sphere(tmp_path / f"{number}.sph", read_audio(Path(utterance.source), 8000), 8000, mu_law=True)
        group = ["aa", "ab", "ah", "ac", "ad", "ao"][number % 6]
        rows.append(f"{number}.sph,{utterance.text.upper()},t{group},{group}")
    (tmp_path / "table.csv").write_text("\r\n".join(rows))
    options = ["--corpus", "ldc", "--data", tmp_path / "table.csv", "--conf-dir", small_conf("phonebook", tmp_path)]
    done = run("egs/phonebook/run.sh", *options, "--work-dir", tmp_path, "--systems", "phone three_stage")
    assert "differ in size" in done.stderr and "has not met the real PhoneBook" in done.stdout
    lists = {
        name: {u.group for u in read_data_dir(tmp_path / "data/ldc/sets" / name)}
        for name in ("train", "train_small", "dev", "test")
    }
    assert lists == {"train": {"aa", "ab", "ac", "ah"}, "train_small": {"aa", "ah"}, "dev": {"ao"}, "test": {"ad"}}
    assert "phone" in rates(tmp_path, "ldc", "words_600") and "three_stage" in rates(tmp_path, "ldc", "words_8000")


def test_a_users_directories_with_a_missing_word_and_a_recording_that_is_too_short(demo, words, tmp_path):
    write_wav(tmp_path / "click.wav", np.random.default_rng(0).normal(0, 0.1, 400), 8000)
    train = read_data_dir(DEMO / "sentences")[:5]
    sets = {"train": [replace(train[0], text="zzyzzx " + train[0].text), *train[1:]], "dev": words[:5]}
    for name, utterances in (
        sets | {"test": [*words[5:9], Utterance("click", "a", str(tmp_path / "click.wav"), words[0].text)]}
    ).items():
        write_data_dir(tmp_path / "mine" / name, utterances)
    (tmp_path / "mine/words.txt").write_text("\n".join(utterance.text for utterance in words))
    prepared = run(
        "egs/phonebook/run.sh",
        "--corpus",
        "datadir",
        "--data",
        "mine",
        "--work-dir",
        ".",
        "--stop-stage",
        0,
        cwd=tmp_path,
    )
    assert "zzyzzx" in prepared.stderr
    decoded = run(
        "steps/decode_words.py",
        "--systems",
        "three_stage",
        demo / "exp/demo/paper",
        "data/datadir/sets",
        "out",
        cwd=tmp_path,
    )
    assert "click in test is too short" in decoded.stderr
    assert [
        word for key, word in read_map(tmp_path / "out/three_stage/words_large/test/text").items() if "click" in key
    ] == [""]


def test_the_open_task_from_the_public_downloads_alone(sentence, tmp_path):
    samples = read_audio(Path(sentence.source), 16000)
    (chapter := tmp_path / "LibriSpeech/train-clean-5/19/198").mkdir(parents=True)
    encode(chapter / "19-198-0000.flac", samples, 16000, "flac")
    (chapter / "19-198.trans.txt").write_text(f"19-198-0000 {sentence.text.upper()}\n")
    (folder := tmp_path / "words/eng-wcp-us/flac").mkdir(parents=True)
    write_wav(tmp_path / "word.wav", samples[:1600], 8000)
    for row in table_rows(ROOT / "local/open_task/dev.tsv") + table_rows(ROOT / "local/open_task/test.tsv"):
        (folder / f"En-us-{row['word']}.wav").symlink_to(tmp_path / "word.wav")
    run("local/prepare_words.py", "open", tmp_path, out := tmp_path.with_name("open_sets"))
    assert [len(read_data_dir(out / name)) for name in ("train", "dev", "test")] == [1, 600, 1800]
    lines = (out / "vocabulary.txt").read_text().splitlines()
    assert (len(lines), len({line.split()[0] for line in lines})) == (9143, 8000)
