"""Finds a student, and says why each of their scores is what it is. No name reaches a server."""

from collections.abc import Sequence

from eshkol_common.text import flat_key
from eshkol_marking.files.students import Student, students_of
from eshkol_marking.session.grading import grade
from eshkol_marking.session.question import OpenQuestion
from eshkol_marking.session.session import Session
from eshkol_marking.wording import Notice, Refusal


def find(session: Session, text: str) -> list[Student]:
    """Those whose name and ids hold each of the words; or the one whose id is just that."""
    wanted, found = _folded(text), []
    for student in students_of(session.source):
        names = [student.name, student.id, *student.identity.values()]
        names = [_folded(name) for name in (*names, *(row.id for row in student.rows.values()))]
        if all(any(word in name for name in names) for word in wanted.split()):
            found.append(student)
    return [student for student in found if wanted and wanted == _folded(student.id)] or found


def only(found: Sequence[Student], text: str) -> Student:
    if len(found) != 1:
        names = [student.label() for student in found]
        raise Refusal("several_students" if found else "no_student", text=text, names=names)
    return found[0]


def reason(question: OpenQuestion, index: int) -> Notice:
    [reference] = question.named([index])
    mark, grading = question.marks().get(index), grade(question)
    if mark and not mark.unknown:
        code = "because_alone" if reference in question.work().own_marks else "because_teacher"
        return Notice(f"{code}_by" if mark.marker else code, marker=mark.marker)
    if not grading:
        return Notice("because_unscored")
    answer = grading.grades.answers[index]
    if mark:
        return Notice("because_unjudged", items=mark.unknown)
    if answer.source == "duplicate" and answer.marker:
        return Notice("because_duplicate_by", marker=answer.marker)
    if answer.source != "predicted":
        return Notice(f"because_{answer.source}")
    if answer.released:
        return Notice("because_released")
    code = "because_predicted" if answer.basis else "because_opinion"
    return Notice(code, confidence=answer.confidence, count=len(answer.basis))


def _folded(text: str) -> str:
    return flat_key(text).casefold()
