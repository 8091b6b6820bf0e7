"""Releases: what each changed, what the next would, and what is not ready."""

from collections.abc import Mapping

from eshkol_marking.files.students import Student
from eshkol_marking.reports.direction import shown
from eshkol_marking.session import exam, exporting, releases
from eshkol_marking.session.session import Session
from eshkol_marking.store.record import Release
from eshkol_web.call import Call, Data, opaque
from eshkol_web.views.students import named, totalled

_Authors = Mapping[tuple[str, int], Student]  # by question and index


def results(call: Call) -> Data:
    session, now = call.session, exam.standing(call.session)
    authors = {
        (q.name, q.index_of(student.rows[q.name])): student
        for student in now.students
        for q in session.questions
        if q.name in student.rows
    }
    is_set = None not in exam.maxima(session).values()
    left = [(q, exam.left_in(now, q)) for q, _ in now.graded]
    return {
        "unfinished": [
            {"key": opaque(q.name), "left": n} for q, n in left if n != 0 or not q.work().levels()
        ],
        "doubts": [call.word(notice) for notice in exam.doubts(session)],
        "held": [totalled(now, s) for s in now.students if releases.held(now, s)],
        "pending": _changes(session, releases.coming(session) if is_set else None, authors),
        "releases": [
            {"number": made.number, "time": made.time} | _changes(session, made, authors)
            for made in releases.listed(session)
        ],
        "doubted": [
            {
                "question": opaque(question.name),
                "index": index,
                "student": named(authors[question.name, index]),
                "text": shown(question.rows[index].answer),
                "released": released,
                "now": suggested,
            }
            for question, _ in now.graded
            for index, released, suggested in releases.doubted(question)
        ],
        "title": (exporting.known_item(session) or exporting.default_title(session, call.language))
        if is_set
        else now.saved.exam.grade_item,
    }


def _changes(session: Session, made: Release | None, authors: _Authors) -> Data:
    changes = releases.changes(session, made) if made else []
    changed = [
        {
            "student": named(authors[change.question, change.index]),
            "question": opaque(change.question),
            "before": change.before.score,
            "after": change.after.score,
            "isRewritten": change.is_rewritten,
            "feedback": shown(change.after.feedback)
            if change.before.feedback != change.after.feedback
            else None,
        }
        for change in changes
        if change.before
    ]
    # A new weight, or the LMS's own points, move a total and no score.
    students = {student.key: student for student in authors.values()}
    listed = {authors[c.question, c.index].key for c in changes if c.before}
    changed += [
        {"student": named(students[key]), "before": before, "after": after}
        for key, (before, after) in (releases.moved_totals(session, made) if made else {}).items()
        if key in students and key not in listed
    ]
    fresh = {authors[c.question, c.index].key for c in changes if c.before is None}
    return {"fresh": len(fresh), "changed": changed}
