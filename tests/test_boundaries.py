"""Boundaries to the millisecond, landmarks and voice onset times."""

import re
import shutil
from itertools import pairwise, product
from pathlib import Path

import numpy as np
import parselmouth
import pytest
from conftest import ROOT

import afr
from afr.features.wideband import TICK, wideband
from afr.io.audio import read_audio
from afr.io.boundaries import PART, read_boundary_settings, write_boundary_settings
from afr.io.model import ModelFolder
from afr.io.tables import read_feature_table
from afr.phonology.rules import Phonology
from afr.phonology.table import LANDMARKS
from afr.records import Interval
from afr.search.alignment import GAP, Aligned
from afr.search.boundary_cues import OFFSETS
from afr.search.boundary_times import BoundarySettings, Chain
from afr.search.exact_times import TimedPath
from afr.search.graph import STATES
from afr.search.segments import PAUSE, SHORTEST, Segment
from afr.search.transcripts import with_any_speech
from afr.training.boundary_tuning import Lattice, Marks, choose_settings
from local.evaluation.boundaries import matched_phones

RATE = 16000
ENGLISH = Phonology(read_feature_table(LANDMARKS), [], 0)
BURST = 0.3034  # seconds


@pytest.fixture(scope="module")
def settings():
    return read_boundary_settings(ModelFolder("english").part_folder(PART))


def voice(time, start, end, formants=(700, 1200, 2600)):
    """Harmonics of 125 Hz. Without formants, only those of a voice bar."""
    hertz = 125 * np.arange(1, 30)[:, None]
    gains = 0.3 * (hertz < 300) + sum(1 / (1 + ((hertz - formant) / 120) ** 2) for formant in formants)
    return 0.05 * (gains * np.cos(2 * np.pi * hertz * (time - start))).sum(axis=0) * ((start <= time) & (time < end))


def timed(samples, words, units, rate=RATE):
    """`units` are (word, unit, first frame), of which a network is fairly sure."""
    sound, frames = wideband(samples.astype(np.float32), rate), round(100 * len(samples) / rate)
    ends = [first for _, _, first in units[1:]] + [frames]
    path = [Aligned(word, ENGLISH.units.index(unit), first, end) for (word, unit, first), end in zip(units, ends)]
    scores = np.full((frames, STATES * len(ENGLISH.units)), -3.0)
    for one in path:
        scores[one.first : one.end, STATES * one.unit : STATES * (one.unit + 1)] = 0
    pronunciations = [[tuple(word.split())] for word in words]
    return TimedPath(path, words, pronunciations, ENGLISH, with_any_speech(scores), sound, len(samples) / rate)


def syllable(vot, rate=RATE):
    """A stop and a vowel. As networks do, the path takes all prevoicing for the release, and is two frames off."""
    time, onset = np.arange(int(0.8 * rate)) / rate, BURST + max(vot, 0.008)
    noise = np.random.default_rng(0).normal(size=len(time))
    release = (0.01 + 0.06 * np.exp(-np.abs(time - BURST) / 0.004)) * ((time >= BURST) & (time < onset))
    samples = noise * (1e-4 + release) + voice(time, onset, 0.6) + voice(time, BURST + vot, BURST, ())
    first, second = round(100 * (BURST + min(vot, 0))) - 2, round(100 * onset) + 2
    return timed(samples, ["P AA"], [(GAP, "sil", 0), (0, "p", first), (0, "aa", second), (GAP, "sil", 62)], rate)


@pytest.mark.parametrize("rate", [8000, 16000, 44100])
@pytest.mark.parametrize("vot", [-0.12, -0.06, 0.013, 0.037, 0.095])
def test_voice_onset_time_is_that_of_a_synthetic_stop_whatever_its_letter(settings, vot, rate):
    found = syllable(vot, rate).times(settings)
    times = {label: time for time, label in reversed(found.landmarks)}
    assert found.vots == [pytest.approx(vot, abs=0.012 if vot < 0 else 0.009), None]
    assert times["burst"] == pytest.approx(BURST, abs=0.005)
    assert times["voicing on"] == pytest.approx(times["burst"] + found.vots[0])
    assert found.phones[0].start <= min(times["burst"], times["voicing on"])
    assert found.landmarks[-1] == (pytest.approx(0.6, abs=0.012), "voicing off")


@pytest.mark.parametrize(("first", "owner_of_silence"), [("aa", None), ("l", 1)])
def test_a_glottal_stop_opens_its_word_unless_it_parts_two_vowels(settings, first, owner_of_silence):
    time = np.arange(RATE) / RATE
    samples = voice(time, 0.1, 0.4) + voice(time, 0.47, 0.9, (300, 2200)) + 1e-4 * np.sin(time**2 * 1e4)
    units = [(GAP, "sil", 0), (0, first, 10), (1, "iy", 47), (GAP, "sil", 90)]
    before, after = timed(samples, [first.upper(), "IY"], units).times(settings).words
    assert (before.end, after.start) == pytest.approx((0.4, 0.4 if owner_of_silence else 0.47), abs=0.012)


def test_posteriors_are_the_sums_over_all_orderly_placements():
    manners, edges = [PAUSE, "vowel", "nasal", "burst", PAUSE], [0, 5, 10, 15, 25, 30]
    chain = Chain([Segment(manner, *span) for manner, span in zip(manners, pairwise(edges))], False)
    evidence = np.random.default_rng(0).normal(size=(4, len(OFFSETS))).astype(np.float32)
    ticks = np.array(list(product(range(31), repeat=4)))
    spare = np.diff(ticks) - SHORTEST
    ticks, spare = ticks[(spare >= 0).all(axis=1)], spare[(spare >= 0).all(axis=1)]
    places = ticks - chain.centres - int(OFFSETS[0])
    lengths = (spare[:, 0] + 1) * (spare[:, 0] + 2) * (spare[:, 1] + 1)
    weights = np.exp(evidence[np.arange(4), places].sum(axis=1)) * lengths
    wanted = [np.bincount(own, weights / weights.sum(), len(OFFSETS)) for own in places.T]
    np.testing.assert_allclose(chain.posteriors(evidence), wanted, atol=1e-5)


