#!/usr/bin/env python3
"""Train the letter-to-sound model that guesses pronunciations, and measure it on a fiftieth of the words.

example: steps/train_speller.py --config conf/speller.yaml lexicon.txt exp/speller
"""

from pathlib import Path
from typing import TYPE_CHECKING

from afr.errors import InputError
from afr.io.lexicon import read_lexicon
from afr.io.settings import load_settings
from afr.workflow.corpus import shuffled
from afr.workflow.step import log
from afr.workflow.training_step import TrainingStep

if TYPE_CHECKING:
    from afr.training.sequence import Run


def train(step: TrainingStep, run: "Run") -> None:
    from afr.acoustic.weights import write_weights
    from afr.io.stamps import write_stamped
    from afr.language.g2p import CARD, LETTERS, read_g2p
    from afr.training.g2p_training import error_rates, train_g2p
    from afr.training.saved_weights import save_float_weights
    from afr.training.sequence import SequenceSettings
    from afr.workflow.network import exported

    settings, lexicon = load_settings(SequenceSettings, step.args.config), read_lexicon(step.args.lexicon)
    words = shuffled({word for word in lexicon if set(word) <= set(LETTERS[1:])})
    if len(words) < 50:
        raise InputError(f"{step.args.lexicon}: fewer than 50 words are spelled with a to z; give a larger lexicon")
    dev = words[: len(words) // 50]
    phones = sorted({phone for word in words for one in lexicon[word] for phone in one})
    network = train_g2p(lexicon, words[len(dev) :], dev, phones, settings, run)
    if run.processes.is_leader:
        write_weights(step.out, exported(network, len(LETTERS)))
        write_stamped(step.out / CARD, {"phones": phones})
        save_float_weights(step.out, network)
        rates = error_rates(read_g2p(step.out), lexicon, dev)
        log.info("on %d held-out words, without stress: %.1f%% word error, %.1f%% phone error", len(dev), *rates)


if __name__ == "__main__":
    step = TrainingStep(__doc__)
    step.add("lexicon", type=Path, help="pronunciations to learn from")
    step.train(train)
