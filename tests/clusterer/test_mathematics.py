import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.stats import norm
from sklearn.metrics import cohen_kappa_score

from eshkol_clusterer.clustering import neighbours
from eshkol_clusterer.domain.cohort import collapse
from eshkol_clusterer.domain.links import Link
from eshkol_clusterer.domain.marks import Label
from eshkol_clusterer.domain.scheme import from_scale
from eshkol_clusterer.evaluation.agreement import agreement
from eshkol_clusterer.features.space import Space, space_of
from eshkol_clusterer.grading import ordinal, spot_check
from eshkol_clusterer.grading.decision import Grader, _rule
from eshkol_clusterer.grading.model import Model
from eshkol_clusterer.grading.selection import _Gains
from eshkol_clusterer.groups import links
from eshkol_clusterer.semi_supervised.partition import partition
from eshkol_clusterer.semi_supervised.plan import Method, Plan
from eshkol_clusterer.semi_supervised.space import describe
from eshkol_common.errors import AbandonedError
from eshkol_serving.auth import tenant
from eshkol_serving.cancellation import caller_waits
from samples import ENGLISH, scored


@pytest.fixture(scope="module")
def space():
    texts = scored(ENGLISH)[0]
    return Space(collapse(texts, np.random.default_rng(0).normal(size=(len(texts), 8))))


def test_kappa_counts_a_scale_point_that_nobody_used():
    found = agreement(np.array([0, 1, 4, 4, 0, 1]), np.array([1, 1, 4, 1, 0, 0]), np.arange(5.0))
    assert found.qwk == pytest.approx(0.6292, abs=1e-4)
    assert (found.exact, found.adjacent) == pytest.approx((3 / 6, 5 / 6))


def test_kappa_is_undefined_for_one_grade(client):
    found = client.agreement([1, 1], [1, 1], scale=[0, 1])
    assert (found.qwk, found.kappa, found.exact) == (None, None, 1)
    assert found.confusion == [[0, 0], [0, 2]]


def test_the_oracle_takes_each_clusters_commonest_score(client):
    assert client.agreement([0, 0, 1, 1], oracle=[5, 5, 5, 7], scale=[0, 1]).exact == 0.75


@pytest.mark.parametrize("seed", range(5))
def test_kappas_agree_with_scikit_learn(seed):
    truth, other = np.random.default_rng(seed).integers(4, size=(2, 50))
    found = agreement(truth / 2, other / 2, np.arange(4) / 2)
    assert found.kappa == pytest.approx(cohen_kappa_score(truth, other))
    assert found.qwk == pytest.approx(cohen_kappa_score(truth, other, weights="quadratic"))


def test_kernels_are_valid_and_the_same_inside_and_outside_the_pool(space):
    items = np.arange(len(space.cohort))
    inside = space.view(items)
    kernels = space.kernels(inside, inside)
    assert np.linalg.eigvalsh(kernels).min() > -1e-3
    assert inside.variances.mean(axis=1) == pytest.approx(1, abs=1e-3)
    outside = space.view(items, ["from elsewhere"], space.cohort.vectors[:1])
    apart = ~np.eye(len(items), dtype=bool)
    assert np.allclose(
        space.kernels(outside, inside)[:, :-1][:, apart], kernels[:, apart], atol=1e-3
    )


def test_expectation_propagation_matches_sampling():
    draw = np.random.default_rng(0)
    places, levels = np.linspace(0, 2, 5), np.array([0, 0, 1, 1, 2])
    kernel = np.exp(-((places[:, None] - places) ** 2))
    fit = ordinal.fit(kernel[None], np.zeros(5), levels, 3, ordinal.Prior(np.ones(1)))
    covariance = fit.weights[0] * kernel + fit.level_variance
    worth = draw.multivariate_normal(np.zeros(5), covariance, 400_000)
    edges = np.concatenate([[-np.inf], fit.cuts, [np.inf]])
    spread = fit.spread(np.zeros(1))
    chance = norm.cdf(edges[levels + 1], worth, spread) - norm.cdf(edges[levels], worth, spread)
    expected = np.average(worth, axis=0, weights=chance.prod(axis=1))
    assert covariance @ fit.alpha == pytest.approx(expected, abs=0.03)


