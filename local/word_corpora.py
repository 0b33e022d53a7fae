"""Readers of the corpora for isolated-word recognition. Each returns its sets and its lexicons."""

import re
from dataclasses import dataclass
from pathlib import Path

from afr.errors import InputError
from afr.io.audio import find_audio
from afr.io.datadir import Utterance, make_key, read_data_dir, read_map
from afr.io.lexicon import read_lexicon, read_word_list
from afr.io.text import read_table
from afr.language.english.dictionary import CMUDICT
from afr.language.lexicon import without_stress
from afr.language.spelling import fold
from afr.records import Lexicon
from afr.workflow.corpus import Sets, read_user_sets
from afr.workflow.step import log

OPEN_TASK = Path(__file__).parent / "open_task"
# A PhoneBook list's second letter picks its set. Recalled from Dupont et al. (1997), not checked against the corpus.
LDC_LETTERS = {"test": "dr", "dev": "oy", "train_small": "ahmqt"}
LDC_SIZES = {"test": 6598, "dev": 7291, "train_small": 19421, "train": 79778}


@dataclass(frozen=True)
class WordCorpus:
    """`lexicon` serves training and the task words_all; `vocabulary` is the large task's."""

    sets: Sets
    lexicon: Lexicon
    vocabulary: Lexicon
    task_names: tuple[str, str] = ("words_small", "words_large")


def select(lexicon: Lexicon, words: set[str]) -> Lexicon:
    return {word: lexicon[word] for word in sorted(words) if word in lexicon}


def spoken_words(sets: Sets, names: tuple[str, ...]) -> set[str]:
    return {fold(utterance.text or "") for name in names for utterance in sets[name]}


def read_demo(root: Path, lexicon: Lexicon) -> WordCorpus:
    words = read_data_dir(root / "words")
    sets = {"train": read_data_dir(root / "sentences"), "dev": words[::2], "test": words[1::2]}
    return WordCorpus(sets, lexicon, select(lexicon, spoken_words(sets, ("dev", "test"))))


def read_datadir(root: Path, lexicon: Lexicon) -> WordCorpus:
    sets = read_user_sets(root)
    if (root / "words.txt").exists():
        words = {fold(word) for word in read_word_list(root / "words.txt")}
        if missing := sorted(words - lexicon.keys()):
            raise InputError(f"{root / 'words.txt'}: the lexicon lacks {', '.join(missing[:20])}; add them to it")
        return WordCorpus(sets, lexicon, select(lexicon, words))
    return WordCorpus(sets, lexicon, lexicon)


def read_librispeech(root: Path) -> list[Utterance]:
    """Read every transcript below a folder, with its FLAC or Opus audio."""
    utterances = []
    for transcript in sorted(root.rglob("*.trans.txt")):
        audio = {path.stem: path for path in find_audio(transcript.parent)}
        texts = read_map(transcript)
        if odd := sorted(audio.keys() ^ texts.keys()):
            raise InputError(f"{transcript}: '{odd[0]}' lacks its audio or its transcript; unpack the corpus again")
        utterances += [Utterance(key, key.split("-")[0], str(audio[key]), text) for key, text in texts.items()]
    return utterances


def read_open(root: Path, lexicon: Lexicon) -> WordCorpus:
    """Read the open task. Lists and a lexicon in `words/` take the place of the recipe's own."""
    folder = next((path for depth in ("", "*/", "*/*/") for path in sorted(root.glob(f"{depth}train-clean-5"))), None)
    if not folder:
        raise InputError(f"{root}: no train-clean-5 below it; docs/phonebook.md says what to download")
    sets, words = {"train": read_librispeech(folder)}, root / "words"
    # Letter case tells some words apart, such as Polish and polish.
    recordings = {re.sub(r"^en-us-", "", path.stem, flags=re.IGNORECASE): path for path in find_audio(words)}
    for name in ("dev", "test"):
        table = words / f"{name}.tsv" if (words / f"{name}.tsv").exists() else OPEN_TASK / f"{name}.tsv"
        sets[name] = []
        for number, row in read_table(table, ("list", "word")):
            audio = words / "audio" / row["audio"] if row.get("audio") else recordings.get(row["word"])
            if not audio or not audio.is_file():
                raise InputError(f"{table}:{number}: no recording of '{row['word']}' below {words}; download it")
            speaker, group = make_key(row.get("speaker") or "wcp"), make_key(row["list"].zfill(2))
            key = make_key(f"{speaker}-{group}-{fold(row['word'])}")
            sets[name].append(Utterance(key, speaker, str(audio), row["word"], group=group))
    if (rhyme := root / "rhyme" / "rhyme.tsv").exists():
        sets["rhyme"] = [
            Utterance(
                make_key(Path(row["audio"]).stem),
                make_key(row["speaker"]),
                str(rhyme.parent / row["audio"]),
                row["word"],
            )
            for _, row in read_table(rhyme, ("audio", "speaker", "word"))
        ]
    if (words / "lexicon.txt").exists():
        vocabulary = without_stress(read_lexicon(words / "lexicon.txt"))
    else:
        vocabulary = select(lexicon, set(read_word_list(OPEN_TASK / "words.txt")))
    return WordCorpus(sets, lexicon, vocabulary, ("words_600", "words_8000"))


def ldc_table(root: Path) -> Path:
    return root if root.is_file() else root / "phonebook.tsv"


def ldc_recordings(root: Path) -> list[Path]:
    table = ldc_table(root)
    return [table.parent / row["path"] for _, row in read_table(table, ("path",))]


def read_ldc(root: Path, lexicon: Lexicon) -> WordCorpus:
    """Read PhoneBook from a table of path, word, talker and list. This has not met the real corpus."""
    table = ldc_table(root)
    sets: Sets = {name: [] for name in LDC_SIZES}
    for number, row in read_table(table, ("path", "word", "talker", "list")):
        group, talker, audio = row["list"].lower(), make_key(row["talker"]), table.parent / row["path"]
        if not re.fullmatch("[a-z]{2}", group):
            raise InputError(f"{table}:{number}: the list '{group}' is not two letters; leave out the spoken numbers")
        if not audio.is_file():
            raise InputError(f"{table}:{number}: {audio} does not exist; correct the path")
        key = make_key(f"{talker}-{group}-{fold(row['word'])}-{audio.stem}")
        names = [name for name, letters in LDC_LETTERS.items() if group[1] in letters]
        for name in names if names in (["dev"], ["test"]) else ["train", *names]:
            sets[name].append(Utterance(key, talker, str(audio), row["word"], group=group))
    if any(len(sets[name]) != size for name, size in LDC_SIZES.items()):
        counts = ", ".join(f"{name} {len(sets[name])} (not {size})" for name, size in LDC_SIZES.items())
        log.warning("warning: the sets differ in size from the published ones: %s", counts)
    return WordCorpus(sets, lexicon, select(lexicon, spoken_words(sets, tuple(sets))), ("words_600", "words_8000"))


def default_lexicon() -> Lexicon:
    return without_stress(read_lexicon(CMUDICT))


READERS = {"demo": read_demo, "open": read_open, "ldc": read_ldc, "datadir": read_datadir}
