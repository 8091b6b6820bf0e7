"""What to mark next, and how far the teacher is. It holds no names."""

from dataclasses import asdict

from eshkol_marking.reports.direction import shown
from eshkol_marking.session import exam, queue, spot
from eshkol_marking.session.grading import grade
from eshkol_marking.session.question import OpenQuestion
from eshkol_web.call import Call, Data, opaque

_ROUND = 5


def next_up(call: Call, skipped: list[tuple[str, int]]) -> Data:
    session, now = call.session, exam.standing(call.session)
    closed = [(call.find(key).name, index) for key, index in skipped]
    wanted = [q for q in call.scope or session.questions if q.work().levels()]
    passed = [q.name for q in session.questions if q not in wanted]
    tasks = exam.next_up(session, _ROUND, closed, passed)
    left, in_exam = exam.left_in(now, call.question) if call.scope else None, exam.left(session)
    settled = sum(exam.is_settled(now, student) for student in now.students)
    return {
        "tasks": [_task(question, task) for question, task in tasks],
        "left": max(left or in_exam, len(tasks)) if tasks else 0,
        "isExams": not left and len(now.graded) > 1,
        "students": {"n": settled, "all": len(now.students)},
        "risk": None if in_exam else call.word(exam.risk(now)),
        "questions": [
            _standing(call, question) for question in call.scope or exam.to_mark(session)
        ],
    }


def _task(question: OpenQuestion, task: queue.Task) -> Data:
    kept = question.work().groups
    return asdict(task) | {
        "question": opaque(question.name),
        "blind": task.blind,
        "equals": queue.with_equals(question, [task.index]),
        "groups": [
            {"id": key, "name": shown(kept[key].name), "feedback": shown(kept[key].feedback)}
            for key in task.groups
            if key in kept
        ],
    }


def _standing(call: Call, question: OpenQuestion) -> Data:
    found: Data = {"key": opaque(question.name), "notices": []}
    if not (grading := grade(question)):
        return found
    grades, verdict = grading.grades, spot.verdict(question)
    return found | {
        "overall": asdict(grades.overall_agreement),
        "isPredicted": any(answer.source == "predicted" for answer in grades.answers),
        "spotCheck": verdict and call.word(verdict),
        "reader": grades.reader and asdict(grades.reader),
        "notices": [asdict(notice) | {"message": None} for notice in grades.notices],
    }