def test_gains_after_a_pick_match_those_computed_afresh(space):
    labels = [Label(item, item % 2) for item in range(10)]
    model = Model(space, from_scale([0, 1]), labels, [])
    view = space.view(space.pool)
    [process], unread = model.outputs[0].processes, model.opinions[0]
    belief = process.believe(model.kernels(view), view, unread)
    prior = process.covariance(space.kernels(view, view), unread, unread)
    gains = _Gains(process.fit, np.arange(2), belief, prior, np.ones(len(view)))
    for index in (20, 30, 40):
        gains.take(index)
    left = gains._shared - gains._taken.T @ gains._taken
    np.fill_diagonal(left, 0)
    assert gains._reach == pytest.approx(gains._stakes @ left**2, rel=1e-3)


def test_a_fitted_grader_scores_an_answer_alone_as_it_does_in_the_class(space):
    truth = np.array(scored(ENGLISH)[1])[space.cohort.first]
    model = Model(space, from_scale([0, 1, 2]), [Label(i, truth[i]) for i in range(45)], [])
    grader = Grader(model, np.ones(len(truth)))
    in_class = grader.decide(grader.own)
    for item in range(45, 60):
        text, vector = space.cohort.texts[item], space.cohort.vectors[[item]]
        alone = grader.decide(grader.predict(space.view(np.arange(0), [text], vector), [None]))
        assert alone.levels[0] == in_class.levels[item]
        assert alone.chances[0] == pytest.approx(in_class.chances[item], abs=1e-3)


@pytest.mark.parametrize(
    "cached",
    [
        space_of,
        lambda cohort: describe(cohort, Plan(Method.KM_ALL, 3)),
        lambda cohort: partition(cohort, np.arange(0), np.zeros(0), Plan(Method.KM_ALL, 3)),
    ],
)
def test_a_cache_serves_only_the_tenant_that_filled_it(space, cached):
    first = cached(space.cohort)
    token = tenant.set("another school")
    theirs = cached(space.cohort)
    tenant.reset(token)
    assert theirs is not first
    assert cached(space.cohort) is first


def test_a_spot_check_weighs_students_not_wordings():
    texts = ["common"] * 60 + [f"rare {number}" for number in range(40)]
    cohort = collapse(texts, np.ones((100, 2)))
    predicted = (cohort.counts > 1) * 1.0  # right for the common answer alone
    estimates = []
    for seed in range(200):
        right = {item: predicted[item] == 1 for item in spot_check.draw(cohort, set(), 15, seed)}
        estimates.append(spot_check.assess(cohort, right, seed, 0, 100, 0.9).agreement.estimate)
    assert np.mean(estimates) == pytest.approx(0.6, abs=0.03)


@given(st.lists(st.tuples(st.integers(0, 11), st.integers(0, 11), st.booleans()), max_size=12))
def test_every_consistent_link_is_obeyed(triples):
    asked = [Link(*triple) for triple in triples]
    sets = links.bundles(asked)
    kept = [link for link in asked if link.together or not sets.connected(link.first, link.second)]
    labels = links.obey(np.arange(12) % 3 - 1, np.random.default_rng(0).normal(size=(12, 2)), kept)
    for link in kept:
        assert (labels[link.first] == labels[link.second]) == link.together


def test_the_approximate_search_finds_most_neighbours(monkeypatch):
    draw = np.random.default_rng(0)
    vectors = (
        draw.normal(size=(20, 8))[np.arange(3000) % 20] + draw.normal(0, 0.3, (3000, 8))
    ).astype("f4")
    vectors /= np.linalg.norm(vectors, axis=1, keepdims=True)
    exact = list(neighbours.nearest(vectors, 5))
    monkeypatch.setattr(neighbours, "EXACT_SIZE", 100)
    pairs = zip(exact, neighbours.nearest(vectors, 5), strict=True)
    assert np.mean([len(np.intersect1d(a[0], b[0])) for a, b in pairs]) > 4.75


def test_work_stops_once_its_caller_has_gone(space):
    token = caller_waits.set(lambda: False)
    try:
        with pytest.raises(AbandonedError):
            Model(space, from_scale([0, 1]), [Label(0, 1)], [])
    finally:
        caller_waits.reset(token)


@pytest.mark.parametrize("doubts", [[0.01, 0.001], [0.08, 0.02, 0.02, 0.01], [0.99, 0.999]])
def test_the_last_answers_are_not_given_an_unlikely_score_for_the_sake_of_spread(doubts):
    chances = np.array([[1 - doubt, doubt] for doubt in doubts])
    levels = _rule(chances, np.array([0.0, 1.0]), np.arange(2), np.ones(len(doubts)))(chances)
    assert levels.tolist() == [round(doubt) for doubt in doubts]
