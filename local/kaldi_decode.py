#!/usr/bin/env python3
"""Recognize the large task with one of Kaldi's systems, timing everything from the audio to the words.

example: local/kaldi_decode.py --lang exp/kaldi/lang tri3b exp/kaldi/tri3b data/open exp/decode/kaldi_tri3b
"""

import json
from pathlib import Path

from afr.io.datadir import read_data_dir, read_map
from afr.io.lexicon import read_lexicon
from afr.io.text import read_text, write_lines
from afr.workflow.corpus import wav_seconds
from afr.workflow.jobs import training_threads
from afr.workflow.one_job import as_one_job
from afr.workflow.sets import find_sets
from afr.workflow.step import Step
from local.kaldi import features, lang
from local.kaldi.programs import Kaldi, processor_seconds

RATE = 8000  # of the prepared corpus
SEARCH = "--acoustic-scale=0.1 --allow-partial=true"
LATTICE_POSTERIORS = "lattice-to-post --acoustic-scale=0.1 ark:lattice.PART ark:-"


def decoding_commands(kind: str, beam: float) -> list[str]:
    """Return the commands that lead from mfcc.PART to words.PART."""
    main = f"{SEARCH} --beam={beam} --lattice-beam=6 --max-active=7000 model/final.mdl HCLG.fst"
    commands = [features.transform_command(kind, ".", "model")]
    if kind in ("tri3b", "nnet"):
        first = f"{SEARCH} --beam={beam - 3} --lattice-beam=6 --max-active=2000 model/final.alimdl HCLG.fst"
        commands += [
            f"gmm-latgen-faster {first} ark:feats.PART ark:lattice.PART",
            features.adapt_command(
                LATTICE_POSTERIORS, "model/final.mdl", ".", "feats", "feats", unadapted_model="model/final.alimdl"
            ),
        ]
    if kind == "nnet":
        commands.append(f"""nnet-forward --no-softmax=true --class-frame-counts=model/priors \
            --feature-transform=model/input.nnet model/final.nnet ark:feats.PART ark:- |
            latgen-faster-mapped {main} ark:- ark:lattice.PART""")
    else:
        commands.append(f"gmm-latgen-faster {main} ark:feats.PART ark:lattice.PART")
    if kind == "tri3b":  # Adapt again on the better hypotheses, and rescore.
        commands += [
            features.adapt_command(LATTICE_POSTERIORS, "model/final.mdl", ".", "feats", "feats"),
            "gmm-rescore-lattice model/final.mdl ark:lattice.PART ark:feats.PART ark:next.PART",
            "mv next.PART lattice.PART",
        ]
    return [*commands, "lattice-best-path --acoustic-scale=0.1 ark:lattice.PART ark,t:words.PART"]


def decode(step: Step) -> None:
    args = step.args
    kaldi = Kaldi(step.scratch / "kaldi", training_threads(), lang=args.lang, model=args.model)
    vocabulary = read_lexicon(args.data / "vocabulary.txt")
    words = dict(enumerate(vocabulary, 1))
    lang.write_one_word_graph(kaldi, vocabulary, 1 if args.kind == "mono" else 3)
    task = json.loads(read_text(args.data / "tasks.json"))["large"]
    for name, folder in find_sets(args.data, only=args.sets.split()).items():
        utterances, started = read_data_dir(folder), processor_seconds()
        parts = features.write_mfccs(kaldi, utterances)
        kaldi.run_parts("\n".join(decoding_commands(args.kind, args.beam)), parts)
        seconds = processor_seconds() - started
        found = {key: value for part in parts for key, value in read_map(kaldi.folder / f"words.{part}").items()}
        lines = (" ".join([u.key, *(words[int(word)] for word in found.get(u.key, "").split())]) for u in utterances)
        write_lines(step.out / task / name / "text", lines)
        audio = sum(wav_seconds(Path(u.source), RATE) for u in utterances)
        write_lines(step.out / task / name / "costs.json", [json.dumps({"audio": audio, "cpu": seconds})])


if __name__ == "__main__":
    step = Step(__doc__, parallel=True)
    step.add("--lang", type=Path, required=True, help="output of kaldi_train.py lang")
    step.add("--beam", type=float, default=13, help="decoding beam; an unadapted first pass uses 3 less")
    step.add("--sets", default="dev test rhyme", help="sets to decode")
    step.add("kind", choices=("mono", "tri1", "tri2b", "tri3b", "nnet"))
    step.add("model", type=Path, help="output of kaldi_train.py")
    step.add("data", type=Path, help="the prepared corpus")
    step.run(as_one_job(decode))
