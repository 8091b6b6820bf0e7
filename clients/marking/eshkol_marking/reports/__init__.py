"""Printable pages, each one file with no script and nothing to fetch.

With no `language`, a page is in Hebrew if the answers mostly are, and otherwise in English.
"""

from contextlib import suppress
from datetime import datetime
from pathlib import Path
from statistics import median
from typing import TYPE_CHECKING

from eshkol_common.models import choose_model
from eshkol_marking.files.atomic import write_atomically
from eshkol_marking.files.destination import check_place, holds_data
from eshkol_marking.files.gradebook import LeftOut, unfinished
from eshkol_marking.files.records import ClassFile, WouldOverwrite
from eshkol_marking.reports import board, handouts, timeline
from eshkol_marking.session import exam, exporting, releases, students
from eshkol_marking.session.session import Session
from eshkol_marking.session.team import figures

if TYPE_CHECKING:
    from eshkol_marking.reports.rendering import Template

_GENERATORS = {"report": "Eshkol", "feedback": "Eshkol feedback"}
_PAGES = (".html", ".htm")
_SAMPLE = 300  # answers, which are enough to tell the language


def check_report(path: Path, source: ClassFile) -> None:
    """The cheap checks, to be made before long work."""
    check_place(path, source.path, _PAGES)


def check_feedback(path: Path, source: ClassFile) -> None:
    check_place(path, source.path, (*_PAGES, ".zip"))


def write_report(
    path: Path, session: Session, language: str | None = None, *, overwrite: bool
) -> None:
    """For an exam board: the totals, the questions, the marking and the releases."""
    check_report(path, session.source)
    template, now = _template(path, session, "report", language, overwrite), exam.standing(session)
    totals = board.totals(session, now)
    page = template.render(
        name=session.source.path.stem,
        written=datetime.now().astimezone(),
        now=now,
        totals=totals,
        median=median(totals.scores) if totals.scores else None,
        items=board.items(session, now),
        events=timeline.events(now),
        team=figures.of(session, now),
    )
    _write(path, session, page)


def write_feedback(
    path: Path,
    session: Session,
    language: str | None = None,
    *,
    include_unreviewed: bool = False,
    overwrite: bool,
) -> list[LeftOut]:
    """A sheet for each student whose total is ready, or in a zip a file. Returns the others."""
    check_feedback(path, session.source)
    template = _template(path, session, "feedback", language, overwrite)
    now = exam.standing(session)
    exporting.maximum(session)  # it refuses a scale that was only guessed
    held = [LeftOut(s, releases.held_back(now, s, include_unreviewed)) for s in now.students]
    ready = students.statements(session, now, [student for student, why in held if not why])
    written = datetime.now().astimezone()
    prompts = {question.name: question.prompt for question in session.questions}
    shared = {"now": now, "written": written, "prompts": prompts}
    if path.suffix.lower() == ".zip":
        pages = ((one.student, template.render(statements=[one], **shared)) for one in ready)
        _write(path, session, handouts.archive(pages, written, _GENERATORS["feedback"]))
    else:
        _write(path, session, template.render(statements=ready, **shared))
    return [*(out for out in held if out.reason), *unfinished(session.source)]


def check_ours(path: Path, generator: str) -> None:
    """A page, or an archive of them, replaces only an earlier one of its own kind."""
    with suppress(OSError), path.open("rb") as file:
        if f'<meta name="generator" content="{generator}">'.encode() in file.read(500):
            return
        file.seek(-len(generator), 2)
        if path.suffix.lower() == ".zip" and file.read() == generator.encode():
            return
    if holds_data(path):
        raise WouldOverwrite("not_our_output", path=str(path))


def _template(
    path: Path, session: Session, kind: str, language: str | None, overwrite: bool
) -> "Template":
    from eshkol_marking.reports.rendering import Template  # jinja2 is slow to import

    if not overwrite:
        check_ours(path, _GENERATORS[kind])
    return Template(kind, _GENERATORS[kind], language or _language(session))


def _language(session: Session) -> str:
    answers = [row.answer for question in session.questions for row in question.rows]
    sample = answers[:: len(answers) // _SAMPLE + 1]
    return "he" if choose_model(sample) == "alephbert" else "en"


def _write(path: Path, session: Session, data: bytes) -> None:
    write_atomically(path, data, like=session.source.path)
    exporting.note_written(session, path)
