"""Ends a step when the recipe that started it is killed."""

import os
import signal
import threading
import time

_POLL_SECONDS = 0.2


def end_with_recipe() -> None:
    """Watch the recipes that recipe.sh lists in AFR_RECIPES as HOST:PID. A step started by hand has none."""
    entries = (entry.rpartition(":") for entry in os.environ.get("AFR_RECIPES", "").split())
    recipes = [int(pid) for host, _, pid in entries if host == os.uname().nodename]
    if recipes:
        threading.Thread(target=_watch, args=(recipes, os.getppid()), daemon=True).start()


def _watch(recipes: list[int], parent: int) -> None:
    # A dead process exists until its own parent collects it, but its children are adopted at once.
    while all(map(_exists, recipes)) and (parent not in recipes or os.getppid() == parent):
        time.sleep(_POLL_SECONDS)
    os.kill(os.getpid(), signal.SIGKILL)  # A step can resume after this, and watchdogs end its children.


def _exists(pid: int) -> bool:
    try:
        os.kill(pid, 0)
    except (ProcessLookupError, PermissionError):
        return False
    return True
