"""Seeded property tests of every search against brute force."""

from itertools import combinations, pairwise, product

import numpy as np
import pytest

from afr.decoding.internal_lm import InternalLm
from afr.io.tables import read_feature_table
from afr.phonology.rules import END, Phonology, Spellings, Variant
from afr.phonology.table import LANDMARKS
from afr.search import graph, untidy
from afr.search.alignment import Aligned, by_word
from afr.search.anchors import find_anchors
from afr.search.boundaries import sharpen
from afr.search.subwords import Retriever
from afr.search.tree import LandmarkScores, LexicalTree
from afr.training.ngrams import bigram_log_probabilities, count_triples


def word_score(scores, string):
    """Plain Viterbi over one word between two silences."""
    classes = [0, *string, 0]
    best = np.append(0, np.full(len(classes) - 1, -np.inf))
    for landmark in scores.rows.T:
        entered = np.append(-np.inf, best[:-1] + landmark[scores.columns[classes[:-1], classes[1:]]])
        best = np.maximum(best + landmark[scores.columns[-1, classes]], entered)
    return best[-1]


@pytest.mark.parametrize("seed", range(40))
def test_tree_search_equals_brute_force_over_the_words(seed):
    random = np.random.default_rng(seed)
    classes, entries = random.integers(3, 8), random.integers(1, 120)
    class_of_unit = np.append(classes - 1, random.integers(1, classes - 1, 9))
    spellings = [random.integers(1, 10, random.integers(1, 7)) for _ in range(entries)]
    for one in spellings:  # Unit 0 is an optional pause.
        one[1:-1:2] *= random.random(len(one[1:-1:2])) < 0.6

    def best_score(one):
        choices = product(*([(unit,)] if unit else [(), (0,)] for unit in one))
        return max(word_score(scores, class_of_unit[list(sum(choice, ()))]) for choice in choices)

    words, changes = (
        np.unique(random.integers(60, size=entries), return_inverse=True)[1],
        random.integers(3, size=entries),
    )
    units = np.array([np.pad(one, (0, 6 - len(one)), constant_values=END) for one in spellings])
    rows = (random.normal(size=(20, random.integers(2, 25))) * random.choice([1, 8]) - 3).astype(np.float32)
    scores = LandmarkScores(rows, random.integers(20, size=(classes + 1, classes)))
    truth = np.full(words.max() + 1, -np.inf)
    np.maximum.at(truth, words, [best_score(one) - 0.5 * n for one, n in zip(spellings, changes)])
    tree, cohort = (
        LexicalTree.build(Spellings(units, words, changes), class_of_unit),
        np.unique(random.choice(words, 5)),
    )
    possible = np.sort(truth[truth > -np.inf])[::-1]
    for ranking, expected in (
        (tree.search(scores, None, 0.5), possible),
        (tree.search(scores, 1, 0.5), possible[:1]),
        (tree.search(scores, 10, 0.5), possible[:10]),
        (tree.search(scores, 30, 0.5, beam=7.77), possible[possible >= possible[:1].sum() - 7.77][:30]),
        (tree.restricted_to(cohort).search(scores, None, 0.5), np.sort(truth[cohort][truth[cohort] > -np.inf])[::-1]),
    ):
        np.testing.assert_allclose(ranking.scores, expected, atol=1e-3)
        np.testing.assert_allclose(truth[ranking.words], ranking.scores, atol=1e-3)
    assert len(tree.restricted_to(cohort)) <= 6 * np.isin(words, cohort).sum()


@pytest.mark.parametrize("seed", range(10))
def test_the_best_free_string_equals_brute_force(seed):
    """With odd seeds, no crossing depends on the class that it leaves. Class 4 is a pause, and 3 may not be used."""
    random = np.random.default_rng(seed)
    crossings = random.integers(5, 15, size=(1 if seed % 2 else 5, 5)) * np.ones((5, 1), int)
    scores = LandmarkScores(random.normal(size=(15, 6)).astype(np.float32) * 3, np.vstack([crossings, np.arange(5)]))
    strings = [one for size in range(1, 6) for one in product((1, 2, 4), repeat=size)]
    allowed = [one for one in strings if (4, 4) not in zip((4, *one), (*one, 4))]
    best = max(word_score(scores, one) - 0.7 * (len(one) + 1) for one in allowed)
    assert scores.best_free_score(np.array([1, 2]), 0.7) == pytest.approx(best, abs=1e-4)


@pytest.mark.parametrize("seed", range(10))
def test_graph_search_equals_brute_force_over_the_paths(seed):
    random = np.random.default_rng(seed)
    scores, cost = random.normal(size=(6, 6)).astype(np.float32) * 3, random.uniform(0, 3)
    unit_graph = graph.UnitGraph([0, 1], [(graph.START, 0, 0), (0, 1, cost), (graph.START, 1, 1)], [1])
    moves = {(a, a): 0 for a in range(6)} | {(a, a + 1): 0 for a in range(5)} | {(0, 2): 1.5, (3, 5): 1.5, (2, 3): cost}
    moves |= {(-1, 0): 0, (-1, 3): 1}

    def total(path):
        return scores[range(6), path].sum() - sum(moves.get(move, np.inf) for move in zip((-1, *path), path))

    states, complete = unit_graph.best_states(scores)
    assert complete and tuple(states - 1) == max(((*path, 5) for path in product(range(6), repeat=5)), key=total)
    assert not unit_graph.best_states(scores[:1])[1]


