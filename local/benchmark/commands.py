"""The three commands with the shipped model, beside PocketSphinx, from start to exit."""

import json
import shutil
import sys
from collections.abc import Iterator, Sequence
from dataclasses import replace
from functools import partial
from pathlib import Path

import numpy as np

import afr
from afr.io.audio import read_audio, write_wav
from afr.io.datadir import Utterance, read_data_dir, write_data_dir
from afr.io.lexicon import read_lexicon
from afr.io.text import write_lines
from afr.io.textgrid import read_textgrid
from afr.language.english.dictionary import look_up
from afr.language.lexicon import without_stress
from afr.records import Lexicon
from local.benchmark.measure import AFR, ROOT, Inputs, Row, Timing, error_rate, seconds_of, time_command, time_function
from local.benchmark.timit import boundary_accuracy, feature_f1, our_decisions, read_sample

RATE = 16000
PEER = "PocketSphinx"
_FILES = 1000
_PHONET_SECONDS = 600


def run_sphinx(job: str, data: Path, lexicon: Lexicon, repeats: int = 1) -> tuple[Timing, dict[str, str]]:
    lines = (
        f"{word}{f'({number})' * (number > 1)} {' '.join(phones)}"
        for word, own in without_stress(lexicon).items()
        for number, phones in enumerate(own, 1)
    )
    write_lines(data / "sphinx.dict", lines)
    command = [sys.executable, "-m", "local.benchmark.sphinx", job, data, data / "sphinx.dict"]
    run = time_command(command, repeats=repeats)
    return replace(run, quality=""), dict(line.split("\t") for line in run.quality.splitlines())


def _phonet(inputs: Inputs, data: Path, labelled: Sequence[Utterance] = ()) -> Timing | None:
    if not inputs.phonet:
        return None
    run = time_command([inputs.phonet, ROOT / "local/benchmark/phonet_peer.py", data])
    return replace(run, quality=feature_f1(labelled, json.loads(run.quality)) if labelled else "")


def written_data(inputs: Inputs, utterances: Sequence[Utterance]) -> Path:
    shutil.rmtree(inputs.scratch / "data", ignore_errors=True)
    write_data_dir(inputs.scratch / "data", utterances)
    return inputs.scratch / "data"


def run_recognize(data: Path, *options: object, repeats: int = 1) -> tuple[Timing, dict[str, str]]:
    run = time_command([*AFR, "recognize", data, *options], repeats=repeats)
    return replace(run, quality=""), {row[0]: row[2] for line in run.quality.splitlines() if (row := line.split("\t"))}


def _write(command: str, audio: Path, out: Path, *options: object, repeats: int = 1) -> Timing:
    return time_command([*AFR, command, audio, "--out", out, "--jobs", 1, *options], repeats=repeats, fresh=out)


def warm_call(name: str, audio: str, *arguments: str) -> tuple[float, str]:
    call = partial(getattr(afr, name), audio, *arguments)
    return float(np.median([seconds_of(call) for _ in range(21)])), ""


def short_file_rows(inputs: Inputs) -> Iterator[Row]:
    vocabulary, out = read_lexicon(inputs.sets / "vocabulary.txt"), inputs.scratch / "out"
    write_lines(words := inputs.scratch / "words.txt", vocabulary)
    word = read_data_dir(inputs.sets / "test")[0]
    data, listed = written_data(inputs, [word]), f"{len(vocabulary):,} words"
    yield Row("`--help`", "command", replace(time_command([*AFR, "--help"], repeats=5), quality=""))
    ours = _write("analyze", data, out, repeats=5)
    yield Row("`analyze` one word", "command", ours, "Phonet", _phonet(inputs, data))
    ours, theirs = _write("align", data, out, repeats=5), run_sphinx("align", data, look_up([word.text or ""]), 5)[0]
    yield Row("`align` one word", "command", ours, PEER, theirs)
    ours, theirs = run_recognize(data, "--words", words, repeats=5)[0], run_sphinx("recognize", data, vocabulary, 5)[0]
    yield Row(f"`recognize` one word among {listed}", "command", ours, PEER, theirs)
    yield Row("`recognize` one word among the whole dictionary", "command", run_recognize(data, repeats=3)[0])
    for name, *arguments in (["analyze"], ["align", word.text], ["recognize", words]):
        timing = time_function(warm_call, name, word.source, *arguments)
        yield Row(f"`{name}` one word, after a first call", "API", timing)


