#!/usr/bin/env python3
"""Decode any speech into sub-word units with times (units.ctm), knowing no word list.

With --lexicon, each result then retrieves a cohort of words, and miss rates are measured. A set with phones.ctm gets
its phone error, over TIMIT's usual 39 phones without silence.

example: steps/decode_subwords.py --lexicon words.txt exp/open/networks/fast exp/open/subwords data/open/test exp/units
"""

import json
from pathlib import Path
from typing import Any

import numpy as np

from afr.io.datadir import AudioLoader, Utterance, format_ctm, read_data_dir
from afr.io.lexicon import read_lexicon
from afr.io.settings import load_settings
from afr.io.text import read_lines, write_lines
from afr.phonology.folding import fold_phones
from afr.records import Interval
from afr.scoring.statistics import Bootstrap, edit_counts
from afr.workflow.jobs import PerJob
from afr.workflow.sets import Part, find_sets, split_into_parts
from afr.workflow.step import Step

COHORT_SIZES = (1, 10, 50, 300)


def measure(utterances: list[Utterance], results: dict[str, Any]) -> dict[str, list[float]]:
    """Return the bootstrap samples of each rate that the set allows."""
    bootstrap, rates = Bootstrap([u.speaker for u in utterances], np.arange(len(utterances))), {}
    if all(utterance.phones for utterance in utterances):
        references = [fold_phones(phone.label for phone in u.phones or ()) for u in utterances]
        errors = [
            sum(edit_counts(truth, fold_phones(results[u.key]["units"]))) for truth, u in zip(references, utterances)
        ]
        rates["error"] = bootstrap.mean(np.array(errors)) / bootstrap.mean(np.array([len(r) for r in references]))
    if all(results[u.key]["cohort"] and len((u.text or "").split()) == 1 for u in utterances):
        for size in COHORT_SIZES:
            rates[f"miss_at_{size}"] = bootstrap.mean(
                np.array([u.text not in results[u.key]["cohort"][:size] for u in utterances])
            )
    return {metric: samples.round(5).tolist() for metric, samples in rates.items()}


def decode(step: Step) -> None:
    from afr.acoustic.weights import read_arrays
    from afr.io.model import read_network
    from afr.io.stamps import read_stamped
    from afr.search.subwords import Retriever, SubwordDecoder, SubwordSettings
    from afr.search.transcripts import frame_scores

    args, settings = step.args, load_settings(SubwordSettings, step.args.config)
    load_network = PerJob(lambda: read_network(args.network))
    sets = {
        name: read_data_dir(path) for name, path in find_sets(args.data, only=args.sets and args.sets.split()).items()
    }
    if args.pool:
        sets = {args.pool: [utterance for own in sets.values() for utterance in own]}
    lexicon = read_lexicon(args.lexicon, knows=load_network().phonology.readings) if args.lexicon else {}
    words, load = list(lexicon), AudioLoader(load_network().front_end.rate)

    @PerJob
    def searchers() -> tuple[SubwordDecoder, Retriever | None]:
        pieces = [tuple(piece) for piece in read_stamped(args.subwords / "pieces.json")["pieces"]]
        bigram = read_arrays(args.subwords / "bigram.npz")["log_probabilities"]
        phonology = load_network().phonology
        retriever = Retriever(list(lexicon.values()), phonology) if lexicon else None
        return SubwordDecoder(pieces, bigram, phonology, settings), retriever

    def work(part: Part) -> None:
        network, (decoder, retriever), lines = load_network(), searchers(), []
        for utterance in part.utterances:
            samples = load(utterance)
            hidden = network.hidden_chunks(network.front_end.features(samples))
            pieces = network.frame_log_posteriors(hidden, len(samples) * 100 // network.front_end.rate)
            found = decoder.decode(frame_scores(pieces, network.frame_log_priors))
            phones = [phone for piece in found.pieces for phone in piece.label.split("_")]
            cohort = [words[word] for word in retriever.rank(phones, COHORT_SIZES[-1]).words] if retriever else []
            lines.append(json.dumps([utterance.key, {"pieces": found.pieces, "units": found.units, "cohort": cohort}]))
        write_lines(step.scratch / part.set_name / f"{part.number}.json", lines)

    step.parallel(split_into_parts(sets), work)
    for name, utterances in sets.items():
        files = (step.scratch / name).glob("*.json")
        results = dict(sorted(json.loads(line) for path in files for _, line in read_lines(path)))
        ctm = (line for key, own in results.items() for line in format_ctm(key, map(Interval._make, own["pieces"])))
        write_lines(step.out / name / "units.ctm", ctm)
        if lexicon:
            write_lines(step.out / name / "cohort", (" ".join([key, *own["cohort"]]) for key, own in results.items()))
        task = f"words_{len(lexicon)}" if lexicon else "phone"
        measures = {"set": name, "task": task, "n": len(utterances), "rates": measure(utterances, results)}
        write_lines(step.out / name / "measures.json", [json.dumps(measures)])


if __name__ == "__main__":
    step = Step(__doc__, parallel=True)
    step.add_config()
    step.add("--lexicon", type=Path, help="words to retrieve, after decoding")
    step.add("--sets", help="names of the sets to decode (default: all)")
    step.add("--pool", help="treat all the sets as one of this name")
    step.add("network", type=Path, help="output of train_word_network.py")
    step.add("subwords", type=Path, help="output of train_subwords.py")
    step.add("data", type=Path, help="data directory, or a folder of them")
    step.run(decode)
