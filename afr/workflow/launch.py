"""The call that Kaldi's launchers share: `[options] [JOB=1:N] LOG command...`."""

import argparse
import re
import shlex
from dataclasses import dataclass

from afr.errors import InputError

_OPERATORS = {"|", "||", "&&", ";", "<", ">", ">>", "2>", "2>&1"}


@dataclass(frozen=True)
class Call:
    options: argparse.Namespace
    variable: str | None
    numbers: range
    log: str
    command: list[str]

    def _fill(self, text: str, number: int) -> str:
        return text.replace(self.variable, str(number)) if self.variable else text

    def log_of(self, number: int) -> str:
        return self._fill(self.log, number)

    def script(self, number: int) -> str:
        """Return Bash that runs one job and writes its log in Kaldi's form. Only operators reach the shell as code."""
        words = [self._fill(word, number) for word in self.command]
        line = " ".join(word if word in _OPERATORS else shlex.quote(word) for word in words)
        log = shlex.quote(self.log_of(number))
        return f"""mkdir -p -- "$(dirname -- {log})" && exec > {log} 2>&1 || exit 1
printf '# %s\\n' {shlex.quote(line)} "Started at $(date)"
SECONDS=0
(set -o pipefail; {line})
code=$?
echo "# Accounting: time=$SECONDS threads={self.options.num_threads}"
echo "# Ended (code $code) at $(date), elapsed time $SECONDS seconds"
exit $code"""

    def raise_for(self, failed: list[int], how: str = "failed") -> None:
        if failed:
            logs = ", ".join(self.log_of(number) for number in failed[:5])
            raise InputError(f"{len(failed)} of {len(self.numbers)} jobs {how}; see {logs}")


def parse_call(parser: argparse.ArgumentParser) -> Call:
    """Parse the command line, adding the options that every launcher takes."""
    parser.formatter_class = argparse.RawDescriptionHelpFormatter
    parser.add_argument("--max-jobs-run", type=int, help="most jobs at a time")
    parser.add_argument("--num-threads", type=int, default=1, help="threads for each job")
    parser.add_argument("--mem", help="memory for each job, such as 4G (Slurm only)")
    parser.add_argument("--gpu", type=int, default=0, help="GPUs for each job (Slurm only)")
    parser.add_argument("--time", help="time limit, such as 2:00:00 (Slurm only)")
    parser.add_argument("call", nargs=argparse.REMAINDER, help="[JOB=1:N] LOG command...")
    options = parser.parse_args()
    array = re.fullmatch(r"(\w+)=(\d+)(?::(\d+))?", options.call[0]) if options.call else None
    words = options.call[1:] if array else options.call
    numbers = range(int(array[2]), int(array[3] or array[2]) + 1) if array else range(1, 2)
    if len(words) < 2 or not numbers or numbers[0] < 1:
        parser.error("expected [JOB=1:N] LOG command..., with job numbers from 1")
    if array and len(numbers) > 1 and array[1] not in words[0]:
        parser.error(f"several jobs need {array[1]} in the log's name")
    return Call(options, array[1] if array else None, numbers, words[0], words[1:])
