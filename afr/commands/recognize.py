"""afr recognize"""

import argparse
import sys
from functools import partial

from afr.commands.batch import Batch, Item, say
from afr.io.text import format_row
from afr.model import load_model

REJECTED = "<none>"


def recognize_item(args: argparse.Namespace, item: Item) -> tuple[list[tuple], list[str]]:
    options = {"nbest": args.nbest, "reject": args.reject == "true", "min_confidence": args.min_confidence}
    options["prior"] = args.prior == "true"
    found = load_model(args.model, language=args.language).recognize(
        item.audio, args.words, grammar=args.grammar, channel=args.channel, lexicon=args.lexicon, **options
    )
    rows = [(one.word, round(one.score, 3) + 0.0, round(one.confidence, 4)) for one in found.hypotheses]
    return ([(REJECTED, 0.0, round(found.outside, 4)), *rows] if found.word is None else rows)[: args.nbest], []


def run(args: argparse.Namespace) -> int:
    model = load_model(args.model, language=args.language)
    choices = model.grammar(args.grammar, args.lexicon) if args.grammar else model.word_list(args.words, args.lexicon)
    for warning in choices.warnings:
        say(
            "warning", warning if warning.startswith(f"{args.lexicon}:") else f"{args.grammar or args.words}: {warning}"
        )
    batch = Batch(args.audio)
    sys.stdout.reconfigure(encoding="utf-8", errors="surrogateescape")  # type: ignore[union-attr]
    print(format_row(["file", "rank", "word", "score", "confidence"]), flush=True)
    for item, rows in batch.run(partial(recognize_item, args), args.jobs):
        for rank, row in enumerate(rows, 1):
            print(format_row([item.name, rank, *row]))
    return batch.status
