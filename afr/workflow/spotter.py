"""Calibrates a model's keyword spotting on data directories."""

from collections.abc import Sequence
from functools import cache
from pathlib import Path

import numpy as np

from afr.decoding.spotter import KeywordSet, SpotterCalibration, SpotterCalibrations
from afr.errors import InputError
from afr.io.datadir import AudioLoader, read_data_dir, read_map
from afr.io.lexicon import read_lexicon
from afr.io.model import DEFAULT_MODEL, ModelFolder
from afr.language.english.carriers import carriers
from afr.language.pronouncer import Pronouncer
from afr.language.registry import pronouncer_of
from afr.language.tags import IPA, is_english
from afr.phonology.rules import Phonology
from afr.records import Lexicon, phones_in
from afr.training.spotter_tuning import Search, Speech, Words, calibrate, draw_keywords, search, times_said
from afr.workflow.corpus import shuffled
from afr.workflow.step import log

_PEAKS = (0.15, 0.6)  # The voices of one recording differ in level, but less than those of different corpora.


def _words_of(pronouncer: Pronouncer, text: str) -> Words:
    return tuple(word for token in pronouncer.readings(text) for word in token[0])


def _syllables(phones: Sequence[str], phonology: Phonology) -> int:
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
        own |= read_lexicon(folder.absolute().parent / "lexicon.txt")
    rate = model.network(model.manifest.roles.recognize[0]).front_end.rate
    parts = [_speech(folder, language, rate, minutes) for folder in folders]
    pronouncer = pronouncer_of(language)([text for part in parts for text, _ in part], own, recognizer.phonology)
    read, pronounce = cache(lambda text: _words_of(pronouncer, text)), pronouncer.word
    drawn = (draw_keywords([read(text) for text, _ in part], pronounce, count, random) for part in parts)
    keywords = list(dict.fromkeys(keyword for some in drawn for keyword in some))
    speech = [utterance for part in parts for utterance in part]
    texts, samples = zip(*(speech[number] for number in random.permutation(len(speech))))
    levelled = [one * np.float32(random.uniform(*_PEAKS) / max(np.abs(one).max(), 1e-3)) for one in samples]

    pronunciations = [pronouncer.text(" ".join(keyword)) for keyword in keywords]
    recognizer = recognizer.for_phones(phones_in(pronunciations))
    start = SpotterCalibration(rivals=recognizer.rejection.rivals)
    longer = carriers(pronunciations, recognizer.phonology)
    prepared = KeywordSet(recognizer, pronunciations, longer, SpotterCalibrations(start, start))
    said = times_said(keywords, [*map(read, texts)], pronounce)
    syllables = [_syllables(one[0], recognizer.phonology) for one in pronunciations]
    detector = model.detector() or ModelFolder(DEFAULT_MODEL).detector()
    is_alone = np.array([len(read(text)) == 1 for text in texts])
    found = search(prepared, detector, Speech(levelled, is_alone, said), syllables)
    log.info("%s: %d keywords, said %d times; %d candidates", language, len(keywords), said.sum(), len(found.trials))
    return found


def tune_spotter(
    models: Sequence[Path], speech: Sequence[tuple[str, Path]], minutes: float, count: int
) -> SpotterCalibrations:
    """The `models` are for English and for other languages.

    `speech` has data directories with their languages. Each gives up to `minutes`, and about `count` keywords.
    """
    calibrations = {}
    for name, english, model in zip(("english", "others"), (True, False), models):
        languages = list(dict.fromkeys(language for language, _ in speech if is_english(language) == english))
        if not languages:
            raise InputError(f"--speech: none is {'English' if english else 'in another language'}; add some")
        folder = ModelFolder(model, languages[0])
        searches = [
            _search(folder, language, [data for own, data in speech if own == language], minutes, count)
            for language in languages
        ]
        calibrations[name] = calibrate(SpotterCalibration(rivals=folder.tuning().rejection.rivals), searches)
        log.info("%s: threshold %g, weights %s", name, calibrations[name].threshold, calibrations[name].weights)
    return SpotterCalibrations(**calibrations)
