"""Fits the confidence of a spotted keyword, and its threshold, on keywords drawn from the transcripts of a stream."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from afr.acoustic.blocks import LONG, BlockEncoder
from afr.acoustic.detector import SpeechDetector
from afr.decoding.priors import sounds_of
from afr.decoding.rejection import Measures
from afr.decoding.spotter import STEP, Excerpt, ExcerptStream, KeywordSet, SpotterCalibration
from afr.records import Pronunciations
from afr.training.rejection_tuning import logistic

Words = tuple[str, ...]
# What a confidence assumes: how often a keyword is said, and the shares of single words, such as commands and replies.
_SAID_AN_HOUR, _KEYWORDS_ALONE, _OTHER_SPEECH_ALONE = 10, 0.5, 0.1
_FALSE_ALARMS_AN_HOUR = 0.6  # of keywords of three syllables: a mean, which leaves room for the hard ones
_LEAST_THRESHOLD = 0.7  # A lower one doubles the false alarms in conversation, and misses little less.
_PHRASE_LENGTHS = (2, 2, 3)
_FEWEST_PHONES, _LONGEST_CLASS = 2, 7
_MOST_FALSE = 40  # candidates of a keyword that are weighed before only a sample of them is


class Trial(NamedTuple):
    """`weight` is how many candidates it stands for."""

    measures: Measures
    is_right: bool
    weight: float
    syllables: int


class Speech(NamedTuple):
    """Each utterance's samples, whether it is a single word, and how often each keyword is `said` in it."""

    samples: Sequence[np.ndarray]
    is_alone: np.ndarray
    said: np.ndarray


class Search(NamedTuple):
    """The `trials` of some keywords in a stream. `hours` sums the stream's length over those of three syllables."""

    trials: list[Trial]
    hours: float


def draw_keywords(
    texts: Sequence[Words], pronounce: Callable[[str], Pronunciations], count: int, random: np.random.Generator
) -> list[Words]:
    """Return words of every length, phrases that were said, and near misses: the same with one word changed."""
    by_length: dict[int, list[str]] = {}
    said = [word for text in texts for word in text if pronounce(word)]
    for word in dict.fromkeys(random.permutation(said).tolist()):  # A common word is likelier to come early.
        by_length.setdefault(min(len(pronounce(word)[0]), _LONGEST_CLASS), []).append(word)
    classes = [own for length, own in by_length.items() if length >= _FEWEST_PHONES]
    keywords: list[Words] = [(word,) for own in classes for word in own[: -(-2 * count // 3 // len(classes))]]
    sentences = [text for text in texts if len(text) >= max(_PHRASE_LENGTHS) and all(map(pronounce, text))]
    for number in range(count // 5 if sentences else 0):
        text, length = sentences[random.integers(len(sentences))], random.choice(_PHRASE_LENGTHS)
        phrase = list(text[random.integers(len(text) - length + 1) :][:length])
        keywords.append(tuple(phrase))
        if number % 2:
            changed = random.integers(length)
            phrase[changed] = str(random.choice(by_length[min(len(pronounce(phrase[changed])[0]), _LONGEST_CLASS)]))
            keywords.append(tuple(phrase))
    return list(dict.fromkeys(keywords))


def times_said(
    keywords: Sequence[Words], texts: Sequence[Words], pronounce: Callable[[str], Pronunciations]
) -> np.ndarray:
    """Return (keywords, texts). A homophone counts as the word."""
    sounds = {word: sounds_of(pronounce(word)) for words in (*keywords, *texts) for word in words}
    counts = np.zeros((len(keywords), len(texts)), int)
    for row, keyword in zip(counts, keywords):
        alike = [{other for other, own in sounds.items() if not own.isdisjoint(sounds[word])} for word in keyword]
        for number, text in enumerate(texts):
            if not alike[0].isdisjoint(text):
                places = range(len(text) - len(keyword) + 1)
                row[number] = sum(all(map(set.__contains__, alike, text[place:])) for place in places)
    return counts


def _excerpts(keywords: KeywordSet, detector: SpeechDetector | None, pieces: Iterable[np.ndarray]) -> Iterator[Excerpt]:
    encoder, stream = BlockEncoder(keywords.network, detector, LONG), ExcerptStream(keywords)
    for piece in pieces:
        for block in encoder.feed(piece):
            yield from stream.feed(block)
    for block in encoder.finish():
        yield from stream.feed(block)
    yield from stream.finish()


def _factors(amounts: np.ndarray, is_alone: np.ndarray, share: float) -> np.ndarray:
    """Return a weight for each utterance that gives the single words this share of the amounts, if there are both."""
    alone, total = amounts[is_alone].sum(), amounts.sum()
    if not 0 < alone < total or is_alone.all():
        return np.ones(len(amounts))
    return total * np.where(is_alone, share / alone, (1 - share) / (total - alone))


def search(keywords: KeywordSet, detector: SpeechDetector | None, speech: Speech, syllables: Sequence[int]) -> Search:
    """Search the utterances as one stream. Where a keyword was said n times, its best n candidates are right."""
    (samples, is_alone, said), random = speech, np.random.default_rng(0)
    seconds = np.array([len(own) for own in samples]) / keywords.network.front_end.rate
    ends, hours = seconds.cumsum(), float(seconds.sum()) / 3600
    found: dict[tuple[int, int], list[tuple[Measures, float]]] = {}
    false_scores: dict[int, list[float]] = {}
    for excerpt in _excerpts(keywords, detector, samples):
        keyword, first, end, score = excerpt.candidate
        utterance, chance = int(np.searchsorted(ends[:-1], STEP * (first + end) / 2)), 1.0
        if not said[keyword, utterance]:  # A short word has hundreds an hour, of which the best matter most.
            false_scores.setdefault(keyword, []).append(score)
            chance = min(_MOST_FALSE / sum(other >= score for other in false_scores[keyword]), 1)
        if random.random() < chance:
            found.setdefault((keyword, utterance), []).append((keywords.measures(excerpt), chance))

    shares = said / np.maximum(said.sum(axis=1, keepdims=True), 1)
    shares *= _SAID_AN_HOUR * hours * len(said) / shares.sum()  # also for the keywords that were never said
    right_weights = shares / np.maximum(said, 1) * _factors(shares.sum(axis=0), is_alone, _KEYWORDS_ALONE)
    false_weights, trials = _factors(seconds, is_alone, _OTHER_SPEECH_ALONE), []
    for place, own in found.items():
        for rank, (measures, chance) in enumerate(sorted(own, key=lambda one: -one[0]["odds"])):
            is_right = bool(rank < said[place])
            weight = right_weights[place] if is_right else false_weights[place[1]] / chance
            trials.append(Trial(measures, is_right, float(weight), syllables[place[0]]))
    return Search(trials, hours * syllables.count(3))


def calibrate(start: SpotterCalibration, searches: Sequence[Search]) -> SpotterCalibration:
    measures, outcomes, weights, _ = zip(*(trial for own in searches for trial in own.trials))
    fitted = replace(start, weights=logistic(measures, outcomes, np.array(weights)))
    false = [trial for own in searches for trial in own.trials if trial.syllables == 3 and not trial.is_right]
    allowed, threshold = _FALSE_ALARMS_AN_HOUR * sum(own.hours for own in searches), 0.0
    for confidence, weight in sorted(((fitted.probability(one.measures), one.weight) for one in false), reverse=True):
        if (allowed := allowed - weight) < 0:
            threshold = confidence
            break
    return replace(fitted, threshold=round(max(threshold, _LEAST_THRESHOLD), 2))
