"""Which sound was wrong: recordings are aligned with their own words, and with one sound of the text changed."""

import csv
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator, Sequence
from functools import cache, partial
from itertools import pairwise
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

import afr
from afr.io.datadir import Utterance
from afr.io.lexicon import read_lexicon
from afr.io.text import read_text
from afr.language.english.dictionary import listed, whole_dictionary
from afr.language.lexicon import without_stress
from afr.phonology import ipa
from afr.phonology.variation import english_phones
from local.evaluation.measure import ALL, Answered, Figure, Inputs, Measure, Question, by_group, ratio, spread
from local.evaluation.systems import ALL_CALLS, Answer, System
from local.prepare_children import ADULTS

_BANDS = (0, 0.1, 0.5, 0.9, 0.99, 1.01)  # of scores
Phones = tuple[str, ...]


class Change(NamedTuple):
    """The text has `word`, whose phone at `position` was said as another."""

    word: str
    position: int
    said: str


def _diagnose(audio: str, text: str, system: System, **options: Any) -> Answer:
    """Return each phone's word, score, what was heard and whether it is flagged."""
    try:
        found = afr.align(audio, text, model=system.source, **options)
    except afr.InputError as error:
        return {"refused": str(error)}
    return {"details": [(one.word, one.score, one.heard, bool(one.differs)) for one in found.details]}


def _question(utterance: Utterance, text: str, change: Change | None = None, **options: Any) -> Question:
    return Question(utterance, partial(_diagnose, utterance.source, text, **options), change)


def _plain(word: str) -> list[Phones]:
    return without_stress({word: listed(word)})[word]


def _change(said: str, written: str) -> Change | None:
    """Return how a word with one pronunciation differs from another, if that is in one sound."""
    if (
        len(others := _plain(written)) != 1
        or others[0] in _plain(said)
        or len(own := _plain(said)[0]) != len(others[0])
    ):
        return None
    changes = [Change(written, at, one) for at, (one, other) in enumerate(zip(own, others[0])) if one != other]
    return changes[0] if len(changes) == 1 else None


@cache
def _spellings() -> dict[Phones, str]:
    """Return the commonest word for each pronunciation."""
    entries = without_stress(whole_dictionary()).items()
    return {own[0]: word for word, own in reversed(entries) if len(own) == 1 and word.isalpha()}


def _neighbours(word: str) -> list[str]:
    """Return the dictionary's words that differ from a word in one sound."""
    changed = (
        (*phones[:at], other, *phones[at + 1 :])
        for phones in _plain(word)[:1]
        for at in range(len(phones))
        for other in english_phones()
    )
    return [_spellings()[phones] for phones in changed if phones in _spellings()]


def _english_questions(
    utterances: Iterable[Utterance], neighbours: Callable[[Utterance, str], Iterable[str]]
) -> Iterator[Question]:
    """One word of each text gives way to a neighbour. In a sentence, that word has three sounds or more."""
    random = np.random.default_rng(0)
    for utterance in utterances:
        words = (utterance.text or "").lower().split()
        yield _question(utterance, " ".join(words))
        for at in random.permutation(len(words)):
            changes = [_change(words[at], other) for other in neighbours(utterance, words[at]) if other not in words]
            if (usable := [one for one in changes if one]) and (len(words) == 1 or len(_plain(words[at])[0]) > 2):
                change = usable[random.integers(len(usable))]
                yield _question(utterance, " ".join([*words[:at], change.word, *words[at + 1 :]]), change)
                break


def _plan_rhyme(inputs: Inputs) -> Iterator[Question]:
    rows = list(csv.DictReader(read_text(inputs.corpora / "rhyme/rhyme.tsv").splitlines(), delimiter="\t"))
    sets = {name: sorted({row["word"] for row in rows if row["set"] == name}) for name in {row["set"] for row in rows}}
    rhymes = {Path(row["audio"]).stem: sets[row["set"]] for row in rows}
    return _english_questions(spread(inputs.read("sets/rhyme"), inputs.most), lambda u, _: rhymes[u.key])


def _plan_english(folders: Sequence[str], inputs: Inputs) -> Iterator[Question]:
    utterances = [utterance for folder in folders for utterance in inputs.read(folder)]
    return _english_questions(spread(utterances, inputs.most), lambda _, word: _neighbours(word))


def _is_vowel(phone: str) -> bool:
    return "vowel" in ipa.sounds_of(ipa.units_of(phone)[0])[0]


