"""JSGF as people write it, and recognition under a grammar."""

import os
import re
from concurrent.futures import ThreadPoolExecutor
from math import exp
from pathlib import Path

import numpy as np
import pytest
from conftest import ROOT, run

import afr
from afr.decoding import sentences
from afr.io.audio import read_audio
from afr.search.automaton import FINAL
from afr.tasks.grammar import load_grammar

HEAD = "#JSGF V1.0;\ngrammar test;\n"
DIGITS = HEAD + "public <number> = (zero | one | two | three | four | five | six | seven | eight | nine)+;"
PROMPT = HEAD + (
    "public <prompt> = [please] (enter | repeat) (your | the) <secret> [followed by the (pound | star) key];\n"
    '<secret> = password | number | "pin code";'
)


def allowed(grammar):
    """Return each sentence of a finite grammar, with its probability."""
    own, found = load_grammar(grammar), {}
    arcs = list(zip(own.automaton.sources, own.automaton.words, own.automaton.targets))
    for state, words in (waiting := [(state, ()) for state in own.automaton.starts]):
        if state == FINAL:
            found["_".join(own.words[word] for word in words)] = round(exp(-own.automaton.cost(words)), 4)
        waiting += [(target, (*words, word)) for source, word, target in arcs if source == state]
    return found


@pytest.mark.parametrize(
    ("rules", "expected"),
    [
        ("public <a> = /3/ yes | /1e0/ no | /0/ never;", {"yes": 0.75, "no": 0.25}),
        ('public <a> = go {tag; with \\} | signs} "New  York" | <VOID> x;', {"go_New York": 0.5}),
        ("public <a> = [a] <NULL> b; // c;\n/* <a> = d;\n */;\n# it's (a remark", {"a_b": 0.5, "b": 0.5}),
        ("public <a> = <test.b> c; public <b> = l'été\n| # | public;", None),
        ("public <a> = on | on it | on top; <unused> = <missing>;", {"on": 0.3333, "on_it": 0.3333, "on_top": 0.3333}),
    ],
)
def test_what_a_grammar_allows(rules, expected):
    both = {f"{word}{end}": 0.1667 for word in ("l'été", "#", "public") for end in ("", "_c")}
    assert allowed(HEAD + rules) == (expected or both)


@pytest.mark.parametrize(
    ("header", "encoding", "newline"),
    [
        ("UTF-8 fr", "utf-8-sig", "\r\n"),
        ("ISO8859-1", "latin-1", "\r"),
        ("ISO8859-1", "utf-8", "\n"),
        ("", "utf-16", "\n"),
    ],
)
def test_a_file_is_read_as_it_was_saved(tmp_path, header, encoding, newline):
    text = f"#JSGF V1.0 {header};\ngrammar a; // a remark\npublic <a> = été;"
    (tmp_path / "a.gram").write_text(text, encoding, newline=newline)
    assert allowed(tmp_path / "a.gram") == {"été": 1}


def test_a_header_in_lower_case_and_invisible_spaces_change_nothing():
    assert allowed("#jsgf v1.0;\ngrammar a;\npublic <a> = yes |\u200b no;\n\ufeff") == {"yes": 0.5, "no": 0.5}


def test_imports_are_found_beside_the_grammar_and_read_again_when_they_change(tmp_path):
    (tmp_path / "lib").mkdir()
    (main := tmp_path / "main.jsgf").write_text(HEAD + "import <lib.digits.*>;\npublic <a> = <digit> <digits.digit>;")
    (digits := tmp_path / "lib/digits.gram").write_text(HEAD + "import <main.a>; public <digit> = <own>; <own> = one;")
    assert allowed(main) == {"one_one": 1} and load_grammar(main) is load_grammar(main)
    digits.write_text(HEAD + "<digit> = two;")
    os.utime(digits, (1, 1))
    with pytest.raises(afr.InputError, match=r"main\.jsgf:4: <digit> is not public in .*digits\.gram"):
        load_grammar(main)
    digits.unlink()
    with pytest.raises(afr.InputError, match=r"main\.jsgf:3: cannot import <lib\.digits\.\*>; put lib/digits\.gram"):
        load_grammar(main)


