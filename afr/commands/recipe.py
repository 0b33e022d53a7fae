"""afr recipe"""

import argparse
import importlib.util
import shlex
import shutil
import sys
from pathlib import Path

from afr.commands.batch import say
from afr.errors import InputError

PACKAGE = Path(__file__).resolve().parents[1]


def run(args: argparse.Namespace) -> int:
    # A wheel carries the recipes inside the package; a checkout has them beside it.
    source = PACKAGE / "recipes" if (PACKAGE / "recipes").is_dir() else PACKAGE.parent
    if args.folder.exists() and any(args.folder.iterdir()):
        raise InputError(f"{args.folder}: is not empty; give a new folder")
    recipe = source / "egs" / args.name
    for folder in (source / "steps", source / "utils", source / "local", recipe / "conf"):
        shutil.copytree(folder, args.folder / folder.name, ignore=shutil.ignore_patterns("__pycache__"))
    for file in (recipe / "run.sh", recipe / "cmd.sh", recipe / "method.md"):
        shutil.copy(file, args.folder)
    # The copy uses the Python that wrote it.
    (args.folder / "path.sh").write_text(
        f"export AFR_VENV=${{AFR_VENV:-{shlex.quote(sys.prefix)}}}\n" + (source / "path.sh").read_text("utf-8"), "utf-8"
    )
    for script in [args.folder / "run.sh", *args.folder.glob("*/*.py"), *args.folder.glob("*/*.sh")]:
        if script.read_bytes().startswith(b"#!"):
            script.chmod(0o755)
    if not all(map(importlib.util.find_spec, ("torch", "sklearn", "kaldiio", "onnx", "sentencepiece"))):
        say("warning", "the recipe needs afr's extra [recipes]; install that before running it")
    print(f"Wrote the recipe. Run it with {shlex.quote(str(args.folder / 'run.sh'))}")
    return 0
