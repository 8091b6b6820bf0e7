"""Downloads that go back filled in: Moodle's grading worksheet, and PrairieLearn's file."""

import json
from collections.abc import Mapping, Sequence
from typing import NamedTuple

from eshkol_marking.files import feedback_cells
from eshkol_marking.files.cells import format_number, guard, parse_number
from eshkol_marking.files.layouts.exports import MOODLE_WORKSHEET, PRAIRIELEARN
from eshkol_marking.files.records import UPLOAD_COLUMN, ClassFile, FileError, Row
from eshkol_marking.files.students import Total
from eshkol_marking.files.table import Header
from eshkol_marking.wording import Notice

_Rows = list[list[str]]


class Part(NamedTuple):
    """A student's result on one question, with its weight applied."""

    score: float
    maximum: float
    feedback: str


Parts = Mapping[str, Mapping[str, Part]]  # by student's key, and then by question


def goes_back_to(source: ClassFile) -> str:
    """The LMS that takes this very file back, if one does."""
    if UPLOAD_COLUMN not in source.rows[0].extra:
        return ""
    header = PRAIRIELEARN.renamed(Header(list(_cells(source.rows[0]))))
    return "prairielearn" if header.has("qid") else "moodle"


def worksheet(totals: Sequence[Total], maximum: float) -> tuple[_Rows, list[Notice]]:
    """A comment that is already in Moodle stays, unless there is feedback to replace it."""
    firsts = [next(iter(total.student.rows.values())) for total in totals]
    names = list(_cells(firsts[0]))
    header = MOODLE_WORKSHEET.renamed(Header(names))
    grade, most, text, comments = map(
        header.find, ("grade", "maximum grade", "online text", "feedback comments")
    )
    out_of = None if most is None else parse_number(_cells(firsts[0])[names[most]])
    if grade is None or not out_of or not maximum:
        raise FileError("worksheet_without_points")
    rows = []
    for total, first in zip(totals, firsts, strict=True):
        row = [_kept(_cells(first).get(name, "")) for name in names]
        row[grade] = _figure((total.score or 0) * out_of / maximum)
        if text is not None:
            row[text] = guard(first.answer)
        if comments is not None:
            row[comments] = feedback_cells.for_worksheet(total) or _cells(first)[names[comments]]
        rows.append(row)
    notes = [Notice("worksheet_upload")]
    if out_of != maximum:
        notes.append(Notice("worksheet_rescaled", maximum=maximum, out_of=out_of))
    if comments is None and any(total.feedback for total in totals):
        notes.append(Notice("worksheet_without_comments"))
    return [names, *rows], notes


def prairielearn(totals: Sequence[Total], parts: Parts) -> tuple[_Rows, list[Notice]]:
    """A row for each submission. One with several inputs gets their share of the points."""
    records = []
    for total in totals:
        submissions: dict[str, list[tuple[Row, Part]]] = {}
        for question, part in parts.get(total.student.key, {}).items():
            row = total.student.rows[question]
            submissions.setdefault(row.extra.get(UPLOAD_COLUMN, ""), []).append((row, part))
        for inputs in submissions.values():
            if most := sum(part.maximum for _, part in inputs):
                feedback = "\n".join(part.feedback for _, part in inputs if part.feedback)
                record = {name: _kept(cell) for name, cell in _cells(inputs[0][0]).items()}
                record["score_perc"] = _figure(100 * sum(part.score for _, part in inputs) / most)
                records.append(record | {"feedback": feedback_cells.for_prairielearn(feedback)})
    if not records:
        raise FileError("upload_needs_scores")
    rows = [[record.get(name, "") for name in records[0]] for record in records]
    return [list(records[0]), *rows], [Notice("prairielearn_upload")]


def _cells(row: Row) -> dict[str, str]:
    try:
        cells = json.loads(row.extra.get(UPLOAD_COLUMN, ""))
    except (ValueError, RecursionError):
        cells = None
    if not isinstance(cells, dict) or not all(isinstance(cell, str) for cell in cells.values()):
        raise FileError("damaged_upload", column=UPLOAD_COLUMN, place=row.place)
    return cells


def _kept(cell: str) -> str:
    """Moodle's `-`, for no date, is no formula."""
    return cell if cell == "-" else guard(cell)


def _figure(number: float) -> str:
    return format_number(round(number, 5))
