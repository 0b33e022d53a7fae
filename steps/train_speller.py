#!/usr/bin/env python3
"""Train the letter-to-sound model that guesses pronunciations, and measure it on a fiftieth of the words.

example: steps/train_speller.py --config conf/speller.yaml lexicon.txt exp/speller
"""

from collections import defaultdict
from collections.abc import Iterator
from pathlib import Path

import numpy as np

from afr.errors import InputError
from afr.io.lexicon import read_lexicon
from afr.io.settings import load_settings
from afr.language.lexicon import without_stress
from afr.scoring.statistics import edit_counts
from afr.workflow.corpus import shuffled
from afr.workflow.jobs import training_threads
from afr.workflow.step import Step, log


def train_g2p(step: Step) -> None:
    import torch

    from afr.acoustic.precision import mixed_precision
    from afr.acoustic.weights import FRAMES, Weights, write_weights
    from afr.io.stamps import write_stamped
    from afr.language.g2p import CARD, LETTERS, one_hot, read_g2p
    from afr.learning.loop import cosine_schedule, train
    from afr.training.export import export_trunk
    from afr.training.network import SequenceNetwork
    from afr.training.optimizer import optimizers
    from afr.training.sequence import SequenceSettings
    from afr.workflow.network import head_arrays

    args, settings = step.args, load_settings(SequenceSettings, step.args.config)
    lexicon = read_lexicon(args.lexicon)
    words = shuffled({word for word in lexicon if set(word) <= set(LETTERS[1:])})
    if len(words) < 50:
        raise InputError(f"{args.lexicon}: fewer than 50 words are spelled with a to z; give a larger lexicon")
    held_out, by_length = words[: len(words) // 50], defaultdict(list)
    for word in words[len(held_out) :]:
        by_length[len(word)].append(word)
    phones = sorted({phone for word in words for one in lexicon[word] for phone in one})
    label = {phone: number for number, phone in enumerate(phones, 1)}
    batches = [
        (own, n, count)
        for size, own in by_length.items()
        for count in [1 + len(own) * size // settings.batch_frames]
        for n in range(count)
    ]
    torch.manual_seed(settings.seed)
    network = SequenceNetwork(len(LETTERS), {FRAMES: 2 * (len(phones) + 1)}, settings.network).to(args.device)
    ctc_loss = torch.nn.CTCLoss(reduction="sum", zero_infinity=True)

    def losses(epoch: int) -> Iterator[torch.Tensor]:
        for index in np.random.default_rng(epoch).permutation(len(batches)):
            own, first, stride = batches[index]
            batch = own[first::stride]
            wanted = [lexicon[word][epoch % len(lexicon[word])] for word in batch]
            with mixed_precision(args.device):
                logits = network(torch.from_numpy(one_hot(batch)).to(args.device))[FRAMES]
            scores = logits.float().reshape(len(batch), -1, len(phones) + 1).log_softmax(2).transpose(0, 1)
            targets = torch.tensor([label[phone] for one in wanted for phone in one], device=args.device)
            lengths = (len(scores),) * len(batch), tuple(map(len, wanted))
            yield ctc_loss(scores, targets, *lengths) / settings.batch_frames

    own = optimizers(network, settings.learning_rate, settings.weight_decay)
    train(
        network,
        own,
        losses,
        len(batches),
        cosine_schedule(settings.epochs),
        checkpoint=step.scratch / "checkpoint",
        title="G2P",
    )
    trunk, arrays = export_trunk(network.cpu().trunk, len(LETTERS)), head_arrays(network)
    write_weights(step.out, Weights(trunk, arrays))
    write_stamped(step.out / CARD, {"phones": phones})
    g2p = read_g2p(step.out)
    guesses, truths = without_stress({word: g2p.guess(word) or [()] for word in held_out}), without_stress(lexicon)
    errors = [min(sum(edit_counts(truth, guesses[word][0])) for truth in truths[word]) for word in held_out]
    rates = 100 * np.mean(np.array(errors) > 0), 100 * sum(errors) / sum(len(truths[word][0]) for word in held_out)
    log.info("on %d held-out words, without stress: %.1f%% word error, %.1f%% phone error", len(held_out), *rates)


if __name__ == "__main__":
    step = Step(__doc__, parallel=True, device=True)
    step.add_config()
    step.add("lexicon", type=Path, help="pronunciations to learn from")
    step.run(lambda step: step.parallel([step], train_g2p, threads=training_threads()))
