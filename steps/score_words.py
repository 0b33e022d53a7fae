#!/usr/bin/env python3
"""Score word recognizers: results.tsv, report.html, RESULTS.md, and Kaldi's %WER lines in wer.txt.

example: steps/score_words.py data/open exp/open/decode/paper exp/open/decode/kaldi_tri3b exp/open/score
"""

from pathlib import Path

from afr.io.text import read_text, write_lines
from afr.workflow.step import Step
from local.reports.options import add_report_options

NOT_PHONEBOOK = "This corpus is not PhoneBook: the paper's own figures show its ordering, and are not comparable."
UNTRIED_READER = "The reader of this corpus has not met the real PhoneBook."


def score(step: Step) -> None:
    from afr.io.model import ModelFolder
    from afr.scoring.report import Report
    from local.reports.results import DEMO_WARNING, provenance, read_published
    from local.reports.training import add_training_curves
    from local.reports.words import WordScores

    args = step.args
    pretrained = {
        path.name: ", ".join(ModelFolder(path).tuning().settings.rescorers.values()) or "Whisper"
        for path in args.pretrained
    }
    scores, report = WordScores(args.data, args.decodes, pretrained), Report(f"Isolated words: {args.corpus}")
    warning = {"demo": DEMO_WARNING, "ldc": UNTRIED_READER}.get(args.corpus, NOT_PHONEBOOK)
    report.text(warning)
    report.text(provenance(args.command or step.command))
    scores.add_errors(report, read_published(args.published))
    scores.add_cohorts(report)
    scores.add_stages(report)
    scores.add_findings(report)
    scores.add_open_vocabulary(report, args.decodes)
    if args.notes:
        report.add_notes(read_text(args.notes))
    scores.add_details(report)
    add_training_curves(report, args.curves)
    write_lines(step.out / "wer.txt", scores.wer_lines)
    scores.results.write(step.out, report, [*(line for line in scores.wer_lines if line.endswith(" test")), warning])


if __name__ == "__main__":
    step = Step(__doc__)
    add_report_options(step)
    step.add(
        "--pretrained", type=Path, action="append", default=[], help="a decoder whose systems the tables must mark"
    )
    step.add("data", type=Path, help="output of local/prepare_words.py")
    step.add("decodes", type=Path, nargs="+", help="outputs of the decoding steps")
    step.run(score)
