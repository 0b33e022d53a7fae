#!/usr/bin/env python3
"""Give English utterances that have no text a transcript by Whisper, and write a data directory.

Utterances with text pass through. Of the others, those are dropped whose transcript is doubtful, that last over 28 s,
or that utt2lang puts in another language. The file model_labelled lists the new transcripts' utterances, each with the
mean log probability of its tokens. Whisper base (290 MB) is downloaded once.

example: steps/transcribe.py data/open/corpora data/open/speech
"""

from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING

from afr.errors import InputError
from afr.io.datadir import AudioLoader, Utterance, read_data_dir, read_map, write_data_dir
from afr.io.text import write_lines
from afr.training.model_labels import is_credible, without_silent_ends
from afr.workflow.jobs import PerJob
from afr.workflow.sets import find_sets
from afr.workflow.step import Step, log

if TYPE_CHECKING:
    from afr.acoustic.transcriber import Transcriber

RATE = 16000
_SHARD = 768  # utterances: enough to fill batches of like length


@PerJob
def load_transcriber(name: str, device: str) -> "Transcriber":
    try:
        from afr.acoustic.transcriber import Transcriber
    except ImportError:
        raise InputError(f"transcribing needs {name}; install afr with the extra [whisper]") from None
    return Transcriber(name, device)


def transcribe_shard(step: Step, name: str, shard: tuple[int, list[Utterance]]) -> None:
    (number, utterances), load = shard, AudioLoader(RATE)
    transcriber = load_transcriber(step.args.model, step.args.device)
    found = transcriber.transcribe([without_silent_ends(load(utterance)) for utterance in utterances])
    lines = (f"{u.key} {transcript.log_probability:.3f} {transcript.text}" for u, transcript in zip(utterances, found))
    write_lines(step.scratch / f"transcripts.{name}.{number}", lines)


def transcribe(step: Step) -> None:
    for name, folder in find_sets(step.args.data).items():
        transcribe_set(step, folder, name)


def transcribe_set(step: Step, data: Path, name: str) -> None:
    utterances = read_data_dir(data)
    languages = read_map(data / "utt2lang") if (data / "utt2lang").exists() else {}
    kept, scores = [u for u in utterances if u.text], {}
    wanted = [u for u in utterances if not u.text and languages.get(u.key, "en").split("-")[0] == "en"]
    shards = list(enumerate(wanted[first : first + _SHARD] for first in range(0, len(wanted), _SHARD)))
    step.parallel(shards, partial(transcribe_shard, step, name))
    for number, shard in shards:
        found = read_map(step.scratch / f"transcripts.{name}.{number}")
        for utterance in shard:
            score, _, text = found[utterance.key].partition(" ")
            if float(score) >= step.args.min_log_probability and is_credible(text):
                kept.append(replace(utterance, text=text))
                scores[utterance.key] = score
    if not kept:
        raise InputError(f"{data}: no utterance got a credible transcript; give English speech in pieces under 28 s")
    log.info("%s: labelled %d utterances and dropped %d", name or data, len(scores), len(utterances) - len(kept))
    write_data_dir(step.out / name, kept)
    write_lines(step.out / name / "utt2lang", sorted(f"{u.key} {languages.get(u.key, 'en')}" for u in kept))
    write_lines(step.out / name / "model_labelled", (f"{key} {score}" for key, score in scores.items()))


if __name__ == "__main__":
    step = Step(__doc__, parallel=True, device=True)
    step.add("--model", default="openai/whisper-base", help="a multilingual Whisper: its name or its folder")
    step.add("--min-log-probability", type=float, default=-0.5, help="the least mean of a transcript's tokens")
    step.add("data", type=Path, help="data directory, or a folder of them")
    step.run(transcribe)
