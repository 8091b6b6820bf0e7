"""Read workbooks: xlsx, xls and ods. The libraries are imported on use, being slow to load."""

import datetime
import io
import re
import warnings
from collections.abc import Iterable, Iterator, Mapping
from typing import Any

from eshkol_marking.files import limits
from eshkol_marking.files.cells import tidy
from eshkol_marking.files.formats.archive import open_archive, weigh
from eshkol_marking.files.formats.ods import read_ods
from eshkol_marking.files.records import FileError
from eshkol_marking.files.table import Grid, collect
from eshkol_marking.wording import Notice

_DATES = (datetime.date, datetime.time, datetime.timedelta)
# The format spells the characters that XML cannot hold as _x000D_.
_ESCAPED = re.compile("_x(00[01][0-9A-F]|005F|FFF[EF])_", re.IGNORECASE)
_FIXED_FORMAT = re.compile(r"(0+)(?:\.(0+))?")
_GAPS_IN_A_ROW = 20  # passing an empty row takes as long as so many empty cells

_Rows = Iterable[tuple[int, Mapping[int, object]]]  # each with its number, and values by column
_Sheets = Mapping[str, tuple[bool, _Rows]]  # each with whether it is visible


def read_workbook(data: bytes, sheet: str | None) -> dict[str, Grid]:
    """The named sheet, or every visible one."""
    budget = limits.Budget(len(data))
    try:
        with warnings.catch_warnings():
            warnings.simplefilter("ignore")  # about styles and extensions, which are not read
            sheets = _sheets(data, budget)
            visible = {name: is_visible for name, (is_visible, _) in sheets.items()}
            return {name: _grid(name, sheets[name][1], budget) for name in _choose(visible, sheet)}
    except (FileError, MemoryError):
        raise
    except Exception as error:  # openpyxl has no exception of its own for a damaged file
        raise FileError("bad_workbook") from error


def _sheets(data: bytes, budget: limits.Budget) -> _Sheets:
    if not data.startswith(b"PK"):
        return _read_xls(data, budget)
    archive = open_archive(data)
    weigh(archive, budget)
    if "content.xml" in archive.namelist():
        return read_ods(archive, budget)
    _check_parts(data)
    return {
        sheet.title: (sheet.sheet_state == "visible", _shown(data, sheet, budget))
        for sheet in _open(data, results=False).worksheets
    }


def _read_xls(data: bytes, budget: limits.Budget) -> _Sheets:
    import xlrd

    def value(cell: Any) -> object:
        if cell.ctype == xlrd.XL_CELL_DATE:
            return xlrd.xldate_as_datetime(cell.value, book.datemode)
        if cell.ctype == xlrd.XL_CELL_ERROR:
            return xlrd.error_text_from_code.get(cell.value)
        return bool(cell.value) if cell.ctype == xlrd.XL_CELL_BOOLEAN else cell.value

    def rows(sheet: Any) -> _Rows:
        for at in range(sheet.nrows):
            filled = (column for column, kind in enumerate(sheet.row_types(at)) if kind)
            yield at + 1, {column: value(sheet.cell(at, column)) for column in filled}

    book = xlrd.open_workbook(
        file_contents=data, ragged_rows=True, on_demand=True, logfile=io.StringIO()
    )
    sheets = {}
    for sheet in map(book.sheet_by_index, range(book.nsheets)):
        budget.spend(items=sheet.nrows, gaps=sheet.nrows * sheet.ncols)
        sheets[sheet.name] = sheet.visibility == 0, rows(sheet)
    return sheets


def _check_parts(data: bytes) -> None:
    """Each part was weighed once, so no two sheets may be read from one."""
    from openpyxl.reader.excel import ExcelReader

    reader: Any = ExcelReader(io.BytesIO(data), read_only=True, keep_links=False)
    reader.read_manifest()
    reader.read_workbook()
    parts = [relation.target for _, relation in reader.parser.find_sheets()]
    if len(set(parts)) < len(parts):
        raise FileError("unfolds_too_far")


def _open(data: bytes, *, results: bool) -> Any:
    from openpyxl import load_workbook

    return load_workbook(io.BytesIO(data), read_only=True, data_only=results, keep_links=False)


def _choose(visible: dict[str, bool], wanted: str | None) -> list[str]:
    if wanted is None:
        return [name for name in visible if visible[name]]
    chosen = [name for name in visible if tidy(name).casefold() == tidy(wanted).casefold()]
    if not chosen:
        raise FileError("no_such_sheet", name=wanted, sheets=list(visible))
    return chosen


def _grid(name: str, rows: _Rows, budget: limits.Budget) -> Grid:
    grid = Grid([], [Notice("sheet", name=name)], "workbook", sheet=name)

    def texts(number: int, row: Mapping[int, object]) -> list[str]:
        grid.dates.update((number, at) for at, value in row.items() if isinstance(value, _DATES))
        filled = {at: text for at, value in row.items() if (text := _text(value))}
        width = max(filled, default=-1) + 1
        if width > limits.COLUMNS:
            raise FileError("far_cell", row=number, column=width, limit=limits.COLUMNS)
        # A workbook keeps a text once, however many cells show it.
        budget.spend(characters=sum(map(len, filled.values())), rows=bool(filled), items=width)
        return [filled.get(at, "") for at in range(width)]

    grid.lines = collect((number, texts(number, row)) for number, row in rows if row)
    return grid


def _text(value: object) -> str:
    if isinstance(value, bool):
        return str(value).upper()
    if isinstance(value, datetime.datetime):
        return value.isoformat(" ").removesuffix(" 00:00:00")
    if isinstance(value, float):
        return str(value).removesuffix(".0")
    return "" if value is None else str(getattr(value, "text", value))  # of an array formula


def _cells(sheet: Any, budget: limits.Budget) -> Iterator[tuple[int, dict[int, Any]]]:
    from openpyxl.cell.read_only import EMPTY_CELL

    sheet.reset_dimensions()  # exporters often declare a wrong size
    for number, row in enumerate(sheet.iter_rows(), 1):
        budget.spend(gaps=len(row) + _GAPS_IN_A_ROW)
        if row:
            cells = [cell for cell in row if cell is not EMPTY_CELL]
            budget.spend(items=len(cells))
            yield number, {cell.column - 1: cell for cell in cells}


def _shown(data: bytes, sheet: Any, budget: limits.Budget) -> _Rows:
    """A formula gives its saved result. Without a good one, it is what somebody typed."""
    results = None
    for number, row in _cells(sheet, budget):
        if any(cell.data_type == "f" for cell in row.values()):
            if results is None:
                weigh(open_archive(data), budget)  # since it is parsed once more
                results = _cells(_open(data, results=True)[sheet.title], budget)
            saved = next(cells for at, cells in results if at == number)
            row = row | {at: cell for at, cell in saved.items() if _is_good(cell)}
        yield number, {at: _formatted(cell) for at, cell in row.items()}


def _is_good(result: Any) -> bool:
    return result.data_type in ("s", "str") or not (result.value is None or result.data_type == "e")


def _formatted(cell: Any) -> object:
    value = cell.value
    if isinstance(value, str):
        return _ESCAPED.sub(lambda match: chr(int(match[1], 16)), value)
    if type(value) not in (int, float):
        return value
    style = cell.number_format or ""
    if style.endswith("%"):
        return f"{value * 100:.15g}%"
    if fixed := _FIXED_FORMAT.fullmatch(style):  # 000123 and 1.50, but never rounded
        padded = f"{value:0{len(style)}.{len(fixed[2] or '')}f}"
        return padded if float(padded) == value else value
    return value
