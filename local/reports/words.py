"""Scores word recognizers and lays out the second paper's tables and figure."""

import json
import os
from collections import Counter, defaultdict
from collections.abc import Iterable, Sequence
from functools import cached_property
from pathlib import Path

import numpy as np

from afr.errors import InputError
from afr.io.datadir import read_data_dir, read_map
from afr.io.lexicon import read_lexicon
from afr.io.text import read_table, read_text
from afr.records import Lexicon
from afr.scoring import plots
from afr.scoring.report import Report
from afr.scoring.statistics import Bootstrap, Estimate, reliability, wer_line
from afr.workflow.words import ALL_WORDS
from local.reports.results import COMPARISON_HEADER, KALDI_NNET, Results, name_folders, own_name, pretrained_note

COHORT_SIZES = (1, 2, 5, 10, 20, 50, 100, 200, 300)
SETS = ("dev", "test", "rhyme")
# (task, metric, claims), each claim with the system that it holds to be better and the other.
PAPER_CLAIMS = (
    ("small", "wer", (
        ("Phone transitions beat manner transitions", "phone", "manner_transitions"),
        ("Phone transitions beat place transitions", "phone", "place_transitions"),
        ("Fusion beats manner transitions", "transitions_fused", "manner_transitions"),
        ("Fusion beats place transitions", "transitions_fused", "place_transitions"),
        ("Fusion beats the phone baseline", "transitions_fused", "phone"),
    )),
    ("large", "miss_at_10", (
        ("Early integration misses less than late at 10", "early", "late"),
        ("Early integration misses less than intermediate at 10", "early", "intermediate"),
    )),
    ("large", "miss_at_50", (
        ("Intermediate integration misses less than manner at 50", "intermediate", "manner"),
        ("Intermediate integration misses less than place at 50", "intermediate", "place"),
    )),
    ("large", "miss_at_300", (("Late integration misses less than early at 300", "late", "early"),)),
    ("large", "wer", (
        ("Two stages beat one pass of the phone model", "two_stage", "one_pass"),
        ("Adding the early integration's score helps", "two_stage_early", "two_stage"),
        ("Adding the intermediate integration's score helps", "two_stage_intermediate", "two_stage"),
        ("Adding the late integration's score helps", "two_stage_late", "two_stage"),
        ("Three stages beat two without the first's score", "three_stage", "two_stage"),
    )),
)  # fmt: skip
KALDI = ("kaldi_tri3b", "kaldi_tri3b_wide", "kaldi_nnet")
OTHER_CLAIMS = (
    ("large", "wer", (
        ("Three stages beat Kaldi's tri3b", "three_stage", "kaldi_tri3b"),
        *((f"fast beats {system}", "fast", system) for system in (*KALDI, "three_stage")),
        ("Sequence training beats cross-entropy, in one network", "one_pass", "phone"),
        ("Feature views add to the detailed model", "fast_one_network", "fast_one_pass"),
        ("Two more networks help", "fast", "fast_one_network"),
        ("accurate beats fast", "accurate", "fast"),
        ("k-NN on the MLPs' posteriors beats the MLPs", "af_knn", "af_mlp"),
    )),
)  # fmt: skip


def find_decodes(folders: Sequence[Path]) -> dict[tuple[str, str, str], Path]:
    """Return each SYSTEM/TASK/SET below the folders under (system, set, task).

    One system's tasks may lie in several folders. Systems of one name that did the same task are named by their paths.
    """
    found: dict[Path, None] = {}
    for folder in folders:
        costs = sorted(folder.rglob("costs.json"))
        if not costs and not any(folder.glob("*/measures.json")):
            raise InputError(f"{folder}: holds no decoded set; give the output of a decoding step")
        found |= dict.fromkeys(Path(os.path.abspath(path.parent)) for path in costs)
    rivals = defaultdict(list)
    for decode in found:
        rivals[decode.parts[-3:]].append(decode.parents[1])
    namesakes = [system for systems in rivals.values() if len(systems) > 1 for system in systems]
    long_names = {system: name for name, system in name_folders(namesakes).items()}
    return {
        (long_names.get(decode.parents[1], decode.parents[1].name), decode.name, decode.parent.name): decode
        for decode in found
    }


