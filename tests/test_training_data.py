"""Training from disk: batches, workers, checkpoints, dev curves and several processes."""

import json
import os
import pickle
import socket
import tracemalloc
from dataclasses import replace

import numpy as np
import pytest
import torch
from conftest import run, table_rows
from kaldiio import save_ark
from safetensors.torch import load_file

from afr.acoustic.cards import Architecture
from afr.acoustic.weights import FRAMES
from afr.errors import InputError
from afr.features.level import relative_to_level
from afr.features.spectral import SpectralSettings
from afr.io.archive import index_script, read_archive, write_archive
from afr.io.ctm import stream_ctm
from afr.io.datadir import read_ctm
from afr.io.tables import read_feature_table
from afr.learning import checkpoint
from afr.learning.curves import DevScore, Epoch, check_above_chance
from afr.phonology.table import LANDMARKS
from afr.training.acoustic_training import Targets, TrainingData, train_network
from afr.training.corpus import Corpus, Spans, hold_out
from afr.training.detector_training import Mixer
from afr.training.excerpts import ExcerptSampler, ExcerptSettings, Source
from afr.training.sequence import Run, SequenceSettings, class_loss
from afr.training.word_index import WordIndex
from afr.workflow.network import add_utterances
from afr.workflow.word_corpus import reporting_tables

SPECTRAL = SpectralSettings("fbank", bins=20)
TINY = SequenceSettings(
    epochs=3, batch_frames=512, network=Architecture(16, (1,), 2, 1, 1, 0.1), excerpts=ExcerptSettings(cut_share=0.5)
)


def invented_speech(utterances, seed=0):
    """Return features and labels by key: ten stretches of 40 frames, each of one of three spectra."""
    random = np.random.default_rng(seed)
    labels = {f"u{n:03}": np.repeat(random.integers(3, size=10), 40) for n in range(utterances)}
    spectra = 14 + 3 * np.cos(np.arange(1, 4)[:, None] * np.linspace(0, 6, 20))
    return {
        key: (spectra[own] + random.normal(size=(400, 20))).astype(np.float32) for key, own in labels.items()
    }, labels


def on_disk(folder, features, labels, is_encoded=False):
    write_archive(folder / "feats.ark", features.items())
    corpus = Corpus(folder, [-1], is_encoded)
    return corpus, list(add_utterances(corpus, folder / "feats.scp", labels.items()).values())


def with_words(folder, spans, counts=(1,) * 10):
    index = WordIndex(folder, lambda first, end: np.zeros(end - first, bool), (spans[0][0], spans[-1][1] - 1))
    for span in spans:
        index.add(span, 40 * np.arange(10)[:, None] + [0, 40], np.array(counts))
    return Source(Spans(spans), index)


class ThreeClasses(Targets):
    first_speech_class = 0

    def __init__(self, fail_at=None):
        self.heads, self.calls, self._fail_at = {FRAMES: 6}, 0, fail_at

    def losses(self, logits, labels):
        self.calls += torch.is_grad_enabled()
        if self.calls == self._fail_at:
            raise KeyboardInterrupt
        return {FRAMES: class_loss(logits[FRAMES], labels)}

    def frame_classes(self, labels):
        return labels


@pytest.fixture
def data(tmp_path):
    corpus, spans = on_disk(tmp_path, *invented_speech(8))
    return TrainingData(corpus, SPECTRAL, [with_words(tmp_path, spans[:6])], [Source(Spans(spans[6:]))])


@pytest.mark.parametrize(
    "options", [{}, {"text": True}, *({"compression_method": method} for method in (2, 3, 5))], ids=str
)
@pytest.mark.parametrize("dtype", [np.float32, np.float64])
def test_some_rows_of_an_entry_equal_those_of_the_whole(tmp_path, options, dtype):
    random = np.random.default_rng(0)
    matrices = {key: random.normal(size=(30, 7)).astype(dtype) for key in "ab"}
    save_ark(str(tmp_path / "a.ark"), matrices, scp=str(script := tmp_path / "a.scp"), **options)
    script.write_text(script.read_text() + script.read_text().split("\n")[0].replace("a ", "c ", 1) + "[5:24,1:3]\n")
    entries = index_script(script)
    for key, whole in read_archive(script):
        for first, end in np.sort(random.integers(33, size=(20, 2))).tolist():
            np.testing.assert_array_equal(entries[key].read_rows(first, end), whole[first:end])


def test_an_archive_cut_short_during_training_is_one_line_even_from_a_worker(data, tmp_path):
    os.truncate(tmp_path / "feats.ark", 5000)
    with pytest.raises(InputError, match=r"\A[^\n]*cut short[^\n]*\Z"):
        train_network(data, ThreeClasses(), TINY, Run(workers=1))


