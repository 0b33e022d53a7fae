"""Times are a player's, except in the TextGrids of an MP3, where they are Praat's."""

import csv
import tracemalloc
from fractions import Fraction
from pathlib import Path

import av
import numpy as np
import parselmouth
import pytest
from conftest import encode, run

from afr.errors import InputError
from afr.io.audio import convert_samples, read_audio, write_wav
from afr.io.praat_clock import praat_offset
from afr.io.textgrid import Tier, read_textgrid, write_textgrid
from afr.records import Interval

RATE = 16000
HEAD, TAIL = slice(4000, 12000), slice(32000, 44000)


@pytest.fixture
def samples(sentence):
    return read_audio(Path(sentence.source), RATE)


def lag(found, samples, part=slice(0, None), rate=RATE):
    """How many seconds later a part of `samples` lies in `found`."""
    size = 1 << (len(found) + len(samples)).bit_length()
    correlation = np.fft.irfft(np.fft.rfft(found, size) * np.fft.rfft(samples[part], size).conj())
    return ((correlation.argmax() + len(samples)) % size - len(samples) - part.start) / rate


def write_media(path, samples, codec, delay=lambda time: 0, picture_at=None, rate=48000, **options):
    """Write sound whose packets are stamped `delay(time)` late, beside a picture if that has a start."""
    with av.open(str(path), "w", options=options) as output:
        sound, packets = output.add_stream(codec, rate, layout="mono"), []
        if picture_at is not None:
            picture = output.add_stream("libvpx" if path.suffix == ".webm" else "mpeg4", 25)
            picture.width = picture.height = 32
            for number in range(round(25 * picture_at), round(25 * picture_at) + 25):
                frame = av.VideoFrame.from_ndarray(np.zeros((32, 32, 3), np.uint8))
                frame.pts, frame.time_base = number, Fraction(1, 25)
                packets += picture.encode(frame)
            packets += picture.encode(None)
        frame = av.AudioFrame.from_ndarray(convert_samples(samples, RATE, rate)[None], format="flt", layout="mono")
        frame.sample_rate, frame.pts, frame.time_base = rate, 0, Fraction(1, rate)
        for packet in sound.encode(frame) + sound.encode(None):
            packet.pts = packet.dts = packet.pts + round(delay(packet.pts * packet.time_base) / packet.time_base)
            packets.append(packet)
        output.mux(packets)
    return path


CONTAINERS = [("mp4", "aac"), ("mov", "aac"), ("mkv", "flac"), ("webm", "libopus"), ("ts", "mp2")]


@pytest.mark.parametrize(("suffix", "codec"), CONTAINERS)
def test_sound_that_starts_after_the_picture_or_has_a_gap_keeps_its_place(samples, tmp_path, suffix, codec):
    path = write_media(tmp_path / f"a.{suffix}", samples, codec, lambda time: 2 + 0.7 * (time > 1.2), picture_at=0)
    found = read_audio(path, RATE)
    assert (lag(found, samples, HEAD), lag(found, samples, TAIL)) == pytest.approx((2, 2.7), abs=0.008)
    assert not found[: int(1.9 * RATE)].any()


@pytest.mark.parametrize(
    ("name", "codec", "sound_at", "picture_at", "expected"),
    [
        ("ordinary.mp4", "aac", 0, 0, 0),
        ("late_picture.mkv", "flac", 0, 1, 0),
        ("from_a_stream.mkv", "flac", 30_000, None, 0),
        ("from_a_stream_with_picture.mkv", "flac", 101, 100, 1),
        ("negative.mkv", "flac", -0.3, None, 0),
        ("trimmed_by_an_edit_list.mp4", "aac", -0.2, 0, -0.2),
    ],
)
def test_the_clock_starts_with_the_first_thing_played(samples, tmp_path, name, codec, sound_at, picture_at, expected):
    path = write_media(tmp_path / name, samples, codec, lambda _: sound_at, picture_at, avoid_negative_ts="disabled")
    assert lag(read_audio(path, RATE), samples, TAIL) == pytest.approx(expected, abs=0.001)


def test_unsteady_timestamps_change_nothing(samples, tmp_path):
    random = np.random.default_rng(0)
    steady = write_media(tmp_path / "steady.mkv", samples, "aac", rate=RATE)
    unsteady = write_media(tmp_path / "unsteady.mkv", samples, "aac", lambda _: random.uniform(0, 0.03), rate=RATE)
    assert np.array_equal(read_audio(unsteady, RATE), read_audio(steady, RATE))


