import struct
import tracemalloc
import wave
from pathlib import Path

import numpy as np
import pytest
from conftest import encode, write_sphere

import afr
from afr.errors import InputError
from afr.io import samples as mixing
from afr.io.audio import convert_samples, read_audio, read_piped_audio, write_wav
from afr.io.datadir import Utterance
from afr.io.limits import ANY_RECORDING, Limit
from afr.tasks.arguments import AudioSources, file_stamp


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
    path.write_bytes(path.read_bytes()[:-1452])  # as in the Mboshi corpus
    assert np.array_equal(read_audio(path, 16000), samples[:-726])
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


@pytest.mark.parametrize("channels", [3, 8, 12])
def test_many_channels_give_one_mix_whether_held_or_decoded_twice(samples, tmp_path, monkeypatch, channels):
    with wave.open(str(path := tmp_path / "a.wav"), "wb") as file:
        file.setparams((channels, 2, 16000, 0, "NONE", ""))
        file.writeframes(np.outer(samples * 32768, [0, -1] + [1] * (channels - 2)).astype("<i2").tobytes())
    held = read_audio(path, 16000)
    assert np.allclose(held, -samples, atol=1e-6)
    monkeypatch.setattr(mixing, "_MOST_HELD", 1000)
    assert np.array_equal(read_audio(path, 16000), held)


@pytest.mark.parametrize("gain", [1, 0.002])
@pytest.mark.parametrize(
    "convert",
    [
        np.ndarray.tolist,
        lambda values: np.c_[values, values].tolist(),
        lambda values: values.astype(">i2"),
        lambda values: values.astype(np.int32),
        lambda values: values.astype(np.int64),
        lambda values: values.astype(np.float32),
        lambda values: values.astype(np.int32) << 16,
        lambda values: values.astype(np.int64) << 16,
        lambda values: (values.astype(np.int32) + 32768).astype(np.uint16),
    ],
)
def test_16_bit_values_give_one_result_in_any_type(samples, convert, gain):
    values = np.rint(gain * samples * 32768).astype(np.int16)
    assert np.array_equal(audio_source(convert(values), 16000)[1](16000), values / np.float32(32768))


@pytest.mark.parametrize(("bits", "kind"), [(24, np.int32), (32, np.int32), (64, np.int64)])
def test_wider_values_keep_their_scale(samples, bits, kind):
    values = (0.9 * samples.astype(float) * 2.0 ** (bits - 1)).astype(kind)
    assert np.allclose(convert_samples(values, 16000, 16000), 0.9 * samples, atol=1e-6)


def test_wrong_arguments_raise_input_error(samples, sentence, tmp_path):
    unsigned, not_finite = (samples * 32768).astype(np.int16).view(np.uint16), np.append(samples, np.inf)
    arrays = [
        unsigned,
        unsigned.astype(np.uint32),
        not_finite,
        samples > 0,
        samples * 1j,
        np.ones((80, 900)),
        [],
        ["a"],
    ]
    for audio in (*arrays, None, 3, b"RIFF", {}, (16000, samples), "", "a\0", tmp_path, tmp_path / "no.wav", "x" * 999):
        with pytest.raises(InputError):
            afr.analyze(audio, sample_rate=16000)
    for rate in (None, "16k", 16, True, -1, float("nan"), [16000], 10**12):
        with pytest.raises(InputError, match="sample_rate"):
            afr.analyze(samples, sample_rate=rate)
    for model in (3, ["english"], "", "x" * 999, tmp_path, sentence.source):
        with pytest.raises(InputError, match="model"):
            afr.analyze(sentence.source, model=model)
    for path in (3, {"a": "b"}, tmp_path, tmp_path / "no.txt"):
        with pytest.raises(InputError):
            file_stamp(path)
    assert len(audio_source(samples, np.float32(16000))[1](16000)) == len(samples)


def test_a_pipe_may_declare_a_little_too_much_or_any_length_for_an_mp3(samples, tmp_path):
    write_wav(path := tmp_path / "a.wav", samples, 16000)
    size = path.stat().st_size
    assert np.array_equal(read_piped_audio(f"head -c {size - 1000} {path} |", 16000), samples[:-500])
    with pytest.raises(InputError, match="declares"):
        read_piped_audio(f"head -c 20044 {path} |", 16000)
    path = path.rename(tmp_path / "a.mp3")
    assert np.array_equal(read_piped_audio(f"head -c 20044 {path} |", 16000), samples[:10000])


def audio_source(audio, sample_rate, max_seconds=None):
    return AudioSources().open(
        audio, sample_rate, Limit(max_seconds, "give one word or phrase") if max_seconds else ANY_RECORDING
    )


def peak_memory_of_refusal(audio, message, **limit):
    tracemalloc.start()
    try:
        with pytest.raises(InputError, match=message):
            audio_source(audio, None, **limit)[1](16000)
        return tracemalloc.get_traced_memory()[1]
    finally:
        tracemalloc.stop()


@pytest.mark.parametrize(("rate", "length_is_stated"), [(16000, True), (8000, True), (8000, False)])
def test_seven_hours_of_wav_are_refused_from_the_header(tmp_path, rate, length_is_stated):
    write_wav(path := tmp_path / "a.wav", np.zeros(0), rate)
    size = 7 * 3600 * rate * 2
    declared = size if length_is_stated else 0xFFFFFFFF - 36
    with path.open("r+b") as file:
        for place, figure in ((4, declared + 36), (40, declared)):
            file.seek(place)
            file.write(struct.pack("<I", figure))
        file.truncate(44 + size)
    assert peak_memory_of_refusal(path, "6 hours; split it") < 1e6
    if length_is_stated:
        assert peak_memory_of_refusal(Utterance("a", "s", f"cat {path} |"), "6 hours") < 1e6


@pytest.mark.parametrize(
    ("name", "codec"),
    [("flac", "flac"), ("mp3", "libmp3lame"), ("aac", "aac"), ("m4a", "alac"), ("mka", "flac"), ("w64", "pcm_s16le")],
)
def test_a_callers_own_limit_is_checked_before_decoding(samples, tmp_path, name, codec):
    path = encode(tmp_path / f"a.{name}", samples, 16000, codec)
    assert peak_memory_of_refusal(path, "1.5 s; give one word or phrase", max_seconds=1.5) < samples.nbytes / 2
    assert len(audio_source(path, None, max_seconds=3.6)[1](16000)) >= len(samples)


def test_a_segment_is_held_to_the_limit_and_its_recording_is_not(sentence):
    def load(start, end):
        return audio_source(Utterance("a", "s", sentence.source, None, "r", start, end), None, max_seconds=1)[1](16000)

    assert len(load(0.1, 1.1)) == 16000
    for end in (1.2, None):
        with pytest.raises(InputError, match="a: longer than the limit of 1 s"):
            load(0.1, end)


def test_a_length_that_ffmpeg_overestimates_is_no_reason_to_refuse(tmp_path):
    quiet_then_loud = np.r_[np.zeros(32000), np.random.default_rng(0).uniform(-0.5, 0.5, 32000)]
    path = encode(tmp_path / "a.aac", quiet_then_loud, 16000, "aac")
    assert len(audio_source(path, None, max_seconds=5)[1](16000)) >= 64000
