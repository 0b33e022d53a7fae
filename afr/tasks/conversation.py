"""A conversation's words and phones, for each speaker and on the recording's clock."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np

from afr.io.annotation import Turn
from afr.records import Lexicon, Seconds
from afr.tasks.alignment import Alignment
from afr.tasks.tables import Columns, Tabular


@dataclass(frozen=True)
class AlignedTurn:
    """An utterance as it was given, the channel that it was heard on (None for the mix), and what was found there."""

    turn: Turn
    channel: int | None
    alignment: Alignment

    @property
    def timed_turn(self) -> Turn:
        """The turn, with the times of its words if it had none."""
        if self.turn.start is None and (words := self.alignment.words):
            return self.turn._replace(start=words[0].start, end=words[-1].end)
        return self.turn


@dataclass(frozen=True)
class Conversation(Tabular):
    """`turns` are in the transcript's order. `guessed` has the pronunciations that no lexicon had."""

    duration: Seconds
    turns: list[AlignedTurn]
    warnings: list[str]
    guessed: Lexicon

    @cached_property
    def speakers(self) -> dict[str, Alignment]:
        """Each speaker's turns as one alignment."""
        parts: dict[str, list[Alignment]] = {}
        for one in self.turns:
            parts.setdefault(one.turn.speaker, []).append(one.alignment)
        return {speaker: _joined(own) for speaker, own in parts.items()}

    def to_dict(self) -> Columns:
        """Return a row for each phone, in order of time: the speaker, and the columns of an `Alignment`."""
        tables = [
            {"speaker": [one.turn.speaker] * len(one.alignment.phones), **one.alignment.to_dict()}
            for one in self.turns
            if one.alignment.phones
        ]
        order = np.argsort([start for table in tables for start in table["start"]], kind="stable")
        columns: Columns = {}
        for name, first in tables[0].items():
            if isinstance(first, list):
                cells = [cell for table in tables for cell in table[name]]
                columns[name] = [cells[row] for row in order]
            else:
                columns[name] = np.concatenate([table[name] for table in tables])[order]
        return columns


def _joined(parts: Sequence[Alignment]) -> Alignment:
    ordered = sorted(parts, key=lambda part: part.words[:1])

    def chained(name: str) -> list[Any]:
        return [item for part in ordered for item in getattr(part, name)]

    return Alignment(
        parts[0].duration,
        chained("words"),
        chained("phones"),
        sorted(chained("doubts")),
        chained("warnings"),
        landmarks=chained("landmarks"),
        misfit=float(np.average([part.misfit for part in parts], weights=[len(part.phones) + 1 for part in parts])),
        guessed={word: own for part in parts for word, own in part.guessed.items()},
        details=chained("details"),
        values=ordered[-1].values,
    )
