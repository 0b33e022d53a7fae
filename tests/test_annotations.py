"""Annotation files, and the transcribers' conventions."""

import random
from pathlib import Path

import parselmouth
import pympi
import pytest

import afr
from afr.io.annotation import Turn, transcript_tiers, turns_of
from afr.io.datadir import inspect_data_dir, write_data_dir
from afr.io.elan import write_elan
from afr.io.textgrid import Tier, read_textgrid, without_overlaps, write_textgrid
from afr.io.transcripts import read_annotation
from afr.language.chat_codes import without_chat_codes
from afr.language.registry import pronouncer_of
from afr.language.script import read_script
from afr.phonology.rules import Phonology
from afr.records import Interval

TURNS = [Turn("Ann", "hello you", 0.5, 1.25), Turn("Ben", "well é", 1.0, 2.0), Turn("Ann", "goodbye", 3601.0, 3602.5)]
TYPED = {
    "a.cha": "@UTF8\n@Begin\n*Ann:\thello\n\tyou \x15500_1250\x15\n%com:\tsmiles\n*Ben:\twell é \x151000_2000\x15\n"
    "@Comment:\tlater\n*Ann:\tgoodbye •3601000_3602500•\n@End\n",
    "a.srt": "1\n00:00:00,500 --> 00:00:01,250\nAnn: <i>hello</i>\nyou\n\n2\n00:00:01.000 --> 00:00:02.000\n"
    "[Ben]: {\\an8}well é\n\n3\n01:00:01,000 --> 01:00:02,500\nAnn: goodbye\n",
    "a.vtt": "WEBVTT\n\nNOTE unsaid\n\nfirst\n00:00.500 --> 00:01.250 align:left\n<v.loud Ann>hello <00:01.000><c>you"
    "</c></v>\n\n00:01,000 --> 00:02,000\n<v Ben>well &eacute;\n\n01:00:01.000 --> 01:00:02.500\n<v\xa0Ann>goodbye\n",
}


def elan_document():
    """As field linguists have them: numbers on top, the text below, and its translation below that."""
    document = pympi.Eaf()
    document.add_linguistic_type("child", "Symbolic_Association", False)
    document.add_linked_file("file:///a.wav", mimetype="audio/x-wav", time_origin=100)
    for number, (speaker, text, start, end, *_) in enumerate(TURNS):
        top, middle = f"ref@{speaker[0]}", f"tx@{speaker[0]}"
        if top not in document.tiers:
            document.add_tier(top, part=speaker)
            document.add_tier(f"ft@{speaker[0]}", "child", top)
            document.add_tier(middle, "child", top)
        document.add_annotation(top, first := round(1000 * start) - 100, round(1000 * end) - 100, f"story.{number}")
        document.add_ref_annotation(middle, top, first + 1, text)
        document.add_ref_annotation(f"ft@{speaker[0]}", top, first + 1, "bonjour")
    return pympi.Elan.to_string(document)


@pytest.mark.parametrize("name", [*TYPED, "a.eaf"])
@pytest.mark.parametrize(("encoding", "newline"), [("utf-8", "\n"), ("utf-8-sig", "\r\n"), ("utf-16", "\r\n")])
def test_every_kind_of_file_gives_the_same_turns(tmp_path, name, encoding, newline):
    (tmp_path / name).write_text(TYPED.get(name) or elan_document(), encoding, newline=newline)
    assert sorted(read_annotation(tmp_path / name).turns) == sorted(TURNS)


@pytest.mark.parametrize("name", [*TYPED, "a.eaf"])
def test_a_damaged_file_is_read_or_refused_by_name(tmp_path, name):
    chance, text = random.Random(0), TYPED.get(name) or elan_document()
    for _ in range(60):
        cut = chance.randrange(len(text))
        damage = chance.choice(["", "é", "\n", "<", "9" * 30, "\x15", "["])
        (tmp_path / name).write_text(text[:cut] + damage + text[cut + chance.choice([0, 1, 9, 9999]) :])
        try:
            assert read_annotation(tmp_path / name).turns
        except afr.InputError as error:
            assert name in str(error) and "\n" not in str(error)


