"""afr align"""

import argparse
import os
import re
from functools import partial
from pathlib import Path

from afr.commands.batch import Batch, Item, say
from afr.commands.outputs import Origin, identify_recording, results
from afr.errors import InputError
from afr.io.datadir import Utterance
from afr.io.praat_clock import praat_offset, to_praat
from afr.io.text import read_text
from afr.io.textgrid import Tier, write_textgrid
from afr.language.tags import IPA
from afr.model import load_model

_TEXT_SUFFIXES = (".txt", ".lab", ".text", ".trn", "")
_FILE_NAME = re.compile(
    r"(~|\.{0,2})/\S+|.*\w\.(txt|lab|text|trn|textgrid|eaf|srt|vtt|docx?|rtf|[ct]sv|json)", re.IGNORECASE
)


def given_text(text: str, in_ipa: bool = False) -> str:
    """Return the words that --text gives, itself or in the file that it names."""
    if in_ipa and re.fullmatch(r"/.+/\W*", text, re.DOTALL):
        return text
    path = Path(text)
    if not os.path.exists(text) or os.path.isdir(text):
        if _FILE_NAME.fullmatch(text) or ("/" in text and os.path.isdir(text)):
            raise InputError(
                f"--text {text}: looks like the name of a file, but there is none; give a file or the words"
            )
        return text
    if path.suffix.lower() not in _TEXT_SUFFIXES:
        raise InputError(f"--text {text}: is not a plain transcript; give a .txt file or the words")
    if not path.suffix and "/" not in text:
        raise InputError(f"--text {text}: is also a file here; write ./{text} for the file, or '{text}.' for the words")
    return read_text(path)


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


def align_item(args: argparse.Namespace, said_already: list[str], item: Item) -> tuple[None, list[str]]:
    text = find_transcript(item) if args.text is None else args.text
    found = load_model(args.model, language=args.language).align(item.audio, text, lexicon=args.lexicon)
    tiers, end = to_praat(
        [Tier("words", found.words), Tier("phones", found.phones)], found.duration, praat_offset(item.file)
    )
    with results(args.out, Origin("align", (identify_recording(item),))) as files:
        write_textgrid(files.add(f"{item.stem}.TextGrid"), tiers, end)
    return None, [warning for warning in found.warnings if warning not in said_already] + files.warnings


def run(args: argparse.Namespace) -> int:
    model = load_model(args.model, language=args.language)
    if args.text is not None:
        args.text = given_text(args.text, in_ipa=model.language == IPA)
    warnings = model.lexicon(args.lexicon).warnings
    for warning in warnings:
        say("warning", warning)
    batch = Batch(args.audio)
    list(batch.run(partial(align_item, args, warnings), args.jobs))
    return batch.status
