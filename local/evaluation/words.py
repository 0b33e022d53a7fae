"""Word error among about 8,000 English words, without rejection. A homophone is right."""

from collections.abc import Callable, Iterable, Iterator
from functools import partial

from afr.io.lexicon import read_lexicon
from afr.language.lexicon import without_stress
from afr.records import Lexicon
from local.evaluation.measure import ALL, Answered, Figure, Inputs, Measure, Question, by_group, question, ratio, spread
from local.evaluation.systems import WORDS
from local.prepare_children import ADULTS

Groups = Callable[[Question], Iterable[str]]
CHILDREN = "children"


def homophones(lexicon: Lexicon) -> Callable[[str], set[str]]:
    """Return a function from a word to all that share a pronunciation with it, itself included."""
    plain, spelled = without_stress(lexicon), dict[tuple[str, ...], list[str]]()
    for word, own in plain.items():
        for phones in own:
            spelled.setdefault(phones, []).append(word)
    return lambda word: {other for phones in plain[word] for other in spelled[phones]}


def _plan(folder: str, choices: str, inputs: Inputs) -> Iterator[Question]:
    lexicon = inputs.data / choices
    right = homophones(read_lexicon(lexicon))
    for utterance in spread(inputs.read(folder), inputs.most):
        yield question("recognize", utterance, right(utterance.text or ""), lexicon=str(lexicon), reject=False)


def word_error(groups_of: Groups, answered: Answered) -> Iterator[Figure]:
    """Each question's facts are its right answers."""
    for group, own in by_group(answered, groups_of).items():
        yield from ratio(group, "wer", own, lambda asked, answer: (answer.get("word") not in asked.facts, 1))


def _by_accent(asked: Question) -> list[str]:
    return [ALL, asked.utterance.speaker]


def _by_age(asked: Question) -> list[str]:
    return [ADULTS] if asked.utterance.group == ADULTS else [CHILDREN, asked.utterance.group or ""]


def _measure(folder: str, choices: str, groups_of: Groups = lambda _: [ALL]) -> Measure:
    plan, score = partial(_plan, folder, choices), partial(word_error, groups_of)
    return Measure(plan, score, (folder, choices), WORDS, has_dev="{split}" in folder)


MEASURES = {
    "words_open": _measure("sets/{split}", "sets/vocabulary.txt"),
    "words_rhyme": _measure("sets/rhyme", "sets/vocabulary.txt"),
    "words_accents": _measure("accents/test", "accents/choices.txt", _by_accent),
    "words_commands": _measure("commands/whole/{split}", "commands/choices.txt"),
    "words_cut": _measure("commands/cut/{split}", "commands/choices.txt"),
    "words_children": _measure("children/{split}", "children/choices.txt", _by_age),
}
