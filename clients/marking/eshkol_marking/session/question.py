"""One question of one file: its rows, and the saved work on it."""

import threading
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from math import ceil, floor
from pathlib import Path
from typing import Any, TypeVar, cast

from eshkol import Plan
from eshkol_common.text import duplicate_key, flat_key
from eshkol_marking.files.records import Row
from eshkol_marking.record.record import Record
from eshkol_marking.record.scopes import Mark, QuestionWork, id_in, key_in, reference
from eshkol_marking.record.wordings import Dispute, Wording, by_wording
from eshkol_marking.session import scales
from eshkol_marking.session.acting import Acting
from eshkol_marking.session.connection import Connection, sent_id
from eshkol_marking.wording import Notice, Refusal

T = TypeVar("T")


@dataclass(frozen=True)
class Earlier:
    """One question of an earlier class."""

    path: Path
    rows: Sequence[Row]
    prompt: str
    work: QuestionWork
    marks: Mapping[int, Mark]  # those to learn from, by index


@dataclass(frozen=True)
class Setup:
    """What is given at the start. The first six replace what was saved."""

    scale: list[float] | None = None
    rubric: dict[str, float] | None = None
    target: float | None = None
    at_least: bool | None = None
    prompt: str = ""
    guide: str = ""
    renamed: Mapping[str, str] = field(default_factory=dict)  # rubric items, from old to new
    carry: scales.Carry | None = None
    plan: Plan = field(default_factory=Plan)
    seed: int = 0
    marker: str = ""  # who gives the marks, where several people do
    group_count: int | None = None
    profile_count: int = 5  # how many to list
    model_answers: Sequence[str] = ()
    earlier: Mapping[str, Earlier] = field(default_factory=dict)  # by its questions' names

    def later(self) -> "Setup":
        """For opening the work again. The first six are saved by then, and may have changed."""
        return replace(
            self, scale=None, rubric=None, target=None, at_least=None, prompt="", guide=""
        )


def name_on(row: Row) -> str:
    """An export's own ids are hashes, which mean nothing to her."""
    return row.identity.get("name") or row.identity.get("email") or row.id


