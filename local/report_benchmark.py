#!/usr/bin/env python3
"""Lay out the benchmark's timings as benchmark.md.

example: local/report_benchmark.py --notes method.md exp/open/commands exp/open/table
"""

import json
import platform
import re
from importlib import metadata
from pathlib import Path
from typing import Any

from afr.io.text import read_text, write_lines
from afr.scoring.report import Report
from afr.workflow.jobs import cores
from afr.workflow.step import Step

HEADER = ("Job", "Interface", "Peer", "Our accuracy", "Peer's accuracy", "Ours", "Peer's", "Ratio")


def cost(timing: dict[str, Any] | None) -> str:
    return f"{timing['seconds']:#.3g}".rstrip(".") + f" s, {timing['megabytes']:.0f} MB" if timing else ""


def cells(row: dict[str, Any]) -> list[str]:
    ours, peer = row["ours"], row["peer"]
    peer_name, peer_quality = (row["peer_name"], peer["quality"]) if peer else ("", "")
    ratio = f"{peer['seconds'] / ours['seconds']:.2f}" if peer else ""
    return [row["job"], row["interface"], peer_name, ours["quality"], peer_quality, cost(ours), cost(peer), ratio]


def machine() -> str:
    info = Path("/proc/cpuinfo").read_text()
    name = re.search(r"model name\s*: (.*)", info)
    packages = ("numpy", "torch", "onnxruntime", "faiss-cpu", "pocketsphinx", "transformers")
    versions = ", ".join(f"{package} {metadata.version(package)}" for package in packages)
    processor = f"{name[1] if name else platform.machine()} with{'out' * ('avx512_bf16' not in info)} bfloat16"
    return f"{cores()} cores of {processor}, Python {platform.python_version()}, {versions}"


def write(step: Step) -> None:
    report = Report(step.args.title)
    report.text(f"Written by `{step.args.command}` on {machine()}.")
    for folder in step.args.groups:
        report.section(folder.name.capitalize())
        report.table(HEADER, map(cells, json.loads(read_text(folder / "rows.json"))), 5)
    if step.args.notes:
        report.add_notes(read_text(step.args.notes))
    write_lines(step.out / "benchmark.md", [report.markdown()])


if __name__ == "__main__":
    step = Step(__doc__)
    step.add("--command", default="local/report_benchmark.py", help="the command to quote")
    step.add("--title", default="Speed beside the peers", help="the page's heading")
    step.add("--notes", type=Path, help="Markdown headings and paragraphs on the method")
    step.add("groups", type=Path, nargs="+", help="outputs of run_benchmark.py")
    step.run(write)
