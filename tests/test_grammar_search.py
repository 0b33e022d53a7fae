"""Seeded random grammars: what they allow, against enumeration and PocketSphinx, and the search against brute force."""

from itertools import product
from math import inf, log
from types import SimpleNamespace

import numpy as np
import pytest

from afr.io.grammar import grammar_of_text
from afr.phonology.rules import END, Spellings
from afr.search import graph
from afr.search.automaton import Automaton
from afr.search.grammar_graph import PAUSE, GrammarGraph
from afr.search.graph import Search
from afr.search.lattice import Rescoring, best_sentences

WORDS, LONGEST = ("one", "two", "six"), 4
SENTENCES = [sentence for length in range(1, LONGEST + 1) for sentence in product(WORDS, repeat=length)]
STEPS = LONGEST + 1  # Each word takes a step, and so does the silence after the last.


def cheapest(*languages):
    """A language maps sentences to costs. Each comes with a further cost."""
    joined = {}
    for language, further in languages:
        for sentence, cost in language.items():
            joined[sentence] = min(joined.get(sentence, inf), cost + further)
    return joined


def in_a_row(first, second):
    return cheapest(*(({a + b: first[a] + second[b]}, 0) for a in first for b in second if len(a + b) <= LONGEST))


def repeated(language):
    found = {}
    for _ in range(LONGEST + 1):
        found = cheapest((language, log(2)), (in_a_row(language, found), log(2)))
    return found


def random_expansion(random, rules, depth):
    """Return JSGF text, and its language up to LONGEST words. Further rules go into `rules`."""
    kind = random.choice(["word", "row", "row", "or", "option", "+", "*", "rule", "recursion", "tag", "null"])
    if not depth or kind == "word":
        return (word := str(random.choice(WORDS))), {(word,): 0}
    if kind == "null":
        return "<NULL>", {(): 0}
    text, language = random_expansion(random, rules, depth - 1)
    if kind in ("row", "or", "recursion"):
        other_text, other = random_expansion(random, rules, depth - 1)
    name = f"<rule{len(rules)}>"
    match kind:
        case "row":
            return f"{text} {other_text}", in_a_row(language, other)
        case "or":
            return f"(/3/ {text} | {other_text})", cheapest((language, log(4 / 3)), (other, log(4)))
        case "option":
            return f"[{text}]", cheapest((language, log(2)), ({(): 0}, log(2)))
        case "+":
            return f"({text})+", repeated(language)
        case "*":
            return f"({text})*", cheapest((repeated(language), log(2)), ({(): 0}, log(2)))
        case "tag":
            return f"({text}) {{a tag}}", language
        case "rule":
            rules.append(f"{name} = {text};")
            return f"{name} [{name}]", in_a_row(language, cheapest((language, log(2)), ({(): 0}, log(2))))
    rules.append(f"{name} = {text} {name} | {other_text};")
    return name, in_a_row(cheapest((repeated(language), log(2)), ({(): 0}, log(2))), other)


def random_grammar(seed):
    random = np.random.default_rng(seed)
    while True:
        text, language = random_expansion(random, rules := [], 3)
        if language := {sentence: cost for sentence, cost in language.items() if sentence}:
            return "\n".join(["#JSGF V1.0;", "grammar random;", f"public <top> = {text};", *rules]), language


def costs_in(grammar):
    numbers = {word: grammar.words.index(word) if word in grammar.words else -1 for word in WORDS}
    costs = {sentence: grammar.automaton.cost([numbers[word] for word in sentence]) for sentence in SENTENCES}
    return {sentence: cost for sentence, cost in costs.items() if cost < inf}


