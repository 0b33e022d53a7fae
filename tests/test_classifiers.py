from collections import Counter

import numpy as np
import pytest
import torch
from sklearn.decomposition import PCA
from sklearn.discriminant_analysis import LinearDiscriminantAnalysis
from sklearn.metrics import f1_score
from sklearn.neighbors import KNeighborsClassifier
from sklearn.utils.estimator_checks import check_estimator

import afr
from afr.classifiers.knn_tuning import KnnSettings, fold_splits
from afr.classifiers.neighbours import NeighbourIndex
from afr.classifiers.transforms import Scatter
from afr.classifiers.voting import vote
from afr.scoring.statistics import Bootstrap, Estimate

DEVICES = ["cpu", pytest.param("cuda", marks=pytest.mark.skipif(not torch.cuda.is_available(), reason="no GPU"))]


@pytest.mark.parametrize("device", DEVICES)
@pytest.mark.parametrize("seed", range(16))
def test_search_equals_brute_force(seed, device):
    random = np.random.default_rng(seed)
    count, values = random.choice([7, 300, 5000]), random.choice([1, 3, 32, 90])
    draw = [
        lambda n: random.normal(size=(n, values)) * random.uniform(0.1, 5, values),
        lambda n: 1000 + random.normal(size=(n, values)),  # where |a|² + |b|² - 2ab loses its digits
        lambda n: random.dirichlet(np.full(values + 1, 0.05), n)[:, 1:],  # crowded corners, like posteriors
        lambda n: random.integers(3, size=(n, values)),  # exact ties
    ][seed % 4]
    points, queries, k = (
        draw(count).astype(np.float32),
        draw(60).astype(np.float32),
        random.integers(1, min(count, 250) + 1),
    )
    distances, found = NeighbourIndex(points).search(queries, k, device)
    truth = np.linalg.norm(queries[:, None].astype(float) - points, axis=2)
    tolerance = {"rtol": 1e-5, "atol": 1e-18 if device == "cpu" else 1e-4}
    np.testing.assert_allclose(distances, np.sort(truth)[:, :k], **tolerance)
    np.testing.assert_allclose(np.take_along_axis(truth, found, 1), distances, **tolerance)
    assert all(len(set(row)) == k for row in found)
    if seed % 4 == 3:
        assert np.array_equal(found, np.argsort(truth, kind="stable")[:, :k])


def test_the_search_that_gpus_run_finds_the_same_neighbours():
    points = np.random.default_rng(0).normal(size=(900, 8)).astype(np.float32)
    index = NeighbourIndex(points[50:])
    assert np.array_equal(index.search(points[:50], 9, "cpu:0")[1], index.search(points[:50], 9)[1])


def test_a_tied_vote_falls_back_to_a_lower_k():
    def by_the_paper(labels):
        (first, most), *others = Counter(labels).most_common()
        return by_the_paper(labels[:-1]) if others and others[0][1] == most else first

    labels, ks = np.random.default_rng(0).integers(4, size=(300, 12)), np.array([1, 2, 4, 7, 12])
    assert vote(labels, ks, 4)[0].tolist() == [[by_the_paper(list(row[:k])) for row in labels] for k in ks]


@pytest.fixture
def blobs():
    random = np.random.default_rng(1)
    labels = random.integers(4, size=1500)
    return (random.normal(size=(4, 6))[labels] + random.normal(size=(1500, 6)) @ random.normal(size=(6, 6))).astype(
        "f"
    ), labels


@pytest.mark.parametrize("weights", ["uniform", "distance"])
def test_votes_equal_scikit_learns(blobs, weights):
    frames, labels = blobs
    ours, theirs = (
        kind(15, weights=weights).fit(frames[200:], labels[200:]) for kind in (afr.KnnClassifier, KNeighborsClassifier)
    )
    np.testing.assert_allclose(ours.predict_proba(frames[:200]), theirs.predict_proba(frames[:200]), atol=1e-5)


def test_pca_and_lda_equal_scikit_learns(blobs):
    frames, labels = blobs
    scatter = Scatter(frames, np.arange(len(frames)))
    np.testing.assert_allclose(np.abs(scatter.pca().T), np.abs(PCA().fit(frames).components_), atol=1e-3)
    theirs = LinearDiscriminantAnalysis(solver="eigen").fit(frames, labels).scalings_[:, :3]
    np.testing.assert_allclose(np.abs(scatter.lda(labels)), np.abs(theirs), atol=2e-3, rtol=1e-2)


@pytest.mark.parametrize("name", ["KnnClassifier", "MlpClassifier"])
def test_estimator_checks(name):
    check_estimator(getattr(afr, name)(), on_skip=None)


@pytest.mark.parametrize("device", DEVICES)
def test_the_mlp_learns_what_no_line_separates(device):
    points = np.random.default_rng(0).normal(size=(4000, 2))
    labels = np.where(points[:, 0] * points[:, 1] > 0, "same", "opposite")
    model = afr.MlpClassifier(64, learning_rate=0.03, device=device).fit(points[500:], labels[500:])
    assert model.score(points[:500], labels[:500]) > 0.93


def test_folds_keep_each_conversation_whole():
    groups = np.random.default_rng(0).integers(23, size=900)
    splits = fold_splits(groups, KnnSettings(queries_per_fold=50))
    assert len(splits) == 5
    assert all(
        len(queries) == 50 and not set(groups[reference]) & set(groups[queries]) for reference, queries in splits
    )


def test_macro_f1_equals_scikit_learns_and_intervals_follow_speakers():
    random = np.random.default_rng(0)
    truth, decisions, utterances = random.integers(4, size=4000), random.integers(5, size=4000), np.arange(4000) // 10
    by_speaker = Bootstrap([f"s{n // 20}" for n in range(400)], utterances)
    assert by_speaker.macro_f1(truth, decisions)[0] == pytest.approx(
        f1_score(truth, decisions, labels=range(4), average="macro")
    )
    wrong = utterances < 200  # Ten of twenty speakers: a binomial with a standard deviation of 11 points.
    wide, narrow = Estimate.of(by_speaker.mean(wrong)), Estimate.of(Bootstrap(["one"] * 400, utterances).mean(wrong))
    assert wide.value == 50 and 40 <= wide.high - wide.low <= 50 and 9 <= narrow.high - narrow.low <= 11


def test_approximate_search_finds_most_neighbours_and_always_k_of_them():
    points = np.random.default_rng(0).random((40_000, 4), np.float32)
    labels = points[:, 0] > 0.5
    exact, rough = (afr.KnnClassifier(20, approximate=choice).fit(points, labels) for choice in (False, True))
    assert np.mean(exact.kneighbors(points[:200])[1] == rough.kneighbors(points[:200])[1]) > 0.9
    assert len(set(rough.kneighbors(points[:1], 30_000)[1][0])) == 30_000
