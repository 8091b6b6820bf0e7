"""Finds answers that take a marked one's score because they nearly copy it.

The kernels hardly see two words swapped, a unit changed or a "not" put in, and that may be all that
the question asks. So a difference counts until two marks show that it does not.
"""

from collections.abc import Iterator
from functools import cached_property
from itertools import compress, pairwise

import numpy as np
from scipy.sparse import csr_array

from eshkol_clusterer.arrays import Bools, Ints
from eshkol_clusterer.features.words import fold
from eshkol_clusterer.grading.differences import (
    CAPITALS,
    Difference,
    Edit,
    Words,
    between,
    is_formula,
    words_of,
)
from eshkol_clusterer.grading.wording import Wording
from eshkol_serving.cancellation import checkpoint

# A near copy has one word changed, or a short phrase: "does not heat" for "heats", km/h for m/s.
_PHRASE = 4  # words that only one of the two has
_SHARE = 0.35  # or in longer answers, so many for each word that both have
_NEAREST = 5  # marks that an answer is compared with
_CELLS = 500_000


class NearCopies:
    def __init__(self, marked: Wording, levels: Ints) -> None:
        self._marked, self._levels = marked, levels
        self._numbers = {word: number for number, word in enumerate(marked.tokens.words)}
        self._by_word = marked.words.T.tocsr().astype(np.int32)
        self._sizes = marked.words.sum(axis=1)

    def doubted(self, wording: Wording, wanted: Bools, levels: Ints, backed: Bools) -> Bools:
        """Which `wanted` answers differ from a mark with their level, in a way that may matter.

        Without credit, or `backed` by a reader, a changed word is wrong no more often than the
        confidence says. Order, case, signs, numbers and one word more or less still count.
        """
        found = np.zeros(len(levels), dtype=np.bool_)
        for row, marks in self._nearest(wording, np.flatnonzero(wanted), levels):
            own, is_near = words_of(wording.texts[row]), False
            for mark in marks:
                difference = between(own, self._words[mark], self._formulas)
                if difference.edits <= self._harmless:
                    break
                is_near |= difference.changed <= 1
                is_near |= bool(levels[row]) and not backed[row] and self._is_small(difference, own)
            else:
                found[row] = is_near
        return found

    def _is_small(self, difference: Difference, own: Words) -> bool:
        if difference.added == difference.dropped == 1:
            return True
        is_phrase = difference.changed <= _PHRASE and difference.stretch <= _PHRASE - 1
        is_near = difference.changed <= max(2, _SHARE * difference.shared)
        is_near |= is_phrase and difference.shared > 1
        # Her marks may already hold every part of it, joined in the same way.
        return is_near and not _pairs(own) <= self._credited_pairs

    @cached_property
    def _credited_pairs(self) -> set[Words]:
        return {pair for words in compress(self._words, self._levels) for pair in _pairs(words)}

    @cached_property
    def _words(self) -> list[Words]:
        return list(map(words_of, self._marked.texts))

    @cached_property
    def _formulas(self) -> set[str]:
        return {fold(word) for words in self._words for word in words if is_formula(word)}

    @cached_property
    def _harmless(self) -> set[Edit]:
        """Only marks with credit can show it: two wrong numbers say nothing of a third."""
        harmless, harmful = set[Edit](), set[Edit]()
        for row, marks in self._nearest(self._marked, np.arange(len(self._levels))):
            for mark in marks:
                edits = between(self._words[row], self._words[mark], self._formulas).edits
                others = edits - {CAPITALS}
                # Two edits may undo each other, as "not" and "open" for "closed" do.
                if len(others) > 1 and not all(sum(map(len, edit)) == 1 for edit in others):
                    continue
                if self._levels[row] != self._levels[mark]:
                    harmful |= others or edits
                elif self._levels[row]:
                    harmless |= edits
        return harmless - harmful

    def _nearest(
        self, wording: Wording, rows: Ints, levels: Ints | None = None
    ) -> Iterator[tuple[int, list[int]]]:
        """Each row that shares nearly all its words with some marks, which have its level."""
        width = len(self._numbers)
        numbers = np.array([self._numbers.get(w, width) for w in wording.tokens.words], np.int64)
        rows = rows[wording.lengths[rows] > 0]
        step = _CELLS // max(len(self._levels), 1)
        for some in np.split(rows, range(step, len(rows), step)):
            words = wording.words[some]
            entries = words.data, numbers[words.indices], words.indptr
            both = (csr_array(entries, (len(some), width + 1))[:, :width] @ self._by_word).toarray()
            apart = words.sum(axis=1)[:, None] + self._sizes - 2 * both
            is_near = apart <= np.maximum(_PHRASE, _SHARE * both)
            if levels is not None:
                is_near &= levels[some, None] == self._levels
            for place in np.flatnonzero(is_near.any(axis=1)):
                checkpoint()
                marks = np.flatnonzero(is_near[place])
                nearest = np.argsort(apart[place, marks], kind="stable")[:_NEAREST]
                yield int(some[place]), marks[nearest].tolist()


def _pairs(words: Words) -> set[Words]:
    return set(pairwise(["", *map(fold, words), ""]))
