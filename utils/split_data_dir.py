#!/usr/bin/env python3
"""Split a data directory into OUT/1 to OUT/N, of like size. Speakers stay whole unless --per-utt is given.

example: utils/split_data_dir.py data/train 4 data/train/split4
"""

from collections import defaultdict
from pathlib import Path

from afr.errors import InputError, run_command
from afr.io.datadir import Utterance, read_data_dir
from afr.workflow.data_tools import data_parser, write_copy
from afr.workflow.options import positive


def main() -> None:
    parser = data_parser(__doc__)
    parser.add_argument("--per-utt", action="store_true", help="let a speaker span several parts")
    parser.add_argument("data", type=Path)
    parser.add_argument("parts", type=positive, metavar="N")
    parser.add_argument("out", type=Path, nargs="?", help="default: DATA/splitN")
    args = parser.parse_args()
    groups = defaultdict(list)
    for utterance in read_data_dir(args.data):
        groups[utterance.key if args.per_utt else utterance.speaker].append(utterance)
    if len(groups) < args.parts:
        unit, remedy = ("utterances", "") if args.per_utt else ("speakers", ", or use --per-utt")
        raise InputError(f"{args.data}: has only {len(groups)} {unit}; ask for fewer parts{remedy}")
    parts: list[list[Utterance]] = [[] for _ in range(args.parts)]
    for group in sorted(groups.values(), key=len, reverse=True):
        min(parts, key=len).extend(group)
    out = args.out or args.data / f"split{args.parts}{'utt' * args.per_utt}"
    for number, part in enumerate(parts, 1):
        write_copy(out / str(number), part, [args.data])


if __name__ == "__main__":
    run_command(main)
