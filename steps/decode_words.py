#!/usr/bin/env python3
"""Recognize isolated words with some of a tuned decoder's systems.

Each OUT/SYSTEM/TASK/SET gets text, nbest.tsv, cohort (every word that the last stage kept), the best word's
alignment in words.ctm and phones.ctm, and costs.json. Times run from the audio to the words, on one thread.

example: steps/decode_words.py --task large --systems "phone three_stage" exp/open/paper data/open exp/open/decode/paper
"""

import json
from dataclasses import dataclass, replace
from pathlib import Path
from typing import TYPE_CHECKING, Any

from afr.errors import InputError
from afr.io.datadir import Utterance, format_ctm, read_data_dir
from afr.io.text import format_row, read_lines, write_lines
from afr.workflow.jobs import PerJob
from afr.workflow.sets import find_sets
from afr.workflow.step import Step, log

if TYPE_CHECKING:
    from afr.acoustic.network import Network
    from afr.acoustic.recording import Recording
    from afr.decoding.cascade import Decoder, Stage
    from afr.workflow.timing import TimedRecording

PART_SIZE = 300
NBEST = 10


@dataclass(frozen=True)
class Job:
    set_name: str
    number: int
    utterances: list[Utterance]
    words: tuple[str, ...] | None  # the small task's own words


def align_word(network: "Network", decoder: "Decoder", recording: "Recording", word: int) -> dict[str, list]:
    from afr.search.transcripts import align_words, frame_scores

    frames = len(recording.samples(network.front_end.rate)) * 100 // network.front_end.rate
    scores = frame_scores(network.frame_log_posteriors([recording.hidden(network)], frames), network.frame_log_priors)
    found = align_words(network.phonology, scores, [decoder.words[word]], [decoder.pronunciations[word]])
    return {"words.ctm": found.words, "phones.ctm": found.phones}


def recognize(
    decoder: "Decoder", aligner: "Network | None", systems: dict[str, list["Stage"]], recording: "TimedRecording"
) -> dict[str, Any]:
    """Return each system's result."""
    from afr.workflow.timing import timed_run

    results, times = {}, {}
    for name, stages in systems.items():
        ranking, seconds, costs = timed_run(decoder, recording, stages)
        words = [decoder.words[word] for word in ranking.words]
        results[name] = {"cpu": seconds, "stages": costs, "words": words, "scores": ranking.scores[:NBEST].tolist()}
        if words and aligner:
            if words[0] not in times:
                times[words[0]] = align_word(aligner, decoder, recording, ranking.words[0])
            results[name] |= times[words[0]]
    return results


def write_results(folder: Path, results: dict[str, dict[str, Any]], audio: float | None, stages: list["Stage"]) -> None:
    """Without the seconds of `audio`, no speed is reported: posteriors made earlier are not in the time."""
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
    reached = [[own["stages"][n] for own in results.values() if n < len(own["stages"])] for n in range(len(stages))]
    per_stage = [
        {
            "scorers": stage.scorers,
            "cohort": stage.cohort,
            "runs": len(runs),
            "seconds": sum(r[0] for r in runs),
            "nodes": sum(r[1] for r in runs),
        }
        for stage, runs in zip(stages, reached)
    ]
    costs = {"audio": audio, "cpu": sum(own["cpu"] for own in results.values()), "stages": per_stage}
    write_lines(folder / "costs.json", [json.dumps(costs)])


def decode(step: Step) -> None:
    from threadpoolctl import threadpool_limits

    from afr.decoding.recognizer import Recognizer
    from afr.io.model import ModelFolder
    from afr.workflow import words
    from afr.workflow.posteriors import read_landmark_model
    from afr.workflow.timing import TimedRecording

    args = step.args

    folder_of_model = PerJob(lambda: ModelFolder(args.decoder))

    @PerJob
    def load_recognizer() -> Recognizer:
        recognizer = folder_of_model().recognizer()
        recognizer.models.update({path.name: read_landmark_model(path) for path in args.posteriors})
        return recognizer

    offered = load_recognizer().settings.systems
    if unknown := [name for name in args.systems.split() if name not in offered]:
        raise InputError(f"{args.decoder}: has no system '{unknown[0]}'; it has {', '.join(offered)}")
    systems = {name: offered[name] for name in args.systems.split()}
    jobs: list[Job] = []
    for name, folder in find_sets(args.corpus, only=args.sets.split()).items():
        utterances = read_data_dir(folder)
        for block in words.blocks_of_lists(utterances) if args.task == "small" else [utterances]:
            own = tuple(sorted({u.text or "" for u in block})) if args.task == "small" else None
            jobs += [
                Job(name, len(jobs) + n, block[first : first + PART_SIZE], own)
                for n, first in enumerate(range(0, len(block), PART_SIZE))
            ]

    @PerJob
    def decoder_for(own: tuple[str, ...] | None, first: Utterance) -> "Decoder":
        lexicon = words.task_lexicon(args.corpus, args.task)
        decoder = load_recognizer().decoder({word: lexicon[word] for word in own} if own else lexicon)
        for stages in systems.values():  # Build the trees and load the models before any clock runs.
            decoder.run(words.recording_of(first, jobs[0].set_name), [replace(stage, stop_at=None) for stage in stages])
        return decoder

    def work(job: Job) -> None:
        decoder, lines = decoder_for(job.words, jobs[0].utterances[0]), []
        model = folder_of_model()
        aligner = model.network(model.manifest.roles.align) if model.manifest.roles.align else None
        with threadpool_limits(1):
            for utterance in job.utterances:
                recording = TimedRecording(*words.source_of(utterance, job.set_name))
                results = recognize(decoder, aligner, systems, recording)
                lines.append(json.dumps([utterance.key, recording.seconds, results]))
        write_lines(step.scratch / job.set_name / f"{job.number}.json", lines)

    step.parallel(jobs, work)
    for name in {job.set_name for job in jobs}:
        rows = sorted(json.loads(line) for path in (step.scratch / name).iterdir() for _, line in read_lines(path))
        for system, stages in systems.items():
            folder = step.out / system / words.task_name(args.corpus, args.task) / name
            audio = None if args.posteriors else sum(row[1] for row in rows)
            write_results(folder, {key: own[system] for key, _, own in rows}, audio, stages)
        for key in (key for key, _, own in rows if not all(result["words"] for result in own.values())):
            log.warning("warning: %s in %s is too short for any word; it counts as an error", key, name)


if __name__ == "__main__":
    step = Step(__doc__, parallel=True)
    step.add(
        "--task",
        choices=("small", "large", "all"),
        default="large",
        help="a set's own words, vocabulary.txt or lexicon.txt",
    )
    step.add("--systems", required=True, help="names of the systems to run")
    step.add("--sets", default="dev test rhyme", help="sets to decode")
    step.add("--posteriors", type=Path, action="append", default=[], help="output of make_decoder_posteriors.py")
    step.add("decoder", type=Path, help="output of tune_decoder.py")
    step.add("corpus", type=Path, help="output of local/prepare_words.py")
    step.run(decode)
