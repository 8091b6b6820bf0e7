"""From a file to its table and layout, by the content alone."""

import re
from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

from eshkol_marking.files import limits
from eshkol_marking.files.formats.archive import unzipped
from eshkol_marking.files.formats.delimited import read_delimited
from eshkol_marking.files.formats.encoding import decode
from eshkol_marking.files.formats.jsonrows import looks_like_json, read_json
from eshkol_marking.files.formats.webpage import looks_like_page, read_page
from eshkol_marking.files.formats.workbook import read_workbook
from eshkol_marking.files.layouts.base import Layout
from eshkol_marking.files.layouts.blackboard import BLACKBOARD
from eshkol_marking.files.layouts.brightspace import BRIGHTSPACE
from eshkol_marking.files.layouts.canvas import CANVAS
from eshkol_marking.files.layouts.exports import DESCRIBED
from eshkol_marking.files.layouts.forms import GOOGLE_FORMS, MICROSOFT_FORMS
from eshkol_marking.files.layouts.moodle import MOODLE
from eshkol_marking.files.layouts.new_quizzes import NEW_QUIZZES
from eshkol_marking.files.layouts.openedx import OPEN_EDX
from eshkol_marking.files.layouts.output import OUTPUT, STUDENTS_SHEET, holds_predictions
from eshkol_marking.files.layouts.plain import BARE_FIT, PLAIN
from eshkol_marking.files.layouts.pulled import PULLED
from eshkol_marking.files.layouts.qualtrics import QUALTRICS
from eshkol_marking.files.records import FileError, ReadOptions
from eshkol_marking.files.table import Grid, Header, Line, Table
from eshkol_marking.files.trimming import continues, is_title, table_under
from eshkol_marking.wording import Notice

_LAYOUTS = (
    *(OUTPUT, PULLED, MOODLE, CANVAS, NEW_QUIZZES, BLACKBOARD, BRIGHTSPACE, OPEN_EDX),
    *(export.layout() for export in DESCRIBED),
    *(QUALTRICS, MICROSOFT_FORMS, GOOGLE_FORMS, PLAIN),
)
_FENCE = re.compile(r"```\w*(?=[\r\n])")
_ZIP, _XLS = b"PK\x03\x04", b"\xd0\xcf\x11\xe0"


class _Match(NamedTuple):
    fit: int
    position: int
    layout: Layout


def find_table(path: Path, options: ReadOptions) -> tuple[Table, Layout | None]:
    """With no layout, the header is only the first row that is as wide as most."""
    data = _load(path)
    inner = unzipped(data) if data.startswith(_ZIP) else None
    if inner and inner.startswith((_ZIP, _XLS)):
        raise FileError("zipped_workbook")
    grid = _grid(data if inner is None else inner, options)
    if inner:
        grid.description.insert(0, Notice("zipped"))
    if not grid.lines:
        raise FileError("empty_file")
    first = grid.lines[: 1 if grid.kind == "json" else limits.HEADER_SEARCH_ROWS]
    if match := _find_header(first, options):
        table = table_under(grid, match.position)
        return table, OUTPUT if holds_predictions(table) else match.layout
    widths = [sum(map(bool, line.cells)) for line in first]
    usual = sorted(widths)[len(widths) // 2]
    position = next(at for at, width in enumerate(widths) if width >= usual)
    if options.roles:
        return table_under(grid, position), None
    top = grid.lines[position]
    return Table(Header(top.cells), grid.lines[position + 1 :], grid, top.number), None


def _load(path: Path) -> bytes:
    try:
        with path.open("rb") as stream:
            data = stream.read(limits.FILE_BYTES + 1)
    except FileNotFoundError:
        raise FileError("no_such_file") from None
    except OSError as error:
        code = "not_allowed_to_read" if isinstance(error, PermissionError) else "cannot_read"
        code = "not_a_file" if path.is_dir() else code
        raise FileError(code, reason=error.strerror) from error
    if len(data) > limits.FILE_BYTES:
        raise FileError("file_too_large", limit=limits.FILE_BYTES // 10**6)
    return data


def _grid(data: bytes, options: ReadOptions) -> Grid:
    if data.startswith((_ZIP, _XLS)):
        return _choose_sheet(read_workbook(data, options.sheet), options)
    if options.sheet:
        raise FileError("text_has_no_sheets")
    text, encoding = decode(data, options.encoding)
    if looks_like_page(text):
        return read_page(text, encoding)
    text = _without_fence(text)
    if not text.strip(",; \t\r\n"):
        raise FileError("empty_file")
    if looks_like_json(text):
        return read_json(text, encoding)

    def judge(lines: Sequence[Line]) -> tuple[int, Line | None]:
        match = _find_header(lines, options)
        return (match.fit, lines[match.position]) if match else (0, None)

    return read_delimited(text, encoding, options.separator, judge)


def _without_fence(text: str) -> str:
    """A table pasted from a chat or a wiki. The first line stays, empty, to keep the numbering."""
    opening = _FENCE.match(text)
    if opening and text.rstrip().endswith("\n```"):
        return text[opening.end() :].rstrip().removesuffix("```")
    return text


def _choose_sheet(sheets: dict[str, Grid], options: ReadOptions) -> Grid:
    filled = {name: grid for name, grid in sheets.items() if grid.lines}
    layouts = {
        name: match.layout
        for name, grid in filled.items()
        if (match := _find_header(grid.lines, options)) and match.position + 1 < len(grid.lines)
    }
    # Beside an output, a sheet is its own or one that the teacher worked in.
    outputs = [name for name, layout in layouts.items() if layout is OUTPUT]
    tables = outputs or list(layouts)
    if len(tables) > 1:
        raise FileError("several_sheets", sheets=tables)
    if not tables:
        return max(filled.values(), key=lambda g: len(g.lines), default=Grid([], [], "workbook"))
    grid = filled.pop(tables[0])
    if outputs:
        filled.pop(STUDENTS_SHEET, None)
    if filled:
        grid.notes.append(Notice("sheets_not_read", sheets=list(filled)))
    return grid


def _find_header(lines: Sequence[Line], options: ReadOptions) -> _Match | None:
    """The best header among the first rows; of equals, the earliest."""
    best = None
    for position, line in enumerate(lines[: limits.HEADER_SEARCH_ROWS]):
        if is_title(line, lines[position + 1 : limits.HEADER_SEARCH_ROWS]):
            continue
        header = Header(line.cells[: limits.COLUMNS])
        # Amid rows of its own shape, a cell that reads "answer" is more likely somebody's answer.
        amid = position and not options.answer_column and continues(lines[position - 1], line)
        for layout in _LAYOUTS:
            if (fit := layout.fit(header, options)) > max(
                best.fit if best else 0, BARE_FIT if amid else 0
            ):
                best = _Match(fit, position, layout)
    return best
