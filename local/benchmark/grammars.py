"""Connected words under a JSGF grammar, beside PocketSphinx with the same grammar, from start to exit."""

import string
from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace
from itertools import islice
from pathlib import Path

from afr.commands.recognize import REJECTED
from afr.io.datadir import Utterance
from afr.io.text import read_lines, write_lines
from afr.language.english.dictionary import look_up
from afr.language.english.pronouncer import EnglishPronouncer
from afr.scoring.statistics import edit_counts
from local.benchmark.commands import PEER, run_recognize, run_sphinx, written_data
from local.benchmark.measure import Inputs, Row
from local.prepare_children import read_sentences

DIGITS = ("zero", "oh", "one", "two", "three", "four", "five", "six", "seven", "eight", "nine")
LETTERS = tuple(string.ascii_lowercase)
_LARGE_LOOP, _IN_LARGE_LOOP = 1000, 5  # words, and recordings
Heard = list[tuple[list[str], list[str]]]  # the words of each recording, and those that were found


def read_an4_test(root: Path) -> list[Utterance]:
    names, texts = (read_lines(root / "etc" / f"an4_test.{kind}") for kind in ("fileids", "transcription"))
    return [
        Utterance(
            Path(name).name, Path(name).parent.name, str(root / "wav" / f"{name}.wav"), text.split(" (")[0].lower()
        )
        for (_, name), (_, text) in zip(names, texts, strict=True)
    ]


def _within(words: Sequence[str], utterances: Sequence[Utterance]) -> list[Utterance]:
    return [utterance for utterance in utterances if set((utterance.text or "").split()) <= set(words)]


def _word_errors(heard: Heard) -> str:
    """The words of a rejected recording count as deleted."""
    errors, words = sum(sum(edit_counts(*pair)) for pair in heard), sum(len(said) for said, _ in heard)
    return f"{100 * errors / words:.1f}% word error ({errors} of {words})"


def _rejections(heard: Heard) -> str:
    return f"{100 * sum(not found for _, found in heard) / len(heard):.0f}% rejected"


def _row(
    inputs: Inputs, job: str, words: Sequence[str], utterances: Sequence[Utterance], quality: Callable[[Heard], str]
) -> Row:
    """The grammar is a loop of the words."""
    data = written_data(inputs, utterances)
    write_lines(data / "grammar.jsgf", ["#JSGF V1.0;", "grammar loop;", f"public <loop> = ({' | '.join(words)})+;"])
    runs = (
        run_recognize(data, "--grammar", data / "grammar.jsgf", "--jobs", 1),
        run_sphinx("grammar", data, look_up(words)),
    )
    timings = []
    for timing, found in runs:
        heard = [((one.text or "").split(), found[one.key].replace(REJECTED, "").split()) for one in utterances]
        timings.append(replace(timing, quality=quality(heard)))
    return Row(f"`recognize --grammar`: {len(utterances)} {job}", "command", timings[0], PEER, timings[1])


def rows(inputs: Inputs) -> Iterator[Row]:
    an4, learners = read_an4_test(inputs.sources / "an4"), read_sentences(inputs.sources / "speechocean762")["test"]
    digits, spelled = _within(DIGITS, an4), _within(LETTERS, an4)
    _row(inputs, "to compile the search", DIGITS, digits[:1], _word_errors)
    yield _row(inputs, "digit strings of an4", DIGITS, digits, _word_errors)
    yield _row(inputs, "spelled words of an4", LETTERS, spelled, _word_errors)
    yield _row(inputs, "digit strings of children who learn English", DIGITS, _within(DIGITS, learners), _word_errors)
    yield _row(inputs, "spelled words, with the grammar of digits", DIGITS, spelled, _rejections)
    common = (word for word in EnglishPronouncer.dictionary() if word.isalpha())
    words = list(dict.fromkeys([*DIGITS, *islice(common, _LARGE_LOOP)]))[:_LARGE_LOOP]
    yield _row(
        inputs, f"digit strings, in a loop of {len(words):,} words", words, digits[:_IN_LARGE_LOOP], _word_errors
    )
