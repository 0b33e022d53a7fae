"""What `afr adapt` gains for a voice and costs others, beside k-NN on the same hidden frames.

No speaker here served to choose a setting. Words are recognized alone, without rejection, among about 9,000 English
words or all 5,330 of the Mboshi corpus. A homophone is right. Words of sentences are cut where the model aligns them.
"""

import resource
import time
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from concurrent.futures import ProcessPoolExecutor
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path

import numpy as np
from threadpoolctl import threadpool_limits

import afr
from afr.acoustic.detector import SpeechDetector
from afr.acoustic.network import Network
from afr.acoustic.recording import Recording
from afr.io.audio import convert_samples, read_audio
from afr.io.datadir import AudioLoader, Utterance, read_data_dir, read_map, write_data_dir
from afr.io.lexicon import read_lexicon, write_lexicon
from afr.io.model import ModelFolder, default_model
from afr.language.english.dictionary import look_up
from afr.language.lexicon import CheckedLexicon
from afr.language.registry import pronouncer_of
from afr.records import Lexicon, phones_in
from afr.tasks.recognition import WordList
from afr.workflow.jobs import cores
from local import mboshi
from local.benchmark.measure import AFR, Inputs, Row, Timing, time_command
from local.benchmark.nearest_frames import with_neighbours
from local.evaluation.measure import spread
from local.evaluation.words import homophones
from local.prepare_children import read_sentences
from local.word_sets import RATE

HELD, OTHER, OTHER_VOICES = "words that it held", "other words", "other voices"
RIGHT_ONES, WRONG_ONES = "held words not accepted as such on their list", "other words accepted on it"
_LEARNERS, _COMMAND_SPEAKERS = 8, 10
_MINUTE, _FEWEST_TESTED, _MOST_TESTED = 60, 5, 50  # seconds, and sentences
_COMMANDS = ("yes", "no", "up", "down", "left", "right", "on", "off", "stop", "go")
_HELD_COMMANDS, _REPEATS, _ENOUGH_COMMANDS = 5, 3, 44
_STRANGERS = 50  # words by other voices, for each adapted model
_SHORTEST, _MARGIN = 0.25, 0.1  # seconds
_MBOSHI = "mdw"


@dataclass(frozen=True)
class Voice:
    """`given` is the speech to adapt to. `tested` is more by the same speaker, and `strangers` are other people."""

    given: Sequence[Utterance]
    tested: Sequence[Utterance]
    strangers: Sequence[Utterance]
    lexicon: Lexicon
    language: str = "en"


@dataclass(frozen=True)
class Outcome:
    """`errors` has, for each kind of word, rows of whether the model, the adapted model and k-NN got it wrong."""

    seconds_given: float
    timing: Timing
    knn_timing: Timing
    errors: dict[str, list[list[bool]]]


def _first_minute(sentences: Sequence[Utterance]) -> tuple[Sequence[Utterance], Sequence[Utterance]]:
    ends = np.cumsum([len(read_audio(Path(one.source), RATE)) / RATE for one in sentences[:_MOST_TESTED]])
    count = min(int(np.searchsorted(ends, _MINUTE)), len(sentences) - _FEWEST_TESTED)
    return sentences[:count], spread(sentences[count:], _MOST_TESTED)


