#!/usr/bin/env python3
"""Measure a model on other voices and untidy input, through the Python calls, and write RESULTS.md.

example: local/evaluate_model.py --speech data/open/timit --rhymes DATA/rhyme --notes method.md \\
           exp/open/english data/open/commands DATA/sources/esc10 exp/open/evaluation
"""

import json
from collections.abc import Callable
from functools import partial
from pathlib import Path

import numpy as np

from afr.io.audio import find_audio
from afr.io.datadir import Utterance, read_data_dir
from afr.io.lexicon import read_lexicon
from afr.io.text import read_table, read_text, write_lines
from afr.scoring.report import Report
from afr.workflow.sets import find_sets
from afr.workflow.step import Step
from local.benchmark.passages import FAULTS, words_in_place
from local.benchmark.rejection import beside_rhymes, summary, trials

Rows = list[list[str]]
LIST_SIZES = (2, 10, 100)
HEADERS = {
    "Rejection": [
        "List",
        "Form",
        "Wrong word",
        "Right answers lost",
        "Other words rejected",
        "Noises rejected",
        "Calibration error",
    ],
    "Beside its rhymes": ["Recordings", "Accepted above 0.5", "Accepted above 0.9"],
    "Alignment": ["Speech", *(f"In place, with {fault}" for fault in FAULTS)],
}


def rejection_rows(model: Path, commands: Path, noises: Path, size: int) -> Rows:
    held_out = [Utterance(p.name, p.name, str(p), "", group="noises") for p in find_audio(noises) if p.name[0] == "5"]
    utterances, vocabulary = read_data_dir(commands / "test"), list(read_lexicon(commands / "lexicon.txt"))
    found = list(trials(utterances, vocabulary, size, str(model)))
    forms = sorted({trial.form for trial in found}, reverse=True)
    rows = [[str(size), form, *summary([trial for trial in found if trial.form == form])] for form in forms]
    found += trials(held_out, vocabulary, size, str(model))
    return [*rows, [str(size), "all, and ESC-10", *summary(found)]]


def rhyme_rows(model: Path, rhymes: Path) -> Rows:
    rows = [row for _, row in read_table(rhymes / "rhyme.tsv", ("audio", "set", "word"))]
    files = {path.name: str(path) for path in find_audio(rhymes)}
    utterances = [Utterance(row["audio"], "", files[row["audio"]], row["word"], group=row["set"]) for row in rows]
    confidences = beside_rhymes(utterances, str(model))
    return [[f"{len(confidences):,}", *(f"{100 * np.mean(confidences > least):.1f}" for least in (0.5, 0.9))]]


def alignment_rows(model: Path, corpus: Path) -> Rows:
    utterances = [utterance for folder in find_sets(corpus).values() for utterance in read_data_dir(folder)]
    results = [words_in_place(utterances, fault, str(model)) for fault in FAULTS]
    return [[corpus.as_posix().split("/", 2)[-1], *(f"{100 * np.mean(own):.1f} of {len(own):,}" for own in results)]]


def evaluate(step: Step) -> None:
    args = step.args
    tasks: list[tuple[str, Callable[[], Rows]]] = [
        *(("Rejection", partial(rejection_rows, args.model, args.commands, args.noises, n)) for n in LIST_SIZES),
        *(("Beside its rhymes", partial(rhyme_rows, args.model, folder)) for folder in args.rhymes),
        *(("Alignment", partial(alignment_rows, args.model, corpus)) for corpus in args.speech),
    ]
    step.parallel(range(len(tasks)), lambda n: write_lines(step.scratch / f"{n}.json", [json.dumps(tasks[n][1]())]))
    report = Report("The English model on untidy input")
    report.text(f"Written by `{args.command}`. All figures are percentages.")
    for title, header in HEADERS.items():
        parts = [json.loads(read_text(step.scratch / f"{n}.json")) for n, task in enumerate(tasks) if task[0] == title]
        if parts:
            report.section(title)
            report.table(header, [row for rows in parts for row in rows], 2 if title == "Rejection" else 1)
    if args.notes:
        report.add_notes(read_text(args.notes))
    write_lines(step.out / "RESULTS.md", [report.markdown()])


if __name__ == "__main__":
    step = Step(__doc__, parallel=True)
    step.add("--command", default="local/evaluate_model.py", help="the command to quote")
    step.add("--notes", type=Path, help="Markdown headings and paragraphs on the method")
    step.add("--speech", type=Path, action="append", default=[], help="transcribed sentences; may be repeated")
    step.add("--rhymes", type=Path, action="append", default=[], help="the rhyme set's folder")
    step.add("model", type=Path, help="a model that aligns and recognizes")
    step.add("commands", type=Path, help="output of prepare_commands.py")
    step.add("noises", type=Path, help="ESC-10, of which the fifth fold is used")
    step.run(evaluate)
