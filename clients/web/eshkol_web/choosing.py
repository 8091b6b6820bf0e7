"""The calls by which a file is chosen, looked over and opened."""

from eshkol import EshkolError
from eshkol_marking.files.layouts.chosen import ROLES
from eshkol_marking.files.preview import preview
from eshkol_marking.files.records import MARKS_FILE_SUFFIX
from eshkol_marking.files.students import students_of
from eshkol_marking.reports.direction import shown
from eshkol_marking.session.downloads import EXAMPLES, news
from eshkol_marking.wording import Refusal
from eshkol_web.call import Call, Data

_Roles = dict[int, str] | None


def upload(call: Call, name: str, content: bytes) -> str:
    return call.classes.receive(name, content)


def example(call: Call, name: str) -> str:
    if name not in EXAMPLES:
        raise Refusal("bad_request")
    return upload(call, EXAMPLES[name].name, EXAMPLES[name].read_bytes())


def discard(call: Call, name: str) -> None:
    call.classes.discard(name)


def look(call: Call, name: str, roles: _Roles = None) -> Data:
    """How the file reads, or why it does not, column by column."""
    classes = call.classes
    seen = preview(classes.path(name), classes.options(roles))
    found: Data = {"roles": ROLES, "error": None}
    try:
        source = classes.read(name, roles)
    except EshkolError as error:
        known = roles or {column.number: column.role for column in seen.columns}
        found["error"] = call.word(error)
    else:
        known, work = dict(source.roles), classes.earlier_work(source)
        session = classes.session
        is_newer = session and work == session.marks_file
        found |= {
            "news": session and is_newer and call.word(news(session.source, source)),
            "notes": [call.word(note) for note in (source.detected, *source.notes)],
            "counts": {
                "n": len(source.questions()),
                "answers": len(source.rows),
                "students": len(students_of(source)),
            },
            "isUnsure": source.is_unsure,
            "unclear": [call.word(found.notice()) for found in source.unclear.values()],
            "isOutput": source.is_output,
            "earlier": work and work.name.removesuffix(MARKS_FILE_SUFFIX),
        }
    found["columns"] = [
        {
            "number": column.number,
            "header": shown(column.header),
            "role": known.get(column.number, ""),
            "isUnclear": bool(seen.source and column.number in seen.source.unclear),
            "samples": [shown(sample) for sample in column.samples],
        }
        for column in seen.columns
    ]
    return found


def open_file(call: Call, name: str, carry_on: bool, roles: _Roles = None) -> None:
    call.classes.open(name, roles, carry_on)


def learn_from(call: Call, name: str) -> None:
    call.classes.learn_from(call.session, name)
