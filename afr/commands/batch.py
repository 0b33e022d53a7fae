"""Finds the recordings that a command was given, names their outputs, and works through them."""

import os
import sys
from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from contextlib import ExitStack, closing
from dataclasses import dataclass, replace
from functools import partial
from itertools import groupby
from pathlib import Path
from typing import Any, TypeVar

from afr.commands.workers import Died, in_workers
from afr.errors import InputError, describe
from afr.io.datadir import Utterance, inspect_data_dir, is_data_dir
from afr.io.folders import search_folder
from afr.io.pipes import is_pipe
from afr.workflow.jobs import cores

T = TypeVar("T")


@dataclass(frozen=True)
class Item:
    """A recording. `name` is for messages; its outputs are `stem` plus a suffix, below the output folder."""

    name: str
    audio: Path | Utterance
    stem: Path
    place: Path  # the whole path, from which a stem takes more when it collides
    segments: tuple[Utterance, ...] = ()  # those of a data directory, if it is all of them together

    @property
    def file(self) -> Path | None:
        """The file of which this is the whole; None for a segment, or for what a command writes."""
        if isinstance(self.audio, Path):
            return self.audio
        is_part = self.audio.start or self.audio.end
        return None if is_part or is_pipe(self.audio.source) else Path(self.audio.source)


def printable(name: str) -> str:
    """Return a file's name as text that UTF-8 can hold, whatever bytes it has."""
    return os.fsencode(name).decode(errors="backslashreplace")


def say(kind: str, message: str) -> None:
    print(f"afr: {kind}: {message}", file=sys.stderr)


class Batch:
    """Bad inputs are reported one by one and set the exit status; the rest are still done.

    With `whole_recordings`, the segments of a data directory's recording are one item.
    """

    def __init__(self, paths: Sequence[Path], *, whole_recordings: bool = False) -> None:
        self.status, self._whole_recordings = 0, whole_recordings
        found: dict[Path, Item] = {}
        for path in paths:
            for item in self._find(path):
                found.setdefault(item.place, item)
        self.items = _with_distinct_stems(list(found.values()))

    def fail(self, message: str) -> None:
        say("error", message)
        self.status = 1

    def _find(self, path: Path) -> Iterator[Item]:
        whole = Path(os.path.abspath(path))
        if is_data_dir(path):
            try:
                utterances, problems = inspect_data_dir(path)
            except (InputError, OSError) as error:
                utterances, problems = [], [describe(error)]
            for problem in problems:
                self.fail(problem)
            ordered = sorted(utterances, key=lambda u: (u.recording or u.key, u.key))
            for recording, group in groupby(ordered, lambda u: u.recording):
                if recording and self._whole_recordings:
                    segments = tuple(sorted(group, key=lambda u: u.start))
                    yield _listed(Utterance(recording, recording, segments[0].source), whole, segments)
                else:
                    yield from (_listed(utterance, whole) for utterance in group)
        elif os.path.isdir(path):
            recordings, problems = search_folder(path)
            for problem in problems:
                self.fail(problem)
            files = [file.relative_to(path) for file in recordings]
            if not files and not problems:
                self.fail(f"{path}: no audio files in this folder")
            yield from (Item(str(path / file), path / file, file.with_suffix(""), whole / file) for file in files)
        else:
            yield Item(str(path), path, Path(path.stem), whole)

    def run(self, work: Callable[[Item], tuple[T, Sequence[str]]], jobs: int | None) -> Iterator[tuple[Item, T]]:
        """Yield each item's result in order, printing the warnings that `work` returns beside it."""
        attempt = partial(_attempt, work)
        with ExitStack() as stack:
            outcomes: Any = map(attempt, self.items)
            if len(self.items) > 1:  # Even with one job: the system kills a process that takes too much memory.
                outcomes = stack.enter_context(closing(in_workers(attempt, self.items, jobs or cores())))
            report: Callable[[str], object] = partial(print, file=sys.stderr)
            if sys.stderr.isatty() and len(self.items) > 1:
                from tqdm import tqdm

                outcomes = stack.enter_context(tqdm(outcomes, total=len(self.items), unit="file", leave=False))
                report = partial(tqdm.write, file=sys.stderr)
            for outcome, item in zip(outcomes, self.items):
                if isinstance(outcome, Died):
                    outcome = _cause_of_death(outcome.status)
                if isinstance(outcome, str):
                    report(f"afr: error: {outcome if item.name in outcome else f'{item.name}: {outcome}'}")
                    self.status = 1
                    continue
                for warning in outcome[1]:
                    report(f"afr: warning: {item.name}: {warning}")
                yield item, outcome[0]


def _listed(audio: Utterance, folder: Path, segments: tuple[Utterance, ...] = ()) -> Item:
    stem = audio.key.replace("%", "%25").replace("/", "%2F")
    return Item(audio.key, audio, Path(stem if stem.strip(".") else f"_{stem}"), folder / f"{stem}.utt", segments)


def _cause_of_death(status: int) -> str:
    ending = f"was killed by signal {-status}" if status < 0 else f"stopped with status {status}"
    return f"its worker {ending}; if memory ran out, split the recording or use fewer --jobs"


def _attempt(work: Callable[[Item], T], item: Item) -> T | str:
    try:
        return work(item)
    except (InputError, OSError) as error:
        return describe(error)
    except Exception as error:
        # onnxruntime has errors of its own for a lack of memory.
        if isinstance(error, MemoryError) or any(sign in str(error) for sign in ("bad_alloc", "Failed to allocate")):
            return "too large for the memory that is free; split the recording or use fewer --jobs"
        raise


def _with_distinct_stems(items: list[Item]) -> list[Item]:
    """Lengthen colliding stems: by the suffix for neighbours in one folder, or else by the folder above."""
    while True:
        # Some file systems ignore letter case.
        counts = Counter(str(item.stem).casefold() for item in items)
        folders = Counter((str(item.stem).casefold(), item.place.parent) for item in items)
        longer = []
        for item in items:
            key, stem = str(item.stem).casefold(), item.stem
            if folders[key, item.place.parent] > 1 and stem.name != item.place.name:
                stem = stem.with_name(item.place.name)
            elif counts[key] > folders[key, item.place.parent] and len(stem.parts) < len(item.place.parts) - 1:
                stem = item.place.parts[-len(stem.parts) - 1] / stem
            longer.append(replace(item, stem=stem))
        if longer == items:
            return items
        items = longer
