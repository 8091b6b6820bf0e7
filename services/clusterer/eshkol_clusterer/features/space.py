"""The kernels over one cohort: the ways in which two answers can be alike.

Only a bounded pool of the answers is ever compared with itself, so memory does not grow with the
square of the class.
"""

import hashlib
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import partial

import numpy as np

from eshkol_clusterer.arrays import Floats, Ints
from eshkol_clusterer.domain.cohort import Cohort
from eshkol_clusterer.domain.marks import Example
from eshkol_clusterer.features import description as d
from eshkol_clusterer.features import layout
from eshkol_clusterer.features.description import Describer, Description
from eshkol_serving.ahead import ahead
from eshkol_serving.cache import Cache

POOL_SIZE = 1200
POOL_CHARACTERS = 3_000_000  # essays make a smaller pool, or their n-grams would fill the memory
_LANDMARKS = 200

# Each kernel's expected share of the variance in worth, before any marks.
PRIOR_WEIGHTS = {
    "spelling": 0.13,
    "phrasing": 0.1,
    "phrasing among full answers": 0.1,
    "near in phrasing": 0.35,
    "word pairs": 0.08,
    "exact words": 0.01,
    "meaning": 0.06,
    "meaning among full answers": 0.1,
    "near in meaning": 0.13,
    "near in length": 0.01,
    "near in coverage": 0.02,
    "coverage": 0.04,
    "centrality": 0.04,
}
_BLEND = np.array([layout.BLEND.get(name, 0) for name in PRIOR_WEIGHTS], dtype=np.float32)


@dataclass
class View:
    """Some answers, ready to be compared with others."""

    traits: Floats  # (3, n)
    variances: Floats  # (kernels, n)
    offsets: Floats  # (kernels, n) what centring subtracts
    content: Floats  # (d, n) for `layout.coordinates`
    places: Ints | None  # in the pool, if they all are
    described: Description | None  # if they are not, or once it is needed

    def __len__(self) -> int:
        return int(self.traits.shape[1])

    @property
    def nbytes(self) -> int:
        return 300 * len(self) + (self.described.nbytes if self.described else 0)