def random_model(random, words, steps):
    """Return spellings, a combination, and (steps, columns) scores. Unit 0 is an optional pause, and class 4."""
    strings = [[[1], [2], [3], [1, 2], [2, 2], [3, 0, 1]][n] for n in random.integers(6, size=2 * words)]
    units = np.array([np.pad(one, (0, 3 - len(one)), constant_values=END) for one in strings])
    columns = random.integers(20, size=(6, 5))
    if random.random() < 0.5:  # as in a composed network
        columns[:-1] = columns[0]
    spellings = Spellings(units, np.arange(2 * words) // 2, random.integers(2, size=2 * words))
    combination = SimpleNamespace(columns=columns, class_of_unit=np.array([4, 1, 2, 3]))
    return spellings, combination, (3 * random.normal(size=(steps, 20)) - 4).astype(np.float32)


def ways_to_say(word, spellings):
    """Yield each string of classes, with its cost."""
    for units, changes in zip(spellings.units[spellings.words == word], spellings.changes[spellings.words == word]):
        for choice in product(*([(), (4,)] if unit == 0 else [(unit,)] for unit in units[units != END])):
            yield sum(choice, ()), 0.5 * changes


def string_score(classes, columns, scores):
    """Plain Viterbi from the first class to the last. Silence may also cross into itself."""
    classes, best = np.array(classes), np.append(0, np.full(len(classes) - 1, -inf))
    for heard in scores:
        stays = np.where(classes, heard[columns[-1, classes]], heard[columns[[-1, 0], 0]].max())
        best = np.maximum(best + stays, np.append(-inf, best[:-1] + heard[columns[classes[:-1], classes[1:]]]))
    return best[-1]


def sentence_score(sentence, spellings, columns, scores):
    said = [((0,), 0)]
    for place, word in enumerate(sentence, 1):
        pauses = [(0,)] if place == len(sentence) else [(), (0,)]
        ways = product(said, list(ways_to_say(word, spellings)), pauses)
        said = [(a + b + pause, cost + own) for (a, cost), (b, own), pause in ways if len(a + b + pause) <= STEPS + 1]
    return max((string_score(classes, columns, scores) - cost for classes, cost in said), default=-inf)


@pytest.mark.parametrize("seed", range(40))
def test_a_grammar_allows_what_enumeration_does_and_the_search_finds_the_best_of_it(seed):
    text, language = random_grammar(seed)
    grammar = grammar_of_text(text)
    assert costs_in(grammar) == pytest.approx(language), text
    spellings, combination, scores = random_model(np.random.default_rng(seed), len(grammar.words), STEPS)
    numbered = {tuple(map(grammar.words.index, sentence)): cost for sentence, cost in language.items()}
    truth = {one: sentence_score(one, spellings, combination.columns, scores) - cost for one, cost in numbered.items()}
    words = GrammarGraph(grammar.automaton, spellings, combination, 0.5)
    search = Search(words.graph)
    found, path = best_sentences(words, search.advance(scores), STEPS, 5), search.best_path(words.is_final)
    assert bool(found) == words.is_final[path.state] == (max(truth.values()) > -inf)
    if found:
        assert path.score == pytest.approx(max(truth.values()), abs=1e-3) == max(found.values())
        assert truth[tuple(one.word for one in words.spoken(path))] == pytest.approx(path.score, abs=1e-3)
        assert list(found.values()) == sorted(found.values(), reverse=True)
        exact = Rescoring(spellings, combination, 0.5, scores).totals(list(found)) - [numbered[one] for one in found]
        assert exact.tolist() == pytest.approx([truth[one] for one in found], abs=1e-3) and exact.min() > -inf


def test_a_grammar_allows_what_pocketsphinx_does(tmp_path):
    pocketsphinx = pytest.importorskip("pocketsphinx")
    for seed in range(100, 130):
        text, _ = random_grammar(seed)
        (tmp_path / "random.gram").write_text(text)
        jsgf = pocketsphinx.Jsgf(str(tmp_path / "random.gram"))
        peer = jsgf.build_fsg(jsgf.get_rule("random.top"), pocketsphinx.LogMath(), 1.0)
        assert set(costs_in(grammar_of_text(text))) == {one for one in SENTENCES if peer.accept(" ".join(one))}, text


@pytest.mark.parametrize("seed", range(5))
def test_a_word_may_begin_anywhere(seed):
    spellings, combination, scores = random_model(np.random.default_rng(seed), 3, 8)
    words, columns = GrammarGraph(Automaton.one_of(3), spellings, combination, 0.5, anywhere=True), combination.columns
    passages = Search(words.graph).advance(scores)
    for word, end in product(range(3), range(3, 9)):
        truth = {
            start: max(
                scores[start, columns[0, way[0]]] + string_score(way, columns, scores[start + 1 : end]) - cost
                for way, cost in ways_to_say(word, spellings)
            )
            for start in range(end)
        }
        own = np.flatnonzero((words.words[passages.exits] == word) & (passages.ends == end))
        best = own[passages.scores[own].argmax()]
        assert passages.scores[best] == pytest.approx(max(truth.values()), abs=1e-3) == truth[passages.starts[best]]


def test_pieces_change_nothing_and_memory_follows_the_best_path(monkeypatch):
    grammar = grammar_of_text("#JSGF V1.0; grammar loop; public <loop> = (one | two | six)+;")
    spellings, combination, scores = random_model(np.random.default_rng(0), 3, 3000)
    words = GrammarGraph(grammar.automaton, spellings, combination, 0.5)
    passages = (whole := Search(words.graph, 20)).advance(scores)
    monkeypatch.setattr(graph, "_FIRST_RECORDS", 8)
    search = Search(words.graph, 20)
    pieces = [search.advance(piece) for piece in np.split(scores, [0, 1, 1, 8, 100, 2999])]
    assert all(np.array_equal(np.concatenate(own), all_) for own, all_ in zip(zip(*pieces), passages))
    assert words.spoken(search.best_path()) == words.spoken(whole.best_path()) != []
    assert len(search._records) < 8 * len(search.best_path().marks) and PAUSE in words.words[passages.exits]