def test_a_streamed_ctm_equals_one_read_whole(tmp_path):
    path = tmp_path / "a.ctm"
    path.write_text(";; note\r\na 1 0.5 0.2 é\r\n\r\na 1 0 0.5 x 0.9\r\nb 1 0 1 y", encoding="utf-16")
    assert {key: tuple(own) for key, own in stream_ctm(path)} == read_ctm(path)
    path.write_text("a 1 0 1 x\nb 1 0 1 x\na 1 1 1 x\n")
    with pytest.raises(InputError, match="sort the file"):
        list(stream_ctm(path))


@pytest.mark.parametrize("is_encoded", [False, True])
def test_frames_from_disk_equal_those_of_a_corpus_in_memory(tmp_path, is_encoded):
    features, labels = invented_speech(5)
    corpus, _ = on_disk(tmp_path, features, labels, is_encoded)
    whole = np.concatenate([own if is_encoded else relative_to_level(own) for own in features.values()])
    positions = np.random.default_rng(0).uniform(0, 1999, (6, 1)) + 1.3 * np.arange(100)
    rows, among = corpus.features_around(positions)
    for column in (0, 19):
        found = np.interp(among, np.arange(len(rows)), rows[:, column])
        np.testing.assert_allclose(found, np.interp(positions, np.arange(2000), whole[:, column]), atol=1e-4)
    if not is_encoded:
        frames = np.append(positions.clip(0, 1999).round(), -1).astype(int)
        assert (corpus.labels_at(frames)[:, 0] == np.append(np.concatenate(list(labels.values())), -1)[frames]).all()


def test_the_index_keeps_less_than_a_byte_a_frame_in_memory(tmp_path):
    write_archive(tmp_path / "feats.ark", [("a", np.ones((4000, 4), np.float32))])
    corpus, entry = Corpus(tmp_path, [0, 0, 0]), index_script(tmp_path / "feats.scp")["a"]
    tracemalloc.start()
    source = with_words(tmp_path, [corpus.add(entry, np.zeros((4000, 3))) for _ in range(100)])
    kept, _ = tracemalloc.get_traced_memory()
    tracemalloc.stop()
    assert kept < source.utterances.frames == 400_000


