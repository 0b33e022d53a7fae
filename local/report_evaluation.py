#!/usr/bin/env python3
"""Join runs of evaluate_model.py in RESULTS.md and results.tsv. Of two runs of one measure, the later stands.

example: local/report_evaluation.py --notes method.md exp/open/evaluation/*_words exp/open/report
"""

from collections.abc import Sequence
from pathlib import Path

from afr.errors import InputError
from afr.io.text import format_row, read_table, read_text, write_lines
from afr.scoring.report import Report
from afr.workflow.step import Step
from local.evaluation.conversations import CONDITIONS
from local.evaluation.languages import POOLS
from local.evaluation.measure import ALL, COLUMNS
from local.evaluation.passages import FAULTS
from local.evaluation.voice import HALVES, RECORDINGS
from local.evaluation.words import CHILDREN

Row = dict[str, str]
Key = tuple[str, str, str]  # task, group, metric
SUMMARY: dict[str, Key] = {
    "Test words, % wrong": ("words_open", ALL, "wer"),
    "Rhyme words": ("words_rhyme", ALL, "wer"),
    "Other accents": ("words_accents", ALL, "wer"),
    "Speech Commands, as recorded": ("words_commands", ALL, "wer"),
    "Speech Commands, tightly cut at 8 kHz": ("words_cut", ALL, "wer"),
    "Children's words": ("words_children", CHILDREN, "wer"),
    "Other languages: word error": ("languages_words", ALL, "wer"),
    "Other languages: boundaries within 20 ms": ("languages_boundaries", ALL, "within_20_ms"),
    "Other languages: feature error": ("languages_features", ALL, "feature_error"),
    "Other languages: nasal against oral vowels, AUC": ("languages_features", ALL, "nasal_auc"),
    "TIMIT: word boundaries within 20 ms": ("timit_boundaries", ALL, "within_20_ms"),
    "TIMIT: phone boundaries within 20 ms": ("timit_boundaries", "phones", "within_20_ms"),
    "TIMIT: voice onset times within 10 ms": ("timit_boundaries", "vot", "within_10_ms"),
    "Switchboard: word boundaries within 20 ms": ("switchboard_boundaries", ALL, "within_20_ms"),
    "TIMIT: frame F1, nasal": ("timit_features", "nasal", "f1"),
    "TIMIT: frame F1, fricative": ("timit_features", "fric", "f1"),
    "TIMIT: frame F1, voiceless by `GLOT`": ("voicing_timit", ALL, "glottis_f1"),
    "TIMIT: frame F1, voiceless by `voicing`": ("timit_features", "voiceless", "f1"),
    "The same, without voiced obstruents": ("voicing_timit", ALL, "voicing_f1"),
    "Switchboard: nasalized vowels beside a nasal, AUC": ("nasality_switchboard", ALL, "nasal_auc"),
}
BY_GROUP = {"Word error by accent": "words_accents", "Word error by age": "words_children"}
REJECTION_SETS = {
    "rejection_commands": "Rejection: Speech Commands",
    "rejection_open": "Rejection: test words",
    "rejection_languages": "Rejection: other languages",
    "rejection_arabic": "Rejection: Arabic commands",
}
REJECTION_METRICS = {
    "wer": "Wrong word",
    "right_lost": "Right answers lost",
    "other_rejected": "Other words rejected",
    "noise_rejected": "Noises rejected",
    "calibration_error": "Calibration error",
}
DIAGNOSIS_SETS = {
    "Rhyme words": ("diagnosis_rhyme", ALL),
    "Test words": ("diagnosis_words", ALL),
    "TIMIT's sentences": ("diagnosis_timit", ALL),
    "Adult learners' sentences": ("diagnosis_learners", "adults"),
    "Children's sentences": ("diagnosis_learners", CHILDREN),
    "Other languages": ("diagnosis_languages", ALL),
}
DIAGNOSIS_METRICS = {
    "changed_found": "changed sounds that are worst in their word, and named",
    "changed_flagged": "changed sounds that are flagged",
    "right_words_flagged": "unchanged words that are flagged",
    "right_phones_flagged": "unchanged phones that are flagged",
}
CONVERSATION_METRICS = {
    "within_20_ms": "word boundaries within 20 ms",
    "within_100_ms": "word boundaries within 100 ms",
    "own_channel": "turns heard on their own channel",
    "ranked_worst": "wrong lines that are ranked worst of ten",
}
_FRACTIONS = ("f1", "glottis_f1", "voicing_f1", "nasal_auc")


def read_runs(folders: Sequence[Path]) -> list[Row]:
    measured: dict[tuple[str, str], list[Row]] = {}
    for folder in folders:
        own: dict[tuple[str, str], list[Row]] = {}
        for _, row in read_table(folder / "results.tsv", COLUMNS):
            own.setdefault((row["system"], row["task"]), []).append(row)
        measured |= own
    rows = [row for own_rows in measured.values() for row in own_rows]
    if len({row["set"] for row in rows}) != 1:
        raise InputError("the runs must all be of dev or all of test; make a report of each")
    return rows


