#!/usr/bin/env python3
"""Cut single words from speechocean762's test set, whose speakers are children and adults who learn English.

A model aligns every other sentence, and two of its longer words are kept. Their group is the speaker's age. The
speakers go to dev and test in turn, in order of age. The whole sentences are listed in `sentences`.

example: local/prepare_children.py SOURCES/speechocean762 data/open/sets/vocabulary.txt data/open/children
"""

import argparse
from collections.abc import Sequence
from dataclasses import replace
from functools import partial
from pathlib import Path

from afr.errors import InputError
from afr.io.audio import read_audio
from afr.io.datadir import Utterance, read_map, write_data_dir
from afr.language.english.dictionary import look_up
from afr.model import load_model
from afr.records import Interval
from afr.workflow.corpus import shuffled
from afr.workflow.sets import Part, read_part_results, split_into_parts, write_part_results
from afr.workflow.step import Step, log
from local.word_sets import RATE, with_clip, write_english_lists, write_word_sets

ADULTS = "adults"
_WORDS_OF_A_SENTENCE, _FEWEST_PHONES = 2, 3
_SHORTEST, _MARGIN = 0.3, 0.1  # seconds


def age_group(age: int) -> str:
    return "ages-6-to-9" if age < 10 else "ages-10-to-15" if age < 16 else ADULTS


def read_sentences(root: Path) -> dict[str, list[Utterance]]:
    sources, texts, speakers, ages = (read_map(root / "test" / n) for n in ("wav.scp", "text", "utt2spk", "spk2age"))
    sets: dict[str, list[Utterance]] = {"dev": [], "test": []}
    try:
        for place, speaker in enumerate(sorted(set(speakers.values()), key=lambda name: (int(ages[name]), name))):
            group = age_group(int(ages[speaker]))
            sets["test" if place % 2 else "dev"] += [
                Utterance(f"{speaker}-{key}", speaker, str(root / sources[key]), texts[key].lower(), group=group)
                for key in sorted(key for key in speakers if speakers[key] == speaker)[::2]
            ]
    except (KeyError, ValueError) as error:
        raise InputError(f"{root / 'test'}: an age, text or recording is missing ({error}); restore it") from None
    return sets


def words_to_cut(key: str, words: Sequence[Interval]) -> list[Interval]:
    """Return some of a sentence's longer words, each with a little of any pause beside it."""
    known, found = look_up(word.label for word in words), {}
    ends, starts = [0, *(word.end for word in words)], [*(word.start for word in words[1:]), float("inf")]
    for number, ((start, end, label), before, after) in enumerate(zip(words, ends, starts)):
        if label in known and len(known[label][0]) >= _FEWEST_PHONES and round(end - start, 3) >= _SHORTEST:
            found[f"{key} {number}"] = Interval(max(start - _MARGIN, before), min(end + _MARGIN, after), label)
    return sorted(found[name] for name in shuffled(set(found))[:_WORDS_OF_A_SENTENCE])


def _align(step: Step, part: Part) -> None:
    model, found = load_model(step.args.model), {}
    for sentence in part.utterances:
        try:
            found[sentence.key] = model.align(sentence.source, sentence.text or "").words
        except InputError as error:
            log.warning("warning: left out: %s", error)
    write_part_results(step.scratch, part, found)


def prepare(step: Step) -> None:
    load_model(step.args.model)  # A wrong name fails here, and not in each job.
    sentences = read_sentences(Path(step.args.corpus))
    step.parallel(split_into_parts(sentences), partial(_align, step))
    sets: dict[str, list[Utterance]] = {name: [] for name in sentences}
    for name, own in sentences.items():
        write_data_dir(step.out / "sentences" / name, own)
        aligned = read_part_results(step.scratch, name)
        for sentence in (sentence for sentence in own if sentence.key in aligned):
            samples, words = read_audio(Path(sentence.source), RATE), [Interval(*w) for w in aligned[sentence.key]]
            for number, (start, end, word) in enumerate(words_to_cut(sentence.key, words)):
                utterance = replace(sentence, key=f"{sentence.key}-{number}", text=word)
                sets[name].append(with_clip(step, utterance, samples[round(start * RATE) : round(end * RATE)]))
    write_word_sets(step, sets, step.args.corpus)
    write_english_lists(step.out, sets, step.args.vocabulary)


def _inputs(args: argparse.Namespace) -> list[Path]:
    return [Path(args.corpus, "test"), Path(args.model)]


if __name__ == "__main__":
    step = Step(__doc__, parallel=True)
    step.add("--model", default="english", help="the name or folder of the model that finds the words")
    step.add("corpus", help="the folder that holds test and WAVE")
    step.add("vocabulary", type=Path, help="a lexicon of other words to choose among")
    step.run(prepare, also_reads=_inputs)
