"""Print, as a requirements file, the lowest versions that pyproject.toml allows."""

import tomllib
from pathlib import Path

project = tomllib.loads((Path(__file__).parents[1] / "pyproject.toml").read_text(encoding="utf-8"))["project"]
extras = project["optional-dependencies"]
for requirement in [*project["dependencies"], *extras["whisper"], *extras["recipes"]]:
    if not requirement.startswith("afr["):
        name, lowest = requirement.split(">=")
        print(f"{name}=={lowest}")
