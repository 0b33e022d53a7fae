"""The STP recipe on the demo, and on a mock-up of each other kind of corpus."""

import shutil
import tarfile
from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest
from conftest import DEMO, ROOT, run, small_conf, table_rows, write_sphere

import afr
from afr.io.audio import read_audio
from afr.io.datadir import read_data_dir, write_data_dir
from afr.io.tables import read_feature_table
from afr.io.textgrid import Tier, write_textgrid
from afr.phonology.table import ARTICULATORY
from afr.workflow.frames import read_labelled_set

TABLE = read_feature_table(ARTICULATORY)


def errors(work, corpus, task="mean"):
    rows = table_rows(work / "exp" / corpus / "results.tsv")
    return {
        r["system"]: float(r["value"]) for r in rows if (r["set"], r["task"], r["metric"]) == ("test", task, "error")
    }


def speakers(work, corpus):
    return [
        {u.speaker for u in read_data_dir(work / f"data/{corpus}/sets" / name)} for name in ("train", "dev", "test")
    ]


@pytest.fixture(scope="module")
def demo(tmp_path_factory):
    work = tmp_path_factory.mktemp("demo") / "wörk dir"
    assert "not the paper's" in run("egs/stp/run.sh", "--work-dir", work).stdout
    return work


def test_the_demo_fills_table_2_and_a_second_run_skips_everything(demo):
    mean = errors(demo, "demo")
    published = {row["system"] for row in table_rows(ROOT / "local/published.tsv") if row["corpus"] == "stp"}
    assert published <= mean.keys()
    assert mean["fast"] < mean["mlp_9"] < mean["mlp_1"]
    assert max(error for system, error in mean.items() if system != "chance") < 0.8 * mean["chance"]
    assert (demo / "exp/demo/report.html").read_text().count("data:image/png") >= 4
    assert (demo / "exp/demo/report.html").read_text().count("Dev loss and accuracy of") == 3
    assert "wrote" not in run("egs/stp/run.sh", "--work-dir", demo).stderr


def test_a_trained_model_analyses_but_does_not_align(demo, sentence):
    analysis = afr.analyze(sentence.source, model=demo / "exp/demo/fast")
    nasal = [phone for phone in sentence.phones if phone.label == "n"][-1]
    assert analysis.mean(nasal.start, nasal.end)["VEL"].argmax() == 1
    refusal = run("afr", "align", sentence.source, "--model", demo / "exp/demo/fast", "--out", demo / "out", status=1)
    assert "cannot align" in refusal.stderr


def test_voters_are_training_frames_with_their_own_labels(demo):
    exp = demo / "exp/demo"
    utterance = read_data_dir(demo / "data/demo/sets/dev")[0]
    listed = run("steps/list_voters.py", "--k", 4, exp / "labels", exp / "mlp_9/tuning", utterance.key, 0.4).stdout
    phones = {u.key: u.phones for u in read_data_dir(demo / "data/demo/sets/train")}
    rows = [line.split("\t") for line in listed.splitlines()[1:]]
    assert len(rows) == 4
    for _, key, time, *_, phone in rows:
        assert [p.label for p in phones[key] if p.start <= float(time) < p.end] == [phone]


def test_kaldis_classifiers_and_a_pretrained_encoder(kaldi, data_dir, tmp_path):
    conf = small_conf("stp", tmp_path, accurate="epochs: 12\nbatch_frames: 1024\nnetwork: {width: 64}")
    options = ["--corpus", "datadir", "--data", data_dir, "--conf-dir", conf, "--work-dir", tmp_path / "a b"]
    run("egs/stp/run.sh", *options, "--systems", "chance accurate", "--kaldi", "true")
    mean = errors(tmp_path / "a b", "datadir")
    assert max(mean["accurate"], mean["kaldi_nnet"]) < 0.8 * mean["chance"]
    assert "undisclosed training data" in (tmp_path / "a b/exp/datadir/report.html").read_text()
    exp, source = tmp_path / "a b/exp/datadir", read_data_dir(data_dir)[0].source
    together, *alone = (
        afr.analyze(source, model=model).probabilities["VEL"]
        for model in (exp / "accurate", *(exp / "networks").glob("encoder*"))
    )
    assert len(alone) == 3
    np.testing.assert_allclose(together, np.mean(alone, axis=0), atol=1e-5)


