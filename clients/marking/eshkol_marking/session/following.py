"""Moves the work along with its answers, when a file names them anew or shows more of them."""

from collections import Counter
from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any, TypeVar

from eshkol_marking.files.cells import digest, is_made_id, student_id, tidy
from eshkol_marking.files.identity import unique_key
from eshkol_marking.files.records import ClassFile, Row
from eshkol_marking.files.students import students_of
from eshkol_marking.record.record import Record
from eshkol_marking.record.scopes import (
    QuestionWork,
    answer_in,
    flat_text_key,
    id_in,
    key_in,
    reference,
)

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
    if former := _under_other_ids(roster, rows):
        pairs = zip(former, present, strict=True)
        return Matches({old: new for old, new in pairs if old in stored}, has_new_ids=True)
    found, absent = Matches(), set(stored) - set(present)
    joined = _joined_by_a_namesake(roster, rows)
    for row, answer in zip(rows, present, strict=True) if absent else ():
        ids = [row.id] if _twin(row) in joined else [row.id, row.earlier_id]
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
    said = map(answer_in, (*work.seconds, *work.referred))
    named = (work.roster, work.decided(), work.comments, work.told, work.sent, work.cells)
    return set[str]().union(*named, members, said)


def follow(record: Record, questions: Mapping[str, Sequence[Row]], actor: str) -> None:
    for name, rows in questions.items():
        saved, present = record.read(), [reference(row) for row in rows]
        others = () if name in saved.questions else saved.questions.keys() - questions.keys()
        was = [old for old in others if _has_same_texts(saved.of(old).roster, present)]
        old = was[0] if len(was) == 1 else None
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
                draft.exam.assigned = {
                    marker: [name if q == old else q for q in own]
                    for marker, own in draft.exam.assigned.items()
                }
        with record.act("did_follow", **about) as draft:
            _keep_words(draft.of(name), found.fuller)


def follow_forgotten(record: Record, source: ClassFile) -> None:
    """An erased student stays so when another column becomes the id."""
    saved = record.read()
    former: dict[tuple[str, str], str] = {}
    for name, rows in source.questions().items() if saved.exam.forgotten else ():
        olds = _under_other_ids(saved.of(name).roster, rows)
        former |= {(name, row.id): id_in(old) for row, old in zip(rows, olds, strict=False)}
    now = {
        digest(old if is_made_id(old) else student_id(old)): digest(student.key)
        for student in students_of(source)
        for name, row in student.rows.items()
        if (old := former.get((name, row.id)))
    }
    with record.act("did_follow", is_final=True) as draft:
        draft.exam.forgotten = [now.get(one, one) for one in draft.exam.forgotten]


def _under_other_ids(roster: Sequence[str], rows: Sequence[Row]) -> list[str]:
    """Each row's reference in the last file, if another column was the id there."""
    present, known = [reference(row) for row in rows], set(roster)
    if known <= set(present):
        return []
    columns = [[tidy(row.extra.get(name, "")) for row in rows] for name in rows[0].extra]
    people = (unique_key(row.identity) or row.identity.get("name", "") for row in rows)
    readings = [
        [f"{key_in(answer)}:{name}" for answer, name in zip(present, ids, strict=True)]
        for ids in (*columns, map(student_id, people))
    ]
    best = max([present, *readings], key=lambda reading: len(known.intersection(reading)))
    found = Counter(filter(known.__contains__, best))
    if 2 * len(found) > min(len(known), len(rows)) and max(found.values()) == 1:
        return [] if best is present else best
    # Where no cell has the former ids, only a run of different texts shows that it is one file.
    return list(roster) if _has_same_texts(roster, present) else []


def _twin(row: Row) -> tuple[str, str]:
    return row.identity.get("name", ""), flat_text_key(row.answer)


def _joined_by_a_namesake(roster: Sequence[str], rows: Sequence[Row]) -> set[tuple[str, str]]:
    """Names and answers that more rows now have: nothing says which of them was there before."""
    parted, ids = [row for row in rows if row.earlier_id], set(map(id_in, roster))
    counts = Counter(map(_twin, parted))
    new = (row for row in parted if roster and row.earlier_id not in ids)
    return {twin for twin in map(_twin, new) if counts[twin] > 1}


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
    """One text is no sign, however many wrote it."""
    texts = list(map(key_in, roster))
    return len(set(texts)) > 1 and texts == list(map(key_in, present))
