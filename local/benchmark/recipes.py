"""The recipes' steps and word systems beside Kaldi and Whisper, and the demos from start to end."""

import json
import time
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path

import numpy as np

from afr.calls import recognize
from afr.io.archive import read_archive
from afr.io.audio import read_audio
from afr.io.datadir import read_data_dir, read_map, write_data_dir
from afr.io.lexicon import read_lexicon
from afr.io.text import read_text, write_lines
from afr.language.spelling import fold
from afr.model import load_model
from local.benchmark.measure import ROOT, Inputs, Row, Timing, error_rate, seconds_of, time_command, time_function
from local.kaldi.lang import write_one_word_graph
from local.kaldi.programs import Kaldi, search_path

WHISPER = "openai/whisper-base"
_WHISPER_FILES = 60


def mfcc_rows(inputs: Inputs) -> Iterator[Row]:
    config, data, out = (inputs.scratch / name for name in ("mfcc.yaml", "mfcc_data", "mfcc"))
    write_lines(config, ["{rate: 16000, use_energy: true, snip_edges: true}"])
    train, ark = read_data_dir(inputs.sets / "train"), inputs.scratch / "kaldi.ark"
    kaldi = ["env", f"PATH={search_path()}", "compute-mfcc-feats", "--dither=0", f"scp:{data}/wav.scp", f"ark:{ark}"]
    step = [ROOT / "steps/make_feats.py", "--config", config, data, out]
    for utterances in (train[:1], train):
        write_data_dir(data, utterances)
        ours, theirs = time_command([*step, "--nj", 1], repeats=3, fresh=out), time_command(kaldi, repeats=3)
        pairs = zip(read_archive(out / "feats.scp"), read_archive(ark))
        gaps, frames = np.array([(np.abs(own - other).max(), len(own)) for (_, own), (_, other) in pairs]).T
        job = f"MFCCs from WAV to archive, {frames.sum() / 100:,.0f} s"
        yield Row(job, "step", replace(ours, quality=f"differ by at most {gaps.max():.3f}"), "Kaldi", theirs)
    yield Row(f"{job}, with two jobs", "step", time_command([*step, "--nj", 2], repeats=3, fresh=out), "One job", ours)


def _decoded(run: Timing, folder: Path, said: dict[str, str]) -> Timing:
    """Return a decoding step's own count of the processor time from audio to words."""
    [costs] = folder.rglob("costs.json")
    return Timing(
        json.loads(read_text(costs))["cpu"], run.megabytes, error_rate(read_map(costs.with_name("text")), said)
    )


def fast_rows(inputs: Inputs) -> Iterator[Row]:
    exp, sets, out = inputs.word_exp, inputs.word_sets, inputs.scratch / "decode"
    said = read_map(sets / "test/text")
    job = f"`fast`, audio to words: {len(said):,} among {len(read_lexicon(sets / 'vocabulary.txt')):,}"
    kaldi = [ROOT / "local/kaldi_decode.py", "--lang", exp / "kaldi/lang", "tri3b", exp / "kaldi/tri3b", sets, out]
    whole_kaldi = time_command([*kaldi, "--sets", "test"], fresh=out)
    theirs = _decoded(whole_kaldi, out, said)
    step = [ROOT / "steps/decode_words.py", "--systems", "fast", "--sets", "test", exp / "fast", sets, out]
    whole = time_command([*step, "--nj", 1], fresh=out)
    yield Row(job, "step", _decoded(whole, out, said), "Kaldi tri3b", theirs)
    yield Row("The same with start-up, graph and our alignments", "step", whole, "Kaldi tri3b", whole_kaldi)
    yield Row("The same with two jobs", "step", time_command([*step, "--nj", 2], fresh=out), "One job", whole)


def hear_words(model: str, sets: str) -> tuple[float, str]:
    """Time a sample of the test words, after a first that loads everything."""
    test, lexicon = read_data_dir(Path(sets, "test")), Path(sets, "vocabulary.txt")
    utterances = test[:: max(1, len(test) // _WHISPER_FILES)]

    def ours(path: str) -> str:
        return recognize(path, lexicon=lexicon, reject=False, model=model).word or ""

    def whisper(path: str) -> str:
        features = processor(read_audio(Path(path), 16000), sampling_rate=16000, return_tensors="pt").input_features
        tokens = network.generate(features, language="en", task="transcribe", max_new_tokens=12)
        return fold(processor.batch_decode(tokens, skip_special_tokens=True)[0]).strip(" .,!?")

    if model == WHISPER:
        import transformers

        from afr.acoustic.hub import WEIGHTS
        from afr.acoustic.pretrained import load_part

        processor = load_part(transformers.WhisperProcessor, model, ["preprocessor_config.json", "tokenizer.json"])
        network = load_part(transformers.WhisperForConditionalGeneration, model, [WEIGHTS, "generation_config.json"])
    else:
        from afr.acoustic.encoder import load_pretrained
        from afr.io.model import ModelFolder

        for rescorer in ModelFolder(model).tuning().settings.rescorers.values():
            load_pretrained(rescorer).score_words(np.zeros(8000, np.float32), ["a"], 0)
    hear = whisper if model == WHISPER else ours
    hear(utterances[0].source)
    started = time.perf_counter()
    found = {utterance.key: hear(utterance.source) for utterance in utterances}
    seconds = time.perf_counter() - started
    return seconds, f"{error_rate(found, {u.key: u.text or '' for u in utterances})} on {len(utterances)}"


def prepare_list(model: str, lexicon: str) -> tuple[float, str]:
    load_model(model).word_list(["yes"])  # loads the compiled code
    return seconds_of(lambda: load_model(model).word_list(None, lexicon)), ""


def build_graph(exp: str, lexicon: str, scratch: str) -> tuple[float, str]:
    kaldi = Kaldi(Path(scratch, "graph"), 1, lang=Path(exp, "kaldi/lang"), model=Path(exp, "kaldi/tri3b"))
    return seconds_of(lambda: write_one_word_graph(kaldi, read_lexicon(Path(lexicon)), 3)), ""


def demo_rows(inputs: Inputs) -> Iterator[Row]:
    for recipe in ("stp", "phonebook"):
        both_cores = ["env", "-u", "AFR_THREADS", "-u", "OMP_NUM_THREADS", "-u", "OPENBLAS_NUM_THREADS"]
        command = [*both_cores, ROOT / "egs" / recipe / "run.sh", "--nj", 2, "--work-dir", inputs.scratch / recipe]
        for run in ("first", "second"):
            timing = replace(time_command(command), quality="")
            yield Row(f"The demo of `egs/{recipe}` on two cores, {run} run", "recipe", timing)


def rows(inputs: Inputs) -> Iterator[Row]:
    exp, lexicon = inputs.word_exp, inputs.word_sets / "vocabulary.txt"
    yield from mfcc_rows(inputs)
    yield from fast_rows(inputs)
    ours, theirs = (time_function(hear_words, model, inputs.word_sets) for model in (exp / "accurate", WHISPER))
    yield Row("`accurate`, audio to words", "API", ours, "whisper-base, with no list", theirs)
    ours, theirs = (
        time_function(prepare_list, exp / "fast", lexicon),
        time_function(build_graph, exp, lexicon, inputs.scratch),
    )
    yield Row(f"A new list of {len(read_lexicon(lexicon)):,} words, ready to decode", "API", ours, "Kaldi", theirs)
    yield from demo_rows(inputs)
