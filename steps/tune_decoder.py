#!/usr/bin/env python3
"""Tune a decoder's scorers, stages and rejection on dev, and write a model for `afr recognize`.

The settings name each model by its folder's name. Every --dev recording must be one word of the lexicon. The
last model is the one that analyses and aligns. The tuned numbers are in decoder.json.

example: steps/tune_decoder.py --config conf/paper_decoder.yaml --dev data/open/dev data/open/vocabulary.txt \\
           exp/open/networks/paper exp/open/paper
"""

from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path

from afr.errors import InputError
from afr.io.datadir import read_ctm, read_data_dir
from afr.io.lexicon import read_lexicon
from afr.io.settings import load_settings
from afr.recipe.step import Step

MOST_FROM_A_SET = 1000


def spoken_words(alignment: Path) -> Iterator[list[str]]:
    """Yield the phones of each word of an aligned set."""
    phones = read_ctm(alignment / "phones.ctm")
    for key, words in read_ctm(alignment / "words.ctm").items():
        for word in words:
            yield [phone.label for phone in phones[key] if word.start < (phone.start + phone.end) / 2 < word.end]


def tune(step: Step) -> None:
    from threadpoolctl import threadpool_limits

    from afr.io.decoder import Recogniser, write_recogniser
    from afr.recipe.posteriors import read_landmark_model
    from afr.recipe.words import recording_of, word_numbers
    from afr.search.cascade import DecoderSettings
    from afr.search.familiarity import count_triples
    from afr.search.rejection import Rejection
    from afr.search.tuning import Example, tune_rejection, tune_scorer, tune_systems

    threadpool_limits(1)  # The matrices are too small to share.
    args, settings = step.args, load_settings(DecoderSettings, step.args.config)
    if args.alignment:
        settings = replace(settings, triples=count_triples(spoken_words(args.alignment)))
    elif any(own.familiarity_cost and own.internal for own in settings.scorers.values()):
        raise InputError("familiarity_cost needs --alignment, the speech that the networks were trained on")
    models = {path.name: read_landmark_model(path) for path in args.models}
    lexicon = read_lexicon(args.lexicon, knows=next(iter(models.values())).phonology.readings)
    decoder = Recogniser(settings, models, Rejection()).decoder(lexicon)
    examples: list[Example] = []
    for folder in args.dev:
        utterances = read_data_dir(folder)
        utterances = utterances[:: -(-len(utterances) // MOST_FROM_A_SET)]
        examples += zip((recording_of(u, folder.name) for u in utterances), word_numbers(utterances, lexicon, folder))
    for name, scorer in settings.scorers.items():
        if scorer.model in models:
            tune_scorer(decoder, name, examples)
    settings = replace(settings, scorers=decoder.scorers, systems=tune_systems(decoder, settings, examples))
    write_recogniser(step.out, settings, tune_rejection(decoder, settings.verifier, examples), args.models)


if __name__ == "__main__":
    step = Step(__doc__, parallel=True)
    step.add_config()
    step.add("--dev", type=Path, action="append", required=True, help="data directory to tune on; may be repeated")
    step.add("--alignment", type=Path, help="the networks' training set, as align_flat_start.py wrote it")
    step.add("lexicon", type=Path, help="the words to choose among")
    step.add("models", type=Path, nargs="+", help="outputs of train_word_network.py or make_decoder_posteriors.py")
    step.run(lambda step: step.parallel([step], tune))