class OpenQuestion(Acting[QuestionWork]):
    """An answer is named by its index in `rows`."""

    connection: Connection

    def __init__(
        self,
        rows: Sequence[Row],
        prompt: str,
        record: Record,
        setup: Setup,
        earlier: Earlier | None = None,
    ) -> None:
        self.name = rows[0].question
        super().__init__(record, self.name, setup.marker)
        self.rows, self.setup, self._prompt, self.earlier = rows, setup, prompt, earlier
        self.references = [reference(row) for row in rows]
        self.index = {answer: index for index, answer in enumerate(self.references)}
        self._index_of_id = {row.id: index for index, row in enumerate(rows)}
        # From the id that servers know. Examples count down from -1.
        self.index_of_sent = {sent_id(index): index for index in range(len(rows))}
        self.keys = [duplicate_key(row.answer) for row in rows]
        self._equals: dict[str, list[int]] = {}
        for index, key in enumerate(self.keys):
            self._equals.setdefault(key, []).append(index)
        # Texts to learn from, with their scores. A model answer has none.
        self.examples: list[tuple[str, float | None]] = [(t, None) for t in setup.model_answers]
        if earlier:
            self.examples += [(earlier.rows[i].answer, m.score) for i, m in earlier.marks.items()]
        self.notices: list[Notice] = []  # of what happened as it opened
        self.purposes: dict[int, str] = {}  # why each answer was last put before the teacher
        self.gradings: list[Any] = []  # the latest, which `grading` keeps
        self.grading_lock = threading.Lock()
        self.severities: Mapping[str, float] = {}  # of markers, as the whole exam shows them
        self._derived: tuple[QuestionWork | None, dict[object, Any]] = None, {}

    @property
    def prompt(self) -> str:
        is_worded = self.name.endswith("?") and " " in self.name
        return self.work().prompt or self._prompt or (self.name if is_worded else "")

    def named(self, indexes: Iterable[int]) -> list[str]:
        """The references of these answers, once each."""
        listed = list(dict.fromkeys(indexes))
        if not all(0 <= index < len(self.rows) for index in listed):
            raise Refusal("unknown_answer")
        return [self.references[index] for index in listed]

    def index_of(self, row: Row) -> int:
        return self._index_of_id[row.id]

    def present(self, answers: Iterable[str]) -> list[int]:
        """The indexes of those references that fit a row."""
        return [self.index[answer] for answer in answers if answer in self.index]

    def by_index(self, entries: Mapping[str, T]) -> dict[int, T]:
        return {self.index[a]: entry for a, entry in entries.items() if a in self.index}

    def followers(self, index: int, work: QuestionWork) -> list[int]:
        """The others whom a mark on this answer is also for. A blank has none."""
        others = (i for i in self.equals(index) if i != index and self.keys[i])
        return [i for i in others if self.references[i] not in work.own_marks]

    def covered(self, work: QuestionWork) -> set[int]:
        """The answers that have a mark, or follow one."""
        marked = {self.keys[index] for index in self.present(work.marks)} - {""}
        return {*self.marks(work), *(i for i, key in enumerate(self.keys) if key in marked)}

    def equals(self, index: int) -> list[int]:
        """All who wrote this answer, itself included."""
        return self._equals[self.keys[index]]

    def search(self, text: str) -> list[int]:
        """The answers that hold each of the words."""
        words = flat_key(text).casefold().split()
        keys = (flat_key(key).casefold() for key in self.keys)
        return [i for i, key in enumerate(keys) if words and all(word in key for word in words)]

    def marks(self, work: QuestionWork | None = None) -> dict[int, Mark]:
        """The marks that fit these rows, by index, in the order of marking."""
        work = work or self.work()
        given = self.by_index(work.marks | work.own_marks)
        return dict(sorted(given.items(), key=lambda pair: pair[1].order))

    def set_aside(self, work: QuestionWork) -> tuple[list[int], int]:
        """The answers that have changed since she marked or commented, and how many have gone."""
        named = (*work.marks, *work.own_marks, *work.comments)
        absent = {id_in(answer) for answer in named if answer not in self.index}
        changed = [index for index, row in enumerate(self.rows) if row.id in absent]
        marks = self.marks(work)
        return [index for index in changed if index not in marks], len(absent) - len(changed)

    def rewritten(self, work: QuestionWork) -> dict[int, Mark | None]:
        """Answers that changed after they were marked or released, each with its former mark."""
        absent = sorted(work.decided() - self.index.keys(), key=lambda a: bool(work.mark_on(a)))
        former = {id_in(answer): work.mark_on(answer) for answer in absent}
        closed = {*self.covered(work), *self.present(work.held)} if former else set()
        rows = enumerate(self.rows)
        return {i: former[row.id] for i, row in rows if row.id in former and i not in closed}

    def derived(self, work: QuestionWork, find: Callable[["OpenQuestion", QuestionWork], T]) -> T:
        """What `find` gives, kept until the work changes. `work` is a saved one, and no draft."""
        if (known := self._derived)[0] is not work:
            self._derived = known = work, {}
        if find not in known[1]:
            known[1][find] = find(self, work)
        return cast(T, known[1][find])

    def wordings(self, work: QuestionWork) -> Mapping[str, Wording]:
        """By `text_key`."""
        return self.derived(work, _wordings)

    @cached_property
    def first_with(self) -> Mapping[str, int]:
        """By `text_key`, the first of the equal answers."""
        return {key_in(answer): index for answer, index in reversed(self.index.items())}

    def disputed(self, work: QuestionWork) -> dict[int, Dispute]:
        """The answers that wait for the lead's mark, or for a second marker's."""
        return {
            index: dispute
            for wording in self.wordings(work).values()
            if (dispute := wording.dispute)
            for index in (self.index[wording.answer], *self.equals(self.index[wording.answer]))
            if self.references[index] not in work.own_marks
        }

    def scale(self, work: QuestionWork | None = None) -> list[float]:
        """The teacher's scale, or else the one that the marks suggest."""
        work = work or self.work()
        if levels := work.levels():
            return levels
        used = [score for _, score in self.examples if score is not None]
        used += [mark.score for mark in self.marks(work).values()]
        if opinions := [row.opinion for row in self.rows if row.opinion is not None]:
            used += [float(floor(min(opinions))), float(ceil(max(opinions)))]
        return scales.infer_scale(used)


def _wordings(question: OpenQuestion, work: QuestionWork) -> dict[str, Wording]:
    return by_wording(work, question.index)
