"""`afr spot` beside PocketSphinx's keyword search, on one recording that is joined from voices that training lacks.

Speech Commands' words are scattered among sentences of TIMIT, Switchboard and speechocean762. A detection is right if
its middle lies in an utterance whose transcript has the keyword, or a homophone, and no better one took that place.
"""

import re
import zlib
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import replace
from pathlib import Path
from sys import executable
from typing import NamedTuple

import numpy as np

from afr.io.audio import write_wav
from afr.io.datadir import AudioLoader, Utterance, read_data_dir
from afr.io.text import write_lines
from afr.language.english.dictionary import DATA, listed
from afr.training.spotter_tuning import Words, times_said
from afr.workflow.corpus import shuffled
from local.benchmark.measure import AFR, Inputs, Row, Timing, time_command
from local.prepare_children import read_sentences

RATE = 16000
COMMANDS = [(word,) for word in ("yes", "no", "up", "down", "left", "right", "on", "off", "stop", "go")]
_CLIPS, _CONVERSATION, _LEARNERS = 550, 420, 100  # utterances
_PHRASES, _LONG_WORDS = 40, 120
_UTTERANCES_A_CUT = 12
_PEAK = 0.3


class Scene(NamedTuple):
    """A recording, with each utterance's words, its end in samples, and whether it is a word said alone."""

    path: Path
    texts: list[Words]
    ends: np.ndarray
    is_clip: np.ndarray

    @property
    def hours(self) -> float:
        return float(self.ends[-1]) / RATE / 3600


class Judged(NamedTuple):
    """Detections, best first. A keyword is its place in a list, and `said` is (keywords, utterances)."""

    keywords: np.ndarray
    utterances: np.ndarray
    is_right: np.ndarray
    said: np.ndarray


def _some(utterances: Sequence[Utterance], count: int) -> list[Utterance]:
    by_key = {utterance.key: utterance for utterance in utterances}
    return [by_key[key] for key in shuffled(set(by_key))[:count]]


def join_scene(inputs: Inputs, split: str) -> Scene:
    def whole(corpus: str) -> list[Utterance]:
        return [u for part in ("train", "dev", "test") for u in read_data_dir(inputs.prepared / corpus / part)]

    clips = _some(read_data_dir(inputs.prepared / "commands/whole" / split), _CLIPS)
    conversation = [u for u in whole("stp") if zlib.crc32(u.speaker.encode()) % 2 == (split == "test")]
    learners = read_sentences(inputs.sources / "speechocean762")[split]
    chosen = [*clips, *whole("timit"), *_some(conversation, _CONVERSATION), *_some(learners, _LEARNERS)]
    chosen, load = _some(chosen, len(chosen)), AudioLoader(RATE)
    samples = [own * (_PEAK / max(np.abs(own).max(), 1e-3)) for own in map(load, chosen)]
    write_wav(path := inputs.scratch / "scene.wav", np.concatenate(samples), RATE)
    texts = [tuple(re.findall("[a-z']+", (u.text or "").lower())) for u in chosen]
    is_clip = np.isin([u.key for u in chosen], [u.key for u in clips])
    return Scene(path, texts, np.cumsum([len(own) for own in samples]), is_clip)


def _syllables(words: Words) -> int:
    return sum(phone[-1].isdigit() for word in words for phone in listed(word)[0])


def common_phrases(texts: Sequence[Words]) -> list[Words]:
    """Return the runs of one to three words, and of three or more syllables, that are said most often."""
    runs = Counter(text[at : at + size] for text in texts for size in (1, 2, 3) for at in range(len(text) - size + 1))
    fit = [run for run, _ in runs.most_common() if all(word.isalpha() and listed(word) for word in run)]
    return [run for run in fit if _syllables(run) >= 3][:_PHRASES]


