"""afr listen"""

import argparse
import gc
import json
import os
import signal
import sys
from collections.abc import Iterator
from typing import Any

from afr.commands.batch import say
from afr.io.samples import HIGHEST_RATE, LOWEST_RATE
from afr.model import load_model
from afr.tasks.listening import Result

_PIECE = 1 << 16  # bytes at most; whatever has arrived is taken at once


class _StandardInput:
    """Yields bytes until they end or the user interrupts. An interruption waits while a piece is being worked on."""

    def __init__(self) -> None:
        self.is_interrupted = self._is_waiting = False
        for number in (signal.SIGINT, signal.SIGTERM):
            signal.signal(number, self._interrupt)

    def _interrupt(self, *_: object) -> None:
        is_repeated, self.is_interrupted = self.is_interrupted, True
        if self._is_waiting or is_repeated:
            raise KeyboardInterrupt

    def __iter__(self) -> Iterator[bytes]:
        while True:
            try:
                self._is_waiting = True
                piece = b"" if self.is_interrupted else os.read(sys.stdin.fileno(), _PIECE)
            except KeyboardInterrupt:
                return
            finally:
                self._is_waiting = False
            if not piece:
                return
            yield piece


def _print_accepted(results: list[Result], args: argparse.Namespace) -> None:
    for result in (result for result in results if result.text is not None):
        line: dict[str, Any] = {"text": result.text, "start": result.start, "end": result.end}
        line["confidence"] = round(result.confidence, 4)
        if args.grammar:
            line["words"] = [{"word": word, "start": start, "end": end} for start, end, word in result.words]
        if args.nbest > 1:
            line["nbest"] = [{"text": one.word, "confidence": round(one.confidence, 4)} for one in result.hypotheses]
        # Past Python's buffer, so that each line arrives at once and nothing is left to write to a closed pipe.
        rest = (json.dumps(line, ensure_ascii=False) + "\n").encode(errors="replace")
        while rest:
            rest = rest[os.write(sys.stdout.fileno(), rest) :]


def run(args: argparse.Namespace) -> int:
    if sys.stdin is None or sys.stdin.isatty():
        say("error", "listen reads samples from standard input, as in: arecord -q -f S16_LE -r 16000 | afr listen")
        return 2
    if not LOWEST_RATE <= args.rate <= HIGHEST_RATE:
        say("error", f"--rate: expected a number of Hz from {LOWEST_RATE} to {HIGHEST_RATE}, found {args.rate}")
        return 2
    stream = load_model(args.model, language=args.language).stream(
        args.words,
        grammar=args.grammar,
        sample_rate=args.rate,
        channel=args.channel,
        lexicon=args.lexicon,
        nbest=args.nbest,
        reject=args.reject == "true",
        min_confidence=args.min_confidence,
        prior=args.prior == "true",
    )
    for warning in stream.warnings:
        say("warning", warning)
    gc.freeze()  # The other commands hardly collect garbage, but this one may run for days.
    gc.set_threshold(1000)
    for piece in (pieces := _StandardInput()):
        _print_accepted(stream.feed(piece), args)
    _print_accepted(stream.finish(), args)
    return 128 + signal.SIGINT if pieces.is_interrupted else 0
