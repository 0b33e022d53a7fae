"""Calibrates a model's keyword spotting on data directories."""

from collections.abc import Sequence
from dataclasses import replace
from functools import cache
from pathlib import Path

import numpy as np

from afr.decoding.spotter import KeywordSet, SpotterCalibration, SpotterCalibrations
from afr.errors import InputError
from afr.io.datadir import AudioLoader, read_data_dir, read_map
from afr.io.lexicon import read_lexicon
from afr.io.model import DEFAULT_MODEL, ModelFolder
from afr.language.pronouncer import Pronouncer
from afr.language.registry import pronouncer_of
from afr.language.tags import IPA, is_english
from afr.phonology.rules import Phonology
from afr.records import Lexicon, phones_in
from afr.training.spotter_tuning import Search, Words, calibrate, draw_keywords, search, times_said
from afr.workflow.corpus import shuffled
from afr.workflow.step import log

_PEAKS = (0.15, 0.6)  # The voices of one recording differ in level, but less than those of different corpora.


def words_of(pronouncer: Pronouncer, text: str) -> Words:
    return tuple(word for token in pronouncer.readings(text) for word in token[0])


def count_syllables(phones: Sequence[str], phonology: Phonology) -> int:
    return sum(not phonology.vowels.isdisjoint(phonology.readings(phone)[0]) for phone in phones)


def _speech(data: Path, language: str, rate: int, minutes: float) -> list[tuple[str, np.ndarray]]:
    """Return the texts and samples of some of a data directory's utterances in one language."""
    languages = read_map(data / "utt2lang") if (data / "utt2lang").exists() else {}
    utterances = {u.key: u for u in read_data_dir(data) if u.text and languages.get(u.key, language) == language}
    if not utterances:
        raise InputError(f"{data}: has no transcribed speech in '{language}'; give another directory or tag")
    load, chosen, wanted = AudioLoader(rate), [], 60 * minutes * rate
    for key in shuffled(set(utterances)):
        chosen.append((utterances[key].text or "", load(utterances[key])))
        if (wanted := wanted - len(chosen[-1][1])) <= 0:
            break
    return chosen


def _search(model: ModelFolder, language: str, folders: Sequence[Path], minutes: float, count: int) -> Search:
    """Search all of a language's speech for the keywords of each folder."""
    recognizer, random = model.recognizer(), np.random.default_rng(0)
    own: Lexicon = {}
    for folder in folders if language == IPA else ():
        own |= read_lexicon(folder / "lexicon.txt")
    rate = model.network(model.manifest.roles.recognize[0]).front_end.rate
    parts = [_speech(folder, language, rate, minutes) for folder in folders]
    pronouncer = pronouncer_of(language)([text for part in parts for text, _ in part], own, recognizer.phonology)
    read, pronounce = cache(lambda text: words_of(pronouncer, text)), pronouncer.word
    drawn = (draw_keywords([read(text) for text, _ in part], pronounce, count, random) for part in parts)
    keywords = list(dict.fromkeys(keyword for some in drawn for keyword in some))
    speech = [utterance for part in parts for utterance in part]
    texts, samples = zip(*(speech[number] for number in random.permutation(len(speech))))
    levelled = [one * np.float32(random.uniform(*_PEAKS) / max(np.abs(one).max(), 1e-3)) for one in samples]

    pronunciations = [pronouncer.text(" ".join(keyword)) for keyword in keywords]
    recognizer = recognizer.for_phones(phones_in(pronunciations))
    start = SpotterCalibration(rivals=recognizer.rejection.rivals)
    prepared = KeywordSet(recognizer, pronunciations, SpotterCalibrations(start, start))
    said = times_said(keywords, [*map(read, texts)], pronounce)
    syllables = [count_syllables(one[0], recognizer.phonology) for one in pronunciations]
    detector = model.detector() or ModelFolder(DEFAULT_MODEL).detector()
    found = search(prepared, detector, levelled, said, syllables, random)
    log.info("%s: %d keywords, said %d times; %d candidates", language, len(keywords), said.sum(), len(found.trials))
    return found


def tune_spotter(model: Path, speech: Sequence[tuple[str, Path]], minutes: float, count: int) -> SpotterCalibrations:
    """`speech` has data directories with their languages. Each gives up to `minutes`, and about `count` keywords."""
    calibrations = {}
    for name, english in (("english", True), ("others", False)):
        languages = list(dict.fromkeys(language for language, _ in speech if is_english(language) == english))
        if not languages:
            raise InputError(f"--speech: none is {'English' if english else 'in another language'}; add some")
        folder = ModelFolder(model, languages[0])
        searches = [
            _search(folder, language, [data for own, data in speech if own == language], minutes, count)
            for language in languages
        ]
        calibrations[name] = replace(calibrate(SpotterCalibration(), searches), rivals=folder.tuning().rejection.rivals)
        log.info("%s: threshold %g, weights %s", name, calibrations[name].threshold, calibrations[name].weights)
    return SpotterCalibrations(**calibrations)
