"""How far apart two answers are, where 1 is usual for two answers of this class."""

from collections.abc import Sequence

import numpy as np

from eshkol_clusterer.arrays import Floats, Ints
from eshkol_clusterer.domain.cohort import Cohort
from eshkol_clusterer.features.tokens import tokenise
from eshkol_clusterer.features.words import fold, split_words
from eshkol_clusterer.groups.negation import read_claims

_SAMPLE = 2000
# The shares of the coordinates, of their direction alone, and of the vectors' direction.
# Coordinates alone heap all odd answers together; directions alone scatter the bland ones.
_BLEND = (0.4, 0.2, 0.4)
# What the reader's phrases do to a distance: equal ones shrink it, and unrelated ones add to it.
_SAME_PHRASE = 0.25
_OTHER_PHRASE = 0.5
_STEM = 5


class Distance:
    def __init__(self, cohort: Cohort, points: Floats) -> None:
        self._points, self._vectors = points, cohort.vectors
        self._centres = points[:_SAMPLE].mean(axis=0), cohort.vectors[:_SAMPLE].mean(axis=0)
        self._spread = np.sqrt(max(points[:_SAMPLE].var(axis=0).sum(), 1e-9))

    def places(self, items: Ints) -> Floats:
        """(items, d), between which the distance is the squared Euclidean one."""
        return self.places_of(self._points[items], self._vectors[items])

    def places_of(self, points: Floats, vectors: Floats) -> Floats:
        """The same, for answers from anywhere."""
        points, vectors = points - self._centres[0], vectors - self._centres[1]
        parts = points / self._spread, _unit(points), _unit(vectors)
        return np.hstack([(share / 2) ** 0.5 * p for share, p in zip(_BLEND, parts, strict=True)])

    def between(self, items: Ints, others: Ints) -> Floats:
        places = self.places(items)
        return squared(places, places if others is items else self.places(others))


def squared(a: Floats, b: Floats) -> Floats:
    """Squared Euclidean distances between rows."""
    found: Floats = -2 * (a @ b.T)
    found += np.einsum("ij,ij->i", a, a)[:, None]
    found += np.einsum("ij,ij->i", b, b)
    return np.maximum(found, 0, out=found)


def _unit(rows: Floats) -> Floats:
    return np.asarray(rows / np.maximum(np.sqrt(np.einsum("ij,ij->i", rows, rows)), 1e-6)[:, None])


def with_phrases(distances: Floats, phrases: Sequence[str]) -> Floats:
    """(n, n) distances, moved by the phrases, which say what is wrong without its wording."""
    distinct, which = np.unique(phrases, return_inverse=True)
    present = tokenise(distinct.tolist()).split(_stems).present()
    known = (present.sum(axis=1) > 0)[which]
    if not known.any():
        return distances
    # Words that many different phrases have, such as "says", count for little.
    words = present * (1 + np.log((1 + len(distinct)) / (1 + present.sum(axis=0))))
    words = (words / np.sqrt(np.maximum((words**2).sum(axis=1), 1))[:, None]).tocsr()
    each = np.arange(len(distinct))
    alike = (words @ words.T).toarray() ** 2 * ~read_claims(list(distinct)).opposed(each, each)
    alike = alike[np.ix_(which, which)]
    moved = alike * _SAME_PHRASE * distances + (1 - alike) * (distances + _OTHER_PHRASE)
    # Where only one has a phrase, the reader may have seen no mistake in the other.
    unmatched = distances + _OTHER_PHRASE / 2 * (known[:, None] != known)
    return np.asarray(np.where(np.outer(known, known), moved, unmatched))


def _stems(phrase: str) -> list[str]:
    return [word[:_STEM] for word in split_words(fold(phrase))]
