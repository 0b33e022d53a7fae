"""Text as people save it."""

import random
from pathlib import Path

import parselmouth
import pytest
from parselmouth.praat import call

from afr.errors import InputError
from afr.features.spectral import SpectralSettings
from afr.io.datadir import read_data_dir
from afr.io.lexicon import read_lexicon, read_word_list
from afr.io.settings import load_settings
from afr.io.tables import read_feature_table
from afr.io.text import format_row, read_table
from afr.io.textgrid import Tier, read_textgrid, write_textgrid
from afr.language.english.dictionary import CMUDICT, look_up
from afr.phonology.table import ARTICULATORY
from afr.records import Interval

LEXICON = {"don't": [("D", "OW1", "N", "T"), ("D", "OW1", "N")], "café": [("K", "AE0", "F", "EY1")]}


def resave(path, text, chance):
    """Write text with a random choice of line ends, blank lines, trailing spaces and marked encoding."""
    lines = [line + chance.choice(["", " ", "\n"]) for line in text.splitlines()]
    content = chance.choice(["", "\ufeff"]) + "\n".join(lines) + chance.choice(["", "\n"])
    marked = ["utf-8", "utf-16-le", "utf-16-be", "utf-32-le", "utf-32-be"]
    encoding = chance.choice(marked) if content.startswith("\ufeff") else "utf-8"
    path.write_bytes(content.replace("\n", chance.choice(["\n", "\r\n", "\r"])).encode(encoding))
    return path


@pytest.mark.parametrize("seed", range(30))
def test_lexicons_lists_and_tables_survive_resaving(tmp_path, seed):
    chance = random.Random(seed)
    separator, case = chance.choice([" ", "  ", "\t", ",", ";"]), chance.choice([str.lower, str.upper, str.title])
    numbers = chance.choice([[], ["1.0"], ["0.99", "0.14", "1.0", "1.03"]])
    lines = [
        separator.join([case(w) + "(2)" * n, *numbers, " ".join(p)]) for w in LEXICON for n, p in enumerate(LEXICON[w])
    ]
    assert read_lexicon(resave(tmp_path / "lexicon", "\n".join([";;; a remark", *lines]), chance)) == LEXICON
    entries = ["yes", "New York", "1,000"]
    assert read_word_list(resave(tmp_path / "list", chance.choice("\n\t;,").join([*entries, "YES"]), chance)) == entries
    table = "\n".join(["My recordings", separator.join(map(case, ["word", "list"])), f"hut{separator}00"])
    assert [row for _, row in read_table(resave(tmp_path / "table", table, chance), ["list"])] == [
        {"word": "hut", "list": "00"}
    ]
    saved = resave(tmp_path / "table.yaml", ARTICULATORY.read_text(), chance)
    assert read_feature_table(saved) == read_feature_table(ARTICULATORY)


@pytest.mark.parametrize("seed", range(5))
def test_data_directories_survive_resaving(data_dir, seed):
    clean, chance = read_data_dir(data_dir), random.Random(seed)
    for path in data_dir.iterdir():
        lines = [line.replace(" ", chance.choice([" ", "\t"]), 1) for line in path.read_text().splitlines()]
        resave(path, "\n".join(chance.sample(lines, len(lines))), chance)
    assert read_data_dir(data_dir) == clean


def test_looking_up_some_words_equals_reading_all():
    everything = read_lexicon(CMUDICT)
    some = random.Random(0).sample(sorted(everything), 3000)
    assert look_up([*some, "qqq"]) == {word: everything[word] for word in some}


@pytest.mark.parametrize(
    ("content", "message"),
    [(b"bins: many", "bins: expected a whole number"), (b"bin: 3", "unknown setting 'bin'"),
     (b"bins: 3\nbins: 4", ":2: 'bins' is given twice"), (b"bins: [", "conf.yaml:"),
     ("bins: 30".encode("utf-16-le"), "save the file as UTF-8")],
)  # fmt: skip
def test_bad_settings_name_their_cause(tmp_path, content, message):
    (tmp_path / "conf.yaml").write_bytes(content)
    with pytest.raises(InputError, match=message):
        load_settings(SpectralSettings, [tmp_path / "conf.yaml"])


def test_formulas_stay_text_and_numbers_stay_numbers():
    assert format_row(["=1+1", "@x", -1.5, 'a, "b"'], ",") == '\'=1+1,\'@x,-1.5,"a, ""b"""'


TIERS = [
    Tier("my words", [Interval(-0.5, 1e-05, 'said "went", ð'), Interval(0.5, 1.25, "two\nlines! item [2]: 3")]),
    Tier("tones", [Interval(0.75, 0.75, 'H* "high"')], points=True),
    Tier("empty", []),
]


@pytest.mark.parametrize("command", ["Save as text file", "Save as short text file"])
def test_praat_reads_our_textgrids_and_we_read_praats(tmp_path, command):
    write_textgrid(tmp_path / "ours.TextGrid", TIERS, 2)
    grid = parselmouth.read(str(tmp_path / "ours.TextGrid"))
    assert call(grid, "Get label of interval", 1, 1) == 'said "went", ð'
    call(grid, command, str(theirs := tmp_path / "theirs.TextGrid"))
    assert read_textgrid(theirs) == TIERS
    theirs.write_bytes(theirs.read_bytes()[:-40])
    with pytest.raises(InputError, match="not a whole TextGrid"):
        read_textgrid(theirs)
    call(grid, "Save as binary file", str(theirs))
    with pytest.raises(InputError, match="Save as text file"):
        read_textgrid(Path(theirs))


def test_a_textgrid_that_praat_saved_in_latin_1(tmp_path):
    write_textgrid(path := tmp_path / "a.TextGrid", tiers := [Tier("a", [Interval(0, 1, "café")])], 1)
    call("Text writing preferences", "try ISO Latin-1, then UTF-16")
    parselmouth.read(str(path)).save(str(path))
    call("Text writing preferences", "try ASCII, then UTF-16")
    assert b"caf\xe9" in path.read_bytes() and read_textgrid(path) == tiers
