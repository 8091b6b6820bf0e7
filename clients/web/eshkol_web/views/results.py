"""Releases: what each changed, what the next would, and what is not ready."""

from collections.abc import Sequence

from eshkol_marking.reports.direction import shown
from eshkol_marking.session import exam, gradebooks, releases
from eshkol_web.call import Call, Data, opaque
from eshkol_web.views.students import named, totalled


def results(call: Call) -> Data:
    session, now = call.session, exam.standing(call.session)
    is_set = None not in exam.maxima(session).values()
    left = [(q, exam.left_in(now, q)) for q, _ in now.graded]
    return {
        "unfinished": [
            {"key": opaque(q.name), "left": n} for q, n in left if n != 0 or not q.work().levels()
        ],
        "doubts": [call.word(notice) for notice in exam.doubts(session)],
        "held": [totalled(now, s) for s in now.students if releases.held_back(now, s)],
        "pending": _changes(releases.coming(now, releases.ready(now)) if is_set else []),
        "releases": [
            {"number": made.number, "time": made.time} | _changes(made.changes)
            for made in releases.listed(now)
        ],
        "doubted": [
            {
                "question": opaque(question.name),
                "index": index,
                "student": named(now.authors[question.name, question.rows[index].id]),
                "text": shown(question.rows[index].answer),
                "released": released,
                "now": suggested,
            }
            for question, _ in now.graded
            for index, released, suggested in releases.doubted(question)
        ],
        "title": gradebooks.title(session, now, call.language) if is_set else "",
    }


def _changes(changes: Sequence[releases.Change]) -> Data:
    fresh, revised = releases.sorted_out(changes)
    changed = [
        {
            "student": named(change.student),
            "question": change.question and opaque(change.question),
            "isBand": bool(after.boundaries),
            "before": before.score,
            "after": after.score,
            "isRewritten": change.is_rewritten,
            "feedback": shown(after.feedback) if before.feedback != after.feedback else None,
        }
        for change, before, after in revised
    ]
    return {"fresh": fresh, "changed": changed}
