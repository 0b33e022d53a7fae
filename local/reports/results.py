"""results.tsv, and the files in which a scoring step leaves its report."""

import os
import platform
from collections.abc import Iterable, Sequence
from importlib import metadata
from pathlib import Path

import numpy as np

from afr.io.text import format_row, read_table, write_lines
from afr.scoring.report import Report
from afr.scoring.statistics import Estimate, paired_p

COLUMNS = ("system", "set", "task", "metric", "value", "ci_low", "ci_high", "n")
DEMO_WARNING = "These figures come from the demo corpus (one speaker, model-labelled). They are not the paper's."

KALDI_NNET = (
    "`kaldi_nnet` is a small feed-forward network, trained on single frames' labels by Kaldi's nnet1 programs, without"
    " augmentation. It is not Kaldi's best: Kaldi's chain models are not among the systems."
)


class Results:
    """Measurements under (system, set, task, metric). A rate is kept as its bootstrap samples."""

    def __init__(self) -> None:
        self.samples: dict[tuple[str, str, str, str], np.ndarray] = {}
        self._rows: list[tuple[object, ...]] = []

    def add_rate(self, key: tuple[str, str, str, str], samples: np.ndarray, count: int) -> None:
        self.samples[key], estimate = samples, Estimate.of(samples)
        self._rows.append((*key, *(f"{x:.2f}" for x in (estimate.value, estimate.low, estimate.high)), count))

    def add_value(self, key: tuple[str, str, str, str], value: float, count: int) -> None:
        self._rows.append((*key, f"{value:.5f}", "", "", count))

    def brief(self, *key: str) -> str:
        return f"{100 * self.samples[key][0]:.1f}" if key in self.samples else ""  # type: ignore[index]

    def with_interval(self, *key: str) -> str:
        return str(Estimate.of(self.samples[key])) if key in self.samples else ""  # type: ignore[index]

    def comparisons(self, claims: Sequence[tuple[str, str, str]], *where: str) -> list[tuple[str, ...]]:
        """Return a row for each (claim, better system, worse system) that was measured at (set, task, metric)."""
        rows: list[tuple[str, ...]] = []
        for claim, better, worse in claims:
            pair = [self.samples.get((system, *where)) for system in (better, worse)]  # type: ignore[arg-type]
            if pair[0] is not None and pair[1] is not None:
                difference = Estimate.of(pair[0] - pair[1])
                verdict = "holds" if difference.high < 0 else "does not hold" if difference.low > 0 else "not shown"
                rows.append((claim, f"{better} - {worse}", verdict, str(difference), paired_p(pair[0] - pair[1])))
        return rows

    def write(self, folder: Path, report: Report, summary: Sequence[str]) -> None:
        write_lines(folder / "results.tsv", map(format_row, [COLUMNS, *self._rows]))
        write_lines(folder / "report.html", [report.html()])
        write_lines(folder / "RESULTS.md", [report.markdown()])
        write_lines(folder / "summary.txt", summary)


COMPARISON_HEADER = ("Claim", "Systems", "Here", "Difference in points (95% interval)", "p")


def read_published(path: Path | None) -> dict[tuple[str, str], float]:
    """Return the papers' test errors under (system, task)."""
    rows = read_table(path, ("system", "task", "value")) if path else []
    return {(row["system"], row["task"]): float(row["value"]) for _, row in rows}


def provenance(command: str) -> str:
    versions = ", ".join(f"{name} {metadata.version(name)}" for name in ("numpy", "torch"))
    return f"Written by `{command}`, with Python {platform.python_version()}, {versions}."


def name_folders(folders: Iterable[Path]) -> dict[str, Path]:
    """Return each folder under its name or, where names are alike, under as much of its path as tells them apart."""
    by_parts = {Path(os.path.abspath(folder)).parts: folder for folder in folders}
    named = {}
    for parts, folder in by_parts.items():
        length = 1
        while any(other != parts and other[-length:] == parts[-length:] for other in by_parts):
            length += 1
        named[str(Path(*parts[-length:]))] = folder
    return named


def own_name(system: str) -> str:
    """Return a system's name without the folders that `name_folders` put before it."""
    return Path(system).name


def pretrained_note(models: Sequence[str]) -> str:
    return (
        f"Systems marked * are built on {', '.join(sorted(set(models)))}. Whisper's undisclosed training data may"
        " include this test speech, so they are no like-for-like comparison."
    )


def aligned_lines(rows: Sequence[Sequence[str]]) -> list[str]:
    """Return a table as plain text for a terminal."""
    widths = [max(map(len, column)) for column in zip(*rows)]
    return ["  ".join([row[0].ljust(widths[0]), *map(str.rjust, row[1:], widths[1:])]) for row in rows]
