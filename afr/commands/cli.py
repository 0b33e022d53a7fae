"""The `afr` command's arguments. It imports nothing heavy until they are known to be right."""

import argparse
import atexit
import gc
import importlib
import os
from functools import partial
from pathlib import Path

from afr.errors import run_command
from afr.workflow.options import positive

FORMATS = ("textgrid", "csv", "ark", "png")
ALIGN_FORMATS = ("textgrid", "csv", "ctm", "eaf", "png")


def _formats(text: str, offered: tuple[str, ...] = FORMATS) -> list[str]:
    chosen = text.lower().replace(",", " ").split()
    if not chosen or not set(chosen) <= set(offered):
        raise argparse.ArgumentTypeError(f"expected some of {','.join(offered)}")
    return chosen


def probability(text: str) -> float:
    if not 0 <= float(text) <= 1:
        raise argparse.ArgumentTypeError(f"expected a probability from 0 to 1, found '{text}'")
    return float(text)


def _channel(text: str) -> int | str:
    if text != "mix" and not (text.isdecimal() and int(text) >= 1):
        raise argparse.ArgumentTypeError(f"expected mix, or a number from 1 (the left channel), found '{text}'")
    return text if text == "mix" else int(text)


class _PrintVersion(argparse.Action):
    def __call__(self, parser: argparse.ArgumentParser, *_: object, **__: object) -> None:
        from importlib import metadata  # Only here: it would slow down every other call.

        print(f"afr {metadata.version('afr')}")
        parser.exit()


def build_parser() -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(
        "afr", description="Hear how speech is made, align transcripts and recognize words."
    )
    parser.add_argument("--version", action=_PrintVersion, nargs=0, help="print the version and exit")
    commands = parser.add_subparsers(dest="command", required=True, metavar="COMMAND")

    def add(name: str, purpose: str, example: str) -> argparse.ArgumentParser:
        command = commands.add_parser(name, help=purpose, description=purpose, epilog=f"example: afr {name} {example}")
        if name not in ("recipe", "listen"):
            command.add_argument(
                "audio", metavar="AUDIO", type=Path, nargs="+", help="file, folder or Kaldi data directory"
            )
        if name != "recipe":
            command.add_argument(
                "--model",
                metavar="NAME_OR_DIR",
                help="english, universal, accurate, or a recipe's model (default: english for English, else universal)",
            )
            command.add_argument(
                "--language", default="en", metavar="TAG", help="such as fr or pt-BR; ipa for text in IPA (default: en)"
            )
            command.add_argument(
                "--channel", type=_channel, metavar="N|mix", help="the channel to hear, counted from 1 (default: mix)"
            )
            jobs = "has no effect on a stream" if name == "listen" else "files at a time (default: one a core)"
            command.add_argument("--jobs", type=positive, metavar="N", help=jobs)
        if name in ("analyze", "align"):
            command.add_argument("--out", type=Path, required=True, metavar="DIR", help="folder for the results")
        if name in ("adapt", "align", "recognize", "spot", "listen"):
            command.add_argument(
                "--lexicon", type=Path, metavar="FILE", help="pronunciations that override the dictionary"
            )
        return command

    analyze = add(
        "analyze", "Find articulatory features, manner, place, voicing and phones.", "recordings --out results"
    )
    analyze.add_argument("--format", type=_formats, default=["textgrid"], help=f"some of {','.join(FORMATS)}")
    analyze.add_argument("--intervals", type=Path, metavar="TEXTGRID_OR_DIR", help="average over your own intervals")
    analyze.add_argument("--tier", metavar="NAME", help="the tier that holds those intervals")
    align = add(
        "align", "Find the times of a transcript's words and phones.", 'a.wav --text "Hello, world." --out results'
    )
    align.add_argument(
        "--text", metavar="WORDS_OR_FILE", help="the transcript (default: a text or annotation file beside the audio)"
    )
    align.add_argument("--tier", action="append", metavar="NAME", help="a tier or speaker to align; may be repeated")
    align.add_argument(
        "--format",
        type=partial(_formats, offered=ALIGN_FORMATS),
        default=["textgrid"],
        help=f"some of {','.join(ALIGN_FORMATS)}",
    )
    recognize = add(
        "recognize",
        "Tell which word of a list, or sentence of a grammar, each recording holds.",
        "recordings --words list.txt",
    )
    listen = add("listen", "Recognize live audio: 16-bit mono samples, or WAV, on standard input.", "--words list.txt")
    listen.add_argument("--rate", type=positive, default=16000, metavar="HZ", help="of the samples (default: 16000)")
    for command in (recognize, listen):
        choices = command.add_mutually_exclusive_group()
        choices.add_argument(
            "--words", type=Path, metavar="FILE", help="one word or phrase a line (default: all English)"
        )
        choices.add_argument(
            "--grammar", type=Path, metavar="FILE.jsgf", help="the sentences that may be said, in JSGF"
        )
        command.add_argument("--nbest", type=positive, default=1, metavar="N", help="hypotheses for each utterance")
        command.add_argument(
            "--reject", choices=("true", "false"), default="true", help="reject noise and other speech"
        )
        command.add_argument(
            "--min-confidence", type=probability, metavar="P", help="reject a word whose confidence is below P"
        )
        command.add_argument(
            "--prior", choices=("true", "false"), default="true", help="favour the common words of a long list"
        )
    spot = add("spot", "Find where words and phrases are said in long recordings.", "meeting.mp3 --words keywords.txt")
    spot.add_argument("--words", type=Path, required=True, metavar="FILE", help="one word or phrase a line")
    spot.add_argument(
        "--min-confidence", type=probability, metavar="P", help="leave out detections whose confidence is below P"
    )
    adapt = add("adapt", "Write a model that recognizes one voice better.", "my_recordings --out my_model")
    adapt.add_argument("--out", type=Path, required=True, metavar="MODEL_DIR", help="a new folder for the model")
    adapt.add_argument("--tier", action="append", metavar="NAME", help="the speaker's tier in annotation files")
    adapt.set_defaults(text=None)  # Each recording has a transcript of its own.
    recipe = add("recipe", "Write a runnable copy of a recipe.", "stp my_experiment")
    recipe.add_argument("name", choices=("stp", "phonebook"))
    recipe.add_argument("folder", type=Path, metavar="DIR", help="a new or empty folder")
    return parser


def main() -> None:
    parser = build_parser()
    args = parser.parse_args()
    if args.command == "analyze" and (args.intervals is None) != (args.tier is None):
        parser.error("--intervals and --tier go together")
    os.environ.setdefault("OMP_NUM_THREADS", "1")  # Files, not matrices, are shared among the cores.
    # A lexicon is a million small objects without cycles; collecting among them took a third of the start-up.
    gc.set_threshold(500_000)
    atexit.register(gc.freeze)
    run_command(lambda: importlib.import_module(f"afr.commands.{args.command}").run(args), "afr")