class WordScores:
    """Reads every SYSTEM/TASK/SET below the given folders. A homophone of the word that was said is right."""

    def __init__(self, corpus: Path, folders: Sequence[Path], pretrained: dict[str, str]) -> None:
        self._corpus, self._pretrained = corpus, pretrained
        self.task_names = json.loads(read_text(corpus / "tasks.json")) | {"all": ALL_WORDS}
        self._folders = find_decodes(folders)
        decoded = {set_name for _, set_name, _ in self._folders}
        self.sets = [name for name in SETS if name in decoded] + sorted(decoded - set(SETS))
        self._truth = {name: read_data_dir(corpus / name) for name in self.sets}
        self._bootstraps = {
            n: Bootstrap([u.speaker for u in own], np.arange(len(own))) for n, own in self._truth.items()
        }
        self.costs = {key: json.loads(read_text(path / "costs.json")) for key, path in self._folders.items()}
        self.results, self.wer_lines = Results(), list[str]()
        self._answers: dict[tuple[str, str, str], list[str]] = {}
        for key in self._folders:
            self._score(*key)

    @cached_property
    def _lexicon(self) -> Lexicon:
        return read_lexicon(self._corpus / "lexicon.txt")

    def _score(self, system: str, set_name: str, task: str) -> None:
        key, utterances, bootstrap = (system, set_name, task), self._truth[set_name], self._bootstraps[set_name]
        folder, said = self._folders[key], [utterance.text or "" for utterance in utterances]
        listed = read_map(folder / ("cohort" if (folder / "cohort").exists() else "text"))
        cohorts = [listed.get(utterance.key, "").split() for utterance in utterances]
        if task == ALL_WORDS:
            cohorts = [
                [truth if set(self._lexicon[word]) & set(self._lexicon[truth]) else word for word in cohort]
                for cohort, truth in zip(cohorts, said)
            ]
        ranks = np.array(
            [cohort.index(truth) + 1 if truth in cohort else np.inf for cohort, truth in zip(cohorts, said)]
        )
        self._answers[key] = [cohort[0] if cohort else "" for cohort in cohorts]
        self.results.add_rate((*key, "wer"), bootstrap.mean(ranks > 1), len(said))
        stages = self.costs[key].get("stages", [])
        for size in COHORT_SIZES if len(stages) == 1 and stages[0]["cohort"] >= 50 else ():
            if size <= stages[0]["cohort"]:
                self.results.add_rate((*key, f"miss_at_{size}"), bootstrap.mean(ranks > size), len(said))
        if audio := self.costs[key]["audio"]:
            self.results.add_value((*key, "cpu_per_audio_second"), self.costs[key]["cpu"] / audio, len(said))
        line = wer_line([[truth] for truth in said], [answer.split() for answer in self._answers[key]])
        self.wer_lines.append(f"{line} {system} {task} {set_name}")

    def systems(self, task: str) -> list[str]:
        """Return a task's systems, the worst on dev first."""
        found = {
            key[0]: self.results.samples[(*key, "wer")][0]
            for key in sorted(self._folders, key=lambda k: k[1] == "dev")
            if key[2] == task
        }
        return sorted(found, key=lambda system: (-found[system], system))

    def _table(
        self, report: Report, header: Sequence[str], rows: Iterable[Sequence[object]], text_columns: int = 1
    ) -> None:
        rows = list(rows)
        marked = {
            str(row[0]): model
            for row in rows
            for prefix, model in self._pretrained.items()
            if own_name(str(row[0])).startswith(prefix)
        }
        report.table(header, [[f"{row[0]}*" if row[0] in marked else row[0], *row[1:]] for row in rows], text_columns)
        if marked:
            report.text(pretrained_note(list(marked.values())))

    def add_errors(self, report: Report, published: dict[tuple[str, str], float]) -> None:
        titles = {"small": "the paper's Table 3", "large": "the paper's Tables 4 and 5", "all": "the whole lexicon"}
        for kind, task in self.task_names.items():
            if not (systems := self.systems(task)):
                continue
            report.section(f"Word error on {task} ({titles[kind]})")
            sets, rows = [name for name in self.sets if any((s, name, task) in self.costs for s in systems)], []
            for system in systems:
                costs, key = self.costs.get((system, "test", task)), (system, "test", task, "wer")
                count = len(self._truth["test"]) if costs else 0
                errors = f"{round(self.results.samples[key][0] * count)} / {count}" if costs else ""
                speed = f"{1000 * costs['cpu'] / costs['audio']:.1f}" if costs and costs["audio"] else ""
                rates = [self.results.with_interval(system, name, task, "wer") for name in sets]
                rows.append([system, *rates, errors, speed, published.get((system, task), "")])
            header = [
                "System",
                *(f"{name.capitalize()} %" for name in sets),
                "Test errors",
                "Processor ms per audio second",
                "Paper, on PhoneBook",
            ]
            width = len(header) if any(row[-1] for row in rows) else len(header) - 1  # The paper may have no figure.
            self._table(report, header[:width], [row[:width] for row in rows])
        if any(own_name(system) == "kaldi_nnet" for system, _, _ in self._folders):
            report.text(KALDI_NNET)
        units = ", ".join(f"{bootstrap.unit} in {name}" for name, bootstrap in self._bootstraps.items())
        report.text(f"95% intervals resample {units}. Times run from audio to words, on test, with lexicons ready.")

    def add_cohorts(self, report: Report) -> None:
        task = self.task_names["large"]
        panels = {
            name: {
                system: (sizes, [100 * self.results.samples[system, name, task, f"miss_at_{n}"][0] for n in sizes])
                for system in self.systems(task)
                if (sizes := [n for n in COHORT_SIZES if (system, name, task, f"miss_at_{n}") in self.results.samples])
            }
            for name in self.sets
            if name != "dev"
        }
        if panels.get("test"):
            report.section("Miss rate against cohort size (the paper's Figure 5)")
            rows = [
                [system, name, *(self.results.brief(system, name, task, f"miss_at_{n}") for n in COHORT_SIZES)]
                for name, curves in panels.items()
                for system in curves
            ]
            self._table(report, ["System", "Set", *map(str, COHORT_SIZES)], rows, 2)
            report.figure(plots.curve_panels(panels, "Cohort size", "Words outside the cohort (%)"), "Figure 5")

    def add_stages(self, report: Report) -> None:
        rows = []
        for task in (self.task_names["large"], ALL_WORDS):
            for system in self.systems(task):
                for stage in self.costs.get((system, "test", task), {}).get("stages", []):
                    count, runs = len(self._truth["test"]), stage["runs"]
                    measures = (
                        f"{100 * runs / count:.0f}",
                        f"{stage['nodes'] / max(runs, 1):,.0f}",
                        f"{1000 * stage['seconds'] / count:.2f}",
                    )
                    rows.append([system, task, " + ".join(stage["scorers"]), stage["cohort"], *measures])
        if rows:
            report.section("Each stage's search, on test")
            self._table(
                report,
                ["System", "Task", "Scorers", "Words kept", "Reached %", "Tree nodes", "Search ms per word"],
                rows,
                3,
            )

    def add_findings(self, report: Report) -> None:
        for title, groups in (("The paper's findings", PAPER_CLAIMS), ("Other comparisons", OTHER_CLAIMS)):
            rows = [
                (claim, name, *rest)
                for name in self.sets
                for task, metric, claims in groups
                for claim, *rest in self.results.comparisons(claims, name, self.task_names[task], metric)
                if name == "test" or (name == "rhyme" and groups is OTHER_CLAIMS)
            ]
            if rows:
                report.section(title)
                report.text("Paired bootstrap tests. 'Not shown' means that the interval holds 0.")
                report.table([COMPARISON_HEADER[0], "Set", *COMPARISON_HEADER[1:]], rows, 4)

    def add_open_vocabulary(self, report: Report, folders: Sequence[Path]) -> None:
        measured = [
            (name, json.loads(read_text(path)))
            for name, folder in name_folders(folders).items()
            for path in sorted(folder.glob("*/measures.json"))
        ]
        runs, rows = Counter((own["set"], own["task"]) for _, own in measured), []
        for name, own in measured:
            is_alone = runs[own["set"], own["task"]] == 1
            system = "open_vocabulary" if is_alone else f"{name}/open_vocabulary"
            set_label = own["set"] if is_alone else f"{own['set']} ({name})"
            for metric, samples in own["rates"].items():
                self.results.add_rate((system, own["set"], own["task"], metric), np.array(samples), own["n"])
                rows.append([set_label, own["task"], metric, Estimate.of(np.array(samples))])
        if rows:
            report.section("Open vocabulary")
            report.text(
                "Sub-word units are decoded with no word list, and then retrieve a cohort from the large task's"
                " lexicon."
            )
            report.table(["Set", "Task", "Metric", "Percent"], rows, 3)

    def add_details(self, report: Report) -> None:
        task, curves, rows = self.task_names["large"], {}, []
        for system in self.systems(task):
            for name in self.sets[1:] if system in ("three_stage", "fast", "accurate", "kaldi_tri3b") else ():
                if (system, name, task) not in self._answers:
                    continue
                said, answers = [u.text for u in self._truth[name]], self._answers[system, name, task]
                pairs = Counter((truth, answer or "nothing") for truth, answer in zip(said, answers) if truth != answer)
                rows.append([system, name, "; ".join(f"{a} → {b} ({n})" for (a, b), n in pairs.most_common(12))])
                if name == "test" and (nbest := self._folders[system, name, task] / "nbest.tsv").exists():
                    firsts = [
                        float(row["log_probability"]) for _, row in read_table(nbest, ("rank",)) if row["rank"] == "1"
                    ]
                    right = np.array([truth == answer for truth, answer in zip(said, answers) if answer])
                    curves[system] = reliability(np.exp(firsts), right)[:2]
        if rows:
            report.section("Commonest confusions", detail=True)
            self._table(report, ["System", "Set", "Said → recognized (times)"], rows, 3)
        if curves:
            report.section("Calibration on test", detail=True)
            report.figure(plots.reliability_diagram(curves), "Reliability of the best word's probability")
