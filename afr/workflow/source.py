"""The code that a step's result can depend on."""

import ast
import re
from pathlib import Path

PACKAGE = Path(__file__).resolve().parents[1]
_IMPORT = re.compile(r"^\s*from ((?:afr|local)[\w.]*) import \(?([\w\s,]+?)\)?$", re.MULTILINE)
# These parse arguments, and decide when and where a step runs. They change no result.
_PLUMBING = {PACKAGE / "watchdog.py"} | {
    PACKAGE / "workflow" / f"{name}.py"
    for name in ("fingerprint", "jobs", "lifetime", "options", "reads", "source", "threads")
}


def source_files(script: Path) -> list[Path]:
    """Return a script and the project's modules that it imports, directly or not."""
    roots = {"afr": PACKAGE.parent, "local": script.resolve().parents[1]}
    found, waiting = {script}, [script]
    while waiting:
        for module, names in _IMPORT.findall(waiting.pop().read_text(encoding="utf-8")):
            base = roots[module.split(".")[0]].joinpath(*module.split("."))
            candidates = {base.with_suffix(".py"), *(base / f"{name}.py" for name in re.findall(r"\w+", names))}
            fresh = [path for path in candidates - found - _PLUMBING if path.is_file()]
            found.update(fresh)
            waiting += fresh
    return [script, *sorted(found - {script})]


def without_prose(source: bytes) -> str:
    """Return code in a form that ignores its layout, comments, docstrings and help texts."""
    tree = ast.parse(source)
    for node in ast.walk(tree):
        if isinstance(node, ast.Module | ast.ClassDef | ast.FunctionDef) and ast.get_docstring(node, clean=False):
            del node.body[0]
        elif isinstance(node, ast.Call):
            node.keywords = [keyword for keyword in node.keywords if keyword.arg != "help"]
    return ast.dump(tree)
