"""What to mark next, and how far the teacher is. It holds no names."""

from dataclasses import asdict

from eshkol_marking.reports.direction import shown
from eshkol_marking.session import ahead, exam, queue
from eshkol_marking.session.grading import Grading
from eshkol_marking.session.question import OpenQuestion
from eshkol_web.call import Call, Data, opaque
from eshkol_web.views.question import evidence


def next_up(call: Call, skipped: list[tuple[str, int]]) -> Data:
    session = call.session
    closed = [(call.find(key).name, index) for key, index in skipped]
    wanted = [q for q in call.scope or session.questions if q.work().levels()]
    passed = [q.name for q in session.questions if q not in wanted]
    hand = ahead.ready(session, skipped=closed, passed=passed)
    tasks = hand.tasks
    now, left, in_exam = hand.now, hand.left_in if call.scope else None, hand.left
    settled = sum(exam.is_settled(now, student) for student in now.students)
    return {
        "tasks": [
            described(question, task, now.gradings.get(question.name)) for question, task in tasks
        ],
        "left": max(left or in_exam, min(len(tasks), ahead.ROUND)) if tasks else 0,
        "isExams": not left and len(now.graded) > 1,
        "students": {"n": settled, "all": len(now.students)},
        "risk": None if in_exam else call.word(exam.risk(now)),
        "questions": [
            _standing(call, question, hand) for question in call.scope or exam.to_mark(session)
        ],
    }


def described(question: OpenQuestion, task: queue.Task, grading: Grading | None) -> Data:
    kept = question.work().groups
    return asdict(task) | {
        "question": opaque(question.name),
        "blind": task.blind,
        "equals": queue.with_equals(question, [task.index], grading),
        "graded": [] if task.blind or not grading else evidence(question, grading, task.index),
        "groups": [
            {"id": key, "name": shown(kept[key].name), "feedback": shown(kept[key].feedback)}
            for key in task.groups
            if key in kept
        ],
    }


def _standing(call: Call, question: OpenQuestion, hand: ahead.Hand) -> Data:
    found: Data = {"key": opaque(question.name), "notices": []}
    if not (grading := hand.now.gradings.get(question.name)):
        return found
    grades, verdict = grading.grades, hand.spot_checks[question.name]
    return found | {
        "overall": asdict(grades.overall_agreement),
        "isPredicted": any(answer.source == "predicted" for answer in grades.answers),
        "spotOffers": hand.spot_offers[question.name],
        "spotCheck": verdict and call.word(verdict),
        "reader": grades.reader and asdict(grades.reader),
        "notices": [asdict(notice) | {"message": None} for notice in grades.notices],
    }
