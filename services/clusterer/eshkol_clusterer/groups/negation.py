"""Which answers deny what others affirm.

Vectors and n-grams put "is connected" right beside "is not connected". So each answer is also read
as claims: each word, each pair of words, and the answer as a whole, either affirmed or denied.
"""

import hashlib
import re
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from scipy.sparse import csr_array, hstack

from eshkol_clusterer.arrays import Bools, Ints
from eshkol_clusterer.domain.cohort import Cohort
from eshkol_clusterer.features.description import pieces
from eshkol_clusterer.features.tokens import tokenise
from eshkol_clusterer.features.words import NEGATION, fold, split_words
from eshkol_serving.cache import Cache

_CLAUSE_END = re.compile(r"[,;:.!?](?!\d)|\b(?:but|and|because|so|אבל|אלא|אך|כי|ולכנ)\b")
# What a negation passes over, or brings with it: "does not have a gap" denies "has a gap".
_FILLERS = frozenset(
    {"a", "an", "the", "any", "in", "on", "at", "to", "of", "by", "with", "it", "its", "it's"}
    | {"is", "are", "was", "were", "be", "been", "being", "do", "does", "did", "has", "have", "had"}
    | {"can", "could", "will", "would", "longer", "still", "very", "really", "there", "yes"}
    | {"יש", "את", "לו", "לה", "להמ", "הוא", "היא", "המ", "הנ", "עמ", "ממש", "כל", "ככ", "כנ"}
)
# "Carries less oxygen" is no denial of "does not carry enough oxygen".
_LESSENING = frozenset({"les", "fewer", "littl", "lack", "פחות", "מעט", "חסר", "חסרה", "חסרימ"})
_NEGATIVE_PREFIX = re.compile("(?:dis|un|in|im|non)(?=(.{5}))")
_HEBREW_PREFIX = re.compile("^[וש]?ה?(?=[א-ת]{3})")
_ENDING = re.compile("(?<=[a-z]{3})(?:ing|ed|es|e|s)$")
_STEM = 5
_SCOPE = 3  # words after a negation that are not affirmed
# In a longer answer, one word denied says little about the whole.
_SHORT_WORDS = 20
_PIECES = 12  # of those that suit n-grams, read at one time
_END = "."  # stands between clauses, and is never a word


@dataclass(frozen=True)
class Claims:
    """Of n texts. There is a column for each claim that one text denies and another affirms."""

    denied: csr_array  # (n, claims)
    affirmed: csr_array
    is_whole: Bools  # (claims,) whether it is a whole answer, word for word

    def opposed(self, rows: Ints, others: Ints) -> Bools:
        """(rows, others)."""
        clashes = self.denied[rows] @ self.affirmed[others].T
        return np.asarray((clashes + self.affirmed[rows] @ self.denied[others].T).toarray() > 0)

    def denies_any(self, rows: Ints, others: Ints) -> Bools:
        return np.asarray(self.denied[rows] @ self.affirmed[others].sum(axis=0) > 0)

    def opposes_any(self, rows: Ints, others: Ints) -> Bools:
        affirms = self.affirmed[rows] @ self.denied[others].sum(axis=0) > 0
        return np.asarray(affirms | self.denies_any(rows, others))

    def exact_negations(self, rows: Ints) -> Bools:
        """Which of the rows are another of them, negated and otherwise the same."""
        wholes = self.affirmed[rows].sum(axis=0) * self.is_whole
        return np.asarray(self.denied[rows] @ wholes > 0)


