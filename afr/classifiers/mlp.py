"""The first paper's multilayer perceptron as a scikit-learn estimator."""

from collections.abc import Sequence
from typing import Any

import numpy as np
import torch
from numpy.typing import ArrayLike
from sklearn.base import BaseEstimator, ClassifierMixin
from sklearn.utils import check_random_state
from sklearn.utils.multiclass import check_classification_targets
from sklearn.utils.validation import check_is_fitted, validate_data

from afr.acoustic.precision import has_bfloat16
from afr.learning.curves import DevScore, Epoch
from afr.learning.loop import Objective, cross_entropy, fixed_schedule, halving_schedule, train

_CHUNK = 4096
_MIN_STEPS = 50  # Small data sets get small batches, so that an epoch still learns something.


class _SigmoidInPlace(torch.nn.Module):
    def forward(self, x: torch.Tensor) -> torch.Tensor:
        return x.sigmoid_()


class MlpClassifier(ClassifierMixin, BaseEstimator):
    """One sigmoid layer and a softmax, on standardized inputs.

    The rate halves once the held-out error stalls, and the best epoch is kept.

    Args:
        hidden_units: The size of the sigmoid layer.
        learning_rate: AdamW's rate, before any halving.
        batch_size: The rows of an update. A small data set gets smaller batches.
        max_epochs: The most passes over the data, unless `rates` is given.
        rates: Each epoch's multiple of `learning_rate`. Pass an earlier fit's `rates_` to repeat its schedule on more
            data, with nothing held out.
        random_state: The seed of the first weights, the held-out rows and the batches; None for a new one each time.
        device: Where it trains: "cpu", or "cuda" for a GPU.

    Attributes:
        classes_: The labels that `fit` saw, sorted.
        rates_: The schedule, up to the epoch that was kept.
        curve_: Each epoch's losses and held-out accuracy.

    Example:
        >>> points, labels = [[0.0], [1.0], [8.0], [9.0]] * 50, ["stop", "stop", "nasal", "nasal"] * 50
        >>> afr.MlpClassifier(hidden_units=8).fit(points, labels).predict([[0.5], [8.5]]).tolist()
        ['stop', 'nasal']
    """

    def __init__(
        self,
        hidden_units: int = 256,
        *,
        learning_rate: float = 0.006,
        batch_size: int = 512,
        max_epochs: int = 16,
        rates: Sequence[float] | None = None,
        random_state: int | None = 0,
        device: str = "cpu",
    ) -> None:
        self.hidden_units = hidden_units
        self.learning_rate = learning_rate
        self.batch_size = batch_size
        self.max_epochs = max_epochs
        self.rates = rates
        self.random_state = random_state
        self.device = device

    def fit(
        self, X: ArrayLike, y: ArrayLike, X_val: ArrayLike | None = None, y_val: ArrayLike | None = None
    ) -> "MlpClassifier":
        """Train, holding out (X_val, y_val), or else a random tenth of 1,000 rows or more.

        Args:
            X: The training rows, (rows, values).
            y: Each row's label, a number or a string.
            X_val: Held-out rows, whose error sets the schedule.
            y_val: Their labels.
        """
        frames, labels = validate_data(self, X, y, dtype=np.float32)
        check_classification_targets(labels)
        self.classes_, targets = np.unique(labels, return_inverse=True)
        seed = int(check_random_state(self.random_state).randint(1 << 30))
        if X_val is None and self.rates is None:
            held = np.random.default_rng(seed).random(len(frames)) < (0.1 if len(frames) >= 1000 else 0)
            X_val, y_val = (frames[held], labels[held]) if held.any() else (frames, labels)
            frames, targets = frames[~held], targets[~held]
        sample = frames[:: max(1, len(frames) // 20_000)]
        self.mean_, self.scale_ = sample.mean(axis=0), 1 / np.maximum(sample.std(axis=0), 1e-6)
        with torch.random.fork_rng(devices=[]):
            torch.manual_seed(seed)
            self._train(frames, targets, X_val, y_val, seed)
        return self

    def _train(
        self, frames: np.ndarray, targets: np.ndarray, X_val: ArrayLike | None, y_val: ArrayLike | None, seed: int
    ) -> None:
        hidden = torch.nn.Linear(frames.shape[1], self.hidden_units)
        output = torch.nn.Linear(self.hidden_units, len(self.classes_))
        layers = torch.nn.Sequential(hidden, _SigmoidInPlace(), output).to(self.device)
        dtype = torch.bfloat16 if has_bfloat16(self.device) else torch.float32
        inputs = torch.empty(frames.shape, dtype=dtype, device=self.device)
        for first in range(0, len(frames), _CHUNK):
            inputs[first : first + _CHUNK] = torch.from_numpy(
                (frames[first : first + _CHUNK] - self.mean_) * self.scale_
            )
        wanted = torch.tensor(targets, device=self.device)
        batch = max(1, min(self.batch_size, len(frames) // _MIN_STEPS))

        def batches(_: int, numbers: Sequence[int]) -> Sequence[torch.Tensor]:
            return torch.randperm(len(frames)).to(self.device).split(batch)[: len(numbers)]

        def loss(module: torch.nn.Module, rows: torch.Tensor) -> torch.Tensor:
            with torch.autocast(self.device, dtype, enabled=dtype != torch.float32):
                logits = module(inputs.index_select(0, rows))
            return cross_entropy(logits, wanted[rows])

        def weights() -> list[np.ndarray]:
            return [parameter.detach().cpu().numpy().copy() for parameter in layers.parameters()]

        def measure() -> DevScore:
            self.weights_ = weights()
            return self._score_held_out(X_val, y_val)

        kept: list[tuple[int, list[np.ndarray]]] = []

        def keep_best(curve: list[Epoch]) -> None:
            if self.rates is not None or curve[-1].error <= min(epoch.error for epoch in curve):
                kept[:] = [(len(curve), weights())]

        schedule = halving_schedule(self.max_epochs) if self.rates is None else fixed_schedule(self.rates)
        optimizer = torch.optim.AdamW(layers.parameters(), self.learning_rate, weight_decay=0.05, fused=True)
        objective = Objective(len(frames) // batch, batches, loss, None if X_val is None else measure)
        self.curve_ = train(layers, [optimizer], objective, schedule, after_epoch=keep_best, seed=seed)
        epochs, self.weights_ = kept[0] if kept else (0, weights())
        errors = [epoch.error for epoch in self.curve_]
        self.n_iter_ = len(errors)
        self.rates_ = [schedule(errors[:epoch], 0) for epoch in range(epochs)]
        self.held_out_error_ = errors[epochs - 1] if epochs and X_val is not None else 0.0

    def _score_held_out(self, X: Any, y: Any) -> DevScore:
        posteriors, is_right = self.predict_proba(X), np.asarray(y).reshape(-1, 1) == self.classes_
        loss = -np.log(posteriors.sum(axis=1, where=is_right).clip(1e-30)).mean()
        accuracy = is_right[np.arange(len(is_right)), posteriors.argmax(axis=1)].mean()
        return DevScore(float(loss), float(accuracy), float(is_right.mean(axis=0).max()), len(is_right))

    def predict_proba(self, X: ArrayLike) -> np.ndarray:
        """Return (rows, classes) posteriors, in the order of `classes_`."""
        check_is_fitted(self)
        frames = validate_data(self, X, dtype=[np.float32, np.float64], reset=False)
        first_weights, first_bias, second_weights, second_bias = self.weights_
        logits = np.empty((len(frames), len(self.classes_)))
        for first in range(0, len(frames), _CHUNK):
            hidden = ((frames[first : first + _CHUNK] - self.mean_) * self.scale_) @ first_weights.T + first_bias
            torch.from_numpy(hidden).sigmoid_()
            logits[first : first + _CHUNK] = hidden @ second_weights.T + second_bias
        return torch.from_numpy(logits).softmax(dim=1).numpy()

    def predict(self, X: ArrayLike) -> np.ndarray:
        best = self.predict_proba(X).argmax(axis=1)
        return self.classes_[best]
