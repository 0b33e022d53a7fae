"""How each 10 ms of a recording was articulated."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field

import numpy as np

from afr.acoustic.nasality import VELUM, heard_velum, vowel_probability
from afr.acoustic.network import Network
from afr.acoustic.recording import Recording
from afr.features.periodicity import Periodicity, periodicity
from afr.features.spectral import FRAME_SHIFT
from afr.features.speech import runs_of
from afr.features.voicing import VOICING, heard_voicing
from afr.phonology.views import PHONE
from afr.records import Interval, Seconds
from afr.tasks.phone_tier import phone_labels
from afr.tasks.tables import Columns, Tabular

_PAUSE = -1  # as a label
_SHORTEST_RUN = 2  # frames
_LEAST_LEAD = 0.6  # in probability, summed over a run
_PAUSE_IN_IPA = 0.75  # the probability of silence from which it is a pause; an unfamiliar weak sound gets much of it


@dataclass(frozen=True)
class Analysis(Tabular):
    """`probabilities[feature]` is (frames, values), in the order of `values[feature]`, whose last is silence."""

    duration: Seconds
    values: dict[str, list[str]]
    probabilities: dict[str, np.ndarray]
    in_ipa: bool = field(default=False, kw_only=True)

    @property
    def times(self) -> np.ndarray:
        """The centre of each frame, in seconds."""
        return FRAME_SHIFT * (np.arange(len(next(iter(self.probabilities.values())))) + 0.5)

    def probability(self, feature: str, value: str) -> np.ndarray:
        """Return each frame's probability of one value, such as "open" of "VEL"."""
        return self.probabilities[feature][:, self.values[feature].index(value)]

    def best(self, feature: str) -> list[str]:
        """Return the likeliest value of each frame."""
        return [self.values[feature][index] for index in self.probabilities[feature].argmax(axis=1)]

    def to_dict(self) -> Columns:
        """Return a row for each frame: its time, each feature's best value, and each value's probability."""
        columns: Columns = {"time": self.times.round(3), **{feature: self.best(feature) for feature in self.values}}
        for feature, values in self.values.items():
            columns |= {f"{feature}={value}": self.probability(feature, value) for value in values}
        return columns

    def intervals(self, feature: str) -> list[Interval]:
        """Return the stretches of one value. Pauses are gaps, the same for every feature, but voice may enter one."""
        probabilities, values = self.probabilities[feature], self.values[feature]
        silence = list(self.probabilities.values())[-1][:, -1]
        if feature == VOICING and "voiced" in values:
            silence = np.minimum(silence, 1 - self.probability(VOICING, "voiced"))
        least = _PAUSE_IN_IPA if self.in_ipa else 0.5
        odds = 2 * np.stack([(1 - silence) * least, silence * (1 - least)], axis=1)
        pauses, speech = _without_flicker(silence > least, odds).astype(bool), probabilities[:, :-1]
        labels = np.where(pauses, _PAUSE, speech.argmax(axis=1))
        if feature == PHONE and self.in_ipa:
            for first, end in runs_of(~pauses):
                labels[first:end] = phone_labels(speech[first:end], tuple(values[:-1]))
        else:
            labels = _without_flicker(labels, speech)
        firsts = _firsts(labels)
        edges = [*(firsts * FRAME_SHIFT).round(2).tolist(), self.duration]
        runs = zip(edges, edges[1:], labels[firsts].tolist())
        return [Interval(start, end, values[label]) for start, end, label in runs if label != _PAUSE]

    def mean(self, start: Seconds, end: Seconds) -> dict[str, np.ndarray]:
        """Return each feature's mean probabilities over the frames centred in a stretch, or the nearest frame's."""
        last = len(next(iter(self.probabilities.values()))) - 1
        first, after = (int(np.ceil(time / FRAME_SHIFT - 0.5 - 1e-6)) for time in (max(start, 0), end))
        if min(after, last + 1) <= first:
            first = int(np.clip((start + end) / 2 / FRAME_SHIFT, 0, last))
            after = first + 1
        return {feature: own[first:after].mean(axis=0) for feature, own in self.probabilities.items()}