@pytest.mark.parametrize("drift", [0.02, -0.02])
def test_sound_follows_a_clock_that_runs_at_another_speed(samples, tmp_path, drift):
    found = read_audio(write_media(tmp_path / "a.webm", samples, "libopus", lambda time: drift * time), RATE)
    assert lag(found, samples, slice(36000, 40000)) == pytest.approx(drift * 38000 / RATE, abs=0.017)


def test_streams_joined_end_to_end_lose_nothing(samples, tmp_path):
    once = read_audio(path := write_media(tmp_path / "a.ts", samples, "mp2"), RATE)
    path.write_bytes(2 * path.read_bytes())
    assert len(read_audio(path, RATE)) == pytest.approx(2 * len(once), abs=50)


def test_an_absurd_gap_is_refused_without_being_filled(samples, tmp_path):
    path = write_media(tmp_path / "a.webm", samples, "libopus", lambda time: 1e6 * (time > 1), live="1")
    tracemalloc.start()
    with pytest.raises(InputError, match="6 hours"):
        read_audio(path, RATE)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < 20e6


@pytest.mark.parametrize("rate", [8000, 11025, 16000, 24000, 32000, 44100, 48000])
@pytest.mark.parametrize("form", ["lame", "no header", "no tag", "header without delay", "cut"])
def test_the_offset_of_an_mp3_is_praats(samples, tmp_path, rate, form):
    options = (
        {"write_xing": "0"} if form in ("no header", "cut") else {"id3v2_version": "0"} if form == "no tag" else {}
    )
    path = write_media(tmp_path / "a.mp3", samples[:24000], "libmp3lame", rate=rate, **options)
    content = path.read_bytes()
    if form == "header without delay":
        path.write_bytes(content[:45] + content[45:].replace(b"Lav", bytes(3), 1))
    elif form == "cut":
        with av.open(str(path)) as container:
            path.write_bytes(content[[packet.pos for packet in container.demux()][9] :])
    path = path.rename(path.with_suffix(".wav"))
    in_praat = lag(parselmouth.Sound(str(path)).values[0], read_audio(path, rate), rate=rate)
    assert praat_offset(path) == pytest.approx(in_praat, abs=0.0005)


def test_other_formats_have_no_offset(samples, tmp_path):
    for name, codec in (("a.flac", "flac"), ("a.aac", "aac"), ("a.wav", "libmp3lame"), ("a.mkv", "libmp3lame")):
        assert praat_offset(encode(tmp_path / name, samples, RATE, codec)) == 0


@pytest.mark.parametrize("header", ["1", "0"])
def test_textgrids_of_an_mp3_line_up_in_praat_and_tables_in_a_player(sentence, samples, tmp_path, header):
    for folder in ("in", "drawn"):
        (tmp_path / folder).mkdir()
    mp3 = write_media(tmp_path / "in/mp3.mp3", samples, "libmp3lame", rate=RATE, write_xing=header)
    write_wav(tmp_path / "in/wav.wav", played := read_audio(mp3, RATE), RATE)
    offset = lag(parselmouth.Sound(str(mp3)).values[0], played)
    assert abs(offset) > 0.03
    for stem, start in (("mp3", 1 + offset), ("wav", 1)):
        write_textgrid(tmp_path / f"drawn/{stem}.TextGrid", [Tier("mine", [Interval(start, start + 0.05, "x")])], 2)
    options = ["--intervals", "drawn", "--tier", "mine"]
    run("afr", "analyze", "in", "--out", "analyzed", *options, cwd=tmp_path)
    run("afr", "align", "in", "--out", "aligned", "--text", sentence.text, cwd=tmp_path)

    for folder in ("analyzed", "aligned"):
        ends = [
            np.array([item.end for item in read_textgrid(tmp_path / f"{folder}/{stem}.TextGrid")[-1].items])
            for stem in ("mp3", "wav")
        ]
        assert np.median(np.abs(ends[0][:, None] - offset - ends[1]).min(axis=1)) < 0.001
    assert read_textgrid(tmp_path / "analyzed/mp3.TextGrid")[0] == read_textgrid(tmp_path / "drawn/mp3.TextGrid")[0]
    rows = list(csv.DictReader((tmp_path / "analyzed/intervals.csv").read_text().splitlines()))
    numbers = [[float(cell) for name, cell in row.items() if "=" in name or name == "start"] for row in rows]
    np.testing.assert_allclose(*numbers, atol=0.03)