@pytest.fixture
def stp(sentences, tmp_path):
    for number, utterance in enumerate(sentences[:12]):
        side = f"{(20, 21, 22, 23, 30, 49)[number % 6]}{number:02}A"
        for kind in ("wav", "phn"):
            (tmp_path / "stp" / kind / side).mkdir(parents=True)
        name = f"{side}/sw{side}-ws96-i-0001"
        write_sphere(tmp_path / f"stp/wav/{name}.wav", read_audio(Path(utterance.source), 8000), 8000)
        lines = ["0.10 121 \x7fh#", "0.20 121 w_on eh", "0.30 -1 ih_n_#", "0.36 125 t", "99.0 121 h#"]
        (tmp_path / f"stp/phn/{name}.phn").write_text("\n".join(["signal x", "nfields 1", "#", *lines]) + "\n")
    return tmp_path / "stp"


def test_stp_from_its_tarball_with_the_papers_split(stp, tmp_path):
    with tarfile.open(tmp_path / "stp.tar.gz", "w:gz") as archive:
        archive.add(stp, "train-ws96-i")
    done = run(
        "egs/stp/run.sh", "--corpus", "stp", "--data", "stp.tar.gz", "--work-dir", "w", "--stop-stage", 2, cwd=tmp_path
    )
    assert "clipped" in done.stderr and str(tmp_path) not in (tmp_path / "w/data/stp/log/sets.log").read_text()
    assert [{name[2:4] for name in own} for own in speakers(tmp_path / "w", "stp")] == [
        {"23", "30", "49"},
        {"20"},
        {"21", "22"},
    ]
    phones = read_labelled_set(tmp_path / "w/exp/stp/labels", "dev").labels[:26, -1]
    assert [TABLE.whole_phones[phone] for phone in phones] == ["eh"] * 10 + ["ih"] * 10 + ["t"] * 6


@pytest.mark.parametrize(
    ("line", "cause"), [("0.36 125 zz", "unknown phone 'zz'"), ("oops", "expected 'END"), ("0.1 125 t", "before")]
)
def test_a_bad_label_file_stops_with_one_line(stp, tmp_path, line, cause):
    path = next(stp.rglob("*.phn"))
    path.write_text(path.read_text().replace("0.36 125 t", line))
    [_, message] = run(
        "egs/stp/run.sh", "--corpus", "stp", "--data", stp, "--work-dir", tmp_path / "w", status=1
    ).stderr.splitlines()
    assert f"{path.name}:7" in message and cause in message


def test_a_missing_corpus_stops_with_one_line(tmp_path):
    [message] = run(
        "egs/stp/run.sh", "--corpus", "stp", "--data", "nowhere", "--work-dir", tmp_path, status=1
    ).stderr.splitlines()
    assert "nowhere: does not exist" in message


def test_timit_has_its_standard_sets_and_no_sa_sentences(sentence, tmp_path):
    samples = read_audio(Path(sentence.source), 16000)
    for folder in ("TRAIN/DR1/FCJF0", "TEST/DR1/FAKS0", "TEST/DR1/MDAB0", "TEST/DR2/MXYZ0"):
        (tmp_path / "TIMIT" / folder).mkdir(parents=True)
        for name in ("SA1", "SX65"):
            write_sphere(tmp_path / f"TIMIT/{folder}/{name}.WAV", samples, 16000)
            shutil.copy(sentence.source, tmp_path / f"TIMIT/{folder}/{name}.WAV.wav")
            (tmp_path / f"TIMIT/{folder}/{name}.PHN").write_text(
                "0 1600 h#\n1600 2400 pcl\n2400 2880 p\n2880 4800 ay\n"
            )
    run("egs/stp/run.sh", "--corpus", "timit", "--data", tmp_path / "TIMIT", "--work-dir", tmp_path, "--stop-stage", 2)
    assert speakers(tmp_path, "timit") == [{"fcjf0"}, {"faks0"}, {"mdab0"}]
    lip_opening = read_labelled_set(tmp_path / "exp/timit/labels", "test").labels[:, 1]
    assert lip_opening.tolist() == [0] * 5 + [1] * 3 + [3] * 12


def write_grids(sentences, folder, spell):
    for number, utterance in enumerate(sentences[:24]):
        path = folder / f"spk {number % 4}" / f"{number // 4:02}.wav"
        path.parent.mkdir(parents=True, exist_ok=True)
        shutil.copy(utterance.source, path)
        phones = [phone._replace(label=spell(phone.label)) for phone in utterance.phones]
        write_textgrid(path.with_suffix(".TextGrid"), [Tier("phones", phones)], phones[-1].end)


