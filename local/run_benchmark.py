#!/usr/bin/env python3
"""Time one group of jobs beside their peers, and write rows.json. Run it on an idle machine.

example: local/run_benchmark.py commands data/open/sets ../stp/exp/stp ../phonebook/exp/open \\
           ../phonebook/data/open/sets exp/open/commands
"""

import importlib
import importlib.util
import json
from dataclasses import asdict
from pathlib import Path

from afr.errors import InputError
from afr.io.text import write_lines
from afr.workflow.step import Step, log
from local.benchmark.measure import Inputs


def run(step: Step) -> None:
    args, rows = step.args, []
    if not all(map(importlib.util.find_spec, ("faiss", "pocketsphinx"))):
        raise InputError("the peers are not installed; run pip install -r requirements-dev.txt")
    names = ("sets", "frame_exp", "word_exp", "word_sets", "timit", "sources", "prepared")
    folders = {name: Path(getattr(args, name)).absolute() for name in names}
    inputs = Inputs(**folders, scratch=step.scratch, phonet=args.phonet)
    for row in importlib.import_module(f"local.benchmark.{args.group}").rows(inputs):
        log.info("%s: %.3g s%s", row.job, row.ours.seconds, f", against {row.peer.seconds:.3g} s" if row.peer else "")
        rows.append(asdict(row))
    write_lines(step.out / "rows.json", [json.dumps(rows)])


if __name__ == "__main__":
    step = Step(__doc__)
    step.add("--timit", default="timit_sample", help="the TIMIT sample; without it, its rows are left out")
    step.add("--sources", default="sources", help="the corpora, as for egs/pretrained")
    step.add("--prepared", default="evaluation", help="the sets that egs/pretrained prepared to measure on")
    step.add("--phonet", default="", help="the Python of an environment that has Phonet")
    step.add("group", choices=("classifiers", "recipes", "commands", "grammars", "keywords", "live", "adaptation"))
    step.add("sets", type=Path, help="output of prepare_words.py at 16 kHz")
    step.add("frame_exp", help="experiment directory of egs/stp, with mlp_9")
    step.add("word_exp", help="experiment directory of egs/phonebook, with fast, accurate and kaldi_tri3b")
    step.add("word_sets", help="the prepared corpus of that experiment")
    step.run(run)
