#!/usr/bin/env python3
"""Train one of Kaldi's systems with Kaldi's programs. `lang` comes first; each later kind starts from the one before.

example: local/kaldi_train.py --config conf/kaldi.yaml lang data/open exp/kaldi/lang
         local/kaldi_train.py --config conf/kaldi.yaml --lang exp/kaldi/lang mono exp/kaldi/lang exp/kaldi/mono
"""

import re
import shutil
from dataclasses import dataclass, field
from pathlib import Path

from afr.errors import InputError
from afr.io.datadir import read_data_dir, read_map
from afr.io.lexicon import read_lexicon
from afr.io.settings import load_settings
from afr.io.text import read_lines, write_lines
from afr.records import Lexicon
from afr.workflow.corpus import shuffled
from afr.workflow.jobs import training_threads
from afr.workflow.one_job import as_one_job
from afr.workflow.step import Step
from local.kaldi import features, lang, nnet
from local.kaldi.gmm import GmmSize, GmmTrainer
from local.kaldi.nnet import NnetSize
from local.kaldi.programs import Kaldi, search_path

SHORT_UTTERANCES = 500
CONTEXT = 5


@dataclass(frozen=True)
class KaldiSettings:
    mono: GmmSize = field(default=GmmSize(gaussians=1000, passes=40))
    tri1: GmmSize = field(default=GmmSize(gaussians=10000, passes=35, leaves=2000))
    tri2b: GmmSize = field(default=GmmSize(gaussians=15000, passes=35, leaves=2500))
    tri3b: GmmSize = field(default=GmmSize(gaussians=15000, passes=35, leaves=2500))
    nnet: NnetSize = field(default=NnetSize((512, 512, 256), "ParametricRelu", rate=0.0008, epochs=6))


def prepare_lang(kaldi: Kaldi, data: Path, out: Path) -> None:
    utterances, lexicon = read_data_dir(data / "train"), read_lexicon(data / "lexicon.txt")
    lang.write_phones(kaldi, lexicon)
    spoken = sorted({word for u in utterances for word in (u.text or "").split()} & lexicon.keys())
    used: Lexicon = {lang.UNKNOWN: [("<spn>",)], **{word: lexicon[word] for word in spoken}}
    lang.write_lexicon_fst(kaldi, ".", used, disambiguate=False)
    number = {word: str(index) for index, word in enumerate(used, 1)}
    lines = {u.key: " ".join([u.key, *(number.get(word, "1") for word in (u.text or "").split())]) for u in utterances}
    sizes = {u.key: Path(u.source).stat().st_size for u in utterances}
    short = set(sorted(sizes, key=sizes.__getitem__)[:SHORT_UTTERANCES])
    for part in features.write_mfccs(kaldi, utterances):
        keys = list(read_map(kaldi.folder / f"utt2spk.{part}"))
        write_lines(out / f"text.{part}", (lines[key] for key in keys))
        write_lines(out / f"short_text.{part}", (lines[key] for key in keys if key in short or key == keys[0]))
    kaldi.keep(out, "*.int", "phones.txt", "topo", "L.fst", "mfcc.*", "utt2spk.*", "spk2utt.*")


def train_hybrid(kaldi: Kaldi, size: NnetSize) -> None:
    """Train a network on tri3b's adapted features and alignments."""
    inputs = 40 * (2 * CONTEXT + 1)
    splice = f"<Splice> <InputDim> 40 <OutputDim> {inputs} <BuildVector> -{CONTEXT}:{CONTEXT} </BuildVector>"
    write_lines(kaldi.folder / "splice", [splice])
    messages = kaldi.run("""cp previous/{tree,final.mdl,final.alimdl,final.mat} .
        cat previous/adapted.* | copy-feats ark:- ark,scp:all.ark,all.scp
        cat previous/ali.* | ali-to-pdf final.mdl ark:- ark:pdfs
        ali-to-post ark:pdfs ark:targets
        nnet-initialize splice splice.nnet
        nnet-forward splice.nnet scp:all.scp ark:- | compute-cmvn-stats ark:- - | cmvn-to-nnet - - |
          nnet-concat splice.nnet - input.nnet
        gmm-info final.mdl >&2""")
    pdfs = int(re.findall(r"number of pdfs (\d+)", messages)[0])
    kaldi.run(f"analyze-counts --binary=false --counts-dim={pdfs} ark:pdfs priors")
    lines = shuffled({line for _, line in read_lines(kaldi.folder / "all.scp")})
    write_lines(kaldi.folder / "held_out.scp", lines[: len(lines) // 30 + 1])
    write_lines(kaldi.folder / "training.scp", lines[len(lines) // 30 + 1 :])
    nnet.initialize(kaldi, inputs, pdfs, size)
    options = "--feature-transform=input.nnet --randomizer-size=200000"
    nnet.train(kaldi, size, ["scp:training.scp", "ark:targets"], ["scp:held_out.scp", "ark:targets"], options)


def train(step: Step) -> None:
    args, settings = step.args, load_settings(KaldiSettings, step.args.config)
    search_path()
    if args.kind != "lang" and not args.lang:
        raise InputError(f"{args.kind} needs --lang")
    shutil.rmtree(step.scratch / "kaldi", ignore_errors=True)
    kaldi = Kaldi(step.scratch / "kaldi", training_threads(), lang=args.lang or args.previous, previous=args.previous)
    if args.kind == "lang":
        prepare_lang(kaldi, args.previous, step.out)
    elif args.kind == "nnet":
        train_hybrid(kaldi, settings.nnet)
        kaldi.keep(step.out, "tree", "final.*", "input.nnet", "priors")
    else:
        parts = sorted(int(path.suffix[1:]) for path in args.lang.glob("mfcc.*"))
        GmmTrainer(kaldi, args.kind, getattr(settings, args.kind), parts).train()
        kaldi.keep(step.out, "tree", "final.*", "ali.*", "adapted.*")
    kaldi.keep(step.out, "kaldi.log")


if __name__ == "__main__":
    step = Step(__doc__, parallel=True)
    step.add_config()
    step.add("--lang", type=Path, help="output of the kind lang")
    step.add("kind", choices=("lang", "mono", "tri1", "tri2b", "tri3b", "nnet"))
    step.add("previous", type=Path, help="the prepared corpus for lang; else the output of the kind before")
    step.run(as_one_job(train))
