#!/usr/bin/env python3
"""Calibrate a model's score for each phone, and its choice of what was heard, as a part for join_models.py.

Each recording is aligned with its own words, and again with a phone changed. English is pronounced from CMUdict.

example: steps/calibrate_diagnosis.py --dev data/open/dev --voices data/open/commands/dev \\
           --languages data/open/languages/dev data/open/languages/lexicon.txt \\
           exp/open/decoders/english exp/open/decoders/universal exp/open/diagnosis
"""

from collections import Counter, defaultdict
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import TYPE_CHECKING

import numpy as np

from afr.io.datadir import Utterance, read_data_dir
from afr.records import Pronunciations
from afr.workflow.one_job import as_one_job
from afr.workflow.options import positive
from afr.workflow.step import Step, log

if TYPE_CHECKING:
    from afr.io.model import ModelFolder
    from afr.training.diagnosis_tuning import Trial

Pronounce = Callable[[str], Pronunciations]
_MOST_OF_A_TEXT = 25  # recordings, so that a few commands do not stand for the language


def _chosen(folder: Path, most: int, pronounce: Pronounce) -> list[Utterance]:
    utterances, seen, chosen = read_data_dir(folder), Counter[str](), []
    for place in np.random.default_rng(0).permutation(len(utterances)):
        seen[text := utterances[place].text or ""] += 1
        if text and seen[text] <= _MOST_OF_A_TEXT and all(map(pronounce, text.split())):
            chosen.append(utterances[place])
    return chosen[:most]


def _trials(
    model: "ModelFolder", folder: Path, most: int, pronounce: Pronounce, pairs: dict[str, int]
) -> Iterator["Trial"]:
    """In a set that is not English, each speaker has a language of their own."""
    from afr.decoding.rivals import Opinion
    from afr.training.diagnosis_tuning import Example, trials_of
    from afr.workflow.words import recording_of

    roles, detector, random = model.manifest.roles, model.detector(), np.random.default_rng(0)
    networks = [model.network(name) for name in dict.fromkeys([roles.align, *roles.recognize])]
    utterances, languages = _chosen(folder, most, pronounce), defaultdict[str, Counter[str]](Counter)
    log.info("%s: %d recordings", folder, len(utterances))
    said = [(u, (u.text or "").split(), languages["" if pairs else u.speaker]) for u in utterances]
    for _, words, language in said:
        language.update(phone for word in words for phone in pronounce(word)[0])
    for utterance, words, language in said:
        recording = recording_of(utterance, folder.name, detector)
        asked = networks if len(words) == 1 else networks[:1]
        opinions = [Opinion(network, network.encode(recording)) for network in asked]
        yield from trials_of(Example(opinions, words, list(map(pronounce, words)), language), pairs, random)


def calibrate(step: Step) -> None:
    from afr.decoding.diagnosis import Calibrations
    from afr.io.diagnosis import write_calibrations
    from afr.io.lexicon import read_lexicon
    from afr.io.model import ANY_LANGUAGE, ModelFolder
    from afr.language.english.dictionary import DATA, listed
    from afr.training.diagnosis_tuning import fit_calibration, phone_pairs

    args, model = step.args, ModelFolder(step.args.english)
    common = (DATA / "common_words.txt").read_text("utf-8").split()
    pairs = phone_pairs(own[0] for own in map(listed, common) if own)
    dev = [trial for folder in args.dev for trial in _trials(model, folder, args.most, listed, pairs)]
    english = fit_calibration(dev, list(_trials(model, args.voices, 2 * args.most, listed, pairs)), pairs)
    folder, lexicon = args.languages[0], read_lexicon(args.languages[1])
    trials = _trials(ModelFolder(args.others, ANY_LANGUAGE), folder, 2 * args.most, lambda w: lexicon.get(w, []), {})
    write_calibrations(step.out, Calibrations(english, fit_calibration([], list(trials), {})))


if __name__ == "__main__":
    step = Step(__doc__, parallel=True)
    step.add("--dev", type=Path, action="append", default=[], help="English words or sentences; may be repeated")
    step.add("--voices", type=Path, required=True, help="English words by many speakers, which set the threshold")
    step.add("--languages", type=Path, nargs=2, required=True, metavar=("DATA", "LEXICON"), help="words in others")
    step.add("--most", type=positive, default=300, help="recordings from each --dev, and half of those from the others")
    step.add("english", type=Path, help="output of tune_decoder.py")
    step.add("others", type=Path, help="the same, for all other languages")
    step.run(as_one_job(calibrate, threaded=False))
