"""Cut a grid down to its table: no title, repeated header or closing totals."""

from collections.abc import Sequence

from eshkol_marking.files import identity, limits
from eshkol_marking.files.cells import header_key, parse_number
from eshkol_marking.files.layouts import plain
from eshkol_marking.files.records import FileError
from eshkol_marking.files.table import Grid, Header, Line, Table
from eshkol_marking.wording import Notice

_TOTALS = {
    *("total", "totals", "grand total", "sum", "average", "mean", "overall average"),
    *('סה"כ', "סך הכל", "ממוצע", "ממוצע כללי"),
}
# Only under one of these is "Total" a label. Elsewhere it may be somebody's answer.
_LABEL_COLUMNS = {
    *(*plain.ID, *plain.QUESTION, *identity.FIRST_NAME, *identity.LAST_NAME),
    *(alias for aliases in identity.ALIASES.values() for alias in aliases),
    *("timestamp", "חותמת זמן"),
}


def is_title(line: Line, below: Sequence[Line]) -> bool:
    """A lone cell, even one that reads "Answers", over rows that are all wider."""
    return len(_filled(line)) == 1 and len(below) > 2 and all(len(_filled(b)) > 1 for b in below)


def continues(above: Line, line: Line) -> bool:
    """Whether this row looks like the next row of the same table."""
    return above.number + 1 == line.number and _filled(above) == _filled(line) != [0]


def table_under(grid: Grid, position: int) -> Table:
    """The table whose header is at this position. What is skipped goes in the grid's notes."""
    top = grid.lines[position]
    header = Header(top.cells)
    if position:
        grid.notes.append(Notice("rows_above_header", count=position))
    lines, strays, repeats, previous = [], [], 0, top.number
    # With one column, a second `answer` is somebody's answer.
    may_repeat = len(_filled(top)) > 1
    for line in grid.lines[position + 1 :]:
        if grid.kind == "text" and not Line(0, line.cells[len(top.cells) :]).is_empty():
            raise FileError(
                "row_too_wide", row=line.number, cells=len(line.cells), width=len(top.cells)
            )
        if _is_stray(line, previous, len(top.cells)):
            strays.append(line.number)
            continue
        previous = line.number
        if may_repeat and line.at(1) == top.at(1) and Header(line.cells).keys == header.keys:
            repeats += 1
        else:
            lines.append(line)
    limits.check_filling(len(lines) * len(_filled(top)), sum(len(line.cells) for line in lines))
    if strays:
        grid.notes.append(Notice("stray_cells", count=len(strays), place=grid.place(strays[0])))
    if repeats:
        grid.notes.append(Notice("repeated_header", count=repeats))
    while len(lines) > 1 and _ends_in_totals(header, lines):
        grid.notes.append(Notice("totals_row", place=grid.place(lines.pop().number)))
    return Table(header, lines, grid, top.number)


def _is_stray(line: Line, previous: int, width: int) -> bool:
    """Apart from the table's last row, and with nothing under its headers."""
    return line.number > previous + 1 and Line(0, line.cells[:width]).is_empty()


def _filled(line: Line) -> list[int]:
    return [column for column, cell in enumerate(line.cells) if cell.strip()]


def _ends_in_totals(header: Header, lines: list[Line]) -> bool:
    last = lines[-1]
    column, *others = _filled(last)
    label = header_key(last.at(column))
    return (
        label in _TOTALS
        and column < len(header.keys)
        and header.keys[column] in _LABEL_COLUMNS
        and not last.at(header.find(*plain.ANSWER)).strip()
        and all(parse_number(last.at(other)) is not None for other in others)
        and sum(line.at(column) == last.at(column) for line in lines) == 1
    )
