"""Decodes sets of isolated words in parallel jobs, and writes each system's results."""

import json
from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path
from typing import Any

from threadpoolctl import threadpool_limits

from afr.acoustic.network import Network
from afr.acoustic.recording import Recording
from afr.decoding.cascade import Decoder, Stage
from afr.decoding.recognizer import Recognizer
from afr.errors import InputError
from afr.io.datadir import Utterance, format_ctm
from afr.io.model import ModelFolder
from afr.io.text import format_row, write_lines
from afr.search.transcripts import align_words, frame_scores
from afr.workflow.jobs import PerJob
from afr.workflow.posteriors import read_landmark_model
from afr.workflow.sets import Part, read_part_results, split_into_parts, write_part_results
from afr.workflow.step import Step, log
from afr.workflow.timing import StageCost, TimedRecording, timed_run
from afr.workflow.words import blocks_of_lists, recording_of, source_of, task_lexicon, task_name

_PART_SIZE = 300
_NBEST = 10


@dataclass(frozen=True)
class WordDecoding:
    """Which `systems` of a tuned `model` do which `task` of a prepared `corpus`."""

    model: Path
    posteriors: tuple[Path, ...]
    systems: tuple[str, ...]
    corpus: Path
    task: str


@dataclass(frozen=True)
class _WordPart(Part):
    words: tuple[str, ...] = ()  # In the small task, the only ones to choose among.


@PerJob
def _load(decoding: WordDecoding) -> tuple[Recognizer, Network | None]:
    """Return the recognizer, and the network that aligns its answers."""
    model = ModelFolder(decoding.model)
    recognizer, aligner = model.recognizer(), model.manifest.roles.align
    recognizer.models.update({path.name: read_landmark_model(path) for path in decoding.posteriors})
    return recognizer, model.network(aligner) if aligner else None


def _systems(decoding: WordDecoding) -> dict[str, list[Stage]]:
    offered = _load(decoding)[0].settings.systems
    if unknown := [name for name in decoding.systems if name not in offered]:
        raise InputError(f"{decoding.model}: has no system '{unknown[0]}'; it has {', '.join(offered)}")
    return {name: offered[name] for name in decoding.systems}


@PerJob
def _warm_decoder(decoding: WordDecoding, words: tuple[str, ...], sample: Utterance, set_name: str) -> Decoder:
    """Decoding a `sample` builds the trees and loads the models before any clock runs."""
    lexicon = task_lexicon(decoding.corpus, decoding.task)
    decoder = _load(decoding)[0].decoder({word: lexicon[word] for word in words} if words else lexicon)
    for stages in _systems(decoding).values():
        decoder.run(recording_of(sample, set_name), [replace(stage, stop_at=None) for stage in stages])
    return decoder


def _align_word(network: Network, decoder: Decoder, recording: Recording, word: int) -> dict[str, list]:
    frames = len(recording.samples(network.front_end.rate)) * 100 // network.front_end.rate
    scores = frame_scores(network.frame_log_posteriors([recording.hidden(network)], frames), network.frame_log_priors)
    found = align_words(network.phonology, scores, [decoder.words[word]], [decoder.pronunciations[word]])
    return {"words.ctm": found.words, "phones.ctm": found.phones}


def _recognize(
    decoder: Decoder, aligner: Network | None, systems: dict[str, list[Stage]], recording: TimedRecording
) -> dict[str, Any]:
    """Return each system's result."""
    results, times = {}, {}
    for name, stages in systems.items():
        ranking, seconds, costs = timed_run(decoder, recording, stages)
        words = [decoder.words[word] for word in ranking.words]
        results[name] = {"cpu": seconds, "stages": costs, "words": words, "scores": ranking.scores[:_NBEST].tolist()}
        if words and aligner:
            if words[0] not in times:
                times[words[0]] = _align_word(aligner, decoder, recording, ranking.words[0])
            results[name] |= times[words[0]]
    return results


def _decode_part(decoding: WordDecoding, first: Part, folder: Path, part: _WordPart) -> None:
    decoder = _warm_decoder(decoding, part.words, first.utterances[0], first.set_name)
    aligner, systems, results = _load(decoding)[1], _systems(decoding), {}
    with threadpool_limits(1):
        for utterance in part.utterances:
            recording = TimedRecording(*source_of(utterance, part.set_name))
            found = _recognize(decoder, aligner, systems, recording)
            results[utterance.key] = {"systems": found, "audio": recording.seconds}
    write_part_results(folder, part, results)


def _parts(sets: dict[str, list[Utterance]], task: str) -> list[_WordPart]:
    parts: list[_WordPart] = []
    for name, utterances in sets.items():
        for block in blocks_of_lists(utterances) if task == "small" else [utterances]:
            words = tuple(sorted({utterance.text or "" for utterance in block})) if task == "small" else ()
            for part in split_into_parts({name: block}, _PART_SIZE):
                parts.append(_WordPart(name, len(parts), part.utterances, words))
    return parts


def _write_words(folder: Path, results: dict[str, dict[str, Any]]) -> None:
    write_lines(folder / "text", (" ".join([key, *own["words"][:1]]) for key, own in results.items()))
    write_lines(folder / "cohort", (" ".join([key, *own["words"]]) for key, own in results.items()))
    rows = [
        (key, rank, word, round(score, 3))
        for key, own in results.items()
        for rank, (word, score) in enumerate(zip(own["words"], own["scores"]), 1)
    ]
    write_lines(folder / "nbest.tsv", map(format_row, [("utterance", "rank", "word", "log_probability"), *rows]))
    for name in ("words.ctm", "phones.ctm"):
        write_lines(
            folder / name, (line for key, own in results.items() for line in format_ctm(key, own.get(name, ())))
        )


def _stage_costs(results: Sequence[dict[str, Any]], stages: Sequence[Stage]) -> list[dict[str, Any]]:
    costs = []
    for number, stage in enumerate(stages):
        runs = [StageCost(*own["stages"][number]) for own in results if number < len(own["stages"])]
        totals = {"seconds": sum(run.seconds for run in runs), "nodes": sum(run.nodes for run in runs)}
        costs.append({"scorers": stage.scorers, "cohort": stage.cohort, "runs": len(runs), **totals})
    return costs


def decode_sets(step: Step, decoding: WordDecoding, sets: dict[str, list[Utterance]]) -> None:
    """Write SYSTEM/TASK/SET in the step's output."""
    systems, parts = _systems(decoding), _parts(sets, decoding.task)
    step.parallel(parts, partial(_decode_part, decoding, parts[0], step.scratch))
    for name in sets:
        decoded = read_part_results(step.scratch, name)
        # Posteriors that were made earlier are not in the time, so they get no speed.
        audio = None if decoding.posteriors else sum(own["audio"] for own in decoded.values())
        for system, stages in systems.items():
            folder = step.out / system / task_name(decoding.corpus, decoding.task) / name
            results = {key: own["systems"][system] for key, own in decoded.items()}
            _write_words(folder, results)
            cpu = sum(own["cpu"] for own in results.values())
            costs = {"audio": audio, "cpu": cpu, "stages": _stage_costs(list(results.values()), stages)}
            write_lines(folder / "costs.json", [json.dumps(costs)])
        for key, own in decoded.items():
            if not all(result["words"] for result in own["systems"].values()):
                log.warning("warning: %s in %s is too short for any word; it counts as an error", key, name)
