"""afr spot"""

import argparse
import sys
from functools import partial

from afr.commands.batch import Batch, Item, say
from afr.io.text import format_row
from afr.model import load_model


def spot_item(args: argparse.Namespace, item: Item) -> tuple[list[tuple], list[str]]:
    found = load_model(args.model, language=args.language).spot(
        item.audio, args.words, channel=args.channel, lexicon=args.lexicon, min_confidence=args.min_confidence
    )
    return [(f"{one.start:.2f}", f"{one.end:.2f}", one.word, f"{one.confidence:.4f}") for one in found], []


def run(args: argparse.Namespace) -> int:
    for warning in load_model(args.model, language=args.language).keywords(args.words, args.lexicon).warnings:
        say("warning", warning if warning.startswith(f"{args.lexicon}:") else f"{args.words}: {warning}")
    batch = Batch(args.audio)
    sys.stdout.reconfigure(encoding="utf-8", errors="surrogateescape")  # type: ignore[union-attr]
    print(format_row(["file", "start", "end", "word", "confidence"]), flush=True)
    for item, rows in batch.run(partial(spot_item, args), args.jobs):
        for row in rows:
            print(format_row([item.name, *row]))
        sys.stdout.flush()
    return batch.status
