#!/usr/bin/env python3
"""Train what hears how nasal a vowel is: a head for each of some composed networks, and a small network.

The output is a part for join_models.py, and its folder must be named nasality.

example: steps/train_nasality.py --network exp/open/network exp/open/speech_fbank exp/open/alignment \\
           exp/open/nasality
"""

from pathlib import Path

from afr.errors import InputError
from afr.workflow.options import positive
from afr.workflow.step import Step


def train(step: Step) -> None:
    from afr.acoustic.nasality import write_nasality
    from afr.io.model import read_network
    from afr.training.nasal_spectra import train_layers
    from afr.training.nasal_vowels import train_head
    from afr.workflow.sets import read_spectral_settings
    from afr.workflow.vowels import read_vowels

    args, heads = step.args, {}
    networks, spectral = list(map(read_network, args.network)), read_spectral_settings(args.feats)
    for folder, network in zip(args.network, networks):
        if not network.card.phone_set.composed or network.front_end.spectral != spectral:
            raise InputError(f"{folder}: is no composed network on these filterbanks; give one that learned from them")
    vowels = list(read_vowels(args.feats, args.alignment, args.sets.split() or None))
    for network in networks:
        is_whisper = network.card.has_adapted_encoder
        heads[network.weights.trunk] = train_head(network, vowels, args.whisper_vowels if is_whisper else args.vowels)
    write_nasality(step.out, heads, train_layers(vowels, spectral, args.updates))


if __name__ == "__main__":
    step = Step(__doc__)
    step.add(
        "--network", type=Path, action="append", required=True, help="output of train_composed_network.py; repeatable"
    )
    step.add("--sets", default="", help="the sets to learn from, best those of many speakers (default: all)")
    step.add("--vowels", type=positive, default=24000, help="how many a network hears (default: 24000)")
    step.add("--whisper-vowels", type=positive, default=4000, help="the same for a far slower Whisper (default: 4000)")
    step.add("--updates", type=positive, default=2500, help="of the small network (default: 2500)")
    step.add("feats", type=Path, help="filterbanks, for each set")
    step.add("alignment", type=Path, help="output of align_with_network.py")
    step.run(train)
