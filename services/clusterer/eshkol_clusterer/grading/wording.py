"""What the checks read in some texts, whatever the marks. Later rounds of marking find it ready."""

import hashlib
import re
from collections import defaultdict
from collections.abc import Sequence

import numpy as np

from eshkol_clusterer.features.tokens import tokenise
from eshkol_clusterer.features.words import NEGATION, fold, split_words, stem
from eshkol_serving.cache import Cache

_INSTRUCTION = re.compile(
    r"(explain|describe|name|list|identify|discuss|state|define|compare|give"
    r"|הסבר|הסבירו|תאר|תארו|ציין|ציינו|נמק|נמקו|מדוע|erkläre|erklären|beschreibe|nenne|nennen) ",
    re.IGNORECASE,
)
# What stands for a picture in text that was HTML. No model has seen the picture.
_PICTURE = re.compile(r"\[image\b|<img\b")
_STEM = 5
KEPT_BYTES = 64 << 20


class Wording:
    def __init__(self, texts: Sequence[str]) -> None:
        self.texts = texts
        self.tokens = tokens = tokenise(texts).split(lambda run: split_words(fold(run)))
        self.words = tokens.present()
        stems = tokens.split(lambda word: [stem(word)])
        self.stem_names, self.stems = stems.words, stems.present()
        self.lengths = np.fromiter(map(len, texts), np.int64)
        self.asks = np.fromiter(map(_asks, texts), np.bool_)
        self.has_picture = np.fromiter(map(_has_picture, texts), np.bool_)
        negations = np.flatnonzero(tokens.each(lambda word: bool(NEGATION.fullmatch(word))))
        following = np.append(np.where(tokens.continues(), tokens.numbers, -1)[1:], -1)[negations]
        found = defaultdict(set)
        for row, after in zip(tokens.rows[negations].tolist(), following.tolist(), strict=True):
            found[row].add(tokens.words[after][:_STEM] if after >= 0 else "")
        self.negated: dict[int, set[str]] = dict(found)  # by text: what follows its negations

    @property
    def nbytes(self) -> int:
        return int(3 * self.tokens.nbytes + 2 * self.lengths.sum() + 400 * len(self.texts) + 2000)


def _asks(text: str) -> bool:
    return text.endswith(("?", "؟")) or bool(_INSTRUCTION.match(text))


def _has_picture(text: str) -> bool:
    return ("[" in text or "<" in text) and bool(_PICTURE.search(text))


_known: Cache[Wording] = Cache(KEPT_BYTES, lambda wording: wording.nbytes)


def wording_of(texts: Sequence[str]) -> Wording:
    digest = hashlib.sha256()
    for text in texts:
        digest.update(f"{text}\0".encode())
    return _known.get(digest.digest(), lambda: Wording(texts))