def read_claims(texts: Sequence[str]) -> Claims:
    read = [_read(texts[piece], piece.start) for piece in pieces(texts, _PIECES)] or [_read([], 0)]
    names, negates, ends, rows = map(np.concatenate, zip(*read, strict=True))
    del read
    known = np.union1d(names, [0])
    stems = np.searchsorted(known, names).astype(np.int32)
    lessens = np.isin(known, [_name(stem) for stem in _LESSENING])
    del names
    negations = np.flatnonzero(negates)
    clauses = np.cumsum(ends, dtype=np.int32) + rows
    is_negative = np.bincount(rows[negations], minlength=len(texts)) % 2 == 1

    # From here on, only the words that have a stem. -1 is the clause after the last.
    kept = np.flatnonzero(stems)
    negated = clauses[negations]
    stems, rows, clauses = stems[kept], rows[kept], np.append(clauses[kept], -1)
    # A negation bears on the next word of its clause, or else on the last.
    heads = np.searchsorted(kept, negations)
    heads -= clauses[heads] != negated
    heads = np.unique(heads[clauses[heads] == negated])
    lessened = np.flatnonzero(lessens[stems])
    is_doubted = np.zeros(len(clauses), dtype=np.bool_)
    for origins, start in ((heads, 0), (lessened, -1)):
        for step in range(start, start + _SCOPE):
            reached = np.minimum(origins + step, len(stems))
            is_doubted[reached[clauses[reached] == clauses[origins]]] = True

    is_short = np.bincount(rows, minlength=len(texts)) <= _SHORT_WORDS
    pairs = stems * np.int64(len(known)) + np.append(stems[1:], 0)
    parts = [
        _stances(claims, counted, heads, is_doubted[:-1], rows, len(texts))
        for claims, counted in ((pairs, clauses[:-1] == clauses[1:]), (stems, is_short[rows]))
    ]
    # The answer as a whole is its set of stems, named by a sum of random numbers.
    present = _matrix(rows, stems, (len(texts), len(known)))
    wholes = present @ np.random.default_rng(0).integers(1 << 50, size=len(known))
    each = np.arange(len(texts))
    everyone = np.ones(len(texts), dtype=np.bool_)
    parts.append(_stances(wholes, everyone, each[is_negative], is_negative, each, len(texts)))
    denied, affirmed = (hstack(side, "csr", np.float32) for side in zip(*parts, strict=True))
    width = denied.shape[1]
    return Claims(denied, affirmed, np.arange(width) >= width - parts[-1][0].shape[1])


def _read(texts: Sequence[str], first: int) -> tuple[Ints, Bools, Bools, Ints]:
    """For each word: its stem's name, whether it negates or ends a clause, and its text's row."""
    read = tokenise(texts).split(_words)
    roots = {word[:_STEM] for word in read.words}
    senses = [(False, "") if word == _END else _sense(word, roots) for word in read.words]
    names = np.array([_name(stem) for _, stem in senses], dtype=np.int64)[read.numbers]
    negates = np.array([negates for negates, _ in senses], np.bool_)[read.numbers]
    return names, negates, read.each(_END.__eq__), read.rows + np.int32(first)


def _name(stem: str) -> int:
    """A number that is the same in every piece, so that no piece's words are kept. 0 is no stem."""
    return int.from_bytes(hashlib.blake2b(stem.encode(), digest_size=7).digest()) if stem else 0


def _words(run: str) -> list[str]:
    first, *rest = map(split_words, _CLAUSE_END.split(fold(run)))
    return first + [word for clause in rest for word in (_END, *clause)]


def _sense(word: str, roots: set[str]) -> tuple[bool, str]:
    """Whether the word negates, and its stem, if it has a meaning of its own."""
    if NEGATION.fullmatch(word):
        return True, ""
    prefix = _NEGATIVE_PREFIX.match(word)
    negates = bool(prefix and prefix[1] in roots)  # "disconnected", where others say "connected"
    root = word[prefix.end() :] if prefix and negates else _HEBREW_PREFIX.sub("", word)
    return negates, "" if word in _FILLERS else _ENDING.sub("", root)[:_STEM]


def _stances(
    claims: Ints, counted: Bools, heads: Ints, is_doubted: Bools, rows: Ints, size: int
) -> tuple[csr_array, csr_array]:
    """Which of `size` texts deny, and which affirm, each claim on which they differ.

    A claim is denied at the `heads`, and affirmed by a text that never doubts it.
    """
    heads = heads[counted[heads]]
    disputed, columns = np.unique(claims[heads], return_inverse=True)
    shape = size, len(disputed)
    denied = _matrix(rows[heads], columns, shape)
    places = np.searchsorted(disputed, claims)
    made = np.flatnonzero(counted & (np.append(disputed, -1)[places] == claims))
    doubted = made[is_doubted[made]]
    affirmed = _matrix(rows[made], places[made], shape) > _matrix(
        rows[doubted], places[doubted], shape
    )
    kept = np.unique(affirmed.indices)
    return denied[:, kept], affirmed[:, kept]


def _matrix(rows: Ints, columns: Ints, shape: tuple[int, int]) -> csr_array:
    return csr_array((np.ones(len(rows), np.bool_), (rows, columns)), shape)


_known: Cache[Claims] = Cache(
    64 << 20,
    lambda found: 16 * (found.denied.nnz + found.affirmed.nnz + found.denied.shape[0] + 99),
)


def claims_of(cohort: Cohort) -> Claims:
    return _known.get(cohort.fingerprint, lambda: read_claims(cohort.texts))
