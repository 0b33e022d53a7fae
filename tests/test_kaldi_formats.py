"""Features and archives, against Kaldi's own programs."""

import pickle
import struct

import numpy as np
import pytest
from conftest import run

from afr.errors import InputError
from afr.io.archive import read_archive, write_archive
from afr.io.feature_config import read_feature_config
from afr.scoring.statistics import wer_line


def assert_same(ours, theirs, tolerance):
    ours, theirs = dict(read_archive(ours)), dict(read_archive(theirs))
    assert ours and ours.keys() == theirs.keys()
    for key in ours:
        np.testing.assert_allclose(ours[key], theirs[key], atol=tolerance, rtol=0)


@pytest.mark.parametrize(
    ("settings", "program"),
    [
        ("", "compute-mfcc-feats --use-energy=false --snip-edges=false"),
        ("use_energy: true\nsnip_edges: true", "compute-mfcc-feats"),
        ("kind: fbank\nbins: 40", "compute-fbank-feats --num-mel-bins=40 --snip-edges=false"),
    ],
)
def test_features_equal_kaldis(kaldi, data_dir, tmp_path, settings, program):
    (tmp_path / "conf.yaml").write_text(settings)
    run("steps/make_feats.py", "--config", "conf.yaml", "--rate", 16000, data_dir, "ours", cwd=tmp_path)
    kaldi(f"{program} --dither=0 scp:data/wav.scp ark:theirs.ark", tmp_path)
    assert_same(tmp_path / "ours/feats.scp", tmp_path / "theirs.ark", 0.03)


@pytest.mark.parametrize(
    ("name", "options"),
    [
        ("mfcc.conf", "# only the defaults"),
        ("hires.conf", "--use-energy=false # C0\n--num-mel-bins=40\n--num_ceps=40\n--low-freq=40\n--high-freq=-200"),
        ("mfcc.conf", "--sample-frequency=16000.0\n--snip-edges=F\n--energy-floor=1e6\n--window-type=rectangular"),
        ("fbank.conf", "--window-type=hamming\n--frame-length=25\n--dither=0\n--high-freq=7000\n--allow-downsample"),
    ],
)  # fmt: skip
def test_kaldis_own_config_gives_kaldis_features(kaldi, sentence, tmp_path, name, options):
    (tmp_path / "data").mkdir()
    (tmp_path / "data/wav.scp").write_text(f"a {sentence.source}\n")
    (tmp_path / name).write_text(options + "\n")
    run("steps/make_feats.py", "--nj", 1, "--config", name, "data", "ours", cwd=tmp_path)
    program = "compute-fbank-feats" if name == "fbank.conf" else "compute-mfcc-feats"
    kaldi(f"{program} --config={name} --dither=0 scp:data/wav.scp ark:theirs.ark", tmp_path)
    assert_same(tmp_path / "ours/feats.scp", tmp_path / "theirs.ark", 0.03)


@pytest.mark.parametrize(
    ("name", "option"),
    [("mfcc.conf", "--frame-shift=5"), ("mfcc.conf", "--htk-compat=true"), ("mfcc.conf", "--dither=1"),
     ("mfcc.conf", "--lpc-order=12"), ("mfcc.conf", "--num-ceps=30"), ("mfcc.conf", "--use-energy=maybe"),
     ("fbank.conf", "--use-energy=true"), ("fbank.conf", "--sample-frequency=22050"), ("a", "--high-freq=9000")],
)  # fmt: skip
def test_an_option_of_kaldis_that_we_cannot_honour_is_named(tmp_path, name, option):
    (tmp_path / name).write_text(option)
    with pytest.raises(InputError, match=option.partition("=")[0]):
        read_feature_config([tmp_path / name])


def test_cmvn_deltas_and_splicing_equal_kaldis(kaldi, data_dir, tmp_path):
    run("steps/make_feats.py", data_dir, "a folder/mfcc", cwd=tmp_path)
    run(
        "steps/process_feats.py",
        "--variance",
        "--deltas",
        "--splice",
        4,
        data_dir,
        "a folder/mfcc",
        "ours",
        cwd=tmp_path,
    )
    kaldi(
        """compute-cmvn-stats --spk2utt=ark:data/spk2utt 'scp:a folder/mfcc/feats.scp' ark:cmvn.ark
        apply-cmvn --norm-vars=true --utt2spk=ark:data/utt2spk scp:ours/cmvn.scp 'scp:a folder/mfcc/feats.scp' ark:- |
          add-deltas ark:- ark:- | splice-feats ark:- ark:theirs.ark""",
        tmp_path,
    )
    assert_same(tmp_path / "ours/cmvn.scp", tmp_path / "cmvn.ark", 0.5)
    assert_same(tmp_path / "ours/feats.scp", tmp_path / "theirs.ark", 1e-4)


@pytest.fixture
def matrices(tmp_path):
    random = np.random.default_rng(0)
    entries = {f"utt{n}": random.normal(size=(rows, 5)).astype(np.float32) for n, rows in enumerate((1, 7, 30))}
    write_archive(tmp_path / "a.ark", entries.items())
    return entries