def test_a_tree_tells_thousands_of_units_apart():
    units = np.array([[3, 2999], [259, 2999], [2563, END], [259, 1023]])
    columns = np.zeros((3002, 3001), np.int64)
    columns[[0, 259, 1023], [259, 1023, 0]] = 1
    tree = LexicalTree.build(Spellings(units, np.arange(4), np.zeros(4, int)), np.append(3000, np.arange(1, 3000)))
    ranking = tree.search(LandmarkScores(np.array([[-5] * 3, [0] * 3], np.float32), columns), 2)
    assert len(tree) == 6 and ranking.words.tolist() == [3, 1] and ranking.scores.tolist() == [0, -10]


def test_forgetting_dead_ends_does_not_change_a_long_alignment(monkeypatch):
    random = np.random.default_rng(0)
    units = random.integers(20, size=900)
    columns = np.repeat((3 * units[:, None] + np.arange(3)).ravel(), random.integers(1, 6, 2700))
    scores = random.normal(size=(len(columns), 60)) + 3 * np.eye(60)[columns]
    chain = graph.UnitGraph(units, [(node - 1, node, 0) for node in range(900)], [899])
    monkeypatch.setattr(graph, "_FIRST_RECORDS", 10_000_000)
    whole = chain.best_states(scores, 100)[0]
    monkeypatch.setattr(graph, "_FIRST_RECORDS", 8)
    monkeypatch.setattr(graph, "_FRAMES_AT_A_TIME", 777)
    assert np.array_equal(chain.best_states(scores, 100)[0], whole) and np.mean(chain.columns[whole] == columns) > 0.8


@pytest.mark.parametrize("seed", range(25))
def test_shortcuts_find_the_best_of_all_the_subsets_of_words(seed, monkeypatch):
    random, phonology = np.random.default_rng(seed), Phonology(read_feature_table(LANDMARKS), [], 0)
    for name, value in {"_UNWRITTEN_COST": 1e4, "_PASSAGE_COST": 17.0, "_NEAR_BEAM": 1e3}.items():
        monkeypatch.setattr(untidy, name, value)
    monkeypatch.setattr(untidy, "PAUSE_COST", 0)
    scores = random.normal(size=(14, 3 * len(phonology.units) + 3)).astype(np.float32) * 6
    scores[:, :3] = -1000  # No path pauses.
    words = [random.integers(1, 12, random.integers(1, 3)) for _ in range(6)]

    def total(kept):
        units = np.concatenate([words[n] for n in kept])
        chain = graph.UnitGraph(units, [(node - 1, node, 0) for node in range(len(units))], [len(units) - 1])
        states, complete = chain.best_states(scores)
        skips = [range(a + 1, b) for a, b in pairwise([-1, *kept, len(words)])]
        cost = sum(min(sum(5 + 2 * len(words[n]) for n in skip), 17) for skip in skips)
        cost += 1.5 * np.sum(np.diff(states) == 2)
        return scores[range(len(scores)), chain.columns[states]].sum() - cost if complete else -np.inf

    variants = [[Variant(tuple(word.tolist()), 0)] for word in words]
    path, _ = untidy.UntidyGraph([untidy.Token([[n]]) for n in range(6)], variants, phonology).search(scores)
    subsets = [kept for size in range(1, 7) for kept in combinations(range(6), size)]
    assert total(tuple(by_word(path))) == pytest.approx(max(map(total, subsets)), abs=1e-3)


@pytest.mark.parametrize("seed", range(5))
def test_anchors_leap_over_passages_on_either_side(seed):
    random = np.random.default_rng(seed)
    written = random.integers(1, 40, 20_000)
    places = np.concatenate([np.full(3000, -1), np.arange(4000, 9000), np.full(500, -1), np.arange(15_000, 19_000)])
    places = places[random.random(len(places)) > 0.1]
    misheard = (places < 0) | (random.random(len(places)) < 0.25)
    anchors = find_anchors(np.where(misheard, random.integers(1, 40, len(places)), written[places]), written)
    assert (np.diff(anchors, axis=0) > 0).all() and len(anchors) > 1500
    assert np.mean(np.abs(places[anchors[:, 0]] - anchors[:, 1]) < 3) > 0.995


def test_a_boundary_moves_to_the_change_and_an_unheard_closure_joins_the_pause():
    spectra = np.repeat([0.0, 5.0, 9.0], [20, 10, 10])[:, None].astype(np.float32)
    path = [Aligned(-1, 0, 0, 12), Aligned(0, 7, 12, 17), Aligned(0, 8, 17, 32), Aligned(0, 9, 32, 40)]
    assert [(one.unit, one.first) for one in sharpen(path, spectra, {7})] == [(0, 0), (8, 20), (9, 30)]


def test_bigram_rows_are_distributions_and_retrieval_prefers_near_phones():
    bigram = np.exp(bigram_log_probabilities([[1, 2], [1, 2, 3]], 5))
    np.testing.assert_allclose(bigram.sum(axis=1), 1, rtol=1e-5)
    assert bigram[1].argmax() == 2 and bigram.min() > 0
    lexicon = [[tuple(phones.split())] for phones in ("M AE T", "P AE T S T", "B AE T", "P AE T")]
    assert Retriever(lexicon, Phonology(read_feature_table(LANDMARKS), (), 0)).rank(
        ["P", "AE", "T"], 4
    ).words.tolist() == [3, 2, 0, 1]


def test_the_internal_lm_favours_heard_strings_over_new_ones_of_the_same_pairs():
    internal_lm = InternalLm(count_triples([["K", "AE1", "T"], ["M", "AE1", "P"]] * 10_000))
    assert internal_lm(["k", "ae", "t"]) == pytest.approx(np.log(2), abs=0.01)
    assert internal_lm(["k", "ae", "p"]) < -2 and InternalLm({})(["k", "ae", "p"]) == 0
