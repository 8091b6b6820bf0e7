"""Rows of text cells: what every format is read into and every layout is read from."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import NamedTuple

from eshkol_common.text import strip_invisible
from eshkol_marking.files import limits
from eshkol_marking.files.cells import header_key, shorten, tidy
from eshkol_marking.files.records import FileError
from eshkol_marking.wording import Notice


class Line(NamedTuple):
    number: int  # as a spreadsheet numbers its rows
    cells: list[str]

    def at(self, column: int | None) -> str:
        return self.cells[column] if column is not None and column < len(self.cells) else ""

    def is_empty(self) -> bool:
        return not any(map(strip_invisible, filter(None, self.cells)))


@dataclass
class Grid:
    """The non-empty rows of a file or sheet, before a header is found."""

    lines: list[Line]
    description: list[Notice]
    kind: str  # text, workbook, json or page
    notes: list[Notice] = field(default_factory=list)
    dates: set[tuple[int, int]] = field(default_factory=set)  # (row number, column) in a workbook
    sheet: str = ""

    def place(self, number: int) -> Notice:
        return Notice("record" if self.kind == "json" else "row", number=number)


class Header:
    """Columns by position, since exports repeat their headers."""

    def __init__(self, cells: Sequence[str], keys: Sequence[str] = ()) -> None:
        self.names = [tidy(cell) for cell in cells]
        self.keys = list(keys or map(header_key, cells))
        self._first = {key: index for index, key in reversed(list(enumerate(self.keys)))}

    def with_keys(self, keys: Mapping[int, str]) -> "Header":
        """These columns keep their names, and are found under other keys."""
        return Header(self.names, [keys.get(at, key) for at, key in enumerate(self.keys)])

    def find(self, *keys: str) -> int | None:
        """The column of the first of these keys that is present."""
        return next((self._first[key] for key in keys if key in self._first), None)

    def has(self, *keys: str) -> bool:
        return self.find(*keys) is not None

    def named(self, name: str) -> int | None:
        """The column that the teacher means: its header, or else its number from 1."""
        if self.names.count(tidy(name)) == 1:
            return self.names.index(tidy(name))
        found = self.find(header_key(name))
        if found is None and name.isdecimal() and 0 < int(name[:9]) <= len(self.names):
            return int(name[:9]) - 1
        return found

    def require(self, name: str, role: str) -> int:
        found = self.named(name)
        if found is None:
            raise FileError("no_such_column", name=name, role=role, columns=titles(self.names))
        return found


@dataclass
class Table:
    header: Header
    lines: list[Line]  # those under the header
    grid: Grid
    header_row: int = 0  # JSON has none

    def place(self, line: Line) -> Notice:
        return self.grid.place(line.number)


def titles(cells: Iterable[str]) -> list[str]:
    """Headers, for a message."""
    return [shorten(cell, 70) for cell in cells if cell]


def collect(rows: Iterable[tuple[int, list[str]]]) -> list[Line]:
    """Keep those of the numbered rows that hold something, within the limits."""
    lines: list[Line] = []
    cells = 0
    for number, row in rows:
        line = Line(number, row)
        if not line.is_empty():
            limits.check_cell(max(row, key=len), number)
            lines.append(line)
            cells += len(row)
        # A sheet may end in a million empty rows, so those count for less.
        limits.check_shape(max(len(lines) - 1, number // 3), len(row), cells)
    return lines
