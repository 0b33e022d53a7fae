"""Decodes sets into sub-word units in parallel jobs, and measures the results."""

import json
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from afr.acoustic.network import Network
from afr.acoustic.weights import read_arrays
from afr.io.datadir import AudioLoader, Utterance, format_ctm
from afr.io.lexicon import read_lexicon
from afr.io.model import read_network
from afr.io.stamps import read_stamped
from afr.io.text import write_lines
from afr.phonology.folding import fold_phones
from afr.records import Interval, Lexicon
from afr.scoring.statistics import Bootstrap, edit_counts
from afr.search.subwords import Retriever, SubwordDecoder, SubwordSettings
from afr.search.transcripts import frame_scores
from afr.workflow.jobs import PerJob
from afr.workflow.sets import Part, read_part_results, split_into_parts, write_part_results
from afr.workflow.step import Step

_COHORT_SIZES = (1, 10, 50, 300)


@dataclass(frozen=True)
class SubwordDecoding:
    """The folders of a network and of its sub-word units, and any lexicon to retrieve words from."""

    network: Path
    subwords: Path
    lexicon: Path | None
    settings: SubwordSettings


class _Searchers(NamedTuple):
    decoder: SubwordDecoder
    retriever: Retriever | None


@PerJob
def _load(decoding: SubwordDecoding) -> tuple[Network, Lexicon]:
    network = read_network(decoding.network)
    return network, read_lexicon(decoding.lexicon, knows=network.phonology.knows) if decoding.lexicon else {}


@PerJob
def _searchers(decoding: SubwordDecoding) -> _Searchers:
    network, lexicon = _load(decoding)
    pieces = [tuple(piece) for piece in read_stamped(decoding.subwords / "pieces.json")["pieces"]]
    bigram = read_arrays(decoding.subwords / "bigram.npz")["log_probabilities"]
    retriever = Retriever(list(lexicon.values()), network.phonology) if lexicon else None
    return _Searchers(SubwordDecoder(pieces, bigram, network.phonology, decoding.settings), retriever)


def _decode_part(decoding: SubwordDecoding, load: AudioLoader, folder: Path, part: Part) -> None:
    network, lexicon = _load(decoding)
    decoder, retriever = _searchers(decoding)
    words, results = list(lexicon), {}
    for utterance in part.utterances:
        samples = load(utterance)
        hidden = network.hidden_chunks(network.front_end.features(samples))
        log_posteriors = network.frame_log_posteriors(hidden, len(samples) * 100 // network.front_end.rate)
        found = decoder.decode(frame_scores(log_posteriors, network.frame_log_priors))
        phones = [phone for piece in found.pieces for phone in piece.label.split("_")]
        cohort = [words[word] for word in retriever.rank(phones, _COHORT_SIZES[-1]).words] if retriever else []
        results[utterance.key] = {"pieces": found.pieces, "units": found.units, "cohort": cohort}
    write_part_results(folder, part, results)


def _measure(utterances: list[Utterance], results: dict[str, Any]) -> dict[str, list[float]]:
    """Return the bootstrap samples of each rate that the set allows."""
    bootstrap, rates = Bootstrap([u.speaker for u in utterances], np.arange(len(utterances))), {}
    if all(utterance.phones for utterance in utterances):
        references = [fold_phones(phone.label for phone in u.phones or ()) for u in utterances]
        errors = [
            sum(edit_counts(truth, fold_phones(results[u.key]["units"]))) for truth, u in zip(references, utterances)
        ]
        rates["error"] = bootstrap.mean(np.array(errors)) / bootstrap.mean(np.array([len(r) for r in references]))
    if all(results[u.key]["cohort"] and len((u.text or "").split()) == 1 for u in utterances):
        for size in _COHORT_SIZES:
            rates[f"miss_at_{size}"] = bootstrap.mean(
                np.array([u.text not in results[u.key]["cohort"][:size] for u in utterances])
            )
    return {metric: samples.round(5).tolist() for metric, samples in rates.items()}


def decode_sets(step: Step, decoding: SubwordDecoding, sets: dict[str, list[Utterance]]) -> None:
    """Write each set's units.ctm, measures.json and, given a lexicon, cohort."""
    network, lexicon = _load(decoding)
    load = AudioLoader(network.front_end.rate)
    step.parallel(split_into_parts(sets), partial(_decode_part, decoding, load, step.scratch))
    for name, utterances in sets.items():
        results = read_part_results(step.scratch, name)
        ctm = (line for key, own in results.items() for line in format_ctm(key, map(Interval._make, own["pieces"])))
        write_lines(step.out / name / "units.ctm", ctm)
        if lexicon:
            write_lines(step.out / name / "cohort", (" ".join([key, *own["cohort"]]) for key, own in results.items()))
        task = f"words_{len(lexicon)}" if lexicon else "phone"
        measures = {"set": name, "task": task, "n": len(utterances), "rates": _measure(utterances, results)}
        write_lines(step.out / name / "measures.json", [json.dumps(measures)])
