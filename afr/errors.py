"""The one kind of error that is the input's fault, and how a command reports it."""

import signal
import sys
from collections.abc import Callable
from pathlib import Path
from typing import NoReturn


class InputError(ValueError):
    """Bad input. The message names the file, the place and the remedy."""


class TooShortError(InputError):
    """No word or sentence fits into a recording. A stream passes over such a sound."""


def describe(error: InputError | OSError | MemoryError) -> str:
    """Return the error as a user should read it."""
    if isinstance(error, MemoryError):
        return "out of memory; close other programs, or give less at a time"
    if isinstance(error, OSError) and error.strerror:
        remedy = "; free some space and run again" if error.strerror.startswith(("No space", "Disk quota")) else ""
        return (f"{error.filename}: " if error.filename else "") + error.strerror + remedy
    return str(error)


def run_command(main: Callable[[], int | None], name: str | None = None) -> NoReturn:
    """Run a command's main function. Bad input gives a message and status 1; only a bug gives a traceback."""
    signal.signal(signal.SIGTERM, signal.default_int_handler)
    try:
        sys.exit(main())
    except BrokenPipeError:
        sys.exit(141)
    except (InputError, OSError, MemoryError) as error:
        for line in describe(error).splitlines():
            print(f"{name or Path(sys.argv[0]).name}: error: {line}", file=sys.stderr)
        sys.exit(1)
    except KeyboardInterrupt:
        sys.exit(130)
