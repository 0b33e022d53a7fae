"""JSON files that carry the version of the model format."""

import json
from pathlib import Path
from typing import Any

from afr.errors import InputError
from afr.io.text import read_text, write_lines

FORMAT_VERSION = 4


def write_stamped(path: Path, content: dict[str, Any]) -> None:
    stamped = {"format": FORMAT_VERSION, **content}
    write_lines(path, ["{", ",\n".join(f"  {json.dumps(k)}: {json.dumps(v)}" for k, v in stamped.items()), "}"])


def read_stamped(path: Path) -> dict[str, Any]:
    """Return the content without its stamp."""
    try:
        content = json.loads(read_text(path))
        is_newer = (version := content.pop("format")) > FORMAT_VERSION
    except (json.JSONDecodeError, AttributeError, KeyError, TypeError):
        raise InputError(f"{path}: damaged; copy or train the model again") from None
    if is_newer:
        raise InputError(f"{path}: has format {version}, and this afr reads {FORMAT_VERSION}; upgrade afr")
    return content
