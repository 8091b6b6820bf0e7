"""Catches answers that look like good ones to the kernels, but would not to a person."""

from enum import Enum, auto
from itertools import pairwise

import numpy as np

from eshkol_clusterer.arrays import Bools, Floats, Ints
from eshkol_clusterer.features.description import CENTRALITY, COVERAGE, MAX_CHARACTERS
from eshkol_clusterer.features.tokens import Tokens
from eshkol_clusterer.features.words import fold, split_words
from eshkol_clusterer.grading.wording import Wording


class Reason(Enum):
    """Names match the API's ReviewReason."""

    UNCERTAIN = auto()
    TRUNCATED = auto()
    CONFLICT = auto()
    UNUSUAL = auto()
    REPEATS_PROMPT = auto()
    KEYWORDS = auto()
    NEGATION = auto()
    DRAFT = auto()
    INSTRUCTION = auto()
    ABOVE_MARKS = auto()
    UNSUPPORTED = auto()
    SMALL_DIFFERENCE = auto()
    UNJUDGED = auto()
    FEEDBACK = auto()
    ATTACHMENT = auto()
    CHANGED = auto()
    MARKERS_DIFFER = auto()


_SHORT = 3  # letters, at most, in the little words that join a sentence
_REACH = 50  # words whose sense one negation can turn; in a longer answer it is a detail


class Guards:
    """Learns how the class writes, and what the teacher has accepted."""

    def __init__(self, pool: Wording, marked: Wording, accepted: Ints, prompt: str) -> None:
        """`accepted` are those of the `marked` texts that have full credit."""
        tokens = pool.tokens
        self._numbers = {word: number for number, word in enumerate(tokens.words)}
        # Each list of counts ends with a 0, for what the pool lacks.
        self._word_counts = np.append(pool.words.sum(axis=0), 0)
        follows = tokens.continues()
        uses = np.sort(self._pairs(tokens.numbers)[follows] * tokens.size + tokens.rows[follows])
        pairs, counts = np.unique(
            uses[np.diff(uses, prepend=-1) > 0] // tokens.size, return_counts=True
        )
        self._known_pairs, self._pair_counts = pairs, np.append(counts, 0)
        seen = self._familiarity(tokens, np.ones(tokens.size, dtype=np.bool_)).sum(axis=1)
        self._usual_words = seen[0] / max(seen[1], 1)
        self._usual_pairs = seen[2] / max(seen[3], 1)
        self._usual_long = tokens.each(_is_long).sum() / max(seen[1], 1)
        self._class_asks = pool.asks.mean() > 0.2
        self._prompt = set(pairwise(["", *split_words(fold(prompt[:MAX_CHARACTERS]))]))
        self._accepted_negations = {w for row in accepted for w in marked.negated.get(row, ())}

    def check(
        self, wording: Wording, in_pool: Bools, traits: Floats, full_credit: Bools
    ) -> dict[Reason, Bools]:
        """Why a person should read each answer, if it was given some credit."""
        tokens = wording.tokens
        known, total, known_pairs, pairs = self._familiarity(tokens, in_pool)
        unusual = np.minimum(traits[COVERAGE], traits[CENTRALITY]) < -2.5
        unusual |= (wording.lengths > 0) & (known <= 0.5 * self._usual_words * total)
        # The class's words in an order that it does not use, or with nothing to join them.
        jumbled = (pairs >= 3) & (known_pairs < 0.45 * self._usual_pairs * pairs)
        unjoined = (tokens.count(tokens.each(_is_long)) == total) & (total > 4)
        unjoined &= self._usual_long**total < 0.15
        repeats = (total > 0) & (self._repeated(tokens) >= 0.7 * total)
        return {
            Reason.UNUSUAL: unusual,
            Reason.KEYWORDS: ~unusual & (jumbled | unjoined),
            Reason.REPEATS_PROMPT: repeats | (wording.asks & (not self._class_asks)),
            Reason.NEGATION: full_credit & self._negates(wording, total),
        }

    def _pairs(self, numbers: Ints) -> Ints:
        """A number for each word with the one before it."""
        return np.asarray(np.roll(numbers, 1) * np.int64(len(self._numbers)) + numbers)

    def _familiarity(self, tokens: Tokens, in_pool: Bools) -> Ints:
        """Words that others use, of all; then pairs that others use, of the pairs of such words."""
        numbers = tokens.each(lambda word: self._numbers.get(word, -1), np.int64)
        own = in_pool[tokens.rows]
        known = self._word_counts[numbers] > own
        paired, pairs = known & np.roll(known, 1) & tokens.continues(), self._pairs(numbers)
        places = np.searchsorted(self._known_pairs, pairs)
        is_listed = np.append(self._known_pairs, -1)[places] == pairs
        used = paired & is_listed & (self._pair_counts[places] > own)
        return np.array([tokens.count(counted) for counted in (known, None, used, paired)])

    def _repeated(self, tokens: Tokens) -> Ints:
        """How many of each text's words follow the same word as in the prompt, or begin both."""
        numbers = {word: number for number, word in enumerate(["", *tokens.words])}
        shared = [pair for pair in self._prompt if pair[0] in numbers and pair[1] in numbers]
        own = tokens.numbers.astype(np.int64) + 1
        pairs = np.roll(own, 1) * tokens.continues() * len(numbers) + own
        prompt = [numbers[first] * len(numbers) + numbers[second] for first, second in shared]
        return tokens.count(np.isin(pairs, prompt))

    def _negates(self, wording: Wording, total: Ints) -> Bools:
        """Whether it denies what no accepted answer does, often enough to turn its sense."""
        found = np.zeros(wording.tokens.size, dtype=np.bool_)
        for row, negated in wording.negated.items():
            found[row] = _REACH * len(negated - self._accepted_negations) >= total[row]
        return found


def _is_long(word: str) -> bool:
    return len(word) > _SHORT
