"""Weighted n-grams, held in the form that multiplies fastest."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np
from scipy import sparse
from scipy.sparse import csr_array

from eshkol_clusterer.arrays import Floats, Ints

_MAX_LISTED = 2_000_000  # products that are held at once, before they are summed


@dataclass(frozen=True)
class Terms:
    """Of n answers. Common n-grams make most of the products, and BLAS does those far faster."""

    common: Floats  # (n, c) the leading columns
    rare: csr_array  # (n, the rest)

    def __getitem__(self, rows: Ints | slice) -> "Terms":
        return Terms(self.common[rows], self.rare[rows])

    @property
    def nbytes(self) -> int:
        """With the rare ones' transpose."""
        return int(self.common.nbytes + 16 * self.rare.nnz + 4 * self.rare.shape[1])

    @cached_property
    def _transposed(self) -> csr_array:
        return self.rare.T.tocsr()

    def products(self, other: "Terms") -> Floats:
        """(n, other's n). Going through the one with fewer entries gives the same sums, sooner."""
        products: Floats = self.common @ other.common.T
        if self.rare.nnz <= other.rare.nnz:
            products += _multiplied(self.rare, other._transposed)
        else:
            products += _multiplied(other.rare, self._transposed).T
        return products

    def mark_present(self, into: Ints) -> None:
        """Set `into` (n, f), which is all 0, to 1 where an answer has one of the f leading."""
        dense = min(self.common.shape[1], into.shape[1])
        into[:, :dense] = self.common[:, :dense] > 0
        wanted = np.flatnonzero(self.rare.indices < into.shape[1] - dense)
        rows = np.repeat(np.arange(len(into)), np.diff(np.searchsorted(wanted, self.rare.indptr)))
        into[rows, dense + self.rare.indices[wanted]] = 1


def _multiplied(left: csr_array, right: csr_array) -> Floats:
    """Listing every product takes a third less time than scipy's way to a sparse result."""
    counts = np.diff(right.indptr).take(left.indices)
    if counts.sum() > _MAX_LISTED:
        return np.asarray((left @ right).toarray())
    listed = right[left.indices]
    listed.data *= np.repeat(left.data, counts)
    entries = listed.data, listed.indices, listed.indptr[left.indptr]
    return np.asarray(csr_array(entries, (left.shape[0], right.shape[1])).toarray())


def from_entries(starts: Ints, columns: Ints, values: Floats, common: int, width: int) -> Terms:
    """From rows in compressed form. Entries whose column is `width` are dropped."""
    size, columns, starts = len(starts) - 1, columns.astype(np.int32), starts.astype(np.int32)
    dense = csr_array((values, np.minimum(columns, common), starts), (size, common + 1)).toarray()
    rare = np.flatnonzero((columns >= common) & (columns < width))
    starts = np.searchsorted(rare, starts).astype(np.int32)
    entries = (values.take(rare), columns.take(rare) - common, starts)
    return Terms(dense[:, :common], csr_array(entries, (size, width - common)))


def stacked(pieces: Sequence[Terms]) -> Terms:
    rare = sparse.vstack([piece.rare for piece in pieces], format="csr")
    return Terms(np.vstack([piece.common for piece in pieces]), rare)
