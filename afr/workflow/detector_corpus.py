"""Indexes sets of speech and of other sounds for training the speech detector."""

from collections.abc import Mapping
from pathlib import Path

import numpy as np

from afr.errors import InputError
from afr.io.archive import index_script, read_archive
from afr.training.corpus import Corpus, Spans, hold_out
from afr.training.detector_training import Mixer
from afr.training.excerpts import Source
from afr.training.sequence import SequenceSettings
from afr.workflow.network import add_utterances
from afr.workflow.sets import find_sets, read_spectral_settings


def read_mixers(
    speech: Path, labels: Path, other: Path, weights: Mapping[str, float], settings: SequenceSettings, folder: Path
) -> tuple[Mixer, Mixer]:
    """Return the mixers of train and of dev, which has a few recordings of each set. Weights are 1 unless given."""
    speech_sets, other_sets = find_sets(speech, "feats.scp"), find_sets(other, "feats.scp")
    if unknown := weights.keys() - speech_sets.keys() - other_sets.keys():
        raise InputError(f"--weight: no set is named '{min(unknown)}'; give {', '.join([*speech_sets, *other_sets])}")
    corpus = Corpus(folder, [0])

    def add(name: str, features: Path, is_speech: bool) -> list[Source]:
        script = features / "feats.scp"
        no_speech = ((key, np.zeros(1, int)) for key in index_script(script))
        spans = add_utterances(corpus, script, read_archive(labels / name / "labels.scp") if is_speech else no_speech)
        return [Source(Spans(list(part.values())), weight=weights.get(name, 1)) for part in hold_out(spans)]

    train_speech, dev_speech = zip(*(add(*own, is_speech=True) for own in speech_sets.items()))
    train_other, dev_other = zip(*(add(*own, is_speech=False) for own in other_sets.items()))
    spectral = read_spectral_settings(speech)
    return (
        Mixer(corpus, train_speech, train_other, spectral, settings),
        Mixer(corpus, dev_speech, dev_other, spectral, settings),
    )
