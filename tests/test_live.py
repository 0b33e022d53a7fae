"""Streams, `afr listen`, and one model in many threads."""

import gc
import json
import os
import re
import signal
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import numpy as np
import pytest
from conftest import ROOT, encode, run

import afr
from afr.acoustic.blocks import LONG, BlockEncoder
from afr.acoustic.recording import Recording
from afr.errors import InputError
from afr.features.spectral import FeatureStream, SpectralSettings, compute_features
from afr.io.audio import convert_samples, read_audio, write_wav
from afr.io.datadir import Utterance
from afr.io.model import ModelFolder

RATE = 16000
COMMANDS = ["record", "playback", "goodbye"]
DIGITS = "#JSGF V1.0; grammar digits; public <string> = (one | two | four | seven)+;"


@pytest.fixture(scope="module")
def say(words):
    """Joins words and pauses (in seconds) over faint noise. Returns the samples, and when each word ends."""
    sources = {u.text: Path(u.source) for u in words}

    def joined(*parts):
        pieces, ends = [], []
        for part in parts:
            if isinstance(part, str):
                samples = read_audio(sources[part], RATE)
                first, last = np.flatnonzero(np.abs(samples) > 0.02 * np.abs(samples).max())[[0, -1]]
                pieces.append(samples[first:last])
                ends.append(sum(map(len, pieces)) / RATE)
            else:
                pieces.append(np.zeros(round(part * RATE)))
        samples = np.concatenate(pieces)
        return (samples + np.random.default_rng(0).normal(0, 3e-4, len(samples))).astype(np.float32), ends

    return joined


def pcm(samples):
    return np.rint(samples * 32767).astype("<i2").tobytes()


def timed(stream, samples):
    """Return each result with the seconds that had been fed when it came."""
    starts = range(0, len(samples), 320)
    return [(result, (at + 320) / RATE) for at in starts for result in stream.feed(samples[at : at + 320])]


@pytest.mark.parametrize("snip_edges", [False, True])
def test_features_in_pieces_are_those_of_the_whole(snip_edges):
    random, settings = np.random.default_rng(0), SpectralSettings("fbank", snip_edges=snip_edges)
    for length in (200, 239, 240, 1001, 4040):
        samples, stream, frames, found = random.normal(size=length).astype(np.float32), FeatureStream(settings), 3, []
        for piece in np.split(samples, np.sort(random.integers(length, size=6))):
            stream.add(piece)
            while not stream.lacking(frames):
                found.append(stream.take(frames))
                frames += 3
        whole = compute_features(samples, settings)
        np.testing.assert_allclose(np.concatenate([*found, stream.take_rest()]), whole, atol=1e-4)


def test_long_blocks_give_the_steps_of_a_whole_recording(sentence):
    folder, samples = ModelFolder("english"), read_audio(Path(sentence.source), RATE)
    network, detector = folder.network("network"), folder.detector()
    encoder = BlockEncoder(network, detector, LONG._replace(steps=50))
    blocks = encoder.feed(np.tile(samples, 3)) + encoder.finish()
    whole = network.encode(Recording("", lambda rate: np.tile(samples, 3), detector))
    assert len(blocks) > 3
    np.testing.assert_allclose(np.concatenate([block.hidden for block in blocks]), whole, atol=0.02)


def test_close_commands_at_very_different_levels_each_come_within_0_7_s(say):
    samples, ends = say(0.3, "record", 0.4, "september", 0.4, "playback", 0.4, "goodbye", 0.8)
    samples[round((ends[1] + 0.1) * RATE) : round((ends[2] + 0.2) * RATE)] *= 0.01
    found = timed(afr.load_model().stream(COMMANDS), samples)
    assert [result.text for result, _ in found] == ["record", None, "playback", "goodbye"]
    for (result, fed), end in zip(found, ends):
        assert abs(result.end - end) < 0.2 and fed - end < 0.7


def test_a_pause_splits_no_phrase_and_only_one_that_may_go_on_is_waited_for(say):
    samples, ends = say(0.3, "transfer", 0.8, "extension", 0.5, "goodbye", 0.5, "transfer", 1.4)
    found = timed(afr.load_model().stream(["transfer", "transfer extension", "goodbye"]), samples)
    assert [result.text for result, _ in found] == ["transfer extension", "goodbye", "transfer"]
    delays = [fed - end for (_, fed), end in zip(found, ends[1:])]
    assert max(delays[:2]) < 0.7 < delays[2] < 1.3


