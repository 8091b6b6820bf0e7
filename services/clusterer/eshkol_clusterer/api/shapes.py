"""The sizes of a request that decide how much memory its work takes."""

import re
from collections.abc import Iterable
from dataclasses import dataclass, replace
from functools import cache
from itertools import islice

import numpy as np

from eshkol.v1 import question_pb2
from eshkol_clusterer.api.decoding import MAX_CHANCES, read_scheme
from eshkol_clusterer.api.vectors import Answers
from eshkol_clusterer.arrays import Bools, Ints
from eshkol_clusterer.features.description import MAX_CHARACTERS
from eshkol_clusterer.grading.model import MAX_MARKS
from eshkol_clusterer.grading.standard import MAX_COMPARED
from eshkol_common.errors import check_limit
from eshkol_common.text import model_text

# Each of these may be a word of its own: signs, and the letters of scripts that have no spaces.
_BREAKS = re.compile("[^\\w ]|[_\u0e00-\u17ff\u3040-\u9fff]")
_AT_ONCE = 64  # texts


@dataclass(frozen=True)
class Text:
    """An amount of text, as n-grams and words are read from it."""

    characters: float
    words: float


@dataclass(frozen=True)
class Texts:
    """Some different texts. Which of them a step will take is not known, so it gets the longest."""

    characters: Ints  # descending
    words: Ints  # likewise, and at most so many
    density: float  # the most words to a character, in any of them

    @classmethod
    def of(cls, texts: set[str | None]) -> "Texts":
        sizes = _sizes(filter(None, texts))
        density = float((sizes[:, 1] / np.maximum(sizes[:, 0], 1)).max(initial=0))
        return cls(np.sort(sizes[:, 0])[::-1], np.sort(sizes[:, 1])[::-1], density)

    def longest(self, count: int | None = None, most: float = np.inf) -> Text:
        """At most `count` texts, with at `most` so many characters in all."""
        characters = min(float(self.characters[:count].sum()), most)
        return Text(characters, min(float(self.words[:count].sum()), self.density * characters))


@dataclass(frozen=True)
class Shape:
    levels: int
    outputs: int
    marks: int  # that the grader learns from
    opinions: bool
    marked: float  # their characters that n-grams come from
    phrases: int  # characters, in the opinions
    texts: Texts
    compared: int = 0  # marks, where there are markers to compare
    answers: int = 0
    items: int = 0  # the different ones
    dimension: int = 0
    characters: int = 0  # of the items

    @property
    def vectors(self) -> int:
        """One copy of the items' vectors."""
        return 4 * self.items * self.dimension


def shape_of(message: question_pb2.Question, answers: Answers, dimension: int) -> Shape:
    scheme = read_scheme(message)
    levels = len(scheme.scale) if scheme else 0
    check_limit("answers times scores", len(message.answers) * levels, MAX_CHANCES)
    marks = min(len(message.marks) + len(message.examples), MAX_MARKS)
    opinions = [answer.opinion for answer in message.answers if answer.HasField("opinion")]
    phrases = sum(map(len, {opinion.phrase for opinion in opinions}))
    ids, first = {mark.answer_id for mark in message.marks}, len(message.answers)
    texts = {text for id_, text in zip(answers.ids, answers.texts, strict=True) if id_ in ids}
    own = Texts.of({*texts, *answers.texts[first:]})
    marked, outputs = own.longest(MAX_MARKS).characters, max(len(message.rubric), 1)
    is_team = len({mark.marker for mark in message.marks}) > 1 or message.severities
    compared = min(len(message.marks), MAX_COMPARED) if is_team else 0
    shape = Shape(levels, outputs, marks, bool(opinions), marked, phrases, own, compared)
    shape = with_answers(shape, answers, dimension)
    return replace(shape, marks=min(marks, shape.items + len(message.examples)))


def with_answers(shape: Shape, answers: Answers, dimension: int) -> Shape:
    texts = set(answers.texts) - {None, ""}
    return replace(
        shape,
        texts=Texts.of(texts),
        answers=len(answers.ids),
        items=len(texts) + answers.texts.count(None),
        dimension=dimension,
        characters=sum(len(text or "") for text in texts),
    )


def letters(message: question_pb2.Question) -> int:
    """How many different characters the answers have."""
    found: set[str] = set()
    for answer in message.answers:
        found.update(answer.text)
        if answer.html:  # an entity may stand for any
            return 0x110000
    return len(set(model_text("".join(found))))


def _sizes(texts: Iterable[str]) -> Ints:
    """(texts, 2) the characters and most words. Spelling out can lengthen a text many times."""
    found, left = [np.zeros((0, 2), np.int64)], iter(texts)
    while read := [model_text(text)[:MAX_CHARACTERS] + " " for text in islice(left, _AT_ONCE)]:
        codes = np.frombuffer("".join(read).encode("utf-32-le"), np.uint32)
        breaks = _breaking().take(codes, mode="clip")
        # A space ends a word. A run of signs may end one too, and each of them may be one.
        words = (codes == ord(" ")).view(np.int8) + breaks
        words[:-1] += breaks[:-1] & ~breaks[1:]
        sizes = np.fromiter(map(len, read), np.int64)
        counts = np.add.reduceat(words, sizes.cumsum() - sizes, dtype=np.int64)
        found.append(np.column_stack([sizes - 1, np.minimum(counts, sizes - 1)]))
    return np.vstack(found)


@cache
def _breaking() -> Bools:
    """By code point. The last is true, and stands for all that are higher."""
    return np.array([bool(_BREAKS.match(chr(code))) for code in range(0x10000)])
