"""Voicing against a laryngograph and TIMIT's labels, and nasalized vowels against the Switchboard transcribers'."""

from collections.abc import Callable, Iterator
from functools import partial
from pathlib import Path

import numpy as np

import afr
from afr.io.audio import convert_samples, read_audio
from afr.io.datadir import Utterance
from afr.phonology.table import SILENCE
from afr.workflow.corpus import SET_NAMES
from local.benchmark.timit import CLASSES, read_sample
from local.evaluation.languages import nasal_auc
from local.evaluation.measure import (
    ALL,
    Answered,
    Figure,
    Inputs,
    Measure,
    Question,
    by_group,
    question,
    ratio,
    spread,
)
from local.evaluation.systems import ALL_CALLS, OLD_CALLS, Answer, System

HALVES = ("dev half", "test half")
_RATE, _REFERENCE_SHIFT = 16000, 0.015
_NASALS = CLASSES["manner", "nasal"].split()
_VOICELESS = CLASSES["voicing", "voiceless"].split()
_VOWEL_LABELS = "iy ih ix eh ey ae aa aw ay ah ax axr ao oy ow uh uw ux er"
_VOWELS = _VOWEL_LABELS.split()
_SONORANTS = [*_VOWELS, *_NASALS, "l", "el", "r", "w", "y"]


def _mixed(samples: np.ndarray, other: np.ndarray, decibels: float) -> np.ndarray:
    return samples + other * samples.std() / other.std() * 10 ** (decibels / 20)


def _hum(count: int) -> np.ndarray:
    turns = 2 * np.pi * 50 * np.arange(count) / _RATE
    return np.sum([np.sin(harmonic * turns) / harmonic for harmonic in range(1, 5)], axis=0)


def _other_voice(samples: np.ndarray, formant_factor: float, pitch: float) -> np.ndarray:
    from parselmouth import Sound, praat

    praat.run("random_initializeWithSeedUnsafelyButPredictably (0)")
    return praat.call(Sound(samples, _RATE), "Change gender", 60, 400, formant_factor, pitch, 1, 1).values[0]


RECORDINGS: dict[str, Callable[[np.ndarray], np.ndarray]] = {
    ALL: lambda samples: samples,
    "8 kHz": lambda samples: convert_samples(convert_samples(samples, _RATE, 8000), 8000, _RATE),
    "noise": lambda samples: _mixed(samples, np.random.default_rng(0).normal(size=len(samples)), -10),
    "hum": lambda samples: _mixed(samples, _hum(len(samples)), -10),
    "woman's pitch": lambda samples: _other_voice(samples, 1.18, 230),
    "child's pitch": lambda samples: _other_voice(samples, 1.35, 350),
}


def _wrong_frames(path: Path, condition: str, system: System) -> Answer:
    from parselmouth import Sound

    wanted = np.loadtxt(path.with_suffix(".f0ref")) > 0
    times, samples = _REFERENCE_SHIFT * np.arange(len(wanted)), RECORDINGS[condition](read_audio(path, _RATE))
    analysis, pitch = afr.analyze(samples, sample_rate=_RATE, model=system.source), Sound(samples, _RATE).to_pitch()
    nearest = np.abs(times[:, None] - analysis.times).round(6).argmin(axis=1)
    found = {
        "wrong_by_probability": np.interp(times, analysis.times, analysis.probability("voicing", "voiced")) > 0.5,
        "wrong_by_best_value": np.array(analysis.best("voicing"))[nearest] == "voiced",
        "wrong_by_praat": np.array([pitch.get_value_at_time(time) > 0 for time in times]),
    }
    return {metric: [int((own != wanted).sum()), len(wanted)] for metric, own in found.items()}


def _plan_laryngograph(inputs: Inputs) -> Iterator[Question]:
    """The sentences go to the halves in turn. The test split has both."""
    paths = list(enumerate(sorted((inputs.corpora / "laryngograph").absolute().glob("*.wav"))))
    for number, path in spread(paths[:: 2 if inputs.split == "dev" else 1], inputs.most):
        for condition in RECORDINGS:
            groups = [condition, HALVES[number % 2]] if condition == ALL else [condition]
            yield Question(
                Utterance(path.stem, path.stem, str(path), ""), partial(_wrong_frames, path, condition), groups
            )


def _counted(metric: str, _: Question, answer: Answer) -> tuple[float, float]:
    return answer[metric]


def _score_counts(answered: Answered) -> Iterator[Figure]:
    for group, own in by_group(answered, lambda asked: asked.facts).items():
        for metric in own[0][1]:
            yield from ratio(group, metric, own, partial(_counted, metric))


def _voiceless_f1(utterance: Utterance, system: System) -> Answer:
    """A label does not tell whether the folds vibrated in a b, a z or a glottal stop, so `voicing` is spared them."""
    analysis, phones = afr.analyze(utterance.source, model=system.source), utterance.phones or ()
    places = np.searchsorted([phone.end for phone in phones], analysis.times).clip(0, len(phones) - 1)
    labels = np.array([phone.label for phone in phones])[places]

    def counts(feature: str, value: str, counted: np.ndarray) -> list[int]:
        found, wanted = (np.array(analysis.best(feature)) == value)[counted], np.isin(labels[counted], _VOICELESS)
        return [2 * int((found & wanted).sum()), int(found.sum() + wanted.sum())]

    return {
        "glottis_f1": counts("GLOT", "wide", labels != SILENCE),
        "voicing_f1": counts("voicing", "voiceless", np.isin(labels, _VOICELESS + _SONORANTS)),
    }


def _score_timit(answered: Answered) -> list[Figure]:
    return [figure._replace(n=len(answered)) for figure in _score_counts(answered)]


def _plan_timit(inputs: Inputs) -> list[Question]:
    utterances = spread(read_sample(inputs.corpora / "timit_sample")[0], inputs.most)
    return [Question(utterance, partial(_voiceless_f1, utterance), [ALL]) for utterance in utterances]


def marks_beside_nasals(labels: list[str]) -> list[bool | None]:
    """Return whether each vowel beside a nasal is marked as nasalized, as in ih_n_cr, and None for any other phone."""
    parts = [[""], *(label.split("_") for label in labels), [""]]
    return [
        "n" in own[1:] if own[0] in _VOWELS and (before[0] in _NASALS or after[0] in _NASALS) else None
        for before, own, after in zip(parts, parts[1:], parts[2:])
    ]


def _plan_switchboard(inputs: Inputs) -> Iterator[Question]:
    """The first paper's dev and test sets are too small, so conversations of even number are dev and the rest test."""
    utterances = [utterance for name in SET_NAMES for utterance in inputs.read(f"stp/{name}")]
    own = [utterance for utterance in utterances if int(utterance.group or 0) % 2 == (inputs.split != "dev")]
    for utterance in spread(own, inputs.most):
        yield question("analyze", utterance, spans=[phone[:2] for phone in utterance.phones or ()])


MEASURES = {
    "voicing_laryngograph": Measure(_plan_laryngograph, _score_counts, (), ALL_CALLS),
    "voicing_timit": Measure(_plan_timit, _score_timit, (), ALL_CALLS),
    "nasality_switchboard": Measure(
        _plan_switchboard, partial(nasal_auc, ALL, marks=marks_beside_nasals), ("stp",), OLD_CALLS
    ),
}
