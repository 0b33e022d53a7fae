import csv
import re
import shutil
from collections import Counter
from itertools import product

import numpy as np
import pytest
from conftest import ROOT, run

import afr
from afr.decoding import rivals
from afr.decoding.rivals import Opinion, phones_beside
from afr.io.model import ModelFolder
from afr.language.english.dictionary import listed
from afr.phonology.variation import WrittenWord
from afr.search.substitutions import reading_likelihoods
from afr.workflow.words import recording_of


@pytest.fixture(scope="module")
def clips(words):
    return {utterance.text: utterance.source for utterance in words}


def flags(audio, text, **options):
    found = afr.align(audio, text, **options)
    assert all(one.heard == phone.label for phone, one in zip(found.phones, found.details) if not one.differs)
    return [(phone.label, one.heard, *one.differs) for phone, one in zip(found.phones, found.details) if one.differs]


def paths(odds, readings, weights, windows, slot=0, time=0):
    """Yield every path's weight, with the reading that it has in each phone's slot."""
    if not windows[slot, 0] <= time <= windows[slot, 1]:
        return
    if slot == len(weights):
        yield 1.0, ()
        return
    for number, units in enumerate([*readings, ()]):
        for lengths in product(range(1, len(odds) + 1), repeat=len(units)):
            if (end := time + sum(lengths)) <= windows[slot + 1, 1]:
                moves = [(step == 0, unit) for unit, length in zip(units, lengths) for step in range(length)]
                own = np.prod([odds[at, int(enters), unit] for at, (enters, unit) in enumerate(moves, time)])
                if slot % 2 == 0 and units:  # A gap goes on until it chooses nothing.
                    wider = windows.copy()
                    wider[slot, 1] = end
                    rests = paths(odds, readings, weights, wider, slot, end)
                else:
                    rests = paths(odds, readings, weights, windows, slot + 1, end)
                for weight, rest in rests:
                    yield own * weights[slot, number] * weight, (number,) * (slot % 2) + rest


@pytest.mark.parametrize("seed", range(3))
def test_likelihoods_are_those_of_all_paths_listed_one_by_one(seed):
    random, readings = np.random.default_rng(seed), [(0,), (1, 2)]
    odds, weights = random.random((5, 2, 3)).astype(np.float32), random.random((5, 3))
    windows = np.array([[0, 0], [0, 2], [1, 3], [1 + seed, 4], [3, 5], [5, 5]])
    expected = np.zeros((2, 3))
    for weight, chosen in paths(odds, readings, weights, windows):
        expected[[0, 1], chosen] += weight
    found = reading_likelihoods(odds, readings, weights, windows)[1::2] * weights[1::2]
    np.testing.assert_allclose(found, expected / expected.sum(axis=1, keepdims=True), rtol=1e-4)


@pytest.mark.parametrize(
    ("said", "written", "expected"),
    [
        ("ten", "den", ("D", "T", "voicing")),
        ("nine", "mine", ("M", "N", "place")),
        ("six", "ticks", ("T", "S", "manner")),
        ("ten", "teen", ("IY1", "EH1", "place", "TB-OPEN")),
        ("nine", "nines", ("Z", "<none>", "missing")),
        ("six", "sick", ("K", "K S", "added")),
    ],
)
def test_the_wrong_sound_is_named_and_no_other(clips, said, written, expected):
    assert flags(clips[said], written) == [expected]
    assert flags(clips[said], said) == []


@pytest.mark.parametrize(
    ("phones", "language", "expected"),
    [
        ("t iy n", "en", ("iy", "eh")),
        ("t ˈiː n", "en", ("ˈiː", "ˈɛ")),
        ("ʃ ɛ n", "ipa", ("ʃ", "t")),
    ],
)
def test_what_was_heard_is_spelled_like_the_lexicon(clips, phones, language, expected):
    (found,) = flags(clips["ten"], "word", lexicon={"word": phones}, language=language)
    assert (found[0], found[1].removesuffix("ʰ")) == expected


