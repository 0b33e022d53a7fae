"""Scores frame classifiers and lays out the first paper's tables and figures."""

import json
from collections.abc import Iterable, Sequence
from pathlib import Path

import numpy as np

from afr.errors import InputError
from afr.io.text import read_text
from afr.scoring import plots
from afr.scoring.report import Report
from afr.scoring.statistics import Bootstrap, confusion_matrix, reliability
from afr.workflow.frames import PHONE, read_decisions, read_frames, read_labelled_set, read_tasks, task_columns
from local.reports.results import (
    COMPARISON_HEADER,
    KALDI_NNET,
    Results,
    aligned_lines,
    name_folders,
    own_name,
    pretrained_note,
)

PAPER_CLAIMS = (
    ("Nine frames beat one for the MLP", "mlp_9", "mlp_1"),
    ("Nine frames beat one for k-NN", "knn_9_raw", "knn_1_raw"),
    ("The MLP beats plain k-NN", "mlp_9", "knn_9_raw"),
    ("k-NN on MLP posteriors beats the MLP", "knn_9_mlpp", "mlp_9"),
    ("Joint LDA beats no reduction", "knn_9_jointlda", "knn_9_raw"),
    ("Joint LDA beats PCA", "knn_9_jointlda", "knn_9_pca"),
    ("Joint LDA beats LDA", "knn_9_jointlda", "knn_9_lda"),
    ("Individual beats joint classification", "knn_9_raw", "joint_knn_9_raw"),
    ("The same on posteriors", "knn_9_mlpp", "joint_knn_9_mlpp"),
    ("Plain individual k-NN beats joint k-NN on posteriors", "knn_9_raw", "joint_knn_9_mlpp"),
    ("All posteriors beat a feature's own", "knn_9_mlpp", "knn_9_own_mlpp"),
    ("Posteriors beat their logarithms", "knn_9_mlpp", "knn_9_log_mlpp"),
    ("Posteriors alone beat them with 1 frame of MFCCs", "knn_9_mlpp", "knn_1_mfcc_mlpp"),
    ("Posteriors alone beat them with 9 frames of MFCCs", "knn_9_mlpp", "knn_9_mfcc_mlpp"),
)
OTHER_CLAIMS = (
    ("PCA helps (the paper finds little or no gain)", "knn_9_pca", "knn_9_raw"),
    ("LDA helps (the paper finds little or no gain)", "knn_9_lda", "knn_9_raw"),
    ("Weighting by distance helps (the paper's future work)", "weighted_knn_9_mlpp", "knn_9_mlpp"),
    ("Our MLP beats kaldi_nnet", "mlp_9", "kaldi_nnet"),
    ("fast beats the paper's best system", "fast", "knn_9_mlpp"),
    ("fast beats kaldi_nnet", "fast", "kaldi_nnet"),
    ("k-NN on its posteriors improves fast", "knn_fast", "fast"),
    ("accurate beats fast", "accurate", "fast"),
)
ILLUSTRATED = ("knn_9_mlpp", "fast", "accurate")


