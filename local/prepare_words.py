#!/usr/bin/env python3
"""Prepare a corpus for isolated-word recognition: data directories, lexicons and the list of missing words.

example: local/prepare_words.py open my_downloads data/open
"""

import argparse
import json
from collections import Counter
from dataclasses import replace
from pathlib import Path

from afr.errors import InputError
from afr.io.lexicon import read_lexicon, write_lexicon
from afr.io.tables import read_feature_table
from afr.io.text import write_lines
from afr.language.spelling import fold
from afr.phonology.table import LANDMARKS
from afr.workflow.corpus import write_sets
from afr.workflow.step import Step, log
from local.word_corpora import READERS, default_lexicon, ldc_recordings

NOT_WORDS = ("<unk>", "!sil", "<sil>", "<eps>", "<noise>", "<spoken_noise>")


def corpus_lexicons(root: Path) -> list[Path]:
    folder = root.parent if root.is_file() else root
    return [path for path in (folder / "lexiconp.txt", folder / "lexicon.txt") if path.exists()]


def files_beside_table(args: argparse.Namespace) -> list[Path]:
    root = args.corpus.resolve()
    return [*corpus_lexicons(root), *ldc_recordings(root)] if args.kind == "ldc" else []


def prepare(step: Step) -> None:
    root, table = step.args.corpus.resolve(), read_feature_table(step.args.table)
    own = [step.args.lexicon] if step.args.lexicon else corpus_lexicons(root)
    lexicon = read_lexicon(own[0], knows=table.find_phone) if own else default_lexicon()
    if step.args.kind == "datadir" and not own:
        log.warning("warning: no lexicon.txt in %s and no --lexicon; using CMUdict", root)
    lexicon = {word: phones for word, phones in lexicon.items() if word not in NOT_WORDS and " " not in word}
    corpus = READERS[step.args.kind](root, lexicon)
    if step.args.lexicon:
        corpus = replace(corpus, vocabulary={word: lexicon.get(word, own) for word, own in corpus.vocabulary.items()})
    if bare := [u.key for utterances in corpus.sets.values() for u in utterances if not u.text]:
        raise InputError(f"{root}: no transcript for {', '.join(bare[:20])}; add it or remove the recording")
    sets = {name: [replace(u, text=fold(u.text or ""), phones=None) for u in own] for name, own in corpus.sets.items()}
    tested = {u.text or "" for name, own in sets.items() if not name.startswith("train") for u in own}
    if unknown := sorted(tested - corpus.vocabulary.keys()):
        listed = ", ".join(f"'{word}'" for word in unknown[:50])
        raise InputError(f"{root}: each dev or test recording needs one word of the lexicon, which lacks {listed}")
    write_sets(step, sets, step.args.rate)
    write_lexicon(step.out / "lexicon.txt", corpus.lexicon | corpus.vocabulary)
    write_lexicon(step.out / "vocabulary.txt", corpus.vocabulary)
    write_lines(step.out / "tasks.json", [json.dumps(dict(zip(("small", "large"), corpus.task_names)))])
    missing = Counter(word for u in sets["train"] for word in (u.text or "").split() if word not in corpus.lexicon)
    write_lines(step.out / "missing_words.txt", (f"{word} {count}" for word, count in missing.most_common()))
    if missing:
        commonest = ", ".join(word for word, _ in missing.most_common(8))
        listing = f"{step.args.out_dir}/missing_words.txt"
        log.warning(
            "warning: %d words are not in the lexicon and train as noise: %s (see %s)", len(missing), commonest, listing
        )


if __name__ == "__main__":
    step = Step(__doc__, parallel=True)
    step.add("--table", type=Path, default=LANDMARKS, help="feature table that names the phones")
    step.add("--lexicon", type=Path, help="default: lexicon.txt in the corpus, or else CMUdict without stress")
    step.add("--rate", type=int, default=8000, help="sample rate of the prepared audio")
    step.add("kind", choices=READERS)
    step.add("corpus", type=Path, help="the corpus's folder; for ldc, its table")
    step.run(prepare, also_reads=files_beside_table)
