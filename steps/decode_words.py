#!/usr/bin/env python3
"""Recognise isolated words with some of a tuned decoder's systems.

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
from afr.recipe.jobs import PerJob
from afr.recipe.sets import find_sets
from afr.recipe.step import Step, log

if TYPE_CHECKING:
    from afr.search.cascade import Decoder, Stage
    from afr.search.listening import Recording

PART_SIZE = 300
NBEST = 10


@dataclass(frozen=True)
class Job:
    set_name: str
    number: int
    utterances: list[Utterance]
    words: tuple[str, ...] | None  # the small task's own words


def align_word(decoder: "Decoder", recording: "Recording", word: int) -> dict[str, list]:
    from afr.models.runtime import Network
    from afr.search.transcripts import align_words, frame_scores

    network = next((model for model in reversed(decoder.models.values()) if isinstance(model, Network)), None)
    if not network:
        return {}
    frames = len(recording.samples(network.rate)) * 100 // network.rate
    scores = frame_scores(network, [recording.hidden(network)], frames)
    found = align_words(network.phonology, scores, [decoder.words[word]], [decoder.pronunciations[word]])
    return {"words.ctm": found.words, "phones.ctm": found.phones}


def recognise(decoder: "Decoder", systems: dict[str, list["Stage"]], recording: "Recording") -> dict[str, Any]:
    """Return each system's result. A system is charged for all that it uses, even if another computed it."""
    results = {}
    for name, stages in systems.items():
        recording.used.clear()
        outcome = decoder.run(recording, stages)
        ranking = outcome.ranking
        results[name] = {
            "cpu": sum(recording.used.values()) + sum(cost.seconds for cost in outcome.costs),
            "stages": [[cost.seconds, cost.nodes] for cost in outcome.costs],
            "words": [decoder.words[word] for word in ranking.words],
            "scores": ranking.scores[:NBEST].tolist(),
        }
        for best in ranking.words[:1]:
            results[name] |= recording.remember(("ctm", best), lambda: align_word(decoder, recording, best))  # noqa: B023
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

    from afr.io.decoder import Recogniser, read_recogniser
    from afr.recipe import words
    from afr.recipe.posteriors import read_landmark_model

    args = step.args

    @PerJob
    def load_recogniser() -> Recogniser:
        recogniser = read_recogniser(args.decoder)
        recogniser.models.update({path.name: read_landmark_model(path) for path in args.posteriors})
        return recogniser

    offered = load_recogniser().settings.systems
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
        decoder = load_recogniser().decoder({word: lexicon[word] for word in own} if own else lexicon)
        for stages in systems.values():  # Build the trees and load the models before any clock runs.
            decoder.run(words.recording_of(first, jobs[0].set_name), [replace(stage, stop_at=2) for stage in stages])
        return decoder

    def work(job: Job) -> None:
        decoder, lines = decoder_for(job.words, jobs[0].utterances[0]), []
        with threadpool_limits(1):
            for utterance in job.utterances:
                recording = words.recording_of(utterance, job.set_name)
                results = recognise(decoder, systems, recording)
                lines.append(json.dumps([utterance.key, len(recording.samples(8000)) / 8000, results]))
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