def _plan_languages(inputs: Inputs) -> Iterator[Question]:
    """A phone gives way to another vowel or consonant of its language, each as often as it occurs."""
    lexicon, utterances = read_lexicon(inputs.data / "languages/lexicon.txt"), inputs.read("languages/{split}")
    random, languages = np.random.default_rng(0), defaultdict[str, list[str]](list)
    for utterance in utterances:
        languages[utterance.speaker] += lexicon[utterance.text or ""][0]
    for utterance in spread(utterances, inputs.most):
        phones = lexicon[word := utterance.text or ""][0]
        yield _question(utterance, word, language="ipa", lexicon={word: " ".join(phones)})
        said = phones[at := int(random.integers(len(phones)))]
        others = [one for one in languages[utterance.speaker] if one != said and _is_vowel(one) == _is_vowel(said)]
        changed = " ".join([*phones[:at], others[random.integers(len(others))], *phones[at + 1 :]])
        yield _question(utterance, word, Change(word, at, said), language="ipa", lexicon={word: changed})


def _is_same(heard: str, said: str) -> bool:
    return heard.rstrip("012") == said or (ipa.is_phone(said) and ipa.units_of(heard) == ipa.units_of(said))


def _outcome(asked: Question, answer: Answer) -> dict[str, bool]:
    """Say what became of a changed sound. To be `found`, it has its word's worst score, and what was said is named."""
    change: Change = asked.facts
    phones = [one for one in answer.get("details", ()) if one[0] == change.word]
    if len(phones) <= change.position:
        return {}
    _, score, heard, is_flagged = phones[change.position]
    is_worst = sum(other[1] <= score for other in phones) == 1
    return {
        "aligned": True,
        "flagged": is_flagged,
        "worst": is_worst,
        "found": is_worst and _is_same(heard, change.said),
    }


def _flagged_words(asked: Question, answer: Answer) -> tuple[float, float]:
    """A word that was left out counts as flagged. Of a sentence's words, each counts once."""
    words = set((asked.utterance.text or "").lower().split())
    details = answer.get("details", ())
    passed = {word for word, *_ in details} - {word for word, *_, is_flagged in details if is_flagged}
    return len(words - passed), len(words)


def _flagged_phones(_: Question, answer: Answer) -> tuple[float, float]:
    return sum(is_flagged for *_, is_flagged in answer.get("details", ())), len(answer.get("details", ()))


def _in_band(low: float, high: float, of_scores: bool, asked: Question, answer: Answer) -> tuple[float, float]:
    """Count the phones whose scores lie in a band, and sum those scores or count the phones that are right."""
    details, change = answer.get("details", ()), asked.facts
    own = [at for at, one in enumerate(details) if change and one[0] == change.word]
    wrong = own[change.position : change.position + 1] if change else []
    inside = [
        score if of_scores else at not in wrong for at, (_, score, *_) in enumerate(details) if low <= score < high
    ]
    return sum(inside), len(inside)


def _score(groups_of: Callable[[Question], Iterable[str]], answered: Answered) -> Iterator[Figure]:
    for group, own in by_group(answered, groups_of).items():
        right, changed = ([pair for pair in own if bool(pair[0].facts) == wanted] for wanted in (False, True))
        yield from ratio(group, "right_words_flagged", right, _flagged_words)
        yield from ratio(group, "right_phones_flagged", right, _flagged_phones)
        for name in ("aligned", "flagged", "worst", "found"):
            yield from ratio(group, f"changed_{name}", changed, partial(_counted, name))


def _counted(name: str, asked: Question, answer: Answer) -> tuple[float, float]:
    return _outcome(asked, answer).get(name, False), 1


def _score_with_bands(answered: Answered) -> Iterator[Figure]:
    yield from _score(_together, answered)
    for low, high in pairwise(_BANDS):
        for metric, of_scores in (("mean_score", True), ("right", False)):
            yield from ratio(f"scores from {low}", metric, answered, partial(_in_band, low, high, of_scores))


def _together(_: Question) -> list[str]:
    return [ALL]


def _by_age(asked: Question) -> list[str]:
    return [ADULTS if asked.utterance.group == ADULTS else "children"]


def _english(*folders: str, groups_of: Callable[[Question], Iterable[str]] = _together) -> Measure:
    has_dev = all("{split}" in folder for folder in folders)
    return Measure(partial(_plan_english, folders), partial(_score, groups_of), folders, ALL_CALLS, has_dev)


MEASURES = {
    "diagnosis_rhyme": Measure(_plan_rhyme, _score_with_bands, ("sets/rhyme",), ALL_CALLS, has_dev=False),
    "diagnosis_words": _english("sets/{split}"),
    "diagnosis_timit": _english("timit/dev", "timit/test"),  # The other speakers serve to calibrate.
    "diagnosis_learners": _english("children/sentences/{split}", groups_of=_by_age),
    "diagnosis_languages": Measure(_plan_languages, _score_with_bands, ("languages",), ALL_CALLS),
}
