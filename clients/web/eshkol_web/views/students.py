"""The exam's totals, and one student's answers."""

from collections.abc import Collection
from dataclasses import asdict

from eshkol_marking.files.cells import is_made_id
from eshkol_marking.files.students import Student
from eshkol_marking.reports.direction import shown
from eshkol_marking.session import exam, queue, reasons, releases, students
from eshkol_marking.session.grading import grade
from eshkol_web.call import Call, Data, opaque
from eshkol_web.views.question import text_of


def everyone(call: Call) -> Data:
    session, now = call.session, exam.standing(call.session)
    blind = students.blind(now)
    return {
        "left": exam.left(session),
        "risk": call.word(exam.risk(now)),
        "questions": [{"key": opaque(q.name), "left": exam.left_in(now, q)} for q, _ in now.graded],
        "maximum": exam.out_of(session, now.students),
        "students": [totalled(now, student, blind) for student in now.students],
    }


def one(call: Call, key: str) -> Data:
    now, student = exam.standing(call.session), call.student(key)
    appeal = students.appeal(call.session, now, student)
    pairs = zip(appeal.statement.parts, appeal.explanations, strict=True)
    return totalled(now, student, students.blind(now)) | {
        "most": appeal.statement.most,
        "remarks": [call.word(remark) for remark in appeal.remarks],
        "answers": [_answer(call, now, *pair) for pair in pairs],
    }


def reason(call: Call, index: int) -> Data:
    """Why one answer has its score."""
    return _explained(call, reasons.explain(call.question, grade(call.question), index))


def named(student: Student) -> Data:
    is_telling = student.id != student.name and not (student.name and is_made_id(student.id))
    return {
        "key": student.key,
        "name": shown(student.name or student.id),
        "id": shown(student.id if student.name and is_telling else ""),
    }


def totalled(now: exam.Standing, student: Student, blind: Collection[str]) -> Data:
    held = releases.held_back(now, student)
    total = None if held == "unscored" else asdict(now.results.totals[student.key])
    is_settled = exam.is_settled(now, student)
    ready = ("side" if now.sides_only else "settled") if is_settled else "released"
    found = {"total": total, "standing": held or ready, "isSettled": is_settled}
    return named(student) | found | {"isRough": now.sides_only, "isHidden": student.key in blind}


def _answer(
    call: Call, now: exam.Standing, part: students.Part, explanation: reasons.Explanation
) -> Data:
    question, grading = part.question, now.gradings.get(part.question.name)
    kept = question.work().groups
    doubted = queue.task(question, grading, part.index).groups if grading and part.source else ()
    return {
        "question": opaque(question.name),
        "index": part.index,
        "text": text_of(call, question.rows[part.index]),
        "found": {"score": part.score, "source": part.source} if part.source else None,
        **{name: getattr(part, name) for name in ("top", "weight", "points", "most")},
        "items": [item._asdict() | {"name": shown(item.name)} for item in part.items],
        "reason": _explained(call, explanation),
        "feedback": shown(part.feedback),
        "groups": [{"id": k, "feedback": shown(kept[k].feedback)} for k in doubted if k in kept],
    }


def _explained(call: Call, explanation: reasons.Explanation) -> Data:
    def cited(one: reasons.Cited) -> Data:
        return {
            "text": shown(one.text),
            "score": one.score,
            "isExample": one.is_example,
            "gains": [shown(item) for item in one.gains],
            "spans": one.spans,
            "lacks": [shown(word) for word in one.lacks],
            "remark": one.remark and call.word(one.remark),
        }

    return {
        "words": call.word(explanation.words),
        "same": [cited(one) for one in explanation.same],
        "more": [cited(one) for one in explanation.more],
        "doubt": explanation.doubt and call.word(explanation.doubt),
    }
