import struct
from pathlib import Path

import numpy as np
import pytest
from conftest import encode, write_sphere

from afr.errors import InputError
from afr.io.audio import convert_samples, read_audio, write_wav


@pytest.fixture
def samples(sentence):
    return read_audio(Path(sentence.source), 16000)


def decibels(reference, other):
    return 10 * np.log10(np.sum(reference**2) / np.sum((reference - other[: len(reference)]) ** 2))


@pytest.mark.parametrize(
    ("name", "codec"),
    [
        ("a.wav", "pcm_s16le"),
        ("a.wav", "pcm_s24le"),
        ("a.wav", "pcm_f32le"),
        ("José 2.flac", "flac"),
        ("a.aiff", "pcm_s16be"),
    ],
)
def test_lossless_formats_give_the_same_samples(samples, tmp_path, name, codec):
    assert np.array_equal(read_audio(encode(tmp_path / name, samples, 16000, codec), 16000), samples)


@pytest.mark.parametrize(
    ("container", "codec"),
    [("mp3", "libmp3lame"), ("ogg", "libopus"), ("mp4", "aac"), ("wav", "pcm_mulaw"), ("wav", "pcm_u8")],
)
def test_lossy_formats_are_found_by_content_and_not_shifted(samples, tmp_path, container, codec):
    assert decibels(samples, read_audio(encode(tmp_path / "a.wav", samples, 16000, codec, container), 16000)) > 12


def test_sphere(samples, tmp_path):
    assert np.array_equal(read_audio(write_sphere(tmp_path / "A.WAV", samples, 16000), 16000), samples)
    assert decibels(samples, read_audio(write_sphere(tmp_path / "a.sph", samples, 16000, mu_law=True), 16000)) > 30


@pytest.mark.parametrize("gains", [(1, 1), (0, 1), (1, -1)])
def test_a_dead_or_inverted_channel_does_not_spoil_the_mix(samples, tmp_path, gains):
    stereo = np.outer(gains, samples)
    assert np.allclose(read_audio(encode(tmp_path / "a.wav", stereo, 16000, "pcm_f32le"), 16000), samples)
    assert np.allclose(convert_samples(stereo.T, 16000, 16000), samples)


def test_integer_arrays_are_scaled_and_resampled_without_a_shift():
    def tone(rate):
        return 0.5 * np.sin(2 * np.pi * 440 * np.arange(rate) / rate)

    assert (
        decibels(tone(16000)[100:-100], convert_samples((tone(44100) * 32768).astype(np.int16), 44100, 16000)[100:])
        > 50
    )


@pytest.mark.parametrize("length", [0, 0xFFFFFFFF])
def test_streamed_wav_without_a_length(samples, tmp_path, length):
    write_wav(path := tmp_path / "a.wav", samples, 16000)
    path.write_bytes(path.read_bytes()[:40] + struct.pack("<I", length) + path.read_bytes()[44:])
    assert np.array_equal(read_audio(path, 16000), samples)


def test_bad_files_are_refused_by_name(samples, tmp_path):
    (tmp_path / "empty.wav").touch()
    (tmp_path / "text.wav").write_text("not audio\n" * 50)
    write_wav(tmp_path / "short.wav", samples[:100], 16000)
    encode(tmp_path / "nan.wav", np.append(samples, np.nan), 16000, "pcm_f32le")
    write_wav(tmp_path / "cut.wav", samples, 16000)
    write_sphere(tmp_path / "cut.sph", samples, 16000)
    encode(tmp_path / "cut.flac", samples, 16000, "flac")
    for path in tmp_path.glob("cut.*"):
        path.write_bytes(path.read_bytes()[: path.stat().st_size // 2])
    for path in tmp_path.iterdir():
        with pytest.raises(InputError, match=path.name):
            read_audio(path, 16000)


def test_the_word_data_in_a_comment_is_no_chunk(samples, tmp_path):
    write_wav(path := tmp_path / "a.wav", samples, 16000)
    content, comment = path.read_bytes(), b"INFOICMT" + struct.pack("<I", 16) + b"my data set one\0"
    path.write_bytes(content[:36] + b"LIST" + struct.pack("<I", len(comment)) + comment + content[36:])
    assert np.array_equal(read_audio(path, 16000), samples)
    path.write_bytes(path.read_bytes()[:-1000])
    with pytest.raises(InputError, match="declares"):
        read_audio(path, 16000)


def test_padding_after_an_mp3_is_ignored(samples, tmp_path):
    clean = read_audio(path := encode(tmp_path / "a.mp3", samples, 16000, "libmp3lame"), 16000)
    path.write_bytes(path.read_bytes() + bytes(600))
    assert np.array_equal(read_audio(path, 16000)[: len(clean)], clean)


def test_a_change_of_channels_is_refused_by_name(samples, tmp_path):
    parts = [encode(tmp_path / f"{n}.aac", np.tile(samples, (n, 1)), 16000, "aac").read_bytes() for n in (1, 2)]
    (tmp_path / "both.aac").write_bytes(b"".join(parts))
    with pytest.raises(InputError, match="aac: its rate or channels change"):
        read_audio(tmp_path / "both.aac", 16000)
