"""Trains the letter-to-sound model: the sequence network over letters, with the CTC loss."""

from collections import Counter, defaultdict
from collections.abc import Iterator, Mapping, Sequence
from itertools import groupby

import numpy as np
import torch

from afr.acoustic.precision import mixed_precision
from afr.acoustic.weights import FRAMES
from afr.language.g2p import LETTERS, G2p, one_hot
from afr.language.lexicon import without_stress
from afr.learning.curves import DevScore
from afr.learning.loop import Objective
from afr.scoring.statistics import edit_counts
from afr.training.network import SequenceNetwork
from afr.training.sequence import Run, SequenceSettings, fit

Phones = tuple[str, ...]
Lexicon = Mapping[str, list[Phones]]
Batch = tuple[list[str], list[Phones]]  # words of one length, and a pronunciation of each


def _batches_of_one_length(words: Sequence[str], letters: int) -> list[list[str]]:
    by_length = defaultdict(list)
    for word in words:
        by_length[len(word)].append(word)
    batches = []
    for length, own in by_length.items():
        count = min(1 + len(own) * length // letters, len(own))
        batches += [own[first::count] for first in range(count)]
    return batches


def _phone_errors(guess: Phones, truths: Sequence[Phones]) -> int:
    return min(sum(edit_counts(truth, guess)) for truth in truths)


def train_g2p(
    lexicon: Lexicon,
    train: Sequence[str],
    dev: Sequence[str],
    phones: Sequence[str],
    settings: SequenceSettings,
    run: Run,
) -> SequenceNetwork:
    """Output 0 is no phone, and the others are `phones`. Accuracy on dev is 100% less the phone error."""
    torch.manual_seed(settings.seed)
    network = SequenceNetwork(len(LETTERS), {FRAMES: 2 * (len(phones) + 1)}, settings.network)
    label = {phone: number for number, phone in enumerate(phones, 1)}
    groups, dev_groups = (_batches_of_one_length(words, settings.batch_frames) for words in (train, dev))
    dev_phones = Counter(phone for word in dev for phone in lexicon[word][0])
    ctc_loss = torch.nn.CTCLoss(reduction="sum", zero_infinity=True)

    def log_posteriors(module: torch.nn.Module, words: list[str]) -> torch.Tensor:
        with mixed_precision(run.device):
            logits = module(torch.from_numpy(one_hot(words)).to(run.device))[FRAMES]
        return logits.float().reshape(len(words), -1, len(phones) + 1).log_softmax(2)

    def summed_loss(scores: torch.Tensor, wanted: list[Phones]) -> torch.Tensor:
        targets = torch.tensor([label[phone] for one in wanted for phone in one], device=run.device)
        return ctc_loss(scores.transpose(0, 1), targets, (scores.shape[1],) * len(wanted), tuple(map(len, wanted)))

    def batches(epoch: int, numbers: Sequence[int]) -> Iterator[Batch]:
        order = np.random.default_rng([settings.seed, epoch]).permutation(len(groups))
        for number in numbers:
            words = groups[order[number % len(groups)]]
            yield words, [lexicon[word][epoch % len(lexicon[word])] for word in words]

    letters_in_a_batch = sum(map(len, train)) / len(groups)

    def loss(module: torch.nn.Module, batch: Batch) -> torch.Tensor:
        words, wanted = batch
        return summed_loss(log_posteriors(module, words), wanted) / letters_in_a_batch

    def measure() -> DevScore:
        total, errors = 0.0, 0
        for words in dev_groups:
            scores = log_posteriors(network, words)
            total += float(summed_loss(scores, [lexicon[word][0] for word in words]))
            for word, path in zip(words, scores.argmax(dim=2).tolist()):
                errors += _phone_errors(tuple(phones[best - 1] for best, _ in groupby(path) if best), lexicon[word])
        count = dev_phones.total()
        return DevScore(total / sum(map(len, dev)), max(1 - errors / count, 0), max(dev_phones.values()) / count, count)

    return fit(network, Objective(len(groups), batches, loss, measure), settings, run, "G2P", "spellings")


def error_rates(g2p: G2p, lexicon: Lexicon, words: Sequence[str]) -> tuple[float, float]:
    """Return the percent of words and of phones that are wrong, ignoring stress."""
    guesses = without_stress({word: g2p.guess(word) or [()] for word in words})
    truths = without_stress({word: lexicon[word] for word in words})
    errors = [_phone_errors(guesses[word][0], truths[word]) for word in words]
    return 100 * np.count_nonzero(errors) / len(words), 100 * sum(errors) / sum(len(truths[w][0]) for w in words)