def chain(rule, length):
    return (
        "public <r0> = <r1>;"
        + "".join(f"<r{n}> = {rule.format(n + 1)};" for n in range(1, length))
        + f"<r{length}> = a;"
    )


@pytest.mark.parametrize(
    ("rules", "message"),
    [
        ("public <a> = yes | no\n\npublic <b> = x;", "3: the rule <a> runs into <b> on line 5"),
        ("public <a> = yes\n", "3: expected ; at the end of the rule <a>"),
        ("public <a> = (yes |\nno;", "3: expected ) to close"),
        ("public <a> = yes\n];", "4: this ] closes nothing"),
        ("public <a> = yes |\n| no;", "4: expected a word after |"),
        ("public <a> = /-1/ yes;", "3: a weight is a number"),
        ('/* \n */ public <a> = "yes;', "4: these quotes are not closed"),
        ("public <a> = yes;\n/* no", "4: this comment is not closed"),
        ("public <a> = yes\n  # | maybe\n  | no;", "4: a remark inside a rule begins with //"),
        ("public <a> = yes # or perhaps\n  | no;", "3: a remark inside a rule begins with //"),
        ("public <a> = yes; no;", "3: expected a rule"),
        ("<a> = yes;", "3: no rule is public"),
        ("public <a> = x\n<b>;", "4: the rule <b> is not defined"),
        ("public <a> = x;\n<a> = y;", "4: <a> is already defined on line 3"),
        ("public <a> = <b>;\n<b> = x | <a> y;", "4: <a> refers to itself before its end"),
        ("public <a> = x <a> | <NULL> <VOID>;", "3: <a> allows no word"),
        ("import <other.*>; public <a> = x;", "3: only a grammar in a file can import"),
        ("public <a> = yes |\n???;", "4: cannot pronounce '???'"),
        ("public <a> = " + "(" * 5000 + "x" + ")" * 5000 + ";", "3: nested deeper than the limit of 100"),
        (chain("a <r{0}>", 2000), "3: <r101> is nested deeper than the limit of 100"),
        (chain("<r{0}> <r{0}>", 60), "3: <r0> expands beyond the limit of 200,000"),
        ("public <a> = " + "[x] " * 3000 + ";", "3: more than the limit of 1,000,000 ways"),
    ],
    ids=lambda text: text[:30],
)
def test_a_wrong_grammar_gets_its_line_and_cause(rules, message):
    with pytest.raises(afr.InputError, match=re.escape(f"grammar:{message}")):
        afr.load_model().grammar(HEAD + rules)


def test_a_damaged_grammar_is_read_or_refused_in_one_line():
    random, pieces, outcomes = np.random.default_rng(0), re.findall(r"\w+|\W", PROMPT + '<b> = /2/ x* {y} "z";'), set()
    for _ in range(300):
        damaged = list(pieces)
        damaged[random.integers(len(pieces))] = str(random.choice([*pieces, ""]))
        try:
            outcomes.add(bool(load_grammar("".join(damaged)).words))
        except afr.InputError as error:
            outcomes.add(not re.fullmatch(r"grammar:\d: .+", str(error)) and str(error))
    assert outcomes == {True, False}


@pytest.fixture(scope="module")
def said(words):
    """Joins the demo's words."""
    sources = {utterance.text: Path(utterance.source) for utterance in words}
    return lambda text: np.concatenate([read_audio(sources[word], 16000) for word in text.split()])


