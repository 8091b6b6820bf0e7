"""Writes to the LMS, and keeps what was written as a fact in the record."""

from collections.abc import Sequence
from dataclasses import dataclass, field

from eshkol_marking.files.students import Student
from eshkol_marking.lms.activity import Activity
from eshkol_marking.record.scopes import Sent
from eshkol_marking.session.pushing.results import (
    Note,
    Result,
    Ticket,
    address_of,
    as_sent,
    mark_for,
    obstacle,
    released,
)
from eshkol_marking.session.session import Session
from eshkol_marking.wording import Refusal

BATCH = 20  # students to a call of `send`


@dataclass
class Outcome:
    arrived: int = 0
    left: list[Note] = field(default_factory=list)
    asides: list[Note] = field(default_factory=list)  # it arrived, but the gradebook differs


def send(session: Session, activity: Activity, tickets: Sequence[Ticket], outcome: Outcome) -> None:
    """Adds to `outcome` as it goes, so that an error loses nothing of it."""
    address_of(session)
    found = released(session, session.record.read(), {ticket.student for ticket in tickets})
    by_key = {student.key: (student, own) for student, own, _ in found}
    jobs = []
    for ticket in tickets:
        if ticket.student not in by_key:
            raise Refusal("lms_plan_outdated")
        student, own = by_key[ticket.student]
        results = [r for r in own if r.stamp() == ticket.answers.get(r.question, [""])[0]]
        if not results or len(results) < len(ticket.answers):
            raise Refusal("lms_plan_outdated")
        jobs.append((student, ticket, results))
    # Should Eshkol be killed from here on, the LMS may hold either the old or the new.
    intents = [
        (result, as_sent(result).but(over=over, earlier_feedback=ours))
        for _, ticket, results in jobs
        for result in results
        for _, over, ours in [ticket.answers[result.question]]
    ]
    _record(session, "did_send", intents)
    arrived: list[Result] = []
    try:
        for student, ticket, results in jobs:
            arrived += _send_one(activity, student, ticket, results, outcome)
    finally:
        note_arrived(session, arrived)


def note_arrived(session: Session, results: Sequence[Result]) -> None:
    _record(session, "did_arrive", [(result, as_sent(result)) for result in results])


def _send_one(
    activity: Activity, student: Student, ticket: Ticket, results: list[Result], outcome: Outcome
) -> list[Result]:
    """Those that arrived. An LMS may store nothing and not say so, so they are read back."""
    link = results[0].link
    if code := _write(activity, ticket, results):
        outcome.left.append(Note(student, code))
        return []
    attempt = activity.read_again(link.student, link.attempt)
    if obstacle(attempt, results) or not attempt or abs(attempt.fudge - ticket.fudge[1]) > 0.005:
        outcome.left.append(Note(student, "lost"))
        return []
    arrived = []
    for result in results:
        answer, ours = attempt.answers[result.link.question], ticket.answers[result.question][2]
        ours = result.feedback if answer.comment is None else ours * answer.says(ours)
        if mark_for(result, answer, ours):
            outcome.left.append(Note(student, "lost", result.question))
        else:
            arrived.append(result)
    outcome.arrived += len(arrived)
    outcome.asides += [Note(student, attempt.aside)] if arrived and attempt.aside else []
    return arrived


def _write(activity: Activity, ticket: Ticket, results: Sequence[Result]) -> str:
    """The code of why not. Canvas would not notice another's edit, so this looks just before."""
    attempt = activity.read_again(results[0].link.student, results[0].link.attempt)
    if (code := obstacle(attempt, results)) or not attempt:
        return code
    marks = []
    for result in results:
        _, seen, ours = ticket.answers[result.question]
        answer = attempt.answers[result.link.question]
        if mark := mark_for(result, answer, ours):
            if answer.fingerprint != seen or attempt.fudge != ticket.fudge[0]:
                return "changed"
            marks.append(mark)
    return activity.write(attempt, marks, ticket.fudge[1]) if marks else ""


def _record(session: Session, code: str, facts: Sequence[tuple[Result, Sent]]) -> None:
    session.record.check_rows()
    fields = {"count": len(facts)}
    with session.record.act(code, actor=session.actor, is_final=True, fields=fields) as draft:
        for result, sent in facts:
            draft.of(result.question).sent[result.reference] = sent
