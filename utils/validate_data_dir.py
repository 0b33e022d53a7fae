#!/usr/bin/env python3
"""Report every problem in a Kaldi data directory, in one pass. The exit status is 1 if there is any.

What afr reads but Kaldi does not, such as unsorted lines, is a warning; fix_data_dir.py mends it.

example: utils/validate_data_dir.py data/train
"""

import sys
from pathlib import Path

from afr.errors import InputError, run_command
from afr.io.datadir import inspect_data_dir
from afr.workflow.data_tools import check_audio, check_tables, data_parser, kaldi_complaints


def main() -> None:
    parser = data_parser(__doc__)
    parser.add_argument("--no-audio", action="store_true", help="do not decode the recordings")
    parser.add_argument("data", type=Path)
    args = parser.parse_args()
    utterances, problems = inspect_data_dir(args.data)
    problems += check_tables(args.data)
    problems += [] if args.no_audio else check_audio(utterances).values()
    if (args.data / "text").exists():
        problems += [f"{args.data / 'text'}: no transcript for '{u.key}'; add it" for u in utterances if u.text is None]
    for complaint in kaldi_complaints(args.data, utterances):
        print(f"validate_data_dir.py: warning: {complaint}", file=sys.stderr)
    if problems:
        raise InputError("\n".join(problems))
    print(f"{args.data}: {len(utterances)} utterances of {len({u.speaker for u in utterances})} speakers")


if __name__ == "__main__":
    run_command(main)
