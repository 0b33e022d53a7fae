#!/usr/bin/env python3
"""Tune a decoder's scorers, stages and rejection on dev, and write a model for `afr recognize`.

The settings name each model by its folder's name. Every --dev recording must be one word of the lexicon. The
last model is the one that analyzes and aligns. The tuned numbers are in decoder.json.

example: steps/tune_decoder.py --config conf/paper_decoder.yaml --dev data/open/dev data/open/vocabulary.txt \\
           exp/open/networks/paper exp/open/paper
"""

from collections import Counter
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path

from afr.errors import InputError
from afr.io.datadir import read_ctm, read_data_dir
from afr.io.lexicon import read_lexicon
from afr.io.settings import load_settings
from afr.workflow.step import Step

MOST_FROM_A_SET = 1000
RIVALS = 4000


def spoken_words(alignment: Path) -> Iterator[list[str]]:
    """Yield the phones of each word of an aligned set."""
    phones = read_ctm(alignment / "phones.ctm")
    for key, words in read_ctm(alignment / "words.ctm").items():
        for word in words:
            yield [phone.label for phone in phones[key] if word.start < (phone.start + phone.end) / 2 < word.end]


def tune(step: Step) -> None:
    import numpy as np
    from threadpoolctl import threadpool_limits

    from afr.acoustic.network import Network
    from afr.decoding.cascade import DecoderSettings
    from afr.decoding.recognizer import Recognizer, Tuning
    from afr.decoding.rejection import Rejection
    from afr.io.model import ModelFolder, Roles, combine_models
    from afr.search.alignment import NOISE
    from afr.training.decoder_tuning import Example, tune_scorer, tune_systems
    from afr.training.ngrams import count_triples
    from afr.training.rejection_tuning import LONG_LISTS, SHORT_LISTS, TrialSet, tune_rejection
    from afr.workflow.posteriors import read_landmark_model
    from afr.workflow.words import recording_of, word_numbers

    threadpool_limits(1)  # The matrices are too small to share.
    args, settings = step.args, load_settings(DecoderSettings, step.args.config)
    spoken = list(spoken_words(args.alignment)) if args.alignment else []
    if not spoken and any(own.internal_lm_weight and own.internal for own in settings.scorers.values()):
        raise InputError("internal_lm_weight needs --alignment, the speech that the networks were trained on")
    settings = replace(settings, triples=count_triples(spoken) or settings.triples)
    models = {path.name: read_landmark_model(path) for path in args.models}
    detector = ModelFolder(args.detector).detector() if args.detector else None
    knows = next(iter(models.values())).phonology.readings
    lexicon = read_lexicon(args.lexicon, knows=knows)
    decoder = Recognizer(settings, models, Rejection()).decoder(lexicon)
    examples: list[Example] = []
    for folder in args.dev:
        utterances = read_data_dir(folder)
        utterances = utterances[:: -(-len(utterances) // MOST_FROM_A_SET)]
        recordings = (recording_of(utterance, folder.name, detector) for utterance in utterances)
        examples += zip(recordings, word_numbers(utterances, lexicon, folder))
    for name, scorer in settings.scorers.items():
        if scorer.model in models:
            tune_scorer(decoder, name, examples)
    settings = replace(settings, scorers=decoder.scorers, systems=tune_systems(decoder, settings, examples))

    common = Counter(" ".join(phones) for phones in spoken if phones and NOISE not in phones)
    rivals = [phones for phones, _ in common.most_common(RIVALS)]
    recognizer = Recognizer(settings, models, Rejection(rivals=rivals))
    # A list cannot be longer than the lexicon; the first size that is stands for all the others.
    sizes = (*SHORT_LISTS, *LONG_LISTS)[: 1 + sum(size < len(lexicon) for size in (*SHORT_LISTS, *LONG_LISTS))]
    trial_sets = [TrialSet(decoder, examples, np.zeros(0, int), LONG_LISTS if args.voices else sizes)]
    if args.voices:
        folder, lexicon = args.voices[0], read_lexicon(args.voices[1], knows=knows)
        utterances = read_data_dir(folder)
        said = [utterance for utterance in utterances if utterance.text]
        truths = dict(zip((utterance.key for utterance in said), word_numbers(said, lexicon, folder)))
        voices = ((recording_of(u, folder.name, detector), truths.get(u.key)) for u in utterances)
        trial_sets.append(TrialSet(recognizer.decoder(lexicon), voices, np.unique([*truths.values()]), SHORT_LISTS))
    rejection = tune_rejection(trial_sets, settings, rivals, lambda: recognizer.rivals)
    networks = {path.name: path for path in args.models if isinstance(models[path.name], Network)}
    last = list(networks)[-1:]
    roles = Roles(analyze=last, align="".join(last), recognize=list(networks))
    combine_models(step.out, networks, roles, tuning=Tuning(settings, rejection), detector=args.detector)


if __name__ == "__main__":
    step = Step(__doc__, parallel=True)
    step.add_config()
    step.add("--dev", type=Path, action="append", required=True, help="data directory to tune on; may be repeated")
    step.add("--alignment", type=Path, help="the networks' training set, as align_flat_start.py wrote it")
    step.add("--detector", type=Path, help="output of train_speech_detector.py, to hear dev as `afr recognize` will")
    step.add(
        "--voices",
        type=Path,
        nargs=2,
        metavar=("DATA", "LEXICON"),
        help="words by many speakers, and noises without a transcript, to tune the rejection of short lists on",
    )
    step.add("lexicon", type=Path, help="the words to choose among")
    step.add("models", type=Path, nargs="+", help="outputs of train_word_network.py or make_decoder_posteriors.py")
    step.run(lambda step: step.parallel([step], tune))
