import os
import shutil
import subprocess
import sys
from dataclasses import replace
from fractions import Fraction
from pathlib import Path

import av
import numpy as np
import pytest
from threadpoolctl import threadpool_limits

from afr.errors import InputError
from afr.io.audio import write_wav
from afr.io.datadir import AudioLoader, read_data_dir, write_data_dir
from local.kaldi.programs import search_path

ROOT = Path(__file__).resolve().parents[1]
DEMO = ROOT / "local/demo"
os.environ |= {"AFR_VENV": sys.prefix, "PYTHONPATH": str(ROOT), "AFR_THREADS": "1", "OMP_NUM_THREADS": "1"}
threadpool_limits(1)  # as in the commands, whose sums are then rounded alike
os.environ["PIP_DISABLE_PIP_VERSION_CHECK"] = "1"
os.environ["PATH"] = f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}"


@pytest.hookimpl(tryfirst=True)  # before `-m` selects
def pytest_collection_modifyitems(items):
    """Whole recipes are slow. Start those two longest files first, one on each worker."""
    for item in items:
        if item.path.stem.endswith("_recipe"):
            item.add_marker(pytest.mark.slow)
    items.sort(key=lambda item: not item.path.stem.endswith("_recipe"))


def run(*command, status=0, **options):
    """Run a script of the repository, `afr`, or any program, and check its exit status."""
    first = [sys.executable, "-m", "afr"] if command[0] == "afr" else [command[0]]
    if command[0] != "afr" and (ROOT / command[0]).is_file():
        first = [ROOT / command[0]]
    done = subprocess.run([*map(str, first), *map(str, command[1:])], capture_output=True, text=True, **options)
    assert done.returncode == status, done.stdout + done.stderr
    assert "Traceback" not in done.stderr, done.stderr
    return done


def missing(what):
    (pytest.fail if os.environ.get("CI") else pytest.skip)(f"{what} is not installed")


def encode(path, samples, rate, codec, container=None):
    """Write (channels, samples) or mono floats in any format."""
    channels = np.atleast_2d(samples).astype(np.float32)
    layout = "mono" if len(channels) == 1 else "stereo"
    with av.open(str(path), "w", format=container) as output:
        stream = output.add_stream(codec, rate, layout=layout)
        frame = av.AudioFrame.from_ndarray(channels, format="fltp", layout=layout)
        frame.sample_rate, frame.pts, frame.time_base = rate, 0, Fraction(1, rate)
        output.mux(stream.encode(frame) + stream.encode(None))
    return path


def write_sphere(path, samples, rate, mu_law=False):
    raw = encode(
        path.with_suffix(".raw"), samples, rate, *(("pcm_mulaw", "mulaw") if mu_law else ("pcm_s16be", "s16be"))
    )
    coding = (
        "sample_n_bytes -i 1\nsample_coding -s4 ulaw" if mu_law else "sample_n_bytes -i 2\nsample_byte_format -s2 10"
    )
    sizes = f"channel_count -i 1\nsample_count -i {len(samples)}\nsample_rate -i {rate}"
    header = f"NIST_1A\n   1024\n{sizes}\n{coding}\nend_head\n"
    path.write_bytes(header.encode().ljust(1024) + raw.read_bytes())
    raw.unlink()
    return path


def table_rows(path):
    header, *rows = (line.split("\t") for line in path.read_text().splitlines())
    return [dict(zip(header, row)) for row in rows]


def small_conf(recipe, folder, **overrides):
    """Return a recipe's settings with the demo's sizes for every corpus, and further lines for some files."""
    conf = folder / "conf"
    shutil.copytree(ROOT / "egs" / recipe / "conf", conf)
    for name, text in overrides.items():
        (conf / "demo" / f"{name}.yaml").write_text(text)
    for corpus in ("stp", "timit", "textgrid", "datadir", "open", "ldc"):
        shutil.copytree(conf / "demo", conf / corpus)
    return conf


@pytest.fixture(scope="session")
def kaldi():
    """Runs a pipeline of Kaldi's programs and returns its output."""
    try:
        environment = os.environ | {"PATH": search_path()}
    except InputError:
        missing("Kaldi")
    return lambda command, cwd: run("bash", "-eo", "pipefail", "-c", command, cwd=cwd, env=environment).stdout


def _unpack(part, folder):
    load, utterances = AudioLoader(16000), []
    for utterance in read_data_dir(DEMO / part):
        write_wav(path := folder / f"{utterance.key}.wav", load(utterance), 16000)
        phones = utterance.phones and tuple(p._replace(label=p.label.lower().rstrip("012")) for p in utterance.phones)
        utterances.append(replace(utterance, source=str(path), recording=None, start=0, end=None, phones=phones))
    return utterances


@pytest.fixture(scope="session")
def sentences(tmp_path_factory):
    """The demo's sentences of up to 5 s, each in a WAV file at 16 kHz."""
    return [u for u in _unpack("sentences", tmp_path_factory.mktemp("sentences")) if u.phones[-1].end < 5]


@pytest.fixture(scope="session")
def words(tmp_path_factory):
    return _unpack("words", tmp_path_factory.mktemp("words"))


@pytest.fixture(scope="session")
def sentence(sentences):
    """'please enter your password followed by the pound key'"""
    return next(utterance for utterance in sentences if utterance.key == "allison-agent-pass")


@pytest.fixture
def data_dir(sentences, tmp_path):
    """40 sentences, dealt to five pretended speakers."""
    chosen = [replace(u, key=f"s{n % 5}-{n:02}", speaker=f"s{n % 5}") for n, u in enumerate(sentences[:40])]
    write_data_dir(tmp_path / "data", chosen)
    return tmp_path / "data"
