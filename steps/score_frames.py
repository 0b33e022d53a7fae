#!/usr/bin/env python3
"""Score frame classifiers on dev and test: results.tsv, report.html and RESULTS.md.

A system takes its folder's name or, where names are alike, more of its path.

example: steps/score_frames.py exp/stp/labels exp/stp/mlp_9 exp/stp/knn/knn_9_raw/knn_9_raw exp/stp/score
"""

from pathlib import Path

from afr.io.text import read_text
from afr.workflow.step import Step
from local.reports.options import add_report_options

NOT_STP = "This is not the paper's corpus, so the figures are not comparable."


def score(step: Step) -> None:
    from afr.scoring.report import Report
    from local.reports.frames import FrameScores
    from local.reports.results import DEMO_WARNING, provenance, read_published
    from local.reports.training import add_training_curves

    args, scores = step.args, FrameScores(step.args.labels, step.args.systems)
    report = Report(f"Articulatory features: {args.corpus}")
    warnings = [] if args.corpus == "stp" else [DEMO_WARNING if args.corpus == "demo" else NOT_STP]
    for paragraph in [*warnings, provenance(args.command or step.command)]:
        report.text(paragraph)
    published = read_published(args.published)
    scores.add_errors(report, {key: value for key, value in published.items() if key[1] in scores.tasks})
    scores.add_findings(report)
    scores.add_calibration(report)
    if args.notes:
        report.add_notes(read_text(args.notes))
    scores.add_details(report)
    add_training_curves(report, args.curves)
    scores.results.write(step.out, report, [*scores.summary(), *warnings])


if __name__ == "__main__":
    step = Step(__doc__)
    add_report_options(step)
    step.add("labels", type=Path, help="output of make_labels.py")
    step.add("systems", type=Path, nargs="+", help="folders of decisions")
    step.run(score)
