"""`question.audit`, on synthetic vectors whose shape is known."""

import json
from dataclasses import asdict

import numpy as np
import pytest
import scikit_posthocs
from scipy import stats

from eshkol import InputError
from eshkol.v1 import audit_pb2
from eshkol_clusterer.api.auditing import compare_clusters
from eshkol_clusterer.evaluation import geometry, statistics
from eshkol_common import errors


def classroom(spreads, sizes=(40, 30, 20), seed=0, dimension=16):
    """Profiles 0, 1 and so on, all about one centre."""
    rng = np.random.default_rng(seed)
    profiles = np.arange(len(sizes)).repeat(sizes)
    points = 1 + np.array(spreads)[profiles, None] * rng.normal(size=(len(profiles), dimension))
    return points / np.linalg.norm(points, axis=1, keepdims=True), profiles


def ask(client, vectors, texts=None):
    return client.question(texts or list(map(str, range(len(vectors)))), vectors=vectors)


def test_every_statistic_agrees_with_scipy_and_scikit_posthocs(client):
    vectors, profiles = classroom([0.8, 0.85, 0.9])
    found = ask(client, vectors).audit(profiles, order=[0, 1, 2])
    members = [vectors[profiles == profile] for profile in range(3)]
    pairs = [(own @ own.T)[np.triu_indices(len(own), 1)] for own in members]
    medians = [[np.median(a @ b.T) for b in members] for a in members]
    for profile in range(3):
        medians[profile][profile] = np.median(pairs[profile])
    assert np.array(found.similarities) == pytest.approx(np.array(medians), abs=1e-5)

    def agrees(ours, theirs):
        return ours == pytest.approx((theirs.statistic, theirs.pvalue), rel=2e-3, abs=0)

    central = [own @ own.mean(axis=0) / np.linalg.norm(own.mean(axis=0)) for own in members]
    assert [s.to_centroid for s in found.profiles] == pytest.approx(
        [np.median(values) for values in central], abs=1e-5
    )
    trend = found.trend.spearman, found.trend.p_value
    assert agrees(trend, stats.spearmanr(profiles, np.concatenate(central)))
    assert agrees(tuple(vars(found.kruskal_wallis).values()), stats.kruskal(*pairs))
    pooled = np.concatenate(pairs)
    normal = stats.norm(pooled.mean(), pooled.std(ddof=1))
    assert agrees(tuple(vars(found.normality).values()), stats.kstest(pooled, normal.cdf))
    dunn = scikit_posthocs.posthoc_dunn(pairs, p_adjust="holm").to_numpy()
    assert [(c.first, c.second) for c in found.contrasts] == [(0, 1), (0, 2), (1, 2)]
    assert [c.p_value for c in found.contrasts] == pytest.approx(
        dunn[np.triu_indices(3, 1)], rel=2e-3, abs=0
    )


@pytest.mark.parametrize("seed", range(3))
def test_rank_tests_allow_for_ties_and_skip_empty_samples(seed):
    rng = np.random.default_rng(seed)
    samples = [rng.integers(4 + shift, size=25 + shift) * 1.0 for shift in range(4)]
    overall, contrasts = statistics.rank_tests([np.zeros(0), *samples])
    assert (overall.statistic, overall.p_value) == pytest.approx(tuple(stats.kruskal(*samples)))
    dunn = scikit_posthocs.posthoc_dunn(samples, p_adjust="holm")
    assert len(contrasts) == 6
    for pair, result in contrasts.items():
        assert result.p_value == pytest.approx(dunn.loc[pair])


def test_scattered_weak_answers_are_reported(client):
    vectors, profiles = classroom([0.3, 0.8, 1.5])
    found = ask(client, vectors).audit(scores=2 - profiles)
    assert found.bias == "favours_strong"
    assert found.trend.spearman < -0.7
    assert [(s.profile, s.size, s.closer_to_best) for s in found.profiles] == [
        (2, 40, None),
        (1, 30, True),
        (0, 20, True),
    ]
    assert all(contrast.z > 0 for contrast in found.contrasts)
    assert ask(client, vectors).audit(scores=profiles).bias == "favours_weak"


def test_separate_profiles_are_found_by_both_methods(client):
    profiles = np.arange(3).repeat(20)
    vectors = np.eye(8)[profiles] + 0.05 * np.random.default_rng(0).normal(size=(60, 8))
    found = ask(client, vectors).audit(scores=profiles, include_map=True)
    assert found.kmeans.ari == found.hdbscan.ari == 1
    assert all(match.found for match in found.kmeans.matches + found.hdbscan.matches)
    assert not any(shape.closer_to_best for shape in found.profiles)
    places = np.array([found.positions[index] for index in range(60)]).reshape(3, 20, 2)
    assert np.ptp(places, axis=1).max() < 0.3 < np.ptp(places.mean(axis=1), axis=0).min()