def recognition_rows(inputs: Inputs) -> Iterator[Row]:
    vocabulary, words = read_lexicon(inputs.sets / "vocabulary.txt"), inputs.scratch / "words.txt"
    write_lines(words, vocabulary)
    test, rough = read_data_dir(inputs.sets / "test"), inputs.scratch / "rough"
    time_command([ROOT / "steps/perturb_data.py", "--rate", RATE, written_data(inputs, test[::6]), rough])
    rhyme = read_data_dir(inputs.sets / "rhyme") if (inputs.sets / "rhyme").exists() else []
    options = ["--words", words, "--reject", "false"]
    for name, utterances, beside_peer in (  # The peer is slow, so it gets a part of each set.
        ("test words", test, False),
        ("rhyme words", rhyme, False),
        ("test words", test[:_FILES], True),
        ("test words, made rough,", read_data_dir(rough), True),
        ("rhyme words", rhyme[::5], True),
    ):
        if said := {u.key: u.text or "" for u in utterances}:
            data = written_data(inputs, utterances)
            runs = run_recognize(data, *options, "--jobs", 1), beside_peer and run_sphinx("recognize", data, vocabulary)
            ours, theirs = (replace(run[0], quality=error_rate(run[1], said)) if run else None for run in runs)
            assert ours
            job = f"`recognize` {len(said):,} {name} among {len(vocabulary):,}"
            yield Row(job, "command", ours, PEER, theirs)

    listed = test[: min(600, len(test) // 2)]
    write_lines(words, (u.text or "" for u in listed))
    data = written_data(inputs, test[: 2 * len(listed)])
    (timing, kept), forced = run_recognize(data, "--words", words, "--jobs", 1), run_recognize(data, *options)[1]
    lost = np.mean([kept[u.key] != u.text for u in listed if forced[u.key] == u.text])
    rejected = np.mean([kept[u.key] == "<none>" for u in test[len(listed) : 2 * len(listed)]])
    quality = f"{100 * rejected:.1f}% of the others rejected, {100 * lost:.1f}% of right answers lost"
    job = f"`recognize` {len(listed)} listed words and {len(listed)} others"
    yield Row(job, "command", replace(timing, quality=quality))


def _known_words(utterances: Sequence[Utterance]) -> tuple[list[Utterance], Lexicon]:
    """PocketSphinx guesses no pronunciations, so both sides get only what the dictionary covers."""
    lexicon = look_up({word for u in utterances for word in (u.text or "").split()})
    return [u for u in utterances if set((u.text or "").split()) <= lexicon.keys()], lexicon


def long_audio_rows(inputs: Inputs) -> Iterator[Row]:
    (utterances, lexicon), out = _known_words(read_data_dir(inputs.sets / "train")), inputs.scratch / "out"
    ends = np.cumsum([Path(u.source).stat().st_size / 2 / RATE for u in utterances])
    utterances = utterances[: 1 + int(np.searchsorted(ends, 3600))]
    data, length = written_data(inputs, utterances), f"{ends[len(utterances) - 1] / 60:.0f} minutes"
    theirs, job = run_sphinx("align", data, lexicon)[0], f"`align` {length} in {len(utterances)} files"
    yield Row(job, "command", one := _write("align", data, out), PEER, theirs)
    yield Row(f"{job}, with two jobs", "command", _write("align", data, out, "--jobs", 2), "One job", one)
    joined = inputs.scratch / "long.wav"
    write_wav(joined, np.concatenate([read_audio(Path(u.source), RATE) for u in utterances]), RATE)
    write_lines(joined.with_suffix(".txt"), (u.text or "" for u in utterances))
    yield Row(f"`align` {length} in one file", "command", _write("align", joined, out))
    for formats in ("textgrid", "csv"):
        timing = _write("analyze", joined, out, "--format", formats)
        yield Row(f"`analyze` {length} in one file, to {formats}", "command", timing)
    write_wav(joined, read_audio(joined, RATE)[: _PHONET_SECONDS * RATE], RATE)
    data = written_data(inputs, [Utterance("long", "long", str(joined))])
    ours, peer = _write("analyze", data, out), _phonet(inputs, data)
    yield Row(f"`analyze` its first {_PHONET_SECONDS} s", "command", ours, "Phonet", peer)


def timit_rows(inputs: Inputs) -> Iterator[Row]:
    sample, times = read_sample(inputs.timit)
    for number, utterance in enumerate(sample):  # The peers read only WAV.
        write_wav(path := inputs.scratch / f"timit{number}.wav", read_audio(Path(utterance.source), RATE), RATE)
        sample[number] = replace(utterance, source=str(path))
    (utterances, lexicon), out = _known_words(sample), inputs.scratch / "out"
    data = written_data(inputs, utterances)
    ours = _write("align", data, out)
    found = {path.stem: read_textgrid(path)[0].items for path in out.glob("*.TextGrid")}
    theirs, lines = run_sphinx("align", data, lexicon)
    wanted = {u.key: times[u.key] for u in utterances}
    ours = replace(ours, quality=boundary_accuracy(found, wanted))
    theirs = replace(theirs, quality=boundary_accuracy({k: json.loads(line) for k, line in lines.items()}, wanted))
    yield Row(f"`align` {len(utterances)} TIMIT sentences", "command", ours, PEER, theirs)
    data, quality = written_data(inputs, sample), feature_f1(sample, {u.key: our_decisions(u) for u in sample})
    ours, peer = replace(_write("analyze", data, out), quality=quality), _phonet(inputs, data, sample)
    yield Row(f"`analyze` {len(sample)} TIMIT sentences", "command", ours, "Phonet", peer)


def rows(inputs: Inputs) -> Iterator[Row]:
    yield from short_file_rows(inputs)
    if inputs.timit.exists():
        yield from timit_rows(inputs)
    yield from recognition_rows(inputs)
    yield from long_audio_rows(inputs)
