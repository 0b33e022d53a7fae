"""What the commands find in a folder, what they may replace, and how their workers end."""

import os
import shutil
import signal
import subprocess
import sys
import time
from importlib import metadata
from pathlib import Path

import numpy as np
import pytest
from conftest import ROOT, encode, run

from afr.commands.align import given_text
from afr.commands.batch import Batch
from afr.commands.outputs import LEDGER
from afr.errors import InputError
from afr.io.archive import read_archive
from afr.io.audio import read_audio, write_wav
from afr.io.folders import search_folder
from afr.io.textgrid import Tier, read_textgrid, write_textgrid
from afr.records import Interval


@pytest.fixture
def afr(sentences, tmp_path, monkeypatch):
    """Runs the command, and returns its messages, in a folder with s1/take.wav, s2/take.wav and their transcripts."""
    for folder, utterance in zip(("s1", "s2"), sentences):
        (tmp_path / folder).mkdir()
        shutil.copy(utterance.source, tmp_path / folder / "take.wav")
        (tmp_path / folder / "take.txt").write_text(utterance.text)
    monkeypatch.chdir(tmp_path)
    return lambda line, status=0: run("afr", *line.split(), status=status).stderr


def contents(folder):
    return {path.name: path.read_bytes() for path in Path(folder).iterdir()}


def as_ordinary_user(*command):
    """Return the command without root's right to read and write everything."""
    without_rights = ["setpriv", "--bounding-set=-dac_override,-dac_read_search"] if os.geteuid() == 0 else []
    return [*without_rights, *command]


def test_every_recording_in_a_folder_is_found_and_no_other_file(sentence, tmp_path):
    (folder := tmp_path / "in").mkdir()
    samples = read_audio(Path(sentence.source), 16000)[:16000]
    media = {"a.MOV": "mov", "b.mkv": "matroska", "c.avi": "avi", "d.w64": "w64", "e.ts": "mpegts"}
    media |= {"no suffix": "wav", "f.download": "mp3", "g.dat": "mp4"}
    for name, container in media.items():
        encode(folder / name, samples, 16000, "pcm_s16le" if container in ("wav", "w64") else "libmp3lame", container)
    for name in ("a.txt", "notes", "code.ts", "._a.MOV"):
        (folder / name).write_text("Go on, RIFF away.\n" * 80)
    (folder / "notes.utf16").write_text("words", "utf-16")
    (folder / "photo.jpg").write_bytes(b"\xff\xd8\xff\xe0" + bytes(99))
    assert search_folder(folder) == (sorted(folder / name for name in media), [])
    assert all(len(read_audio(folder / name, 16000)) >= 16000 for name in media)


def test_links_are_followed_and_what_cannot_be_searched_is_named(afr):
    Path("s1/linked").symlink_to("../s2")
    Path("s2/loop").symlink_to("../s1")
    for name, target in (("gone", "nowhere"), ("gone.wav", "nowhere"), ("self", "self"), ("up", ".."), ("x.txt", "no")):
        Path("s1", name).symlink_to(target)
    os.mkfifo("s1/pipe.wav")
    Path("s1/locked").mkdir(0)
    messages = run(*as_ordinary_user(sys.executable, "-m", "afr", "analyze", "s1", "--out", "o"), status=1).stderr
    named = [line.split(": ")[2] for line in messages.splitlines()]
    assert named == [f"s1/{name}" for name in ("gone", "gone.wav", "locked", "pipe.wav", "self", "up")]
    assert sorted(map(str, Path("o").rglob("*.TextGrid"))) == ["o/linked/take.TextGrid", "o/take.TextGrid"]


def test_one_textgrid_does_not_serve_several_recordings(afr):
    write_textgrid(Path("take.TextGrid"), [Tier("t", [Interval(0.1, 0.2, "x")])], 0.5)
    assert "there are 2" in afr("analyze s1 s2 --out o --intervals take.TextGrid --tier t", status=1)
    assert not Path("o").exists()


def test_text_may_name_a_file(afr):
    afr("align s1/take.wav --text s1/take.txt --out named")
    afr("align s1/take.wav --out beside")
    assert contents("named")["take.TextGrid"] == contents("beside")["take.TextGrid"]
    Path("yes").write_text("no")
    assert given_text("./yes") == "no"
    for words in ("s1", "yes.", "and/or", "see example.com", "Well... txt me", "a " * 9000):
        assert given_text(words) == words
    for text, cause in (("my words.txt", "none"), ("../words", "none"), ("s1/", "none"), ("s1/take.wav", "plain")):
        with pytest.raises(InputError, match=cause):
            given_text(text)
    with pytest.raises(InputError, match="also a file"):
        given_text("yes")


@pytest.mark.parametrize(
    ("first", "second", "cause"),
    [
        ("align s1", "analyze s1 --format csv,textgrid", "result of afr align"),
        ("analyze s1", "align s1", "result of afr analyze"),
        ("align s1", "align s2", "another recording"),
        ("analyze s1 --format csv,ark", "analyze s2 --format textgrid,ark", "another recording"),
    ],
)
def test_a_result_is_not_replaced_by_that_of_another_command_or_recording(afr, first, second, cause):
    afr(f"{first} --out o")
    before = contents("o")
    assert cause in afr(f"{second} --out o", status=1)
    assert contents("o") == before


