"""Many texts' words as one array of numbers. Each different word is then read only once."""

from collections import defaultdict
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from itertools import chain, count

import numpy as np
from scipy.sparse import csr_array

from eshkol_clusterer.arrays import Bools, Ints
from eshkol_clusterer.features.description import MAX_CHARACTERS, pieces


@dataclass(frozen=True)
class Tokens:
    size: int  # texts
    words: list[str]  # the different ones
    numbers: Ints  # for every word of every text in turn, its place among them
    rows: Ints  # and its text's

    @property
    def nbytes(self) -> int:
        return 8 * len(self.numbers) + sum(80 + 2 * len(word) for word in self.words)

    def split(self, parts: Callable[[str], Iterable[str]]) -> "Tokens":
        """With each word replaced by its `parts`."""
        numbering = _numbering()
        found = [[numbering[part] for part in parts(word)] for word in self.words]
        lengths = np.fromiter(map(len, found), np.int32)
        repeats = lengths[self.numbers]
        # How far each word's parts lie from where they are to go.
        shifts = np.cumsum(lengths, dtype=np.int32)[self.numbers] - np.cumsum(repeats, dtype="i4")
        places = np.repeat(shifts, repeats) + np.arange(repeats.sum(), dtype=np.int32)
        numbers = np.fromiter(chain.from_iterable(found), np.int32)[places]
        return Tokens(self.size, list(numbering), numbers, np.repeat(self.rows, repeats))

    def each(self, value: Callable[[str], object], kind: type = np.bool_) -> Ints:
        """A `value` for every word of every text."""
        return np.fromiter(map(value, self.words), kind, len(self.words))[self.numbers]

    def count(self, counted: Bools | None = None) -> Ints:
        """How many words each text has, or how many that are `counted`."""
        return np.bincount(self.rows if counted is None else self.rows[counted], None, self.size)

    def continues(self) -> Bools:
        """Whether each word follows another of its text."""
        return np.asarray(np.diff(self.rows, prepend=-1) == 0)

    def present(self) -> csr_array:
        """(texts, words) which words each text has."""
        entries = np.ones(len(self.rows), np.bool_), (self.rows, self.numbers)
        return csr_array(entries, (self.size, len(self.words)))


def tokenise(texts: Sequence[str]) -> Tokens:
    """At white space."""
    numbering, numbers, sizes = _numbering(), [np.zeros(0, dtype=np.int32)], [0]
    for piece in pieces(texts):
        runs = [text[:MAX_CHARACTERS].split() for text in texts[piece]]
        numbers.append(np.fromiter(map(numbering.__getitem__, chain.from_iterable(runs)), np.int32))
        sizes += map(len, runs)
    rows = np.repeat(np.arange(-1, len(texts), dtype=np.int32), sizes)
    return Tokens(len(texts), list(numbering), np.concatenate(numbers), rows)


def _numbering() -> dict[str, int]:
    return defaultdict(count().__next__)
