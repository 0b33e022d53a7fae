"""The trunk of afr/training/network.py in numpy, with its gradients.

Each layer returns its output and a function that takes the output's gradient to the input's.
"""

from collections.abc import Callable
from functools import partial

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from afr.acoustic.cards import GATE_REACH, TYPICAL_INPUT, Architecture
from afr.adaptation.onnx_parameters import Parameters

Backward = Callable[[np.ndarray], np.ndarray]
Traced = tuple[np.ndarray, Backward]


def _column_sums(x: np.ndarray) -> np.ndarray:
    rows = x.reshape(-1, x.shape[-1])
    return np.ones(len(rows), np.float32) @ rows


def _row_means(x: np.ndarray, y: np.ndarray) -> np.ndarray:
    return np.einsum("...c,...c->...", x, y)[..., None] / x.shape[-1]


def _padded(x: np.ndarray, *margins: int) -> np.ndarray:
    """Add zeros at both ends of the axes that follow the first. np.pad takes twice as long."""
    sizes = x.shape[1:-1]
    padded = np.zeros((len(x), *(size + 2 * margin for size, margin in zip(sizes, margins)), x.shape[-1]), np.float32)
    padded[:, *(slice(margin, margin + size) for size, margin in zip(sizes, margins))] = x
    return padded


def _chain(x: np.ndarray, *layers: Callable[[np.ndarray], Traced]) -> Traced:
    backwards = []
    for layer in layers:
        x, back = layer(x)
        backwards.append(back)

    def backward(slope: np.ndarray) -> np.ndarray:
        for back in reversed(backwards):
            slope = back(slope)
        return slope

    return x, backward


def _residual(layer: Callable[[np.ndarray], Traced], x: np.ndarray) -> Traced:
    change, back = layer(x)
    return x + change, lambda slope: slope + back(slope)


def _relu(x: np.ndarray) -> Traced:
    return np.maximum(x, 0), lambda slope: slope * (x > 0)


def _silu(x: np.ndarray) -> Traced:
    share = 0.5 + 0.5 * np.tanh(0.5 * x)
    y = x * share
    return y, lambda slope: slope * (share + y * (1 - share))


def _flatten(pictures: np.ndarray) -> Traced:
    return pictures.reshape(*pictures.shape[:2], -1), lambda slope: slope.reshape(pictures.shape)


def _taps(dilation: int, x: np.ndarray) -> Traced:
    """Put the steps before and after each step beside it."""
    padded = _padded(x, dilation)

    def backward(slope: np.ndarray) -> np.ndarray:
        before, own, after = np.split(_padded(slope, dilation), 3, axis=2)
        return before[:, 2 * dilation :] + own[:, dilation:-dilation] + after[:, : -2 * dilation]

    return np.concatenate([padded[:, : -2 * dilation], x, padded[:, 2 * dilation :]], axis=2), backward


