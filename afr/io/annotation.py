"""What an annotation file says of a recording, and which of its tiers are speakers."""

import re
from collections import Counter, defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from statistics import median
from typing import NamedTuple

from afr.errors import InputError
from afr.io.textgrid import Tier
from afr.records import Interval, Seconds

UNNAMED_TIER = "utterances"
_NOT_SPEECH = re.compile(
    r"""(?:^|[\W_])(?:notes?|comments?|remarks?|translations?|ft|gloss(?:es)?|gls|ref|segnum|pos|morph(?:emes?|s)?
    |phones?|phonemes?|syllables?|tones?|breaks|misc|gestures?|gaze|noises?|doubts|landmarks|vot)(?:$|[\W_])
    |^%|^(?-i:MAU|KAN|KAN-MAU|MAS|TRN)$|_afr$""",
    re.VERBOSE | re.IGNORECASE,
)
_WORDS = re.compile(r"(?:(?P<speaker>.+) - )?words?", re.IGNORECASE)
_OF_WORDS = re.compile(r"(?:^|[\W_])words?(?:$|[\W_])|^ORT-MAU$", re.IGNORECASE)
_OF_SOUNDS = re.compile(r"(?:^|[\W_])(?:ipa|x?sampa|phone[mt]ic)(?:$|[\W_])", re.IGNORECASE)
_SILENCE = {"sil", "sp", "<p:>", "<sil>", "<eps>"}
_PAUSE = 0.3  # seconds between two words, at which an utterance ends
_NEARBY = 1.0  # seconds by which two tiers may differ on when a word was said
_MANY_PHONES, _LONGEST_PHONE = 10, 0.13  # intervals, and their median in seconds


class Turn(NamedTuple):
    """An utterance of a conversation. Its times are hints; without them, its place among the others is.

    A `speaker` may be "". With only a `start`, it runs to the recording's end. `channel` counts from 1, and is found
    if None. `key` is the caller's name for the turn.
    """

    speaker: str
    text: str
    start: Seconds | None = None
    end: Seconds | None = None
    channel: int | None = None
    key: str = ""


@dataclass(frozen=True)
class Annotation:
    """`tiers` are the user's, as they stand in the file at `path`. `turns` are on a player's clock.

    `passed_over` names the tiers with text that were taken to be no speaker's.
    """

    tiers: list[Tier]
    turns: list[Turn]
    path: Path | None = None
    passed_over: Sequence[str] = ()


def tiers_of(turns: Iterable[Turn]) -> list[Tier]:
    """Return a tier for each speaker, with the turns that have times."""
    items: dict[str, list[Interval]] = {}
    for turn in turns:
        if turn.start is not None and turn.end is not None:
            items.setdefault(turn.speaker or UNNAMED_TIER, []).append(
                Interval(min(turn.start, turn.end), max(turn.start, turn.end), turn.text)
            )
    return [Tier(name, own) for name, own in items.items()]


def may_be_speech(tier: Tier) -> bool:
    """Tell from its name and its intervals whether a tier could be a transcript."""
    if tier.points or not tier.items or _NOT_SPEECH.search(tier.name):
        return False
    is_brief = median(end - start for start, end, _ in tier.items) < _LONGEST_PHONE
    return not (len(tier.items) >= _MANY_PHONES and is_brief)


