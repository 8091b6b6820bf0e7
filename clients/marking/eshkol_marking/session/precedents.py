"""A question's marked answers, and which of them are nearest to an answer that nobody marked."""

from dataclasses import dataclass

import numpy as np

from eshkol.results import GradedAnswer
from eshkol_marking.record.scopes import QuestionWork, key_in, text_key
from eshkol_marking.session import inheriting, marks
from eshkol_marking.session.connection import sent_id
from eshkol_marking.session.question import OpenQuestion

_SHOWN = 2  # with the same score, and with more
_CHARACTERS = 1_000  # of a text, that are compared


@dataclass(frozen=True)
class Precedent:
    key: str  # its `text_key`
    text: str
    score: float
    items: list[str]  # the rubric items that it meets
    index: int | None  # None for a model answer, or an earlier class's


def listed(question: OpenQuestion, work: QuestionWork) -> dict[str, Precedent]:
    """By the id that servers know. A mark for one student alone sets no precedent."""
    found = {
        sent_id(index): Precedent(
            key_in(question.references[index]),
            question.rows[index].answer,
            mark.score,
            mark.rubric or [],
            index,
        )
        for index, mark in question.by_index(work.marks).items()
        if question.keys[index] and not mark.unknown
    }
    full = {"score": question.scale(work)[-1], "rubric": list(work.rubric or ())}
    values = [*(full for _ in question.setup.model_answers), *inheriting.examples(question, work)]
    ids = {-1 - index: sent for sent, index in question.index_of_sent.items() if index < 0}
    for place, ((text, _), value) in enumerate(zip(question.examples, values, strict=True)):
        items = value.get("rubric", [])
        score = value["score"] if "score" in value else marks.points(work, items)
        found[ids.get(place, str(place))] = Precedent(text_key(text), text, score, items, None)
    return found


class Precedents:
    """The grader names the few marks that it leaned on most. Shared letters rank the rest."""

    def __init__(self, question: OpenQuestion, work: QuestionWork) -> None:
        by_id = listed(question, work)
        self._all = list({(one.key, one.score): one for one in by_id.values()}.values())
        places = {(one.key, one.score): place for place, one in enumerate(self._all)}
        self._places = {sent: places[one.key, one.score] for sent, one in by_id.items()}
        self._scores = np.array([one.score for one in self._all]).round(6)
        runs = [_runs(one.text) for one in self._all]
        self._rows = {run: row for row, run in enumerate(set().union(*runs))}
        self._has = np.zeros((len(self._rows), len(runs)), np.uint8)
        for place, own in enumerate(runs):
            self._has[[self._rows[run] for run in own], place] = 1
        self._sizes = np.array([len(own) for own in runs])

    def counts(self, score: float) -> tuple[int, int]:
        """How many have this score, and how many have more."""
        score = round(score, 6)
        return int((self._scores == score).sum()), int((self._scores > score).sum())

    def nearest(self, text: str, answer: GradedAnswer) -> list[Precedent]:
        """A few with the answer's score, and then a few with more."""
        own, score = _runs(text), round(answer.score, 6)
        rows = [self._rows[run] for run in own & self._rows.keys()]
        likeness = self._has[rows].sum(axis=0, dtype=np.uint16) / (self._sizes + len(own))
        for rank, sent in enumerate(reversed(answer.basis), 1):
            if sent in self._places:
                likeness[self._places[sent]] = rank
        order = np.argsort(-likeness, kind="stable")
        same, more = order[self._scores[order] == score], order[self._scores[order] > score]
        return [self._all[place] for place in (*same[:_SHOWN], *more[:_SHOWN])]


def _runs(text: str) -> set[str]:
    """Of three letters, which match across prefixes and endings in any language."""
    text = f" {text[:_CHARACTERS].casefold()} "
    return {text[start : start + 3] for start in range(len(text) - 2)}
