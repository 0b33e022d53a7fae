"""What is measured: a model, another release of afr, or Moonshine. All answer as `afr_peer.answer` does."""

import json
import os
import subprocess
import sys
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from afr.errors import InputError
from afr.workflow.jobs import PerJob
from local.benchmark.afr_peer import answer

Answer = dict[str, Any]
# What a measure asks of a system: to choose an English word, any of release 0.2's calls, or today's.
WORDS, OLD_CALLS, ALL_CALLS = range(3)
_PEERS = Path(__file__).resolve().parents[1] / "benchmark"


@PerJob
def _server(python: str, script: str, search_path: str) -> "subprocess.Popen[str]":
    """It ends when its input closes, and so with the job."""
    environment = os.environ | {"PYTHONPATH": search_path}
    try:
        return subprocess.Popen(
            [python, _PEERS / script], stdin=subprocess.PIPE, stdout=subprocess.PIPE, env=environment, text=True
        )
    except OSError as error:
        raise InputError(f"{python}: {error.strerror}; give the Python of the peer's environment") from None


@dataclass(frozen=True)
class System:
    """`source` is a model's name or folder, a release's source tree, or the Python that has Moonshine."""

    kind: str
    source: str
    prior: bool = True

    @property
    def level(self) -> int:
        return {"moonshine": WORDS, "release": OLD_CALLS, "model": ALL_CALLS}[self.kind]

    def ask(self, call: str, audio: str, **options: Any) -> Answer:
        if self.kind == "model":
            options |= {} if self.prior or call != "recognize" else {"prior": False}
            return answer(call, audio, model=self.source, **options)
        options.pop("language", None)  # A peer has only English.
        if self.kind == "release":
            server = _server(sys.executable, "afr_peer.py", self.source)
        else:
            server = _server(self.source, "moonshine_peer.py", "")
        assert server.stdin and server.stdout
        with suppress(BrokenPipeError):
            print(json.dumps({"call": call, "audio": audio, **options}), file=server.stdin, flush=True)
        if not (line := server.stdout.readline()):
            raise InputError(f"{self.source}: the peer stopped at {audio}; see its message, above or in the log")
        return json.loads(line)
