"""The exam's totals, and one student's answers."""

from dataclasses import asdict

from eshkol_marking.files.cells import is_made_id
from eshkol_marking.files.students import Student
from eshkol_marking.reports.direction import shown
from eshkol_marking.session import exam, feedback, queue, releases, spot, students
from eshkol_marking.session.grading import grade
from eshkol_marking.session.question import OpenQuestion
from eshkol_marking.wording import Notice
from eshkol_web.call import Call, Data, opaque
from eshkol_web.views.question import text_of


def everyone(call: Call) -> Data:
    session, now = call.session, exam.standing(call.session)
    return {
        "left": exam.left(session),
        "risk": call.word(exam.risk(now)),
        "questions": [{"key": opaque(q.name), "left": exam.left_in(now, q)} for q, _ in now.graded],
        "maximum": exam.out_of(session, now.students),
        "students": [totalled(now, student) for student in now.students],
    }


def one(call: Call, key: str) -> Data:
    now, student = exam.standing(call.session), call.student(key)
    own = [question for question in call.session.questions if question.name in student.rows]
    answers = [_answer(call, now, q, q.index_of(student.rows[q.name])) for q in own]
    return totalled(now, student) | {"answers": answers}


def named(student: Student) -> Data:
    is_telling = student.id != student.name and not (student.name and is_made_id(student.id))
    return {
        "key": student.key,
        "name": shown(student.name or student.id),
        "id": shown(student.id if student.name and is_telling else ""),
    }


def totalled(now: exam.Standing, student: Student) -> Data:
    held = releases.held_back(now, student)
    total = None if held == "unscored" else asdict(now.results.totals[student.key])
    is_settled = exam.is_settled(now, student)
    ready = ("side" if now.sides_only else "settled") if is_settled else "released"
    found = {"total": total, "standing": held or ready, "isSettled": is_settled}
    return named(student) | found | {"isRough": now.sides_only}


def _answer(call: Call, now: exam.Standing, question: OpenQuestion, index: int) -> Data:
    row = question.rows[index]
    found: Data = {"question": opaque(question.name), "index": index, "text": text_of(call, row)}
    if exam.is_lms_counted(call.session, question):
        score = {"score": row.lms_points or 0, "source": "lms"}
        return found | {"found": score, "reason": call.word(Notice("because_lms")), "feedback": ""}
    if any(index in question.equals(drawn) for drawn in spot.pending(question)):
        return found | {"reason": call.word(Notice("because_spot_check")), "feedback": ""}
    grading = grade(question)
    answer, kept = grading and grading.grades.answers[index], question.work().groups
    return found | {
        "groups": [
            {"id": key, "feedback": shown(kept[key].feedback)}
            for key in queue.task(question, grading, index).groups
            if key in kept
        ],
        "found": answer and {"score": answer.score, "source": answer.source},
        "reason": call.word(students.reason(question, index)),
        "feedback": shown(feedback.returned(now, question, index)),
    }