@pytest.mark.parametrize("name", TYPED)
def test_an_unreadable_utterance_is_not_lost_in_silence(tmp_path, name):
    (tmp_path / name).write_text(TYPED[name].replace("02.000", "oh").replace("02,000", "oh").replace("*Ben:", "*Ben"))
    with pytest.raises(afr.InputError, match=f"{name}:[0-9]+: "):
        read_annotation(tmp_path / name)


def test_scrolling_captions_give_each_line_once(tmp_path):
    cues = [" \nso<00:00.500><c> yes</c>", "so yes\n ", "so yes\nand<00:02.500><c> no</c>"]
    timed = (f"00:0{second}.000 --> 00:0{second + 1}.000\n{cue}" for second, cue in enumerate(cues))
    (tmp_path / "a.vtt").write_text("\n\n".join(["WEBVTT", *timed]))
    assert read_annotation(tmp_path / "a.vtt").turns == [Turn("", "so yes", 0, 1), Turn("", "and no", 2, 3)]


def test_elan_output_keeps_the_users_hierarchy_and_clock(tmp_path):
    (tmp_path / "a.eaf").write_text(elan_document())
    ours = [Tier("w", [Interval(0.6, 0.7, "<a> & \x01b")]), Tier("p", [Interval(1, 1, "x")] * 2, points=True)]
    write_elan(tmp_path / "b.eaf", ours, None, tmp_path / "a.eaf")
    before, after = pympi.Eaf(tmp_path / "a.eaf"), pympi.Eaf(tmp_path / "b.eaf")
    assert {name: after.tiers[name] for name in before.tiers} == before.tiers
    assert after.get_annotation_data_for_tier("w") == [(500, 600, "<a> & b")]
    assert after.get_annotation_data_for_tier("p") == [(900, 901, "x"), (901, 902, "x")]


@pytest.mark.parametrize(
    ("names", "chosen", "speakers"),
    [
        ("Ann,Ben,notes,Ann translation", (), {"Ann", "Ben"}),
        ("Ann,Ann - words,Ann - phones,Ben - words,doubts", (), {"Ann", "Ben"}),
        ("words,phones", (), {""}),
        ("sentence,words,phones", (), {"sentence"}),
        ("tx@A,Ann - words", (), {"tx@A"}),
        ("Ann,Ann words,words@Ann,ORT-MAU,IPA", (), {"Ann"}),
        ("IPA,notes", (), {"IPA"}),
        ("Ann,Ann", (), {"Ann", "Ann (2)"}),
        ("Ann,notes", ["NOTES"], {"notes"}),
    ],
)
def test_only_tiers_of_speech_are_speakers(names, chosen, speakers):
    tiers = [Tier(name, [Interval(0, 1, "bye" if "Ben" in name else "hello")]) for name in names.split(",")]
    turns = turns_of(transcript_tiers(tiers, chosen, Path("a")))
    assert {turn.speaker for turn in turns} == speakers and len(turns) == len(speakers)


def test_an_empty_tier_does_not_hide_its_speakers_words():
    tiers = [Tier("Ann", []), Tier("Ann - words", [Interval(0, 1, "hello")])]
    assert turns_of(transcript_tiers(tiers, (), Path("a"))) == [Turn("Ann", "hello", 0, 1)]


@pytest.mark.parametrize("name", [*TYPED, "a.eaf"])
def test_speakers_are_chosen_by_name_and_the_others_are_listed(tmp_path, name):
    (tmp_path / name).write_text(TYPED.get(name) or elan_document())
    found = read_annotation(tmp_path / name, tiers=["ben", "Anne"])
    assert found.turns == [TURNS[1]] and {"Ann", "tx@A"} & set(found.passed_over)


@pytest.mark.parametrize("label", ["José Álvarez: ", "Anna van Dijk: ", "Иван Петров: ", "Luc : ", "甲："])
def test_subtitles_name_speakers_in_any_language_among_sounds_and_empty_cues(tmp_path, label):
    cues = enumerate(["[music]", "Ann: so", "", f"{label}yes"])
    (tmp_path / "a.srt").write_text("".join(f"{n}\n00:00:0{n},5 --> 00:00:0{n},75\n{cue}\n\n" for n, cue in cues))
    assert read_annotation(tmp_path / "a.srt").turns[1:] == [
        Turn("Ann", "so", 1.5, 1.75),
        Turn(label.strip(" :："), "yes", 3.5, 3.75),
    ]


