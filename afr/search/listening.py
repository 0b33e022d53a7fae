"""One recording, and what each model has made of it so far."""

import time
from collections.abc import Callable
from typing import Any, Protocol, TypeVar

import numpy as np

from afr.features.landmarks import spectral_change_steps
from afr.features.spectral import SpectralSettings, compute_features
from afr.models.detector import Heard, SpeechDetector
from afr.models.runtime import Network
from afr.phonology.rules import Phonology
from afr.phonology.views import View

T = TypeVar("T")
_DETECTOR = SpectralSettings("fbank", 8000, 20)


class LandmarkModel(Protocol):
    """Gives log posteriors for each view at every 20 ms step, and at one more, in which a word can end."""

    views: dict[str, View]

    @property
    def phonology(self) -> Phonology: ...

    def listen(self, samples: Callable[[int], np.ndarray], key: str) -> np.ndarray: ...

    def view_log_posteriors(self, hidden: np.ndarray, view: str) -> np.ndarray: ...


class Recording:
    """Computes each thing once. `used` collects the processor time of what was asked for, computed now or earlier."""

    def __init__(self, key: str, load: Callable[[int], np.ndarray], detector: SpeechDetector | None = None) -> None:
        """With a `detector`, networks do not hear what is not speech."""
        self.key, self._load, self._detector = key, load, detector
        self._known: dict[tuple, tuple[Any, float]] = {}
        self.used: dict[tuple, float] = {}
        self.computing = 0.0

    def remember(self, name: tuple, compute: Callable[[], T]) -> T:
        if name not in self._known:
            started, before = time.process_time(), self.computing
            value = compute()
            own = time.process_time() - started - (self.computing - before)
            self._known[name], self.computing = (value, own), self.computing + own
        value, self.used[name] = self._known[name]
        return value

    def samples(self, rate: int) -> np.ndarray:
        return self.remember(("samples", rate), lambda: self._load(rate))

    def seconds(self) -> float:
        rate = next((name[1] for name in self._known if name[0] == "samples"), _DETECTOR.rate)
        return len(self.samples(rate)) / rate

    def heard(self, network: Network) -> Heard:
        samples = self.samples(network.rate)

        def compute() -> Heard:
            if self._detector:
                return self._detector.hear(network, samples, assume_speech=True)
            return Heard(network.features(samples), np.ones(1))

        return self.remember(("features", network.card.spectral, network.card.encoder), compute)

    def speech(self, model: LandmarkModel) -> np.ndarray:
        """Return each frame's probability of being speech, or 1 if there is no detector."""
        return self.heard(model).speech if isinstance(model, Network) else np.ones(1)

    def hidden(self, model: LandmarkModel) -> np.ndarray:
        if isinstance(model, Network):
            features = self.heard(model).features  # asked for each time, so that every system is charged for it
            return self.remember(("hidden", id(model)), lambda: model.hidden(features))
        return self.remember(("hidden", id(model)), lambda: model.listen(self.samples, self.key))

    def log_posteriors(self, model: LandmarkModel, view: str) -> np.ndarray:
        hidden = self.hidden(model)
        return self.remember(("view", id(model), view), lambda: model.view_log_posteriors(hidden, view))

    def landmarks(self) -> np.ndarray:
        samples = self.samples(_DETECTOR.rate)
        return self.remember(("landmarks",), lambda: spectral_change_steps(compute_features(samples, _DETECTOR)))
