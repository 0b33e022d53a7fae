"""How long a recording or a list may be."""

from typing import NamedTuple

from afr.errors import InputError
from afr.records import Seconds


class Limit(NamedTuple):
    """The longest recording that is taken, and what to do about a longer one."""

    seconds: Seconds
    remedy: str

    def check(self, seconds: Seconds, name: str) -> None:
        if seconds > self.seconds:
            longest = f"{self.seconds / 3600:g} hours" if self.seconds > 3600 else f"{self.seconds:g} s"
            raise InputError(f"{name}: longer than the limit of {longest}; {self.remedy}")


ANY_RECORDING = Limit(6 * 3600, "split it")
MAX_WORDS = 1_000_000
