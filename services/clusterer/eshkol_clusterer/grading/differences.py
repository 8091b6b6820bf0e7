"""How two answers differ in their words, signs and order. It knows no language."""

import re
from collections import Counter
from collections.abc import Set
from dataclasses import dataclass
from difflib import SequenceMatcher

from eshkol_clusterer.features.description import MAX_CHARACTERS
from eshkol_clusterer.features.words import fold, split_words

# Punctuation that can be the whole answer, and code's indentation. A hyphen inside a word is no
# sign, and nor is what ends a sentence.
_SIGN = re.compile(
    r"([()\[\]{}*/\\%&#_·′]|\n\t*|(?<![^\W\d]{2})-|-(?![^\W\d]{2})|(?<=\d)[!:]|(?<!\w)\.(?=\d)"
    r"|(?<=\w)'(?!\w))"
)
_SYMBOL = 2  # letters, at most, in a word whose capital may be its meaning: Co, mW

Words = tuple[str, ...]
# What each of two answers has in one place. Signs, numbers and symbols come with their neighbours,
# since what they mean depends on where they stand.
Edit = frozenset[Words]
CAPITALS: Edit = frozenset()  # stands for any change in the case of ordinary words


@dataclass(frozen=True)
class Difference:
    edits: Set[Edit]
    added: int  # words of letters that only the first answer has, wherever they stand
    dropped: int  # and that only the second has
    shared: int  # words and signs
    stretch: int  # words and signs, from the first that differs to the last

    @property
    def changed(self) -> int:
        return self.added + self.dropped


def words_of(text: str) -> Words:
    parts = enumerate(_SIGN.split(text[:MAX_CHARACTERS]))
    return tuple(
        word for place, part in parts for word in ([part] if place % 2 else split_words(part))
    )


def is_formula(word: str) -> bool:
    """Such as AaBb or NaCl."""
    return not word.isupper() and word[1:] != word[1:].lower()


def between(a: Words, b: Words, formulas: Set[str]) -> Difference:
    """`formulas` are folded words whose case is known to be more than a way of writing."""
    own, other = (tuple(map(fold, words)) for words in (a, b))
    added, dropped = Counter(own) - Counter(other), Counter(other) - Counter(own)
    shouts, padded = any(" ".join(words).isupper() for words in (a, b)), ("", *own, "")
    steps = SequenceMatcher(None, own, other).get_opcodes()
    changes = [step[1:] for step in steps if step[0] != "equal"]
    edits = set[Edit]()

    def in_place(start: int, end: int, *sides: Words) -> Edit:
        return frozenset((padded[start], *side, padded[end + 1]) for side in sides)

    for start, end, first, last in changes:
        sides = _as_written(a[start:end], formulas), _as_written(b[first:last], formulas)
        is_plain = all(word[0].isalpha() for side in sides for word in side)
        edits.add(frozenset(sides) if is_plain else in_place(start, end, *sides))
    if sum(end - start for start, end, _, _ in changes) > added.total():
        edits = {frozenset([own, other])}  # words have moved, which says nothing of other answers
    for kind, start, end, first, last in steps:
        pairs = zip(a[start:end], b[first:last], strict=True) if kind == "equal" else ()
        for place, pair in enumerate(pairs, start):
            if pair[0] != pair[1]:
                is_prose = own[place] not in formulas and _is_prose(pair, shouts)
                edits.add(CAPITALS if is_prose else in_place(place, place + 1, pair[:1], pair[1:]))
    new, lost = ([w for w in words.elements() if w[0].isalpha()] for words in (added, dropped))
    if _have_changed_places(new, lost):
        new = lost = []
    return Difference(
        edits,
        added=len(new),
        dropped=len(lost),
        shared=len(own) - added.total(),
        stretch=max(changes[-1][end] - changes[0][end - 1] for end in (1, 3)) if changes else 0,
    )


def _have_changed_places(new: list[str], lost: list[str]) -> bool:
    """In many languages, two words that swap roles also swap their prefixes or endings."""
    return len(new) == len(lost) == 2 and all(
        SequenceMatcher(None, *pair).ratio() >= 0.5 for pair in zip(new, lost[::-1], strict=True)
    )


def _as_written(words: Words, formulas: Set[str]) -> Words:
    """Folded, but where case may be meaning."""
    return tuple(
        word if fold(word) in formulas or not _is_prose((word,), False) else fold(word)
        for word in words
    )


def _is_prose(spellings: Words, shouts: bool) -> bool:
    if any(map(is_formula, spellings)):
        return False
    if len(spellings[0]) <= _SYMBOL:
        return shouts and any(map(str.islower, spellings))
    return shouts or not any(map(str.isupper, spellings))
