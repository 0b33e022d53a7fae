"""Channels, and audio and lexicons that are given in memory."""

import io
from pathlib import Path

import numpy as np
import pytest
from conftest import encode

import afr
from afr.errors import InputError
from afr.io.audio import read_audio, read_pieces
from afr.io.pieces import PieceReader
from afr.tasks.arguments import AudioSources

RATE = 16000
MONTHS = ["September", "December"]


@pytest.fixture(scope="module")
def month(words):
    return Path(next(u.source for u in words if u.text == "september"))


@pytest.fixture(scope="module")
def both(words):
    """September on the left, and December on the right."""
    clips = [read_audio(Path(next(u.source for u in words if u.text == word.lower())), RATE) for word in MONTHS]
    return np.stack([np.pad(clip, (0, 2 * RATE - len(clip))) for clip in clips])


def test_a_channel_is_counted_from_1_in_files_bytes_and_arrays(both, tmp_path):
    path = encode(tmp_path / "both.wav", both, RATE, "pcm_s16le")
    for audio in (path, path.read_bytes(), both, both.T):
        assert [afr.recognize(audio, MONTHS, sample_rate=RATE, channel=n).word for n in (1, 2)] == MONTHS
        np.testing.assert_array_equal(AudioSources.channels(audio, RATE, RATE)[1], both)
        with pytest.raises(InputError, match="has no channel 3; give one from 1 to 2"):
            afr.analyze(audio, sample_rate=RATE, channel=3)
    with pytest.raises(InputError, match="channel: expected 'mix' or a number from 1"):
        afr.analyze(path, channel=0)


@pytest.mark.parametrize(
    ("name", "codec"), [("a.wav", "pcm_s24le"), ("a.flac", "flac"), ("a.mp3", "mp3"), ("a.m4a", "aac")]
)
def test_a_file_gives_the_same_samples_whole_in_pieces_and_as_bytes(name, codec, both, tmp_path):
    path = encode(tmp_path / name, np.tile(both, 9), RATE, codec)
    for channel in (None, 2):
        whole = read_audio(path, RATE, channel=channel)
        np.testing.assert_array_equal(np.concatenate(list(read_pieces(path, RATE, channel=channel))), whole)
        for audio, rate in ((path.read_bytes(), None), (io.BytesIO(path.read_bytes()), 44100)):
            np.testing.assert_array_equal(AudioSources().open(audio, rate, channel=channel)[1](RATE), whole)


def test_bare_samples_need_their_rate_and_a_file_object_can_be_given_twice(month):
    expected, bare = afr.recognize(month, MONTHS), month.read_bytes()[44:]
    assert afr.recognize(bare, MONTHS, sample_rate=RATE) == expected
    assert afr.recognize(b"\xff\xfb" + bare, MONTHS, sample_rate=RATE).word == "September"  # as an MP3 begins
    with month.open("rb") as file:
        assert afr.recognize(file, MONTHS) == afr.recognize(file, MONTHS) == expected
    with pytest.raises(InputError, match="give sample_rate"):
        afr.recognize(bare, MONTHS)
    with month.open() as file, pytest.raises(InputError, match="mode 'rb'"):
        afr.recognize(file, MONTHS)


def test_a_playlist_in_bytes_opens_no_file(month, monkeypatch):
    monkeypatch.chdir(month.parent)
    with pytest.raises(InputError, match="not readable"):
        afr.analyze(f"ffconcat version 1.0\nfile {month.name}\n".encode())


@pytest.mark.parametrize(
    "phones",
    [
        "S EH0 P T EH1 M B ER0",
        ["S", "EH0", "P", "T", "EH1", "M", "B", "ER0"],
        ["S EH0 P T EH1 M B ER0"],
        [("S", "EH0", "P", "T", "EH1", "M", "B", "ER0")],
    ],
)
def test_a_dict_is_the_same_lexicon_as_a_file(phones, month, tmp_path):
    (tmp_path / "lexicon.txt").write_text("Ninth S EH0 P T EH1 M B ER0\nno N OW1\n")
    found = afr.recognize(month, lexicon={"Ninth": phones, "no": "N OW1"})
    assert found.word == "ninth" and found == afr.recognize(month, lexicon=tmp_path / "lexicon.txt")


def test_a_dict_takes_ipa_and_variants_and_names_its_faults():
    lexicon = afr.load_model().lexicon({"dog": ["dɔɡ", "dɑɡ"], "cat": ["K AE T", "K AA T"], "odd": "AA QQ"})
    assert {word: ["".join(one) for one in own] for word, own in lexicon.items()} == {
        "dog": ["dɔɡ", "dɑɡ"],
        "cat": ["KAET", "KAAT"],
    }
    assert lexicon.warnings == ["lexicon: 1 entry is left out: 'odd' has the unknown phone 'QQ'"]
    with pytest.raises(InputError, match="lexicon: expected words and their phones"):
        afr.load_model().lexicon({"dog": 3})


def test_live_channels_in_opposite_phase_do_not_cancel(both):
    reader = PieceReader(RATE, RATE, channels=2)
    mixed = np.concatenate([reader.feed(np.stack([both[0], -both[0]], axis=1)), reader.finish()])
    np.testing.assert_array_equal(mixed, both[0])
