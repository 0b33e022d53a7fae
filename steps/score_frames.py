#!/usr/bin/env python3
"""Score frame classifiers on dev and test: results.tsv, report.html and RESULTS.md.

A system takes its folder's name or, where names are alike, more of its path.

example: steps/score_frames.py exp/stp/labels exp/stp/mlp_9 exp/stp/knn/knn_9_raw/knn_9_raw exp/stp/score
"""

from pathlib import Path

from afr.io.text import read_text
from afr.workflow.step import Step


def score(step: Step) -> None:
    from afr.scoring.report import Report
    from afr.workflow.frame_report import FrameScores
    from afr.workflow.results import DEMO_WARNING, aligned_lines, provenance, read_published

    args, scores = step.args, FrameScores(step.args.labels, step.args.systems)
    report = Report(f"Articulatory features: {args.corpus}")
    warnings = {"demo": [DEMO_WARNING], "stp": []}.get(
        args.corpus, ["This is not the paper's corpus, so the figures are not comparable."]
    )
    for paragraph in [*warnings, provenance(args.command or step.command)]:
        report.text(paragraph)
    published = read_published(args.published)
    scores.add_errors(report, {key: value for key, value in published.items() if key[1] in scores.tasks})
    scores.add_findings(report)
    scores.add_calibration(report)
    if args.notes:
        report.add_notes(read_text(args.notes))
    scores.add_details(report)
    rows = [
        [s, *(scores.results.brief(s, "test", task, "error") for task in ("mean", "phone"))] for s in scores.folders
    ]
    scores.results.write(
        step.out, report, [*aligned_lines([["Test frame error %", "features", "phones"], *rows]), *warnings]
    )


if __name__ == "__main__":
    step = Step(__doc__)
    step.add("--corpus", default="own corpus", help="the corpus's name, for the title")
    step.add("--command", help="the command to quote in the report (default: this one)")
    step.add("--published", type=Path, help="the paper's figures, to print beside ours")
    step.add("--notes", type=Path, help="Markdown headings and paragraphs on the method, to add to the report")
    step.add("labels", type=Path, help="output of make_labels.py")
    step.add("systems", type=Path, nargs="+", help="folders of decisions")
    step.run(score)
