#!/usr/bin/env python3
"""Prepare a folder of recordings, each with a TextGrid of the same name that has a tier of phones.

The speaker is the recording's folder. Tiers named 'SPEAKER - phones' give one utterance for each speaker.

example: local/prepare_textgrid.py --tier phones --alphabet ipa my_corpus data/textgrid
"""

from dataclasses import replace
from pathlib import Path

from afr.errors import InputError
from afr.io.audio import find_audio
from afr.io.datadir import Utterance, make_key
from afr.io.praat_clock import from_praat, praat_offset
from afr.io.tables import read_feature_table
from afr.io.textgrid import find_tier, read_textgrid
from afr.phonology.table import ARTICULATORY
from afr.workflow.corpus import hold_out, normalize_phones, write_sets
from afr.workflow.step import Step


def find_utterances(root: Path, tier_name: str) -> list[tuple[Path, Utterance]]:
    grids = {path.with_suffix(""): path for path in root.rglob("*") if path.suffix.lower() == ".textgrid"}
    recordings = find_audio(root)
    if not recordings:
        raise InputError(f"{root}: no audio below it; give a folder of recordings and TextGrids")
    if bare := [audio for audio in recordings if audio.with_suffix("") not in grids]:
        raise InputError(
            "\n".join(f"{audio}: no {audio.stem}.TextGrid beside it; add one or move it" for audio in bare)
        )
    found, owners = [], dict[Path, Path]()
    for audio in recordings:
        grid = grids[audio.with_suffix("")]
        if owners.setdefault(grid, audio) != audio:
            raise InputError(f"{grid}: fits both {owners[grid].name} and {audio.name}; move or rename one of them")
        tiers = read_textgrid(grid)
        suffix = f" - {tier_name}".lower()
        speakers = {t.name[: -len(suffix)]: t for t in tiers if t.name.lower().endswith(suffix) and not t.points}
        name = "/".join(audio.relative_to(root).with_suffix("").parts)
        for speaker, tier in (speakers or {"": find_tier(tiers, tier_name, grid)}).items():
            key = make_key(f"{speaker}/{name}" if speaker else name)
            owner = make_key(speaker or name.rpartition("/")[0] or "speaker")
            if phones := tuple(item for item in from_praat(tier, praat_offset(audio)).items if item.end > item.start):
                found.append((grid, Utterance(key, owner, str(audio), phones=phones)))
    return found


def prepare(step: Step) -> None:
    root, table = step.args.corpus.resolve(), read_feature_table(step.args.table)
    found = find_utterances(root, step.args.tier)
    labels = {phone.label for _, utterance in found for phone in utterance.phones or ()}
    ipa = table.is_ipa(labels) if step.args.alphabet == "auto" else step.args.alphabet == "ipa"
    utterances = [replace(u, phones=normalize_phones(u.phones or (), table, grid, ipa=ipa)) for grid, u in found]
    write_sets(step, hold_out(utterances, ("dev", "test"), root), step.args.rate)


if __name__ == "__main__":
    step = Step(__doc__, parallel=True)
    step.add("--table", type=Path, default=ARTICULATORY, help="feature table that names the phones")
    step.add("--tier", default="phones", help="the tier that holds the phones")
    step.add(
        "--alphabet", choices=("auto", "arpabet", "ipa"), default="auto", help="auto: IPA if any label is not ASCII"
    )
    step.add("--rate", type=int, default=16000, help="sample rate of the prepared audio")
    step.add("corpus", type=Path, help="folder of audio files and TextGrids")
    step.run(prepare)
