"""One recording, and what each model has made of it so far."""

from collections.abc import Callable, Hashable, Sequence
from typing import Any, Protocol, TypeVar

import numpy as np

from afr.acoustic.cards import FrontEnd
from afr.acoustic.detector import Heard, SpeechDetector
from afr.acoustic.encoder import load_pretrained
from afr.features.landmarks import spectral_change_steps
from afr.features.spectral import SpectralSettings, compute_features
from afr.phonology.rules import Phonology
from afr.phonology.views import View

T = TypeVar("T")
_FOR_LANDMARKS = SpectralSettings("fbank", 8000, 20)


class LandmarkModel(Protocol):
    """Gives log posteriors for each view at every 20 ms step, and at one more, in which a word can end."""

    views: dict[str, View]

    @property
    def phonology(self) -> Phonology: ...

    def __hash__(self) -> int: ...

    def encode(self, recording: "Recording") -> np.ndarray: ...

    def view_log_posteriors(self, hidden: np.ndarray, view: str) -> np.ndarray: ...


class Recording:
    """Computes each thing once, however many networks ask for it. `load` gives the mono samples at a rate.

    With a `detector`, networks hear only the speech. With `assume_speech`, they hear everything if it finds none.
    """

    def __init__(
        self,
        key: str,
        load: Callable[[int], np.ndarray],
        detector: SpeechDetector | None = None,
        *,
        assume_speech: bool = False,
    ) -> None:
        self.key, self._load, self._detector, self._assume_speech = key, load, detector, assume_speech
        self._known: dict[Hashable, Any] = {}
        self._seconds: float | None = None

    def remember(self, name: Hashable, compute: Callable[[], T]) -> T:
        if name not in self._known:
            self._known[name] = compute()
        return self._known[name]

    def followed_by(self, other: "Recording") -> "Recording":
        def load(rate: int) -> np.ndarray:
            return np.concatenate([self.samples(rate), other.samples(rate)])

        return Recording(self.key, load, self._detector, assume_speech=self._assume_speech)

    def forget(self) -> None:
        """Free all that was computed: an hour's samples outweigh any result."""
        self._known.clear()

    def samples(self, rate: int) -> np.ndarray:
        samples = self.remember(("samples", rate), lambda: self._load(rate))
        self._seconds = self._seconds or len(samples) / rate
        return samples

    @property
    def seconds(self) -> float:
        return self._seconds or len(self.samples(_FOR_LANDMARKS.rate)) / _FOR_LANDMARKS.rate

    def hear(self, front_end: FrontEnd) -> Heard:
        """Like `heard`, but keeps nothing except the samples."""
        samples = self.samples(front_end.rate)
        if self._detector is None:
            return Heard(front_end.features(samples), np.ones(1))
        return self._detector.hear(front_end, samples, assume_speech=self._assume_speech)

    def heard(self, front_end: FrontEnd) -> Heard:
        return self.remember(front_end, lambda: self.hear(front_end))

    def hidden(self, model: LandmarkModel) -> np.ndarray:
        return self.remember(model, lambda: model.encode(self))

    def log_posteriors(self, model: LandmarkModel, view: str) -> np.ndarray:
        return self.remember((model, view), lambda: model.view_log_posteriors(self.hidden(model), view))

    def landmarks(self) -> np.ndarray:
        def find() -> np.ndarray:
            return spectral_change_steps(compute_features(self.samples(_FOR_LANDMARKS.rate), _FOR_LANDMARKS))

        return self.remember("landmarks", find)

    def spelling_scores(self, model: str, words: Sequence[str], internal_lm_weight: float) -> np.ndarray:
        """Return a pretrained recognizer's log score for each word, which it knows by its spelling."""

        def score() -> np.ndarray:
            return load_pretrained(model).score_words(self.samples(16000), words, internal_lm_weight)

        return self.remember((model, tuple(words), internal_lm_weight), score)
