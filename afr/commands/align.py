"""afr align"""

import argparse
import os
import re
from contextlib import nullcontext
from dataclasses import replace
from functools import partial
from pathlib import Path

from afr.commands.alignment_files import write_alignment
from afr.commands.batch import Batch, Item, say
from afr.commands.fit_report import Report, has_entries, report_of, report_of_failure, summarize
from afr.commands.matplotlib_folder import matplotlib_folder
from afr.commands.outputs import written_by
from afr.errors import InputError
from afr.io.annotation import Annotation, Turn, of_speakers, tiers_of
from afr.io.datadir import Utterance
from afr.io.text import read_text
from afr.io.transcripts import is_annotation, read_annotation, transcripts_beside
from afr.language.tags import IPA
from afr.model import load_model
from afr.tasks.alignment import NothingHeard
from afr.tasks.conversation import AlignedTurn, Conversation

_TEXT_SUFFIXES = (".txt", ".lab", ".text", ".trn", "")
_FILE_NAME = re.compile(
    r"(~|\.{0,2})/\S+|.*\w\.(txt|lab|text|trn|textgrid|eaf|cha|srt|vtt|docx?|rtf|[ct]sv|json)", re.IGNORECASE
)


def given_text(text: str, in_ipa: bool = False) -> str | Path:
    """Return the words that --text gives, itself or in the file that it names, or else an annotation file."""
    if in_ipa and re.fullmatch(r"/.+/\W*", text, re.DOTALL):
        return text
    path = Path(text)
    if not os.path.exists(text) or os.path.isdir(text):
        if _FILE_NAME.fullmatch(text) or ("/" in text and os.path.isdir(text)):
            raise InputError(
                f"--text {text}: looks like the name of a file, but there is none; give a file or the words"
            )
        return text
    if is_annotation(path):
        return path
    if path.suffix.lower() not in _TEXT_SUFFIXES:
        raise InputError(f"--text {text}: is no plain transcript or annotation; give one of those, or the words")
    if not path.suffix and "/" not in text:
        raise InputError(f"--text {text}: is also a file here; write ./{text} for the file, or '{text}.' for the words")
    return read_text(path)


def _no_text(key: str) -> str:
    return f"{key}: no line in the data directory's text; add its transcript"


def _turn_of(segment: Utterance, text: str) -> Turn:
    """Kaldi makes an utterance its own speaker if it knows no other; a channel then tells the speakers apart."""
    unnamed = f"channel {segment.channel}" if segment.channel else ""
    speaker = unnamed if segment.speaker == segment.key else segment.speaker
    return Turn(speaker, text, segment.start, segment.end, segment.channel, segment.key)


def _transcript_file(args: argparse.Namespace, item: Item, recording: Path) -> Path:
    """An unedited alignment is read only if its transcript is gone, since that may have been corrected."""
    recording.stat()  # A missing recording is the better message.
    alignments = []
    for path in transcripts_beside(recording, args.language):
        folders = path.resolve().parents if is_annotation(path) else ()
        if not (commands := {command for folder in folders for command in written_by(folder, path)}):
            return path
        if "align" in commands and path.parent.resolve() != (args.out / item.stem).parent.resolve():
            alignments.append(path)
    if alignments:
        return alignments[0]
    or_typed = ", or give --text" if args.command == "align" else ""
    raise InputError(f"{item.name}: no transcript; put {recording.stem}.txt or an annotation file beside it{or_typed}")


def find_transcript(args: argparse.Namespace, item: Item) -> str | Annotation:
    given = args.text
    if item.segments and not isinstance(given, Path):
        texts = ((segment, segment.text if given is None else given) for segment in item.segments)
        turns = [_turn_of(segment, text) for segment, text in texts if text is not None]
        if not turns:
            raise InputError(f"{item.name}: {_no_text(item.segments[0].key)}")
        return of_speakers(Annotation([], turns), args.tier or (), item.name)
    if given is None and isinstance(item.audio, Utterance):
        if (given := item.audio.text) is None:
            raise InputError(_no_text(item.name))
    elif given is None and isinstance(item.audio, Path):
        given = _transcript_file(args, item, item.audio)
    if isinstance(given, Path):
        return read_annotation(given, item.file, args.tier or ()) if is_annotation(given) else read_text(given)
    return given


def _with_every_turn(annotation: Annotation, found: Conversation) -> Annotation:
    """Add to the tiers the turns that are in none: a data directory's, and those that came without times."""
    added = tiers_of(one.timed_turn for one in found.turns if not annotation.path or one.turn.start is None)
    items = {tier.name: tier.items for tier in added}
    tiers = [replace(tier, items=[*tier.items, *items.pop(tier.name, ())]) for tier in annotation.tiers]
    return replace(annotation, tiers=tiers + [tier for tier in added if tier.name in items])


def align_item(args: argparse.Namespace, item: Item) -> tuple[Report, list[str]]:
    transcript, model = find_transcript(args, item), load_model(args.model, language=args.language)
    options = {"lexicon": args.lexicon, "channel": args.channel, "details": "csv" in args.format}
    if isinstance(transcript, str):
        own = item.audio.speaker if isinstance(item.audio, Utterance) and item.audio.speaker != item.name else ""
        annotation, turns = None, [Turn(own, transcript)]
    else:
        annotation, turns = transcript, transcript.turns
    try:
        if annotation:
            found = model.align_conversation(item.audio, turns, **options)
        else:
            one = model.align(item.audio, turns[0].text, **options)
            channel = args.channel if isinstance(args.channel, int) else None
            whole = AlignedTurn(turns[0]._replace(start=0.0, end=one.duration), channel, one)
            found = Conversation(one.duration, [whole], one.warnings, one.guessed)
    except NothingHeard as error:
        return report_of_failure(item, turns, str(error)), []
    if annotation:
        annotation = _with_every_turn(annotation, found)
    warnings = write_alignment(args, item, annotation, found)
    errors = [_no_text(segment.key) for segment in item.segments if segment.text is None and args.text is None]
    return report_of(item, found, errors, annotation.passed_over if annotation else ()), warnings


def run(args: argparse.Namespace) -> int:
    model, given_lexicon = load_model(args.model, language=args.language), args.lexicon
    if args.text is not None:
        args.text = given_text(args.text, in_ipa=model.language == IPA)
    if args.lexicon and not has_entries(args.lexicon):
        args.lexicon = None
    said_already = model.lexicon(args.lexicon).warnings
    for warning in said_already:
        say("warning", warning)
    batch, reports = Batch(args.audio, whole_recordings=True), []
    with matplotlib_folder() if "png" in args.format else nullcontext():
        for _, report in batch.run(partial(align_item, args), args.jobs):
            reports.append(report)
            for error in report.errors:
                batch.fail(error)
    if reports:
        summarize(reports, args.out, given_lexicon, said_already)
    return batch.status