def _with_strangers(voices: Sequence[Voice], inputs: Inputs, folder: str, choices: str) -> Iterator[Voice]:
    """Half of the strangers are of the same corpus, and half speak clear American English."""
    adapted = {voice.given[0].speaker for voice in voices}
    pools = [
        [u for u in read_data_dir(inputs.prepared / own) if u.speaker not in adapted] for own in (folder, "sets/test")
    ]
    strangers = [one for pool in pools for one in spread(pool, len(voices) * _STRANGERS // 2)]
    said = [*strangers, *(one for voice in voices for one in (*voice.given, *voice.tested))]
    lexicon = read_lexicon(inputs.prepared / choices) | look_up(word for one in said for word in _words(one))
    for number, voice in enumerate(voices):
        yield replace(voice, strangers=strangers[number :: len(voices)], lexicon=lexicon)


def learners(inputs: Inputs, count: int = _LEARNERS) -> Iterator[Voice]:
    root, voices = inputs.sources / "speechocean762", []
    sources, texts, speakers = (read_map(root / "test" / name) for name in ("wav.scp", "text", "utt2spk"))
    by_age = list(dict.fromkeys(one.speaker for one in read_sentences(root)["test"]))
    for speaker in by_age[:: len(by_age) // count][:count]:
        keys = sorted(key for key in speakers if speakers[key] == speaker)
        sentences = [Utterance(key, speaker, str(root / sources[key]), texts[key].lower()) for key in keys]
        voices.append(Voice(*_first_minute(sentences), [], {}))
    return _with_strangers(voices, inputs, "children/test", "children/choices.txt")


def commanders(inputs: Inputs, count: int = _COMMAND_SPEAKERS) -> Iterator[Voice]:
    """Every other speaker is heard tightly cut, at 8 kHz."""
    forms, voices = [read_data_dir(inputs.prepared / f"commands/{form}/test") for form in ("whole", "cut")], []
    speakers = [one.speaker for one in forms[0]]
    talkative = sorted(speaker for speaker in set(speakers) if speakers.count(speaker) >= _ENOUGH_COMMANDS)
    for number, speaker in enumerate(talkative[:count]):
        own = [one for one in forms[number % 2] if one.speaker == speaker]
        held = np.random.default_rng(number).choice(_COMMANDS, _HELD_COMMANDS, replace=False)
        given = [one for word in held for one in [one for one in own if one.text == word][:_REPEATS]]
        voices.append(Voice(given, [one for one in own if one not in given], [], {}))
    return _with_strangers(voices, inputs, "commands/whole/test", "commands/choices.txt")


def mboshi_speakers(inputs: Inputs) -> Iterator[Voice]:
    """Each is the other's stranger. The third speaker served to choose the settings."""
    root = inputs.sources / "mboshi"
    first, second = (
        _first_minute([Utterance(p.stem, name, str(p), mboshi.transcript(p)) for p in mboshi.recordings(root, name)])
        for name in ("abiayi", "kouarata")
    )
    lexicon = mboshi.lexicon(root)
    return (Voice(*own, other[1], lexicon, _MBOSHI) for own, other in ((first, second), (second, first)))


def _words(utterance: Utterance) -> list[str]:
    return (utterance.text or "").split()


def _cut_words(model: afr.Model, utterances: Iterable[Utterance], lexicon: Path) -> Iterator[tuple[str, np.ndarray]]:
    load = AudioLoader(RATE)
    for utterance in utterances:
        samples, text = load(utterance), utterance.text or ""
        if len(_words(utterance)) == 1:
            yield text, samples
            continue
        try:
            words = model.align(samples, text, sample_rate=RATE, lexicon=lexicon, details=False).words
        except afr.InputError:
            continue
        ends, starts = [0, *(word.end for word in words)], [*(word.start for word in words[1:]), np.inf]
        for (start, end, label), before, after in zip(words, ends, starts):
            if end - start >= _SHORTEST:
                start, end = max(start - _MARGIN, before), min(end + _MARGIN, after)
                yield label, samples[round(start * RATE) : round(end * RATE)]


def _recording(samples: np.ndarray, detector: SpeechDetector | None) -> Recording:
    return Recording("word", partial(convert_samples, samples, RATE), detector, assume_speech=True)


def measure(voice: Voice, scratch: Path, name: str | None = None) -> Outcome:
    threadpool_limits(1)
    name, lexicon = name or default_model(voice.language), scratch / "lexicon.txt"
    write_data_dir(scratch / "given", voice.given)
    write_lexicon(lexicon, voice.lexicon)
    options = ["--model", name, "--language", voice.language, "--lexicon", lexicon, "--jobs", 1]
    timing = time_command([*AFR, "adapt", scratch / "given", "--out", scratch / "model", *options])

    model, folder = afr.load_model(name, language=voice.language), ModelFolder(name, voice.language)
    recording = partial(_recording, detector=folder.detector())
    started, original = time.perf_counter(), folder.recognizer().for_phones(phones_in(voice.lexicon.values()))
    given = [(w, recording(own)) for w, own in _cut_words(model, voice.given, lexicon) if w in voice.lexicon]
    voting = {
        name: with_neighbours(own, [(one, [own.phonology.variants(tuple(voice.lexicon[w]))]) for w, one in given])
        for name, own in original.models.items()
        if isinstance(own, Network)
    }
    knn_timing = Timing(time.perf_counter() - started, resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1024)

    recognizers = (
        original,
        ModelFolder(scratch / "model", voice.language).recognizer(),
        replace(original, models=dict(voting)),
    )
    language, own_lexicon, right = (
        pronouncer_of(voice.language),
        CheckedLexicon(voice.lexicon),
        homophones(voice.lexicon),
    )
    held, errors = {word for one in voice.given for word in _words(one)}, defaultdict(list)
    lists = [WordList(own, language, None, own_lexicon) for own in recognizers]
    commands = [WordList(own, language, sorted(held), own_lexicon) for own in recognizers if held <= {*_COMMANDS}]
    for utterances in (voice.tested, voice.strangers):
        for word, samples in _cut_words(model, utterances, lexicon):
            if word in voice.lexicon:
                kind = OTHER_VOICES if utterances is voice.strangers else HELD if word in held else OTHER
                heard = recording(samples)
                errors[kind].append([own.recognize(heard, 1, False, None).word not in right(word) for own in lists])
                if commands and kind != OTHER_VOICES:
                    wanted, kind = (word, RIGHT_ONES) if word in held else (None, WRONG_ONES)
                    errors[kind].append([own.recognize(heard, 1, True, None).word != wanted for own in commands])
    seconds = sum(len(AudioLoader(RATE)(one)) for one in voice.given) / RATE
    return Outcome(seconds, timing, knn_timing, dict(errors))


def row(corpus: str, outcomes: Sequence[Outcome]) -> Row:
    def quality(column: int) -> str:
        parts = []
        for kind in (HELD, OTHER, OTHER_VOICES, RIGHT_ONES, WRONG_ONES):
            if found := [wrong for one in outcomes for wrong in one.errors.get(kind, ())]:
                rates = 100 * np.mean(found, axis=0)
                parts.append(f"{kind} {rates[0]:.1f}% to {rates[column]:.1f}% of {len(found)}")
        return "errors: " + "; ".join(parts)

    def mean(timings: Sequence[Timing], column: int) -> Timing:
        seconds, megabytes = np.mean([(own.seconds, own.megabytes) for own in timings], axis=0).tolist()
        return Timing(seconds, megabytes, quality(column))

    given = np.mean([one.seconds_given for one in outcomes])
    job = f"Adapt to {given:.0f} s of recordings, for each of {len(outcomes)} speakers of {corpus}"
    ours, knn = mean([one.timing for one in outcomes], 1), mean([one.knn_timing for one in outcomes], 2)
    return Row(job, "command", ours, "k-NN on hidden frames, in Python", knn)


def rows(inputs: Inputs) -> Iterator[Row]:
    """Each speaker has one core, and a new process."""
    corpora = {"speechocean762": learners, "Speech Commands": commanders, "Mboshi": mboshi_speakers}
    with ProcessPoolExecutor(cores(), max_tasks_per_child=1) as pool:
        for corpus, read in corpora.items():
            voices = list(read(inputs))
            folders = [inputs.scratch / f"{read.__name__}_{number}" for number in range(len(voices))]
            yield row(corpus, list(pool.map(measure, voices, folders)))