@pytest.mark.parametrize("seed", range(10))
def test_any_sound_leaves_the_phones_in_order_and_inside_the_recording(settings, seed):
    random = np.random.default_rng(seed)
    phones = random.choice(["aa", "s", "n", "l", "t", "b"], 12)
    firsts = np.cumsum([0, *random.choice([2, 2, 3, 40], len(phones))])
    loudness = np.repeat(random.choice([0, 1e-3, 1], firsts[-1]) * (seed > 0), 160)[: -int(random.integers(1, 80))]
    units = [(n, phone, first) for n, (phone, first) in enumerate(zip(phones, firsts.tolist()))]
    found = timed(loudness * random.normal(size=len(loudness)), list(phones), units).times(settings)
    edges = [0, *(time for phone in found.phones for time in phone[:2]), len(loudness) / RATE]
    assert edges == sorted(edges) and all(phone.end > phone.start for phone in found.phones)
    assert [phone.label for phone in found.phones] == list(phones)


def test_boundaries_follow_a_delay_of_less_than_a_frame(sentence):
    samples = read_audio(Path(sentence.source), RATE)
    early, late = (afr.align(np.pad(samples, (delay, 0)), sentence.text, sample_rate=RATE) for delay in (1600, 1648))
    moves = np.array([b.start - a.start for a, b in zip(early.words, late.words, strict=True)])
    assert np.mean(np.abs(moves - 0.003) < 0.0015) > 0.7


def test_noise_that_is_switched_on_starts_no_word(sentence):
    samples = np.pad(read_audio(Path(sentence.source), RATE), RATE // 2)
    samples += np.random.default_rng(0).normal(0, 0.05 * samples.std(), len(samples)).astype(np.float32)
    right = afr.align(samples, sentence.text, sample_rate=RATE).words
    samples[int((right[-1].end + 0.08) * RATE) :] = samples[: int((right[0].start - 0.08) * RATE)] = 0
    found = afr.align(samples, sentence.text, sample_rate=RATE).words
    assert (found[0].start, found[-1].end) == pytest.approx((right[0].start, right[-1].end), abs=0.02)


def test_a_sentences_landmarks_agree_with_its_stops_and_with_praat(sentence):
    found = afr.align(sentence.source, sentence.text)
    measured = [(phone, detail.vot) for phone, detail in zip(found.phones, found.details) if detail.vot is not None]
    assert {phone.label for phone, _ in measured} <= set("PTKBDG")
    # The voice of the word before lingers through the closures of "password" and "key".
    please, password, pound, key = (vot for phone, vot in measured if phone.label in "PK")
    assert min(please, password, pound) > 0 and 0.03 < key < 0.07
    assert next(vot for phone, vot in measured if phone.label == "B") < -0.05
    for phone, _ in measured:
        assert sum(label == "burst" and phone.start <= time < phone.end for time, label in found.landmarks) == 1
    switches = [point for point in found.landmarks if point.label.startswith("voicing")]
    assert [point.label for point in switches] == ["voicing on", "voicing off"] * (len(switches) // 2)
    pitch = parselmouth.Sound(sentence.source).to_pitch()
    voiced = np.searchsorted([point.time for point in switches], pitch.xs()) % 2 == 1
    assert np.mean(voiced == (pitch.selected_array["frequency"] > 0)) > 0.88


def test_tuning_finds_the_cue_that_marks_agree_with(tmp_path):
    paths = [syllable(vot) for vot in (0.02, 0.04, 0.06)]
    lattice = Lattice(paths)
    chosen = choose_settings(lattice, Marks(lattice.firsts, np.full(3, BURST / TICK), np.full(3, 100.0)))
    assert chosen.kinds["burst"].keys() & {"click", "all rise"} and not chosen.kinds["voice ends"]
    write_boundary_settings(tmp_path, chosen)
    assert read_boundary_settings(tmp_path) == chosen
    write_boundary_settings(tmp_path, BoundarySettings({"clack": 1}, {}))
    with pytest.raises(afr.InputError, match="'clack' is no cue"):
        read_boundary_settings(tmp_path)


def test_phones_are_scored_where_their_labels_match_with_closures_joined(sentence):
    labels = [Interval(n, n + 1, label) for n, label in enumerate(["sil", "tcl", "t", "ix", "dx", "iy"])]
    utterance = type(sentence)("key", "speaker", "", phones=tuple(labels))
    answer = {"words": [(1, 6, "word")], "phones": [(1, 3, "T"), (3, 4, "IH0"), (4, 5, "D"), (5, 6, "IY1")]}
    pairs = matched_phones(answer, (utterance, [Interval(1, 6, "word")]))
    assert list(pairs) == [(0, (1, 3, "t")), (1, (3, 4, "ih")), (3, (5, 6, "iy"))]


def test_the_manuals_example_runs(sentence, tmp_path, monkeypatch, capsys):
    (tmp_path / "recordings").mkdir()
    shutil.copy(sentence.source, tmp_path / "recordings/prompt.wav")
    monkeypatch.chdir(tmp_path)
    exec(re.findall(r"```python\n(.*?)```", (ROOT / "docs/boundaries.md").read_text(), re.DOTALL)[0], {})
    assert "password P" in capsys.readouterr().out
