"""Counts n-grams by hashing them with array arithmetic, many times faster than by slicing."""

import zlib
from collections.abc import Iterable, Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from eshkol_clusterer.arrays import Floats, Ints

Hashes = NDArray[np.uint64]

_HASH_BITS = np.uint64(44)  # the other 20 hold the text's number
_ROW_BITS = np.uint64(20)
MAX_VOCABULARY = 500_000
_MULTIPLIER = np.uint64(0x9E3779B97F4A7C15)


@dataclass(frozen=True)
class Counts:
    """How often each n-gram stands in each of n texts, sorted by text and then by hash."""

    starts: Ints  # (n + 1,) where each text's entries begin
    hashes: Ints
    counts: Floats

    def total(self, values: Floats) -> Floats:
        """Sum a value per entry over each text."""
        totals, filled = np.zeros(len(self.starts) - 1), np.flatnonzero(np.diff(self.starts))
        totals[filled] = np.add.reduceat(values, self.starts[filled])
        return totals

    def each(self, values: Floats) -> Floats:
        """Repeat a value per text for its entries."""
        return np.repeat(values, np.diff(self.starts))


class Vocabulary:
    """The n-grams that at least two of the counted texts have, the commonest first."""

    def __init__(self, counted: Counts) -> None:
        hashes, users = np.unique(counted.hashes, return_counts=True)
        hashes, users = hashes[users >= 2], users[users >= 2]
        if len(users) > MAX_VOCABULARY:  # as in a class of essays that were copied in pairs
            commonest = np.sort(np.argsort(-users, kind="stable")[:MAX_VOCABULARY])
            hashes, users = hashes[commonest], users[commonest]
        order = np.argsort(-users, kind="stable")
        self.users: Ints = users[order]
        self._hashes = np.append(hashes[order], -1)
        self._sorted, self._ranks = hashes, np.append(np.argsort(order), len(order))
        # A table by the leading bits finds most at once. In a shared slot, the commonest wins.
        bits = min(len(order).bit_length() + 3, 22)
        self._shift = int(_HASH_BITS) - bits
        slots, first, sharing = np.unique(
            hashes[order] >> self._shift, return_index=True, return_counts=True
        )
        self._table = np.full(1 << bits, len(order), dtype=np.int32)
        self._table[slots] = first
        self._is_shared = np.zeros(len(order) + 1, dtype=np.bool_)
        self._is_shared[first] = sharing > 1

    def __len__(self) -> int:
        return len(self.users)

    @property
    def nbytes(self) -> int:
        return self._table.nbytes + 33 * len(self)

    def columns(self, hashes: Ints) -> Ints:
        """Each n-gram's place, or the vocabulary's length if it has none."""
        columns = self._table.take(hashes >> self._shift).astype(np.intp)
        missed = np.flatnonzero(self._hashes.take(columns) != hashes)
        again = missed[self._is_shared.take(columns.take(missed))]
        columns[missed] = len(self)
        found = self._ranks[np.searchsorted(self._sorted, hashes[again])]
        columns[again] = np.where(self._hashes[found] == hashes[again], found, len(self))
        return columns


def character_ngrams(texts: Sequence[str], sizes: range, *, within_words: bool = False) -> Counts:
    padded = [f" {text} " for text in texts]
    codes = np.frombuffer("".join(padded).encode("utf-32-le"), np.uint32).astype(np.uint64)
    rows = _rows(map(len, padded))
    goes_on = rows[:-1] == rows[1:]
    passable = goes_on & (codes[:-1] != ord(" ")) if within_words else goes_on
    hashes, allowed, keys = _mix(codes.copy()), goes_on, []
    for size in range(2, sizes.stop):
        hashes = _mix(hashes[:-1] + codes[size - 1 :])
        if size > 2:
            allowed = allowed[:-1] & passable[size - 2 :]
        if size in sizes:
            keys.append(_keys(rows[: 1 - size], hashes)[allowed])
    return _count(len(texts), keys)


def word_ngrams(texts: Sequence[Sequence[str]], gaps: Iterable[int]) -> Counts:
    """Pairs of words that stand any of `gaps` apart; a gap of 0 gives single words."""
    words = " ".join(filter(None, map(" ".join, texts))).encode().split(b" ")
    codes = np.fromiter(map(zlib.crc32, words), np.uint32, sum(map(len, texts))).astype(np.uint64)
    rows = _rows(map(len, texts))
    keys = []
    for gap in gaps:
        end = max(len(codes) - gap, 0)
        hashes = _mix(_mix(codes[:end] + np.uint64(gap > 0)) + codes[gap:])
        keys.append(_keys(rows[:end], hashes)[rows[:end] == rows[gap:]])
    return _count(len(texts), keys)


def _rows(lengths: Iterable[int]) -> Hashes:
    repeats = np.fromiter(lengths, np.int64)
    return np.repeat(np.arange(len(repeats), dtype=np.uint64) << _HASH_BITS, repeats)


def _mix(values: Hashes) -> Hashes:
    """In place."""
    values *= _MULTIPLIER
    values ^= values >> np.uint64(29)
    return values


def _keys(rows: Hashes, hashes: Hashes) -> Hashes:
    return (hashes >> _ROW_BITS) | rows


def _count(size: int, found: list[Hashes]) -> Counts:
    keys = np.concatenate(found).view(np.int64)
    keys.sort()
    is_edge = np.ones(len(keys) + 1, dtype=np.bool_)
    np.not_equal(keys[1:], keys[:-1], out=is_edge[1:-1])
    edges = np.flatnonzero(is_edge)
    distinct = keys.take(edges[:-1])
    starts = np.searchsorted(distinct, np.arange(size + 1) << int(_HASH_BITS))
    distinct &= (1 << int(_HASH_BITS)) - 1
    return Counts(starts, distinct, np.diff(edges).astype(np.float32))
