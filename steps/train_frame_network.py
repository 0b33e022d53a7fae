#!/usr/bin/env python3
"""Train one sequence network for all the frame tasks, calibrate it on dev, and classify dev and test.

It predicts each combination of feature values and phone that occurs in train, or silence; a task's posteriors are
sums of those. The output is a model for `afr analyze`, and `posteriors/` is a feature directory.

example: steps/train_frame_network.py --config conf/fast.yaml exp/stp/fbank exp/stp/labels exp/stp/fast
"""

import json
from dataclasses import replace
from pathlib import Path

import numpy as np

from afr.io.archive import read_archive
from afr.io.settings import load_settings
from afr.io.tables import read_feature_table
from afr.io.text import write_lines
from afr.phonology.table import SILENCE
from afr.workflow.frames import read_labelled_set, read_tasks, task_columns, write_posteriors
from afr.workflow.jobs import training_threads
from afr.workflow.step import Step

TEMPERATURES = np.geomspace(0.5, 4, 43)


def train(step: Step) -> None:
    from afr.acoustic.cards import FrameTask
    from afr.acoustic.network import Network, tempered
    from afr.acoustic.weights import FRAMES, Weights
    from afr.classifiers.knn_tuning import configurations
    from afr.io.model import write_network
    from afr.training.excerpts import ExcerptSampler
    from afr.training.export import export_trunk
    from afr.training.sequence import SequenceSettings, TrainingCorpus, class_loss, spans, train_network
    from afr.workflow.network import FeatureFolder, head_arrays

    args, settings = step.args, load_settings(SequenceSettings, step.args.config)
    tasks, folder = read_tasks(args.labels), FeatureFolder(args.feats)
    sets = {name: read_labelled_set(args.labels, name) for name in ("train", "dev", "test")}
    features, sources = folder.load({"train": set(sets["train"].keys)})
    labels = dict(sets["train"].by_utterance(sets["train"].all_labels))
    silence = np.full((1, len(tasks)), -1)  # also the label of padding, at index -1
    combinations, classes = configurations(np.concatenate([*(s.fit(labels[s.key]) for s in sources), silence]) + 1)
    no_words = np.zeros((0, 3), int)
    sampler = ExcerptSampler(spans([source.frames for source in sources]), no_words, no_words[:, 0], settings.excerpts)
    corpus, heads = TrainingCorpus(features, folder.spectral, sampler), {FRAMES: 2 * len(combinations)}
    trained = train_network(
        corpus,
        heads,
        lambda out, at: {FRAMES: class_loss(out[FRAMES], classes[at])},
        settings,
        args.device,
        step.scratch / "checkpoint",
    )
    frame_tasks = {
        task: FrameTask([*values, SILENCE], tuple(((column - 1) % (len(values) + 1)).tolist()))
        for (task, values), column in zip(tasks.items(), combinations.T)
    }
    card, trunk = folder.card(settings.network, frame_tasks), export_trunk(trained.trunk, features.shape[1])
    del features, corpus
    network = Network(card, Weights(trunk, head_arrays(trained)), read_feature_table(args.labels / "table.yaml"))

    def speech_posteriors(name: str) -> dict[str, np.ndarray]:
        """Return each utterance's posteriors, given that a frame is not silence."""
        lengths, found = dict(zip(sets[name].keys, sets[name].lengths)), {}
        for key, matrix in read_archive(args.feats / name / "feats.scp"):
            if key in lengths:
                by_task = network.classify(matrix, lengths[key]).values()
                found[key] = np.hstack([tempered(p[:, :-1], 1) for p in by_task])
        return found

    held_out = speech_posteriors("dev")
    frames = np.concatenate([held_out[key] for key in sets["dev"].keys])[sets["dev"].labelled]
    for truth, (task, columns) in zip(sets["dev"].labels.T, task_columns(tasks).items()):
        losses = [
            -np.log(tempered(frames[:, columns], t)[np.arange(len(truth)), truth] + 1e-9).mean() for t in TEMPERATURES
        ]
        frame_tasks[task] = replace(frame_tasks[task], temperature=round(float(TEMPERATURES[np.argmin(losses)]), 3))
    write_network(step.out, card, network.weights, args.labels / "table.yaml")
    for name, own in sets.items():
        write_posteriors(step, own, tasks, speech_posteriors(name).items())
    choices = {task: {"temperature": own.temperature} for task, own in frame_tasks.items()}
    write_lines(step.out / "system.json", [json.dumps({"choices": choices, "pretrained": folder.encoder.model})])


if __name__ == "__main__":
    step = Step(__doc__, parallel=True, device=True)
    step.add_config()
    step.add("feats", type=Path, help="filterbanks or encoder features of train, dev and test")
    step.add("labels", type=Path, help="output of make_labels.py")
    step.run(lambda step: step.parallel([step], train, threads=training_threads()))
