"""Describes answers by their n-grams and vectors, in terms learned from a pool of the class."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
from scipy.sparse import csr_array
from sklearn.utils.extmath import randomized_svd

from eshkol_clusterer.arrays import Floats, Ints
from eshkol_clusterer.features.hashing import Counts, character_ngrams, word_ngrams
from eshkol_clusterer.features.words import fold, split_words

# N-grams come from this much of an answer, which bounds memory. No encoder reads as far.
MAX_CHARACTERS = 4000
_STEM = 5
_THEMES = 30

# The parts of a description.
SPELLING, PHRASING, PAIRS, TOKENS, MEANING = range(5)
# Its traits, each a standard score within the pool.
COVERAGE, CENTRALITY, LENGTH = range(3)


@dataclass(frozen=True)
class Description:
    """Of n answers. Similarity in a part is the inner product of two of its rows."""

    parts: tuple[Any, ...]  # sparse n-gram matrices (n, terms), then the vectors (n, d)
    squares: Floats  # (parts, n) each row's similarity to itself, rare n-grams included
    traits: Floats  # (3, n)
    offsets: Floats  # (n,) what centres the phrasing on the class, and leaves it sparse

    def __getitem__(self, rows: Ints | slice) -> "Description":
        parts = tuple(part[rows] for part in self.parts)
        return Description(parts, self.squares[:, rows], self.traits[:, rows], self.offsets[rows])

    def similarities(self, other: "Description") -> list[Floats]:
        """One (n, other's n) matrix per part."""
        found = [_products(a, b) for a, b in zip(self.parts, other.parts, strict=True)]
        found[PHRASING] -= self.offsets[:, None] + other.offsets
        return found


def _products(a: Any, b: Any) -> Floats:
    if not isinstance(a, csr_array):
        return np.asarray(a @ b.T)
    # Common n-grams make most of the products, and BLAS does those far faster.
    work = np.bincount(a.indices, minlength=a.shape[1]) * np.bincount(b.indices, None, a.shape[1])
    common = work > 0.002 * a.shape[0] * b.shape[0]
    rare = ~common & (work > 0)
    dense = a[:, common].toarray() @ b[:, common].toarray().T
    return np.asarray(dense + (a[:, rare] @ b[:, rare].T).toarray())


def _count(texts: Sequence[str]) -> list[Counts]:
    texts = [text[:MAX_CHARACTERS] for text in texts]
    written = [split_words(text) for text in texts]
    plain = [fold(" ".join(words)) for words in written]
    return [
        character_ngrams([fold(text) for text in texts], range(2, 6), within_words=True),
        character_ngrams(plain, range(3, 7)),
        word_ngrams([[word[:_STEM] for word in text.split()] for text in plain], range(1, 5)),
        word_ngrams(written, range(2)),  # with their case, for questions where Aa is not aa
    ]


class Describer:
    """Learns vocabularies and weights from a pool of answers, whose description is `pool`."""

    def __init__(self, texts: Sequence[str], vectors: Floats, counts: Ints) -> None:
        counted = _count(texts)
        self._vocabularies = [family.vocabulary() for family in counted]
        columns = self._columns(counted)
        present = [
            family.matrix(places, np.ones(len(places)), len(vocabulary))
            for family, places, vocabulary in zip(counted, columns, self._vocabularies, strict=True)
        ]
        # A repeated answer counts for more, but must not drown the rest.
        votes = np.sqrt(counts) / np.sqrt(counts).sum()
        self._shares = present[PHRASING].T @ votes
        self._centre = (votes @ vectors).astype(np.float32)
        # Each list of weights ends with that of an n-gram outside the vocabulary.
        frequencies = np.append(present[SPELLING].sum(axis=0), 1)
        self._weights = [
            1 + np.log((1 + len(texts)) / (1 + frequencies)),
            _thematic_weights(present[PHRASING]),
            *(np.append(np.ones(part.shape[1]), 0.5) for part in present[PAIRS:]),
        ]
        raw = self._describe(counted, columns, texts, vectors)
        self._typical = raw.traits.mean(axis=1, keepdims=True)
        self._spread = np.maximum(raw.traits.std(axis=1, keepdims=True), 1e-3)
        self.pool = self._standardise(raw)

    def describe(self, texts: Sequence[str], vectors: Floats) -> Description:
        counted = _count(texts)
        return self._standardise(self._describe(counted, self._columns(counted), texts, vectors))

    def _columns(self, counted: list[Counts]) -> list[Ints]:
        return [c.columns(known) for c, known in zip(counted, self._vocabularies, strict=True)]

    def _standardise(self, raw: Description) -> Description:
        traits = np.clip((raw.traits - self._typical) / self._spread, -5, 5)
        return replace(raw, traits=traits.astype(np.float32))

    def _describe(
        self, counted: list[Counts], columns: list[Ints], texts: Sequence[str], vectors: Floats
    ) -> Description:
        parts, squares = [], []
        for part, (family, places) in enumerate(zip(counted, columns, strict=True)):
            values = self._weights[part][places]
            if part == SPELLING:
                values = values * (1 + np.log(family.counts))
                values /= np.sqrt(family.total(values**2))[family.rows]
            parts.append(family.matrix(places, values, len(self._vocabularies[part])))
            squares.append(family.total(values**2))
        usual = self._shares * self._weights[PHRASING][:-1]
        offsets = (parts[PHRASING] @ usual - usual @ usual / 2).astype(np.float32)
        squares[PHRASING] -= 2 * offsets
        centred = vectors - self._centre
        squares.append((centred**2).sum(axis=1))
        # Good answers resemble each other, and poor ones do not (Gurin Schleifer et al., 2024).
        # So how much of the class's common wording an answer has is a first guess at its worth.
        coverage = np.sqrt(counted[PHRASING].total(np.append(self._shares, 0)[columns[PHRASING]]))
        traits = np.array([coverage, vectors @ self._centre, np.log1p([len(t) for t in texts])])
        return Description((*parts, centred), np.array(squares, dtype=np.float32), traits, offsets)


def _thematic_weights(present: csr_array) -> Floats:
    """Weigh an n-gram by how well the class's main themes explain where it occurs.

    What many students write together is an idea; the rest is wording and misspelling.
    """
    size, width = present.shape
    themes = min(_THEMES, size // 4, width - 1)
    if themes < 2:
        return np.ones(width + 1)
    unit = present * (1 / np.sqrt(np.maximum(present.sum(axis=1), 1)))[:, None]
    loadings, _, _ = randomized_svd(unit.tocsr(), themes + 1, n_iter=3, random_state=0)
    loadings, _, _ = np.linalg.svd(loadings - loadings.mean(axis=0), full_matrices=False)
    share = present.mean(axis=0)
    explained = ((present.T @ loadings[:, :themes]) ** 2).sum(axis=1)
    explained /= size * share * (1 - share) + 1e-3
    return np.asarray(np.sqrt(np.append(explained, themes / size / 2)))
