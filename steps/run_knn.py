#!/usr/bin/env python3
"""Tune and run k-NN in one space. One search serves every task, every k and three voting rules.

The output holds the systems NAME, weighted_NAME and, where the features share a search, joint_NAME. k and the
dimension are chosen by cross-validation over train and dev, or on dev with --tuning-feats. Test frames are
classified against train and dev together.

example: steps/run_knn.py --transform pca --name knn_9_pca exp/stp/labels exp/stp/feats_9 exp/stp/knn/9_pca
"""

from pathlib import Path

from afr.io.settings import load_settings
from afr.workflow.one_job import as_one_job
from afr.workflow.step import Step


def run_knn(step: Step) -> None:
    from afr.classifiers.knn_tuning import KnnSettings
    from afr.workflow.knn_systems import KnnSearch, run_search

    args, settings = step.args, load_settings(KnnSettings, step.args.config)
    run_search(
        step, KnnSearch(args.name, args.transform, args.feats, args.tuning_feats, settings, args.device), args.labels
    )


if __name__ == "__main__":
    step = Step(__doc__, parallel=True, device=True)
    step.add_config()
    step.add("--name", default="knn", help="the system's name")
    step.add(
        "--transform", default="raw", help="raw, pca, lda, joint-lda, posteriors, log-posteriors or own-posteriors"
    )
    step.add("--tuning-feats", type=Path, action="append", default=[], help="stands for the first feats while tuning")
    step.add("labels", type=Path, help="output of make_labels.py")
    step.add("feats", type=Path, nargs="+", help="feature directories, joined side by side; posteriors first")
    step.run(as_one_job(run_knn))