def judge(table: str, keywords: Sequence[Words], scene: Scene) -> Judged:
    numbers = {" ".join(words): number for number, words in enumerate(keywords)}
    said = times_said(keywords, scene.texts, listed)
    left, judged = said.copy(), []
    rows = [line.split("\t") for line in table.splitlines()[1:]]
    for _, start, end, word, _ in sorted(rows, key=lambda row: -float(row[-1])):
        place = numbers[word], np.searchsorted(scene.ends[:-1], RATE * (float(start) + float(end)) / 2)
        judged.append((*place, left[place] > 0))
        left[place] -= 1
    found, utterances, is_right = map(np.array, zip(*judged))
    return Judged(found, utterances, is_right, said)


def misses_at(judged: Judged, keywords: range, counted: np.ndarray, false_alarms: int) -> float:
    """Return the percentage missed in the `counted` utterances, with each keyword's threshold at so many alarms."""
    hits = 0
    for keyword in keywords:
        own = judged.keywords == keyword
        is_kept = np.cumsum(~judged.is_right[own]) <= false_alarms
        hits += int((is_kept & judged.is_right[own] & counted[judged.utterances[own]]).sum())
    return float(100 - 100 * hits / judged.said[keywords][:, counted].sum())


def _at_equal_alarms(run: Timing, judged: Judged, keywords: range, counted: np.ndarray) -> Timing:
    few, more = (misses_at(judged, keywords, counted, alarms) for alarms in (1, 5))
    return replace(run, quality=f"{few:.1f}% missed at 1 false alarm a keyword, {more:.1f}% at 5")


def _by_default(scene: Scene) -> Row:
    common = [(word,) for word in (DATA / "common_words.txt").read_text("utf-8").split() if listed(word)]
    keywords = [words for words in common if _syllables(words) == 3][:_LONG_WORDS]
    write_lines(listing := scene.path.with_name("long_words.txt"), map(" ".join, keywords))
    run = time_command([*AFR, "spot", scene.path, "--words", listing])
    judged = judge(run.quality, keywords, scene)
    false_alarms, said = np.count_nonzero(~judged.is_right), judged.said.sum()
    quality = f"{false_alarms / len(keywords) / scene.hours:.2f} false alarms an hour for each"
    quality += f"; {100 - 100 * judged.is_right.sum() / said:.0f}% of {said} missed"
    job = f"`spot` {len(keywords)} common words of three syllables there, at the default threshold"
    return Row(job, "command", replace(run, quality=quality))


def rows(inputs: Inputs, split: str = "test") -> Iterator[Row]:
    scene = join_scene(inputs, split)
    keywords = [*COMMANDS, *common_phrases(scene.texts)]
    write_lines(listing := inputs.scratch / "both.txt", map(" ".join, keywords))
    write_lines(cuts := inputs.scratch / "cuts.txt", map(str, scene.ends[::-_UTTERANCES_A_CUT][::-1]))
    by_default = _by_default(scene)  # First, so that the search is compiled before it is compared.
    ours = time_command([*AFR, "spot", scene.path, "--words", listing, "--min-confidence", 0])
    peer = time_command([executable, "-m", "local.benchmark.sphinx_keywords", scene.path, listing, cuts])
    judged = judge(ours.quality, keywords, scene), judge(peer.quality, keywords, scene)
    whole = f"`spot` {len(keywords)} keywords in {60 * scene.hours:.0f} minutes"
    for name, own, counted in (
        (f"{whole}: {len(COMMANDS)} commands", range(len(COMMANDS)), scene.is_clip),
        (f"The same run: {_PHRASES} phrases and long words", range(len(COMMANDS), len(keywords)), ~scene.is_clip),
    ):
        job = f"{name}, said {judged[0].said[own][:, counted].sum()} times"
        our_side, their_side = (_at_equal_alarms(run, one, own, counted) for run, one in zip((ours, peer), judged))
        yield Row(job, "command", our_side, "PocketSphinx", their_side)
    yield by_default