@pytest.mark.parametrize("method", [2, 3, 5])
def test_we_read_kaldis_compressed_and_text_matrices(kaldi, matrices, tmp_path, method):
    kaldi(
        f"""copy-feats --compress=true --compression-method={method} scp:a.scp ark:b.ark
        copy-feats ark:b.ark ark,t:b.txt""",
        tmp_path,
    )
    assert_same(tmp_path / "b.ark", tmp_path / "b.txt", 1e-4)
    assert_same(tmp_path / "b.ark", tmp_path / "a.scp", 0.05)


def test_kaldi_reads_our_compressed_matrices_and_labels(kaldi, matrices, tmp_path):
    write_archive(tmp_path / "b.ark", matrices.items(), compress=True)
    write_archive(tmp_path / "labels.ark", [("a", np.array([2, 0, 1])), ("b", np.array([], int))])
    kaldi("copy-feats scp:b.scp ark:c.ark; copy-int-vector ark:labels.ark ark,t:labels.txt", tmp_path)
    kaldi("ali-to-post ark:labels.ark ark:post.ark; ali-to-post ark:labels.ark ark,t:post.txt", tmp_path)
    assert_same(tmp_path / "c.ark", tmp_path / "a.ark", 0.05)
    assert_same(tmp_path / "labels.ark", tmp_path / "labels.txt", 0)
    for name in ("post.ark", "post.txt"):
        assert np.array_equal(dict(read_archive(tmp_path / name, posterior_classes=3))["a"], np.eye(3)[[2, 0, 1]])


def test_permissive_reading_keeps_what_kaldi_keeps(kaldi, matrices, tmp_path, caplog):
    first, second, third = (tmp_path / "a.scp").read_text().splitlines()
    lines = [first, f"gone {tmp_path}/gone.ark:5", second, f"shifted {tmp_path}/a.ark:7", "failed false |", third]
    (tmp_path / "holes.scp").write_text("\n".join(lines) + "\n")
    (tmp_path / "cut.ark").write_bytes((tmp_path / "a.ark").read_bytes()[:-9])
    for options, source in (("scp", f"{tmp_path}/holes.scp"), ("ark,s,cs", f"{tmp_path}/cut.ark"),
                            ("ark", f"cat {tmp_path}/cut.ark; false |")):  # fmt: skip
        kaldi(f"copy-matrix '{options},p:{source}' ark:theirs.ark", tmp_path)
        assert_same(f"p,{options}:{source}", tmp_path / "theirs.ark", 0)
        with pytest.raises((InputError, OSError)):
            list(read_archive(f"{options},p,np:{source}"))
    assert "'gone' is skipped" in caplog.text
    with pytest.raises(InputError, match="'q' is no option"):
        list(read_archive(f"scp,q:{tmp_path}/a.scp"))


def test_a_range_includes_both_ends(matrices, tmp_path):
    (tmp_path / "b.scp").write_text((tmp_path / "a.scp").read_text().splitlines()[2] + "[2:4,1:2]\n")
    assert np.array_equal(dict(read_archive(tmp_path / "b.scp"))["utt2"], matrices["utt2"][2:5, 1:3])


def test_an_archive_cut_anywhere_gives_whole_entries_or_an_error(matrices, tmp_path):
    content, refused = (tmp_path / "a.ark").read_bytes(), 0
    for length in range(1, len(content)):
        (tmp_path / "cut.ark").write_bytes(content[:length])
        try:
            assert all(np.array_equal(matrix, matrices[key]) for key, matrix in read_archive(tmp_path / "cut.ark"))
        except InputError:
            refused += 1
    assert refused == len(content) - len(matrices)


def test_pickles_lying_headers_and_failed_pipes_are_errors(tmp_path):
    (tmp_path / "pickle.ark").write_bytes(b"a PKL" + pickle.dumps([1, 2]))
    (tmp_path / "huge.ark").write_bytes(b"a \0BFM " + struct.pack("<bibi", 4, 2**31 - 1, 4, 1000))
    for specifier in (tmp_path / "pickle.ark", tmp_path / "huge.ark", "ark:false |"):
        with pytest.raises(InputError):
            list(read_archive(specifier))


def test_wer_line_equals_compute_wers(kaldi, tmp_path):
    texts = {"ref": ["a b c d", "e", "f g", "h"], "hyp": ["a x c", "e e", "f g", ""]}
    for name, lines in texts.items():
        (tmp_path / name).write_text("".join(f"u{n} {line}\n" for n, line in enumerate(lines)))
    ours = wer_line(*([line.split() for line in lines] for lines in texts.values()))
    assert ours == kaldi("compute-wer ark:ref ark:hyp", tmp_path).splitlines()[0]


def test_a_script_from_a_pipe(tmp_path):
    write_archive(tmp_path / "a.ark", [("a", np.ones((2, 3), np.float32)), ("b", np.zeros((1, 3), np.float32))])
    assert [key for key, _ in read_archive(f"scp:tail -n 1 {tmp_path}/a.scp |")] == ["b"]
    assert [key for key, _ in read_archive(rf"scp:sed 's/$/ \r\n/' {tmp_path}/a.scp |")] == ["a", "b"]
