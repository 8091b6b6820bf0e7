"""Finds scores that rest on nothing: the answer is like no marked one, nor like the class.

The model can be sure of such a score, since it takes rare wording itself for a sign of a poor
answer, and one familiar word for a sign of a good one.
"""

import numpy as np
from scipy.sparse import csr_array

from eshkol_clusterer.arrays import Bools, Floats, Ints
from eshkol_clusterer.features.description import CENTRALITY, COVERAGE, LENGTH
from eshkol_clusterer.features.words import fold, split_words, stem
from eshkol_clusterer.grading.wording import Wording

_RARE = 0.01  # a word is rare if, besides its writer, no more than this share of the class has it
_STRANGE = 0.55  # an answer is strange if rare words carry more than this share of it
_REWORDED = 0.35  # less is enough for a full answer with no credit
# With no credit, rare words are mostly a poor answer's, unless its meaning is nearer the class's
# than its words are, by so many standard scores.
_NEARER = 0.7
_FOREIGN = 0.9  # or unless it is all but wholly rare, as in another language
_SHORT = 1 / 7  # of the usual length of a mark with credit: too little to deserve any
_SENTENCES = 130  # characters; where credit takes a paragraph, so is a sentence or two less
_FAR = -2.5  # a standard score; it judges answers that came as vectors alone
# Where students mostly write the very same words, a few new ones are a sign already.
_COPIES = (0.08, 0.18)  # the shares of copies in a class at which that begins, and holds fully
_BY_CHANCE = 100  # answers added to the class, since a few copies in a small one say little
_RISK = 0.016  # the share of new words, times the doubt
# By language, the words that a shrug is made of, and those of them that say so.
_SHRUGS = [
    (set(fold(f"{joining} {telling}").split()), set(fold(telling).split()))
    for joining, telling in [
        (
            "i i'm im am is it the a to do don't dont did didn't not no have really sorry answer",
            "know idea clue sure unsure idk dunno forgot remember understand",
        ),
        ("אני לא אין לי את זה התשובה", "יודע יודעת מושג זוכר זוכרת הבנתי בטוח בטוחה שכחתי"),
        ("ich es das habe nicht keine leider", "weiß weiss ahnung"),
    ]
]


class Support:
    """Learns the words of the class's `pool`, and of the `marked` texts at each of their `levels`.

    `counts` are the copies of each of the class's items.
    """

    def __init__(self, pool: Wording, counts: Ints, marked: Wording, levels: Ints) -> None:
        self._size = len(set(pool.texts))
        self._users = dict(zip(pool.stem_names, pool.stems.sum(axis=0).tolist(), strict=True))
        shared = {name for name, users in self._users.items() if users > 1}
        self._shrugs = [own for own in _SHRUGS if not shared.isdisjoint(map(stem, own[0]))]
        self._numbers = {name: number for number, name in enumerate(marked.stem_names)}
        rows, stems = _entries(marked.stems)
        self._marked = np.unique(self._at(levels[rows], stems))
        usual = np.median(marked.lengths[levels > 0]) if levels.any() else 0
        self._shortest = max(_SHORT * usual, usual - _SENTENCES)
        self._letters = set("".join(shared))
        total = counts.sum()
        self._repeated = np.interp((total - len(counts)) / (total + _BY_CHANCE), _COPIES, (0, 1))

    def lacking(
        self, wording: Wording, in_pool: Bools, traits: Floats, levels: Ints, confidence: Floats
    ) -> Bools:
        rows, stems = _entries(wording.stems)
        users = np.array([self._users.get(name, 0) for name in wording.stem_names], np.int64)
        numbers = np.array([self._numbers.get(name, -1) for name in wording.stem_names], np.int64)
        others, numbers = users[stems] - in_pool[rows], numbers[stems]
        weights = np.log((self._size + 2) / (others + 1))
        totals = np.maximum(np.bincount(rows, weights, len(levels)), 1e-9)

        def share(counted: Bools) -> Floats:
            return np.bincount(rows, weights * counted, len(levels)) / totals

        rare = share((numbers < 0) & (others <= _RARE * self._size))
        reworded = traits[CENTRALITY] - traits[COVERAGE] > _NEARER
        found = rare > np.where((traits[LENGTH] > 0) & (levels == 0), _REWORDED, _STRANGE)
        found &= reworded | (levels > 0) | (rare > _FOREIGN)
        is_scrap = (levels == 0) & (wording.lengths < self._shortest)
        for row in np.flatnonzero(found & is_scrap).tolist():
            # Another script may say much in a few characters.
            found[row] = any(map(str.isalpha, set(fold(wording.texts[row])) - self._letters))
        if self._repeated:
            new = share(~np.isin(self._at(levels[rows], numbers), self._marked))
            found |= new * (1 - confidence) * self._repeated > _RISK
        for row in np.flatnonzero(found & (levels == 0)).tolist():
            found[row] = not self._is_shrug(wording.texts[row])
        far = np.minimum(traits[COVERAGE], traits[CENTRALITY]) < _FAR
        return np.where(wording.lengths > 0, found, far)

    def _at(self, levels: Ints, numbers: Ints) -> Ints:
        """A number for each stem at a level. One that no mark has is -1 in `numbers`."""
        return levels * np.int64(len(self._numbers) + 1) + numbers

    def _is_shrug(self, text: str) -> bool:
        """To say "no idea", in a language of the class, is grounds enough for no credit."""
        words = set(split_words(fold(text)))
        return any(words <= allowed and words & telling for allowed, telling in self._shrugs)


def _entries(present: csr_array) -> tuple[Ints, Ints]:
    return np.repeat(np.arange(present.shape[0]), np.diff(present.indptr)), present.indices