def test_a_sentence_has_only_its_changed_sounds_flagged_however_it_is_cut_into_blocks(sentence, monkeypatch):
    text = "please enter your password wallowed by the sound 中 key"
    assert flags(sentence.source, sentence.text) == []
    flagged = [found[:2] for found in flags(sentence.source, text)]
    assert flagged in ([("W", "F"), ("S", stop)] for stop in "PB")  # Her p is hardly aspirated there.
    whole = [one.score for one in afr.align(sentence.source, text).details]
    monkeypatch.setattr(rivals, "_BLOCK", 7)
    assert [one.score for one in afr.align(sentence.source, text).details] == pytest.approx(whole, abs=0.02)


@pytest.mark.parametrize(
    ("text", "position", "heard", "is_accepted"),
    [
        ("city", 2, "D", True),
        ("get up", 2, "D", True),
        ("attack", 1, "D", False),
        ("dogs", 3, "S", True),
        ("peas", 2, "S", False),
        ("zip", 0, "S", False),
        ("stop", 1, "D", True),
        ("this top", 3, "D", False),
        ("taught", 1, "AA", True),
        ("for", 1, "AH", False),
        ("for me", 1, "AH", True),
        ("either", 0, "AY", True),
        ("eat", 0, "AY", False),
        ("fast car", 3, None, True),
        ("fast", 3, None, False),
    ],
)
def test_ordinary_variants_are_accepted_only_where_english_has_them(text, position, heard, is_accepted):
    words = [WrittenWord(word, listed(word)[0], tuple(listed(word)), not at) for at, word in enumerate(text.split())]
    labels = {"AA", "AH", "AY", "D", "S", *(label for word in words for one in word.pronunciations for label in one)}
    phones, _ = phones_beside(ModelFolder("english").network("network"), labels)
    accepted = phones.accepted(phones.places(words))
    assert accepted[position, phones.number_of[heard] if heard else phones.nothing] == is_accepted


def test_a_fitted_calibration_tells_changed_sounds_from_right_ones(words):
    from afr.training.diagnosis_tuning import RIGHT, Example, fit_calibration, phone_pairs, trials_of

    network, random = ModelFolder("english").network("network"), np.random.default_rng(0)
    chosen = [utterance for utterance in words if listed(utterance.text)][:50]
    pronunciations = [listed(utterance.text)[0] for utterance in chosen]
    pairs, language, trials = phone_pairs(pronunciations), Counter(sum(pronunciations, ())), []
    for utterance in chosen:
        opinions = [Opinion(network, network.encode(recording_of(utterance, "words")))]
        trials += trials_of(Example(opinions, [utterance.text], [listed(utterance.text)], language), pairs, random)
    fitted, held_out = fit_calibration(trials[:70], [], pairs), trials[70:]
    scores, best = map(np.concatenate, zip(*(fitted.judge(trial.findings) for trial in held_out)))
    said = np.concatenate([trial.said for trial in held_out])
    assert scores[said == RIGHT].mean() > 0.9 and scores[said != RIGHT].mean() < 0.4
    assert (best == said)[said != RIGHT].mean() > 0.7


def test_the_tutorial_prints_what_it_shows(clips, tmp_path, monkeypatch, capsys):
    (tmp_path / "lesson").mkdir()
    for written, said in {"thirst": "first", "den": "ten", "hate": "eight", "may": "may"}.items():
        shutil.copy(clips[said], tmp_path / f"lesson/{written}.wav")
    blocks = dict(re.findall(r"```(\w+)\n(.*?)```", (ROOT / "docs/tutorial-feedback.md").read_text(), re.DOTALL))
    table = run("bash", "-eo", "pipefail", "-c", blocks["bash"], cwd=tmp_path).stdout
    first, *others = csv.DictReader(table[table.index("word,phone") :].splitlines())
    assert (first["phone"], first["heard"], first["differs"]) == ("TH", "F", "place")
    assert float(first["score"]) < 0.5 < min(float(row["score"]) for row in others)
    monkeypatch.chdir(tmp_path)
    exec(blocks["python"], {})
    assert capsys.readouterr().out == blocks["text"]