class Space:
    """Kernels centred on the class, and scaled to a mean variance of 1."""

    def __init__(self, cohort: Cohort, examples: Sequence[Example] = ()) -> None:
        """It learns its terms from the `examples` too, as far as the pool has room."""
        self.cohort, self._name = cohort, object()  # a key that does not keep it alive
        self.ranking = np.argsort(-cohort.counts, kind="stable")  # the pool is its head
        head = self.ranking[:POOL_SIZE]
        self.pool = np.sort(head[: _fitting([cohort.texts[item] for item in head])])
        self._places = np.full(len(cohort), -1)
        self._places[self.pool] = np.arange(len(self.pool))
        texts = [cohort.texts[item] for item in self.pool]
        known, size = set(texts) - {""}, len(texts)
        others = [example for example in examples if example.text not in known]
        texts += [example.text for example in others]
        self.texts = texts = texts[: _fitting(texts)]
        others = others[: len(texts) - size]
        vectors = np.vstack([cohort.vectors[self.pool], *(example.vector for example in others)])
        counts = np.append(cohort.counts[self.pool], np.ones(len(others), dtype=np.int64))
        self._describer = Describer(texts, vectors, counts)
        self._compare_pool(size)

    def _compare_pool(self, size: int) -> None:
        """Its first `size` answers are the cohort's."""
        texts, pool = self.texts, self._describer.pool
        similarities = pool.similarities(pool)
        # The mean squared distance in each part sets the reach of its "near" kernel.
        self._reach = np.maximum(
            2 * (pool.squares.mean(axis=1) - [part.mean() for part in similarities]), 1e-6
        ).astype(np.float32)
        kernels = self._between(similarities, pool, pool)
        own = self._own(pool)
        means = kernels[:, :, :_LANDMARKS].mean(axis=2)  # as for an answer outside the pool
        kernels[:, np.arange(len(texts)), np.arange(len(texts))] = own
        self._half_mean = kernels[:, :_LANDMARKS, :_LANDMARKS].mean(axis=(1, 2))[:, None] / 2
        offsets = means - self._half_mean
        spread = (own - 2 * offsets).mean(axis=1)
        # A kernel that sees no difference between the answers is switched off.
        self._scales = np.where(spread > 1e-5, 1 / np.maximum(spread, 1e-5), 0)[:, None]
        kernels = self._centre(kernels, offsets, offsets)
        self._kernels = np.ascontiguousarray(kernels[:, :size, :size])
        self._landmarks = pool[:_LANDMARKS]
        blended = np.tensordot(_BLEND, kernels[:, :, :_LANDMARKS], 1)
        self._axes = layout.axes(blended[:_LANDMARKS])
        variances, content = (own - 2 * offsets) * self._scales, (blended @ self._axes).T
        self._whole = View(pool.traits, variances, offsets, content, None, pool)

    @property
    def nbytes(self) -> int:
        described = self._describer.nbytes + self._landmarks.nbytes
        per_item = 2 * sum(map(len, self.cohort.texts)) + 200 * len(self.cohort)
        held = self._kernels.nbytes + self.cohort.vectors.nbytes + self.cohort.item_of.nbytes
        return int(held + described + per_item) + 10_000

    def view(self, items: Ints, texts: Sequence[str] = (), vectors: Floats | None = None) -> View:
        """The cohort's `items`, followed by any answers from outside it."""
        places = self._places[items]
        if not texts and (places >= 0).all():
            whole = self._whole
            picked = (whole.traits, whole.variances, whole.offsets, whole.content)
            traits, variances, offsets, content = (array[:, places] for array in picked)
            return View(traits, variances, offsets, content, places, None)
        own = self.cohort.vectors[items]
        described = self._describer.describe(
            [*(self.cohort.texts[item] for item in items), *texts],
            own if vectors is None or not texts else np.vstack([own, vectors]),
        )
        landmarks = self._between(
            described.similarities(self._landmarks), described, self._landmarks
        )
        offsets = landmarks.mean(axis=2) - self._half_mean
        variances = np.maximum(self._own(described) - 2 * offsets, 0) * self._scales
        weights, theirs = _BLEND * self._scales[:, 0], self._whole.offsets[:, :_LANDMARKS]
        blended = np.tensordot(weights, landmarks, 1)
        blended -= (weights @ offsets)[:, None] + weights @ theirs
        content = (blended @ self._axes).T
        return View(described.traits, variances, offsets, content, None, described)

    def views(self) -> Iterator[View]:
        """The whole cohort, in order, a bounded piece at a time."""
        items = np.arange(len(self.cohort))
        if len(items) == len(self.pool):
            yield self.view(items)
            return
        # The pieces of a larger class would drive each other out before any was used again.
        size = self._describer.pool.nbytes / len(self.texts) * len(items)
        fits = size < 0.94 * kept_views.capacity

        def view_of(piece: slice) -> View:
            describe = partial(self._whole_view, items[piece])
            return kept_views.get((self._name, piece.start), describe) if fits else describe()

        yield from ahead(partial(view_of, piece) for piece in d.pieces(self.cohort.texts))

    def _whole_view(self, items: Ints) -> View:
        """With its description, so that it does not grow once a cache has weighed it."""
        view = self.view(items)
        self._described(view)
        return view

    def kernels(self, a: View, b: View) -> Floats:
        """(kernels, a's n, b's n). The result may be shared: do not change it."""
        if a.places is not None and b.places is not None:
            everything = np.arange(len(self.pool))
            kernels = self._kernels
            for axis, places in ((1, a.places), (2, b.places)):
                if not np.array_equal(places, everything):
                    kernels = kernels.take(places, axis=axis)
            return kernels
        left, right = self._described(a), self._described(b)
        kernels = self._between([part.T for part in right.similarities(left)], left, right)
        if a is b:  # an answer shares even its rarest n-grams with itself
            kernels[:, np.arange(len(a)), np.arange(len(a))] = self._own(left)
        return self._centre(kernels, a.offsets, b.offsets)

    def features(self, view: View) -> Ints:
        """(n, f) bytes: which common n-grams each answer has, and then its traits."""
        return self._describer.features(self._described(view))

    def _described(self, view: View) -> Description:
        if view.described is None:
            assert view.places is not None
            pool = self._describer.pool
            is_all = np.array_equal(view.places, np.arange(len(self.texts)))
            view.described = pool if is_all else pool[view.places]
        return view.described

    def _centre(self, kernels: Floats, rows: Floats, columns: Floats) -> Floats:
        kernels -= rows[:, :, None]
        kernels -= columns[:, None, :]
        kernels *= self._scales[:, :, None]
        return kernels

    def _between(self, similar: Sequence[Floats], a: Description, b: Description) -> Floats:
        squares = (a.squares[:, :, None], b.squares[:, None, :])
        return self._combine(similar, *squares, a.traits[:, :, None], b.traits[:, None, :])

    def _own(self, a: Description) -> Floats:
        return self._combine(list(a.squares), a.squares, a.squares, a.traits, a.traits)

    def _combine(
        self, similar: Sequence[Floats], a_squares: Floats, b_squares: Floats, a: Floats, b: Floats
    ) -> Floats:
        """The raw kernels, in the order of PRIOR_WEIGHTS. `a` and `b` are traits."""

        def near(part: int, sharpness: float) -> Floats:
            distance = np.maximum(a_squares[part] + b_squares[part] - 2 * similar[part], 0)
            return np.asarray(np.exp(-sharpness / self._reach[part] * distance))

        def near_trait(trait: int, sharpness: float) -> Floats:
            return np.asarray(np.exp(-sharpness * (a[trait] - b[trait]) ** 2))

        # Thin answers are poor whatever they say; the details matter among the fuller ones.
        full = 1 / (1 + np.exp(-1.5 * a[d.COVERAGE])) / (1 + np.exp(-1.5 * b[d.COVERAGE]))
        kernels = [
            similar[d.SPELLING],
            similar[d.PHRASING],
            similar[d.PHRASING] * full,
            near(d.PHRASING, 2),
            similar[d.PAIRS],
            similar[d.TOKENS],
            similar[d.MEANING],
            similar[d.MEANING] * full,
            near(d.MEANING, 3),
            near_trait(d.LENGTH, 0.5),
            near_trait(d.COVERAGE, 0.25),
            a[d.COVERAGE] * b[d.COVERAGE],
            a[d.CENTRALITY] * b[d.CENTRALITY],
        ]
        return np.array(kernels, dtype=np.float32)


def _fitting(texts: Sequence[str]) -> int:
    """How many of the leading texts a pool has room for."""
    return int((np.cumsum(d.lengths(texts[:POOL_SIZE])) <= POOL_CHARACTERS).sum())


# Room for an exam of ten large questions, which its markers go round.
spaces: Cache[Space] = Cache(1280 << 20, lambda space: space.nbytes)
# Descriptions beyond the pools, for the next rounds of marking.
kept_views: Cache[View] = Cache(340 << 20, lambda view: view.nbytes)


def space_of(cohort: Cohort, examples: Sequence[Example] = ()) -> Space:
    """The cohort's space, which the next rounds of marking will find ready."""
    # A model answer or two say little of how students write. A small class says little itself.
    examples = examples if 4 * len(examples) >= len(cohort) else ()
    theirs = (hashlib.sha256(e.text.encode() + e.vector.tobytes()).digest() for e in examples)
    return spaces.get((cohort.fingerprint, *theirs), lambda: Space(cohort, examples))
