"""Nothing is reported and nothing is asked for, in a network namespace from which nothing could leave."""

import os
import shutil
import subprocess
import sys

import numpy as np
import pytest
from conftest import ROOT, run

from afr.acoustic.hub import REVISIONS, WEIGHTS, model_folder
from afr.errors import InputError

WHISPER = "openai/whisper-tiny"
# Prints each host that Python looks up or connects to. onnxruntime's native uploader shows by the files that it queues.
SPY = """import sys
sys.addaudithook(lambda event, args: event in ("socket.getaddrinfo", "socket.connect") and print("REQUEST", args))
"""
RESCORER = f"""
import numpy as np
from afr.errors import run_command
from afr.acoustic.encoder import load_pretrained
run_command(lambda: print(*load_pretrained("{WHISPER}").score_words(np.ones(8000, np.float32), ["yes", "zebra"], 0)))
"""


@pytest.fixture
def home(tmp_path):
    (tmp_path / "home").mkdir()
    return tmp_path / "home"


@pytest.fixture
def isolated(home, tmp_path):
    """Runs a command without a network, with an empty home and none of the libraries' switches."""
    unshare = ["unshare", "--net", "--map-root-user"]
    if not shutil.which("unshare") or subprocess.run([*unshare, "true"], capture_output=True).returncode:
        pytest.skip("this machine allows no network namespace")
    environment = {name: os.environ[name] for name in ("PATH", "PYTHONPATH")} | {"HOME": str(home)}
    return lambda *command, status=0: run(*unshare, *command, env=environment, cwd=tmp_path, status=status)


def files_in(folder):
    return sorted(str(path.relative_to(folder)) for path in folder.rglob("*") if path.is_file())


@pytest.fixture
def cached_whisper(home):
    """The model's folder in the empty home's cache, as links to the real files."""
    real = model_folder(WHISPER, [WEIGHTS, "tokenizer.json"])
    folder = home / ".cache/huggingface/hub/models--openai--whisper-tiny/snapshots" / REVISIONS[WHISPER]
    folder.mkdir(parents=True)
    for path in real.iterdir():
        (folder / path.name).symlink_to(path.resolve())
    return folder


def test_a_command_and_a_python_call_queue_no_report(isolated, home, sentence):
    isolated(sys.executable, "-m", "afr", "analyze", sentence.source, "--out", "out")
    call = isolated(sys.executable, "-c", f"{SPY}import afr; afr.analyze(sys.argv[1])", sentence.source)
    assert not call.stdout and not files_in(home)


def test_no_script_loads_a_reporting_library_before_afr():
    """Importing afr sets the switches, so only afr's own modules may import these at the top."""
    scripts = [path for folder in ("steps", "utils", "local") for path in (ROOT / folder).rglob("*.py")]
    starts = tuple(f"{word} {name}" for word in ("import", "from") for name in ("onnxr", "transformers", "hugging"))
    assert scripts and not [p for p in scripts for line in p.read_text().splitlines() if line.startswith(starts)]


def test_libraries_that_were_loaded_first_are_told_to_stop(isolated):
    program = """
import onnxruntime
from huggingface_hub.utils import build_hf_headers
disable = onnxruntime.disable_telemetry_events
onnxruntime.disable_telemetry_events = lambda: print("disabled", disable())
import afr
print(build_hf_headers()["user-agent"])
"""
    said = isolated(sys.executable, "-c", SPY + program).stdout
    assert "disabled" in said and "hf_hub/" in said and "torch/" not in said and "REQUEST" not in said


def test_a_cached_model_is_used_without_a_request(isolated, cached_whisper, home):
    before = files_in(home)
    said = isolated(sys.executable, "-c", SPY + RESCORER).stdout
    assert "REQUEST" not in said and files_in(home) == before
    assert len({float(score) for score in said.split()}) == 2


def test_a_half_filled_cache_without_a_network_gives_one_line(isolated, cached_whisper):
    for name in ("tokenizer.json", "vocab.json", "merges.txt"):
        (cached_whisper / name).unlink()
    [line] = isolated(sys.executable, "-c", RESCORER, status=1).stderr.splitlines()
    assert WHISPER in line and "connect to Hugging Face once" in line


def test_an_empty_cache_without_a_network_gives_one_line(isolated):
    program = "from afr.errors import run_command; from afr.acoustic.hub import model_folder\n"
    program += f"run_command(lambda: model_folder('{WHISPER}', ['config.json']))"
    [line] = isolated(sys.executable, "-c", program, status=1).stderr.splitlines()
    assert WHISPER in line and "connect to Hugging Face once" in line


def test_a_models_folder_that_is_incomplete_or_damaged_is_named(cached_whisper):
    from afr.acoustic.whisper import Whisper

    (cached_whisper / "tokenizer.json").unlink()
    with pytest.raises(InputError, match=r"lacks tokenizer\.json"):
        Whisper(str(cached_whisper), "cpu").score_words(np.ones(8000, np.float32), ["yes"], 0)
    (cached_whisper / WEIGHTS).unlink()
    (cached_whisper / WEIGHTS).write_bytes(b"cut short")
    with pytest.raises(InputError, match="cannot be loaded"):
        Whisper(str(cached_whisper), "cpu")
    with pytest.raises(InputError, match="neither a folder nor"):
        model_folder(str(cached_whisper / "absent"), [WEIGHTS])
