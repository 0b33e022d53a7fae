#!/usr/bin/env python3
"""Copy a data directory in the form that Kaldi needs, leaving out and naming the utterances that have a problem.

The original is not changed. If ids do not sort as their speakers do, each gets its speaker in front.

example: utils/fix_data_dir.py data/train data/train_fixed
"""

import sys
from pathlib import Path

from afr.errors import run_command
from afr.io.datadir import in_kaldi_order, inspect_data_dir
from afr.workflow.data_tools import check_audio, data_parser, write_copy


def main() -> None:
    parser = data_parser(__doc__)
    parser.add_argument("data", type=Path)
    parser.add_argument("fixed", type=Path, help="a new directory")
    args = parser.parse_args()
    utterances, problems = inspect_data_dir(args.data)
    bad = check_audio(utterances)
    if (args.data / "text").exists():
        bad |= {u.key: f"{u.key}: has no transcript" for u in utterances if u.text is None}
    for problem in [*problems, *bad.values()]:
        print(f"fix_data_dir.py: left out: {problem}", file=sys.stderr)
    kept = [utterance for utterance in utterances if utterance.key not in bad]
    write_copy(args.fixed, in_kaldi_order(kept), [args.data], [utterance.key for utterance in kept])


if __name__ == "__main__":
    run_command(main)
