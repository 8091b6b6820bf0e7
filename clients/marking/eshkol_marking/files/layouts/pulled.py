"""The file that a pull writes: a table in JSON, each row linked to its answer in the LMS."""

from contextlib import suppress
from dataclasses import replace

from pydantic import BaseModel, ConfigDict, ValidationError

from eshkol_common.text import flat_key
from eshkol_marking.files.cells import digest, header_key, parse_number, parse_tick
from eshkol_marking.files.identity import ALIASES, output_column
from eshkol_marking.files.layouts.base import Layout, Parsed
from eshkol_marking.files.layouts.columns import Columns, read_rows
from eshkol_marking.files.records import LmsPoints, ReadOptions, Row
from eshkol_marking.files.table import Header, Table

LINK_COLUMN = "eshkol_lms"  # an output carries it on, as it does any column of hers
_LINK_KEY = header_key(LINK_COLUMN)
_OWN = ("wording", "points", "automatic")


class Link(BaseModel):
    model_config = ConfigDict(frozen=True, allow_inf_nan=False)

    address: str
    student: str
    attempt: str
    question: str
    out_of: float
    seen: str  # a fingerprint of the mark and comment that the LMS had
    seal: str  # of the row that this was written in


def seal(question: str, row_id: str, answer: str) -> str:
    return digest(f"{question}\n{row_id}\n{flat_key(answer)}", 8)


def link_in(row: Row) -> Link | None:
    """None too for one that a sort or an edit has parted from its answer."""
    respelt = (text for name, text in row.extra.items() if header_key(name) == _LINK_KEY)
    with suppress(ValidationError):
        link = Link.model_validate_json(row.extra.get(LINK_COLUMN) or next(respelt, ""))
        if link.seal == seal(row.question, row.id, row.answer):
            return link
    return None


def _fit(header: Header, options: ReadOptions) -> int:
    needed = (_LINK_KEY, "question", "id", "answer", "points")
    return 600 if all(map(header.has, needed)) else 0


def _read(table: Table, options: ReadOptions) -> Parsed:
    header = table.header
    wording, points, automatic = own = [header.find(key) for key in _OWN]
    mark = points if options.lms_marks else header.find("mark")
    if options.mark_column:
        mark = header.require(options.mark_column, "mark")
    answer = header.require("answer", "answer")
    slot = Columns(
        answer, header.find("id"), header.find("question"), mark, header.find("feedback")
    )
    people = [header.find(header_key(output_column(key))) for key in ALIASES]
    parsed = read_rows(table, [slot], skip=[*own, *people])
    for index, line in enumerate(table.lines):
        parsed.rows[index] = row = replace(
            parsed.rows[index], lms_points=parse_number(line.at(points))
        )
        if line.at(wording):
            parsed.prompts[row.question] = line.at(wording)
        if row.question not in parsed.lms_points and (link := link_in(row)):
            is_automatic = bool(parse_tick(line.at(automatic)))
            parsed.lms_points[row.question] = LmsPoints(link.out_of, is_automatic)
    return parsed


PULLED = Layout("layout_pulled", _fit, _read)
