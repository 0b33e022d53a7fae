"""afr align on conversations, which are joined from the demo's sentences."""

import csv
import re
import shutil
import sys
from pathlib import Path

import numpy as np
import parselmouth
import pympi
import pytest
from conftest import ROOT, encode, missing, run

import afr
from afr.commands import analyze
from afr.commands.align import run as align_command
from afr.commands.cli import build_parser
from afr.commands.outputs import _ledger
from afr.io.annotation import tiers_of
from afr.io.audio import read_audio, write_wav
from afr.io.datadir import read_ctm
from afr.io.textgrid import Tier, read_textgrid, write_textgrid
from afr.records import Interval

RATE = 16000


@pytest.fixture(scope="module")
def lines(sentences):
    """Four sentences: the text, the samples, and the words when it is aligned alone."""
    chosen = [u for u in sentences if 5 <= len(u.text.split()) <= 7][:12:3]
    return [
        (u.text, read_audio(Path(u.source), RATE), afr.align(u.source, u.text, details=False).words) for u in chosen
    ]


def talk(lines, gap=0.0, off=0.0):
    """Return each speaker's samples, their turns with times that are `off`, and each turn's true words."""
    sides, turns, words, start = np.zeros((2, 14 * RATE), np.float32), [], [], 0.6
    for number, (text, samples, own) in enumerate(lines):
        first, shift = round(start * RATE), off * (-1) ** (number // 2)
        sides[number % 2, first : first + len(samples)] = samples
        turns.append(
            afr.Turn(("Ann", "Ben")[number % 2], text, start + own[0].start + shift, start + own[-1].end + shift)
        )
        words.append([Interval(start + word.start, start + word.end, word.label) for word in own])
        start = round(start + len(samples) / RATE + gap, 2)
    return sides[:, : round((start + 1.5) * RATE)], turns, words


def in_place(found, wanted):
    """Return the share of words whose middle is within 40 ms of where it should be."""
    return np.mean(
        [any(a.label == b.label and abs(a.start + a.end - b.start - b.end) < 0.08 for a in found) for b in wanted]
    )


def words_in_place(conversation, words):
    return min(in_place(one.alignment.words, own) for one, own in zip(conversation.turns, words, strict=True) if own)


def converse(samples, turns, **options):
    return afr.align_conversation(samples, turns, sample_rate=RATE, details=False, **options)


@pytest.fixture
def align(tmp_path, monkeypatch, capsys):
    """Runs the command in this process, and returns what it printed."""
    monkeypatch.chdir(tmp_path)

    def call(line, status=0):
        _ledger.cache_clear()
        assert align_command(build_parser().parse_args(["align", *line.split()])) == status
        return "".join(capsys.readouterr())

    return call


def rows_of(path):
    return list(csv.DictReader(Path(path).read_text().splitlines()))


def tiers_in(path):
    parselmouth.read(str(path))
    return {tier.name: tier.items for tier in read_textgrid(Path(path))}


def test_times_may_be_half_a_second_off_or_be_left_out(lines):
    sides, turns, words = talk(lines, off=0.5)
    for given in (turns, [turn[:2] for turn in turns], [turns[0], turns[1][:2], *turns[2:]]):
        found = converse(sides.sum(axis=0), given)
        assert words_in_place(found, words) > 0.75 and not found.warnings


def test_each_speakers_channel_is_found_whatever_its_gain(lines):
    sides, turns, words = talk(lines, gap=-0.9, off=0.4)
    crossed = np.float32([[0.1, 1], [0.05, 0.005]]) @ sides
    found = converse(crossed, turns)
    assert [one.channel for one in found.turns] == [2, 1, 2, 1] and words_in_place(found, words) > 0.75
    apart, in_turn, _ = talk(lines[:2], gap=0.3)
    assert [one.channel for one in converse(np.float32([[1, 0.2], [0.2, 1]]) @ apart, in_turn).turns] == [1, 2]
    assert {one.channel for one in converse(crossed, turns[:2], channel=1).turns} == {1}
    assert {one.channel for one in converse(np.stack([sides.sum(axis=0)] * 2), turns[:2]).turns} == {None}
    with pytest.raises(afr.InputError, match="channel"):
        converse(crossed, turns, channel=3)


def test_people_who_only_talk_at_once_are_told_apart_by_their_words(lines):
    length = max(len(samples) for _, samples, _ in lines[:2])
    sides = np.stack([np.pad(samples, (0, length - len(samples))) for _, samples, _ in lines[1::-1]])
    found = converse(sides, [(name, text, 0, length / RATE) for name, (text, _, _) in zip("AB", lines)])
    assert [one.channel for one in found.turns] == [2, 1]


def test_overlap_on_one_channel_keeps_its_words_and_is_doubted(lines):
    sides, turns, words = talk(lines[:2], gap=-0.9)
    found = converse(sides.sum(axis=0), turns)
    assert [len(one.alignment.words) for one in found.turns] == list(map(len, words))
    assert words_in_place(found, words) > 0.5 and "overlapping speech" in "".join(found.warnings)


def test_a_bad_turn_is_ranked_worst_and_costs_no_other(lines):
    sides, turns, words = talk(lines, off=0.3)
    turns[1], words[1] = turns[1]._replace(text="a jolly giraffe was washing yellow cabbages"), []
    found = converse(sides.sum(axis=0), [*turns, ("Ben", "too late", 99, 1e30), ("Cy", "{LG}", 1, 2), ("Cy", "", 2, 1)])
    misfits = [one.alignment.misfit for one in found.turns]
    assert sorted(np.argsort(misfits)[-2:]) == [1, 4] and "'too late' lies outside" in found.warnings[-1]
    assert min(in_place(found.turns[number].alignment.words, words[number]) for number in (0, 2, 3)) > 0.75


@pytest.mark.parametrize(("said", "marked"), [("xxxx", (0, 2)), ("xxxx", (1, 3)), ("x xx", (0, 1, 2, 3))])
def test_a_repeated_word_goes_to_the_time_that_was_marked(words, said, marked):
    word = read_audio(Path(next(u.source for u in words if u.text == "four")), RATE)
    length, samples = len(word) / RATE, np.concatenate([word * (mark == "x") for mark in said])
    found = converse(samples, [("Ann", "four", length * place, length * (place + 1)) for place in marked])
    places = [[int((word.start + word.end) / 2 / length) for word in one.alignment.words] for one in found.turns]
    assert places == [[place] * (said[place] == "x") for place in marked]


def test_a_broken_word_and_a_marked_noise_take_their_own_sound(sentence, words):
    whole, other = (read_audio(Path(u.source), RATE) for u in (sentence, words[0]))
    plain = afr.align(sentence.source, sentence.text, details=False)
    broken = whole[round(plain.words[3].start * RATE) : round((plain.words[3].start + 0.3) * RATE)]
    samples = np.concatenate([broken, np.zeros(4000), whole, other])
    found = afr.align(samples, f"pa[ssword]- {sentence.text} {{LG}}", sample_rate=RATE, details=False)
    assert [word.label for word in found.words] == ["pa[ssword]-", *sentence.text.split()] and not found.warnings
    assert found.phones[0].label == "P" and 0.2 < found.words[0].end < 0.4


def test_a_filler_that_stands_alone_gets_its_vowel(tmp_path):
    if not shutil.which("espeak-ng"):
        missing("espeak-ng")
    run("espeak-ng", "-v", "fr", "-w", tmp_path / "a.wav", "euh, bonjour tout le monde")
    filler, word, *_ = afr.align(tmp_path / "a.wav", "euh bonjour tout le monde", language="fr", details=False).words
    assert filler.start < 0.06 and 0.1 < filler.end < word.start - 0.05


def test_every_format_holds_the_same_conversation(lines, align):
    sides, turns, words = talk(lines[:2], gap=-0.5, off=0.3)
    encode(Path("a.wav"), sides, RATE, "pcm_s16le")
    theirs = [*tiers_of(turns), Tier("notes", [Interval(0, 1, "=door")]), Tier("H", [Interval(1, 1, "*")], True)]
    write_textgrid(Path("a.TextGrid"), theirs, 1)
    summary = align("a.wav --out o --format textgrid,csv,ctm,eaf,png")
    assert "in 2 utterances of 1 recording" in summary and "not taken for speakers: notes." in summary
    tiers, elan = tiers_in("o/a.TextGrid"), pympi.Eaf("o/a.eaf")
    ours = ["Ann - words", "Ann - phones", "Ben - words", "Ben - phones", "doubts", "landmarks"]
    assert read_textgrid(Path("o/a.TextGrid"))[:4] == theirs and list(tiers)[4:] == ours
    assert in_place(tiers["Ben - words"], words[1]) > 0.75 and list(elan.tiers) == list(tiers)
    phones = tiers["Ben - phones"]
    assert elan.get_annotation_data_for_tier("Ben - phones") == [
        (round(1e3 * a), round(1e3 * b), p) for a, b, p in phones
    ]
    rows = rows_of("o/a.phones.csv")
    assert (
        " ".join(rows[0]).startswith("speaker word phone start end score heard differs vot ") and "VEL=open" in rows[0]
    )
    assert [(float(row["start"]), float(row["end"]), row["phone"]) for row in rows if row["speaker"] == "Ben"] == phones
    assert list(read_ctm(Path("o/a.ctm"))["a"]) == sorted(tiers["Ann - words"] + tiers["Ben - words"])
    assert Path("o/a.phones.ctm").read_text().splitlines()[-1].startswith("a 2 ")
    assert Path("o/a.png").read_bytes().startswith(b"\x89PNG")
    frame = afr.align_conversation("a.wav", "a.TextGrid").to_pandas()
    assert list(frame) == list(rows[0]) and list(frame["word"]) == [row["word"] for row in rows]
    assert "is an input" in align("a.wav --out .", status=1) and read_textgrid(Path("a.TextGrid")) == theirs
    Path("a.txt").write_text(turns[0].text)
    align("a.wav --out plain --channel 1")
    assert list(tiers_in("plain/a.TextGrid")) == ["words", "phones", "doubts", "landmarks"]


def test_segments_return_to_their_recording(lines, align):
    sides, turns, words = talk(lines[:3], gap=-0.5)
    Path("data").mkdir()
    encode(Path("data/a.wav"), sides, RATE, "pcm_s16le")
    files = {
        "wav.scp": ["call data/a.wav"],
        "segments": [f"u{n} call {one.start} {one.end if n < 2 else -1} {n % 2}" for n, one in enumerate(turns)],
        "text": [f"u{n} {turns[n].text}" for n in (1, 2)],
        "utt2spk": [f"u{n} {one.speaker}" for n, one in enumerate(turns)],
    }
    for name, content in files.items():
        Path("data", name).write_text("\n".join(content))
    assert "u0: no line" in align("data --out o", status=1)
    tiers = tiers_in("o/call.TextGrid")
    assert in_place(tiers["Ben - words"], words[1]) > 0.75 and in_place(tiers["Ann - words"], words[2]) > 0.75
    assert tiers["Ben"][0].label == turns[1].text and {row["utterance"] for row in rows_of("o/fit.csv")} == {"u1", "u2"}
    assert "for speakers: Ann." in align("data --out ben --tier ben", status=1)
    assert "Ann - words" not in tiers_in("ben/call.TextGrid")


def test_a_result_beside_the_audio_does_not_hide_a_corrected_transcript(sentence, align):
    shutil.copy(sentence.source, "a.wav")
    Path("a.cha").write_text(f"*Ann:\t{sentence.text} zebra .")
    align("a.wav --out .")
    Path("a.cha").write_text(f"*Ann:\t{sentence.text} .")
    align("a.wav --out o")
    tiers = tiers_in("o/a.TextGrid")
    assert tiers["Ann"] == [(tiers["Ann - words"][0].start, tiers["Ann - words"][-1].end, f"{sentence.text} .")]
    Path("a.cha").unlink()
    assert "zebra" in align("a.wav --out again")


def test_an_analysis_is_neither_a_transcript_nor_the_table_of_fits(sentence, align):
    shutil.copy(sentence.source, "fit.wav")
    analyze.run(build_parser().parse_args(["analyze", "fit.wav", "--out", ".", "--format", "textgrid,csv"]))
    assert "no transcript" in align("fit.wav --out o", status=1)
    Path("fit.en.srt").write_text(f"1\n00:00:00,000 --> 00:00:09,000\n{sentence.text}")
    assert "fit.2.csv" in align("fit.wav --out . --format ctm --language en-GB") and "VEL" in rows_of("fit.csv")[0]


def test_turns_that_overlap_are_not_heard_in_silence(lines):
    sides, turns, _ = talk(lines[:1])
    found = converse(np.pad(sides[0], (0, 4 * RATE)), [*turns, ("Ben", "yeah", 6, 6.4), ("Cy", "a", 6.1, 6.3)])
    assert all(one.alignment.doubts for one in found.turns[1:])
    with pytest.raises(afr.InputError, match="none of its transcript was heard"):
        converse(np.zeros(RATE), [("Ann", "they", 0, 0.2), ("Ben", "a", 0, 0.01)])


def test_the_runs_tables_gather_its_doubts_and_guesses_and_lose_nothing(lines, align):
    sides, turns, _ = talk(lines[:1])
    for name, text in (("a", f"{turns[0].text} blorvish 世界"), ("b", turns[0].text), ("c", "zorp " * 30)):
        write_wav(Path(f"{name}.wav"), sides[0], RATE)
        Path(f"{name}.txt").write_text(text)
    align("b.wav --out o")
    align("b.wav --out o --lexicon o/guessed.dict")
    align("a.wav --out o")
    align("c.wav --out o", status=1)
    assert [row["file"] for row in rows_of("o/fit.csv")] == ["c.wav", "a.wav", "b.wav"]
    guesses = Path("o/guessed.dict").read_text()
    assert guesses.startswith("blorvish\tB L AO1 R V IH0 SH\n") and guesses.endswith("# 世界\n")
    assert "blorvish' is not in" not in align("a.wav --out o --lexicon o/guessed.dict")
    Path("o/guessed.dict").write_text(edited := guesses.replace("AO1", "AA1"))
    assert "guessed.2.dict" in align("a.wav --out o") and Path("o/guessed.dict").read_text() == edited
    many = [afr.Turn("Ann", f"zorp{'a' * number}", 9 + number, 10 + number) for number in range(40)]
    write_textgrid(Path("many.TextGrid"), tiers_of(turns + many), 1)
    assert len(align("b.wav --text many.TextGrid --out many").splitlines()) < 25
    assert len(rows_of("many/fit.csv")) == 41 and tiers_in("many/b.TextGrid")["doubts"]


def test_a_zero_byte_in_a_label_does_not_stop_the_next_run(sentence, align):
    shutil.copy(sentence.source, "a.wav")
    write_textgrid(Path("a.TextGrid"), [Tier("Ann", [Interval(0, 3, f"{sentence.text} \0")])], 3)
    assert align("a.wav --out o") == align("a.wav --out o")


def test_results_are_data_frames(words):
    word = next(u.source for u in words if u.text == "september")
    assert list(afr.align(word, "September", details=False).to_pandas().loc[0])[:2] == ["september", "S"]
    assert afr.analyze(word).to_pandas().set_index("time").loc[0.015, "VEL"] in ("sil", "closed")
    assert afr.recognize(word, ["September", "May"], nbest=2).to_pandas()["accepted"].tolist() == [True, False]


@pytest.mark.parametrize("turn", ["hello", ("Ann",), ("Ann", 1), ("Ann", "hello", "0", 1), ("Ann", "hi", np.nan, 1)])
def test_a_malformed_turn_is_named(turn):
    with pytest.raises(afr.InputError, match="turn 2 is not"):
        converse(np.zeros(RATE), [("Ann", "hello", 0, 1), turn])


@pytest.mark.slow
def test_the_tutorial_runs(tmp_path):
    if not shutil.which("espeak-ng"):
        missing("espeak-ng")
    page = (ROOT / "docs/tutorial-conversation.md").read_text()
    for language, code in re.findall(r"```(bash|python)\n(.*?)```", page, re.DOTALL):
        run(*(["bash", "-eo", "pipefail"] if language == "bash" else [sys.executable]), "-c", code, cwd=tmp_path)
    vot = {(row["speaker"], row["phone"]): float(row["vot"]) for row in rows_of(tmp_path / "vot.csv")}
    assert all(vot[speaker, "K"] > vot[speaker, "B"] + 0.01 for speaker in ("Host", "Guest"))
