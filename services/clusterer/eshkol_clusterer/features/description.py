"""Describes answers by their n-grams and vectors, in terms learned from a pool of the class."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace

import numpy as np
from scipy.sparse import csr_array

from eshkol_clusterer.arrays import Floats, Ints
from eshkol_clusterer.features import svd, terms
from eshkol_clusterer.features.hashing import Counts, Vocabulary, character_ngrams, word_ngrams
from eshkol_clusterer.features.terms import Terms
from eshkol_clusterer.features.words import fold, split_words
from eshkol_serving.cancellation import checkpoint

# N-grams come from this much of an answer, which bounds memory and holds 1,000 words.
MAX_CHARACTERS = 8000
_STEM = 5
_THEMES = 30
_THEMED_AT_ONCE = 20_000  # n-grams
# An n-gram is held densely if this share of the pool has it, as are at most so many of a part.
_COMMON, MAX_COMMON = 0.05, 4096
# The trees choose among the n-grams that this share of the pool has, at most so many of a part.
_FEATURED, _MAX_FEATURED = 0.015, 6000
# Answers are described in pieces that stay in the processor's cache.
PIECE_ANSWERS, PIECE_CHARACTERS = 400, 100_000
_MAX_TRAIT = 5

# The parts of a description.
SPELLING, PHRASING, PAIRS, TOKENS, MEANING = range(5)
# Its traits, each a standard score within the pool.
COVERAGE, CENTRALITY, LENGTH = range(3)


@dataclass(frozen=True)
class Description:
    """Of n answers. Similarity in a part is the inner product of two of its rows."""

    ngrams: tuple[Terms, ...]  # the parts before MEANING
    meaning: Floats  # (n, d)
    squares: Floats  # (parts, n) each row's similarity to itself, rare n-grams included
    traits: Floats  # (3, n)
    offsets: Floats  # (n,) what centres the phrasing on the class, and leaves it sparse

    def __getitem__(self, rows: Ints | slice) -> "Description":
        ngrams, meaning = tuple(part[rows] for part in self.ngrams), self.meaning[rows]
        return Description(
            ngrams, meaning, self.squares[:, rows], self.traits[:, rows], self.offsets[rows]
        )

    @property
    def nbytes(self) -> int:
        return sum(part.nbytes for part in self.ngrams) + self.meaning.nbytes

    def similarities(self, other: "Description") -> list[Floats]:
        """One (n, other's n) matrix per part."""
        found = [a.products(b) for a, b in zip(self.ngrams, other.ngrams, strict=True)]
        found[PHRASING] -= self.offsets[:, None] + other.offsets
        return [*found, self.meaning @ other.meaning.T]


def lengths(texts: Sequence[str]) -> Ints:
    """How many characters of each are read."""
    return np.minimum(np.fromiter(map(len, texts), np.int64), MAX_CHARACTERS)


def pieces(texts: Sequence[str], times: int = 1) -> Iterator[slice]:
    """Runs of the texts, each at most so many `times` the size that suits n-grams."""
    ends, start = np.append(0, np.cumsum(lengths(texts))), 0
    while start < len(texts):
        checkpoint()
        fitting = int(np.searchsorted(ends, ends[start] + times * PIECE_CHARACTERS, "right")) - 1
        yield slice(start, start := min(fitting, start + times * PIECE_ANSWERS))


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
        counted, self._size = _count(texts), len(texts)
        self._vocabularies = [Vocabulary(family) for family in counted]
        known, columns = self._vocabularies, self._columns(counted)
        entries = np.ones(len(columns[PHRASING]), np.float32), columns[PHRASING]
        shape = len(texts), len(known[PHRASING]) + 1
        present = csr_array((*entries, counted[PHRASING].starts), shape)[:, :-1]
        # A repeated answer counts for more, but must not drown the rest.
        votes = np.sqrt(counts) / np.sqrt(counts).sum()
        self._centre = (votes @ vectors).astype(np.float32)
        # Each list of shares or weights ends with that of an n-gram outside the vocabulary.
        self._shares = np.append(present.T @ votes, 0).astype(np.float32)
        weights = [
            1 + np.log((1 + len(texts)) / (1 + np.append(known[SPELLING].users, 1))),
            _thematic_weights(present),
            *(np.append(np.ones(len(vocabulary)), 0.5) for vocabulary in known[PAIRS:]),
        ]
        self._weights = [each.astype(np.float32) for each in weights]
        self._usual_square = ((self._shares * weights[PHRASING]) ** 2).sum()
        self._common = [self._leading(part, _COMMON, MAX_COMMON) for part in range(MEANING)]
        self._featured = {p: self._leading(p, _FEATURED, _MAX_FEATURED) for p in (PHRASING, PAIRS)}
        raw = self._describe(counted, columns, texts, vectors)
        self._typical = raw.traits.mean(axis=1, keepdims=True)
        self._spread = np.maximum(raw.traits.std(axis=1, keepdims=True), 1e-3)
        self.pool = self._standardise(raw)

    @property
    def nbytes(self) -> int:
        return self.pool.nbytes + sum(known.nbytes + 8 * len(known) for known in self._vocabularies)

    def describe(self, texts: Sequence[str], vectors: Floats) -> Description:
        found = []
        for piece in pieces(texts):
            counted = _count(texts[piece])
            raw = self._describe(counted, self._columns(counted), texts[piece], vectors[piece])
            found.append(self._standardise(raw))
        return found[0] if len(found) == 1 else _stacked(found)

    def features(self, described: Description) -> Ints:
        """(n, f) bytes: which common n-grams each answer has, and then its traits."""
        found = np.zeros((len(described.offsets), sum(self._featured.values()) + 3), np.uint8)
        start = 0
        for part, count in self._featured.items():
            described.ngrams[part].mark_present(found[:, start : (start := start + count)])
        found[:, start:] = (described.traits.T + _MAX_TRAIT) * (127 / _MAX_TRAIT)
        return found

    def _leading(self, part: int, share: float, most: int) -> int:
        return min(int((self._vocabularies[part].users >= share * self._size).sum()), most)

    def _columns(self, counted: list[Counts]) -> list[Ints]:
        return [v.columns(c.hashes) for c, v in zip(counted, self._vocabularies, strict=True)]

    def _standardise(self, raw: Description) -> Description:
        traits = np.clip((raw.traits - self._typical) / self._spread, -_MAX_TRAIT, _MAX_TRAIT)
        return replace(raw, traits=traits.astype(np.float32))

    def _describe(
        self, counted: list[Counts], columns: list[Ints], texts: Sequence[str], vectors: Floats
    ) -> Description:
        ngrams, squares = [], []
        for part, (family, places) in enumerate(zip(counted, columns, strict=True)):
            values = self._weights[part].take(places)
            if part == SPELLING:
                values *= 1 + np.log(family.counts)
                values /= family.each(np.sqrt(family.total(values**2), dtype=np.float32))
            squared = values**2
            if part == PHRASING:
                shares = self._shares.take(places)
                offsets = family.total(squared * shares) - self._usual_square / 2
            widths = self._common[part], len(self._vocabularies[part])
            ngrams.append(terms.from_entries(family.starts, places, values, *widths))
            squares.append(family.total(squared))
        squares[PHRASING] -= 2 * offsets
        centred = vectors - self._centre
        squares.append(np.einsum("ij,ij->i", centred, centred))
        # Good answers resemble each other, and poor ones do not (Gurin Schleifer et al., 2024).
        # So how much of the class's common wording an answer has is a first guess at its worth.
        coverage = np.sqrt(counted[PHRASING].total(shares))
        traits = np.array([coverage, vectors @ self._centre, np.log1p([len(t) for t in texts])])
        return Description(
            tuple(ngrams), centred, np.array(squares, "f4"), traits, offsets.astype("f4")
        )


def _stacked(found: Sequence[Description]) -> Description:
    return Description(
        tuple(map(terms.stacked, zip(*(piece.ngrams for piece in found), strict=True))),
        np.vstack([piece.meaning for piece in found]),
        np.hstack([piece.squares for piece in found]),
        np.hstack([piece.traits for piece in found]),
        np.hstack([piece.offsets for piece in found]),
    )


def _thematic_weights(present: csr_array) -> Floats:
    """Weigh an n-gram by how well the class's main themes explain where it occurs.

    What many students write together is an idea; the rest is wording and misspelling.
    """
    size, width = present.shape
    themes = min(_THEMES, size // 4, width - 1)
    if themes < 2:
        return np.ones(width + 1)
    users, lengths = present.T.tocsr(), np.sqrt(np.maximum(present.sum(axis=1), 1))
    share = users.sum(axis=1) / size  # its own mean can round to more than 1
    users.data /= lengths[users.indices]
    blocks = [users[start : start + _THEMED_AT_ONCE] for start in range(0, width, _THEMED_AT_ONCE)]
    loadings, _ = svd.leading(blocks, themes + 1, rounds=3)
    loadings, _, _ = np.linalg.svd(loadings - loadings.mean(axis=0), full_matrices=False)
    loadings = (loadings[:, :themes] * lengths[:, None]).astype(np.float32)
    explained = np.concatenate([((block @ loadings) ** 2).sum(axis=1) for block in blocks])
    explained /= size * share * (1 - share) + 1e-3
    return np.asarray(np.sqrt(np.append(explained, themes / size / 2)))