def test_a_digit_string_has_partial_results_and_word_times(say):
    samples, ends = say(2, "four", 0.9, "two", 0.1, "seven", 1.3)
    stream, middle = afr.load_model().stream(grammar=DIGITS), round((ends[0] + 0.8) * RATE)
    assert not stream.feed(samples[:middle]) and stream.partial == "four"
    [result] = stream.feed(samples[middle:])
    assert result.text == "four two seven" and stream.partial == "" and stream.finish() == []
    np.testing.assert_allclose([word.end for word in result.words], ends, atol=0.15)
    with pytest.raises(InputError, match="is finished"):
        stream.feed(samples)


def test_a_list_of_single_words_has_partial_results_in_its_first_spelling(say):
    samples, stream, shown = say(0.3, "two", 0.6)[0], afr.load_model().stream(["record", "too", "two"]), set()
    for piece in np.array_split(samples, 60):
        stream.feed(piece)
        shown.add(stream.partial)
    assert shown == {"", "too"}


def test_too_many_hypotheses_are_refused_before_any_audio():
    with pytest.raises(InputError, match="limit of 1,000 for a grammar"):
        afr.load_model().stream(grammar=DIGITS, nbest=1001)


def test_the_size_of_the_pieces_changes_nothing(say, tmp_path):
    samples = convert_samples(say(0.2, "four", 0.3, "seven")[0], RATE, 44100)
    content = encode(tmp_path / "a.wav", [0 * samples, samples], 44100, "pcm_s16le").read_bytes()

    def results(cuts):
        stream, found = afr.load_model().stream(grammar=DIGITS, keywords=["seven"], analyze=True), []
        for first, end in zip([0, *cuts], [*cuts, None]):
            found += stream.feed(content[first:end])
            _ = stream.partial
        return [
            one.probabilities["voicing"].tolist() if hasattr(one, "values") else one for one in found + stream.finish()
        ]

    whole = results([])
    assert [one.text for one in whole if isinstance(one, afr.Result)] == ["four seven"]
    assert [one.word for one in whole if isinstance(one, afr.Detection)] == ["seven"]
    assert results([*range(1, 99), *np.sort(np.random.default_rng(0).integers(99, len(content), 200))]) == whole


def test_a_streams_analysis_comes_within_0_4_s_and_is_close_to_the_files(sentence):
    samples, stream = read_audio(Path(sentence.source), RATE), afr.load_model().stream(analyze=True)
    found = timed(stream, samples)
    assert max(fed - piece.start for piece, fed in found) < 0.4 + 1e-6
    pieces, whole = [piece for piece, _ in found] + stream.finish(), afr.analyze(sentence.source)
    np.testing.assert_allclose(np.concatenate([piece.times for piece in pieces]), whole.times)
    for feature in ("manner", "voicing"):
        assert np.mean(np.concatenate([piece.best(feature) for piece in pieces]) == whole.best(feature)) > 0.95


def bytes_held(stream):
    """Count the arrays and containers that can be reached from a stream's own objects."""
    seen, waiting, total = set(), [stream], 0
    while waiting:
        if id(one := waiting.pop()) not in seen:
            seen.add(id(one))
            if isinstance(one, np.ndarray):
                total, waiting = total + sys.getsizeof(one), [*waiting, one.base]
            elif type(one).__module__.split(".")[0] in ("afr", "collections") or isinstance(one, list | tuple | dict):
                total += sys.getsizeof(one)
                waiting += gc.get_referents(one)
    return total


def test_endless_speech_is_cut_and_nothing_grows(say, monkeypatch):
    monkeypatch.setattr("afr.decoding.endpoints.LONGEST_UTTERANCE", 300)
    samples, stream = say("four", 0.1, "two", 0.1, "seven", 0.1)[0], afr.load_model().stream(grammar=DIGITS)
    results, sizes = [], []
    for _ in range(12):
        results += stream.feed(samples)
        sizes.append(bytes_held(stream._listener._endpointer))
    assert " ".join(result.text for result in results + stream.finish()) == " ".join(["four two seven"] * 12)
    assert max(result.end - result.start for result in results) < 3.1
    assert max(sizes[6:]) < 1.2 * max(sizes[:6])


