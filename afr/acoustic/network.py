"""A trained sequence network at work: from features to log posteriors, without PyTorch."""

from collections.abc import Iterable, Iterator
from functools import cached_property

import numpy as np

from afr.acoustic.cards import FrameTask, NetworkCard
from afr.acoustic.recording import Recording
from afr.acoustic.weights import FRAMES, Runner, Weights, log_softmax
from afr.features.level import network_input, relative_to_level
from afr.phonology.rules import Phonology
from afr.phonology.table import FeatureTable
from afr.phonology.views import View

PADDING_STEPS = 5  # of digital silence at each end, where a tightly cut word can begin and end
_CHUNK_STEPS = 3000


class Network:
    def __init__(self, card: NetworkCard, weights: Weights, table: FeatureTable) -> None:
        self.card, self.weights, self.table, self.front_end = card, weights, table, card.front_end
        arrays = weights.arrays
        names = [name.removesuffix(".classes") for name in arrays if name.endswith(".classes")]
        self.views = {name: View(arrays[f"{name}.classes"], arrays[f"{name}.log_priors"]) for name in names}
        self._runner = Runner(weights)

    @cached_property
    def phonology(self) -> Phonology:
        phone_set = self.card.phone_set
        return Phonology(self.table, phone_set.rules, phone_set.max_changes, phone_set.units)

    def for_phones(self, symbols: Iterable[str]) -> "Network":
        """Return the network as it should hear these phones. This kind takes one that it lacks for its nearest."""
        return self

    @property
    def frame_log_priors(self) -> np.ndarray:
        return self._runner.arrays[f"{FRAMES}.log_priors"]

    def hidden_chunks(self, features: np.ndarray) -> Iterator[np.ndarray]:
        """Yield (steps, width) pieces of the trunk's output, PADDING_STEPS included, with no seam between them."""
        stride = 1 if self.front_end.is_encoder else 2
        steps, start = -(-len(features) // stride) + 2 * PADDING_STEPS, stride * PADDING_STEPS
        inputs = np.zeros((stride * steps, features.shape[1]), np.float32)
        inputs[start : start + len(features)] = features if stride == 1 else network_input(relative_to_level(features))
        for first in range(0, steps, _CHUNK_STEPS):
            before = min(first, self.card.reach)
            piece = inputs[stride * (first - before) : stride * (first + _CHUNK_STEPS + self.card.reach)]
            yield self.hidden_of_inputs(piece)[before : before + _CHUNK_STEPS]

    def trunk_inputs(self, inputs: np.ndarray) -> np.ndarray:
        """Return what the trunk gets of the network's inputs."""
        return inputs

    def head(self, name: str) -> tuple[np.ndarray, np.ndarray]:
        """Return a head's (classes, width) weights and its biases."""
        return self._runner.arrays[f"{name}.weight"], self._runner.arrays[f"{name}.bias"]

    def hidden_of_inputs(self, inputs: np.ndarray) -> np.ndarray:
        """Return (steps, width) for (2 x steps, bins) of `network_input`, as it is: without padding."""
        return self._runner.hidden(self.trunk_inputs(inputs))

    def hidden(self, features: np.ndarray) -> np.ndarray:
        return np.concatenate(list(self.hidden_chunks(features)))

    def encode(self, recording: Recording) -> np.ndarray:
        return self.hidden(recording.heard(self.front_end).features)

    def view_log_posteriors(self, hidden: np.ndarray, view: str) -> np.ndarray:
        """Return (classes, steps) for the recording's own steps and the one after them."""
        return self.step_log_posteriors(hidden[PADDING_STEPS : 1 - PADDING_STEPS], view)

    def step_log_posteriors(self, hidden: np.ndarray, view: str) -> np.ndarray:
        """Return (classes, steps) for any steps, such as a block of a stream."""
        return log_softmax(self._runner.logits(hidden, view), axis=0)

    def _own_frames(self, hidden: Iterable[np.ndarray], frames: int) -> Iterator[tuple[np.ndarray, slice]]:
        """Yield each piece of hidden steps, with those of its frames that are the recording's and not padding."""
        first = -2 * PADDING_STEPS
        for chunk in hidden:
            start, end = max(-first, 0), min(frames - first, 2 * len(chunk))
            first += 2 * len(chunk)
            if start < end:
                yield chunk, slice(start, end)

    def frame_log_posteriors(self, hidden: Iterable[np.ndarray], frames: int) -> Iterator[np.ndarray]:
        """Yield (frames, classes) pieces for a recording's own 10 ms frames, given the pieces of its `hidden` steps."""
        for chunk, own in self._own_frames(hidden, frames):
            yield log_softmax(self._runner.frame_logits(chunk)[own])

    @staticmethod
    def _summed(task: FrameTask, classes: np.ndarray) -> np.ndarray:
        values = classes @ np.eye(len(task.values), dtype=np.float32)[list(task.of_class)]
        return values if task.temperature == 1 else tempered(values, task.temperature)

    def task_posteriors(self, hidden: Iterable[np.ndarray], frames: int) -> Iterator[dict[str, np.ndarray]]:
        """Yield pieces of each task's (frames, values)."""
        for classes in map(np.exp, self.frame_log_posteriors(hidden, frames)):
            yield {name: self._summed(task, classes) for name, task in self.card.tasks.items()}

    def classify(self, features: np.ndarray, frames: int) -> dict[str, np.ndarray]:
        """Return each task's (frames, values) for a whole utterance."""
        pieces = list(self.task_posteriors(self.hidden_chunks(features), frames))
        return {name: np.concatenate([piece[name] for piece in pieces]) for name in self.card.tasks}


def tempered(posteriors: np.ndarray, temperature: float) -> np.ndarray:
    powers = np.maximum(posteriors, 1e-12) ** np.float32(1 / temperature)
    return powers / powers.sum(axis=1, keepdims=True)
