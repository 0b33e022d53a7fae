"""afr align"""

import argparse
from functools import partial
from pathlib import Path

from afr.aligner import align
from afr.commands.batch import Batch, Item
from afr.commands.outputs import output
from afr.errors import InputError
from afr.io.datadir import Utterance
from afr.io.text import read_text
from afr.io.textgrid import Tier, write_textgrid
from afr.loading import load_networks
from afr.pronouncing import user_lexicon


def find_transcript(item: Item) -> str:
    if isinstance(item.audio, Utterance):
        if item.audio.text is None:
            raise InputError(f"{item.name}: no line in the data directory's text; add its transcript")
        return item.audio.text
    item.audio.stat()  # A missing recording is the better message.
    for suffix in (".txt", ".lab", ".TXT", ".LAB"):
        if (path := item.audio.with_suffix(suffix)).is_file():
            return read_text(path)
    raise InputError(f"{item.name}: no transcript; put {Path(item.name).stem}.txt beside it, or give --text")


def align_item(args: argparse.Namespace, item: Item) -> tuple[None, list[str]]:
    text = find_transcript(item) if args.text is None else args.text
    found = align(item.audio, text, lexicon=args.lexicon, model=args.model)
    with output(args.out, item.stem, ".TextGrid") as path:
        write_textgrid(path, [Tier("words", found.words), Tier("phones", found.phones)], found.duration)
    return None, found.warnings


def run(args: argparse.Namespace) -> int:
    user_lexicon(args.lexicon, load_networks(args.model, "align")[0].phonology)  # A bad one is reported once.
    batch = Batch(args.audio)
    list(batch.run(partial(align_item, args), args.jobs))
    return batch.status
