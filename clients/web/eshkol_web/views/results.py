"""Releases: what each changed, what the next would, and what is not ready."""

from collections.abc import Sequence

from eshkol_marking.reports.direction import shown
from eshkol_marking.session import exam, gradebooks, releases, students
from eshkol_marking.session.team import figures
from eshkol_web.call import Call, Data, opaque
from eshkol_web.views.students import named, totalled


def results(call: Call, include_unreviewed: bool = False) -> Data:
    session, now = call.session, exam.standing(call.session)
    is_set = None not in exam.maxima(session).values()
    left = [(q, exam.left_in(now, q)) for q, _ in now.graded]
    ready = releases.ready(now, include_unreviewed)
    going, blind = {student.key for student in ready}, students.blind(now)
    coming = releases.coming(now, ready) if is_set else []
    pending = _changes(call, coming, now.boundaries)
    if is_set:  # those who were scored again, with the same result
        pending["fresh"] += len(releases.unheld(now, ready) - {one.student.key for one in coming})
    return {
        "unfinished": [
            {"key": opaque(q.name), "left": n} for q, n in left if n != 0 or not q.work().levels()
        ],
        "doubts": [call.word(notice) for notice in (*exam.doubts(session), *figures.warnings(now))],
        "held": [totalled(now, s, blind) for s in now.students if s.key not in going],
        "pending": pending,
        "releases": [
            {"number": one.number, "time": one.time} | _changes(call, one.changes, one.boundaries)
            for one in releases.listed(now)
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


def _changes(call: Call, changes: Sequence[releases.Change], boundaries: list[float]) -> Data:
    fresh, revised = releases.sorted_out(changes)
    moves = releases.moves(changes, boundaries)
    by_student: dict[str, Data] = {}
    for change, before, after in revised:
        key = change.student.key
        row = by_student.setdefault(key, {"student": named(change.student), "lines": []})
        if move := moves.get(key):
            row["total"] = {
                "totals": move.totals,
                "side": move.side and call.word(move.side),
                "isCrossing": move.is_crossing,
            }
        if change.question:
            said = shown(after.feedback) if before.feedback != after.feedback else None
            line = {"before": before.score, "after": after.score, "feedback": said}
            where = {"question": opaque(change.question), "isRewritten": change.is_rewritten}
            row["lines"].append(line | where)
    sides = releases.fresh_sides(changes, boundaries)
    return {
        "fresh": fresh,
        "sides": [{"name": call.word(name), "count": count} for name, count in sides],
        "changed": list(by_student.values()),
    }
