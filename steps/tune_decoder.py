#!/usr/bin/env python3
"""Tune a decoder's scorers, stages and rejection on dev, and write a model for `afr recognize`.

The settings name each model by its folder's name. Every --dev recording must be one word of the lexicon. The
last model is the one that analyses and aligns. The tuned numbers are in decoder.json.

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
from afr.recipe.step import Step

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

    from afr.io.decoder import Recogniser, write_recogniser
    from afr.io.model import read_detector
    from afr.recipe.posteriors import read_landmark_model
    from afr.recipe.words import recording_of, word_numbers
    from afr.search.alignment import NOISE
    from afr.search.cascade import DecoderSettings
    from afr.search.familiarity import count_triples
    from afr.search.rejection import Rejection
    from afr.search.rejection_tuning import LONG_LISTS, SHORT_LISTS, TrialSet, tune_rejection
    from afr.search.tuning import Example, tune_scorer, tune_systems

    threadpool_limits(1)  # The matrices are too small to share.
    args, settings = step.args, load_settings(DecoderSettings, step.args.config)
    spoken = list(spoken_words(args.alignment)) if args.alignment else []
    if not spoken and any(own.familiarity_cost and own.internal for own in settings.scorers.values()):
        raise InputError("familiarity_cost needs --alignment, the speech that the networks were trained on")
    settings = replace(settings, triples=count_triples(spoken) or settings.triples)
    models = {path.name: read_landmark_model(path) for path in args.models}
    detector = read_detector(args.detector) if args.detector else None
    knows = next(iter(models.values())).phonology.readings
    lexicon = read_lexicon(args.lexicon, knows=knows)
    decoder = Recogniser(settings, models, Rejection()).decoder(lexicon)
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
    recogniser = Recogniser(settings, models, Rejection(rivals=rivals))
    # A list cannot be longer than the lexicon; the first size that is stands for all the others.
    sizes = (*SHORT_LISTS, *LONG_LISTS)[: 1 + sum(size < len(lexicon) for size in (*SHORT_LISTS, *LONG_LISTS))]
    trial_sets = [TrialSet(decoder, examples, np.zeros(0, int), LONG_LISTS if args.voices else sizes)]
    if args.voices:
        folder, lexicon = args.voices[0], read_lexicon(args.voices[1], knows=knows)
        utterances = read_data_dir(folder)
        said = [utterance for utterance in utterances if utterance.text]
        truths = dict(zip((utterance.key for utterance in said), word_numbers(said, lexicon, folder)))
        voices = ((recording_of(u, folder.name, detector), truths.get(u.key)) for u in utterances)
        trial_sets.append(TrialSet(recogniser.decoder(lexicon), voices, np.unique([*truths.values()]), SHORT_LISTS))
    rejection = tune_rejection(trial_sets, settings, rivals, lambda: recogniser.rivals)
    write_recogniser(step.out, settings, rejection, args.models)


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