def test_a_rerun_replaces_its_result_after_an_edit_or_a_move(afr):
    def rerun(folder):
        before = contents("o")["take.TextGrid"]
        afr(f"align {folder} --out o")
        assert contents("o").keys() == {LEDGER, "take.TextGrid", "fit.csv", "guessed.dict"}
        assert contents("o")["take.TextGrid"] != before

    afr("align s1 --out o")
    write_wav(Path("s1/take.wav"), np.pad(read_audio(Path("s1/take.wav"), 16000), 8000), 16000)
    rerun("s1")
    Path("s1").rename("moved")
    Path("moved/take.txt").write_text(Path("moved/take.txt").read_text().partition(" ")[2])
    rerun("moved")


def test_the_table_of_intervals_is_replaced_only_by_a_call_that_covers_it(afr):
    Path("s2/take.wav").rename("s2/other.wav")
    for stem in ("take", "other"):
        write_textgrid(Path(f"grids/{stem}.TextGrid"), [Tier("t", [Interval(0.1, 0.2, stem)])], 0.5)
    options, table = "--out o --intervals grids --tier t", Path("o/intervals.csv")
    afr(f"analyze s1 {options}")
    assert "intervals.csv: holds the result of another" in afr(f"analyze s2 {options}", status=1)
    assert "s1/take.wav" in table.read_text()
    shutil.copy("s2/other.wav", "s1")
    afr(f"analyze s1/take.wav s1 {options}")
    assert len(table.read_text().splitlines()) == 3
    Path("s1/other.wav").unlink()
    afr(f"analyze s1/take.wav s1 {options}")
    assert len(table.read_text().splitlines()) == 2


def test_a_folder_whose_ledger_holds_only_digests_is_used_and_loses_nothing(afr):
    afr("align s1 --out o")
    ledger, first = Path("o", LEDGER), contents("o")["take.TextGrid"]
    ledger.write_text(ledger.read_text().split()[0] + "\n")
    assert "result of afr align" in afr("analyze s1 --out o", status=1)
    assert "kept it as o/take.TextGrid.old" in afr("align s2 --out o")
    assert contents("o")["take.TextGrid.old"] == first != contents("o")["take.TextGrid"]


def test_archives_get_distinct_and_lasting_keys_and_keep_their_columns(afr):
    def keys():
        return {path.stem: key for path in Path("o").glob("*.scp") for key, _ in read_archive(path)}

    Path("in").mkdir()
    for name in ("a b", "a_b"):
        shutil.copy("s1/take.wav", f"in/{name}.wav")
    afr("analyze in --out o --format ark")
    assert keys() == {"a_b": "a_b", "a b": "a_b-2"}
    Path("in/a_b.wav").rename("in/a\N{NO-BREAK SPACE}b.wav")
    afr("analyze in --out o --format ark")
    assert keys() == {"a_b": "a_b", "a b": "a_b-2", "a\N{NO-BREAK SPACE}b": "a_b-3"}
    before = contents("o")
    refusal = run("afr", "analyze", "s2", "--out=o", "--format=ark", "--model", ROOT / "tests/format_1", status=1)
    assert "columns.txt" in refusal.stderr and contents("o") == before


@pytest.mark.parametrize("jobs", [1, 2])
def test_a_killed_worker_or_a_lack_of_memory_costs_one_file(capsys, jobs):
    def work(item):
        if item.name == "20":
            os.kill(os.getpid(), signal.SIGKILL)
        return len(np.empty(1 << 60 if item.name == "50" else 1, np.uint8)), []

    batch = Batch([Path(str(number)) for number in range(99)])
    assert [int(item.name) for item, _ in batch.run(work, jobs)] == [n for n in range(99) if n not in (20, 50)]
    killed, too_large = capsys.readouterr().err.splitlines()
    assert "20: its worker was killed" in killed and "50: too large for the memory" in too_large and batch.status == 1


def test_no_worker_outlives_a_killed_batch():
    script = (
        "import os, time; from afr.commands.workers import in_workers;"
        "list(in_workers(lambda _: (os.write(1, b'started\\n'), time.sleep(20)), range(9), 3))"
    )
    with subprocess.Popen([sys.executable, "-c", script], stdout=subprocess.PIPE) as batch:
        assert [batch.stdout.readline() for _ in range(3)] == [b"started\n"] * 3
        batch.kill()
        killed = time.monotonic()
        batch.stdout.read()  # returns when the last process that holds the pipe has gone
    assert time.monotonic() - killed < 5


def test_a_read_only_install_needs_no_home(sentence, tmp_path):
    install = shutil.copytree(ROOT / "afr", tmp_path / "install/afr", ignore=shutil.ignore_patterns("__pycache__"))
    for folder in (install, *filter(Path.is_dir, install.rglob("*"))):
        folder.chmod(0o555)
    for folder in ("work", "scratch"):
        (tmp_path / folder).mkdir()
    # As for a container's user, whom the password file does not list.
    script = "import pwd; pwd.getpwuid = {}.__getitem__; from afr.commands.cli import main; main()"
    environment = {"PATH": os.environ["PATH"], "PYTHONPATH": str(install.parent), "TMPDIR": str(tmp_path / "scratch")}
    for call in (["align", "--text", sentence.text], ["analyze", "--format", "png"]):
        command = as_ordinary_user(sys.executable, "-c", script, *call, sentence.source, "--out", "o")
        assert "matplotlib" not in run(*command, cwd=tmp_path / "work", env=environment).stderr.lower()
    assert os.listdir(tmp_path / "work") == ["o"] and not os.listdir(tmp_path / "scratch")
    assert read_textgrid(tmp_path / f"work/o/{sentence.key}.TextGrid")[0].items[0].label == "please"


def test_the_version():
    assert run("afr", "--version").stdout == f"afr {metadata.version('afr')}\n"
