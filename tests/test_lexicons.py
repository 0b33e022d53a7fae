"""Lexicons and word lists as people bring them."""

import json

import pytest

import afr
from afr.errors import InputError
from afr.io.lexicon import check_lexicon, read_lexicon, read_word_list
from afr.io.tables import read_feature_table
from afr.phonology.table import LANDMARKS, FeatureTable

ARPABET = read_feature_table(LANDMARKS).find_phone
SAMPA = FeatureTable({"any": ("one",)}, {"9 2 1 f d t a k s": ("one",)}).find_phone


@pytest.fixture
def saved(tmp_path):
    def save(text, name="file.txt"):
        (tmp_path / name).write_bytes(text if isinstance(text, bytes) else text.encode())
        return tmp_path / name

    return save


def spelled(lexicon):
    return {word: " | ".join(map(" ".join, own)) for word, own in lexicon.items()}


@pytest.mark.parametrize("knows", [None, SAMPA])
@pytest.mark.parametrize("columns", ["", "1.0", "1", "0,5", "1e-05", "0.99\t0.14\t1\t1.03", "1 0 1 1"])
def test_digits_are_phones_beside_any_probabilities(saved, columns, knows):
    entries = {"oeuf": "9 f", "eux": "2", "deux": "d 2", "yt": "1 t"}
    text = "\n".join(f"{word}\t{columns}\t{phones}" for word, phones in entries.items())
    assert spelled(read_lexicon(saved(text), knows=knows)) == entries
    assert spelled(read_lexicon(saved(text.split("\n")[0]), knows=knows)) == {"oeuf": "9 f"}


def test_only_some_lines_have_probabilities(saved):
    path = saved("a AH\nb B IY\nc S IY\nread 1 R IY D\nread 0.5 R EH D\noeuf 9 F\n")
    lexicon = check_lexicon(path, knows=ARPABET)
    assert spelled(lexicon)["read"] == "R IY D | R EH D" and list(lexicon.unusable) == ["oeuf"]


def test_marks_in_a_word_are_kept(saved):
    words = [",comma", '"quote', ";semi", "#hash", "1,000", "ka:", "ka`", "(paren", "a", "b", "c", "d", "e"]
    assert list(read_lexicon(saved("\n".join(f"{word}  K AA" for word in words)))) == words
    assert list(read_lexicon(saved('New York,N UW\n"1,000",W AH N\nplan b,B IY\ndon´t,D OW N T'))) == [
        "new york", "1,000", "plan b", "don't",
    ]  # fmt: skip


def test_a_header_names_the_columns(saved):
    lexicon = check_lexicon(saved("My words\nPhones;note;Word\nK IY;new;key\nD UW;;Do it"), knows=ARPABET)
    assert spelled(lexicon) == {"key": "K IY", "do it": "D UW"} and not lexicon.warnings


def test_ipa_stress_and_kaldis_suffixes_are_read(saved):
    lexicon = check_lexicon(saved("a ˈk a s a\nb k ˈa . s ˌ a\nc /ˈk a/\nd k_B a_E"), knows=SAMPA)
    assert [" ".join(map(SAMPA, own[0])) for own in lexicon.values()] == ["k a s a", "k a s a", "k a", "k a"]


def test_unusable_entries_are_named_briefly_and_the_rest_is_used(saved, caplog):
    bad = b"D\xc9J\xc0  D EY2 JH AA1\n[laughter] lau\nbare\n" + b"".join(b"w%d XX\n" % n for n in range(5000))
    assert list(read_lexicon(saved(bad + b"KEY  K IY1\n"), knows=ARPABET)) == ["key"]
    [line] = caplog.messages
    assert len(line) < 800 and "5,003 entries" in line
    assert "line 1, 'd\ufffdj\ufffd', is not UTF-8" in line and "'lau'" in line and "'bare', has no phones" in line
    with pytest.raises(InputError, match=r":1: .* no entry is usable"):
        read_lexicon(saved(bad), knows=ARPABET)


def test_a_used_word_with_an_unusable_entry_is_reported(saved, sentence):
    lexicon = saved("key k iy\n[laughter] lau\npound P XX N D\n")
    found = afr.align(sentence.source, sentence.text, lexicon=lexicon)
    assert [phone.label for phone in found.phones[-2:]] == ["k", "iy"]
    summary, used = found.warnings[:2]
    assert "'lau'" in summary and ":3: 'pound' has the unknown phone 'XX', so it is pronounced P AW1 N D" in used
    assert afr.recognize(sentence.source, ["pound", "key"], lexicon=lexicon).warnings == [summary, used]


ENTRIES = ["yes", "New York", "1,000"]


@pytest.mark.parametrize(
    ("name", "text"),
    [("a.json", json.dumps(ENTRIES)), ("a.txt", json.dumps(ENTRIES, indent="\t")), ("a.txt", repr(ENTRIES)),
     ("a.yaml", "words:\n  - yes\n  - New York\n  - 1,000"), ("a.txt", "1. yes\n2. New York\n3. 1,000"),
     ("a.txt", f"```json\n{json.dumps(ENTRIES)}\n```"),
     ("a.csv", 'sep=,\nMy list\nid,Word\n1,yes\n2,New York\n3,"1,000"'), ("a.csv", 'word\nyes\nNew York\n"1,000"')],
)  # fmt: skip
def test_other_shapes_of_list_are_understood(saved, name, text):
    assert read_word_list(saved(text, name)) == ENTRIES


def test_kaldis_symbol_table_gives_its_words(saved):
    assert read_word_list(saved("<eps> 0\n!SIL 1\nno 2\nyes 3\n#0 4\n<s> 5")) == ["no", "yes"]


@pytest.mark.parametrize(
    "entries",
    [["[noise]", "<unk>"], ["plan B", "gate B2"], ["b b c", "u s a"], ["line 1", "line 2", "line 3"], ["word", "list"]],
)
def test_lists_that_only_resemble_something_else_are_kept(saved, entries):
    assert read_word_list(saved("\n".join(entries))) == entries


@pytest.mark.parametrize(
    ("text", "cause"),
    [("yes Y EH1 S\nno N OW1", "--lexicon"), ("yes\t1.0\ty eh s", "--lexicon"), ("casa ˈk a s a", "--lexicon"),
     ("word,phones\nyes,Y EH S", "--lexicon"), ('{"words": ["yes"]}', "JSON object"), ('["yes", "no"', "JSON array"),
     ('[{"word": "yes"}]', "JSON array"), ("#JSGF V1.0;\ngrammar a;", "grammar"), ("a,12\nb,7\nc,3", "header"),
     ("[]", "no words")],
)  # fmt: skip
def test_another_kind_of_file_is_refused_as_a_list(saved, text, cause):
    with pytest.raises(InputError, match=cause):
        read_word_list(saved(text))
