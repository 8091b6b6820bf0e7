"""Undo and redo of one's own actions. They outlast a restart, and can say what they will do."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

from eshkol_marking.record import work
from eshkol_marking.session.session import Session


@dataclass(frozen=True)
class Step:
    """An action. `wording.word` says what it was."""

    number: int
    question: str | None  # or the exam
    code: str
    fields: Mapping[str, Any]
    indexes: list[int]  # the answers that it named


def latest(session: Session) -> tuple[Step | None, Step | None]:
    """What undo and redo would do, over all that is open."""
    saved, scopes = session.record.read(), {None, *(q.name for q in session.questions)}
    ways = (saved.undoable(session.actor), filter(None, [saved.redoable(session.actor)]))
    undo, redo = (
        next((shown(session, step) for step in steps if step.action.question in scopes), None)
        for steps in ways
    )
    return undo, redo


def undo(session: Session, number: int) -> Step:
    """`number` is that of the step that was shown, so that no other is undone in its place."""
    return shown(session, session.record.swap(number, session.actor, session.viewer, redo=False))


def redo(session: Session, number: int) -> Step:
    return shown(session, session.record.swap(number, session.actor, session.viewer, redo=True))


def shown(session: Session, step: work.Step) -> Step:
    action = step.action
    own = [question for question in session.questions if question.name == action.question]
    indexes = own[0].present(action.answers) if own else []
    fields = {"count": len(action.answers), **action.fields}
    return Step(step.number, action.question, action.code, fields, indexes)
