#!/usr/bin/env python3
"""List the training frames that vote on a frame of dev or test, nearest first, with utterance and time.

example: steps/list_voters.py --k 10 exp/stp/labels exp/stp/mlp_9/final sw2151A-ws96-i-0010 0.85
"""

import argparse
from pathlib import Path

from afr.errors import run_command
from afr.io.text import format_row
from afr.workflow.frames import read_tasks


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("--k", type=int, default=10, help="number of voters")
    parser.add_argument("--transform", default="posteriors", help="as given to run_knn.py; raw for other features")
    parser.add_argument("--dimension", type=int, default=40, help="for pca, lda and joint-lda")
    parser.add_argument("--task", help="whose search to show, where tasks differ (default: the first)")
    parser.add_argument("labels", type=Path, help="output of make_labels.py")
    parser.add_argument("feats", type=Path, help="the features that run_knn.py searched")
    parser.add_argument("utterance", help="an utterance of dev or test")
    parser.add_argument("time", type=float, help="seconds from its start")
    args = parser.parse_args()

    from afr.classifiers.knn_tuning import TRANSFORMS
    from afr.workflow.knn_systems import find_voters

    tasks = read_tasks(args.labels)
    if args.transform not in TRANSFORMS or (args.task and args.task not in tasks) or args.k < 1:
        parser.error(f"--transform is one of {', '.join(TRANSFORMS)}; --task one of {', '.join(tasks)}; --k at least 1")
    space = {"transform": args.transform, "dimension": args.dimension, "task": args.task}
    voters = find_voters(args.labels, args.feats, args.utterance, args.time, k=args.k, **space)
    print(format_row(["rank", "utterance", "time", "distance", *tasks]))
    for rank, voter in enumerate(voters, 1):
        print(format_row([rank, voter.utterance, f"{voter.time:.3f}", f"{voter.distance:.4f}", *voter.values]))


if __name__ == "__main__":
    run_command(main)
