"""afr's three calls, with answers that JSON can hold. As a command it serves another release, a line for a line.

usage: PYTHONPATH=RELEASE python local/benchmark/afr_peer.py
"""

import json
import sys
from typing import Any

import afr


def _recognize(audio: str, **options: Any) -> dict[str, Any]:
    found = afr.recognize(audio, **options)
    best = found.hypotheses[0]
    return {"word": best.word, "accepted": bool(found.word), "confidence": best.confidence, "warnings": found.warnings}


def _align(audio: str, **options: Any) -> dict[str, Any]:
    found = afr.align(audio, **options)
    return {"words": found.words, "phones": found.phones, "vots": [one.vot for one in getattr(found, "details", ())]}


def _analyze(audio: str, **options: Any) -> dict[str, Any]:
    spans, found = options.pop("spans", ()), afr.analyze(audio, **options)
    return {
        "times": found.times.tolist(),
        "manner": found.best("manner"),
        "voicing": found.best("voicing"),
        "phones": [phone.label for phone in found.intervals("phone")],
        "is_arpabet": "hh" in found.values["phone"],
        "velum_open": [float(found.mean(*span)["VEL"][found.values["VEL"].index("open")]) for span in spans],
    }


def answer(call: str, audio: str, **options: Any) -> dict[str, Any]:
    try:
        return {"recognize": _recognize, "align": _align, "analyze": _analyze}[call](audio, **options)
    except afr.InputError as error:
        return {"refused": str(error)}


if __name__ == "__main__":
    for line in sys.stdin:
        print(json.dumps(answer(**json.loads(line))), flush=True)
