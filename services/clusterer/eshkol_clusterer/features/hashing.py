"""Counts n-grams by hashing them with array arithmetic, many times faster than by slicing."""

import zlib
from collections.abc import Iterable, Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray
from scipy.sparse import csr_array

from eshkol_clusterer.arrays import Floats, Ints

Hashes = NDArray[np.uint64]

_HASH_BITS = np.uint64(44)  # the other 20 hold the text's number
_ROW_BITS = np.uint64(20)
_MULTIPLIER = np.uint64(0x9E3779B97F4A7C15)


@dataclass(frozen=True)
class Counts:
    """How often each n-gram stands in each of `size` texts, sorted by text and then by hash."""

    size: int
    rows: Ints
    hashes: Hashes
    counts: Ints

    def vocabulary(self) -> Hashes:
        """The n-grams that at least two texts have, in order."""
        hashes, texts = np.unique(self.hashes, return_counts=True)
        return hashes[texts >= 2]

    def columns(self, vocabulary: Hashes) -> Ints:
        """Each entry's place in the vocabulary, or -1."""
        padded = np.append(vocabulary, np.iinfo(np.uint64).max)
        places = np.searchsorted(vocabulary, self.hashes)
        return np.where(padded[places] == self.hashes, places, -1)

    def matrix(self, columns: Ints, values: Floats, width: int) -> csr_array:
        known = columns >= 0
        starts = np.searchsorted(self.rows[known], np.arange(self.size + 1)).astype(np.int32)
        entries = (values[known].astype(np.float32), columns[known].astype(np.int32), starts)
        return csr_array(entries, shape=(self.size, width))

    def total(self, values: Floats) -> Floats:
        """Sum a value per entry over each text."""
        return np.bincount(self.rows, values, self.size).astype(np.float64)


def character_ngrams(texts: Sequence[str], sizes: range, *, within_words: bool = False) -> Counts:
    padded = [f" {text} " for text in texts]
    codes = np.frombuffer("".join(padded).encode("utf-32-le"), np.uint32).astype(np.uint64)
    rows = _rows(map(len, padded))
    hashes, allowed = _mix(codes), np.ones(len(codes), dtype=np.bool_)
    keys = []
    for size in range(2, sizes.stop):
        hashes = _mix(hashes[:-1] + codes[size - 1 :])
        allowed = allowed[:-1] & (rows[: 1 - size] == rows[size - 1 :])
        if within_words and size > 2:
            allowed &= codes[size - 2 : -1] != ord(" ")
        if size in sizes:
            keys.append(_keys(rows[: 1 - size][allowed], hashes[allowed]))
    return _count(len(texts), keys)


def word_ngrams(texts: Sequence[Sequence[str]], gaps: Iterable[int]) -> Counts:
    """Pairs of words that stand any of `gaps` apart; a gap of 0 gives single words."""
    codes = np.array([zlib.crc32(word.encode()) for text in texts for word in text], np.uint64)
    rows = _rows(map(len, texts))
    keys = []
    for gap in gaps:
        end = max(len(codes) - gap, 0)
        allowed = rows[:end] == rows[gap:]
        hashes = _mix(_mix(codes[:end] + np.uint64(gap > 0)) + codes[gap:])
        keys.append(_keys(rows[:end][allowed], hashes[allowed]))
    return _count(len(texts), keys)


def _rows(lengths: Iterable[int]) -> Hashes:
    repeats = np.fromiter(lengths, np.int64)
    return np.repeat(np.arange(len(repeats), dtype=np.uint64), repeats)


def _mix(values: Hashes) -> Hashes:
    values = values * _MULTIPLIER
    return values ^ (values >> np.uint64(29))


def _keys(rows: Hashes, hashes: Hashes) -> Hashes:
    return (rows << _HASH_BITS) | (hashes >> _ROW_BITS)


def _count(size: int, keys: list[Hashes]) -> Counts:
    distinct, counts = np.unique(np.concatenate(keys), return_counts=True)
    rows = (distinct >> _HASH_BITS).astype(np.int64)
    return Counts(size, rows, (distinct << _ROW_BITS) >> _ROW_BITS, counts)
