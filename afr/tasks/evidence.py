"""What a network makes of a recording that is to be aligned, before any text is read."""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, replace
from typing import TYPE_CHECKING

import numpy as np

from afr.acoustic.network import PADDING_STEPS, Network
from afr.acoustic.recording import Recording
from afr.decoding.rivals import Opinion
from afr.features.level import network_input, relative_to_level
from afr.features.periodicity import Periodicity
from afr.features.spectral import FRAME_SHIFT
from afr.features.wideband import Wideband, wideband
from afr.phonology.views import PHONE
from afr.records import Seconds
from afr.search.transcripts import PRIOR_SCALE, frame_scores, keep_to_sound
from afr.tasks.analysis import Analysis, reported_probabilities

if TYPE_CHECKING:
    from afr.decoding.diagnosis import Calibrations

_WORTH_A_SECOND_OPINION = 5.0  # seconds of a recording, at most


@dataclass(frozen=True)
class Instruments:
    """What a model needs to give each phone's details. `network` has the phones that it analyzes with, not a text's.

    `other_networks` loads those that can be asked about a doubtful phone.
    """

    network: Network
    calibrations: "Calibrations"
    other_networks: Callable[[], Sequence[Network]]


@dataclass(frozen=True)
class DetailedEvidence:
    """`hidden` has the network's steps, with its padding."""

    instruments: Instruments
    hidden: np.ndarray
    analysis: Analysis
    second_opinions: Callable[[], Sequence[Opinion]]

    def excerpt(self, first: int, end: int, duration: Seconds) -> "DetailedEvidence":
        probabilities = {feature: own[first:end] for feature, own in self.analysis.probabilities.items()}
        steps = slice(first // 2, (end + 1) // 2 + 2 * PADDING_STEPS)
        return DetailedEvidence(
            self.instruments,
            self.hidden[steps],
            Analysis(duration, self.analysis.values, probabilities),
            lambda: [Opinion(network, hidden[steps]) for network, hidden in self.second_opinions()],
        )


@dataclass(frozen=True)
class Evidence:
    """`scores` has a row for each 10 ms frame."""

    network: Network
    duration: Seconds
    scores: np.ndarray
    sound: Wideband
    detailed: DetailedEvidence | None = None

    @property
    def has_speech(self) -> bool:
        return bool(self.scores[:, 0].any())

    def excerpt(self, first: int, end: int) -> "Evidence":
        """Return some frames as a recording of their own. `first` is even, since the network steps by two."""
        duration = round(min(end * FRAME_SHIFT, self.duration) - first * FRAME_SHIFT, 6)
        return replace(
            self,
            duration=duration,
            scores=self.scores[first:end],
            sound=self.sound.excerpt(first, end),
            detailed=self.detailed and self.detailed.excerpt(first, end, duration),
        )


def _prior_scale(network: Network) -> float:
    """Return how much of the training speech's priors to divide out. Other languages' say little of this one."""
    if network.table.names_are_ipa:
        return 0.9
    return 0.5 if network.card.phone_set.composed else PRIOR_SCALE


def _features(
    network: Network,
    hidden: Iterable[np.ndarray],
    filterbanks: np.ndarray,
    periodic: Periodicity | None,
    duration: Seconds,
) -> Analysis:
    values = {name: task.values for name, task in network.card.tasks.items() if name != PHONE}
    frames = int(duration / FRAME_SHIFT + 0.5)
    return Analysis(duration, values, reported_probabilities(network, hidden, frames, filterbanks, periodic, values))


def hear(network: Network, recording: Recording, instruments: Instruments | None = None) -> Evidence:
    """Run a network, which is ready for the transcript's phones. With `instruments`, keep what the details need."""
    features, duration = recording.heard(network.front_end).features, recording.seconds
    sound = wideband(recording.samples(network.front_end.rate), network.front_end.rate)
    periodic = sound.periodicity if network.card.phone_set.composed else None
    if duration > _WORTH_A_SECOND_OPINION:
        recording.forget()

    def second_opinions() -> list[Opinion]:
        others = instruments.other_networks() if instruments and duration <= _WORTH_A_SECOND_OPINION else ()
        return [Opinion(other, recording.hidden(other)) for other in others]

    frames, detailed = int(duration / FRAME_SHIFT + 0.5), None
    hidden = list(network.hidden_chunks(features)) if instruments else network.hidden_chunks(features)
    scores = frame_scores(network.frame_log_posteriors(hidden, frames), network.frame_log_priors, _prior_scale(network))
    if instruments:
        analysis = _features(instruments.network, hidden, features, periodic, duration)
        detailed = DetailedEvidence(
            instruments, np.concatenate(list(hidden), dtype=np.float16), analysis, second_opinions
        )
    if not network.front_end.is_encoder:
        keep_to_sound(scores, network_input(relative_to_level(features)))
    return Evidence(network, duration, scores, sound, detailed)
