"""A trained sequence network at work: from samples to log posteriors, without PyTorch."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass, field
from functools import cached_property

import numpy as np
import onnxruntime

from afr.features.encoder import EncoderSettings, load_pretrained
from afr.features.level import network_input, relative_to_level
from afr.features.spectral import SpectralSettings, compute_features
from afr.phonology.rules import Phonology
from afr.phonology.table import FeatureTable
from afr.phonology.views import View

FRAMES = "frames"
PADDING_STEPS = 5  # of digital silence at each end, where a tightly cut word can begin and end
_CHUNK_STEPS = 3000


@dataclass(frozen=True)
class FrameTask:
    """How a task's values follow from the frame head's classes. The last value is silence."""

    values: list[str]
    of_class: tuple[int, ...]
    temperature: float = 1.0


@dataclass(frozen=True)
class NetworkCard:
    """What a network needs and gives. One with `units` has landmark views and three frame classes for each unit."""

    reach: int  # steps on either side that can affect a step
    tasks: dict[str, FrameTask]
    spectral: SpectralSettings = field(default_factory=SpectralSettings)
    encoder: EncoderSettings = field(default_factory=EncoderSettings)
    units: list[str] = field(default_factory=list)
    rules: list[str] = field(default_factory=list)
    max_changes: int = 0


def log_softmax(logits: np.ndarray, axis: int = -1) -> np.ndarray:
    shifted = logits - logits.max(axis=axis, keepdims=True)
    shifted -= np.log(np.exp(shifted).sum(axis=axis, keepdims=True))
    return shifted


def open_session(trunk: bytes) -> onnxruntime.InferenceSession:
    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = 1  # Files, not matrices, are shared among the cores.
    options.log_severity_level = 4
    return onnxruntime.InferenceSession(trunk, options, ["CPUExecutionProvider"])


class Network:
    """`arrays` holds HEAD.weight and HEAD.bias, HEAD.log_priors, and for a view HEAD.classes."""

    def __init__(self, card: NetworkCard, trunk: bytes, arrays: dict[str, np.ndarray], table: FeatureTable) -> None:
        self.card, self.table, self.trunk, self.arrays = card, table, trunk, arrays
        self.rate = 16000 if card.encoder.model else card.spectral.rate
        names = [name.removesuffix(".classes") for name in arrays if name.endswith(".classes")]
        self.views = {name: View(arrays[f"{name}.classes"], arrays[f"{name}.log_priors"]) for name in names}
        self._session = open_session(trunk)

    @cached_property
    def phonology(self) -> Phonology:
        return Phonology(self.table, self.card.rules, self.card.max_changes, self.card.units)

    def features(self, samples: np.ndarray) -> np.ndarray:
        if self.card.encoder.model:
            return load_pretrained(self.card.encoder.model).features(samples, self.card.encoder)
        return compute_features(samples, self.card.spectral)

    def hidden_chunks(self, features: np.ndarray) -> Iterator[np.ndarray]:
        """Yield (steps, width) pieces of the trunk's output, PADDING_STEPS included, with no seam between them."""
        stride = 1 if self.card.encoder.model else 2
        steps, start = -(-len(features) // stride) + 2 * PADDING_STEPS, stride * PADDING_STEPS
        inputs = np.zeros((1, stride * steps, features.shape[1]), np.float32)
        inputs[0, start : start + len(features)] = (
            features if stride == 1 else network_input(relative_to_level(features))
        )
        for first in range(0, steps, _CHUNK_STEPS):
            before = min(first, self.card.reach)
            piece = inputs[:, stride * (first - before) : stride * (first + _CHUNK_STEPS + self.card.reach)]
            yield self._session.run(None, {"frames": piece})[0][0, before : before + _CHUNK_STEPS]

    def hidden(self, features: np.ndarray) -> np.ndarray:
        return np.concatenate(list(self.hidden_chunks(features)))

    def listen(self, samples: Callable[[int], np.ndarray], key: str) -> np.ndarray:
        return self.hidden(self.features(samples(self.rate)))

    def _logits(self, hidden: np.ndarray, head: str) -> np.ndarray:
        return self.arrays[f"{head}.weight"] @ hidden.T + self.arrays[f"{head}.bias"][:, None]

    def view_log_posteriors(self, hidden: np.ndarray, view: str) -> np.ndarray:
        """Return (classes, steps) for the recording's own steps and the one after them."""
        return log_softmax(self._logits(hidden[PADDING_STEPS : 1 - PADDING_STEPS], view), axis=0)

    def frame_log_posteriors(self, hidden: np.ndarray) -> np.ndarray:
        """Return (2 x steps, classes)."""
        return log_softmax(self._logits(hidden, FRAMES).T.reshape(2 * len(hidden), -1))

    def task_posteriors(self, hidden: np.ndarray) -> dict[str, np.ndarray]:
        """Return each task's (2 x steps, values)."""
        classes = np.exp(self.frame_log_posteriors(hidden))
        found = {}
        for name, task in self.card.tasks.items():
            values = classes @ np.eye(len(task.values), dtype=np.float32)[list(task.of_class)]
            found[name] = values if task.temperature == 1 else tempered(values, task.temperature)
        return found


def tempered(posteriors: np.ndarray, temperature: float) -> np.ndarray:
    powers = np.maximum(posteriors, 1e-12) ** np.float32(1 / temperature)
    return powers / powers.sum(axis=1, keepdims=True)


def without_padding(values: np.ndarray, frames: int) -> np.ndarray:
    """Return the rows of a recording's own 10 ms frames."""
    return values[2 * PADDING_STEPS : 2 * PADDING_STEPS + frames]