def test_cut_words_are_whole_and_rare_ones_are_favoured(tmp_path):
    source = with_words(tmp_path, [(400 * n, 400 * n + 400) for n in range(5)], [1, 100] * 5)
    settings = ExcerptSettings(cut_share=1, cut_lengths=(64,), cut_stretch=(1, 1))
    drawn = ExcerptSampler([source], settings).draw(64_000, np.random.default_rng(0))
    rows = drawn.positions[drawn.positions[:, 24] >= 0]
    chosen = (rows[:, 24] // 40).astype(int)
    assert np.mean(chosen % 2 == 0) > 0.9 and set(chosen // 10) == set(range(5))
    assert all(np.abs(row[:, None] - [40 * n, 40 * n + 39]).min(axis=0).max() < 2 for row, n in zip(rows, chosen))


def test_corpora_mix_by_weight_and_held_out_frames_are_not_drawn():
    train, dev = hold_out({f"u{n}": (300 * n, 300 * n + 300) for n in range(100)})
    assert len(dev) == 2 and not train.keys() & dev.keys()
    sources = [Source(Spans(list(train.values()))), Source(Spans([(30_000, 30_500)]), weight=3)]
    positions = ExcerptSampler(sources, ExcerptSettings()).draw(400_000, np.random.default_rng(0)).positions
    assert np.mean(positions.max(axis=1) >= 30_000) == pytest.approx(0.75, abs=0.03)
    assert not any(((positions >= first) & (positions < end)).any() for first, end in dev.values())


def test_workers_and_a_stop_within_an_epoch_do_not_change_the_weights(data, tmp_path, monkeypatch):
    monkeypatch.setattr(checkpoint, "_SECONDS_BETWEEN_CHECKPOINTS", -1)
    straight = train_network(data, ThreeClasses(), TINY, Run(out=tmp_path / "straight"))
    resumable = Run(workers=2, checkpoint=tmp_path / "checkpoint", out=tmp_path / "resumed")
    with pytest.raises(KeyboardInterrupt):
        train_network(data, ThreeClasses(fail_at=7), TINY, resumable)
    resumed = train_network(data, targets := ThreeClasses(), TINY, resumable)
    assert targets.calls == 3 * 4 - 6
    torch.testing.assert_close(resumed.state_dict(), straight.state_dict(), atol=0, rtol=0)
    assert table_rows(tmp_path / "resumed/curves.tsv") == table_rows(tmp_path / "straight/curves.tsv")


def test_a_detectors_batch_depends_on_its_seed_alone(data):
    mixer = Mixer(data.corpus, data.train, data.dev, SPECTRAL, TINY)
    first, other, again = mixer.batch(1), mixer.batch(2), mixer.batch(1)
    assert torch.equal(first[0], again[0]) and not torch.equal(first[0], other[0])


def test_a_checkpoint_cannot_run_code(data, tmp_path):
    class MakesAFolder:
        def __reduce__(self):
            return os.mkdir, (str(tmp_path / "ran"),)

    (tmp_path / "checkpoint").write_bytes(pickle.dumps(MakesAFolder(), protocol=2))
    with pytest.raises(InputError, match="not a checkpoint"):
        train_network(data, ThreeClasses(), TINY, Run(checkpoint=tmp_path / "checkpoint"))
    assert not (tmp_path / "ran").exists()


def test_labels_of_other_recordings_stop_the_training_early(tmp_path):
    features, _ = invented_speech(40)
    corpus, spans = on_disk(
        tmp_path, features, {key: np.where(own, 0, 1) for key, own in invented_speech(40, 1)[1].items()}
    )
    data = TrainingData(corpus, SPECTRAL, [Source(Spans(spans[:32]))], [Source(Spans(spans[32:]))])
    settings = replace(
        TINY, epochs=50, batch_frames=128, network=Architecture(8, (), 1), excerpts=ExcerptSettings((128,))
    )
    with pytest.raises(InputError, match=r"still at chance on dev after epoch 1.*do not belong"):
        train_network(data, ThreeClasses(), settings, Run())


@pytest.mark.parametrize(("losses", "cause"), [((2, 3), "too high"), ((2, 0.5), "training data alone")])
def test_the_cause_of_chance_follows_from_the_losses(losses, cause):
    with pytest.raises(InputError, match=cause):
        check_above_chance("network", [Epoch(loss, DevScore(2, 0.1, 0.1, 5000)) for loss in losses])


def test_a_table_with_a_new_phone_is_not_silently_reported_in_fewer_features():
    table = read_feature_table(LANDMARKS)
    assert "VEL" in reporting_tables(table, LANDMARKS)[0].features
    with pytest.raises(InputError, match="articulatory lacks the phone 'kx'"):
        reporting_tables(replace(table, phones=table.phones | {"kx": ("fric", "velar", "voiceless")}), LANDMARKS)


@pytest.fixture
def word_inputs(tmp_path):
    """The arguments of train_word_network.py, with a second corpus mixed in."""
    for seed, name in enumerate("ab"):
        features, labels = invented_speech(5, seed)
        write_archive(tmp_path / name / "fbank/train/feats.ark", features.items())
        (tmp_path / name / "fbank/features.json").write_text(json.dumps({"kind": "fbank", "bins": 20}))
        (alignment := tmp_path / name / "alignment/train").mkdir(parents=True)
        ctm = [
            f"{key} 1 {n * 0.4:.1f} 0.4 {'xsmf'[seed + own[40 * n]]}\n"
            for key, own in labels.items()
            for n in range(10)
        ]
        for file in ("units.ctm", "words.ctm"):
            (alignment / file).write_text("".join(ctm).replace(" x", " sil"))
        (alignment.parent / "table.yaml").write_text(LANDMARKS.read_text())
        (alignment.parent / "rules.json").write_text("{}")
    (tmp_path / "conf.yaml").write_text(
        "epochs: 2\nbatch_frames: 512\nbatches_per_update: 2\nexcerpts: {cut_share: 0.5}\n"
        "network: {width: 16, dilations: [1], channels: 2, dropout: 0.1}\n"
    )
    return ["--config", "conf.yaml", "--mix", "b/fbank", "b/alignment", "0.5", "a/fbank", "a/alignment"]


@pytest.mark.slow
def test_two_processes_of_torchrun_train_the_network_of_one(word_inputs, tmp_path, request):
    step = request.config.rootpath / "steps/train_word_network.py"
    with socket.create_server(("127.0.0.1", 0)) as free:
        port = free.getsockname()[1]
    torchrun = ["torchrun", "--nproc-per-node=2", "--master-addr=127.0.0.1", f"--master-port={port}", step]
    run(step, *word_inputs, "one", cwd=tmp_path)
    run(*torchrun, *word_inputs, "two", cwd=tmp_path, env=os.environ | {"GLOO_SOCKET_IFNAME": socket.if_indextoname(1)})
    one, two = (load_file(tmp_path / name / "weights.safetensors") for name in ("one", "two"))
    torch.testing.assert_close(two, one, atol=1e-5, rtol=0)
    assert table_rows(tmp_path / "two/curves.tsv") == table_rows(tmp_path / "one/curves.tsv")
    assert (tmp_path / "log/two.log").read_text().count("epoch 2") == 1
    assert "f" in json.loads((tmp_path / "two/model.json").read_text())["networks"]["network"]["phone_set"]["units"]
    assert "up to date" in run(step, *word_inputs, "two", cwd=tmp_path).stderr
