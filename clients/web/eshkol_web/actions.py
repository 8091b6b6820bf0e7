"""What the page can do. The rules are the session's: this only names them, and checks types."""

from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Any, Literal
from urllib.parse import urlencode

from eshkol_marking import reports
from eshkol_marking.files.gradebook import LMSES, LeftOut, Lms
from eshkol_marking.session import (
    exam,
    exporting,
    feedback,
    gradebooks,
    groups,
    history,
    marks,
    reading,
    releases,
    scheme,
    spot,
)
from eshkol_marking.wording import Notice, Refusal
from eshkol_web.call import Call, Data, checked
from eshkol_web.views.frame import state

_FUNCTIONS: list[Callable[..., object]] = [
    *(marks.give, marks.give_many, marks.judge_items, marks.withdraw, marks.keep_differing),
    *(feedback.comment, feedback.set_item, feedback.set_profile, feedback.set_blank),
    *(groups.keep, groups.edit, groups.accept, groups.refuse),
    *(groups.move, groups.merge, groups.split, groups.discard),
    *(scheme.set_scale, scheme.set_rubric, scheme.set_target, reading.set_guide),
    *(spot.start, spot.stop, history.undo, history.redo, exam.configure),
    *(releases.release, releases.revise, releases.uphold),
]
ACTIONS = {f"{f.__module__.rpartition('.')[2]}.{f.__name__}": checked(f) for f in _FUNCTIONS}

_Format = (
    Lms | Literal["csv", "tsv", "xlsx", "json", "jsonl", "report", "feedback", "feedback_files"]
)


def act(
    call: Call, action: str, values: dict[str, Any], seen: int, tab: str, known: Sequence[str] = ()
) -> Data:
    """`seen` is the revision that the tab showed, so that it replaces nothing newer."""
    if action not in ACTIONS:
        raise Refusal("bad_request")
    part = call.question if call.scope and not action.startswith("history.") else call.session
    ACTIONS[action](part.seen(seen, tab), **values)
    return {"state": state(call, known)}


def export(
    call: Call,
    format: _Format,
    item: str = "",
    changes_only: bool = False,
    include_unreviewed: bool = False,
    overwrite: bool = False,
) -> Data:
    """Writes beside the input. A gradebook is a release."""
    session = call.session
    path = exporting.default_path(session.source, "changes." * changes_only + format)
    paths, wishes = [path], {"include_unreviewed": include_unreviewed, "overwrite": overwrite}
    notes: list[Notice] = []
    left_out: list[LeftOut] = []
    if format == "report":
        reports.write_report(path, session, call.language, overwrite=overwrite)
    elif format in ("feedback", "feedback_files"):
        left_out = reports.write_feedback(path, session, call.language, **wishes)
    elif lms := next((lms for lms in LMSES if lms == format), None):
        if lms in ("canvas", "brightspace"):  # its import takes no comments
            paths.append(exporting.default_path(session.source, "feedback"))
            reports.write_feedback(paths[-1], session, call.language, **wishes)
        book = gradebooks.write(
            session,
            path,
            lms,
            item=item or None,
            language=call.language,
            release=True,
            changes_only=changes_only,
            **wishes,
        )
        left_out = [out for out in book.left_out if out.reason != "unchanged"]
        named = {out.notice().code for out in left_out}
        notes = [note for note in book.notes if note.code not in named]
    else:
        left_out = exporting.write_output(session, path, overwrite=overwrite)
    return {
        "files": [_offer(call, path) for path in paths if path.exists()],
        "notes": [call.word(note) for note in notes],
        "leftOut": [
            # One who never finished has no answers to open.
            {
                "key": out.reason != "unfinished" and out.student.key,
                "words": call.word(out.notice()),
            }
            for out in left_out
        ],
    }


def _offer(call: Call, path: Path) -> Data:
    return {"path": call.classes.offer(path), "address": f"file?{urlencode({'name': path.name})}"}


def forget(call: Call, key: str) -> None:
    call.classes.forget(call.session, call.student(key))