class FrameScores:
    def __init__(self, labels: Path, folders: Sequence[Path]) -> None:
        self.tasks, self.folders = read_tasks(labels), name_folders(folders)
        self.features = [task for task in self.tasks if task != PHONE]
        for folder in folders:
            if not any((folder / "test" / f"{task}.ark").exists() for task in self.tasks):
                raise InputError(f"{folder}: holds no decisions for test; give a system's folder, such as exp/mlp_9")
        self.about: dict[str, dict] = {
            name: json.loads(read_text(path)) if (path := folder / "system.json").exists() else {}
            for name, folder in self.folders.items()
        }
        self.results = Results()
        for name in ("dev", "test"):
            self.test = read_labelled_set(labels, name)
            self.bootstrap = Bootstrap(self.test.speakers, self.test.utterance_of_frame)
            for system in self.folders:
                self._score(system)

    def _score(self, system: str) -> None:
        own, count = self.test, len(self.test.labels)
        for task, truth in zip(self.tasks, own.labels.T):
            if (decisions := read_decisions(self.folders[system], own, task)) is not None:
                self.results.add_rate((system, own.name, task, "error"), self.bootstrap.mean(decisions != truth), count)
                self.results.add_rate(
                    (system, own.name, task, "macro_f1"), self.bootstrap.macro_f1(truth, decisions), count
                )
        for metric in ("error", "macro_f1"):
            keys = [(system, own.name, task, metric) for task in self.features]
            if all(key in self.results.samples for key in keys):
                mean = np.mean([self.results.samples[key] for key in keys], axis=0)
                self.results.add_rate((system, own.name, "mean", metric), mean, count)

    def summary(self) -> list[str]:
        """Return the test errors as a table for the terminal."""
        rows = [
            [system, *(self.results.brief(system, "test", task, "error") for task in ("mean", PHONE))]
            for system in self.folders
        ]
        return aligned_lines([["Test frame error %", "features", "phones"], *rows])

    def _table(
        self, report: Report, header: Sequence[str], rows: Iterable[Sequence[str]], text_columns: int = 1
    ) -> None:
        """Add a table whose rows start with a system, marking those that were pretrained."""
        models = {system: about["pretrained"] for system, about in self.about.items() if about.get("pretrained")}
        report.table(header, [[f"{row[0]}*" if row[0] in models else row[0], *row[1:]] for row in rows], text_columns)
        if models:
            report.text(pretrained_note(list(models.values())))

    def add_errors(self, report: Report, published: dict[tuple[str, str], float]) -> None:
        for system in self.folders:
            if all((system, task) in published for task in self.features):
                published[system, "mean"] = float(np.mean([published[system, task] for task in self.features]))

        def cell(system: str, task: str) -> str:
            theirs = f" [{published[system, task]:.1f}]" if (system, task) in published else ""
            return self.results.brief(system, "test", task, "error") + theirs

        report.section("Frame error on test (the paper's Table 2)")
        report.text(
            f"Percent of {len(self.test.labels):,} frames, without silence."
            + (" The paper's figure on its STP test set stands in brackets." if published else "")
        )
        columns = [*self.features, "mean", PHONE]
        self._table(report, ["System", *columns], [[s, *(cell(s, task) for task in columns)] for s in self.folders])
        if "kaldi_nnet" in map(own_name, self.folders):
            report.text(KALDI_NNET)
        errors = {
            system: {task: 100 * self.results.samples[system, "test", task, "error"][0] for task in self.features}
            for system in self.folders
            if (system, "test", "mean", "error") in self.results.samples
            and (not published or (system, "mean") in published or "knn" not in system)
        }
        if errors:
            report.figure(plots.error_bars(errors, self.features), "Figure 1: error by feature and system")
        report.section("Intervals and macro-F1")
        report.text(
            f"95% intervals come from resampling {self.bootstrap.unit}. Macro-F1 weighs rare values like common ones."
        )
        measures = [
            ("test", "mean", "error"),
            ("test", PHONE, "error"),
            ("test", "mean", "macro_f1"),
            ("test", PHONE, "macro_f1"),
        ]
        rows = [
            [
                s,
                self.results.brief(s, "dev", "mean", "error"),
                *(self.results.with_interval(s, *key) for key in measures),
            ]
            for s in self.folders
        ]
        self._table(
            report, ["System", "Dev mean error", "Mean error", "Phone error", "Mean macro-F1", "Phone macro-F1"], rows
        )

    def add_findings(self, report: Report) -> None:
        for title, claims in (("The paper's findings", PAPER_CLAIMS), ("Other comparisons", OTHER_CLAIMS)):
            if rows := self.results.comparisons(claims, "test", "mean", "error"):
                report.section(title)
                report.text(
                    "Paired bootstrap tests of the mean error on test. 'Not shown' means that the interval holds 0."
                )
                report.table(COMPARISON_HEADER, rows, 3)

    def add_calibration(self, report: Report) -> None:
        curves, rows = {}, []
        for system, folder in self.folders.items():
            if (folder / "test" / "posteriors.scp").exists():
                posteriors = read_frames([folder], [self.test], "posteriors.scp")
                by_task = [posteriors[:, columns] for columns in task_columns(self.tasks).values()]
                stated = np.stack([own.max(axis=1) for own in by_task], axis=1)
                right = np.stack([own.argmax(axis=1) for own in by_task], axis=1) == self.test.labels
                x, y, error = reliability(stated[:, :-1].ravel(), right[:, :-1].ravel())
                curves[system] = x, y
                rows.append([system, f"{100 * error:.1f}", f"{100 * reliability(stated[:, -1], right[:, -1])[2]:.1f}"])
        if rows:
            report.section("Calibration")
            report.text("The mean gap, in points, between a decision's probability and how often it is right on test.")
            self._table(report, ["System", "Features", "Phones"], rows)
            report.figure(plots.reliability_diagram(curves), "Reliability of the features' probabilities")

    def add_details(self, report: Report) -> None:
        for system in [system for system in ILLUSTRATED if system in self.folders] or list(self.folders)[-1:]:
            report.section(f"Confusions of {system} (the paper's Figure 2)", detail=True)
            report.text("Rows are true values and columns decisions, in percent of the row.")
            matrices = {
                task: (values, confusion_matrix(truth, decisions, len(values)))
                for (task, values), truth in zip(self.tasks.items(), self.test.labels.T)
                if task != PHONE and (decisions := read_decisions(self.folders[system], self.test, task)) is not None
            }
            if matrices:
                report.figure(plots.confusion_grid(matrices), f"Confusion matrices of {system}")
        curves = {
            system: (about["ks"], 100 * np.mean([about["curves"][task] for task in self.features], axis=0))
            for system, about in self.about.items()
            if "curves" in about
        }
        if curves:
            report.section("Error against k", detail=True)
            on_dev = {s: curve for s, curve in curves.items() if s.endswith(("mlpp", "fast"))}
            panels = {"Cross-validation": {s: c for s, c in curves.items() if s not in on_dev}, "Dev": on_dev}
            panels = {title: own for title, own in panels.items() if own}
            report.figure(plots.curve_panels(panels, "k", "Mean frame error (%)"), "Error against k")
        report.section("Tuned settings", detail=True)
        rows = [
            [system, name, *(str(about["choices"].get(task, {}).get(name, "")) for task in self.tasks)]
            for system, about in self.about.items()
            for name in dict.fromkeys(name for own in about.get("choices", {}).values() for name in own)
        ]
        report.table(["System", "Setting", *self.tasks], rows, 2)
