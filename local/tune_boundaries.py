#!/usr/bin/env python3
"""Choose the weights of the cues to a boundary, on TIMIT's sample and the dev halves of Switchboard and the languages.

It writes a model's part. held_out.tsv has the figures for TIMIT's speakers, each pair with weights that were chosen
without it. evaluate_model.py measures the other halves.

example: local/tune_boundaries.py exp/open/decoders/{english,universal} CORPORA data/open/evaluation \\
           exp/open/boundaries
"""

from collections.abc import Iterator, Sequence
from dataclasses import asdict, replace
from functools import partial
from pathlib import Path
from typing import NamedTuple

import numpy as np

from afr.acoustic.recording import Recording
from afr.features.wideband import TICK
from afr.io.boundaries import write_boundary_settings
from afr.io.datadir import AudioLoader, Utterance
from afr.io.model import ModelFolder
from afr.io.text import format_row, write_lines
from afr.language.registry import pronouncer_of
from afr.language.script import read_script
from afr.language.tags import ENGLISH, IPA
from afr.model import load_model
from afr.records import Seconds, phones_in
from afr.search.boundary_times import BoundarySettings
from afr.search.exact_times import TimedPath, spans
from afr.search.segments import RELEASES
from afr.tasks.alignment import search_script
from afr.tasks.evidence import hear
from afr.training.boundary_tuning import Lattice, Marks, choose_settings
from afr.workflow.one_job import as_one_job
from afr.workflow.options import positive
from afr.workflow.step import Step, log
from local.evaluation import boundaries
from local.evaluation.boundaries import STOPS, Transcribed
from local.evaluation.measure import Inputs, spread
from local.evaluation.systems import Answer

_FOLDS = 4
# What a mark counts for. TIMIT is the smallest set and the most careful, and the only one that has bursts.
_TIMIT_WORD, _TIMIT_PHONE, _TIMIT_RELEASE, _SWITCHBOARD_WORD, _IPA_PHONE = 2.0, 0.7, 2.5, 0.6, 0.6
Mark = tuple[int, Seconds, float]  # the place of the segment that starts there, the time, and the weight


class Example(NamedTuple):
    transcribed: Transcribed
    path: TimedPath

    def answer(self, settings: BoundarySettings) -> Answer:
        return asdict(self.path.times(settings))


def _examples(model: Path, language: str, recordings: Sequence[Transcribed], lexicon: Path | None) -> list[Example]:
    folder, own = ModelFolder(model, language), load_model(model, language=language).lexicon(lexicon)
    network, detector = folder.network(folder.manifest.roles.align), folder.detector()
    texts = [(one.text or "").lower() if language == ENGLISH else one.text or "" for one, _ in recordings]
    pronouncer, found = pronouncer_of(language)(texts, own, network.phonology), []
    for (one, words), text in zip(recordings, texts):
        script = read_script(text, pronouncer)
        recording = Recording(one.key, partial(_load, one), detector)
        evidence = hear(network.for_phones(phones_in(script.pronunciations)), recording)
        found.append(Example((one, words), search_script(evidence, script, evidence.scores)[0]))
    return found


def _load(utterance: Utterance, rate: int) -> np.ndarray:
    return AudioLoader(rate)(utterance)


def _word_marks(example: Example, weight: float) -> Iterator[Mark]:
    ours, theirs = list(spans(example.path.segments, "word")), example.transcribed[1]
    for (_, first, end), word in zip(ours, theirs if len(ours) == len(theirs) else ()):
        yield from ((first, word.start, weight), (end, word.end, weight))


def _timit_marks(example: Example) -> Iterator[Mark]:
    yield from _word_marks(example, _TIMIT_WORD)
    segments, ours = example.path.segments, list(spans(example.path.segments, "phone"))
    bursts = {one.end: one.start for one in example.transcribed[0].phones or () if one.label in STOPS}
    rough = example.answer(BoundarySettings({"near": 1}, {}))
    for place, phone in boundaries.matched_phones(rough, example.transcribed):
        _, first, end = ours[place]
        yield from ((first, phone.start, _TIMIT_PHONE), (end, phone.end, _TIMIT_PHONE))
        if segments[end - 1].manner == "burst" and phone.end in bursts:
            yield from ((end - 1, bursts[phone.end], _TIMIT_RELEASE), (end, phone.end, _TIMIT_RELEASE))


