"""Ends child processes with their parent, even after `kill -9`, which leaves the parent no time to clean up."""

import subprocess
from collections.abc import Iterator
from contextlib import contextmanager, suppress


@contextmanager
def watchdog(clean_up: str = "kill -s KILL 0") -> Iterator[int]:
    """Yield a new process group for children. If the block fails or we die, `clean_up` runs in that group.

    The watchdog is a shell that waits on a pipe, which the kernel closes however we end.
    """
    with subprocess.Popen(
        ["sh", "-c", f"read -r _ || {{ {clean_up}; }}"],
        stdin=subprocess.PIPE,
        stdout=subprocess.DEVNULL,
        stderr=subprocess.DEVNULL,
        bufsize=0,
        process_group=0,
    ) as shell:
        assert shell.stdin
        yield shell.pid
        with suppress(BrokenPipeError):
            shell.stdin.write(b"all is well\n")
