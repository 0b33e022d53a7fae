"""Phonet as a command, for the Python of its own environment. It prints each frame's time and three decisions.

usage: PYTHON local/benchmark/phonet_peer.py DATA
"""

import json
import sys
from contextlib import redirect_stdout
from pathlib import Path

if __name__ == "__main__":
    del sys.path[0]  # This folder's modules must not hide the peer's.
    from phonet.phonet import Phonet

    with redirect_stdout(sys.stderr):
        phonet, found = Phonet(["nasal", "strident", "voice"]), {}
        for line in Path(sys.argv[1], "wav.scp").read_text("utf-8").splitlines():
            key, path = line.split(" ", 1)
            frames = phonet.get_phon_wav(path, plot_flag=False)
            decisions = {"nasal": frames.nasal > 0.5, "fric": frames.strident > 0.5, "voiceless": frames.voice < 0.5}
            found[key] = {name: column.tolist() for name, column in (decisions | {"times": frames.time}).items()}
    print(json.dumps(found))
