import numpy as np
import pytest
from scipy.sparse import csr_array

from eshkol_clusterer.domain.cohort import collapse
from eshkol_clusterer.features import description, space, terms
from eshkol_serving.cache import Cache


@pytest.mark.parametrize("room", [0, 1 << 20])
def test_a_large_class_is_described_once_if_there_is_room_and_never_as_another(monkeypatch, room):
    monkeypatch.setattr(space, "POOL_SIZE", 10)
    monkeypatch.setattr(space, "kept_views", Cache(room, lambda view: view.nbytes))
    monkeypatch.setattr(description, "PIECE_ANSWERS", 8)
    for seed in range(2):
        draw = np.random.default_rng(seed)
        texts = [" ".join(draw.choice(["tilt", "sun", "axis", "near"], 9)) for _ in range(30)]
        found = space.Space(collapse(texts, draw.standard_normal((30, 4))))
        first, second = list(found.views()), list(found.views())
        assert [a is b for a, b in zip(first, second, strict=True)] == [bool(room)] * 4
        traits = np.hstack([view.traits for view in second])
        assert traits == pytest.approx(found.view(np.arange(30)).traits, abs=1e-4)


@pytest.mark.parametrize("size", [400, 750, 1200])
def test_wording_that_every_answer_has_leaves_no_nan(size):
    texts = [f"because {number}" for number in range(size)]
    pool = description.Describer(texts, np.ones((size, 2), "f4"), np.ones(size)).pool
    assert np.isfinite(pool.squares).all()


@pytest.mark.parametrize("listed", [0, 10**6])
@pytest.mark.parametrize("sizes", [(1, 30), (30, 2), (0, 3)])
def test_products_are_those_of_the_whole_matrices(monkeypatch, listed, sizes):
    monkeypatch.setattr(terms, "_MAX_LISTED", listed)
    draw = np.random.default_rng(0)
    whole = [draw.random((n, 50), "f") * (draw.random((n, 50)) < 0.2) for n in sizes]
    a, b = (terms.Terms(rows[:, :10], csr_array(rows[:, 10:])) for rows in whole)
    assert np.allclose(a.products(b), whole[0] @ whole[1].T, atol=1e-6)
