"""The decorator of every loop that numba compiles."""

import os
from collections.abc import Callable
from contextlib import suppress
from typing import Any

import numba


def kernel(**options: Any) -> Callable[[Callable], Any]:
    """Return `numba.njit` with these options. The code is cached beside its source, or else in the user's cache.

    Where neither can be written, it is compiled in each run. A shared temporary folder is no place for it, because
    numba runs what it finds in its cache.
    """

    def compile_lazily(function: Callable) -> Any:
        if _has_own_cache_folder(function):
            with suppress(RuntimeError):  # numba's answer when it can write to none of its folders
                return numba.njit(cache=True, **options)(function)
        return numba.njit(**options)(function)

    return compile_lazily


def _has_own_cache_folder(function: Callable) -> bool:
    """For a user without a home, numba would make and trust a folder named `~` in the working directory."""
    user_cache = os.environ.get("XDG_CACHE_HOME", os.path.expanduser("~"))
    beside_source = os.path.join(os.path.dirname(function.__code__.co_filename), "__pycache__")
    return bool(os.environ.get("NUMBA_CACHE_DIR")) or os.path.isabs(user_cache) or os.access(beside_source, os.W_OK)