def test_text_that_a_blank_line_cuts_from_its_cue_is_not_lost_in_silence(tmp_path):
    (tmp_path / "a.vtt").write_text(TYPED["a.vtt"].replace("well ", "well\n\n"))
    with pytest.raises(afr.InputError, match=r"vtt:12: .*blank line"):
        read_annotation(tmp_path / "a.vtt")


def test_a_pasted_bullet_is_still_a_time(tmp_path):
    (tmp_path / "a.cha").write_text("*CHI:\tmore . 500_1250\n")
    assert read_annotation(tmp_path / "a.cha").turns == [Turn("CHI", "more .", 0.5, 1.25)]


def test_each_elan_tier_gets_a_name_of_its_own(tmp_path):
    write_elan(tmp_path / "a.eaf", [Tier(name, [Interval(0, 1, "x")]) for name in ("s", "s", "")], None)
    assert list(pympi.Eaf(tmp_path / "a.eaf").tiers) == ["s", "s (2)", "utterances"]


def test_praat_reads_any_intervals_and_points(tmp_path):
    chance = random.Random(0)
    starts = [chance.randrange(40) / 10 for _ in range(60)]
    items = [Interval(start, start + chance.choice([0, 0.1, 0.30001, 1]), str(n)) for n, start in enumerate(starts)]
    points = Tier("p", [Interval(start, start, "x") for start in starts], points=True)
    write_textgrid(path := tmp_path / "a.TextGrid", [*without_overlaps(Tier("t", items)), *without_overlaps(points)], 1)
    parselmouth.read(str(path)).save(str(path))
    *layers, found = read_textgrid(path)
    kept = sorted((item for layer in layers for item in layer.items), key=lambda item: int(item.label))
    assert [one.start for one in kept] == pytest.approx(starts, abs=0.001) and len(set(found.items)) == 60


def test_a_segments_channel_is_read_and_written(sentence, tmp_path):
    (tmp_path / "wav.scp").write_text(f"r {sentence.source}\n")
    (tmp_path / "segments").write_text("a r 0 1 0\nb r 0 1 B\nc r 0 1\nd r 0 1 left\n")
    utterances, [problem] = inspect_data_dir(tmp_path)
    assert [u.channel for u in utterances] == [1, 2, None] and "'d' needs" in problem
    write_data_dir(tmp_path / "copy", utterances)
    assert inspect_data_dir(tmp_path / "copy") == (utterances, [])


@pytest.mark.parametrize(
    ("coded", "said"),
    [
        (
            "<I want> [/] I &-um want (.) bikkie@c [: biscuit] [* p] &=laughs xxx .",
            "I want I um want bikkie {NS} {NS} .",
        ),
        ("(be)cause &+fr ice+cream 0is goin(g) ba:by ↫b-b↫boy +...", "cause fr- ice cream goin baby b- b- boy"),
        ("+< <go on> [x 2] [=! yells] &*MOT:mhm &uh ⌈°so°⌉ ↑oui@s:fra (1.5) [+ bch]", "go on go on uh so oui"),
    ],
)
def test_chat_codes_leave_what_was_said(coded, said):
    assert without_chat_codes(coded).split() == said.split()


def script_of(text, language="en"):
    model = afr.load_model(language=language)
    phonology: Phonology = model._folder.network(model._roles.align).phonology
    pronouncer = pronouncer_of(language)([text], {}, phonology)
    return read_script(text, pronouncer), pronouncer


@pytest.mark.parametrize(
    ("text", "phones"),
    [("s- no", "S"), ("th-, no", "TH"), ("str- no", "S T R"), ("wa[ter]-", "W AO1"), ("wa- the water", "W AO1"),
     ("-[be]cause", "K AO1 Z"), ("&+fr no", "F R")],
)  # fmt: skip
def test_a_partial_word_has_its_own_sounds_and_is_no_guess(text, phones):
    script, pronouncer = script_of(text)
    assert tuple(phones.split()) in script.pronunciations[0] and "-" in script.words[0] and not pronouncer.guessed


def test_events_need_no_words_and_fillers_are_not_spelled():
    script, _ = script_of("{LG} so [noise] %um [laughter-well] <unk> xxx well-known - yes-- (laughs)")
    assert [script.words[word] for word in script.unheard()] == ["so", "um", "well", "well-known", "yes"]
    assert sum(token.is_event for token in script.tokens) == 5 and "lg" not in script.words