@pytest.mark.parametrize(
    ("piece", "message"),
    [
        (b"fLaC" + bytes(40), "neither WAV nor bare samples"),
        (b"RIFF\0\0\0\0WAVEfmt \x10\0\0\0\1\0\1\0@\x1f\0\0@\x1f\0\0\1\0\x08\0data\0\0\0\0", "other than 16-bit"),
        (np.full(9, 3000.0), "beyond full scale"),
        (np.array([np.nan]), "not numbers"),
        (np.zeros((9, 2)), "number of channels"),
        ("a.wav", "expected an array of numbers or bytes"),
    ],
    ids=range(6),
)
def test_a_wrong_piece_is_named(piece, message):
    with pytest.raises(InputError, match=message):
        afr.load_model().stream(COMMANDS).feed(piece)


@pytest.mark.parametrize(("ending", "status"), [("interrupt", 130), ("closed pipe", 141)])
def test_listen_answers_while_its_input_is_open_and_ends_quietly(ending, status, say, tmp_path):
    (tmp_path / "words.txt").write_text("\n".join(COMMANDS))
    command = [sys.executable, "-m", "afr", "listen", "--words", tmp_path / "words.txt", "--rate", "8000"]
    samples = pcm(convert_samples(say("record", 0.7)[0], RATE, 8000))
    with subprocess.Popen(
        command, bufsize=0, **dict.fromkeys(("stdin", "stdout", "stderr"), subprocess.PIPE)
    ) as listen:
        listen.stdin.write(samples)
        line = json.loads(listen.stdout.readline())
        assert list(line) == ["text", "start", "end", "confidence"] and line["text"] == "record"
        if ending == "interrupt":
            listen.send_signal(signal.SIGINT)
        else:
            listen.stdout.close()
            listen.stdin.write(samples)
        assert listen.wait(60) == status and listen.stderr.read() == b""


def test_a_rate_in_kilohertz_is_a_wrong_call():
    assert "--rate: expected a number of Hz" in run("afr", "listen", "--rate", 16, status=2, input="").stderr


def test_one_model_gives_many_threads_what_it_gives_one(say, tmp_path):
    samples, ends = say("record", 0.4, "goodbye", 0.4)
    for name, own in (("a", samples), ("b", samples[::-1])):
        write_wav(tmp_path / f"{name}.wav", own, RATE)
    segments = [Utterance(name, name, str(tmp_path / f"{name}.wav"), None, name, 0, ends[0]) for name in "ab"]
    jobs = [
        lambda model: timed(model.stream([*COMMANDS, "record message"]), samples),
        lambda model: model.recognize(segments[0], COMMANDS),
        lambda model: model.recognize(segments[1], lexicon={"record": "R IH0 K AO1 R D", "loch": "l ɔ x"}),
        lambda model: model.align(pcm(samples), "record goodbye", sample_rate=RATE).phones,
        lambda model: model.analyze(segments[1]).intervals("phone"),
    ]
    expected, fresh, interval = [job(afr.load_model()) for job in jobs], afr.Model("english"), sys.getswitchinterval()
    sys.setswitchinterval(1e-4)
    try:
        with ThreadPoolExecutor(10) as pool:
            assert list(pool.map(lambda job: job(fresh), 2 * jobs)) == 2 * expected
    finally:
        sys.setswitchinterval(interval)


@pytest.mark.parametrize("page", ["tutorial-commands.md", "live.md"])
def test_the_examples_run_on_a_pretended_microphone(page, say, tmp_path, monkeypatch, capsys):
    samples, _ = say(0.5, "record", 0.8, "transfer", 0.1, "extension", 0.5, "four", 0.2, "two", 1.5, "goodbye", 0.7)
    write_wav(tmp_path / "commands.wav", samples, RATE)
    write_wav(tmp_path / "month.wav", say("september")[0], RATE)
    (tmp_path / "arecord").write_text("#!/bin/sh\nexec tail -c +45 commands.wav\n")
    (tmp_path / "arecord").chmod(0o755)
    monkeypatch.setenv("PATH", f"{tmp_path}{os.pathsep}{os.environ['PATH']}")
    monkeypatch.chdir(tmp_path)
    blocks, lines = re.findall(r"```(\w+)\n(.*?)```", (ROOT / "docs" / page).read_text(), re.DOTALL), []
    for language, code in blocks:
        if language == "bash":
            lines += run("bash", "-eo", "pipefail", "-c", code).stdout.splitlines()
        elif language == "python":
            exec(code, {})
    heard, printed = [json.loads(line)["text"] for line in lines], capsys.readouterr().out
    if page == "live.md":
        assert heard == ["record", "goodbye"] and "['ninth month', '400 bytes: not readable" in printed
    else:
        assert heard == ["record", "transfer extension four two", "goodbye"] and printed == dict(blocks)["text"]
