"""A network's weights: its trunk as ONNX, and its heads as plain arrays. Neither can run code."""

import zipfile
from copy import copy
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
import onnxruntime

from afr.errors import InputError

TRUNK, HEADS = "trunk.onnx", "heads.npz"
FRAMES = "frames"  # the head that gives each of a step's two frames


class Weights(NamedTuple):
    """`arrays` holds HEAD.weight and HEAD.bias, HEAD.log_priors, and for a view HEAD.classes."""

    trunk: bytes
    arrays: dict[str, np.ndarray]


def read_arrays(path: Path) -> dict[str, np.ndarray]:
    try:
        with np.load(path, allow_pickle=False) as stored:
            arrays = dict(stored)
    except (ValueError, TypeError, EOFError, zipfile.BadZipFile):
        raise InputError(f"{path}: damaged, or holds more than plain arrays; copy or train the model again") from None
    return {name: array.astype(np.float32) if array.dtype == np.float16 else array for name, array in arrays.items()}


def read_weights(folder: Path) -> Weights:
    return Weights((folder / TRUNK).read_bytes(), read_arrays(folder / HEADS))


def write_weights(folder: Path, weights: Weights) -> None:
    (folder / TRUNK).write_bytes(weights.trunk)
    halved: dict[str, Any] = {
        name: array.astype(np.float16) if name.endswith(".weight") else array for name, array in weights.arrays.items()
    }
    np.savez_compressed(folder / HEADS, **halved)


class Runner:
    """Runs a trunk and its heads."""

    def __init__(self, weights: Weights) -> None:
        options = onnxruntime.SessionOptions()
        options.intra_op_num_threads = 1  # Files, not matrices, are shared among the cores.
        options.log_severity_level = 4
        self._session = onnxruntime.InferenceSession(weights.trunk, options, ["CPUExecutionProvider"])
        self.arrays = weights.arrays

    def with_heads(self, arrays: dict[str, np.ndarray]) -> "Runner":
        """Return a runner of the same trunk with other heads."""
        other = copy(self)
        other.arrays = arrays
        return other

    def hidden(self, inputs: np.ndarray) -> np.ndarray:
        """Return (steps, width) for (frames, inputs)."""
        return self._session.run(None, {"frames": inputs[None]})[0][0]

    def logits(self, hidden: np.ndarray, head: str) -> np.ndarray:
        """Return (classes, steps)."""
        return self.arrays[f"{head}.weight"] @ hidden.T + self.arrays[f"{head}.bias"][:, None]

    def frame_logits(self, hidden: np.ndarray, head: str = FRAMES) -> np.ndarray:
        """Return (2 x steps, classes)."""
        return self.logits(hidden, head).T.reshape(2 * len(hidden), -1)


def log_softmax(logits: np.ndarray, axis: int = -1) -> np.ndarray:
    shifted = logits - logits.max(axis=axis, keepdims=True)
    shifted -= np.log(np.exp(shifted).sum(axis=axis, keepdims=True))
    return shifted