def test_a_small_profile_alone_is_not_taken_for_bias():
    """Each answer pulls its own centroid, so the paper's correlation is misled by size."""
    trends = [
        geometry.measure(*classroom([3, 3], (4, 40), seed, 64), np.arange(2), seed).trend
        for seed in range(10)
    ]
    assert sum(trend.spearman.p_value < 0.05 for trend in trends) >= 8
    assert sum(trend.bias is not geometry.Bias.NOT_SHOWN for trend in trends) <= 2


def test_names_are_ranked_only_by_scores_or_an_order(client):
    vectors, profiles = classroom([0.3, 0.8, 1.5])
    names = np.array(["right", "partial", "off topic"])[profiles]
    question = ask(client, vectors)
    bare = question.audit(names)
    assert (bare.bias, bare.trend, bare.kmeans.mergings) == (None, None, [])
    assert {shape.closer_to_best for shape in bare.profiles} == {None}
    assert bare.kruskal_wallis.p_value < 0.001
    tied = question.audit(names, scores=(profiles == 0) * 1)
    assert (tied.bias, tied.profiles[0].profile) == ("favours_strong", "right")
    assert [cut.upper for cut in tied.kmeans.mergings] == [["right"]]
    no_best = question.audit(names, scores=(profiles < 2) * 1)
    assert {shape.closer_to_best for shape in no_best.profiles} == {None}


@pytest.mark.parametrize(
    ("texts", "scores"),
    [
        ("a", [1]),
        ("ab", [1, 0]),
        ("abcd", [1, 1, 1, 1]),
        ("aaaa", [0, 0, 1, 1]),
        ("aabb", [0, 0, 1, 1]),
    ],
)
def test_degenerate_classes_give_none_and_never_nan(client, texts, scores):
    vectors = np.eye(4)[["abcd".index(text) for text in texts]] + 0.3
    found = ask(client, vectors, list(texts)).audit(scores=scores, include_map=True)
    assert (found.bias, found.trend, found.kruskal_wallis) == (None, None, None)
    assert "NaN" not in json.dumps(asdict(found))


def test_a_profile_of_one_and_answers_left_out(client):
    vectors, profiles = classroom([0.5, 0.5, 0.5], (10, 10, 1))
    texts, scores = [" ", *map(str, range(20))], [0, None, *profiles[2:]]
    found = ask(client, vectors, texts).audit(scores=scores, include_map=True)
    lone = found.profiles[0]
    assert (lone.size, lone.within, lone.to_centroid) == (1, None, None)
    assert [(c.first, c.second) for c in found.contrasts] == [(1, 0)]
    assert (found.answer_count, list(found.positions)) == (19, list(range(2, 21)))
    assert "2 of the answers" in found.notices[0].message


def test_the_order_of_rows_changes_nothing(client):
    vectors, profiles = classroom([0.8, 0.85, 0.9])
    texts = list(map(str, range(90)))
    backwards = ask(client, vectors[::-1], texts[::-1]).audit(scores=profiles[::-1])
    assert ask(client, vectors, texts).audit(scores=profiles) == backwards


def test_a_large_class_goes_in_parts_and_is_sampled_with_its_rare_profile(client, clusterer):
    vectors, profiles = classroom([0.5, 1, 1.5], (6000, 6000, 12), dimension=72)
    before = clusterer.metric("eshkol_calls_total", method="CallInParts")
    found = ask(client, vectors).audit(scores=-profiles)
    assert clusterer.metric("eshkol_calls_total", method="CallInParts") == before + 1
    assert (found.answer_count, found.profiles[-1].size) == (3000, 12)
    assert found.bias == "favours_strong"
    [notice] = found.notices
    assert notice.kind == "approximated"
    assert "3,000 of the 12,012" in notice.message


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        ({}, "give profiles, scores or both"),
        ({"scores": [1, 2]}, "60 answers but 2 profiles"),
        ({"scores": ["good"] * 60}, r"scores\[0\] must be a finite number"),
        ({"scores": [None] * 60}, "nothing to audit"),
        ({"scores": range(60)}, "different profiles: 60, and the limit is 50"),
        ({"scores": [1] * 60, "order": [1]}, "not both"),
        ({"profiles": ["a", "b"] * 30, "scores": [1, None] * 30}, "index 1 has no score"),
    ],
)
def test_bad_profiles_are_named(client, settings, message):
    with pytest.raises(InputError, match=message):
        ask(client, classroom([1], [60])[0]).audit(**settings)


@pytest.mark.parametrize("ranks", [{"a": 1}, {"a": 1, "b": float("nan")}])
def test_the_server_wants_a_rank_for_every_profile_or_none(ranks):
    profiling = audit_pb2.Profiling(profiles=["a", "b"], ranks=ranks)
    with pytest.raises(errors.InputError, match="position 1 has no finite rank"):
        compare_clusters(audit_pb2.CompareClustersRequest(profiling=profiling, clusters=[0, 1]))
