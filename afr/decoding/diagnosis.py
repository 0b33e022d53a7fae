"""Which phones of an alignment were said as written, and what was said in place of the others."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from typing import NamedTuple

import numpy as np

from afr.acoustic.network import Network
from afr.decoding.rivals import ADDED_BEFORE, NO_PHONE, AlignedPhone, Findings, Measures, Opinion, Rivals
from afr.records import Pronunciations

NOTHING = "<none>"  # what is heard of a sound that was left out
MISSING, ADDED = "missing", "added"
_SURE = 0.97  # the score of a phone that needs no second opinion


class Verdict(NamedTuple):
    score: float
    heard: str
    differs: tuple[str, ...]


def weighed(measures: Measures, weights: dict[str, float]) -> np.ndarray:
    return np.asarray(sum(weight * measures[name] for name, weight in weights.items()))


def best_rivals(findings: Findings, which: dict[str, float]) -> tuple[np.ndarray, Measures]:
    """Return each phone's likeliest rival, and the measures that decide whether the phone is wrong."""
    scores = np.where(findings.is_rival, weighed(findings.of_rivals, which), -1e4)
    best, top = scores.argmax(axis=1), scores.max(axis=1)
    log_odds = (top + np.log(np.exp(scores - top[:, None]).sum(axis=1))).clip(-30, 30)
    of_best = {name: findings.of_rivals[name][np.arange(len(best)), best] for name in ("distance", MISSING, ADDED)}
    return best, {"log_odds": log_odds, **of_best, **findings.of_phones, "bias": np.ones(len(best))}


@dataclass(frozen=True)
class Calibration:
    """The weights of a softmax for `which` rival was said, and of a logistic model for `whether` any was.

    A phone whose score is below `threshold` is wrong. `pairs` counts the neighbouring phones in the language's words.
    """

    which: dict[str, float]
    whether: dict[str, float]
    threshold: float = 0.5
    pairs: dict[str, int] = field(default_factory=dict)

    def judge(self, findings: Findings) -> tuple[np.ndarray, np.ndarray]:
        """Return each phone's score, and its likeliest rival."""
        best, measures = best_rivals(findings, self.which)
        return 1 / (1 + np.exp(weighed(measures, self.whether))), best


@dataclass(frozen=True)
class Calibrations:
    """One for a table of English phones, and one for IPA."""

    english: Calibration
    others: Calibration


def _verdicts(calibration: Calibration, rivals: Rivals, opinions: Sequence[Opinion]) -> list[Verdict]:
    phones, verdicts = rivals.phones, list[Verdict]()
    written = zip(rivals.places, ((label, word.labels) for word in rivals.words for label in word.labels))
    for findings in rivals.findings(opinions):
        scores, best = calibration.judge(findings)
        for score, rival, added, (place, (label, word)) in zip(scores.tolist(), best, findings.added, written):
            from_end = rival - findings.is_rival.shape[1]
            if score >= calibration.threshold:
                verdict = Verdict(score, label, ())
            elif from_end < NO_PHONE:
                verdict = Verdict(score, phones.spelled(rival, word, label), phones.differences(place.phone, rival))
            elif from_end == NO_PHONE:
                verdict = Verdict(score, NOTHING, (MISSING,))
            else:
                extra = phones.spelled(added[from_end], word)
                verdict = Verdict(
                    score, f"{extra} {label}" if from_end == ADDED_BEFORE else f"{label} {extra}", (ADDED,)
                )
            verdicts.append(verdict)
    return verdicts


def diagnose(
    calibrations: Calibrations,
    network: Network,
    hidden: np.ndarray,
    aligned: Sequence[AlignedPhone],
    words: Sequence[str],
    pronunciations: Sequence[Pronunciations],
    second_opinions: Callable[[], Sequence[Opinion]] = tuple,
) -> list[Verdict]:
    """Return a verdict on each phone. A noise or a silence is never wrong.

    `hidden` has all the network's steps. Other networks are asked only if a phone is in doubt.
    """
    verdicts = [Verdict(1.0, label, ()) for label, _ in aligned]
    spoken = [at for at, (_, units) in enumerate(aligned) if 0 < units[0].unit < len(network.phonology.units)]
    if not spoken:
        return verdicts
    calibration = calibrations.others if network.table.names_are_ipa else calibrations.english
    rivals = Rivals(network, [aligned[at] for at in spoken], words, pronunciations, calibration.pairs)
    found = _verdicts(calibration, rivals, [Opinion(network, hidden)])
    if min(verdict.score for verdict in found) < _SURE and (others := second_opinions()):
        found = _verdicts(calibration, rivals, [Opinion(network, hidden), *others])
    for at, verdict in zip(spoken, found):
        verdicts[at] = verdict
    return verdicts