def _firsts(labels: np.ndarray) -> np.ndarray:
    """Return the first frame of each run of one label."""
    return np.append(0, np.flatnonzero(labels[1:] != labels[:-1]) + 1)


def _without_flicker(labels: np.ndarray, probabilities: np.ndarray) -> np.ndarray:
    """Give a run to its likelier neighbour if it is too short to be a gesture, or hardly likelier itself.

    A _PAUSE neither gives nor takes.
    """
    labels, firsts = labels.astype(int), _firsts(labels)
    ends = np.append(firsts[1:], len(labels))
    totals, short = np.add.reduceat(probabilities, firsts), ends - firsts < _SHORTEST_RUN
    doubtful = short | (np.diff(np.sort(totals)[:, -2:]).sum(axis=1) < _LEAST_LEAD)
    for run in np.flatnonzero(doubtful & (labels[firsts] != _PAUSE)).tolist():
        first, end, total = firsts[run], ends[run], totals[run]
        beside = (labels[place] for place in (first - 1, end) if 0 <= place < len(labels))
        neighbours = [label for label in beside if label != _PAUSE]
        if neighbours and labels[first] not in neighbours:
            rival = max(neighbours, key=total.__getitem__)
            if short[run] or total[labels[first]] - total[rival] < _LEAST_LEAD:
                labels[first:end] = rival
    return labels


def periodicity_for(network: Network, recording: Recording) -> Periodicity | None:
    """Return None for a network that is not composed: its features mean whatever its own labels did."""
    rate = network.front_end.rate
    return periodicity(recording.samples(rate), rate) if network.card.phone_set.composed else None


def reported_velum(network: Network, posteriors: Mapping[str, np.ndarray], filterbanks: np.ndarray) -> np.ndarray:
    """Return a composed network's VEL, with what the spectrum tells of its vowels."""
    vowel = vowel_probability(posteriors["manner"], network.card.tasks["manner"].values)
    return heard_velum(network.weights, posteriors[VELUM], vowel, filterbanks)


def reported_probabilities(
    network: Network,
    hidden: Iterable[np.ndarray],
    frames: int,
    filterbanks: np.ndarray,
    periodic: Periodicity | None,
    features: Iterable[str],
) -> dict[str, np.ndarray]:
    """Return some features' (frames, values), given the pieces of a recording's `hidden` steps."""
    found = {name: np.zeros((frames, len(network.card.tasks[name].values)), np.float32) for name in features}
    first = 0
    for piece in network.task_posteriors(hidden, frames):
        count = len(next(iter(piece.values())))
        for name, own in found.items():
            own[first : first + count] = piece[name]
        first += count
    if periodic:
        found[VOICING] = heard_voicing(found[VOICING], periodic)
        found[VELUM] = reported_velum(network, found, filterbanks)
    return found


def analyze_recording(networks: Sequence[Network], recording: Recording) -> Analysis:
    """Return the mean of the networks' analyses."""
    values = {name: task.values for name, task in networks[0].card.tasks.items()}
    heard = {own: recording.hear(own).features for own in dict.fromkeys(network.front_end for network in networks)}
    periodic, frames = periodicity_for(networks[0], recording), int(recording.seconds / FRAME_SHIFT + 0.5)
    recording.forget()

    def analyze(network: Network) -> dict[str, np.ndarray]:
        features = heard[network.front_end]
        return reported_probabilities(network, network.hidden_chunks(features), frames, features, periodic, values)

    probabilities = analyze(networks[0])
    for count, other in enumerate(map(analyze, networks[1:]), 2):
        for name, mean in probabilities.items():
            mean += (other[name] - mean) / count
    return Analysis(recording.seconds, values, probabilities, in_ipa=networks[0].table.names_are_ipa)
