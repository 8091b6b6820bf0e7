"""Moves the work along with its answers, when a file names them anew or shows more of them."""

from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any, TypeVar

from eshkol_marking.files.records import Row
from eshkol_marking.record.record import Record
from eshkol_marking.record.scopes import QuestionWork, flat_text_key, key_in, reference

T = TypeVar("T")


@dataclass
class Matches:
    """From stored references to those that the same answers now have."""

    same: dict[str, str] = field(default_factory=dict)
    fuller: dict[str, str] = field(default_factory=dict)  # words were added, so she must look again
    has_new_ids: bool = False


def matches(roster: Sequence[str], stored: Collection[str], rows: Sequence[Row]) -> Matches:
    """`roster` has every answer of the last file in its order, and `stored` any others too."""
    present = [reference(row) for row in rows]
    if _has_same_texts(roster, present) and 2 * len(set(present) - set(roster)) > len(present):
        return Matches(dict(zip(roster, present, strict=True)), has_new_ids=True)
    found, absent = Matches(), set(stored) - set(present)
    for row, answer in zip(rows, present, strict=True) if absent else ():
        ids = [row.id, row.earlier_id]
        own = [key_in(answer), flat_text_key(row.answer)]
        for keys, kind in (
            (own, found.same),
            (map(flat_text_key, row.earlier_forms), found.fuller),
        ):
            was = (f"{key}:{name}" for key in keys for name in ids)
            if answer not in stored and (old := next(filter(absent.__contains__, was), None)):
                kind[old] = answer
                absent.remove(old)
                break
    return found


def stored(work: QuestionWork) -> set[str]:
    members = (answer for group in work.groups.values() for answer in group.members)
    return {*work.roster, *work.decided(), *work.comments, *work.told, *work.cells, *members}


def follow(record: Record, questions: Mapping[str, Sequence[Row]], actor: str) -> None:
    for name, rows in questions.items():
        saved, present = record.read(), [reference(row) for row in rows]
        others = () if name in saved.questions else saved.questions.keys() - questions.keys()
        was = [old for old in others if _has_same_texts(saved.of(old).roster, present)]
        # Two questions that everyone left blank are not one question.
        old = was[0] if len(was) == 1 and len(set(map(key_in, present))) > 1 else None
        work = saved.of(old or name)
        found = matches(work.roster, stored(work), rows)
        about: dict[str, Any] = {"question": name, "actor": actor, "is_final": True}
        with record.act("did_follow", renames=found.same, question_was=old, **about) as draft:
            if found.has_new_ids:  # the gradebooks knew other students
                draft.exam.told = {}
            if old:
                draft.exam.aimed_at = [name if q == old else q for q in draft.exam.aimed_at]
                draft.exam.weights = _renamed(draft.exam.weights, old, name)
                draft.exam.lms_counted = _renamed(draft.exam.lms_counted, old, name)
        with record.act("did_follow", **about) as draft:
            _keep_words(draft.of(name), found.fuller)


def _keep_words(work: QuestionWork, fuller: Mapping[str, str]) -> None:
    """Marks stay behind, and so come back to her as those on any changed answer do."""
    for old in fuller.keys() & work.comments.keys():
        work.comments[fuller[old]] = work.comments.pop(old)
    for key, group in work.groups.items() if fuller else ():
        members = {fuller.get(answer, answer): how for answer, how in group.members.items()}
        work.groups[key] = group.but(members=members)


def _renamed(by_question: Mapping[str, T], old: str, new: str) -> dict[str, T]:
    return {new if name == old else name: value for name, value in by_question.items()}


def _has_same_texts(roster: Sequence[str], present: Sequence[str]) -> bool:
    return list(map(key_in, roster)) == list(map(key_in, present))
