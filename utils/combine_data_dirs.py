#!/usr/bin/env python3
"""Join data directories into a new one. An id that stands for different things in two of them is an error.

example: utils/combine_data_dirs.py data/all data/train data/dev
"""

from pathlib import Path

from afr.errors import InputError, run_command
from afr.io.datadir import Utterance, in_kaldi_order, read_data_dir
from afr.workflow.data_tools import data_parser, write_copy


def main() -> None:
    parser = data_parser(__doc__)
    parser.add_argument("combined", type=Path, help="a new directory")
    parser.add_argument("data", type=Path, nargs="+")
    args = parser.parse_args()
    utterances: dict[str, Utterance] = {}
    sources: dict[str, str] = {}
    for folder in args.data:
        for u in read_data_dir(folder):
            if utterances.setdefault(u.key, u) != u or sources.setdefault(u.recording or u.key, u.source) != u.source:
                raise InputError(
                    f"{folder}: '{u.key}' or its recording differs from one in an earlier directory; rename it"
                )
    write_copy(args.combined, in_kaldi_order(list(utterances.values())), args.data, list(utterances))


if __name__ == "__main__":
    run_command(main)