class Trunk:
    """Maps (rows, frames, inputs) to (rows, steps, width). A backward pass leaves each parameter's `gradients`."""

    def __init__(self, parameters: Parameters, architecture: Architecture, dropout: float = 0.0, seed: int = 0) -> None:
        self.parameters, self.gradients = parameters, Parameters()
        self._architecture, self._dropout, self._random = architecture, dropout, np.random.default_rng(seed)

    def __call__(self, inputs: np.ndarray) -> Traced:
        settings = self._architecture
        blocks = [partial(self._dilated_block, dilation) for dilation in settings.dilations]
        blocks += [self._gated_block] * settings.gated_blocks  # type: ignore[list-item]
        return _chain(
            inputs,
            *([self._spectral] if settings.channels else []),
            partial(self._linear, "project"),
            *(partial(_residual, partial(block, f"blocks.{number}")) for number, block in enumerate(blocks)),
            partial(self._norm, "norm"),
        )

    def _spectral(self, inputs: np.ndarray) -> Traced:
        def block(name: str, x: np.ndarray) -> Traced:
            return _chain(x, partial(self._convolve, name, (1, 1)), _relu)

        names = [f"spectral.{4 + number}.mix" for number in range(self._architecture.spectral_blocks)]
        return _chain(
            inputs[..., None] - TYPICAL_INPUT,
            partial(self._convolve, "spectral.0", (2, 2), is_first=True),
            _relu,
            partial(self._convolve, "spectral.2", (1, 2)),
            _relu,
            *(partial(_residual, partial(block, name)) for name in names),
            _flatten,
        )

    def _dilated_block(self, dilation: int, name: str, x: np.ndarray) -> Traced:
        mix, out = (partial(self._linear, f"{name}.{part}") for part in ("mix", "out"))
        return _chain(x, partial(self._norm, f"{name}.norm"), partial(_taps, dilation), mix, _relu, self._drop, out)

    def _gated_block(self, name: str, x: np.ndarray) -> Traced:
        def gate(normed: np.ndarray) -> Traced:
            along_time = partial(self._along_time, f"{name}.along_time")
            gates, gates_back = _chain(normed, partial(self._linear, f"{name}.gates"), along_time, _silu)
            values, values_back = self._linear(f"{name}.values", normed)
            return gates * values, lambda slope: gates_back(slope * values) + values_back(slope * gates)

        return _chain(x, partial(self._norm, f"{name}.norm"), gate, self._drop, partial(self._linear, f"{name}.out"))

    def _drop(self, x: np.ndarray) -> Traced:
        """One mask serves a whole row."""
        kept = (self._random.random((len(x), 1, x.shape[2])) >= self._dropout) / np.float32(1 - self._dropout)
        return x * kept, lambda slope: slope * kept

    def _linear(self, name: str, x: np.ndarray) -> Traced:
        matrix, rows = self.parameters[f"{name}.weight"], x.reshape(-1, x.shape[-1])
        weight = matrix[:, : x.shape[-1]]

        def backward(slope: np.ndarray) -> np.ndarray:
            slope = slope.reshape(len(rows), -1)
            gradient = self.gradients.setdefault(f"{name}.weight", np.zeros(matrix.shape, np.float32))
            np.matmul(slope.T, rows, out=gradient[:, : x.shape[-1]])
            self.gradients[f"{name}.bias"] = _column_sums(slope)
            return (slope @ weight).reshape(x.shape)

        y = rows @ weight.T
        y += self.parameters[f"{name}.bias"]
        return y.reshape(*x.shape[:-1], -1), backward

    def _norm(self, name: str, x: np.ndarray) -> Traced:
        weight, ones = self.parameters[f"{name}.weight"], np.ones(x.shape[-1], np.float32)
        normed = x - _row_means(x, ones)
        deviation = np.sqrt(_row_means(normed, normed) + 1e-5)
        normed /= deviation

        def backward(slope: np.ndarray) -> np.ndarray:
            self.gradients[f"{name}.weight"] = np.einsum("rtc,rtc->c", slope, normed)
            self.gradients[f"{name}.bias"] = _column_sums(slope)
            slope = slope * weight
            return (slope - _row_means(slope, ones) - normed * _row_means(slope, normed)) / deviation

        return normed * weight + self.parameters[f"{name}.bias"], backward

    def _along_time(self, name: str, x: np.ndarray) -> Traced:
        """Convolve each channel with a kernel of its own."""
        stored = self.parameters[f"{name}.weight"]
        kernels = stored.reshape(len(stored), -1).T.copy()

        def windows(values: np.ndarray) -> np.ndarray:
            return sliding_window_view(_padded(values, GATE_REACH), len(kernels), axis=1)

        def backward(slope: np.ndarray) -> np.ndarray:
            around = windows(slope)
            self.gradients[f"{name}.weight"] = np.einsum("rtck,rtc->kc", around, x)[::-1].T.reshape(stored.shape)
            self.gradients[f"{name}.bias"] = _column_sums(slope)
            return np.einsum("rtck,kc->rtc", around, kernels[::-1])

        return np.einsum("rtck,kc->rtc", windows(x), kernels) + self.parameters[f"{name}.bias"], backward

    def _convolve(self, name: str, strides: tuple[int, int], x: np.ndarray, is_first: bool = False) -> Traced:
        """Convolve (rows, time, frequency, channels) pictures. Nothing needs the gradient of the first one's input."""
        kernels = self.parameters[f"{name}.weight"].transpose(2, 3, 1, 0)  # time, frequency, inputs, outputs
        size, margins = kernels.shape[:2], [(own - 1) // 2 for own in kernels.shape[:2]]
        padded = _padded(x, *margins)
        lines, channels = padded.reshape(*padded.shape[:2], -1), x.shape[3]  # A window's bins lie in one piece.
        windows = sliding_window_view(lines, (size[0], size[1] * channels), axis=(1, 2))
        windows = windows[:, :: strides[0], :: strides[1] * channels]
        rows, steps, bins = windows.shape[:3]
        patches = windows.reshape(rows * steps * bins, -1)

        def backward(slope: np.ndarray) -> np.ndarray:
            slope = slope.reshape(len(patches), -1)
            self.gradients[f"{name}.weight"] = (patches.T @ slope).reshape(kernels.shape).transpose(3, 2, 0, 1)
            self.gradients[f"{name}.bias"] = _column_sums(slope)
            spread = np.zeros_like(padded)
            for time, frequency in () if is_first else np.ndindex(size):
                reached = spread[:, time :: strides[0], frequency :: strides[1]][:, :steps, :bins]
                reached += (slope @ kernels[time, frequency].T.copy()).reshape(reached.shape)
            return spread[:, margins[0] : -margins[0], margins[1] : -margins[1]]

        y = patches @ kernels.reshape(patches.shape[1], -1)
        y += self.parameters[f"{name}.bias"]
        return y.reshape(rows, steps, bins, -1), backward
