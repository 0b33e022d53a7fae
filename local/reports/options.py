"""The options that both scoring steps take."""

from pathlib import Path

from afr.workflow.step import Step


def add_report_options(step: Step) -> None:
    step.add("--corpus", default="own corpus", help="the corpus's name, for the title")
    step.add("--command", help="the command to quote in the report (default: this one)")
    step.add("--published", type=Path, help="the paper's figures, to print beside ours")
    step.add("--notes", type=Path, help="Markdown headings and paragraphs on the method, to add to the report")
    step.add("--curves", type=Path, action="append", default=[], help="a training step's curves.tsv; may be repeated")