def test_ipa_textgrids_give_the_labels_that_arpabet_does(sentences, tmp_path):
    labels = []
    for name, spell in (("arpabet", str.upper), ("ipa", lambda phone: TABLE.ipa[phone][-1])):
        write_grids(sentences, tmp_path / name, spell)
        run(
            "egs/stp/run.sh",
            "--corpus",
            "textgrid",
            "--data",
            tmp_path / name,
            "--work-dir",
            tmp_path,
            "--stop-stage",
            2,
        )
        labels.append(read_labelled_set(tmp_path / "exp/textgrid/labels", "train").labels.tolist())
    assert labels[0] == labels[1] and sorted(map(len, speakers(tmp_path, "textgrid"))) == [1, 1, 2]
    (tmp_path / "ipa/spk 1/02.TextGrid").unlink()
    assert "spk 1/02.wav" in run("egs/stp/run.sh", "--corpus", "textgrid", "--work-dir", tmp_path, status=1).stderr


def test_the_tutorials_own_table_needs_no_code(sentences, tmp_path):
    """The speech is English, relabelled with the nearest sounds of the tutorial's Spanish table."""
    table = (ROOT / "docs/tutorial-own-corpus.md").read_text().split("```yaml\n")[1].split("```")[0]
    (tmp_path / "spanish.yaml").write_text(table.replace("nasal", "<b>nasal"))
    nearest = {"m": "m", "n": "n", "ng": "ɲ", "s": "s", "z": "s", "f": "f", "p": "p", "t": "t", "k": "k", "ch": "tʃ"}
    write_grids(sentences, tmp_path / "grids", lambda phone: nearest.get(phone, "a" if phone[0] in "aeiou" else "l"))
    options = [
        "--corpus",
        "textgrid",
        "--data",
        "grids",
        "--table",
        "spanish.yaml",
        "--conf-dir",
        small_conf("stp", tmp_path),
    ]
    run("egs/stp/run.sh", *options, "--work-dir", "w", "--systems", "chance knn_9_mlpp", cwd=tmp_path)
    manner = errors(tmp_path / "w", "textgrid", "manner")
    assert (
        manner["knn_9_mlpp"] < 0.7 * manner["chance"]
        and "<b>" not in (tmp_path / "w/exp/textgrid/report.html").read_text()
    )


def test_transcripts_alone_are_aligned_first(tmp_path):
    write_data_dir(tmp_path / "mine", [replace(u, phones=None) for u in read_data_dir(DEMO / "sentences")[:100]])
    options = ["--corpus", "datadir", "--data", tmp_path / "mine", "--conf-dir", small_conf("stp", tmp_path)]
    run("egs/stp/run.sh", *options, "--work-dir", tmp_path, "--systems", "chance knn_1_raw")
    mean = errors(tmp_path, "datadir")
    assert mean["knn_1_raw"] < 0.7 * mean["chance"]


def test_two_systems_of_one_name_are_both_scored_and_an_empty_folder_is_named(demo, tmp_path):
    exp = demo / "exp/demo"
    for name, system in (("old", "chance"), ("new", "mlp_9")):
        shutil.copytree(exp / system, tmp_path / name / "mine")
    run("steps/score_frames.py", exp / "labels", "old/mine", "new/mine", "exp/own", cwd=tmp_path)
    known = errors(demo, "demo")
    assert errors(tmp_path, "own") == {"old/mine": known["chance"], "new/mine": known["mlp_9"]}
    assert "old/mine new/mine exp/own`" in (tmp_path / "exp/own/RESULTS.md").read_text()
    (tmp_path / "empty").mkdir()
    [line] = run("steps/score_frames.py", exp / "labels", "empty", "out", cwd=tmp_path, status=1).stderr.splitlines()
    assert "empty: holds no decisions" in line


def test_the_flat_start_needs_no_settings(data_dir, tmp_path):
    write_data_dir(tmp_path / "few", read_data_dir(data_dir)[:8])
    run("steps/make_feats.py", "few", "mfcc", cwd=tmp_path)
    run("steps/align_flat_start.py", "few", "mfcc", "aligned", cwd=tmp_path)
    assert all(utterance.phones for utterance in read_data_dir(tmp_path / "aligned"))
