#!/usr/bin/env python3
"""List the training frames that vote on a frame of dev or test, nearest first, with utterance and time.

example: steps/list_voters.py --k 10 exp/stp/labels exp/stp/mlp_9/final sw2151A-ws96-i-0010 0.85
"""

import argparse
from pathlib import Path

import numpy as np

from afr.errors import InputError, run_command
from afr.io.archive import read_archive
from afr.io.text import format_row
from afr.workflow.frames import read_frame_centres, read_frames, read_labelled_set, read_tasks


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

    from afr.classifiers.knn_tuning import TRANSFORMS, KnnSettings, spaces

    tasks = read_tasks(args.labels)
    if args.transform not in TRANSFORMS or (args.task and args.task not in tasks) or args.k < 1:
        parser.error(f"--transform is one of {', '.join(TRANSFORMS)}; --task one of {', '.join(tasks)}; --k at least 1")
    sets = [read_labelled_set(args.labels, name) for name in ("train", "dev", "test")]
    place = next((number for number in (1, 2) if args.utterance in sets[number].keys), None)
    if not place:
        raise InputError(f"{args.labels}: '{args.utterance}' is in neither dev nor test; see their utt2spk")
    matrix = next(m for key, m in read_archive(args.feats / sets[place].name / "feats.scp") if key == args.utterance)
    centres = read_frame_centres(args.labels, max(own.lengths.max() for own in sets))
    if not 0 <= args.time <= centres[len(matrix) - 1] + 0.02:
        raise InputError(f"{args.utterance} lasts {centres[len(matrix) - 1]:.2f} s; give a time inside it")
    query = matrix[None, np.abs(centres[: len(matrix)] - args.time).argmin()]
    known = sets[:place]
    frames, labels = read_frames([args.feats], known), np.concatenate([own.labels for own in known])
    settings = KnnSettings(pca_dimensions=(args.dimension,), lda_dimensions=(args.dimension,))
    rows = np.arange(len(frames))
    candidates = spaces(args.transform, frames, rows, labels, [len(values) for values in tasks.values()], settings)
    space = next((s for s in candidates if not args.task or list(tasks).index(args.task) in s.tasks), None)
    if not space:
        raise InputError(f"{args.transform} does not serve the task {args.task}")
    distances, found = space.index(frames, rows).search(space.project(query), min(args.k, len(frames)))
    origins = [
        (key, frame) for own in known for key, mask in own.by_utterance(own.labelled) for frame in np.flatnonzero(mask)
    ]
    print(format_row(["rank", "utterance", "time", "distance", *tasks]))
    for rank, (distance, row) in enumerate(zip(distances[0], found[0]), 1):
        values = [classes[label] for classes, label in zip(tasks.values(), labels[row])]
        print(format_row([rank, origins[row][0], f"{centres[origins[row][1]]:.3f}", f"{distance:.4f}", *values]))


if __name__ == "__main__":
    run_command(main)
