"""What a push would change, and whom it would leave alone."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from enum import StrEnum

from eshkol_marking.files.students import Student
from eshkol_marking.lms import comparing
from eshkol_marking.lms.activity import Answer, Attempt
from eshkol_marking.record.scopes import Sent
from eshkol_marking.record.work import Work
from eshkol_marking.session import exam
from eshkol_marking.session.pushing.results import (
    Note,
    Result,
    Ticket,
    as_sent,
    mark_for,
    obstacle,
    released,
)
from eshkol_marking.session.session import Session
from eshkol_marking.wording import Notice


class Fudge(StrEnum):
    KEEP = "keep"
    CLEAR = "clear"


@dataclass(frozen=True)
class Choices:
    """What she has said of those who would otherwise be left alone."""

    replace_changed: bool = False
    fudge: Fudge | None = None


@dataclass(frozen=True)
class Change:
    student: Student
    result: Result
    before: Answer
    has_feedback: bool  # it changes the comment


@dataclass
class Plan:
    changes: list[Change] = field(default_factory=list)
    tickets: list[Ticket] = field(default_factory=list)
    left: list[Note] = field(default_factory=list)
    changed: list[Change] = field(default_factory=list)  # by someone, in the LMS
    fudged: list[tuple[Student, float]] = field(default_factory=list)
    notices: list[Notice] = field(default_factory=list)
    arrived: list[Result] = field(default_factory=list)  # though the record does not say so yet

    def by_weight(self) -> list[Change]:
        """Those that take the place of a mark come first, since she most needs to see them."""
        return sorted(self.changes, key=lambda change: change.before.score is None)


def plan(session: Session, attempts: Sequence[Attempt], choices: Choices) -> Plan:
    """`attempts` are as the LMS now has them. Nothing is changed, there or here."""
    saved, found, same, waiting = session.record.read(), Plan(), 0, 0
    by_student, shown = {attempt.student: attempt for attempt in attempts}, []
    for student, results, unready in released(session, saved):
        found.left += [note for note in unready if note.code != "unreleased"]
        waiting += any(note.code == "unreleased" for note in unready)
        if not results:
            continue
        attempt = by_student.get(results[0].link.student)
        if (code := obstacle(attempt, results)) or not attempt:
            found.left.append(Note(student, code))
            continue
        changes, answers = [], {}
        for result in results:
            answer, sent = attempt.answers[result.link.question], _sent(saved, result)
            ours = comparing.our_comment(answer, sent)
            if not (mark := mark_for(result, answer, ours)):
                same += 1
                found.arrived += [result] if sent != as_sent(result) else []
                continue
            change = Change(student, result, answer, mark.feedback is not None)
            if comparing.is_changed(answer, mark, result.link.seen, sent):
                found.changed.append(change)
                if not choices.replace_changed:
                    found.left.append(Note(student, "changed", result.question, answer.score))
                    continue
            changes.append(change)
            answers[result.question] = result.stamp(), answer.fingerprint, ours
        if changes and attempt.fudge:
            found.fudged.append((student, attempt.fudge))
            if not choices.fudge:
                found.left.append(Note(student, "fudge", points=attempt.fudge))
                continue
        if changes:
            fudge = attempt.fudge, 0 if choices.fudge == Fudge.CLEAR else attempt.fudge
            found.changes += changes
            found.tickets.append(Ticket(student.key, fudge, answers))
            shown.append(attempt)
    found.notices += _notices(session, saved, found, shown, same, waiting)
    return found


def _sent(saved: Work, result: Result) -> Sent | None:
    sent = saved.of(result.question).sent.get(result.reference)
    return sent if sent and sent.attempt == result.link.attempt else None


def _notices(
    session: Session, saved: Work, found: Plan, shown: Sequence[Attempt], same: int, waiting: int
) -> Iterator[Notice]:
    changes = found.changes
    if changes:
        yield Notice("lms_will_write", count=len(changes), students=len(shown))
    else:
        yield Notice("lms_nothing_to_write")
    if replaced := sum(change.before.score is not None for change in changes):
        yield Notice("lms_replaces", count=replaced)
    if same:
        yield Notice("lms_already_there", count=same)
    if seeing := sum(attempt.shows_scores for attempt in shown):
        yield Notice("lms_seen_at_once", count=seeing)
    if hidden := len(shown) - seeing:
        yield Notice("lms_seen_later", count=hidden)
    has_feedback = any(change.result.feedback for change in changes)
    if has_feedback and any(one.shows_scores and not one.shows_feedback for one in shown):
        yield Notice("lms_feedback_hidden")
    if changes and saved.exam.columns:
        yield Notice("lms_also_exported", columns=list(saved.exam.columns))
    maxima = {(change.result.question, change.result.link.out_of): None for change in changes}
    pairs = dict.fromkeys((max(saved.of(name).levels() or [0]), most) for name, most in maxima)
    if scaled := [Notice("lms_becomes", top=top, most=most) for top, most in pairs if top != most]:
        yield Notice("lms_rescaled", pairs=scaled)
    if waiting:
        yield Notice("lms_unreleased", count=waiting)
    steps = [step.action for step in saved.done.values() if not step.action.is_final]
    if steps and (None, "releases", None) not in steps[-1].values:
        yield Notice("lms_changed_since_release")
    marked = {question.name for question in exam.to_mark(session)}
    if others := [question.name for question in session.questions if question.name not in marked]:
        yield Notice("lms_left_to_it", questions=others, count=len(others))
