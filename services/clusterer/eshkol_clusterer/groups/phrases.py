"""The words and phrases that set each group apart."""

from collections.abc import Sequence

import numpy as np
from scipy.sparse import csr_array

from eshkol_clusterer.arrays import Ints
from eshkol_clusterer.domain.cohort import Cohort
from eshkol_clusterer.features.tokens import tokenise
from eshkol_clusterer.features.words import join_words, split_words
from eshkol_serving.cache import Cache

_SAMPLE = 3000  # answers
_WORDS = 120  # of each
_LONGEST = 3
_PER_GROUP = 5


class _Phrases:
    """Which texts use which phrases. Words and phrases are numbered in alphabetical order."""

    def __init__(self, texts: Sequence[str]) -> None:
        read = tokenise([text[: 20 * _WORDS] for text in texts]).split(split_words)
        written, tokens, rows = read.words, read.numbers, read.rows
        early = np.arange(len(rows)) - np.searchsorted(rows, rows) < _WORDS
        tokens, rows = tokens[early], rows[early]
        uses = np.bincount(tokens, minlength=len(written))
        commonest_last = np.argsort(-uses, kind="stable")[: np.count_nonzero(uses)][::-1]
        spelling = {written[token].lower(): written[token] for token in commonest_last.tolist()}
        numbers = {word: number for number, word in enumerate(sorted(spelling), 1)}
        self.spellings = ["", *map(spelling.__getitem__, numbers)]  # 0 pads a short phrase
        words = np.array([numbers.get(word.lower(), 0) for word in written], np.int64)[tokens]
        base, keys, owners = len(self.spellings), [], []
        key = np.zeros(len(words), dtype=np.int64)
        for last in range(_LONGEST):
            key = key[: max(len(words) - last, 0)] * base + words[last:]
            whole = rows[: len(key)] == rows[last:]
            keys.append(key[whole] * base ** (_LONGEST - 1 - last))
            owners.append(rows[last:][whole])
        distinct, columns = np.unique(np.concatenate(keys), return_inverse=True)
        self.words = np.column_stack(np.unravel_index(distinct, [base] * _LONGEST))
        self.lengths = np.count_nonzero(self.words, axis=1)
        entries = np.ones(len(columns), np.bool_), (np.concatenate(owners), columns)
        self.used = csr_array(entries, (len(texts), len(distinct))).astype(np.int32)
        self.users = self.used.sum(axis=0)

    @property
    def nbytes(self) -> int:
        spellings = sum(60 + 2 * len(word) for word in self.spellings)
        return int(12 * self.used.nnz + 40 * len(self.words) + spellings + 8 * _SAMPLE)

    def best(self, ranked: Ints) -> list[str]:
        chosen: list[str] = []
        used: set[int] = set()
        for column in ranked:
            phrase = self.words[column, : self.lengths[column]].tolist()
            if 2 * len(used.intersection(phrase)) < len(phrase):
                chosen.append(join_words([self.spellings[word] for word in phrase]))
                used.update(phrase)
            if len(chosen) == _PER_GROUP:
                break
        return chosen


_known: Cache[_Phrases] = Cache(64 << 20, lambda phrases: phrases.nbytes)


def distinctive(cohort: Cohort, labels: Ints) -> dict[int, list[str]]:
    """Per label, phrases of up to three words that many members and few others use."""
    phrases = _known.get(cohort.fingerprint, lambda: _Phrases(cohort.texts[:_SAMPLE]))
    names, dense, sizes = np.unique(labels[:_SAMPLE], return_inverse=True, return_counts=True)
    members = csr_array((np.ones(len(dense), np.int32), (dense, np.arange(len(dense)))))
    inside, found = members @ phrases.used, {}
    for place, (label, size) in enumerate(zip(names.tolist(), sizes.tolist(), strict=True)):
        own = slice(*inside.indptr[place : place + 2])
        columns, counts = inside.indices[own], inside.data[own]
        here, elsewhere = (
            counts / size,
            (phrases.users[columns] - counts) / max(len(dense) - size, 1),
        )
        kept = (counts >= min(2, size)) & (here > 1.5 * elsewhere)
        columns = columns[kept]
        worth = (np.sqrt(here[kept]) - np.sqrt(elsewhere[kept])) * (
            1 + 0.15 * phrases.lengths[columns]
        )
        found[label] = phrases.best(columns[np.lexsort((columns, -worth))])
    return found
