import numpy as np
import pytest
from hdbscan import HDBSCAN
from sklearn import cluster
from sklearn.metrics import adjusted_rand_score, silhouette_samples

from eshkol import InputError
from eshkol_clusterer.clustering import density, density_trees
from eshkol_clusterer.clustering.kmeans import by_size


def blobs(size, seed=0, count=5, spread=0.45):
    rng = np.random.default_rng(seed)
    truth = rng.integers(count, size=size)
    points = rng.normal(size=(count, 12))[truth] + spread * rng.normal(size=(size, 12))
    return (points / np.linalg.norm(points, axis=1, keepdims=True)).astype(np.float32), truth


def distances(vectors):
    wide = vectors.astype(np.float64)
    return np.sqrt(np.maximum(2 - 2 * wide @ wide.T, 0))


def canonical(labels):
    return by_size(np.asarray(labels), np.ones(len(labels))).tolist()


def ask(client, vectors, texts=None):
    return client.question(texts or list(map(str, range(len(vectors)))), vectors=vectors)


@pytest.mark.parametrize(("seed", "spread"), [(0, 0.3), (1, 0.7), (2, 1.5)])
def test_the_grid_gives_the_labels_of_forty_fits_of_the_package(seed, spread):
    vectors, _ = blobs(200, seed, spread=spread)
    before = vectors.copy()
    fits = list(density.fits(vectors, np.ones(200, dtype=int)))
    assert len(fits) == 40
    for fit in fits:
        package = HDBSCAN(fit.min_cluster_size, fit.min_samples, metric="precomputed")
        assert canonical(fit.labels) == canonical(package.fit_predict(distances(vectors)))
    assert np.array_equal(vectors, before)


def test_min_samples_is_one_lower_than_scikit_learns():
    vectors, _ = blobs(200, 1, spread=0.7)
    ours = next(density.fits(vectors, np.ones(200, dtype=int), [5], [1])).labels
    same, other = (
        cluster.HDBSCAN(5, count, metric="precomputed", copy=True).fit_predict(distances(vectors))
        for count in (2, 3)
    )
    assert canonical(ours) == canonical(same) != canonical(other)


@pytest.mark.parametrize("min_samples", [1, 3, 5])
def test_a_weight_counts_as_so_many_copies(min_samples):
    vectors, _ = blobs(120, spread=0.6)
    weights = np.random.default_rng(0).choice([1, 2, 4], 120, p=[0.7, 0.2, 0.1])
    copies = np.arange(120).repeat(weights)
    ours = next(density.fits(vectors, weights, [10], [min_samples])).labels[copies]
    package = HDBSCAN(10, min_samples, metric="precomputed")
    assert ours.max() > 1
    # Not 1: the package breaks ties between copies in its own order.
    assert adjusted_rand_score(ours, package.fit_predict(distances(vectors[copies]))) > 0.97


def test_the_silhouette_is_scikit_learns_with_noise_as_zero():
    vectors, labels = blobs(80)
    labels[:10] = -1
    weights = np.random.default_rng(0).integers(1, 4, 80)
    copies = np.arange(80).repeat(weights)
    grouped = copies[labels[copies] >= 0]
    expected = silhouette_samples(vectors[grouped], labels[grouped], metric="cosine").sum()
    found = density.silhouette(vectors, weights, labels)
    assert found == pytest.approx(expected / len(copies), abs=1e-5)


@pytest.mark.parametrize("spread", [0.05, 0.5])  # islands that no neighbour joins, and not
def test_the_neighbour_graph_is_close_to_exact(monkeypatch, spread):
    vectors, _ = blobs(1500, count=12, spread=spread)
    weights = np.random.default_rng(0).choice([1, 3], 1500, p=[0.95, 0.05])
    exact = list(density.fits(vectors, weights, [15], [1, 5]))
    for name, value in {"EXACT_SIZE": 100, "_CELL_SIZE": 20, "_LANDMARKS": 8}.items():
        monkeypatch.setattr(density_trees, name, value)
    for ours, theirs in zip(density.fits(vectors, weights, [15], [1, 5]), exact, strict=True):
        assert theirs.labels.max() >= 5
        assert adjusted_rand_score(ours.labels, theirs.labels) > 0.95