def test_a_sentence_comes_with_the_times_that_align_finds_and_with_distinct_rivals(sentence):
    found, aligned = afr.recognize(sentence.source, grammar=PROMPT, nbest=8), afr.align(sentence.source, sentence.text)
    assert found.word == sentence.text and [word.label for word in found.words] == sentence.text.split()
    assert np.median(np.abs([np.subtract(a[:2], b[:2]) for a, b in zip(found.words, aligned.words)])) < 0.025
    confidences = [one.confidence for one in found.hypotheses]
    assert len({one.word for one in found.hypotheses}) == 8 and confidences == sorted(confidences, reverse=True)
    assert confidences[0] > 0.9 and sum(confidences) + found.outside == pytest.approx(1, abs=0.01)


def test_one_grammar_serves_many_threads(said):
    texts = ["four one five", "nine nine", "two", "seven zero six three eight"]
    with ThreadPoolExecutor(4) as pool:
        assert (
            list(pool.map(lambda text: afr.recognize(said(text), grammar=DIGITS, sample_rate=16000).word, texts))
            == texts
        )


def test_noise_and_speech_outside_the_grammar_are_rejected(said, sentence):
    noise = np.random.default_rng(0).normal(size=16000) / 20
    for audio in (noise, said("whiskey tango"), said("four november five"), read_audio(Path(sentence.source), 16000)):
        found = afr.recognize(audio, grammar=DIGITS, sample_rate=16000)
        assert found.word is None and found.outside > 0.5
    forced = afr.recognize(noise, grammar=DIGITS, sample_rate=16000, reject=False)
    assert forced.word and forced.outside == 0
    assert not afr.recognize(noise, grammar=DIGITS, sample_rate=16000, reject=False, min_confidence=0.99).word
    assert afr.recognize(said("two"), grammar=HEAD + f"public <a> = {'seventy ' * 30};", sample_rate=16000).word is None


def test_weights_choose_among_homophones_and_a_lexicon_among_sounds(said):
    def heard(rule, **options):
        return afr.recognize(said("two"), grammar=HEAD + f"public <a> = {rule};", sample_rate=16000, **options).word

    assert [heard("too | two"), heard("two | too"), heard("too | /2/ two")] == ["too", "two", "two"]
    assert heard("tea | zwei", lexicon={"zwei": "T UW"}) == "zwei" and heard("tuː | siː", language="ipa") == "tuː"


def test_a_search_that_loses_every_sentence_still_answers(said, monkeypatch):
    for name in ("_NARROW", "_WIDE"):
        monkeypatch.setattr(sentences, name, (3.0, 10))
    grammar = HEAD + "public <a> = four five (hello | goodbye my friends);"
    assert afr.recognize(said("four five"), grammar=grammar, sample_rate=16000, reject=False).word == "four five hello"


def test_a_follower_knows_whether_more_may_come(said):
    model, found = afr.load_model(), []
    decoder = model.grammar(HEAD + "public <a> = four one | four one five;").decoder
    for text in ("four", "four one", "four one five"):
        network, follower = decoder.network, decoder.follow()
        for hidden in np.array_split(network.hidden(network.front_end.features(said(text))), 5):
            follower.advance(lambda view, steps=hidden, own=network: own.step_log_posteriors(steps, view))
        found.append((" ".join(follower.partial().words) == text, *follower.partial()[1:3]))
    assert found == [(True, False, True), (True, True, True), (True, True, False)]


def test_the_manuals_examples_run(sentence, tmp_path, monkeypatch, capsys):
    (tmp_path / "prompt.wav").write_bytes(Path(sentence.source).read_bytes())
    blocks = dict(re.findall(r"```(\w+)\n(.*?)```", Path(ROOT, "docs/grammars.md").read_text(), re.DOTALL))
    (tmp_path / "prompt.jsgf").write_text(blocks["jsgf"])
    rows = run("bash", "-c", blocks["bash"], cwd=tmp_path).stdout.splitlines()
    assert len(rows) == 4 and rows[1].split("\t")[:3] == ["prompt.wav", "1", sentence.text]
    monkeypatch.chdir(tmp_path)
    exec(blocks["python"], {})
    assert "password" in capsys.readouterr().out