def transcript_tiers(tiers: Sequence[Tier], chosen: Sequence[str], path: Path) -> list[Tier]:
    """Return the `chosen` tiers, or else those that hold what is said. A tier of words counts if no other has them."""
    names = [tier.name.strip() for tier in tiers if not tier.points]
    listed = ", ".join(f"'{name}'" for name in names) or "none"
    if chosen:
        wanted = {name.strip().casefold() for name in chosen}
        if found := [tier for tier in tiers if not tier.points and tier.name.strip().casefold() in wanted]:
            return found
        raise InputError(f"{path}: no interval tier is named '{chosen[0]}', among {listed}; correct --tier")
    found = [tier for tier in tiers if may_be_speech(tier) and not _WORDS.fullmatch(tier.name.strip())]
    found = [tier for tier in found if not _OF_SOUNDS.search(tier.name)] or found
    utterances = [tier for tier in found if not _OF_WORDS.search(tier.name)]
    found = [tier for tier in found if tier in utterances or not _repeats(tier, utterances)]
    written, speakers = _vocabulary(found), {tier.name.strip() for tier in found}
    for tier in tiers:
        if not tier.points and tier.items and (name := _WORDS.fullmatch(tier.name.strip())):
            words = _vocabulary([tier])
            if name["speaker"]:
                found += [] if name["speaker"] in speakers or _repeats(tier, utterances) else [tier]
            elif 2 * len(words & written) < len(words):
                return [tier]
    if not found:
        raise InputError(f"{path}: no tier seems to hold what is said, among {listed}; name one with --tier")
    return found


def others_with_text(tiers: Iterable[Tier], spoken: Iterable[Tier]) -> list[str]:
    names = {tier.name for tier in spoken}
    return [tier.name for tier in tiers if tier.items and not tier.points and tier.name not in names]


def _timed_words(tiers: Iterable[Tier]) -> list[Interval]:
    """Return each word with its interval's times."""
    items = (item for tier in tiers for item in tier.items if item.label.strip() not in _SILENCE)
    return [item._replace(label=word) for item in items for word in re.findall(r"\w+", item.label.casefold())]


def _vocabulary(tiers: Iterable[Tier]) -> set[str]:
    return {word.label for word in _timed_words(tiers)}


def _repeats(tier: Tier, others: Iterable[Tier]) -> bool:
    """Tell whether most of a tier's words stand in other tiers, at about the same time."""
    places = defaultdict(list)
    for start, end, word in _timed_words(others):
        places[word].append((start - _NEARBY, end + _NEARBY))
    words = _timed_words([tier])
    return 2 * sum(any(start <= one.start <= end for start, end in places[one.label]) for one in words) > len(words)


def of_speakers(annotation: Annotation, chosen: Sequence[str], source: object) -> Annotation:
    """Keep the turns of the `chosen` speakers, if there are any."""
    if not (wanted := {name.strip().casefold() for name in chosen}):
        return annotation
    if not (turns := [turn for turn in annotation.turns if turn.speaker.casefold() in wanted]):
        raise InputError(f"{source}: no speaker is named '{chosen[0]}'; correct --tier")
    others = (turn.speaker or UNNAMED_TIER for turn in annotation.turns if turn.speaker.casefold() not in wanted)
    return replace(annotation, turns=turns, passed_over=list(dict.fromkeys(others)))


def turns_of(tiers: Sequence[Tier], speakers: Sequence[str] = ()) -> list[Turn]:
    """Return the turns of some tiers. A tier's name is its speaker's, unless `speakers` has one for it alone."""
    turns, counts, namesakes = [], Counter(speakers), Counter[str]()
    for tier, given in zip(tiers, speakers or [""] * len(tiers)):
        name, items = tier.name.strip(), [item for item in tier.items if item.label.strip() not in _SILENCE]
        if of_words := _WORDS.fullmatch(name):
            name, items = of_words["speaker"] or "", _as_utterances(items)
        speaker = given if given and counts[given] == 1 else name
        namesakes[speaker] += 1
        if namesakes[speaker] > 1:  # Praat lets tiers share a name.
            speaker = f"{speaker or UNNAMED_TIER} ({namesakes[speaker]})"
        turns += [Turn(speaker, label, start, end) for start, end, label in items]
    return turns


def _as_utterances(words: Sequence[Interval]) -> list[Interval]:
    runs: list[list[Interval]] = []
    for word in words:
        if not runs or word.start - runs[-1][-1].end >= _PAUSE:
            runs.append([])
        runs[-1].append(word)
    return [Interval(run[0].start, run[-1].end, " ".join(word.label for word in run)) for run in runs]
