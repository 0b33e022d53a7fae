#!/usr/bin/env python3
"""Measure a model through the Python calls, or a peer, and write results.tsv for report_evaluation.py.

DATA holds what the prepare scripts wrote, in the folders sets, accents, commands, children, languages, arabic, timit
and stp. A measure needs only its own.

example: local/evaluate_model.py --measures "words_* languages_words" --split dev --most 300 \\
           exp/open/english CORPORA data/open exp/open/evaluation/english_words
"""

import argparse
import json
import time
from collections.abc import Sequence
from fnmatch import fnmatch
from functools import partial
from pathlib import Path

from afr.errors import InputError
from afr.io.model import find_manifest
from afr.io.text import format_row, read_text, write_lines
from afr.workflow.options import positive
from afr.workflow.step import Step, log
from local.evaluation import boundaries, conversations, diagnosis, languages, passages, rejection, timit, voice, words
from local.evaluation.measure import COLUMNS, Answered, Inputs, Measure, Question
from local.evaluation.systems import System

Task = tuple[Path, Sequence[Question]]  # the file for the answers, and the questions
MEASURES = words.MEASURES | languages.MEASURES | timit.MEASURES | rejection.MEASURES | passages.MEASURES
MEASURES |= boundaries.MEASURES | conversations.MEASURES | diagnosis.MEASURES | voice.MEASURES
_QUESTIONS_IN_A_TASK = 20


def _system(args: argparse.Namespace) -> System:
    return System(args.peer or "model", args.system, not args.no_prior)


def chosen_measures(args: argparse.Namespace) -> dict[str, Measure]:
    """Return those that the patterns match, that the split has and that the system can do."""
    able = {n: m for n, m in MEASURES.items() if m.level <= _system(args).level and (m.has_dev or args.split != "dev")}
    patterns = args.measures.split() or [""]
    for pattern in patterns:
        if not any(fnmatch(name, pattern) for name in able):
            raise InputError(f"--measures: '{pattern}' is not for this system and split; choose from {' '.join(able)}")
    return {name: measure for name, measure in able.items() if any(fnmatch(name, pattern) for pattern in patterns)}


def _files_of(system: System) -> Path:
    if system.kind == "model":
        return find_manifest(system.source).parent
    if system.kind == "moonshine":
        return Path(__file__).with_name("benchmark") / "moonshine_peer.py"
    if not Path(system.source, "afr/__init__.py").is_file():
        raise InputError(f"{system.source}: has no package afr; give the top folder of a release's source")
    return Path(system.source, "afr")


def _inputs(args: argparse.Namespace) -> list[Path]:
    names = {name.format(split=args.split) for measure in chosen_measures(args).values() for name in measure.folders}
    return [_files_of(_system(args)), *(Path(args.data, name) for name in sorted(names))]


def _answer(system: System, task: Task) -> None:
    started, (path, questions) = time.perf_counter(), task
    answers = [question.ask(system) for question in questions]
    write_lines(path, [json.dumps([time.perf_counter() - started, answers])])


def _read_answers(name: str, tasks: Sequence[Task]) -> Answered:
    """A refusal counts as a wrong answer, but if all are refused the fault is not in the recordings."""
    done = [json.loads(read_text(path)) for path, _ in tasks]
    answered = [pair for (_, questions), (_, answers) in zip(tasks, done) for pair in zip(questions, answers)]
    log.info("%s: %d answers in %.0f s of the jobs' time", name, len(answered), sum(seconds for seconds, _ in done))
    refusals = [answer["refused"] for _, answer in answered if "refused" in answer]
    if len(refusals) == len(answered):
        raise InputError(f"{name}: {refusals[0] if refusals else 'has no recordings; prepare its set again'}")
    if refusals:
        log.warning("warning: %s: %d refusals count as wrong, such as %s", name, len(refusals), refusals[0])
    for warning in dict.fromkeys(warning for _, answer in answered for warning in answer.get("warnings", ())):
        log.warning("warning: %s: %s", name, warning)
    return answered


def evaluate(step: Step) -> None:
    args, measures = step.args, chosen_measures(step.args)
    inputs, tasks = Inputs(Path(args.corpora), Path(args.data), args.split, args.most), {}
    for name, measure in measures.items():
        questions = list(measure.plan(inputs))
        tasks[name] = [
            (step.scratch / f"{name}.{first}.json", questions[first : first + _QUESTIONS_IN_A_TASK])
            for first in range(0, len(questions), _QUESTIONS_IN_A_TASK)
        ]
    step.parallel([task for own in tasks.values() for task in own], partial(_answer, _system(args)))
    rows: list[Sequence[object]] = [COLUMNS]
    for name, measure in measures.items():
        answered = _read_answers(name, tasks[name])
        for group, metric, estimate, n in measure.score(answered):
            numbers = (round(number, 4) for number in (estimate.value, estimate.low, estimate.high))
            rows.append(
                (args.name or args.peer or Path(args.system).name, args.split, name, group, metric, *numbers, n)
            )
            if not name.startswith("languages") or group in languages.POOLS:
                log.info("  %s, %s: %s, n=%d", group, metric, estimate, n)
    write_lines(step.out / "results.tsv", map(format_row, rows))


if __name__ == "__main__":
    step = Step(__doc__, parallel=True)
    step.add("--measures", default="*", help=f"names or patterns (default: all that apply): {' '.join(MEASURES)}")
    step.add("--split", choices=("dev", "test"), default="test", help="choose designs on dev only (default: test)")
    step.add("--most", type=positive, help="the most recordings for each measure, evenly spread (default: all)")
    step.add("--peer", choices=("release", "moonshine"), help="measure another release of afr, or Moonshine tiny")
    step.add("--no-prior", action="store_true", help="make all the words of a list equally likely")
    step.add("--name", help="the system's name in the report (default: the model's)")
    step.add("system", help="a model's name or folder; with --peer, the release's source, or Moonshine's Python")
    step.add("corpora", help="the folder that holds rhyme and timit_sample")
    step.add("data", help="the folder of prepared sets")
    step.run(evaluate, also_reads=_inputs)
