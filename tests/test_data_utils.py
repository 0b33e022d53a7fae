from dataclasses import replace

import parselmouth
import pytest
from conftest import run

from afr.io.datadir import read_data_dir, read_map, write_data_dir


def test_validation_reports_every_problem_and_fixing_keeps_the_rest(data_dir, tmp_path):
    (tmp_path / "text.wav").write_text("not audio")
    lines = (data_dir / "wav.scp").read_text().splitlines()
    broken = [lines[0], "s0-00 other.wav", f"s0-10 {tmp_path}/text.wav", "s0-15 false |", *lines[4:]]
    (data_dir / "wav.scp").write_text("\n".join(broken) + "\n")
    report = run("utils/validate_data_dir.py", data_dir, status=1).stderr
    for problem in ("wav.scp:2: 's0-00' is already on line 1", "no audio for 's0-05'", "s0-10: ", "'false |' failed"):
        assert problem in report
    run("utils/fix_data_dir.py", data_dir, tmp_path / "fixed")
    assert "36 utterances" in run("utils/validate_data_dir.py", tmp_path / "fixed").stdout
    assert (data_dir / "wav.scp").read_text().splitlines() == broken


def test_speaker_ids_of_unequal_length_get_an_order_that_kaldi_accepts(sentences, tmp_path):
    utterances = [replace(u, key=key, speaker=key.split("_")[0]) for u, key in zip(sentences, ("1_2", "13_1", "1_3"))]
    write_data_dir(tmp_path / "data", utterances)
    (tmp_path / "data/utt2dur").write_text("13_1 1\n1_2 2\n1_3 3\n")
    run("utils/fix_data_dir.py", tmp_path / "data", tmp_path / "fixed")
    assert list(read_map(tmp_path / "fixed/utt2spk").values()) == ["1", "1", "13"]
    assert read_map(tmp_path / "fixed/utt2dur") == {"1-1_2": "2", "1-1_3": "3", "13-13_1": "1"}


def test_splitting_and_combining_give_the_original(data_dir, tmp_path):
    run("utils/split_data_dir.py", data_dir, 3)
    parts = sorted((data_dir / "split3").iterdir())
    assert sorted(len(read_map(part / "spk2utt")) for part in parts) == [1, 2, 2]
    run("utils/combine_data_dirs.py", tmp_path / "all", *parts)
    assert read_data_dir(tmp_path / "all") == read_data_dir(data_dir)
    assert "--per-utt" in run("utils/split_data_dir.py", data_dir, 6, status=1).stderr
    assert "not empty" in run("utils/combine_data_dirs.py", data_dir, *parts, status=1).stderr


def test_subsets(data_dir, tmp_path):
    (tmp_path / "speakers").write_text("s1\r\ns3\r\n")
    run("utils/subset_data_dir.py", "--spk-list", tmp_path / "speakers", data_dir, tmp_path / "two")
    run("utils/subset_data_dir.py", "--count", 7, data_dir, tmp_path / "seven")
    assert read_data_dir(tmp_path / "two") == [u for u in read_data_dir(data_dir) if u.speaker in ("s1", "s3")]
    assert len(read_data_dir(tmp_path / "seven")) == 7


def test_combining_unlike_directories_gives_one_that_kaldi_accepts(sentences, tmp_path):
    write_data_dir(tmp_path / "whole", [replace(sentences[0], text="")])
    write_data_dir(tmp_path / "cut", [replace(sentences[1], recording="r", start=0.1, end=0.5)])
    (tmp_path / "cut/utt2dur").write_text(f"{sentences[1].key} 0.4\n")
    done = run("utils/combine_data_dirs.py", tmp_path / "all", tmp_path / "whole", tmp_path / "cut")
    assert "utt2dur is left out" in done.stderr and not (tmp_path / "all/utt2dur").exists()
    assert read_data_dir(tmp_path / "all")[0].end == pytest.approx(
        parselmouth.Sound(sentences[0].source).duration, abs=1e-3
    )
    assert not run("utils/validate_data_dir.py", tmp_path / "all").stderr


def test_optional_tables_need_one_sound_line_for_each_id(sentences, tmp_path):
    cuts = [replace(sentences[0], key=f"s-{n}", speaker="s", recording=f"r{n // 2}", end=0.5) for n in range(4)]
    write_data_dir(data := tmp_path / "data", cuts)
    keys = [cut.key for cut in cuts]
    whole = {"reco2dur": ["r0 1.5", "r1 2e1"], "spk2gender": ["s f"], "cmvn.scp": ["s a.ark:2"]}
    whole |= {name: [f"{key} 50" for key in keys] for name in ("feats.scp", "utt2dur", "utt2num_frames", "utt2lang")}
    for name, lines in whole.items():
        (data / name).write_text("\n".join(lines) + "\n")
    assert not run("utils/validate_data_dir.py", "--no-audio", data).stderr
    spoilt = {
        "reco2dur": (["r0 1.5"], "no line for 'r1'"),
        "feats.scp": (whole["feats.scp"][1:], "no line for 's-0'"),
        "cmvn.scp": (["s a.ark:2", "t a.ark:9"], "lists 't'"),
        "spk2gender": (["s female"], "expected m or f for 's'"),
        "utt2dur": ([*whole["utt2dur"][:3], "s-3 0.0"], "expected one duration above 0 for 's-3'"),
        "utt2num_frames": ([], "no line for 's-0', 's-1', 's-2' and 1 more"),
        "utt2lang": ([*whole["utt2lang"], "s-3 50"], "'s-3' is already on line 4"),
    }
    for name, (lines, _) in spoilt.items():
        (data / name).write_text("".join(f"{line}\n" for line in lines))
    report = run("utils/validate_data_dir.py", "--no-audio", data, status=1).stderr.splitlines()
    for name, (_, problem) in spoilt.items():
        assert any(f"error: {data / name}" in line and problem in line for line in report), name
