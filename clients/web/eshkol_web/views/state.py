"""The saved work. It calls no server, so it comes at once, and comes while grading is down."""

from collections.abc import Collection
from secrets import token_hex

from eshkol_marking.files.gradebook import offered
from eshkol_marking.record.scopes import TARGET
from eshkol_marking.session import exam, history, reading, scales, spot
from eshkol_marking.session.downloads import EXAMPLES
from eshkol_marking.session.own_reader import explained
from eshkol_marking.session.question import OpenQuestion
from eshkol_marking.session.session import Session
from eshkol_marking.wording import Notice
from eshkol_web.call import Call, Data, opaque
from eshkol_web.views.question import heading


def state(call: Call, known: Collection[str] = ()) -> Data:
    """A question whose `stamp` the tab has named as `known` is not sent again."""
    classes, is_opening, session = call.classes, call.classes.is_opening, call.classes.session
    found: Data = {"download": classes.download, "folder": str(classes.folder)}
    found |= {"isOpening": is_opening, "progress": classes.progress}
    if session is None:
        return found | {"file": None, "examples": list(EXAMPLES)}
    questions = [_kept(session, question) for question in session.questions]
    work, (undo, redo) = session.work(), history.latest(session)
    return found | {
        "file": session.source.path.name,
        "revision": session.revision(),
        "exam": work.model_dump(include={"boundaries", "within", "read_failing", "sides_only"}),
        "questions": [{"key": q["key"]} if q["stamp"] in known else q for q in questions],
        "embedding": session.connection.embedding(),
        "undo": _step(call, undo),
        "redo": _step(call, redo),
        "isUnsure": session.source.is_unsure,
        "gradebooks": offered(session.source),
        "hasEarlier": bool(session.setup.earlier),
        "hasReader": session.has_reader or classes.own_client is not None,
        "canSetReader": classes.opener.own_reader is not None,
        "mayReadAgain": classes.consent.is_open,
        "reading": _reading(call),
        "read": [call.word(note) for note in (session.source.detected, *session.source.notes)],
        "notices": [
            call.word(notice)
            for notice in (*classes.news, *exam.notices(session), *_notices(session))
        ],
    }


def _kept(session: Session, question: OpenQuestion) -> Data:
    """A mark changes one question, and the others may hold thousands."""
    own, whole, found = session.shown.get(question.name, (None, None, {}))
    if own is not question.work() or whole is not session.work():
        own, whole = question.work(), session.work()
        found = _question(session, question) | {"stamp": token_hex(8)}
        session.shown[question.name] = own, whole, found
    return dict(found)


def _question(session: Session, question: OpenQuestion) -> Data:
    work, weight = question.work(), session.work().weights.get(question.name, 1)
    count = "out" if not weight else "lms" if exam.is_lms_counted(session, question) else "marks"
    marks, scale = question.marks(work), question.scale(work)
    shown_of_mark = {"score", "rubric", "unknown", "marker"}
    return heading(question) | {
        "opinionCount": reading.stored(question),
        "size": len(question.rows),
        "covered": len(question.covered(work)),
        "revision": session.record.read().revisions.get(question.name, 0),
        "isSet": bool(work.levels()),
        "typedScale": scales.as_typed(scale),
        "target": work.target or TARGET,
        "atLeast": work.at_least,
        "marks": [
            {
                "index": index,
                "alone": question.references[index] in work.own_marks,
                **mark.model_dump(include=shown_of_mark),
            }
            for index, mark in marks.items()
        ],
        "comments": list(question.by_index(work.comments).items()),
        "spotChecks": spot.pending(question),
        "weight": weight,
        "count": count,
        "isCounted": count == "marks",
        "hasLmsPoints": question.name in session.source.lms_points,
    }


def _step(call: Call, step: history.Step | None) -> Data | None:
    if not step:
        return None
    return {
        "number": step.number,
        "question": None if step.question is None else opaque(step.question),
        "indexes": step.indexes,
        "words": call.word(step),
    }


def _reading(call: Call) -> Data | None:
    if not (run := call.classes.reading):
        return None
    is_running, error = run.running, run.error
    return {
        "isRunning": is_running,
        "isStopped": run.is_stopped,
        "again": run.again,
        "done": run.done - run.failed,
        "total": run.total,
        "outcome": [] if is_running else [call.word(notice) for notice in run.outcome()],
        "error": error and call.word(explained(error) if call.classes.own_client else error),
    }


def _notices(session: Session) -> list[Notice]:
    """What holds for several questions, as when a student has gone, is said once."""
    found: dict[str, tuple[Notice, list[str]]] = {}
    for question in session.questions:
        for notice in question.notices:
            if notice.code == "scale_guessed" and question.work().levels():
                continue
            found.setdefault(str(notice), (notice, []))[1].append(question.name)
    is_alone = len(session.questions) == 1
    cuts = [note for note in session.source.notes if note.code == "moodle_cuts_answers"]
    return (
        cuts
        + session.notices
        + [
            one
            if is_alone
            else Notice("in_question", count=len(names), questions=names, notice=one)
            for one, names in found.values()
        ]
    )
