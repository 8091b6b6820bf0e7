"""`client.compare`, on the figures of Gurin Schleifer et al. (2024), tables 1 to 8."""

import asyncio

import numpy as np
import pytest
from sklearn.metrics import adjusted_rand_score, precision_recall_fscore_support

from eshkol import AsyncClient, InputError

# Counts, then F1 in hundredths, with a row for each profile; then the ARI.
PAPER = {
    "smoking, k-means": (
        "0 102 0 0 5 24, 3 39 0 0 12 37, 3 22 0 0 13 65, 13 28 0 0 26 39, 12 14 0 0 36 50,"
        "31 5 3 16 55 16",
        "0 60 0 0 4 13, 4 26 0 0 10 23, 4 14 0 0 10 39, 15 18 0 0 21 23, 14 9 0 0 28 29,"
        "33 3 5 23 40 9",
        0.122,
    ),
    "anemia, k-means": (
        "10 0 2 13 13 127 0, 51 0 22 13 4 30 0, 11 0 10 21 14 28 0, 12 0 18 25 16 13 5,"
        "5 0 16 23 29 6 1, 3 0 29 8 8 6 10, 4 9 20 11 8 3 12",
        "8 0 1 9 10 67 0, 47 0 19 11 4 18 0, 12 0 10 21 16 19 0, 13 0 17 25 18 9 9,"
        "6 0 16 24 34 4 2, 4 0 32 9 10 4 22, 5 24 22 12 10 2 25",
        0.191,
    ),
    "smoking, HDBSCAN": (
        "19 0 112 0, 29 0 62 0, 36 0 67 0, 49 0 57 0, 61 0 51 0, 71 7 43 5",
        "10 0 43 0, 16 0 26 0, 20 0 27 0, 26 0 23 0, 32 0 20 0, 36 11 17 8",
        0.037,
    ),
    "anemia, HDBSCAN": (
        "23 0 142 0, 39 0 81 0, 27 0 57 0, 30 0 56 3, 32 0 48 0, 33 0 31 0, 32 3 32 0",
        "12 0 46 0, 23 0 29 0, 18 0 21 0, 20 0 21 7, 22 0 18 0, 24 0 12 0, 23 9 12 0",
        0.038,
    ),
}


def matrix(text):
    return np.array([row.split() for row in text.split(",")], dtype=int)


def from_paper(client, name):
    counts = matrix(PAPER[name][0])
    rows, columns = (places.ravel().repeat(counts.ravel()) for places in np.indices(counts.shape))
    return client.compare(rows + 1, ["ABCDEFG"[column] for column in columns])


@pytest.mark.parametrize("name", PAPER)
def test_the_papers_ari_and_f1_follow_from_its_counts(client, name):
    counts, f1, ari = PAPER[name]
    found = from_paper(client, name)
    assert found.contingency == matrix(counts).tolist()
    assert round(found.ari, 3) == ari
    assert np.abs(np.array(found.f1) * 100 - matrix(f1)).max() <= 0.5 + 1e-9
    assert [round(100 * match.f1) for match in found.matches] == matrix(f1).max(axis=1).tolist()


@pytest.mark.parametrize(
    ("name", "expected"), [("smoking, HDBSCAN", (0.72, 0.52)), ("anemia, HDBSCAN", (0.74, 0.45))]
)
def test_the_papers_merged_profiles(client, name, expected):
    found = from_paper(client, name)
    [cut] = [cut for cut in found.mergings if cut.upper == [1, 2, 3, 4]]
    assert (round(cut.upper_f1, 2), round(cut.lower_f1, 2)) == expected
    assert (cut.upper_cluster, cut.lower_cluster) == ("C", "A")
    totals = [cut.upper_f1 + cut.lower_f1 for cut in found.mergings]
    assert len(totals) == len(found.profiles) - 1
    assert totals == sorted(totals, reverse=True)


@pytest.mark.parametrize("name", ["smoking, k-means", "anemia, k-means"])
def test_k_means_finds_only_the_papers_best_profile(client, name):
    assert [m.profile for m in from_paper(client, name).matches if m.found] == [1]


@pytest.mark.parametrize("seed", range(5))
def test_agrees_with_scikit_learn(client, seed):
    rng = np.random.default_rng(seed)
    profiles = rng.integers(4, size=200)
    clusters = np.where(rng.random(200) < 0.5, profiles * 7, rng.integers(-1, 3, size=200))
    found = client.compare(profiles, clusters)
    assert found.ari == pytest.approx(adjusted_rand_score(profiles, clusters))
    for match in found.matches:
        expected = precision_recall_fscore_support(
            profiles == match.profile, clusters == match.cluster, average="binary"
        )
        assert (match.precision, match.recall, match.f1) == pytest.approx(expected[:3])


def test_names_are_merged_only_along_a_given_order(client):
    profiles, clusters = ["good", "bad", "fair"] * 4, [0, 1, 0] * 4
    assert client.compare(profiles, clusters).mergings == []
    best = client.compare(profiles, clusters, order=["good", "fair", "bad"]).mergings[0]
    assert (best.upper, best.upper_f1, best.lower_f1) == (["good", "fair"], 1, 1)


def test_noise_and_one_big_cluster_find_no_profile(client):
    profiles = [0] * 8 + [1] * 2
    noisy = client.compare(profiles, [0] * 8 + [-1] * 2)
    assert (noisy.ari, [match.found for match in noisy.matches]) == (1, [True, False])
    lumped = client.compare(profiles, [0] * 10)
    assert (lumped.ari, [match.found for match in lumped.matches]) == (0, [False, False])


@pytest.mark.parametrize("labels", [[], [1], [1, 1, 1], [1, 2, 3]])
def test_an_undefined_ari_is_none(client, labels):
    assert client.compare(labels, labels).ari is None


def test_missing_profiles_are_left_out(client):
    found = client.compare(["a", "a", None, "b", "b", np.nan, ""], [0, 0, 0, 1, 1, 1, 2])
    assert (found.ari, found.contingency) == (1, [[2, 0], [0, 2]])


@pytest.mark.parametrize(
    ("profiles", "clusters", "order", "message"),
    [
        ([1, 2], [1], None, "2 profiles but 1 cluster labels"),
        ("ab", [1, 2], None, "profiles must be a list"),
        ([[1], [2]], [1, 2], None, r"profiles\[0\] is a list"),
        (["a", "b"], [1, 2], ["a"], "order lacks the profile at index 1"),
        (["a", "b"], [1, 2], ["a", "b", "a"], "twice"),
        (range(600), range(600), None, "too many cells"),
    ],
)
def test_bad_labels_are_named(client, profiles, clusters, order, message):
    with pytest.raises(InputError, match=message):
        client.compare(profiles, clusters, order=order)


def test_the_asyncio_client_compares_and_audits(client, clusterer):
    vectors, scores = np.random.default_rng(0).normal(size=(20, 4)), [0, 1] * 10
    texts = list(map(str, range(20)))

    async def ask():
        async with AsyncClient(clusterer=clusterer.address) as other:
            audit = await other.question(texts, vectors=vectors).audit(scores=scores)
            return (await other.compare(scores, scores)).ari, audit

    assert asyncio.run(ask()) == (1, client.question(texts, vectors=vectors).audit(scores=scores))
