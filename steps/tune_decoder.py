#!/usr/bin/env python3
"""Tune a decoder's scorers, stages and rejection on dev, and write a model for `afr recognize`.

The settings name each model by its folder's name. Every --dev recording must be one word of the lexicon. The
tuned numbers are in decoder.json.

example: steps/tune_decoder.py --config conf/paper_decoder.yaml --dev data/open/dev data/open/vocabulary.txt \\
           exp/open/networks/paper exp/open/paper
"""

from pathlib import Path

from afr.errors import InputError
from afr.io.settings import load_settings
from afr.workflow.one_job import as_one_job
from afr.workflow.options import positive
from afr.workflow.step import Step


def tune(step: Step) -> None:
    from afr.acoustic.network import Network
    from afr.decoding.cascade import DecoderSettings
    from afr.io.model import ModelFolder, Roles, combine_models
    from afr.workflow.posteriors import read_landmark_model
    from afr.workflow.tuning import TuningData, tune_decoder

    args, settings = step.args, load_settings(DecoderSettings, step.args.config)
    models = {path.name: read_landmark_model(path, args.language) for path in args.models}
    networks = {path.name: path for path in args.models if isinstance(models[path.name], Network)}
    if args.aligner and args.aligner not in networks:
        raise InputError(f"--aligner: no network is named '{args.aligner}'; there are: {', '.join(networks) or 'none'}")
    aligner = args.aligner or next(reversed(networks), "")
    detector = ModelFolder(args.detector).detector() if args.detector else None
    tuning = tune_decoder(
        settings,
        models,
        detector,
        TuningData(args.lexicon, args.dev, args.alignment, args.voices, args.language, args.most, args.noises),
    )
    roles = Roles(analyze=[aligner] if aligner else [], align=aligner, recognize=list(networks))
    combine_models(step.out, networks, roles, tuning=tuning, detector=args.detector, language=args.language)


if __name__ == "__main__":
    step = Step(__doc__, parallel=True)
    step.add_config()
    step.add("--dev", type=Path, action="append", required=True, help="data directory to tune on; may be repeated")
    step.add("--language", default="en", help="any other tag tunes composed networks for all languages but English")
    step.add(
        "--most", type=positive, default=1000, help="recordings from each --dev, and a quarter of those from --voices"
    )
    step.add("--aligner", metavar="NAME", help="the network that analyzes and aligns (default: the last)")
    step.add("--alignment", type=Path, help="the networks' aligned training set, or a folder of them")
    step.add("--detector", type=Path, help="output of train_speech_detector.py, to hear dev as `afr recognize` will")
    step.add(
        "--voices",
        type=Path,
        nargs=2,
        metavar=("DATA", "LEXICON"),
        help="words by many speakers, and noises without a transcript, to set the thresholds of rejection on",
    )
    step.add("--noises", type=Path, help="a data directory of further noises, to go with --voices")
    step.add("lexicon", type=Path, help="the words to choose among")
    step.add("models", type=Path, nargs="+", help="outputs of train_word_network.py or make_decoder_posteriors.py")
    step.run(as_one_job(tune, threaded=False))