def _ipa_marks(example: Example) -> Iterator[Mark]:
    ours, theirs = list(spans(example.path.segments, "phone")), example.transcribed[0].phones or ()
    if len(ours) == len(theirs):
        yield from ((first, phone.start, _IPA_PHONE) for (_, first, _), phone in zip(ours, theirs))
        yield ours[-1][2], theirs[-1].end, _IPA_PHONE


def _but_for_releases(example: Example, marks: Iterator[Mark]) -> list[Mark]:
    """TIMIT alone says where a release starts and ends. The others start a stop somewhere in the silence before it."""
    manners = [one.manner for one in example.path.segments]
    return [mark for mark in marks if manners[mark[0]] not in RELEASES and manners[mark[0] - 1] != "burst"]


def tune(step: Step) -> None:
    args = step.args
    inputs = Inputs(Path(args.corpora), Path(args.data), "dev", args.most)
    timit = _examples(args.english, ENGLISH, boundaries.timit(inputs), None)
    switchboard = _examples(args.english, ENGLISH, boundaries.switchboard(inputs), None)
    words: list[Transcribed] = [(one, []) for one in spread(inputs.read("languages/dev"), args.most)]
    languages = _examples(args.others, IPA, words, inputs.data / "languages/lexicon.txt")
    own_marks = [list(_timit_marks(one)) for one in timit]
    own_marks += [_but_for_releases(one, _word_marks(one, _SWITCHBOARD_WORD)) for one in switchboard]
    own_marks += [_but_for_releases(one, _ipa_marks(one)) for one in languages]
    examples = [*timit, *switchboard, *languages]
    lattice = Lattice([one.path for one in examples])
    owners = np.repeat(np.arange(len(examples)), list(map(len, own_marks)))
    places, times, weights = np.concatenate([np.reshape(own, (-1, 3)) for own in own_marks]).T
    marks = Marks(lattice.firsts[owners] + places.astype(int) - 1, times / TICK, weights)

    speakers = np.array([one.transcribed[0].speaker for one in examples])
    folds = np.unique(speakers[: len(timit)], return_inverse=True)[1] % _FOLDS
    answers: dict[int, Answer] = {}
    for fold in np.unique(folds):
        held_out = np.flatnonzero(folds == fold)
        settings = choose_settings(lattice, replace(marks, weights=weights * ~np.isin(owners, held_out)))
        answers |= {number: timit[number].answer(settings) for number in held_out.tolist()}
    asked = boundaries.questions([one.transcribed for one in timit])
    rows: list[Sequence[object]] = [("group", "metric", "value", "ci_low", "ci_high", "n")]
    for group, metric, estimate, n in boundaries.score_timit([(asked[n], answers[n]) for n in sorted(answers)]):
        log.info("TIMIT, held out: %s, %s: %s, n=%d", group, metric, estimate, n)
        rows.append((group, metric, *(round(value, 2) for value in (estimate.value, estimate.low, estimate.high)), n))
    write_lines(step.out / "held_out.tsv", map(format_row, rows))
    write_boundary_settings(step.out, choose_settings(lattice, marks))


if __name__ == "__main__":
    step = Step(__doc__, parallel=True)
    step.add("--most", type=positive, default=500, help="the most recordings from each set (default: 500)")
    step.add("english", type=Path, help="output of tune_decoder.py, or a whole model")
    step.add("others", type=Path, help="the same for other languages")
    step.add("corpora", help="the folder that holds timit_sample and Switchboard's tarball")
    step.add("data", help="the folder that holds the prepared stp and languages")
    step.run(
        as_one_job(tune, threaded=False),
        also_reads=lambda args: [Path(args.data, "stp"), Path(args.data, "languages/dev")],
    )
