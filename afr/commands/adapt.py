"""afr adapt"""

import argparse
from functools import partial

from afr.adaptation.clips import Clip
from afr.commands.align import find_transcript
from afr.commands.batch import Batch, Item, printable, say
from afr.errors import InputError
from afr.model import load_model


def clips_of_item(args: argparse.Namespace, item: Item) -> tuple[list[Clip], list[str]]:
    transcript, model = find_transcript(args, item), load_model(args.model, language=args.language)
    adapter = model.adapter(args.lexicon)
    if isinstance(transcript, str):
        return adapter.clips(item.audio, transcript, sample_rate=None, channel=args.channel)
    if len(speakers := sorted({turn.speaker for turn in transcript.turns})) > 1 and not args.tier:
        raise InputError(f"{item.name}: has the speakers {', '.join(speakers)}; choose one with --tier")
    options = {"lexicon": args.lexicon, "channel": args.channel}
    found, clips = model.align_conversation(item.audio, transcript.turns, details=False, **options), []
    for channel in dict.fromkeys(one.channel for one in found.turns):
        parts = [one.alignment for one in found.turns if one.channel == channel]
        words, doubts = sorted(w for own in parts for w in own.words), [d for own in parts for d in own.doubts]
        clips += adapter.aligned_clips(item.audio, words, doubts, sample_rate=None, channel=channel)
    return clips, []


def run(args: argparse.Namespace) -> int:
    model = load_model(args.model, language=args.language)
    adapter = model.adapter(args.lexicon)
    adapter.check_output(args.out)
    for warning in model.lexicon(args.lexicon).warnings:
        say("warning", warning)
    batch = Batch(args.audio)
    clips = (clip for _, own in batch.run(partial(clips_of_item, args), args.jobs) for clip in own)
    result = adapter.adapt(clips, args.out, args.jobs)
    for warning in result.warnings:
        say("warning", warning)
    print(f"errors on {result.held_out} held-out words: {result.errors_before} before, {result.errors_after} after")
    if result.adapted:
        print(f"{printable(str(args.out))}: adapted to {result.seconds:.0f} s of speech")
    return batch.status
