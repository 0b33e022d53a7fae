"""matplotlib wants a folder for its settings and its cache."""

import os
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from tempfile import TemporaryDirectory


def _can_be_made(folder: str) -> bool:
    while folder and not os.path.exists(folder):
        folder = os.path.dirname(folder)
    return os.path.isabs(folder) and os.path.isdir(folder) and os.access(folder, os.W_OK)


@contextmanager
def matplotlib_folder() -> Iterator[None]:
    """Lend matplotlib a folder if it can write to none. It would complain in each worker, and leave folders behind."""
    defaults = {"XDG_CONFIG_HOME": "~/.config", "XDG_CACHE_HOME": "~/.cache"}
    homes = [os.environ.get(name) or os.path.expanduser(default) for name, default in defaults.items()]
    with ExitStack() as stack:
        if not os.environ.get("MPLCONFIGDIR") and not all(_can_be_made(f"{home}/matplotlib") for home in homes):
            os.environ["MPLCONFIGDIR"] = stack.enter_context(TemporaryDirectory(ignore_cleanup_errors=True))
        yield
