"""Trains a network's trunk further on a little speech. Its heads stay, and so do the relations among its sounds."""

from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from itertools import chain, islice, repeat
from math import ceil

import numpy as np

from afr.acoustic.network import Network
from afr.adaptation.excerpts import Excerpt, Phrase, Variation, batches, draw_excerpts, single_words, stacked
from afr.adaptation.loss import SequenceLoss, Spelling, bigram
from afr.adaptation.onnx_parameters import Parameters, read_parameters, with_parameters
from afr.adaptation.trunk import Trunk
from afr.phonology.views import SEQUENCE
from afr.records import Lexicon, phones_in

Batch = tuple[np.ndarray, list[Spelling]]  # the trunk's inputs, and each row's words
_WARM_UP = 4  # updates
_MOMENTUM, _SQUARES_MOMENTUM = 0.8, 0.9


@dataclass(frozen=True)
class FineTuning:
    """A result lies `trained_share` of the way from the original weights to the trained ones.

    Only the first `useful_repeats` of a word add to the updates.
    `flat_share` is how far the loss takes all strings of units as equally likely: more helps the words that were
    heard, at the cost of the others. Without the `crossing_bonus` in the loss, it learns to hear sounds too readily.
    """

    epochs: int = 6
    useful_repeats: int = 4
    most_updates: int = 240
    batch_frames: int = 400
    learning_rate: float = 4e-4
    dropout: float = 0.2
    flat_share: float = 0.2
    crossing_bonus: float = 1.0
    trained_share: float = 0.6
    variation: Variation = field(default_factory=Variation)


class _Descent:
    """Descent with momentum, in which all of an array's values share one scale for their gradients.

    With so little speech, Adam's scale for each value fits the clips as well, but carries less over to other words.
    """

    def __init__(self, parameters: Parameters) -> None:
        self._parameters, self._mean_squares = parameters, dict[str, float]()
        self._velocities = {name: np.zeros_like(values) for name, values in parameters.items()}

    def update(self, gradients: Parameters, rate: float) -> None:
        for name, gradient in gradients.items():
            own, velocity = float(np.vdot(gradient, gradient)) / gradient.size, self._velocities[name]
            mean_square = own + _SQUARES_MOMENTUM * (self._mean_squares.get(name, own) - own)
            self._mean_squares[name] = mean_square
            velocity *= _MOMENTUM
            velocity += gradient
            self._parameters[name] -= rate * (1 - _MOMENTUM) / (mean_square**0.5 + 1e-9) * velocity


class FineTuner:
    """`transcripts` are the words of all the phrases that it will be given, and `lexicon` pronounces them."""

    def __init__(
        self, network: Network, lexicon: Lexicon, transcripts: Sequence[Sequence[str]], settings: FineTuning
    ) -> None:
        architecture = network.card.architecture
        assert architecture, "only the oldest formats lack it"
        self._network = network = network.for_phones(phones_in(lexicon.values()))
        self._settings, self._random = settings, np.random.default_rng(0)
        self._has_encoder = bool(architecture.encoder.model)
        self._trunk = Trunk(read_parameters(network.weights.trunk), architecture, settings.dropout)
        self._descent, (self._weight, self._bias) = _Descent(self._trunk.parameters), network.head(SEQUENCE)
        self._variants = {word: network.phonology.variants(tuple(own)) for word, own in lexicon.items()}
        view, words = network.views[SEQUENCE], ([self._variants[word]] for word in chain(*transcripts))
        pairs = bigram(words, view.classes.shape[1], settings.flat_share)
        self._loss = SequenceLoss(view, pairs * np.exp(settings.crossing_bonus))

    def word_losses(self, phrase: Phrase) -> list[float]:
        """Return the original network's loss on each word alone."""
        hidden = ((self._network.hidden_of_inputs(stacked([word])[0]), word) for word in single_words(phrase))
        return [self._loss(own @ self._weight.T + self._bias, self._spelling(word))[0] for own, word in hidden]

    def train(self, phrases: Sequence[Phrase], share: float = 1.0) -> None:
        """Learn from some phrases, with at most a share of the updates."""
        settings, epochs = self._settings, self._epochs(phrases)
        first = list(islice(next(epochs), most := round(share * settings.most_updates)))
        # Long training on a few words, however often they were said, would teach it to hear nothing else.
        times = Counter(word.text for phrase in phrases for word in phrase.words)
        new_share = sum(min(own, settings.useful_repeats) for own in times.values()) / times.total()
        updates = min(ceil(len(first) * settings.epochs * new_share), most)
        # An encoder is slow, so it hears one epoch and the trunk hears that again and again.
        later = repeat(first) if self._has_encoder else epochs
        for done, (inputs, spellings) in zip(range(updates), chain(first, chain.from_iterable(later))):
            hidden, backward = self._trunk(inputs)
            logits = hidden @ self._weight.T + self._bias
            backward(np.stack([self._loss(*row)[1] for row in zip(logits, spellings)]) @ self._weight)
            rate = settings.learning_rate * min((done + 1) / _WARM_UP, 1, 2 * (1 - done / updates))
            self._descent.update(self._trunk.gradients, rate)

    def exported_trunk(self) -> bytes:
        exported, trained, share = self._network.weights.trunk, self._trunk.parameters, self._settings.trained_share
        mixed = {name: own + share * (trained[name] - own) for name, own in read_parameters(exported).items()}
        return with_parameters(exported, mixed)

    def _spelling(self, excerpt: Excerpt) -> Spelling:
        return [self._variants[word.text] for word in excerpt.words]

    def _epochs(self, phrases: Sequence[Phrase]) -> Iterator[Iterator[Batch]]:
        while True:
            excerpts = [one for own in phrases for one in draw_excerpts(own, self._settings.variation, self._random)]
            yield map(self._batch, batches(excerpts, self._settings.batch_frames, self._random))

    def _batch(self, excerpts: Sequence[Excerpt]) -> Batch:
        inputs = np.stack([self._network.trunk_inputs(row) for row in stacked(excerpts)])
        return inputs, [self._spelling(excerpt) for excerpt in excerpts]
