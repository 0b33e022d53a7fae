#!/usr/bin/env python3
"""Copy part of a data directory: listed utterances or speakers, or a number of utterances that is always the same.

example: utils/subset_data_dir.py --count 500 data/train data/train_500
"""

from pathlib import Path

from afr.errors import InputError, run_command
from afr.io.datadir import read_data_dir
from afr.io.text import read_lines
from afr.workflow.corpus import shuffled
from afr.workflow.data_tools import data_parser, write_copy
from afr.workflow.options import positive


def main() -> None:
    parser = data_parser(__doc__)
    choice = parser.add_mutually_exclusive_group(required=True)
    choice.add_argument("--count", type=positive, help="number of utterances")
    choice.add_argument("--utt-list", type=Path, help="file with an utterance id first on each line")
    choice.add_argument("--spk-list", type=Path, help="file with a speaker id first on each line")
    parser.add_argument("data", type=Path)
    parser.add_argument("subset", type=Path, help="a new directory")
    args = parser.parse_args()
    utterances = read_data_dir(args.data)
    names = [utterance.speaker if args.spk_list else utterance.key for utterance in utterances]
    if listing := args.utt_list or args.spk_list:
        wanted = {line.split()[0] for _, line in read_lines(listing)}
        if absent := sorted(wanted - set(names)):
            raise InputError(f"{listing}: '{absent[0]}' is not in {args.data}; remove it from the list")
    else:
        wanted = set(shuffled(set(names))[: args.count])
    write_copy(args.subset, [utterance for utterance, name in zip(utterances, names) if name in wanted], [args.data])


if __name__ == "__main__":
    run_command(main)