def _cell(row: Row) -> str:
    scale, decimals = (100, 3) if row["metric"] in _FRACTIONS else (1, 1)
    value, low, high = (f"{float(row[name]) / scale:.{decimals}f}" for name in ("value", "ci_low", "ci_high"))
    return f"{value} ({low} to {high}) of {int(row['n']):,}"


class Tables:
    """Adds tables to a report, without the rows and systems that have no figure."""

    def __init__(self, report: Report, rows: Sequence[Row]) -> None:
        self._report, self._rows = report, rows
        self._systems = list(dict.fromkeys(row["system"] for row in rows))
        self._cells = {(row["system"], row["task"], row["group"], row["metric"]): _cell(row) for row in rows}

    def groups(self, task: str) -> list[str]:
        return sorted({row["group"] for row in self._rows if row["task"] == task})

    def systems_across(self, title: str, heading: str, lines: dict[str, Key]) -> None:
        systems = [name for name in self._systems if any((name, *key) in self._cells for key in lines.values())]
        rows = [[label, *(self._cells.get((name, *key), "") for name in systems)] for label, key in lines.items()]
        self._add(title, [heading, *systems], rows, 1)

    def rejection(self, task: str) -> None:
        """A group is a list's size, and perhaps a form."""
        groups = sorted((int(group.split()[0]), group.partition(" ")[2] or ALL, group) for group in self.groups(task))
        rows = [
            [name, f"{size:,}", form, *(self._cells.get((name, task, group, m), "") for m in REJECTION_METRICS)]
            for name in self._systems
            for size, form, group in groups
            if form == ALL or size == 10  # The other sizes' forms are in results.tsv.
        ]
        self._add(REJECTION_SETS[task], ["System", "List", "Form", *REJECTION_METRICS.values()], rows, 3)

    def _add(self, title: str, header: list[str], rows: list[list[str]], text_columns: int) -> None:
        if rows := [row for row in rows if any(row[text_columns:])]:
            self._report.section(title)
            self._report.table(header, rows, text_columns)


def add_tables(tables: Tables) -> None:
    tables.systems_across("Summary", "Measure", SUMMARY)
    for title, task in BY_GROUP.items():
        tables.systems_across(title, "Speakers", {group: (task, group, "wer") for group in tables.groups(task)})
    for title, (task, _, metric) in SUMMARY.items():
        if task.startswith("languages"):  # No single language has enough nasal vowels.
            groups = dict.fromkeys([*POOLS, *tables.groups(task) * (metric != "nasal_auc")])
            tables.systems_across(title, "Languages", {group: (task, group, metric) for group in groups})
    voicing = {
        f"{group}, {way.replace('praat', 'Praat').replace('_', ' ')}": ("voicing_laryngograph", group, f"wrong_{way}")
        for group in (*HALVES, *RECORDINGS)
        for way in ("by_probability", "by_best_value", "by_praat")
    }
    tables.systems_across("Voicing against a laryngograph", "Frames wrong", voicing)
    for task in REJECTION_SETS:
        tables.rejection(task)
    rhymes = {f"Above {least}": ("rejection_rhymes", ALL, f"above_{least}") for least in (0.5, 0.9)}
    tables.systems_across("Beside its rhymes", "Confidence", rhymes)
    for metric, title in DIAGNOSIS_METRICS.items():
        lines = {label: (*key, metric) for label, key in DIAGNOSIS_SETS.items()}
        tables.systems_across(f"Diagnosis: {title}", "Set", lines)
    untidy = {
        f"{name}, with {fault}": (f"untidy_{name.lower()}", fault, "in_place")
        for name in ("TIMIT", "Switchboard")
        for fault in FAULTS
    }
    tables.systems_across("Untidy alignment", "Words in place", untidy)
    for metric, title in CONVERSATION_METRICS.items():
        lines = {
            f"{name}, {condition}": (f"conversations_{name.lower()}", condition, metric)
            for name in ("TIMIT", "Switchboard")
            for condition in CONDITIONS
        }
        tables.systems_across(f"Conversations: {title}", "Utterances", lines)


def write_report(step: Step) -> None:
    rows, report = read_runs(step.args.runs), Report("The models on other voices, other languages and untidy input")
    report.text(
        f"Written by `{step.args.command}`, on the {rows[0]['set']} split. A cell has a figure, its 95% interval, and"
        " how many were counted. Figures are percentages, except F1 and AUC."
    )
    add_tables(Tables(report, rows))
    if step.args.notes:
        report.add_notes(read_text(step.args.notes))
    write_lines(step.out / "RESULTS.md", [report.markdown()])
    write_lines(step.out / "results.tsv", map(format_row, [COLUMNS, *([row[c] for c in COLUMNS] for row in rows)]))


if __name__ == "__main__":
    step = Step(__doc__)
    step.add("--command", default="local/report_evaluation.py", help="the command to quote")
    step.add("--notes", type=Path, help="Markdown headings and paragraphs on the method")
    step.add("runs", type=Path, nargs="+", help="outputs of evaluate_model.py; the systems' columns keep this order")
    step.run(write_report)
