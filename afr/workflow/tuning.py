"""Tunes a word decoder on data directories: its scorers, then its stages, then its rejection."""

from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np
from threadpoolctl import threadpool_limits

from afr.acoustic.detector import SpeechDetector
from afr.acoustic.network import Network
from afr.acoustic.recording import LandmarkModel
from afr.decoding.cascade import DecoderSettings
from afr.decoding.recognizer import Recognizer, Tuning
from afr.decoding.rejection import Rejection
from afr.errors import InputError
from afr.io.datadir import Utterance, read_ctm, read_data_dir, read_map
from afr.io.lexicon import read_lexicon
from afr.language.tags import is_english
from afr.phonology.ipa import units_of
from afr.records import Interval, Lexicon, phones_in
from afr.search.alignment import NOISE
from afr.training.decoder_tuning import Example, tune_scorer, tune_systems
from afr.training.ngrams import count_per_million, count_triples
from afr.training.rejection_tuning import LONG_LISTS, SHORT_LISTS, TrialSet, tune_rejection
from afr.workflow.sets import find_sets
from afr.workflow.words import recording_of, word_numbers

_VOICES_PER_DEV = 4  # thresholds need more recordings than weights do
_RIVALS = 4000


@dataclass(frozen=True)
class TuningData:
    """`dev` holds words of `lexicon`, and `alignment` the networks' training speech.

    `voices` is a data directory of words by many speakers and of noises, and its lexicon. `noises` has more.
    """

    lexicon: Path
    dev: Sequence[Path]
    alignment: Path | None = None
    voices: Sequence[Path] | None = None
    language: str = "en"
    most: int = 1000
    noises: Path | None = None


def _spoken_words(alignment: Path, english: bool) -> Iterator[list[str]]:
    """Yield the phones of each word of some aligned sets: those in English, or else those in other languages."""
    for folder in find_sets(alignment, "words.ctm").values():
        languages = read_map(folder / "utt2lang") if (folder / "utt2lang").exists() else None
        phones = read_ctm(folder / "phones.ctm")
        for key, words in read_ctm(folder / "words.ctm").items():
            if languages is None or is_english(languages[key]) == english:
                yield from (_phones_within(word, phones[key]) for word in words)


def _phones_within(word: Interval, phones: Sequence[Interval]) -> list[str]:
    return [phone.label for phone in phones if word.start < (phone.start + phone.end) / 2 < word.end]


def _evenly(folder: Path, most: int) -> list[Utterance]:
    utterances = read_data_dir(folder)
    return [utterances[place] for place in np.unique(np.arange(most) * len(utterances) // most)]


def _examples(folder: Path, most: int, lexicon: Lexicon, detector: SpeechDetector | None) -> Iterator[Example]:
    utterances = _evenly(folder, most)
    recordings = (recording_of(utterance, folder.name, detector) for utterance in utterances)
    return zip(recordings, word_numbers(utterances, lexicon, folder))


def _voice_trials(
    folder: Path, data: TuningData, lexicon: Lexicon, recognizer: Recognizer, detector: SpeechDetector | None
) -> TrialSet:
    """A recording without a transcript is a noise."""
    utterances = _evenly(folder, _VOICES_PER_DEV * data.most) + (_evenly(data.noises, data.most) if data.noises else [])
    said = [utterance for utterance in utterances if utterance.text]
    truths = dict(zip((utterance.key for utterance in said), word_numbers(said, lexicon, folder)))
    examples = ((recording_of(u, folder.name, detector), truths.get(u.key)) for u in utterances)
    return TrialSet(recognizer.decoder(lexicon), examples, np.unique([*truths.values()]), _list_sizes(len(lexicon)))


def _is_in_core(phones: str, models: dict[str, LandmarkModel]) -> bool:
    """A rival must not need a unit that only some lists give a network."""
    cores = [own.card.phone_set.core for own in models.values() if isinstance(own, Network)]
    return all(unit in core for core in cores if core for phone in phones.split() for unit in units_of(phone))


def _list_sizes(words: int) -> tuple[int, ...]:
    """A list cannot be longer than the lexicon; the first size that is stands for all the others."""
    sizes = (*SHORT_LISTS, *LONG_LISTS)
    shorter = sum(size < words for size in sizes)
    return sizes[: shorter + 1]


def tune_decoder(
    settings: DecoderSettings, models: dict[str, LandmarkModel], detector: SpeechDetector | None, data: TuningData
) -> Tuning:
    threadpool_limits(1)  # The matrices are too small to share.
    spoken = list(_spoken_words(data.alignment, is_english(data.language))) if data.alignment else []
    if not spoken and any(own.internal_lm_weight and own.internal for own in settings.scorers.values()):
        raise InputError("internal_lm_weight needs --alignment, the speech that the networks were trained on")
    if settings.prior.share:
        if not spoken:
            raise InputError("prior needs --alignment, in which to count the words")
        settings = replace(settings, prior=replace(settings.prior, per_million=count_per_million(spoken)))
    if is_english(data.language):  # The strings of phones in the training languages say little of another's.
        settings = replace(settings, triples=count_triples(spoken) or settings.triples)
    knows = next(iter(models.values())).phonology.knows
    lexicon = read_lexicon(data.lexicon, knows=knows)
    voice_lexicon = read_lexicon(data.voices[1], knows=knows) if data.voices else {}
    phones = phones_in([*lexicon.values(), *voice_lexicon.values()])
    untuned = Recognizer(settings, models, Rejection()).for_phones(phones)
    models, decoder = untuned.models, untuned.decoder(lexicon)
    examples = [example for folder in data.dev for example in _examples(folder, data.most, lexicon, detector)]
    for name, scorer in settings.scorers.items():
        if scorer.model in models:
            tune_scorer(decoder, name, examples)
    settings = replace(settings, scorers=decoder.scorers, systems=tune_systems(decoder, settings, examples))

    pronunciations = Counter(" ".join(phones) for phones in spoken if phones and NOISE not in phones)
    rivals = [phones for phones, _ in pronunciations.most_common() if _is_in_core(phones, models)][:_RIVALS]
    recognizer = Recognizer(settings, models, Rejection(rivals=rivals))
    sizes = LONG_LISTS if data.voices else _list_sizes(len(lexicon))
    trial_sets = [TrialSet(decoder, examples, np.zeros(0, int), sizes, decides=not data.voices)]
    if data.voices:
        trial_sets.append(_voice_trials(data.voices[0], data, voice_lexicon, recognizer, detector))
    return Tuning(settings, tune_rejection(trial_sets, settings, rivals, lambda: recognizer.rivals))
