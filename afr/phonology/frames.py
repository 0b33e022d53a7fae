"""From timed phones to a label for every frame."""

from collections.abc import Iterable, Mapping, Sequence

import numpy as np

from afr.phonology.table import SILENCE, FeatureTable
from afr.records import Interval

UNLABELLED = -1
FIRST_PART = 2 / 3
_ENOUGH_STOPS = 20  # to tell how one speaker was transcribed


def speakers_with_closures(table: FeatureTable, speakers: Mapping[str, Iterable[Sequence[Interval]]]) -> set[str]:
    """Return the speakers whose transcriptions label closures as a rule, as TIMIT's do: before most stops.

    A speaker with few stops is taken to be transcribed like the corpus as a whole.
    """
    closures = {phone: first for phone, (first, _) in table.split.items() if _is_closure(table, phone)}
    closure_labels = set(closures.values())
    after_closure: dict[str, list[bool]] = {speaker: [] for speaker in speakers}
    for speaker, transcriptions in speakers.items():
        for phones in transcriptions:
            names = [_phone_and_marks(table, phone.label)[0] for phone in phones]
            pairs = zip([SILENCE, *names], names)
            after_closure[speaker] += [previous in closure_labels for previous, name in pairs if name in closures]

    def mostly(stops: list[bool]) -> bool:
        return sum(stops) > max(len(stops) / 2, 1)

    overall = mostly([stop for stops in after_closure.values() for stop in stops])
    return {
        name for name, stops in after_closure.items() if (mostly(stops) if len(stops) >= _ENOUGH_STOPS else overall)
    }


def _phone_and_marks(table: FeatureTable, label: str) -> list[str]:
    return [label] if label in table.whole_phones else label.split("_")


def _is_closure(table: FeatureTable, phone: str) -> bool:
    """A phone that names its own second part is a release, so its first part is a closure."""
    return table.split[phone][1] == phone


def frame_labels(
    phones: Sequence[Interval], centres: np.ndarray, table: FeatureTable, *, closures_labelled: bool = False
) -> np.ndarray:
    """Return (frames, features + 1): each feature's value, then the index in `table.whole_phones`.

    The labels must be normalized. A frame takes the part that holds its centre; silence is UNLABELLED.
    A stop is only a release if it follows its own closure, or everywhere with `closures_labelled`.
    """
    labels = np.full((len(centres), len(table.features) + 1), UNLABELLED, np.int32)
    phone = SILENCE
    for start, end, label in phones:
        previous = phone
        phone, *marks = _phone_and_marks(table, label)
        if phone == SILENCE:
            continue
        parts = [(start, end, phone)]
        is_stop = phone in table.split and _is_closure(table, phone)
        is_release = is_stop and (closures_labelled or previous == table.split[phone][0] != phone)
        if phone in table.split and not is_release:
            middle = start + FIRST_PART * (end - start)
            parts = list(zip((start, middle), (middle, end), table.split[phone]))
        for first, last, part in parts:
            rows = slice(*np.searchsorted(centres, [first - 1e-9, last - 1e-9]))
            labels[rows] = (*table.values(part, marks), table.whole_phones.index(phone))
    return labels