def test_a_large_class_is_told_of_the_approximation(client):
    vectors, truth = blobs(density_trees.EXACT_SIZE + 1, spread=0.2)
    found = ask(client, vectors).group("hdbscan", min_cluster_size=15, min_samples=5)
    assert [notice.kind for notice in found.notices] == ["approximated"]
    assert adjusted_rand_score(truth, found.labels) > 0.99


def test_the_grid_finds_clear_groups_whatever_the_order_of_rows(client):
    vectors, truth = blobs(150, spread=0.2)
    texts = list(map(str, range(150)))
    found = ask(client, vectors, texts).group("hdbscan")
    assert adjusted_rand_score(truth, found.labels) > 0.99
    assert not found.notices
    assert ask(client, vectors[::-1], texts[::-1]).group("hdbscan").labels[::-1] == found.labels
    assert ask(client, vectors, texts).group("hdbscan", **found.chosen).labels == found.labels


def test_profiles_choose_the_pair_with_the_best_ari(client):
    vectors, truth = blobs(150, 1, spread=0.9)
    question, grid = ask(client, vectors), {"min_cluster_size": [3, 10], "min_samples": [1, 4]}
    each = [
        adjusted_rand_score(
            truth, question.group("hdbscan", min_cluster_size=a, min_samples=b).labels
        )
        for a in grid["min_cluster_size"]
        for b in grid["min_samples"]
    ]
    found = question.group("hdbscan", profiles=truth.tolist(), **grid)
    assert adjusted_rand_score(truth, found.labels) == max(each) > min(each)


@pytest.mark.parametrize("others", [0, 1, 4, 100])
@pytest.mark.parametrize("size", [(), 40])
def test_thirty_equal_answers_make_one_group(client, others, size):
    vectors, _ = blobs(others + 1)
    texts = ["no idea"] * 30 + list(map(str, range(others)))
    question = ask(client, vectors[[0] * 30 + list(range(1, others + 1))], texts)
    [label] = set(question.group("hdbscan", min_cluster_size=size).labels[:30])
    assert label >= 0


def test_different_answers_with_one_vector_share_a_group(client):
    vectors, _ = blobs(2)
    found = ask(client, vectors.repeat(20, axis=0)).group("hdbscan")
    assert canonical(found.labels) == [0] * 20 + [1] * 20


@pytest.mark.parametrize("size", [0, 1, 2, 4])
def test_tiny_classes_are_noise_and_are_told_so(client, size):
    found = ask(client, blobs(size)[0]).group("hdbscan")
    assert (found.labels, found.groups) == ([-1] * size, [])
    assert ["no two dense groups" in n.message for n in found.notices] == [True] * bool(size)


def test_blanks_are_in_no_group(client):
    texts = ["The axis is tilted.", " ", "It is nearer the sun."] * 5
    found = client.question(texts).group("hdbscan", profiles=["a", "b", "c"] * 5)
    assert canonical(found.labels) == [0, -1, 1] * 5


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        ({"min_cluster_size": 1}, "at least 2, and is 1"),
        ({"min_samples": 0}, "from 1 to 100, and is 0"),
        ({"min_samples": 101}, "from 1 to 100, and is 101"),
        ({"min_cluster_size": range(2, 23)}, "21, and the limit is 20"),
        ({"min_samples": range(1, 12)}, "11, and the limit is 10"),
        ({"profiles": ["a"]}, "5 answers but 1 profiles"),
    ],
)
def test_bad_settings_are_named(client, settings, message):
    with pytest.raises(InputError, match=message):
        ask(client, blobs(5)[0]).group("hdbscan", **settings)
